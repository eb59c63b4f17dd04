// Package vint is Hadoop's variable-length number, which VInt and VLong share. From -112 to 127 a
// number is one byte. Beyond that, the first byte gives sign and size.
package vint

import "math/bits"

// Append appends n.
func Append(dst []byte, n int64) []byte {
	if -112 <= n && n <= 127 {
		return append(dst, byte(n))
	}
	return appendWide(dst, n)
}

func appendWide(dst []byte, n int64) []byte {
	marker := -112
	if n < 0 {
		marker, n = -120, ^n
	}
	size := (bits.Len64(uint64(n)) + 7) / 8
	dst = append(dst, byte(marker-size))
	for shift := 8 * (size - 1); shift >= 0; shift -= 8 {
		dst = append(dst, byte(n>>shift))
	}
	return dst
}

// Read reads a number from the start of src. Its size is 0 if src is too short.
func Read(src []byte) (n int64, size int) {
	if len(src) == 0 {
		return 0, 0
	}
	marker := int(int8(src[0]))
	if marker >= -112 {
		return int64(marker), 1
	}
	size, flip := -111-marker, int64(0)
	if marker < -120 {
		size, flip = -119-marker, -1
	}
	if len(src) < size {
		return 0, 0
	}
	for _, b := range src[1:size] {
		n = n<<8 | int64(b)
	}
	return n ^ flip, size
}
