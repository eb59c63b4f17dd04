package s3test

import (
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"
)

// A Fault answers a request in the place of the server, to which it may also pass it.
type Fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

// A Proxy stands before a server. It counts, and injects faults.
type Proxy struct {
	server http.Handler
	fault  atomic.Pointer[Fault]
	// Requests counts all, Fetched the bytes of the replies' bodies, and Sent those of the requests'.
	Requests, Fetched, Sent atomic.Int64
}

// NewProxy returns one for the server at an endpoint. It leaves the Host header, which is signed, as it is.
func NewProxy(endpoint *url.URL) *Proxy {
	forward := httputil.NewSingleHostReverseProxy(endpoint)
	forward.Transport = &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true}
	forward.ErrorLog = log.New(io.Discard, "", 0) // Clients hang up on what they no longer need.
	return &Proxy{server: forward}
}

// Inject sets the fault for all requests from now on. It may be nil.
func (p *Proxy) Inject(fault Fault) { p.fault.Store(&fault) }

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.Requests.Add(1)
	p.Sent.Add(max(r.ContentLength, 0))
	w = countingWriter{w, &p.Fetched}
	if fault := p.fault.Load(); fault != nil && *fault != nil {
		(*fault)(w, r, p.server)
	} else {
		p.server.ServeHTTP(w, r)
	}
}

type countingWriter struct {
	http.ResponseWriter
	count *atomic.Int64
}

func (w countingWriter) Write(p []byte) (int, error) {
	w.count.Add(int64(len(p)))
	return w.ResponseWriter.Write(p)
}

func (w countingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// Delay holds each request back.
func Delay(d time.Duration) Fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		time.Sleep(d)
		server.ServeHTTP(w, r)
	}
}

// Throttle answers 503.
func Throttle(w http.ResponseWriter, r *http.Request, _ http.Handler) {
	_, _ = io.Copy(io.Discard, r.Body)
	Refuse(w, http.StatusServiceUnavailable, "SlowDown")
}

// Cut lets the server act, and breaks the connection half way through its reply's body. A reply
// that has no body is lost.
func Cut(w http.ResponseWriter, r *http.Request, server http.Handler) {
	reply := httptest.NewRecorder()
	server.ServeHTTP(reply, r)
	if size := reply.Body.Len(); size > 0 && r.Method != http.MethodHead {
		for name, values := range reply.Header() {
			w.Header()[name] = values
		}
		w.Header().Set("Content-Length", strconv.Itoa(size))
		w.WriteHeader(reply.Code)
		_, _ = w.Write(reply.Body.Bytes()[:size/2])
		_ = http.NewResponseController(w).Flush()
	}
	panic(http.ErrAbortHandler)
}

// When applies a fault to the requests that match.
func When(matches func(*http.Request) bool, fault Fault) Fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if matches(r) {
			fault(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	}
}

// Times applies a fault to the first n requests that it is given.
func Times(n int64, fault Fault) Fault {
	var seen atomic.Int64
	return When(func(*http.Request) bool { return seen.Add(1) <= n }, fault)
}

// Flaky throttles a tenth of all requests, and cuts a tenth of the replies. It spares those that give
// an upload its ID, for nobody could abort that upload.
func Flaky(w http.ResponseWriter, r *http.Request, server http.Handler) {
	switch n := rand.N(10); {
	case n == 0:
		Throttle(w, r, server)
	case n == 1 && !r.URL.Query().Has("uploads"):
		Cut(w, r, server)
	default:
		Delay(time.Duration(n)*time.Millisecond/4)(w, r, server)
	}
}

// IsCompletion matches the request that completes an upload.
func IsCompletion(r *http.Request) bool {
	return r.Method == http.MethodPost && r.URL.Query().Has("uploadId")
}
