package engine

import (
	"math/bits"
	"unsafe"

	"github.com/howdah/howdah/sdk/internal/table"
)

// A symbolCodec, as Avro's for Go types is, knows which strings of a key are enums.
type symbolCodec interface {
	Symbols() (byOffset map[uintptr][]string, complete bool)
}

// An enum numbers its symbols. It is safe for concurrent use.
type enum struct {
	symbols []string
	indexes map[string]int
	// slots hold the short symbols that did not collide.
	slots []symbolSlot
}

type symbolSlot struct {
	symbol table.Short
	index  int
}

func newEnum(symbols []string) *enum {
	e := &enum{symbols, map[string]int{}, make([]symbolSlot, 1<<min(12, bits.Len(uint(len(symbols)))+4))}
	for i, symbol := range symbols {
		if e.indexes[symbol] = i; len(symbol) <= table.LongestShort {
			*e.slot(shortOf(symbol)) = symbolSlot{shortOf(symbol), i}
		}
	}
	return e
}

func (e *enum) slot(symbol table.Short) *symbolSlot {
	return &e.slots[int(hashShort(symbol)>>52)&(len(e.slots)-1)]
}

func (e *enum) index(symbol string) (index int, known bool) {
	if len(symbol) <= table.LongestShort {
		short := shortOf(symbol)
		if slot := e.slot(short); slot.symbol == short {
			return slot.index, true
		}
	}
	index, known = e.indexes[symbol]
	return index, known
}

// hashShort is quick, and best in its top bits. It is for caches, which a collision only slows.
func hashShort(s table.Short) uint64 { return (s.Low ^ s.High>>3) * 0x9e3779b97f4a7c15 }

// leastPage is the smallest page of memory.
const leastPage = 4096

// shortOf is [table.MakeShort] with no branch on the length. It loads and drops the bytes that
// follow, if they share the text's page of memory.
//
//go:nocheckptr
//go:norace
func shortOf(text string) table.Short {
	start := unsafe.Pointer(unsafe.StringData(text))
	if len(text) == 0 || uintptr(start)%leastPage > leastPage-16 {
		return table.MakeShort(text)
	}
	padded := *(*[16]byte)(start)
	return table.CutShort(&padded, len(text))
}
