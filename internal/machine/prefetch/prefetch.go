// Package prefetch asks the processor to start loading memory that will be needed soon.
//
// Unlike a load, a prefetch does not hold up the instructions behind it, so the wait overlaps with
// other work. It never faults, whatever the address.
package prefetch

// A Batch is a set of addresses. One call for many spreads the cost of calling assembly.
type Batch [32]uintptr

// Load fetches, for each address, the cache lines that hold it and the byte that is span further on.
func (b *Batch) Load(span uintptr) { load(b, span) }
