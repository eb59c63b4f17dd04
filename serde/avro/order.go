package avro

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"math/bits"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/internal/data/decimal"
	"github.com/howdah/howdah/serde"
)

var errMapInKey = errors.New(`maps have no order, so a key cannot hold one unless its field has the order "ignore"; use a struct or a sorted slice`)

// checkOrder fails if root cannot be ordered, and returns skippers for the fields that it ignores.
func checkOrder(root *schema.Node) (map[*schema.Node]*datum.Skipper, error) {
	var compiler datum.Skippers
	ignored, checked := map[*schema.Node]*datum.Skipper{}, map[*schema.Node]bool{}
	var check func(n *schema.Node) error
	check = func(n *schema.Node) error {
		if checked[n] {
			return nil
		}
		checked[n] = true
		if n.Kind == schema.Map {
			return errMapInKey
		}
		for i, child := range n.Children() {
			if n.Kind == schema.Record && n.Fields[i].Order == schema.Ignore {
				ignored[child] = compiler.For(child)
			} else if err := check(child); err != nil && n.Kind == schema.Record {
				return inField(n.Fields[i].Name, err)
			} else if err != nil {
				return err
			}
		}
		return nil
	}
	return ignored, check(root)
}

// appendOrder appends bytes that compare as Java's BinaryData.compare does on the datums.
func (w *walker) appendOrder(dst []byte, record Record) ([]byte, error) {
	ignored, err := record.schema.ignored()
	if err != nil {
		return dst, err
	}
	w.reader.Reset(record.bytes())
	longer := w.ordered(dst, record.schema.root, ignored)
	if err := w.reader.Err(); err != nil {
		return dst, err
	}
	return longer, nil
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// hash decides partitions, so neither it nor the order bytes may ever change. The multiplication
// hides the checksum's linearity from the low bits.
func (w *walker) hash(record Record) (int32, error) {
	var err error
	w.order, err = w.appendOrder(w.order[:0], record)
	return hashOfOrder(w.order), err
}

func hashOfOrder(order []byte) int32 {
	return int32(uint64(crc32.Checksum(order, castagnoli)) * 0x9e3779b97f4a7c15 >> 32)
}

// AppendOrderOf is AppendOrder for what Append has just returned.
func (c *typedCodec) AppendOrderOf(dst, serialized []byte) ([]byte, error) {
	return c.appendOrder(dst, Record{c.own.schema, datum.View(serialized)})
}

// HashOfOrder is Hash for the value that has this order.
func (*typedCodec) HashOfOrder(order []byte) int32 { return hashOfOrder(order) }

func (w *walker) ordered(dst []byte, n *schema.Node, ignored map[*schema.Node]*datum.Skipper) []byte {
	r := &w.reader
	switch n.Kind {
	case schema.Boolean:
		return datum.AppendBool(dst, r.Bool())
	case schema.Int, schema.Long, schema.Enum:
		return appendOrderedLong(dst, r.Long())
	case schema.Float:
		return appendOrderedDouble(dst, float64(r.Float()))
	case schema.Double:
		return appendOrderedDouble(dst, r.Double())
	case schema.Bytes, schema.String:
		if n.Kind == schema.Bytes && isExact(n) {
			return decimal.AppendOrder(dst, r.Decimal(n, datum.ScaleOf(n)))
		}
		return serde.AppendOrderedString(dst, r.Text())
	case schema.Fixed:
		return append(dst, r.Fixed(n.Size)...)
	case schema.Union:
		if index := r.Index(len(n.Branches)); index >= 0 {
			return w.ordered(appendOrderedLong(dst, int64(index)), n.Branches[index], ignored)
		}
	case schema.Array:
		r.Items(n.Items.Empty, func(int) { dst = w.ordered(append(dst, 1), n.Items, ignored) })
		return append(dst, 0)
	case schema.Record:
		if n.Empty || !w.enter(n) {
			break
		}
		for i := range n.Fields {
			field, start := &n.Fields[i], len(dst)
			if field.Order == schema.Ignore {
				ignored[field.Type].Skip(r)
			} else if dst = w.ordered(dst, field.Type, ignored); field.Order == schema.Descending {
				invert(dst[start:])
			}
		}
		r.Leave()
	}
	return dst
}

func invert(b []byte) {
	for i := range b {
		b[i] = ^b[i]
	}
}

// appendOrderedLong is brief, so that more of a key fits the prefix that the sort looks at first.
// From -120 to 119 a number is one byte. Beyond that, the first byte gives sign and size.
func appendOrderedLong(dst []byte, n int64) []byte {
	if -120 <= n && n < 120 {
		return append(dst, byte(n+128))
	}
	size := (bits.Len64(uint64(n^n>>63)) + 7) / 8
	marker := 247 + size
	if n < 0 {
		marker = 8 - size
	}
	dst = binary.BigEndian.AppendUint64(append(dst, byte(marker)), uint64(n)<<(64-8*size))
	return dst[:len(dst)-8+size]
}

// appendOrderedDouble follows Java's Double.compare: -0 is below 0, and all NaNs are one value
// above infinity.
func appendOrderedDouble(dst []byte, f float64) []byte {
	ordered := math.Float64bits(f)
	ordered ^= uint64(int64(ordered)>>63) | 1<<63
	if math.IsNaN(f) {
		ordered = math.MaxUint64
	}
	return binary.BigEndian.AppendUint64(dst, ordered)
}
