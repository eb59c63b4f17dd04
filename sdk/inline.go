package sdk

import (
	"github.com/howdah/howdah/sdk/internal/gate"
	"github.com/howdah/howdah/sdk/internal/table"
)

// Generic code is compiled in the job's own package. There the compiler can inline a function of a
// package that the job does not import only if this one has inlined it too. So this function, which
// is never called, names those that every emit needs.
func inlineInJobs(g *gate.Gate, padded *[16]byte) uint64 {
	_, _, _ = g.TryEnter(), g.OnOwner(), g.Claim()
	g.Leave()
	return table.Mix(table.CutShort(padded, 0).Low, 0)
}

var _ = inlineInJobs
