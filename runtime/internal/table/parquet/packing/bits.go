// Package packing holds Parquet's encodings of numbers and strings. Levels and dictionary codes are
// read a batch at a time, as [Runs]. The other encodings are turned into PLAIN a page at a time.
package packing

import "encoding/binary"

// bitsAt returns width bits, at most 64, from a bit offset in data. Those past its end are zero.
func bitsAt(data []byte, offset, width uint) uint64 {
	start, shift := min(offset>>3, uint(len(data))), offset&7
	if data = data[start:]; len(data) < 9 {
		var padded [9]byte
		copy(padded[:], data)
		data = padded[:]
	}
	return (binary.LittleEndian.Uint64(data)>>shift | uint64(data[8])<<(64-shift)) & (1<<width - 1)
}

// unpack fills dst with the values of at most 32 bits in data, from the one of index first.
func unpack(dst []uint32, data []byte, first, width uint) {
	for ; len(dst) > 0 && first%8 != 0; dst, first = dst[1:], first+1 {
		dst[0] = uint32(bitsAt(data, first*width, width))
	}
	data = data[min(first/8*width, uint(len(data))):]
	done := uint(unpackGroups(dst, data, width))
	for i := done; i < uint(len(dst)); i++ {
		dst[i] = uint32(bitsAt(data, i*width, width))
	}
}

// groupReach is more than any load goes past the start of a group of eight values.
const groupReach = 72

// unpackGroups unpacks eight values at a time, with few loads and no checks of bounds, until it
// nears the end of dst or data. It returns how many it has unpacked.
func unpackGroups(dst []uint32, data []byte, width uint) int {
	width &= 63
	count, mask := len(dst), uint32(1)<<width-1
	four := func(dst *[4]uint32, word uint64) {
		dst[0] = uint32(word) & mask
		word >>= width
		dst[1] = uint32(word) & mask
		word >>= width
		dst[2] = uint32(word) & mask
		dst[3] = uint32(word>>width) & mask
	}
	for ; len(dst) >= 8 && len(data) >= groupReach; dst, data = dst[8:], data[width:] {
		at := func(bit uint) uint64 { return binary.LittleEndian.Uint64(data[bit>>3&63:]) >> (bit & 7) }
		if width <= 16 {
			four((*[4]uint32)(dst), at(0))
			four((*[4]uint32)(dst[4:]), at(4*width))
			continue
		}
		for i := range uint(8) {
			dst[i] = uint32(at(i*width)) & mask
		}
	}
	return count - len(dst)
}

// AppendBits appends values of width bits each, and fills the last byte with zeros.
func AppendBits[T uint8 | uint32](dst []byte, values []T, width int) []byte {
	var word uint64
	var filled uint
	for _, value := range values {
		word |= uint64(value) << (filled & 63)
		if filled += uint(width); filled >= 32 {
			dst = binary.LittleEndian.AppendUint32(dst, uint32(word))
			word, filled = word>>32, filled-32
		}
	}
	for range (filled + 7) / 8 {
		dst, word = append(dst, byte(word)), word>>8
	}
	return dst
}
