package ipctest

import (
	"io"
	"net"
	"slices"
	"sync"
	"testing"
)

// A Relay passes connections on to a server.
type Relay struct {
	// Address is where clients connect.
	Address string

	mu             sync.Mutex
	sent, received []byte
	toLose, lost   int
}

// NewRelay starts a relay that lasts as long as the test.
func NewRelay(t testing.TB, target string) *Relay {
	r := &Relay{}
	r.Address = Listen(t, func(client net.Conn) {
		server, err := net.Dial("tcp", target)
		if err != nil {
			return
		}
		var directions sync.WaitGroup
		for _, way := range []direction{{r, client, server, &r.sent}, {r, server, client, &r.received}} {
			directions.Go(func() {
				_, _ = io.Copy(way, way.from)
				client.Close()
				server.Close()
			})
		}
		directions.Wait()
	})
	return r
}

type direction struct {
	*Relay
	from, to net.Conn
	record   *[]byte
}

func (d direction) Write(p []byte) (int, error) {
	d.mu.Lock()
	*d.record = append(*d.record, p...)
	lose := d.record == &d.received && d.lost < d.toLose
	if lose {
		d.lost++
	}
	d.mu.Unlock()
	if lose {
		return 0, net.ErrClosed
	}
	return d.to.Write(p)
}

// Recorded returns all that clients have sent and received.
func (r *Relay) Recorded() (sent, received []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.sent), slices.Clone(r.received)
}

// LoseNextReply breaks the connection when the server next sends anything.
func (r *Relay) LoseNextReply() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.toLose++
}

// Lost returns how many replies have been lost.
func (r *Relay) Lost() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lost
}
