//go:build amd64 || arm64

package prefetch

//go:noescape
func load(batch *Batch, span uintptr)
