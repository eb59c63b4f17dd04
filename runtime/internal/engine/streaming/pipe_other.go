//go:build !linux

package streaming

func resizePipe(uintptr, int) bool { return false }
