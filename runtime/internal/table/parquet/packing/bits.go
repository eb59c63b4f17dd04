// Package packing holds Parquet's encodings of numbers and strings. Levels and dictionary codes are
// read a batch at a time, as [Runs]. The other encodings are turned into PLAIN a page at a time.
package packing

import (
	"encoding/binary"
	"unsafe"
)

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
	done := uint(groupUnpackers[width](dst, data))
	for i := done; i < uint(len(dst)); i++ {
		dst[i] = uint32(bitsAt(data, i*width, width))
	}
}

// groupReach is as far as any load goes past the start of a group of eight values.
const groupReach = 36

// unpackGroups unpacks eight values at a time, until it nears the end of dst or data, and returns
// how many it has unpacked. Their width is the size of a type, so that it is compiled for each
// width, with constant shifts and no checks of bounds.
func unpackGroups[Width any](dst []uint32, data []byte) int {
	count, width := len(dst), uint(unsafe.Sizeof(*new(Width)))
	for ; len(dst) >= 8 && len(data) >= groupReach; dst, data = dst[8:], data[width:] {
		to, from := (*[8]uint32)(dst), (*[groupReach]byte)(data)
		to[0], to[1], to[2], to[3] = inGroup(from, 0, width), inGroup(from, 1, width), inGroup(from, 2, width), inGroup(from, 3, width)
		to[4], to[5], to[6], to[7] = inGroup(from, 4, width), inGroup(from, 5, width), inGroup(from, 6, width), inGroup(from, 7, width)
	}
	return count - len(dst)
}

func inGroup(group *[groupReach]byte, i, width uint) uint32 {
	return uint32(binary.LittleEndian.Uint64(group[i*width/8:]) >> (i * width % 8) & (1<<width - 1))
}

var groupUnpackers = [...]func([]uint32, []byte) int{
	unpackGroups[[0]byte], unpackGroups[[1]byte], unpackGroups[[2]byte], unpackGroups[[3]byte], unpackGroups[[4]byte],
	unpackGroups[[5]byte], unpackGroups[[6]byte], unpackGroups[[7]byte], unpackGroups[[8]byte], unpackGroups[[9]byte],
	unpackGroups[[10]byte], unpackGroups[[11]byte], unpackGroups[[12]byte], unpackGroups[[13]byte], unpackGroups[[14]byte],
	unpackGroups[[15]byte], unpackGroups[[16]byte], unpackGroups[[17]byte], unpackGroups[[18]byte], unpackGroups[[19]byte],
	unpackGroups[[20]byte], unpackGroups[[21]byte], unpackGroups[[22]byte], unpackGroups[[23]byte], unpackGroups[[24]byte],
	unpackGroups[[25]byte], unpackGroups[[26]byte], unpackGroups[[27]byte], unpackGroups[[28]byte], unpackGroups[[29]byte],
	unpackGroups[[30]byte], unpackGroups[[31]byte], unpackGroups[[32]byte],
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
