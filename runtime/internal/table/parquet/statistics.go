package parquet

import (
	"bytes"
	"encoding/binary"

	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table/parquet/thrift"
)

// statistics are those of a chunk. A bound that is missing is nil.
type statistics struct {
	// signedMin and signedMax are the older pair, for which every type was compared with a sign.
	signedMin, signedMax, min, max []byte
	nulls                          int64
	// truncated says that a bound is known to be no value of the column, exactMax that max is one.
	truncated, exactMax bool
}

func (s *statistics) decode(d *thrift.Decoder) {
	for fields := d.Struct(); fields.Next(d); {
		switch fields.ID {
		case 1:
			s.signedMax = d.Bytes()
		case 2:
			s.signedMin = d.Bytes()
		case 3:
			s.nulls = d.Int()
		case 5:
			s.max = d.Bytes()
		case 6:
			s.min = d.Bytes()
		case 7:
			s.exactMax = d.Bool()
			s.truncated = s.truncated || !s.exactMax
		case 8:
			s.truncated = !d.Bool() || s.truncated
		}
	}
}

// trusted returns as much as can be relied on of what a chunk says about a top-level leaf.
func (f *footer) trusted(l *leaf, c *chunk) column.Statistics {
	s := &c.statistics
	if s.nulls == c.values && l.typ.Nullable && len(s.min)+len(s.max)+len(s.signedMin)+len(s.signedMax) == 0 {
		return column.Statistics{AllNull: true}
	}
	lowBytes, highBytes := f.orderedBounds(l, s)
	low, high := l.decodeBound(lowBytes), l.decodeBound(highBytes)
	if low == nil || high == nil || s.truncated || !inOrder(l.typ, low, high) {
		return column.Statistics{}
	}
	if l.typ.Kind == column.Timestamp && l.isHybrid() && low.Int < 0 {
		// Moving early times to the other calendar does not keep their order.
		return column.Statistics{}
	}
	if l.physical == physicalBytes && l.typ.Kind != column.Decimal && !s.exactMax {
		// A writer may have cut the greatest string without saying so, and without rounding it up.
		next := len(high.Bytes) - 1
		for ; next >= 0 && high.Bytes[next] == 0xff; next-- {
		}
		if next < 0 {
			return column.Statistics{Min: low}
		}
		high.Bytes = append(high.Bytes[:next], high.Bytes[next]+1)
	}
	return column.Statistics{Min: low, Max: high}
}

// orderedBounds returns the bounds, if the writer compared values in the order of their type.
func (f *footer) orderedBounds(l *leaf, s *statistics) (low, high []byte) {
	var order uint8
	if l.index < len(f.orders) {
		order = f.orders[l.index]
	}
	switch inBytes := l.physical >= physicalBytes; {
	case l.physical == physicalInt96, l.logical == logicalInterval, l.typ.Kind == column.Null:
	case order > orderOfType && (order != orderIEEE || l.typ.Kind != column.Float):
	case !inBytes && !l.typ.Unsigned && s.min == nil && s.max == nil:
		return s.signedMin, s.signedMax
	case !inBytes && !l.typ.Unsigned:
		return s.min, s.max
	case order == 0, !f.writer.ordersUnsigned():
	case l.typ.Kind != column.Decimal || f.writer.ordersDecimalBytes():
		return s.min, s.max
	}
	return nil, nil
}

// decodeBound returns nil unless b is one value of the leaf.
func (l *leaf) decodeBound(b []byte) *column.Value {
	if b == nil || l.width > 0 && len(b) != l.width {
		return nil
	}
	if l.width == 0 {
		b = append(binary.LittleEndian.AppendUint32(nil, uint32(len(b))), b...)
	}
	v := column.NewVector(l.typ)
	if _, err := l.appendPlain(v, b, 1); err != nil {
		return nil
	}
	return &column.Value{Int: only(v.Ints), Nanos: only(v.Nanos), Float: only(v.Floats), Bytes: v.Data}
}

func only[T any](values []T) (value T) {
	if len(values) > 0 {
		value = values[0]
	}
	return value
}

// inOrder is false if either value is NaN.
func inOrder(t *column.Type, low, high *column.Value) bool {
	switch {
	case t.Kind == column.Float:
		return low.Float <= high.Float
	case t.Kind == column.Decimal && t.HasBytes():
		return column.LongDecimal(low.Bytes).Cmp(column.LongDecimal(high.Bytes)) <= 0
	case t.HasBytes():
		return bytes.Compare(low.Bytes, high.Bytes) <= 0
	case t.Unsigned:
		return uint64(low.Int) <= uint64(high.Int)
	}
	return low.Int < high.Int || low.Int == high.Int && low.Nanos <= high.Nanos
}
