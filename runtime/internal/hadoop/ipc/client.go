// Package ipc is a client for Hadoop's RPC, with SASL, failover and retries. Package rpcwire has
// the layout of its messages.
//
// Responses may come in any order. Under integrity or privacy, the stream after the SASL exchange
// is cut up and carried in SASL WRAP messages, in both directions.
package ipc

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sethvargo/go-retry"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/runtime/internal/hadoop/rpcwire"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

// A Server says which service to call and how to log in to it.
type Server struct {
	// Name is for messages, such as "the ResourceManager".
	Name string
	// Addresses are host:port pairs. With several, calls go to whichever is active.
	Addresses []string
	// AddressKey is the setting that gave the addresses, if any did. Errors name it.
	AddressKey string
	// Protocol is the Java name of the protocol. All of Hadoop's protobuf protocols have version 1.
	Protocol string

	// Token, if set, is the only login tried.
	Token *security.Token
	// TokenKind picks a token from the identity's credentials, if one is for TokenService or one
	// of the addresses. Without such a token the login is by Kerberos, or by name.
	TokenKind, TokenService string
	// PrincipalKey is the setting that holds the server's Kerberos principal.
	PrincipalKey string

	// Patience bounds how long a call is retried. Zero means howdah.ipc.retry.seconds.
	Patience time.Duration
	// Known says that the addresses are surely right, so that even the first call waits out a restart.
	Known bool
}

// NoRetry is the Patience of a client that tries each call once.
const NoRetry time.Duration = -1

const (
	// Until a server has answered, a wrong address is likelier than a restart. Standby
	// ResourceManagers do not listen, so a group gets long enough to elect one.
	firstContactPatience      = time.Second
	firstContactGroupPatience = 15 * time.Second
	firstContactTimeout       = 5 * time.Second

	quietWait = 5 * time.Second
)

var pauses = retry.WithJitterPercent(33, retry.WithCappedDuration(1500*time.Millisecond, retry.NewExponential(15*time.Millisecond)))

// A Client calls one service over one connection, which it opens when needed. It is safe for
// concurrent use.
//
// A call that meets a broken connection, a standby, safe mode or a request to retry is sent again
// with back-off, to each address in turn. It keeps its client ID and call ID, by which the NameNode
// (and its standby) recognise a create, rename or delete that was already done, and repeat the
// answer. Other servers do not, so use NoRetry for their calls that must not be done twice.
type Client struct {
	server   Server
	settings formats.Settings
	identity *security.Identity
	least    security.Protection
	fallback bool // Whether a Kerberos client may talk to a server without security.

	connectTimeout, callTimeout time.Duration

	id       [16]byte
	calls    atomic.Uint32
	answered atomic.Bool
	byName   atomic.Bool
	closed   context.Context
	close    context.CancelFunc

	dialing chan struct{} // Held to dial, so that waiters can give up.
	mu      sync.Mutex
	current int // Index of the address to use.
	conn    *conn
}

// NewClient checks the settings and returns a client that has not yet connected.
func NewClient(server Server, identity *security.Identity, settings formats.Settings) (*Client, error) {
	c := &Client{server: server, settings: settings, identity: identity, dialing: make(chan struct{}, 1)}
	if len(server.Addresses) == 0 {
		return nil, fmt.Errorf("%s has no address: set %s", server.Name, server.AddressKey)
	}
	for _, address := range server.Addresses {
		if _, port, err := net.SplitHostPort(address); err != nil || !isPort(port) {
			return nil, fmt.Errorf("%s: want an address of the form host:port", c.describe(address))
		}
	}
	read := setting.NewReader(settings)
	var err error
	c.least, err = security.LeastProtection(settings, setting.RPCProtection)
	read.Note(err)
	c.fallback = setting.AllowSimpleServers.From(read)
	c.connectTimeout = cmp.Or(setting.ConnectTimeout.From(read), setting.ConnectTimeout.Default)
	c.callTimeout = cmp.Or(setting.CallTimeout.From(read), setting.CallTimeout.Default)
	c.server.Patience = cmp.Or(server.Patience, time.Duration(setting.RetrySeconds.From(read))*time.Second)
	if err := read.Err(); err != nil {
		return nil, err
	}
	c.answered.Store(server.Known)
	c.closed, c.close = context.WithCancel(context.Background())
	_, _ = rand.Read(c.id[:]) // It never fails.
	return c, nil
}

// Close ends the connection and fails calls in progress. It may be called more than once.
func (c *Client) Close() error {
	c.close()
	c.dialing <- struct{}{}
	defer func() { <-c.dialing }()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conn != nil {
		c.conn.shutdown()
	}
	return nil
}

// LoggedInByName reports whether the latest login proved nothing, because the server has no security.
func (c *Client) LoggedInByName() bool { return c.byName.Load() }

// Call calls a method through the protobuf engine. The server's refusal is a [*RemoteError], and
// having given up on reaching it matches [ErrUnavailable].
func (c *Client) Call(ctx context.Context, method string, request []byte) ([]byte, error) {
	header := rpcwire.Call{Method: method, Protocol: c.server.Protocol, Version: 1}
	reply, err := c.call(ctx, rpcwire.KindProtobuf, pb.Delimit(pb.Marshal(header), request))
	if err != nil {
		return nil, err
	}
	if reply, _, err = pb.Cut(reply); err != nil {
		return nil, fmt.Errorf("the reply of %s to %s: %w", c.server.Name, method, err)
	}
	return reply, nil
}

func (c *Client) call(ctx context.Context, kind int, body []byte) (reply []byte, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.closed, func() { cancel(net.ErrClosed) })()

	header := rpcwire.Request{Kind: kind, CallID: int32((c.calls.Add(1) - 1) & math.MaxInt32), ClientID: c.id[:]}
	start, warned := time.Now(), false
	failures := make([]error, len(c.server.Addresses))
	backoff := func(round uint64) (time.Duration, bool) {
		pause, _ := pauses(round)
		return pause, time.Since(start)+pause > c.patience()
	}
	err = Retry(ctx, backoff, func() (err error) {
		for range failures { // One round of the addresses needs no pause.
			var conn *conn
			var index int
			if conn, index, err = c.connect(ctx); err == nil {
				reply, err = conn.call(ctx, header.CallID, rpcwire.Frame(header, body), c.callTimeout)
			}
			if err == nil || ctx.Err() != nil {
				return err
			}
			header.Retries++
			failures[index] = err
			remedy := remedyFor(err)
			if remedy == giveUp {
				if remote, ok := errors.AsType[*RemoteError](err); ok && conn != nil && !remote.Fatal && remote.Detail != DetailNoSuchProtocol {
					return err
				}
				return fmt.Errorf("%s: %w", c.describe(c.server.Addresses[index]), err)
			}
			if remedy == trySame {
				break
			}
			c.leave(index, conn)
		}
		if waited := time.Since(start); !warned && waited > quietWait && waited < c.patience() {
			warned = true
			limit := "up to " + c.patience().String()
			if c.patience() == setting.ForEver {
				limit = "without limit"
			}
			warn.Printf(ctx, "waiting %s for %s: %v", limit, c.describe(strings.Join(c.server.Addresses, ", ")), err)
		}
		return retry.RetryableError(c.unavailable(failures, time.Since(start)))
	})
	return reply, err
}

func (c *Client) patience() time.Duration {
	switch {
	case c.answered.Load():
		return c.server.Patience
	case len(c.server.Addresses) > 1:
		return min(c.server.Patience, firstContactGroupPatience)
	}
	return min(c.server.Patience, firstContactPatience)
}

// connect returns the connection in use, or dials the current address.
func (c *Client) connect(ctx context.Context) (*conn, int, error) {
	select {
	case c.dialing <- struct{}{}:
		defer func() { <-c.dialing }()
	case <-ctx.Done():
		return nil, 0, context.Cause(ctx)
	}
	c.mu.Lock()
	conn, index := c.conn, c.current
	c.mu.Unlock()
	switch {
	case c.closed.Err() != nil:
		return nil, index, net.ErrClosed
	case conn != nil && conn.alive():
		return conn, index, nil
	}
	conn, err := c.dial(ctx, c.server.Addresses[index])
	if err != nil {
		return nil, index, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.conn, c.current = conn, index
	return conn, index, nil
}

// leave moves on from an address that failed, unless another call has moved on or reconnected.
func (c *Client) leave(index int, failed *conn) {
	if failed != nil {
		failed.shutdown()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == index && (c.conn == nil || !c.conn.alive()) {
		c.current = (index + 1) % len(c.server.Addresses)
	}
}

func (c *Client) describe(address string) string {
	if c.server.AddressKey == "" {
		return c.server.Name + " at " + address
	}
	return fmt.Sprintf("%s at %s (%s)", c.server.Name, address, c.server.AddressKey)
}

func (c *Client) unavailable(failures []error, waited time.Duration) error {
	var cause error
	for _, err := range failures {
		if cause == nil {
			cause = err
		} else if err != nil {
			cause = fmt.Errorf("%w; %w", cause, err)
		}
	}
	server := c.describe(strings.Join(c.server.Addresses, ", "))
	if waited < quietWait || !c.answered.Load() {
		return fmt.Errorf("%s is %w: %w", server, ErrUnavailable, cause)
	}
	return fmt.Errorf("%s is still %w after %s: %w", server, ErrUnavailable, waited.Round(time.Second), cause)
}
