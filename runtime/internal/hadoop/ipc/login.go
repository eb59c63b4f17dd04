package ipc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"time"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/runtime/internal/hadoop/rpcwire"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

const (
	// Even a client without credentials asks for SASL. The server answers that at once, however
	// long its queue of calls, so a wrong port shows quickly.
	preamble = "hrpc\x09\x00\xdf"

	methodSimple, methodToken, methodKerberos = "SIMPLE", "TOKEN", "KERBEROS"
)

// A handshake takes a new socket to where calls can be sent.
type handshake struct {
	*Client
	address string
	socket  net.Conn
	in      *bufio.Reader
	timeout time.Duration
}

func (c *Client) dial(ctx context.Context, address string) (*conn, error) {
	timeout := c.connectTimeout
	if !c.answered.Load() && !setting.ConnectTimeout.IsSet(c.settings) {
		timeout = firstContactTimeout
	}
	socket, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, linkError{err}
	}
	defer context.AfterFunc(ctx, func() { socket.Close() })()
	h := handshake{Client: c, address: address, socket: socket, in: bufio.NewReader(socket), timeout: timeout}
	stream, err := h.run(ctx)
	if err != nil {
		socket.Close()
		return nil, err
	}
	return newConn(socket, stream), nil
}

func (h *handshake) run(ctx context.Context) (io.ReadWriter, error) {
	greeting, err := h.exchange(append([]byte(preamble), saslFrame(rpcwire.SASL{State: rpcwire.SASLNegotiate})...))
	if err != nil {
		return nil, err
	}
	h.answered.Store(true)
	h.timeout = h.connectTimeout
	offers := map[string]rpcwire.Offer{}
	for _, o := range greeting.Offers {
		offers[o.Method] = o
	}
	hasSASL := greeting.State != rpcwire.SASLSuccess // A server without it has already dropped it.
	if !hasSASL {
		offers = map[string]rpcwire.Offer{methodSimple: {Method: methodSimple}}
	}
	chosen, mechanism, err := h.choose(ctx, offers)
	if err != nil {
		return nil, err
	}
	h.byName.Store(mechanism == nil)
	var stream io.ReadWriter = struct {
		io.Reader
		io.Writer
	}{h.in, h.socket}
	var opening []byte
	if mechanism != nil {
		layer, err := h.authenticate(chosen, mechanism)
		if err != nil {
			return nil, explainRefusal(err, chosen)
		}
		if layer != nil {
			stream = &wrappedStream{r: h.in, w: h.socket, layer: layer}
		}
	} else if hasSASL {
		opening = saslFrame(initiate(chosen)) // It gets no reply.
	}
	opening = append(opening, setupFrame(rpcwire.ContextCallID, h.id[:], pb.Marshal(h.context(chosen.Method)))...)
	if _, err := stream.Write(opening); err != nil {
		return nil, linkError{err}
	}
	if err := h.socket.SetDeadline(time.Time{}); err != nil {
		return nil, linkError{err}
	}
	return stream, nil
}

func (h *handshake) exchange(frame []byte) (rpcwire.SASL, error) {
	err := h.socket.SetDeadline(time.Now().Add(h.timeout))
	if err == nil {
		_, err = h.socket.Write(frame)
	}
	if err != nil {
		return rpcwire.SASL{}, linkError{err}
	}
	reply, err := readSASL(h.in)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = linkError{fmt.Errorf("%s accepted the connection but sent no Hadoop RPC reply within %s (ipc.client.connect.timeout)", h.address, h.timeout)}
	}
	return reply, err
}

// choose picks a way to log in. The mechanism is nil for a login by name alone.
func (h *handshake) choose(ctx context.Context, offers map[string]rpcwire.Offer) (rpcwire.Offer, security.Mechanism, error) {
	token := h.Token(ctx)
	if o, ok := offers[methodToken]; ok && token != nil {
		if o.Mechanism != "DIGEST-MD5" {
			return o, nil, fmt.Errorf("it checks tokens with %q (hadoop.security.sasl.mechanism), and only DIGEST-MD5 is supported", o.Mechanism)
		}
		return o, security.NewDigest(*token, string(o.Protocol), string(o.ServerID), h.least), nil
	}
	if o, ok := offers[methodKerberos]; ok && h.server.Token == nil {
		if err := h.identity.CanUseKerberos(); err != nil {
			return o, nil, fmt.Errorf("it requires Kerberos or a token: %w", err)
		}
		principal, err := h.serverPrincipal(ctx, o)
		if err != nil {
			return o, nil, err
		}
		mechanism, err := h.identity.NewGSSAPI(ctx, principal, h.least)
		return o, mechanism, err
	}
	o, ok := offers[methodSimple]
	switch {
	case !ok:
		return o, nil, errors.New("it requires a token, and we have none for it")
	case (h.identity.Secure() || h.server.Token != nil) && h.least > security.Authentication:
		return o, nil, fmt.Errorf("it has no security, but %s asks for %s", setting.RPCProtection, h.least)
	case h.identity.Secure() && !h.fallback:
		return o, nil, fmt.Errorf("it has no security, but hadoop.security.authentication is kerberos: if that is expected, set %s=true", setting.AllowSimpleServers)
	}
	return o, nil, nil
}

func initiate(chosen rpcwire.Offer) rpcwire.SASL {
	chosen.Challenge = nil
	return rpcwire.SASL{State: rpcwire.SASLInitiate, Offers: []rpcwire.Offer{chosen}}
}

func (h *handshake) authenticate(chosen rpcwire.Offer, mechanism security.Mechanism) (security.Layer, error) {
	token, err := mechanism.Step(chosen.Challenge)
	message := initiate(chosen)
	for round := 0; err == nil && round < 4; round++ {
		message.Token = append([]byte{}, token...) // The server wants even an empty one.
		var reply rpcwire.SASL
		if reply, err = h.exchange(saslFrame(message)); err != nil {
			break
		}
		if reply.State == rpcwire.SASLChallenge || len(reply.Token) > 0 {
			token, err = mechanism.Step(reply.Token)
		}
		if reply.State == rpcwire.SASLSuccess && err == nil {
			return mechanism.Finish()
		}
		message = rpcwire.SASL{State: rpcwire.SASLResponse}
	}
	if err == nil {
		err = errors.New("the SASL exchange does not end")
	}
	return nil, err
}

// context returns the connection context. A token says who we are by itself, and Kerberos who
// logged in.
func (h *handshake) context(method string) rpcwire.Context {
	c := rpcwire.Context{Protocol: h.server.Protocol}
	if method != methodToken {
		c.User.Effective = h.identity.Name()
	}
	if method == methodSimple {
		c.User.Real = h.identity.RealName()
	}
	return c
}

// explainRefusal adds what to do to a server's refusal of a login.
func explainRefusal(err error, chosen rpcwire.Offer) error {
	remote, ok := errors.AsType[*RemoteError](err)
	switch {
	case !ok || remedyFor(err) != giveUp:
		return err
	case chosen.Method == methodToken:
		return fmt.Errorf("it refused our token, which may have expired or been cancelled: %w", err)
	case strings.Contains(remote.Message, "Clock skew"):
		return fmt.Errorf("clock skew: set this machine's clock to agree with the server's: %w", err)
	}
	return fmt.Errorf("it refused our Kerberos ticket: check that this machine's clock agrees with the server's, and that the server's keytab for %s/%s is current: %w",
		chosen.Protocol, chosen.ServerID, err)
}
