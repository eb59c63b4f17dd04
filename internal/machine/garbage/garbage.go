// Package garbage keeps a process's memory near what its huge records need.
//
// Left alone, the collector lets the heap grow to twice what is in use, and keeps the pages that it
// frees. Each buffer for a huge record would then count several times over.
package garbage

import (
	"runtime/debug"
	"runtime/metrics"
)

// Huge is the size from which a buffer is worth a collection of its own.
const Huge = 16 << 20

// Collect is for a caller that has just dropped a buffer of that size, or is about to make one. It
// gives unused memory back to the system, if that is little work beside filling the buffer.
func Collect(size int) {
	if size >= Huge {
		collect(uint64(size))
	}
}

func collect(size uint64) {
	toScan := []metrics.Sample{{Name: "/gc/scan/total:bytes"}}
	metrics.Read(toScan)
	if toScan[0].Value.Uint64() <= size {
		debug.FreeOSMemory()
	}
}
