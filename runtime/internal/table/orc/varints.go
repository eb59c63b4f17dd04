package orc

import (
	"encoding/binary"
	"math/bits"
)

const (
	blockBytes = 64
	// highBits has the bit of each byte that says that a varint goes on.
	highBits = 0x8080808080808080
)

// A block of varints is followed by room to load a word from any place in it.
type block [blockBytes + 8]byte

// shortVarints decodes signed varints until dst is full, one has over 8 bytes, or data is nearly used
// up. It finds the ends of all in a block first, so that no value has to wait for the one before it.
func shortVarints(dst []int64, data []byte) (count, size int) {
	const oneByteEach, twoBytesEach = 1<<64 - 1, 0xaaaaaaaaaaaaaaaa
	for len(data)-size >= len(block{}) && count < len(dst) {
		b := (*block)(data[size:])
		ends, room := b.ends(), dst[count:]
		var values int
		used := blockBytes
		switch {
		case ends == oneByteEach && len(room) >= blockBytes:
			values = b.singles((*[blockBytes]int64)(room))
		case ends == twoBytesEach && len(room) >= blockBytes/2:
			values = b.pairs((*[blockBytes / 2]int64)(room))
		default:
			if values, used = b.mixed(room, ends); values == 0 {
				return count, size
			}
		}
		count, size = count+values, size+used
	}
	return count, size
}

// ends has a bit for each byte that ends a varint.
func (b *block) ends() uint64 {
	const gather = 0x0002040810204081 // Moves each byte's high bit to the top byte.
	of := func(at int) uint64 { return binary.LittleEndian.Uint64(b[at:]) & highBits * gather >> 56 << at }
	return ^(of(0) | of(8) | of(16) | of(24) | of(32) | of(40) | of(48) | of(56))
}

var oneByteVarints = func() (table [256]int64) {
	for i := range table {
		table[i] = unzigzag(uint64(i))
	}
	return table
}()

func (b *block) singles(dst *[blockBytes]int64) int {
	for i := 0; i <= len(dst)-4; i += 4 {
		dst[i], dst[i+1], dst[i+2], dst[i+3] = oneByteVarints[b[i]], oneByteVarints[b[i+1]], oneByteVarints[b[i+2]], oneByteVarints[b[i+3]]
	}
	return len(dst)
}

func (b *block) pairs(dst *[blockBytes / 2]int64) int {
	for i := range dst {
		dst[i] = unzigzag(uint64(b[2*i]&0x7f) | uint64(b[2*i+1])<<7)
	}
	return len(dst)
}

func (b *block) mixed(dst []int64, ends uint64) (count, size int) {
	goesOn := ^ends
	goesOn &= goesOn >> 1
	goesOn &= goesOn >> 2
	// goesOn now marks the starts of four bytes in a row that end no varint.
	if long := goesOn & (goesOn >> 4); long != 0 {
		ends &= long&-long - 1
	}
	dst = dst[:min(len(dst), bits.OnesCount64(ends))]
	start := 0
	for i := range dst {
		w := binary.LittleEndian.Uint64(b[start&(blockBytes-1):])
		stops := ^w & highBits
		w &= (stops - 1) ^ stops
		w = w&0x007f007f007f007f | w>>1&0x3f803f803f803f80
		if goesOn == 0 {
			w = w&0x3fff | w>>16<<14
		} else {
			w = w&0x00003fff00003fff | w>>2&0x0fffc0000fffc000
			w = w&0x0fffffff | w>>32<<28
		}
		dst[i] = unzigzag(w)
		start, ends = bits.TrailingZeros64(ends)+1, ends&(ends-1)
	}
	return len(dst), start
}
