package datum

import (
	"encoding/binary"
	"strconv"

	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/internal/data/decimal"
)

// Binary reads bytes, a string or a fixed without copying it.
func (r *Reader) Binary(n *schema.Node) []byte {
	if n.Kind == schema.Fixed {
		return r.Fixed(n.Size)
	}
	return r.Bytes()
}

// Decimal reads a big-decimal or, given its scale, a decimal. For the former, scale is negative.
func (r *Reader) Decimal(n *schema.Node, scale int) decimal.Decimal {
	unscaled, zeros := r.Binary(n), 0
	if scale < 0 {
		parts := Reader{src: unscaled}
		unscaled, scale = parts.Bytes(), int(parts.Int())
		if err := parts.Finish(); err != nil {
			r.Fail(err)
		}
		scale, zeros = max(0, scale), max(0, -scale)
	}
	d, err := decimal.FromBytes(unscaled, scale)
	if err == nil && zeros > 0 {
		d, err = decimal.Parse(d.String() + "e" + strconv.Itoa(zeros))
	}
	if err != nil {
		r.Fail(err)
	}
	return d
}

// ScaleOf returns the scale that [Reader.Decimal] takes for n.
func ScaleOf(n *schema.Node) int {
	if n.IsBigDecimal() {
		return -1
	}
	_, scale := n.Decimal()
	return scale
}

// AppendDecimal appends the unscaled value of d as bytes.
func AppendDecimal(dst []byte, d decimal.Decimal) []byte {
	return endShortBytes(decimal.AppendBytes(append(dst, 0), d, 0), len(dst))
}

// AppendBigDecimal appends a big-decimal.
func AppendBigDecimal(dst []byte, d decimal.Decimal) []byte {
	_, scale, _ := decimal.Parts(d)
	return endShortBytes(AppendLong(AppendDecimal(append(dst, 0), d), int64(scale)), len(dst))
}

// endShortBytes writes at start the length, below 64, of all that follows.
func endShortBytes(dst []byte, start int) []byte {
	dst[start] = byte(2 * (len(dst) - start - 1))
	return dst
}

// WideTimestamp reads a [schema.WideTimestamp].
func (r *Reader) WideTimestamp() (seconds int64, nanos int32) {
	if b := r.Fixed(schema.WideTimestampSize); b != nil {
		return int64(binary.LittleEndian.Uint64(b)), int32(binary.LittleEndian.Uint32(b[8:]))
	}
	return 0, 0
}

// AppendWideTimestamp appends one.
func AppendWideTimestamp(dst []byte, seconds int64, nanos int32) []byte {
	return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(dst, uint64(seconds)), uint32(nanos))
}
