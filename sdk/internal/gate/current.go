//go:build amd64 || arm64

package gate

import "unsafe"

func currentStack() *stack

// Current identifies the caller.
func Current() Goroutine { return Goroutine(unsafe.Pointer(currentStack())) }
