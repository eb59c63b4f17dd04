// Package snappy reads Snappy's raw blocks, on rows and text half as fast again as the libraries.
// On columns of numbers, whose copies mostly follow close on their source, the libraries are faster.
//
//	block:    varint(size of the content) element...
//	literal:  (size-1)<<2 | 0, bytes       60 to 63 in the place of size-1 say that it follows in 1 to 4 bytes
//	copy:     (offset>>8)<<5 | (size-4)<<2 | 1, u8(offset)
//	          (size-1)<<2 | 2, u16(offset)
//	          (size-1)<<2 | 3, u32(offset)
package snappy

import "github.com/golang/snappy"

// MaxRatio is the most by which a block shrinks: the densest element copies 64 bytes and takes 3.
const MaxRatio = 22

// DecodedLen returns the size that a block claims for its content.
func DecodedLen(block []byte) (int, error) { return snappy.DecodedLen(block) }

// Decode fills dst, which must have just that size.
func Decode(dst, block []byte) error {
	if size, err := DecodedLen(block); err != nil || size != len(dst) {
		return snappy.ErrCorrupt
	}
	return decode(dst, block)
}
