// Package gate is a lock that costs next to nothing while only its owner uses it.
//
// A mutex would add a fifth to the cost of an emit, and nearly every job emits from one goroutine.
// So the goroutine that makes a gate passes it with plain loads and stores. The first other one to
// arrive marks the gate as shared, and stops the world once, which stands in for the memory barrier
// that the owner leaves out. From then on everybody takes a mutex.
package gate

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

// A stack is the start of the runtime's record of a goroutine, which cgo and the compiler rely on
// too. The runtime changes it when it moves the stack.
type stack struct{ _, high uintptr }

// A Gate lets one goroutine in at a time. It is not reentrant.
type Gate struct {
	owner *stack
	// inside is written only by the owner.
	inside, shared uint32

	mutex  sync.Mutex
	closed bool
}

// Within [Reserve] a goroutine uses over half of reservedBytes of stack. The size of a stack is a
// power of two, so all of that many bytes below its top are its own. That lets one load tell the
// owner: two could see the ends of different stacks while the runtime moves it.
const reservedBytes = 128 << 10

// Reserve calls work, which may make gates, and must close them.
//
//go:noinline
func Reserve(work func()) {
	var filler [reservedBytes/2 + 1]byte
	work()
	hold(&filler)
}

//go:noinline
func hold(filler *[reservedBytes/2 + 1]byte) { filler[0]++ }

// New returns a gate that the calling goroutine owns. Outside of [Reserve] it starts out shared.
func New() *Gate {
	g := &Gate{owner: currentStack()}
	if depth := g.depth(); raceDetector || depth <= reservedBytes/2 || depth >= reservedBytes {
		g.owner, g.shared = new(stack), 1
	}
	return g
}

// TryEnter lets the owner in, unless the gate is shared. It must then call Leave. Whoever is
// refused must call Lock.
func (g *Gate) TryEnter() bool {
	if !g.OnOwner() {
		return false
	}
	if g.Claim() {
		return true
	}
	g.inside = 0
	return false
}

// OnOwner, followed by Claim, is TryEnter for the hottest path, where it takes fewer instructions.
// An owner that is very deep in its stack counts as a stranger.
func (g *Gate) OnOwner() bool { return g.depth() < reservedBytes }

// depth returns how far the caller's frame lies below the top of the owner's stack.
func (g *Gate) depth() uintptr {
	var local byte
	return atomic.LoadUintptr(&g.owner.high) - uintptr(unsafe.Pointer(&local))
}

// Claim reports whether the owner is inside. Leave must follow in either case.
func (g *Gate) Claim() bool {
	g.inside = 1
	return atomic.LoadUint32(&g.shared) == 0
}

// Leave follows TryEnter.
func (g *Gate) Leave() { g.inside = 0 }

// Lock waits until nobody is inside, and reports whether the gate is still open. Unlock must follow.
func (g *Gate) Lock() (open bool) {
	g.mutex.Lock()
	if atomic.SwapUint32(&g.shared, 1) == 0 {
		stopTheWorld() // Now the owner sees shared, or we see inside.
		for atomic.LoadUint32(&g.inside) != 0 {
			time.Sleep(100 * time.Microsecond)
		}
		stopTheWorld() // Now we see all that it wrote there.
	}
	return !g.closed
}

func stopTheWorld() { runtime.ReadMemStats(new(runtime.MemStats)) }

// Unlock follows Lock.
func (g *Gate) Unlock() { g.mutex.Unlock() }

// IfFree calls work inside the gate, unless somebody is there, who may be the caller. It is for the owner.
func (g *Gate) IfFree(work func()) {
	switch {
	case g.inside != 0:
	case g.TryEnter():
		work()
		g.Leave()
	case g.mutex.TryLock():
		defer g.Unlock()
		if !g.closed {
			work()
		}
	}
}

// Close waits until nobody is inside, and shuts the gate for good. It is for the owner, whom a
// panic may have kept from leaving.
func (g *Gate) Close() {
	g.Leave()
	g.mutex.Lock()
	defer g.Unlock()
	atomic.StoreUint32(&g.shared, 1)
	g.closed = true
	if !raceDetector { // It has no owner there.
		g.owner = new(stack) // The runtime will give the owner's record to another goroutine.
	}
}

// A Goroutine differs from that of every other goroutine that has not ended.
type Goroutine uintptr
