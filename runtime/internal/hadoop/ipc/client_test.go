package ipc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/runtime/internal/hadoop/rpcwire"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

func newClient(t *testing.T, server Server, settings formats.Settings, addresses ...string) *Client {
	t.Helper()
	t.Setenv("HADOOP_USER_NAME", "ann")
	identity, err := security.Login(settings)
	if err != nil {
		t.Fatal(err)
	}
	server.Name, server.AddressKey, server.Addresses = "the server", "test.address", addresses
	client, err := NewClient(server, identity, settings)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func wantFailure(t *testing.T, client *Client, target error, words ...string) {
	t.Helper()
	_, err := client.Call(t.Context(), "method", nil)
	if err == nil || target != nil && !errors.Is(err, target) {
		t.Fatalf("got error %v, want %v %q", err, target, words)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("error lacks %q: %v", word, err)
		}
	}
}

func echo(call ipctest.Call) ipctest.Reply {
	return ipctest.Reply{Body: append(call.Body, call.User...)}
}

func throwing(class string) func(ipctest.Call) ipctest.Reply {
	return func(ipctest.Call) ipctest.Reply {
		return ipctest.Reply{Class: class, Message: "it went\nwrong\x1b\n\tat Stack.trace"}
	}
}

// closedPort returns an address that this test has just stopped listening on.
func closedPort(t *testing.T) (address string) {
	t.Run("listen", func(t *testing.T) { address = ipctest.Listen(t, func(net.Conn) {}) })
	return address
}

func TestRepliesOutOfOrder(t *testing.T) {
	ipctest.CheckLeaks(t)
	const calls = 20
	var arrived, callers sync.WaitGroup
	arrived.Add(calls)
	client := newClient(t, Server{}, nil, ipctest.Serve(t, func(call ipctest.Call) ipctest.Reply {
		arrived.Done()
		arrived.Wait()
		return echo(call)
	}))
	for n := range int64(calls) {
		callers.Go(func() {
			if reply, err := client.Call(t.Context(), "echo", fmt.Append(nil, n)); err != nil || string(reply) != fmt.Sprint(n, "ann") {
				t.Errorf("call %d got %x, %v", n, reply, err)
			}
		})
	}
	callers.Wait()
}

func TestRemoteError(t *testing.T) {
	client := newClient(t, Server{}, nil, ipctest.Serve(t, throwing("java.io.FileNotFoundException")))
	_, err := client.Call(t.Context(), "open", nil)
	if !errors.Is(err, fs.ErrNotExist) || !IsClass(err, "FileNotFoundException") || err.Error() != "it went wrong  (FileNotFoundException)" {
		t.Errorf("got %q", err)
	}
}

func TestRetriesKeepTheCallID(t *testing.T) {
	ipctest.CheckLeaks(t)
	script := []ipctest.Reply{{HangUp: true}, {Class: "ipc.RetriableException"}, {Class: "namenode.SafeModeException"}, {}}
	var tries, lastRetries atomic.Int32
	active := ipctest.Serve(t, func(call ipctest.Call) ipctest.Reply {
		if call.CallID != 0 || call.Retries <= lastRetries.Swap(call.Retries) {
			t.Errorf("got call %d, retry %d", call.CallID, call.Retries)
		}
		return script[tries.Add(1)-1]
	})
	client := newClient(t, Server{}, nil, closedPort(t), ipctest.Serve(t, throwing("ipc.StandbyException")), active)
	if _, err := client.Call(t.Context(), "rename", nil); err != nil || tries.Load() != 4 {
		t.Errorf("%v after %d tries", err, tries.Load())
	}
}

func TestNoRetryReconnectsForTheNextCall(t *testing.T) {
	client := newClient(t, Server{Patience: NoRetry}, nil, ipctest.Serve(t, func(call ipctest.Call) ipctest.Reply {
		return ipctest.Reply{HangUp: call.CallID == 0}
	}))
	wantFailure(t, client, ErrUnavailable, "closed the connection")
	if _, err := client.Call(t.Context(), "next", nil); err != nil {
		t.Error(err)
	}
}

func TestGivingUp(t *testing.T) {
	ipctest.CheckLeaks(t)
	silent := func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }
	web := func(conn net.Conn) {
		_, _ = io.WriteString(conn, "HTTP/1.1 400 Bad Request\r\n\r\n")
		silent(conn)
	}
	standby := ipctest.Serve(t, throwing("ipc.StandbyException"))
	wantFailure(t, newClient(t, Server{}, nil, closedPort(t)), ErrUnavailable, "test.address", "refused")
	wantFailure(t, newClient(t, Server{}, nil, ipctest.Listen(t, web)), errNotHadoop, "test.address")
	wantFailure(t, newClient(t, Server{}, formats.Settings{"ipc.client.connect.timeout": "50"}, ipctest.Listen(t, silent)), ErrUnavailable, "test.address", "no Hadoop RPC reply")
	wantFailure(t, newClient(t, Server{}, formats.Settings{setting.RetrySeconds.Key: "0"}, standby, closedPort(t)), ErrUnavailable, "StandbyException", "refused")
}

func TestCallsThatGetNoReply(t *testing.T) {
	ipctest.CheckLeaks(t)
	arrived := make(chan struct{}, 3)
	address := ipctest.Serve(t, func(ipctest.Call) ipctest.Reply {
		arrived <- struct{}{}
		<-t.Context().Done()
		return ipctest.Reply{}
	})
	client := newClient(t, Server{}, nil, address)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-arrived
		cancel()
		<-arrived
		_ = client.Close()
	}()
	if _, err := client.Call(ctx, "wait", nil); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call gave %v", err)
	}
	wantFailure(t, client, net.ErrClosed)
	wantFailure(t, client, net.ErrClosed)
	wantFailure(t, newClient(t, Server{Patience: NoRetry}, formats.Settings{"ipc.client.rpc-timeout.ms": "20"}, address), ErrUnavailable, "ipc.client.rpc-timeout.ms")
}

// secureSettings logs in with a token, which needs no KDC.
func secureSettings(t *testing.T, service string) formats.Settings {
	token := security.Token{Identifier: []byte("\x00\x03ann"), Kind: security.HDFSTokenKind, Service: service}
	file := filepath.Join(t.TempDir(), "tokens")
	if err := os.WriteFile(file, (&security.Credentials{Tokens: map[string]security.Token{"": token}}).Marshal(), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HADOOP_TOKEN_FILE_LOCATION", file)
	t.Setenv("KRB5CCNAME", file+".none")
	return formats.Settings{"hadoop.security.authentication": "kerberos"}
}

func TestNoSilentFallback(t *testing.T) {
	address := ipctest.Serve(t, echo)
	settings := secureSettings(t, address)
	server := Server{TokenKind: security.HDFSTokenKind}
	wantFailure(t, newClient(t, server, settings, address), nil, setting.AllowSimpleServers.Key)
	settings[setting.AllowSimpleServers.Key] = "true"
	if _, err := newClient(t, server, settings, address).Call(t.Context(), "echo", nil); err != nil {
		t.Error(err)
	}
	settings[setting.RPCProtection.Key] = "privacy"
	wantFailure(t, newClient(t, server, settings, address), nil, setting.RPCProtection.Key)
}

func TestServerMustProveItself(t *testing.T) {
	offer := rpcwire.Offer{Method: methodToken, Mechanism: "DIGEST-MD5", Challenge: []byte(`realm="default",nonce="n",qop="auth-conf",cipher="rc4"`)}
	for _, proof := range []string{"", "rspauth=00000000000000000000000000000000"} {
		address := ipctest.Listen(t, func(conn net.Conn) {
			for _, message := range []rpcwire.SASL{{State: rpcwire.SASLNegotiate, Offers: []rpcwire.Offer{offer}}, {Token: []byte(proof)}} {
				_, _ = conn.Write(ipctest.Frame(rpcwire.SASLCallID, ipctest.Reply{Body: pb.Marshal(message)}))
			}
			_, _ = io.Copy(io.Discard, conn)
		})
		wantFailure(t, newClient(t, Server{Token: &security.Token{}}, nil, address), nil, "did not prove")
	}
}

func TestTokenChoice(t *testing.T) {
	for service, want := range map[string]bool{"127.0.0.1:1": true, "localhost:1": true, "127.0.0.1:2,127.0.0.1:1": true, "ha-hdfs:a": true, "127.0.0.1:2": false, "ha-hdfs:b": false} {
		client := newClient(t, Server{TokenKind: security.HDFSTokenKind, TokenService: "ha-hdfs:a"}, secureSettings(t, service), "localhost:1")
		if got := client.Token(t.Context()) != nil; got != want {
			t.Errorf("the token for %s is used: %v", service, got)
		}
	}
	for useIP, want := range map[string]string{"true": "127.0.0.1:1", "false": "localhost:1"} {
		client := newClient(t, Server{}, formats.Settings{"hadoop.security.token.service.use_ip": useIP}, "LocalHost:1")
		if got, err := client.TokenService(t.Context()); got != want || err != nil {
			t.Errorf("use_ip=%s: the service is %q, %v", useIP, got, err)
		}
	}
}
