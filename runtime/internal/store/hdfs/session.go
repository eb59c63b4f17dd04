package hdfs

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	library "github.com/colinmarc/hdfs/v2"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/runtime/internal/hadoop/rpcwire"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

// A session lends the library to one open file.
//
// The library's own NameNode connection cannot log in by token, sends requests in clear under
// privacy, runs one call at a time and neither retries nor takes a context. So its "NameNode" is
// a function in this process. That makes a client cheap enough to have one for each file, which
// ties the DataNode sockets, some of which it would leak, to the file's context.
type session struct {
	ctx      context.Context
	end      context.CancelCauseFunc
	nn       *namenode
	defaults *hdfsrpc.Defaults
	client   *library.Client
	answer   func(method string, request []byte) ([]byte, error)

	// Only the goroutine that uses the file touches these.
	cause error // Why the last call to the NameNode failed. The library keeps only its text.
	dials int

	interrupted atomic.Bool // Whether a read from a DataNode has failed.
}

// newSession starts a session that lasts until its end is called, ctx ends or the file system
// closes. The library's calls go to answer, those for leases from another goroutine.
func (nn *namenode) newSession(ctx context.Context, answer func(method string, request []byte) ([]byte, error)) (*session, error) {
	defaults, err := nn.serverDefaults(ctx)
	if err != nil {
		return nil, err
	}
	s := &session{nn: nn, defaults: defaults, answer: answer}
	options := library.ClientOptions{
		Addresses:           []string{"in-process"},
		User:                nn.identity.Name(),
		UseDatanodeHostname: nn.site.useHostnames,
		NamenodeDialFunc:    func(context.Context, string, string) (net.Conn, error) { return &bridge{session: s}, nil },
		DatanodeDialFunc:    s.dial,
	}
	switch hasSASL := nn.site.transferSASL && nn.identity.Secure(); {
	case defaults.EncryptsTransfer, hasSASL && nn.site.encryptTransfer:
		options.DataTransferProtection = security.Privacy.String()
	case nn.site.encryptTransfer:
		return nil, fmt.Errorf("%s is true here but not on the NameNode, so the data would travel in clear", setting.EncryptTransfer)
	case hasSASL:
		options.DataTransferProtection = nn.site.transferProtection.String()
		// A privileged port stands in for a login, but protects nothing.
		options.SkipSaslForPrivilegedDatanodePorts = nn.site.transferProtection == security.Authentication
	}
	if s.client, err = library.NewClient(options); err != nil {
		return nil, err
	}
	s.ctx, s.end = context.WithCancelCause(ctx)
	unlink := context.AfterFunc(nn.closed, func() { s.end(net.ErrClosed) })
	context.AfterFunc(s.ctx, func() {
		unlink()
		_ = s.client.Close() // It closes only the bridge.
	})
	return s, nil
}

// explain returns the real reason for an error from the library.
func (s *session) explain(err error) error {
	switch {
	case s.ctx.Err() != nil:
		return context.Cause(s.ctx)
	case s.cause != nil:
		return s.cause
	}
	if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" {
		return fmt.Errorf("cannot reach a DataNode (if its address is private, see dfs.client.use.datanode.hostname): %w", err)
	}
	if s.nn.identity.Secure() {
		return fmt.Errorf("a DataNode failed, or wants another %s than %q: %w", setting.TransferProtection, setting.TransferProtection.Get(s.nn.settings), err)
	}
	return fmt.Errorf("a DataNode failed: %w", err)
}

func (s *session) handle(method string, request []byte) ([]byte, error) {
	switch {
	case method == "getServerDefaults":
		return pb.Marshal(pb.Wrap(s.defaults)), nil
	case method == "getDataEncryptionKey" && !s.defaults.EncryptsTransfer:
		return nil, nil
	case method == "getDataEncryptionKey":
		return s.nn.Call(s.ctx, method, request)
	}
	return s.answer(method, request)
}

// A bridge is the library's connection to its NameNode. The library writes each request whole,
// and then reads the response.
type bridge struct {
	net.Conn // Nil: with no timeouts set, only the methods below are called.
	session  *session
	response bytes.Buffer
}

func (b *bridge) Close() error               { return nil }
func (b *bridge) Read(p []byte) (int, error) { return b.response.Read(p) }

func (b *bridge) Write(frame []byte) (int, error) {
	var header rpcwire.Request
	var call rpcwire.Call
	body, _ := pb.CutInto(frame[4:], &header)
	if bytes.HasPrefix(frame, []byte("hrpc")) || header.CallID < 0 {
		return len(frame), nil // The greeting and the connection context get no response.
	}
	body, _ = pb.CutInto(body, &call)
	request, _, _ := pb.Cut(body)
	reply, err := b.session.handle(call.Method, request)
	response, body := rpcwire.Response{CallID: int64(header.CallID)}, pb.Delimit(reply)
	if err != nil {
		b.session.cause, response.Status, response.Message, body = err, rpcwire.StatusError, err.Error(), nil
	}
	b.response.Write(rpcwire.Frame(response, body))
	return len(frame), nil
}

// maxDials bounds the connections made for one Read or Write. The library would dial for ever a
// DataNode that accepts a request and then hangs up.
const maxDials = 16

func (s *session) dial(_ context.Context, network, address string) (net.Conn, error) {
	if s.dials++; s.dials > maxDials {
		return nil, errors.New("the DataNodes keep closing their connections")
	}
	socket, err := (&net.Dialer{Timeout: s.nn.site.readTimeout}).DialContext(s.ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &nodeConn{Conn: socket, session: s, in: bufio.NewReader(socket), unlink: context.AfterFunc(s.ctx, func() { socket.Close() })}, nil
}

// A nodeConn is a connection to a DataNode that fails when it is idle for too long. Its small
// buffer takes a packet's header and checksums in one system call, and large reads pass it by.
type nodeConn struct {
	net.Conn
	session *session
	in      *bufio.Reader
	unlink  func() bool
}

func deadline(timeout time.Duration) time.Time {
	if timeout == 0 {
		return time.Time{}
	}
	return time.Now().Add(timeout)
}

func (c *nodeConn) Read(p []byte) (n int, err error) {
	if c.in.Buffered() == 0 {
		err = c.SetReadDeadline(deadline(c.session.nn.site.readTimeout))
	}
	if err == nil {
		n, err = c.in.Read(p)
	}
	if err != nil {
		c.session.interrupted.Store(true)
		c.Conn.Close() // Or a writer could stay blocked on a DataNode that has stopped.
	}
	return n, err
}

func (c *nodeConn) Write(p []byte) (int, error) {
	if err := c.SetWriteDeadline(deadline(c.session.nn.site.writeTimeout)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

func (c *nodeConn) Close() error {
	c.unlink()
	return c.Conn.Close()
}
