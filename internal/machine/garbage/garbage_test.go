package garbage

import (
	"runtime"
	"testing"
)

func collections(size int) uint32 {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	Collect(size)
	runtime.ReadMemStats(&after)
	return after.NumForcedGC - before.NumForcedGC
}

func TestOnlyAHugeBufferIsWorthACollection(t *testing.T) {
	if below, at := collections(Huge-1), collections(Huge); below != 0 || at != 1 {
		t.Errorf("%d collections below the threshold and %d at it, want 0 and 1", below, at)
	}
	pointers := make([]*int, Huge/4)
	if n := collections(Huge); n != 0 {
		t.Errorf("%d collections of a heap with more pointers than the buffer has bytes", n)
	}
	runtime.KeepAlive(pointers)
}
