package datanode

import (
	"bufio"
	"context"
	"errors"
	"math"
	"net"
	"sync/atomic"
	"testing"

	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

func TestOnlyAuthenticationTrustsAPrivilegedPort(t *testing.T) {
	for _, test := range []struct {
		level security.Protection
		port  int
		login bool
	}{{security.Authentication, 1023, false}, {security.Authentication, 1024, true}, {security.Integrity, 1023, true}} {
		place := hdfsrpc.Place{DataNode: hdfsrpc.DataNode{NodeID: hdfsrpc.NodeID{TransferPort: test.port}}}
		login, err := (&Client{SASL: &test.level}).loginFor(t.Context(), operation{places: []hdfsrpc.Place{place}})
		if err != nil || (login != nil) != test.login {
			t.Errorf("%+v: %v, %v", test, login, err)
		}
	}
}

type keyGiver struct {
	calls  int
	expiry int64
}

func (g *keyGiver) Call(context.Context, string, []byte) ([]byte, error) {
	g.calls++
	return pb.Marshal(pb.Wrap(&hdfsrpc.WireKey{Expiry: g.expiry})), nil
}

func TestKeyIsKeptUntilItExpires(t *testing.T) {
	for expiry, want := range map[int64]int{1: 2, math.MaxInt64: 1} {
		giver := &keyGiver{expiry: expiry}
		keys := &Keys{NameNode: giver}
		for range 2 {
			if _, err := keys.get(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		if giver.calls != want {
			t.Errorf("a key that expires at %d was fetched %d times, want %d", expiry, giver.calls, want)
		}
	}
}

func TestUnknownKeyIsFetchedOnceMore(t *testing.T) {
	var logins atomic.Int32
	listener := ipctest.NewListener(t, func(conn net.Conn) {
		in := bufio.NewReader(conn)
		if _, err := in.Discard(len(saslGreeting)); err == nil && readMessage(in, new(hdfsrpc.Handshake)) == nil {
			logins.Add(1)
			_, _ = conn.Write(pb.Delimit(pb.Marshal(hdfsrpc.Handshake{Status: hdfsrpc.HandshakeUnknownKey})))
		}
	})
	giver := &keyGiver{expiry: math.MaxInt64}
	place := hdfsrpc.Place{DataNode: hdfsrpc.DataNode{NodeID: hdfsrpc.NodeID{IP: "127.0.0.1", TransferPort: listener.Port}}}
	_, err := (&Client{Keys: &Keys{NameNode: giver}}).Read(t.Context(), place, hdfsrpc.Access{}, 0)
	if !errors.Is(err, errStaleKey) || giver.calls != 2 || logins.Load() != 2 {
		t.Errorf("%v, after %d keys and %d logins", err, giver.calls, logins.Load())
	}
}
