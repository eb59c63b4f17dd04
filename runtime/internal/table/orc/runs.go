package orc

import "slices"

// A byteDecoder reads runs of one byte and stretches of literal bytes.
type byteDecoder struct {
	stream *stream
	// left is what remains of the run, which repeats value unless it is literal.
	left      int
	isLiteral bool
	value     byte
}

func (d *byteDecoder) read(dst []byte) {
	for len(dst) > 0 {
		if d.left == 0 {
			if d.stream.need(2); len(d.stream.data) < 2 {
				d.stream.failAsShort()
				return
			}
			header := int(int8(d.stream.take(1)[0]))
			if d.isLiteral = header < 0; d.isLiteral {
				d.left = -header
			} else {
				d.left, d.value = header+minRun, d.stream.take(1)[0]
			}
		}
		count := min(d.left, len(dst))
		if d.isLiteral {
			copy(dst, d.stream.take(count))
		} else {
			fill(dst[:count], d.value)
		}
		dst, d.left = dst[count:], d.left-count
	}
}

func fill[T any](dst []T, value T) {
	for i := range dst {
		dst[i] = value
	}
}

// A bitDecoder reads bits, the highest of each byte first, and gives true for each that is 0: a
// PRESENT stream thus gives the nulls.
type bitDecoder struct {
	bytes  byteDecoder
	packed []byte
	// spare is what the last read left of its last byte, which is in last.
	spare []bool
	last  [8]bool
}

var zerosOfByte = func() (table [256][8]bool) {
	for value := range table {
		for bit := range 8 {
			table[value][bit] = value&(0x80>>bit) == 0
		}
	}
	return table
}()

func (d *bitDecoder) read(dst []bool) {
	used := copy(dst, d.spare)
	dst, d.spare = dst[used:], d.spare[used:]
	d.packed = resize(d.packed, (len(dst)+7)/8)
	d.bytes.read(d.packed)
	for _, value := range d.packed {
		if len(dst) < 8 {
			d.last = zerosOfByte[value]
			d.spare = d.last[copy(dst, d.last[:]):]
			return
		}
		*(*[8]bool)(dst), dst = zerosOfByte[value], dst[8:]
	}
}

// A lookahead lets a decoder's values be seen before they are taken, so that a batch can be weighed.
type lookahead[T any] struct {
	decode func([]T)
	// ahead is decoded and not yet taken. It lies in buffer.
	ahead, buffer []T
}

// peek returns the next values, valid until the next call.
func (l *lookahead[T]) peek(count int) []T {
	if have := len(l.ahead); have < count {
		l.buffer = slices.Grow(append(l.buffer[:0], l.ahead...), count-have)[:count]
		l.decode(l.buffer[have:])
		l.ahead = l.buffer
	}
	return l.ahead[:count]
}

func (l *lookahead[T]) take(count int) []T {
	taken := l.peek(count)
	l.ahead = l.ahead[count:]
	return taken
}
