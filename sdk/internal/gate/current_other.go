//go:build !amd64 && !arm64

package gate

import (
	"fmt"
	"runtime"
)

// currentStack holds no address, so every gate starts out shared.
func currentStack() *stack { return new(stack) }

// Current identifies the caller.
func Current() (id Goroutine) {
	var trace [32]byte
	_, _ = fmt.Sscanf(string(trace[:runtime.Stack(trace[:], false)]), "goroutine %d", &id) // Every trace starts so.
	return id
}
