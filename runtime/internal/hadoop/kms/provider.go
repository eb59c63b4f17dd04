package kms

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"
)

// ErrNotKMS marks a key provider of another kind, such as a key store file, which only Java can use.
var ErrNotKMS = errors.New("Howdah gets keys only from a KMS") //nolint:staticcheck // It starts with a name.

var providerSyntax = regexp.MustCompile(`^kms://(https?)@([\w.;-]+)(:\d+)?(/[^#?]*)?(?:#.*)?$`)

// parseProvider returns the root of the service on each host of kms://https@HOST;HOST:PORT/PATH.
func parseProvider(provider string) ([]url.URL, error) {
	if scheme, _, _ := strings.Cut(provider, ":"); scheme != "kms" {
		return nil, fmt.Errorf("%w, and the key provider is %q", ErrNotKMS, provider)
	}
	var roots []url.URL
	if parts := providerSyntax.FindStringSubmatch(provider); parts != nil {
		for host := range strings.FieldsFuncSeq(parts[2], func(r rune) bool { return r == ';' }) {
			roots = append(roots, url.URL{Scheme: parts[1], Host: host + parts[3], Path: strings.TrimSuffix(parts[4], "/")})
		}
	}
	if len(roots) == 0 {
		return nil, fmt.Errorf("the key provider is %q: want a form like kms://https@HOST;HOST:9600/kms", provider)
	}
	return roots, nil
}

// tokenServices lists the names under which Java has filed a token for the provider: its own, that
// of one of its hosts or, before Hadoop 3.2, an address.
func (c *Client) tokenServices() []string {
	services := []string{c.service}
	for _, root := range c.roots {
		services = append(services, "kms://"+root.Scheme+"@"+root.Host+root.Path, root.Host)
		addresses, _ := net.LookupHost(root.Hostname()) // A host that is unknown says so when it is asked.
		for _, address := range addresses {
			services = append(services, net.JoinHostPort(address, root.Port()))
		}
	}
	return services
}
