package writable

import (
	"encoding/binary"
	"fmt"
	"strconv"
)

// UnsignedLongClass stands in a file's header for uint64 and uint. It is Howdah's own, since Java
// has no such Writable, and would show the upper half of the range as negative LongWritables.
const UnsignedLongClass = "howdah.UnsignedLongWritable"

type unsigned interface {
	uint8 | uint16 | uint32 | uint64 | uint | uintptr
}

// unsignedLayout returns nil unless class is an integer. Reading a number that a T cannot hold fails.
func unsignedLayout[T unsigned](class string) scalar {
	l := &layout[T]{
		class: class,
		order: func(dst []byte, n T) []byte { return binary.BigEndian.AppendUint64(dst, uint64(n)) },
		text:  func(dst []byte, n T) []byte { return strconv.AppendUint(dst, uint64(n), 10) },
		hash:  func(n T) int32 { return int32(n) },
	}
	if class == UnsignedLongClass {
		l.write = l.order
		l.read = func(d *Decoder) T { return narrow[T](d, uint64(d.Int64())) }
		return l
	}
	signed, isInteger := integerLayout[int64](class).(*layout[int64])
	if !isInteger {
		return nil
	}
	l.write = func(dst []byte, n T) []byte { return signed.write(dst, int64(n)) }
	l.order = func(dst []byte, n T) []byte { return signed.order(dst, int64(n)) }
	l.read = func(d *Decoder) T { return narrow[T](d, signed.read(d)) }
	return l
}

func narrow[T unsigned, Wide int64 | uint64](d *Decoder, n Wide) T {
	if n < 0 || Wide(T(n)) != n {
		d.Fail(fmt.Errorf("%d does not fit a %T", n, T(0)))
	}
	return T(n)
}
