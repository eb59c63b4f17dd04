package table

import (
	"iter"
	"math"
	"math/bits"

	"github.com/howdah/howdah/internal/machine/hugepage"
)

// A Bitmap numbers distinct integers that lie close together, such as some of a table's row IDs.
// It needs no hash, and keys that are asked for in order read it in order.
type Bitmap struct {
	least int64
	// present has a bit for each integer from least on, and below counts those before each word.
	present []uint64
	below   []uint32
	// numbers is by rank. It is nil if the integers came in rising order.
	numbers []uint32
}

// NewBitmap numbers fewer than 2^32 integers from 0, as they come. It reports false if one comes
// twice, or if each would take more than bytesEach.
func NewBitmap(bytesEach uint64, integers iter.Seq[int64]) (_ Bitmap, made bool) {
	least, most, count, rising := int64(math.MaxInt64), int64(math.MinInt64), uint64(0), true
	for n := range integers {
		least, most, count, rising = min(least, n), max(most, n), count+1, rising && n >= most
	}
	words := uint64(most-least)/64 + 1
	size := words * (8 + 4)
	if !rising {
		size += count * 4
	}
	if size > count*bytesEach {
		return Bitmap{}, false
	}
	b := Bitmap{least: least, present: make([]uint64, words), below: make([]uint32, words)}
	hugepage.Advise(b.present)
	for n := range integers {
		if b.Has(n) {
			return Bitmap{}, false
		}
		b.present[uint64(n-least)/64] |= 1 << (uint64(n-least) % 64)
	}
	for i, word := range b.present[:words-1] {
		b.below[i+1] = b.below[i] + uint32(bits.OnesCount64(word))
	}
	if !rising {
		b.numbers = make([]uint32, count)
		var number uint32
		for n := range integers {
			b.numbers[b.rank(n)] = number
			number++
		}
	}
	return b, true
}

// Has reports whether n is one of the integers.
func (b *Bitmap) Has(n int64) bool {
	bit := uint64(n - b.least)
	return bit/64 < uint64(len(b.present)) && b.present[bit/64]>>(bit%64)&1 != 0
}

// Number returns that of an integer which the bitmap has.
func (b *Bitmap) Number(n int64) int {
	if b.numbers == nil {
		return b.rank(n)
	}
	return int(b.numbers[b.rank(n)])
}

func (b *Bitmap) rank(n int64) int {
	bit := uint64(n - b.least)
	return int(b.below[bit/64]) + bits.OnesCount64(b.present[bit/64]&(1<<(bit%64)-1))
}
