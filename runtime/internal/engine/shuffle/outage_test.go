package shuffle

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/howdah/howdah/runtime/internal/hadoop/umbilical"
)

// A rudeListener hands its first connections to greet, and then closes them unread.
type rudeListener struct {
	net.Listener
	left  int
	greet func(*net.TCPConn)
}

func (l *rudeListener) Accept() (net.Conn, error) {
	for ; ; l.left-- {
		conn, err := l.Listener.Accept()
		if err != nil || l.left == 0 {
			return conn, err
		}
		l.greet(conn.(*net.TCPConn))
		_ = conn.Close()
	}
}

func serveRudely(t *testing.T, options Options, times int, greet func(*net.TCPConn)) string {
	server := httptest.NewUnstartedServer(fakeHandler(options, nil))
	server.Listener = &rudeListener{server.Listener, times, greet}
	server.Start()
	t.Cleanup(server.Close)
	return server.URL
}

func fetchWithoutBlame(t *testing.T, node string, options Options) {
	t.Helper()
	master := newMaster(node, options.Maps)
	if fetchAll(t, master, options, nil); len(master.reports) > 0 {
		t.Errorf("reports: %v", master.reports)
	}
}

// The options give no fault any time, so only an answer that is understood blames nobody.
func TestFetchUnderstandsABusyNodeThatAnswersBeforeItIsAsked(t *testing.T) {
	options := testOptions(t, 3)
	fetchWithoutBlame(t, serveRudely(t, options, 100, func(conn *net.TCPConn) {
		_, _ = io.WriteString(conn, "HTTP/1.1 429 TOO MANY REQUESTS\r\nRetry-After: 1000\r\nContent-Length: 0\r\n\r\n")
	}), options)
}

func TestFetchWaitsForANodeThatHangsUp(t *testing.T) {
	for _, linger := range []int{0, -1} { // with a reset, and without
		options := testOptions(t, 3)
		options.ConnectTimeout = time.Hour
		fetchWithoutBlame(t, serveRudely(t, options, 2*maxFailuresPerOutput, func(conn *net.TCPConn) { _ = conn.SetLinger(linger) }), options)
	}
}

func TestFetchBlamesANodeThatRefusesOnlyAfterTheConnectTimeout(t *testing.T) {
	options := testOptions(t, 2)
	options.ConnectTimeout = 200 * time.Millisecond
	dead := httptest.NewServer(nil)
	master, start := newMaster(dead.URL, 2), time.Now()
	master.rerunOn = serve(t, options, nil)
	dead.Close()
	_, err := Fetch(t.Context(), master, options, func(_, failed int) {
		if failed > 0 && time.Since(start) < options.ConnectTimeout {
			t.Error("a map was blamed early")
		}
	})
	if err != nil || len(master.reports) != 2 {
		t.Errorf("got %v and reports %v", err, master.reports)
	}
}

func TestFetchBlamesNobodyForAFaultWithinItsGrace(t *testing.T) {
	forEachFault(t, func(t *testing.T, options Options, spoil func(*reply), _ string) {
		options.Grace = time.Hour
		var requests atomic.Int32
		fetchWithoutBlame(t, serve(t, options, func(r *reply) {
			if requests.Add(1) <= 5 {
				spoil(r)
			}
		}), options)
	})
}

func TestAnAnswerIsNotWaitedOutLikeAnOutage(t *testing.T) {
	options := testOptions(t, 1)
	options.ConnectTimeout = time.Hour
	master := newMaster(serve(t, options, func(r *reply) { r.status = http.StatusUnauthorized }), 1)
	master.rerunOn = serve(t, options, nil)
	fetchAll(t, master, options, map[int]int{0: 1})
}

func TestFetchBlamesNobodyForATransferThatItGaveUp(t *testing.T) {
	options := testOptions(t, 2)
	master := newMaster("", 1)
	master.rerunOn = serve(t, options, nil)
	var node atomic.Value
	node.Store(serve(t, options, func(r *reply) {
		if r.attempts[0] == mapAttempt(0, 0).String() { // While it is silent, a healthy map of its node begins to wait.
			master.mu.Lock()
			master.rerun(mapAttempt(0, 0))
			master.events = append(master.events, umbilical.Event{Attempt: mapAttempt(1, 0), Node: node.Load().(string)})
			master.mu.Unlock()
			r.silent = true
		}
	}))
	master.events[0].Node = node.Load().(string)
	if fetchAll(t, master, options, map[int]int{0: 1}); len(master.reports) > 0 {
		t.Errorf("reports: %v", master.reports)
	}

	ctx, cancel := context.WithCancel(t.Context())
	master = newMaster(serve(t, options, func(r *reply) { r.silent = true; cancel() }), 2)
	if _, err := Fetch(ctx, master, options, func(int, int) {}); !errors.Is(err, context.Canceled) || len(master.reports) > 0 {
		t.Errorf("got %v and reports %v", err, master.reports)
	}
}
