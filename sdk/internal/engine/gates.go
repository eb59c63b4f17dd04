package engine

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/howdah/howdah/sdk/internal/gate"
)

// gates make a task safe for the goroutines that user code starts. Whoever needs several takes
// them in the order of these fields. There is more than one because user code runs behind them: a
// combiner may emit, from goroutines too, and a partitioner may count.
type gates struct {
	// tables has a gate for each side's combining.
	tables []*gate.Gate
	// output guards the outgoing batch and the sinks, and state the counters and journals.
	output, state *gate.Gate
	// owner is the task's own goroutine.
	owner gate.Goroutine
	// othersEmit says that a goroutine which user code started has emitted.
	othersEmit atomic.Bool
}

func newGates() gates { return gates{output: gate.New(), state: gate.New(), owner: gate.Current()} }

func (g *gates) closeGates() {
	// A panic may have left the owner inside any of them, with others waiting further out.
	g.state.Leave()
	g.output.Leave()
	for _, table := range g.tables {
		table.Close()
	}
	g.output.Close()
	g.state.Close()
}

// through calls work inside a gate, and reports false if that is closed.
func (r *Run) through(g *gate.Gate, work func()) (open bool) {
	if !g.TryEnter() {
		return r.throughShared(g, work)
	}
	work()
	g.Leave()
	return true
}

func (r *Run) throughShared(g *gate.Gate, work func()) (open bool) {
	open = g.Lock()
	defer g.Unlock()
	switch caller := gate.Current(); {
	case !open:
	case caller == r.owner || r.callOn(caller) != nil:
		work()
	default:
		if g != r.state {
			r.othersEmit.Store(true)
		}
		// Nothing would recover a panic on this goroutine, so the task's own reports it.
		if failure := Guard(work); failure != nil {
			r.Broken.CompareAndSwap(nil, failure)
		}
	}
	return open
}

// gated puts an emitter behind a gate. Were it inlined, nothing in its closure would be.
//
//go:noinline
func gated[K, V any](r *Run, g *gate.Gate, emit func(K, V)) func(K, V) {
	return func(key K, value V) {
		if g.TryEnter() {
			emit(key, value)
			g.Leave()
		} else if !r.throughShared(g, func() { emit(key, value) }) {
			r.refuseLateEmit()
		}
	}
}

var errLateEmit = errors.New("a record was emitted after its task had ended, and is lost; " +
	"wait for your goroutines before you return, or let Mapped.Concurrent start them")

// refuseLateEmit fails this task, or the process's next. In case there is none, it prints too.
func (r *Run) refuseLateEmit() {
	if failure := permanent(errLateEmit); r.Broken.CompareAndSwap(nil, failure) {
		fmt.Fprintln(os.Stderr, failure)
	}
}
