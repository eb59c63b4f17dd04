package ipc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"
)

// A conn is a connection that has logged in. It matches responses to the calls that wait for them.
type conn struct {
	socket net.Conn
	stream io.ReadWriter

	writing sync.Mutex
	mu      sync.Mutex
	waiting map[int32]chan<- response

	ending sync.Once
	cause  error         // Why the connection ended.
	done   chan struct{} // Closed when the reader has stopped, and cause is set.
}

func newConn(socket net.Conn, stream io.ReadWriter) *conn {
	c := &conn{socket: socket, stream: stream, waiting: map[int32]chan<- response{}, done: make(chan struct{})}
	go func() {
		c.end(c.dispatch())
		close(c.done)
	}()
	return c
}

func (c *conn) dispatch() error {
	for {
		reply, err := readResponse(c.stream)
		if err != nil {
			return err
		}
		if reply.err != nil && reply.err.Fatal {
			return reply.err
		}
		c.mu.Lock()
		if waiter, ok := c.waiting[reply.callID]; ok {
			delete(c.waiting, reply.callID)
			waiter <- reply
		}
		c.mu.Unlock()
	}
}

func (c *conn) end(cause error) {
	c.ending.Do(func() {
		c.cause = cause
		c.socket.Close()
	})
}

// shutdown closes the connection. Calls that wait on it may try again on another.
func (c *conn) shutdown() {
	c.end(linkError{errors.New("the connection was closed")})
	<-c.done
}

func (c *conn) alive() bool {
	select {
	case <-c.done:
		return false
	default:
		return true
	}
}

func (c *conn) call(ctx context.Context, id int32, frame []byte, timeout time.Duration) ([]byte, error) {
	answer := make(chan response, 1)
	c.mu.Lock()
	c.waiting[id] = answer
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.waiting, id)
	}()
	silence := time.AfterFunc(timeout, func() {
		c.end(linkError{fmt.Errorf("no reply within %s (ipc.client.rpc-timeout.ms)", timeout)})
	})
	defer silence.Stop()

	c.send(ctx, frame)
	select {
	case reply := <-answer:
		return reply.result()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-c.done:
		if len(answer) > 0 {
			return (<-answer).result()
		}
		return nil, c.cause
	}
}

// send writes a frame. A failure ends the connection, since part of the frame may have gone.
func (c *conn) send(ctx context.Context, frame []byte) {
	if ctx.Err() != nil {
		return
	}
	defer context.AfterFunc(ctx, func() { c.end(linkError{errors.New("a call was cancelled while it was being sent")}) })()
	c.writing.Lock()
	defer c.writing.Unlock()
	if _, err := c.stream.Write(frame); err != nil {
		// A server that refuses us says why and hangs up. Let the reader find the reason.
		select {
		case <-c.done:
		case <-time.After(time.Second):
			c.end(linkError{err})
		}
	}
}

func (r response) result() ([]byte, error) {
	if r.err != nil {
		return nil, r.err
	}
	return r.body, nil
}
