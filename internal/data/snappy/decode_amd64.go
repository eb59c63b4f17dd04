package snappy

import (
	"encoding/binary"

	"github.com/golang/snappy"
)

// The libraries branch on each element's kind, which in records and columns is as good as random.
// decodeUsual does not.
func decode(dst, block []byte) error {
	_, read := binary.Uvarint(block)
	for written := 0; read < len(block); {
		if len(block)-read > margin && len(dst)-written > margin {
			written, read = decodeUsual(dst[:len(dst)-margin], block[:len(block)-margin], written, read, &tags)
		}
		var sound bool
		if written, read, sound = decodeElement(dst, block, written, read); !sound {
			return snappy.ErrCorrupt
		}
		if read == len(block) && written == len(dst) {
			return nil
		}
	}
	if len(dst) > 0 {
		return snappy.ErrCorrupt
	}
	return nil
}

// margin is more than decodeUsual reads or writes past the start of an element.
const margin = 96

// decodeUsual goes on until it reaches the end of dst or block, each of which must have a margin
// after it, or an element that is long, rare or faulty.
//
//go:noescape
func decodeUsual(dst, block []byte, written, read int, tags *[256]tag) (nowWritten, nowRead int)

// A tag describes the element that starts with one byte. Its offset is the next two bytes, masked
// and added to high, and so 0 for a literal.
type tag struct {
	mask, high uint16
	size       uint32
	// leastOffset is the least for which moving 32 bytes at once does the element's work.
	leastOffset uint32
	// rare is 1 for what decodeUsual leaves alone.
	rare uint32
}

var tags = func() (all [256]tag) {
	for b := range all {
		t := tag{size: uint32(b>>2 + 1)}
		switch b & 3 {
		case 1:
			t = tag{mask: 0xff, high: uint16(b >> 5 << 8), size: uint32(b>>2&7 + 4)}
			t.leastOffset = t.size
		case 2:
			t.mask, t.leastOffset = 0xffff, t.size
		}
		if b&3 == 3 || b&3 == 0 && b>>2 >= 60 {
			t.rare = 1
		}
		if t.rare == 1 || t.size > 32 {
			t.leastOffset = 1 << 16
		}
		all[b] = t
	}
	return all
}()

// decodeElement decodes any one element, and checks all of it.
func decodeElement(dst, block []byte, written, read int) (nowWritten, nowRead int, sound bool) {
	first := int(block[read])
	kind, size, width := first&3, first>>2+1, [4]int{0, 1, 2, 4}[first&3]
	if kind == 0 {
		width = max(0, size-60)
	}
	if read += 1 + width; read > len(block) {
		return 0, 0, false
	}
	var number int
	for i := 1; i <= width; i++ {
		number = number<<8 | int(block[read-i])
	}
	if kind == 0 {
		if width > 0 {
			size = number + 1
		}
		if size > len(block)-read || size > len(dst)-written {
			return 0, 0, false
		}
		return written + copy(dst[written:], block[read:read+size]), read + size, true
	}
	if kind == 1 {
		size, number = int(tags[first].size), number+int(tags[first].high)
	}
	if number == 0 || number > written || size > len(dst)-written {
		return 0, 0, false
	}
	for from, end := written-number, written+size; written < end; {
		written += copy(dst[written:end], dst[from:written])
	}
	return written, read, true
}
