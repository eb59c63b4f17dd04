package ipctest

import (
	"os"
	"runtime"
	"runtime/debug"
	"testing"
	"time"
)

// CheckLeaks fails a test that ends with more goroutines or descriptors than it began with. Call
// it first, so that it checks after other cleanups, and not in a parallel test.
func CheckLeaks(t testing.TB) {
	gcPercent := debug.SetGCPercent(-1) // A collection would close forgotten sockets.
	countDescriptors()                  // The first file opened also starts the runtime's poller.
	goroutines, descriptors := runtime.NumGoroutine(), countDescriptors()
	t.Cleanup(func() {
		defer debug.SetGCPercent(gcPercent)
		for range 1000 {
			if runtime.NumGoroutine() <= goroutines && countDescriptors() <= descriptors {
				return
			}
			time.Sleep(10 * time.Millisecond)
		}
		stacks := make([]byte, 1<<20)
		t.Errorf("goroutines went from %d to %d, and descriptors from %d to %d:\n%s",
			goroutines, runtime.NumGoroutine(), descriptors, countDescriptors(), stacks[:runtime.Stack(stacks, true)])
	})
}

func countDescriptors() int {
	entries, _ := os.ReadDir("/dev/fd")
	return len(entries)
}
