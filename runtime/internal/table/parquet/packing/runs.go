package packing

import (
	"encoding/binary"
	"math"
)

// Runs reads the RLE encoding, in which runs of one value alternate with runs of packed bits.
//
//	| count << 1 (varint) | the value, in whole bytes |
//	| groups << 1 + 1 (varint) | eight values for each group |
type Runs struct {
	data  []byte
	width uint
	// left is what remains of the present run. That is packed from the value next on, or else all value.
	left   int
	packed []byte
	next   uint
	value  uint32
}

// NewRuns returns a reader of values of width bits, which is at most 32.
func NewRuns(data []byte, width int) Runs { return Runs{data: data, width: uint(width)} }

func (r *Runs) nextRun() bool {
	for r.left == 0 {
		header, n := binary.Uvarint(r.data)
		if n <= 0 || header > math.MaxUint32 {
			return false
		}
		data, count := r.data[n:], uint(header>>1)
		r.packed, r.value = nil, 0
		size := (r.width + 7) / 8
		switch {
		case header&1 == 0 && size > uint(len(data)):
			return false
		case header&1 == 0:
			r.value = uint32(bitsAt(data, 0, 8*size))
		case r.width == 0:
			count *= 8
		case count*r.width <= uint(len(data)):
			r.packed, r.next, size, count = data, 0, count*r.width, count*8
		default: // Some writers leave out the padding of the last group.
			size = uint(len(data))
			r.packed, r.next, count = data, 0, size*8/r.width
		}
		r.left, r.data = int(count), data[size:]
	}
	return true
}

// Read fills dst, and returns how many values there were for it. A value may exceed the width.
func (r *Runs) Read(dst []uint32) (n int) {
	for n < len(dst) && r.nextRun() {
		part := dst[n:min(len(dst), n+r.left)]
		if r.packed != nil {
			unpack(part, r.packed, r.next, r.width)
			r.next += uint(len(part))
		} else {
			value := r.value
			for i := range part {
				part[i] = value
			}
		}
		r.left -= len(part)
		n += len(part)
	}
	return n
}

// Repeats reports whether the next n values are all value, and if so returns a reader past them.
// It looks only at runs of one value.
func (r Runs) Repeats(value uint32, n int) (Runs, bool) {
	for n > 0 && r.nextRun() && r.packed == nil && r.value == value {
		step := min(n, r.left)
		r.left, n = r.left-step, n-step
	}
	return r, n == 0
}

// AppendRuns appends values as [Runs] reads them.
func AppendRuns[T uint8 | uint32](dst []byte, values []T, width int) []byte {
	// Java's writer keeps the header of a packed run to one byte.
	const group, maxGroups = 8, 63
	for len(values) > 0 {
		n := 0
		for n < len(values) && n < group*maxGroups && repeats(values[n:min(n+group, len(values))]) < group {
			n += group
		}
		if n > 0 {
			end := len(dst) + 1 + n/group*width
			n, dst = min(n, len(values)), append(dst, byte(n/group<<1|1))
			dst = AppendBits(dst, values[:n], width)
			dst = append(dst, make([]byte, end-len(dst))...)
		} else {
			n = repeats(values)
			dst = AppendBits(binary.AppendUvarint(dst, uint64(n)<<1), values[:1], width)
		}
		values = values[n:]
	}
	return dst
}

// repeats counts the equal values at the start.
func repeats[T comparable](values []T) int {
	for i, value := range values {
		if value != values[0] {
			return i
		}
	}
	return len(values)
}

// OldLevels reads count levels in the BIT_PACKED encoding, which starts at each byte's top bit.
func OldLevels(data []byte, width, count int) (levels Runs, rest []byte, err error) {
	size := (count*width + 7) / 8
	if size > len(data) {
		return levels, nil, ErrShort
	}
	// Turning each value around leaves one packed run.
	packed := make([]byte, size)
	for bit := range count * width {
		to := bit - bit%width + width - 1 - bit%width
		packed[to/8] |= data[bit/8] >> (7 - bit%8) & 1 << (to % 8)
	}
	return Runs{width: uint(width), left: count, packed: packed}, data[size:], nil
}
