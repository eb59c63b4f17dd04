package ipctest

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"testing"

	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
)

// A Service is an RPC server with typed handlers, into whose calls a test can inject faults.
type Service struct {
	*Listener
	// AtMostOnce lists the methods whose success is repeated to a client that retries, as by the
	// NameNode's retry cache. Set it before the first call.
	AtMostOnce []string

	state    sync.Locker // Held by handlers.
	handlers map[string]func(Call) Reply
	done     map[callKey]Reply

	mu         sync.Mutex
	calls      map[string]int
	intercepts []*intercept
}

type callKey struct {
	client string
	id     int32
}

// An Interceptor stands between a call and its handler, which serve runs.
type Interceptor func(call Call, serve func() Reply) Reply

type intercept struct {
	method string
	times  int
	run    Interceptor
}

// NewService starts a service that lasts as long as the test. Its handlers run with state locked.
func NewService(t testing.TB, state sync.Locker) *Service {
	s := &Service{state: state, handlers: map[string]func(Call) Reply{}, done: map[callKey]Reply{}, calls: map[string]int{}}
	s.Listener = NewListener(t, func(conn net.Conn) { serve(conn, s.dispatch) })
	return s
}

type exception struct{ class, message string }

func (e exception) Error() string { return e.message }

// Throw returns the error by which a handler throws an exception of a Java class.
func Throw(class, format string, args ...any) error {
	return exception{class, fmt.Sprintf(format, args...)}
}

// Handle adds a method to a service that no client knows of yet.
func Handle[Request, Result any](s *Service, method pb.Method[Request, Result], handle func(Call, Request) (Result, error)) {
	s.state.Lock()
	defer s.state.Unlock()
	s.handlers[string(method)] = func(call Call) Reply {
		var request Request
		var result Result
		err := pb.Unmarshal(call.Body, &request)
		if err == nil {
			result, err = handle(call, request)
		}
		if thrown, ok := errors.AsType[exception](err); ok {
			return Reply{Class: thrown.class, Message: thrown.message}
		} else if err != nil {
			return Reply{Class: "java.io.IOException", Message: err.Error()}
		}
		return Reply{Body: pb.Marshal(result)}
	}
}

// AnyMethod and Always widen an interception.
const (
	AnyMethod = ""
	Always    = -1
)

// Intercept hands the next calls of a method to run. Earlier interceptions come first.
func (s *Service) Intercept(method string, times int, run Interceptor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercepts = append(s.intercepts, &intercept{method, times, run})
}

// Answer gives reply to the next calls of a method, which are not carried out.
func (s *Service) Answer(method string, times int, reply Reply) {
	s.Intercept(method, times, func(Call, func() Reply) Reply { return reply })
}

// LoseReply carries out the next call of a method, and hangs up.
func (s *Service) LoseReply(method string) {
	s.Intercept(method, 1, func(_ Call, serve func() Reply) Reply {
		serve()
		return Reply{HangUp: true}
	})
}

// Calls returns how many calls of a method have arrived.
func (s *Service) Calls(method string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[method]
}

func (s *Service) dispatch(call Call) Reply {
	run := Interceptor(func(_ Call, serve func() Reply) Reply { return serve() })
	s.mu.Lock()
	s.calls[call.Method]++
	for _, i := range s.intercepts {
		if i.times != 0 && (i.method == AnyMethod || i.method == call.Method) {
			i.times--
			run = i.run
			break
		}
	}
	s.mu.Unlock()
	return run(call, func() Reply { return s.carryOut(call) })
}

func (s *Service) carryOut(call Call) Reply {
	s.state.Lock()
	defer s.state.Unlock()
	key := callKey{string(call.ClientID), call.CallID}
	if reply, ok := s.done[key]; ok {
		return reply
	}
	handle := s.handlers[call.Method]
	if handle == nil {
		return Reply{Class: "org.apache.hadoop.ipc.RpcNoSuchMethodException", Message: "Unknown method " + call.Method}
	}
	reply := handle(call)
	if reply.Class == "" && slices.Contains(s.AtMostOnce, call.Method) {
		s.done[key] = reply
	}
	return reply
}
