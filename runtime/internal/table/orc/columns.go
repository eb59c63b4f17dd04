package orc

import (
	"encoding/binary"
	"math"

	"github.com/howdah/howdah/internal/data/column"
)

// slotBytes is about what a value takes in a vector, besides its bytes or items.
const slotBytes = 8

// A columnReader reads one column of one stripe.
type columnReader struct {
	vector column.Vector
	// nulls has no decoder if the column has no PRESENT stream.
	nulls  lookahead[bool]
	merged []bool
	// fill sets the vector's values, given its Len and Nulls and how many are not null.
	fill func(v *column.Vector, present int)
	// width is the memory that each value takes, even a null.
	width int
	// content, if not nil, returns what the next values that are not null take besides, or any
	// number over limit. It consumes nothing.
	content func(present, limit int) int
}

func (s *stripe) newColumnReader(n *node) *columnReader {
	c := &columnReader{width: slotBytes}
	if s.streams.streams[streamID{n.id, presentStream}] != nil {
		c.nulls.decode = s.bits(n, presentStream).read
	}
	isText := n.typ.Kind == column.String || n.typ.Kind == column.Bytes
	if n.id != wrapperID && s.encodings[n.id].isDictionary && !isText {
		s.source.failf(s.offset, "the stripe's footer gives column %q a dictionary, which its type cannot have", n.name)
	}
	switch n.typ.Kind {
	case column.Bool:
		c.fill = fillInts(booleans(s.bits(n, dataStream)))
	case column.Int:
		if n.kind == byteKind {
			c.fill = fillInts(signedBytes(&byteDecoder{stream: s.stream(n, dataStream)}))
		} else {
			c.fill = fillInts(s.integers(n, dataStream, true).read)
		}
	case column.Float:
		c.fill = fillFloats(s.stream(n, dataStream), n.typ.Bits/8)
	case column.String, column.Bytes:
		s.startStrings(c, n)
	case column.Decimal:
		s.startDecimals(c, n)
	case column.Date:
		c.fill = fillInts(s.dates(n))
	case column.Timestamp:
		c.fill = s.fillTimestamps(n)
	case column.List, column.Map:
		s.startCollection(c, n)
	case column.Union:
		s.startUnion(c, n)
	default:
		s.startStruct(c, n)
	}
	return c
}

func (s *stripe) bits(n *node, kind streamKind) *bitDecoder {
	return &bitDecoder{bytes: byteDecoder{stream: s.stream(n, kind)}}
}

// weigh returns the memory that the next values would take, or any number over limit.
func (c *columnReader) weigh(count, limit int) int {
	fixed := count * c.width
	if fixed > limit {
		return fixed
	}
	return fixed + c.weighContent(count, limit-fixed)
}

func (c *columnReader) weighContent(count, limit int) int {
	if c.content == nil {
		return 0
	} else if c.nulls.decode != nil {
		count -= countTrue(c.nulls.peek(count))
	}
	return c.content(count, limit)
}

// read fills the vector with values that have been weighed. The file has nothing for those that
// absent marks, whose parent is null. absent may be empty.
func (c *columnReader) read(length int, absent []bool) {
	v := &c.vector
	v.Len, v.Nulls = length, absent
	present := length - countTrue(absent)
	if c.nulls.decode != nil {
		own := c.nulls.take(present)
		if v.Nulls = own; present < length {
			c.merged = append(c.merged[:0], absent...)
			next := 0
			for i, isAbsent := range absent {
				if !isAbsent {
					c.merged[i] = own[next]
					next++
				}
			}
			v.Nulls = c.merged
		}
		present -= countTrue(own)
	}
	if present == length {
		v.Nulls = nil
	}
	c.fill(v, present)
}

func countTrue(flags []bool) (count int) {
	for _, flag := range flags {
		count += oneIf(flag)
	}
	return count
}

func oneIf(flag bool) int {
	if flag {
		return 1
	}
	return 0
}

// spread moves the values at the start of a list to the places that are not null, and zeroes the rest.
func spread[T any](values []T, present int, nulls []bool) {
	var zero T
	for i := len(nulls) - 1; i >= present; i-- {
		if nulls[i] {
			values[i] = zero
		} else {
			present--
			values[i] = values[present]
		}
	}
}

func fillInts(decode func([]int64)) func(*column.Vector, int) {
	return func(v *column.Vector, present int) {
		v.Ints = resize(v.Ints, v.Len)
		decode(v.Ints[:present])
		spread(v.Ints, present, v.Nulls)
	}
}

func booleans(bits *bitDecoder) func([]int64) {
	zeros := lookahead[bool]{decode: bits.read}
	return func(dst []int64) {
		for i, isZero := range zeros.take(len(dst)) {
			dst[i] = int64(oneIf(!isZero))
		}
	}
}

func signedBytes(decoder *byteDecoder) func([]int64) {
	values := lookahead[byte]{decode: decoder.read}
	return func(dst []int64) {
		for i, value := range values.take(len(dst)) {
			dst[i] = int64(int8(value))
		}
	}
}

func fillFloats(s *stream, size int) func(*column.Vector, int) {
	return func(v *column.Vector, present int) {
		v.Floats = resize(v.Floats, v.Len)
		for rest := v.Floats[:present]; len(rest) > 0; {
			s.need(size)
			part := rest[:max(1, min(len(rest), len(s.data)/size))]
			data := s.take(len(part) * size)
			if data == nil {
				return
			} else if size == 4 {
				for i := range part {
					part[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:])))
				}
			} else {
				for i := range part {
					part[i] = math.Float64frombits(binary.LittleEndian.Uint64(data[8*i:]))
				}
			}
			rest = rest[len(part):]
		}
		spread(v.Floats, present, v.Nulls)
	}
}
