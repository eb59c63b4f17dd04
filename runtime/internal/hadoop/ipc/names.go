package ipc

import (
	"context"
	"fmt"
	"net"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/rpcwire"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

func isPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0
}

// TokenService returns what Java writes in the Service of a token for this server: the Server's
// TokenService, or else its addresses, by IP unless hadoop.security.token.service.use_ip is false.
func (c *Client) TokenService(ctx context.Context) (string, error) {
	if c.server.TokenService != "" {
		return c.server.TokenService, nil
	}
	useIP, err := setting.TokensByAddress.Get(c.settings)
	if err != nil {
		return "", err
	}
	var services []string
	for _, address := range c.server.Addresses {
		service := strings.ToLower(address)
		if useIP {
			resolved := resolve(ctx, address)
			if len(resolved) == 0 {
				return "", fmt.Errorf("%s: no such host", c.describe(address))
			}
			service = resolved[0]
		}
		services = append(services, service)
	}
	return strings.Join(services, ","), nil
}

// resolve returns an address as ip:port for each of its IPs, IPv4 first as in Java.
func resolve(ctx context.Context, address string) []string {
	host, port, _ := net.SplitHostPort(address)
	ips, _ := net.DefaultResolver.LookupIP(ctx, "ip", host)
	slices.SortStableFunc(ips, func(a, b net.IP) int { return len(b.To4()) - len(a.To4()) })
	var resolved []string
	for _, ip := range ips {
		resolved = append(resolved, ip.String()+":"+port)
	}
	return resolved
}

// Token returns the token that the client logs in with, or nil.
func (c *Client) Token(ctx context.Context) *security.Token {
	credentials := c.identity.Credentials()
	if c.server.Token != nil || credentials.Find(c.server.TokenKind) == nil {
		return c.server.Token
	}
	if c.server.TokenService != "" {
		if token := credentials.Find(c.server.TokenKind, c.server.TokenService); token != nil {
			return token
		}
	}
	var services []string
	for _, address := range c.server.Addresses {
		services = append(append(services, strings.ToLower(address)), resolve(ctx, address)...)
	}
	return credentials.Find(c.server.TokenKind, services...)
}

// serverPrincipal returns the principal that a server claims, if it is the one the settings
// expect. Otherwise anyone with a principal could stand in for the server.
func (h *handshake) serverPrincipal(ctx context.Context, o rpcwire.Offer) (string, error) {
	key := h.server.PrincipalKey
	expected := h.settings.String(key, "")
	name, realm, _ := strings.Cut(expected, "@")
	claimed := string(o.Protocol) + "/" + string(o.ServerID)
	principal := claimed + "@" + realm
	if pattern := h.settings.String(key+".pattern", ""); pattern != "" {
		// In this glob, '*' matches '/' too.
		flatten := strings.NewReplacer("/", "\x00").Replace
		if matched, _ := path.Match(flatten(pattern), flatten(principal)); !matched {
			return "", fmt.Errorf("its principal is %s, but %s.pattern is %s: mend the setting, or the address", claimed, key, pattern)
		}
		return principal, nil
	}
	isClaimed := func(host string) bool {
		return security.ExpandPrincipal(name, strings.TrimSuffix(host, ".")) == claimed
	}
	host, _, _ := net.SplitHostPort(h.address)
	if isClaimed(host) {
		return principal, nil
	}
	// Java puts the canonical name of the address in the place of _HOST.
	if ip, _, err := net.SplitHostPort(h.socket.RemoteAddr().String()); err == nil && strings.Contains(name, "_HOST") {
		if canonical, _ := net.DefaultResolver.LookupAddr(ctx, ip); slices.ContainsFunc(canonical, isClaimed) {
			return principal, nil
		}
	}
	return "", fmt.Errorf("its principal is %s, but %s is %q: mend the setting, or the address", claimed, key, expected)
}

// WithPort adds a port to an address that has none.
func WithPort(address, port string) string {
	if _, _, err := net.SplitHostPort(address); err == nil {
		return address
	}
	return net.JoinHostPort(strings.Trim(address, "[]"), port)
}
