// Package ipctest has what tests of RPC clients need: fake servers on loopback, a relay that records
// and loses traffic, and a check for leaks.
package ipctest

import (
	"net"
	"sync"
	"testing"
)

// A Listener accepts connections on loopback.
type Listener struct {
	Address string
	Port    int
	socket  net.Listener
}

// NewListener runs handle for each connection. When the test ends it stops, and waits for the handlers.
func NewListener(t testing.TB, handle func(net.Conn)) *Listener {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var handlers sync.WaitGroup
	handlers.Go(func() {
		for {
			conn, err := socket.Accept()
			if err != nil {
				return
			}
			defer conn.Close()
			handlers.Go(func() {
				defer conn.Close()
				handle(conn)
			})
		}
	})
	l := &Listener{socket.Addr().String(), socket.Addr().(*net.TCPAddr).Port, socket}
	t.Cleanup(func() {
		l.Stop()
		handlers.Wait()
	})
	return l
}

// Stop refuses new connections and breaks those that are open, as the death of a server does.
func (l *Listener) Stop() { l.socket.Close() }

// Listen returns the address of a new Listener.
func Listen(t testing.TB, handle func(net.Conn)) string { return NewListener(t, handle).Address }
