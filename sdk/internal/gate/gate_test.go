package gate_test

import (
	"runtime"
	"sync"
	"testing"

	"github.com/howdah/howdah/sdk/internal/gate"
)

func pass(g *gate.Gate, work func()) {
	if g.TryEnter() {
		work()
		g.Leave()
		return
	}
	if g.Lock() {
		work()
	}
	g.Unlock()
}

// Each round has one moment at which the gate becomes shared, while its owner is passing it.
func TestNoIncrementIsLost(t *testing.T) {
	gate.Reserve(func() {
		const each = 20_000
		for range 30 {
			g, total := gate.New(), 0
			count := func() {
				for range each {
					pass(g, func() { total++ })
				}
			}
			var others sync.WaitGroup
			others.Go(count)
			others.Go(count)
			count()
			others.Wait()
			g.Close()
			count()
			if total != 3*each {
				t.Fatalf("counted %d, want %d", total, 3*each)
			}
		}
	})
}

func TestTheOwnerIsKnownWhereverItsStackMoves(t *testing.T) {
	gate.Reserve(func() {
		g := gate.New()
		biased, owner := g.OnOwner(), gate.Current()
		var descend func(depth int)
		descend = func(depth int) {
			if depth < 100 && g.OnOwner() != biased || gate.Current() != owner {
				t.Fatalf("not known at depth %d", depth)
			}
			if depth%1000 == 0 {
				var other sync.WaitGroup
				other.Go(func() {
					if g.OnOwner() || gate.Current() == owner {
						t.Error("another goroutine passed for the owner")
					}
				})
				other.Wait()
			}
			if depth < 20_000 {
				descend(depth + 1)
			}
		}
		descend(0)
		if g.OnOwner() != biased {
			t.Error("not known after the stack has moved")
		}
	})
}

func TestAClosedGateHasNoOwner(t *testing.T) {
	gate.Reserve(func() {
		g := gate.New()
		g.Close()
		if g.OnOwner() {
			t.Error("the goroutine that made the gate still owns it")
		}
	})
}

func TestOnlyAGateWithinAReserveHasAnOwner(t *testing.T) {
	if gate.New().OnOwner() {
		t.Error("a gate on a small stack has an owner")
	}
	gate.Reserve(func() {
		runtime.GC() // It would shrink a stack that is mostly unused.
		want := !gate.RaceDetector && (runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64")
		if got := gate.New().OnOwner(); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
