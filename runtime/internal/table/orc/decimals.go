package orc

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/howdah/howdah/internal/data/column"
)

const (
	longDecimalBytes = 16
	// maxDecimalVarint is the length of a varint of 128 bits.
	maxDecimalVarint = 19
)

var powersOfTen = func() (powers [column.MaxShortPrecision + 1]int64) {
	for i, power := 0, int64(1); i < len(powers); i, power = i+1, power*10 {
		powers[i] = power
	}
	return powers
}()

// A decimalReader reads varints of any length, each with a scale of its own in a second stream.
type decimalReader struct {
	data   *stream
	scales *integerDecoder
	scale  int64
	// found holds the scales of a batch.
	found []int64
}

func (s *stripe) startDecimals(c *columnReader, n *node) {
	isShort := n.typ.Precision <= column.MaxShortPrecision
	if isShort && s.tail.decimalRuns {
		c.fill = fillInts((&integerDecoder{stream: s.stream(n, dataStream), signed: true, isVersion2: true}).read)
		return
	}
	d := &decimalReader{data: s.stream(n, dataStream), scales: s.integers(n, secondaryStream, true), scale: int64(n.typ.Scale)}
	if isShort {
		c.fill = fillInts(d.readShort)
	} else {
		c.fill, c.width = d.fillLong, slotBytes+longDecimalBytes
	}
}

func (d *decimalReader) readShort(dst []int64) {
	same := d.scales.skipSame(d.scale, len(dst))
	d.readWithScales(dst[:same], nil)
	d.readWithScales(dst[same:], d.readScales(len(dst)-same))
}

func (d *decimalReader) readScales(count int) []int64 {
	d.found = resize(d.found, count)
	d.scales.read(d.found)
	return d.found
}

// readWithScales takes no scales for values that have the column's.
func (d *decimalReader) readWithScales(dst, scales []int64) {
	for at := 0; at < len(dst) && d.data.source.err == nil; at++ {
		count, size := shortVarints(dst[at:], d.data.data)
		d.data.data = d.data.data[size:]
		if scales != nil {
			d.rescale(dst[at:at+count], scales[at:])
		}
		if at += count; at < len(dst) && scales == nil {
			dst[at] = d.shorten(d.next(d.scale))
		} else if at < len(dst) {
			dst[at] = d.shorten(d.next(scales[at]))
		}
	}
}

// rescale brings values to the column's scale. Java's writer drops their trailing zeros.
func (d *decimalReader) rescale(values, scales []int64) {
	const safeDigits, safeBits = 9, 33 // Their product fits.
	for i, value := range values {
		if missing := uint64(d.scale - scales[i]); missing <= safeDigits && uint64(value+1<<safeBits) < 2<<safeBits {
			values[i] = value * powersOfTen[missing]
		} else {
			sign := value >> 63
			values[i] = d.shorten(d.scaled(wide{low: uint64(value ^ sign - sign), isNegative: value < 0}, scales[i]))
		}
	}
}

// A wide is a number with a sign and a magnitude of 128 bits.
type wide struct {
	high, low  uint64
	isNegative bool
}

func (d *decimalReader) failAsLarge() wide {
	d.data.failf("a decimal has more digits than its type")
	return wide{}
}

func (d *decimalReader) shorten(w wide) int64 {
	if w.high != 0 || w.low > math.MaxInt64 {
		w = d.failAsLarge()
	}
	if w.isNegative {
		return -int64(w.low)
	}
	return int64(w.low)
}

// next reads one value of the given scale, and returns it in the column's.
func (d *decimalReader) next(scale int64) wide {
	d.data.need(maxDecimalVarint)
	var high, low uint64
	for i, b := range d.data.data {
		if i == maxDecimalVarint-1 && b > 3 {
			return d.failAsLarge()
		}
		group, shift := uint64(b&0x7f), uint(7*i)
		// A shift by a negative number wraps round to a huge one, which gives 0.
		low, high = low|group<<shift, high|group>>(64-shift)|group<<(shift-64)
		if b < 0x80 {
			d.data.data = d.data.data[i+1:]
			magnitude, carry := bits.Add64(low>>1|high<<63, low&1, 0)
			return d.scaled(wide{high>>1 + carry, magnitude, low&1 == 1}, scale)
		}
	}
	d.data.failAsShort()
	return wide{}
}

// scaled drops the digits that the column's scale has no room for, as ORC's C++ reader does.
func (d *decimalReader) scaled(w wide, scale int64) wide {
	if scale < -2*maxPrecision || scale > 2*maxPrecision {
		d.data.failf("a decimal has the scale %d", scale)
		return wide{}
	}
	for scale < d.scale {
		digits := min(d.scale-scale, column.MaxShortPrecision)
		carry, low := bits.Mul64(w.low, uint64(powersOfTen[digits]))
		lost, high := bits.Mul64(w.high, uint64(powersOfTen[digits]))
		if lost != 0 || high > math.MaxInt64-carry {
			return d.failAsLarge()
		}
		w.high, w.low, scale = high+carry, low, scale+digits
	}
	for scale > d.scale {
		digits := min(scale-d.scale, column.MaxShortPrecision)
		divisor := uint64(powersOfTen[digits])
		w.low, _ = bits.Div64(w.high%divisor, w.low, divisor)
		w.high, scale = w.high/divisor, scale-digits
	}
	return w
}

func (w wide) appendTo(dst []byte) []byte {
	if w.isNegative {
		low, borrow := bits.Sub64(0, w.low, 0)
		w.high, w.low = -w.high-borrow, low
	}
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, w.high), w.low)
}

func (d *decimalReader) fillLong(v *column.Vector, present int) {
	scales := d.readScales(present)
	v.Offsets, v.Data = append(v.Offsets[:0], 0), v.Data[:0]
	for i := 0; i < v.Len && d.data.source.err == nil; i++ {
		var value wide
		if !v.IsNull(i) {
			value, scales = d.next(scales[0]), scales[1:]
		}
		v.Data = value.appendTo(v.Data)
		v.Offsets = append(v.Offsets, uint32(len(v.Data)))
	}
}
