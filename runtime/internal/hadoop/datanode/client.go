// Package datanode moves blocks to and from HDFS's DataNodes.
//
// A connection carries one operation: an optional SASL exchange, a request, a reply, and then the
// block in packets. Integers are big-endian, and a message follows its length as a varint.
//
//	request  version:2  operation:1  message
//	packet   4+len(sums)+len(data):4  len(header):2  header  sums  data
//
// A block ends with an empty packet. A writer's packets pass down a pipeline of DataNodes, and an
// acknowledgement of each comes back up. Choosing DataNodes, and going on after one fails, is the caller's job.
package datanode

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

// A Client reaches the DataNodes of one file system. It is safe for concurrent use.
type Client struct {
	// Name is the one that holds the leases on files.
	Name         string
	UseHostnames bool
	// A timeout of zero is none.
	ReadTimeout, WriteTimeout time.Duration

	// SASL, if not nil, has each connection prove its block token, with at least that protection.
	SASL *security.Protection
	// Keys, if not nil, encrypts each connection, and takes the place of SASL.
	Keys *Keys
	// Hint is added to the error when a DataNode hangs up on a request, as it does if it wants other protection.
	Hint string
}

// A Failure is the fault of one DataNode, as far as we can tell.
type Failure struct {
	Node hdfsrpc.DataNode
	// Answered says that the DataNode works, and has trouble only with this request or this block.
	Answered bool
	// Restarting says that it means to come back.
	Restarting bool
	Err        error
}

func (f *Failure) Error() string {
	return fmt.Sprintf("DataNode %s: %v", net.JoinHostPort(f.Node.Host, strconv.Itoa(f.Node.TransferPort)), f.Err)
}

func (f *Failure) Unwrap() error { return f.Err }

var errHungUp = errors.New("it closed the connection")

// Address returns that of one of a DataNode's ports.
func (c *Client) Address(node hdfsrpc.DataNode, port int) string {
	if c.UseHostnames {
		return net.JoinHostPort(node.Host, strconv.Itoa(port))
	}
	return net.JoinHostPort(node.IP, strconv.Itoa(port))
}

// A timedSocket fails when it is idle for too long.
type timedSocket struct {
	net.Conn
	readTimeout, writeTimeout time.Duration
}

func (s *timedSocket) Read(p []byte) (int, error) {
	if s.readTimeout > 0 {
		if err := s.SetReadDeadline(time.Now().Add(s.readTimeout)); err != nil {
			return 0, err
		}
	}
	return s.Conn.Read(p)
}

func (s *timedSocket) Write(p []byte) (int, error) {
	if s.writeTimeout > 0 {
		if err := s.SetWriteDeadline(time.Now().Add(s.writeTimeout)); err != nil {
			return 0, err
		}
	}
	return s.Conn.Write(p)
}

// A conn lasts until it is closed or its context ends.
type conn struct {
	ctx    context.Context
	node   hdfsrpc.DataNode
	socket *timedSocket
	// in has a small buffer, which takes a packet's header and checksums in one system call. Large reads pass it by.
	in     *bufio.Reader
	out    io.Writer
	unlink func() bool
}

func (c *conn) close() {
	c.unlink()
	c.socket.Close()
}

// blame returns a Failure of the connection's DataNode, unless it was the context that ended.
func (c *conn) blame(err error) error {
	if c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errHungUp
	}
	return &Failure{Node: c.node, Err: err}
}

// patience lengthens a timeout for each of some DataNodes, so that the one nearest to a fault notices it first.
func patience(timeout time.Duration, nodes int) time.Duration {
	return timeout + time.Duration(nodes)*min(5*time.Second, timeout/2)
}

// An operation is a request, and who takes part in it.
type operation struct {
	code    byte
	message []byte
	token   security.Token
	// places starts with the DataNode that gets the request.
	places      []hdfsrpc.Place
	readTimeout time.Duration
}

// begin returns a connection on which an operation was accepted.
func (c *Client) begin(ctx context.Context, op operation) (*conn, hdfsrpc.OpReply, error) {
	var reply hdfsrpc.OpReply
	conn, err := c.connect(ctx, op)
	if errors.Is(err, errStaleKey) {
		conn, err = c.connect(ctx, op)
	}
	if err != nil {
		return nil, reply, err
	}
	if _, err = conn.out.Write(append([]byte{0, hdfsrpc.TransferVersion, op.code}, pb.Delimit(op.message)...)); err == nil {
		err = readMessage(conn.in, &reply)
	}
	if err != nil {
		err = c.hinted(conn.blame(err))
	} else if reply.Status != hdfsrpc.StatusSuccess {
		err = refusal(op.places, reply)
	}
	if err != nil {
		conn.close()
		return nil, reply, err
	}
	return conn, reply, nil
}

func (c *Client) connect(ctx context.Context, op operation) (*conn, error) {
	login, err := c.loginFor(ctx, op)
	if err != nil {
		return nil, err
	}
	conn := &conn{ctx: ctx, node: op.places[0].DataNode}
	socket, err := (&net.Dialer{Timeout: c.ReadTimeout}).DialContext(ctx, "tcp", c.Address(conn.node, conn.node.TransferPort))
	if err != nil {
		return nil, conn.blame(fmt.Errorf("cannot reach a DataNode (if its address is private, see %s): %w", setting.UseDataNodeHostnames, err))
	}
	conn.socket = &timedSocket{socket, op.readTimeout, patience(c.WriteTimeout, len(op.places))}
	conn.in, conn.out = bufio.NewReader(conn.socket), conn.socket
	conn.unlink = context.AfterFunc(ctx, func() { socket.Close() })
	if login == nil {
		return conn, nil
	}
	if err := conn.authenticate(login); err != nil {
		conn.close()
		if errors.Is(err, errStaleKey) && c.Keys != nil {
			c.Keys.forget()
		}
		return nil, c.hinted(conn.blame(err))
	}
	return conn, nil
}

func (c *Client) hinted(err error) error {
	if failure, ok := errors.AsType[*Failure](err); ok && c.Hint != "" {
		failure.Err = fmt.Errorf("%w (%s)", failure.Err, c.Hint)
	}
	return err
}

func refusal(places []hdfsrpc.Place, reply hdfsrpc.OpReply) *Failure {
	failure := statusFailure(places[0].DataNode, reply.Status)
	for _, place := range places {
		if reply.BadLink == place.IP+":"+strconv.Itoa(place.TransferPort) {
			failure.Node = place.DataNode
		}
	}
	if reply.Message != "" {
		failure.Err = fmt.Errorf("%w: %s", failure.Err, oneLine(reply.Message))
	}
	return failure
}

func statusFailure(node hdfsrpc.DataNode, status int) *Failure {
	failure := &Failure{Node: node, Answered: true, Err: fmt.Errorf("it failed with status %d", status)}
	switch status {
	case hdfsrpc.StatusBadToken:
		failure.Err = errors.New("it refused the block token")
	case hdfsrpc.StatusRestarting:
		failure.Restarting, failure.Err = true, errors.New("it is restarting")
	}
	return failure
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}

const maxMessageBytes = 1 << 20

func readMessage[T any](in *bufio.Reader, message *T) error {
	size, err := binary.ReadUvarint(in)
	if err != nil {
		return err
	}
	if size == 0 || size > maxMessageBytes { // Every message has a required field.
		return fmt.Errorf("it sent a message of %d bytes", size)
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(in, data); err != nil {
		return err
	}
	return pb.Unmarshal(data, message)
}
