package engine

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// A divisor finds remainders by multiplying, which is several times as fast as dividing.
type divisor struct{ n, inverse uint64 }

func newDivisor(n int) divisor { return divisor{uint64(n), math.MaxUint64/uint64(max(n, 1)) + 1} }

func (d divisor) remainder(of uint32) int {
	remainder, _ := bits.Mul64(d.inverse*uint64(of), d.n)
	return int(remainder)
}

// textPartition is Hadoop's HashPartitioner on Text.hashCode, eight bytes at a time.
func textPartition(text string, partitions divisor) int {
	hash, b := uint32(1), bytesOf(text)
	if len(b) < 8 {
		for _, c := range b {
			hash = 31*hash + uint32(int8(c))
		}
		return partitions.remainder(hash & math.MaxInt32)
	}
	last := binary.LittleEndian.Uint64(b[len(b)-8:])
	for ; len(b) > 8; b = b[8:] {
		hash = hash*powersOf31[8] + hashOfWord(binary.LittleEndian.Uint64(b))
	}
	// The last word overlaps the one before. Zeros in the place of what they share add nothing.
	shared := uint(64-8*len(b)) & 63
	hash = hash*powersOf31[len(b)] + hashOfWord(last>>shared<<shared)
	return partitions.remainder(hash & math.MaxInt32)
}

var powersOf31 = func() (powers [9]uint32) {
	powers[0] = 1
	for i := range len(powers) - 1 {
		powers[i+1] = 31 * powers[i]
	}
	return powers
}()

// hashOfWord sums eight signed bytes, the first times 31^7 and the last times 1. It works on several
// at once, with 128 added to each so that none is negative.
func hashOfWord(word uint64) uint32 {
	const bytes, pairs = 0x00ff00ff00ff00ff, 0x0000ffff0000ffff
	const added = 128 * (1 + 31) * (1 + 31*31) * (1 + 31*31*31*31) % (1 << 32)
	word ^= 0x8080808080808080
	word = word&bytes*31 + word>>8&bytes
	word = word&pairs*(31*31) + word>>16&pairs
	return uint32(word)*(31*31*31*31) + uint32(word>>32) - added
}
