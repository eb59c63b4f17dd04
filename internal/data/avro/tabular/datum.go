package tabular

import (
	"errors"
	"fmt"
	"time"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/internal/data/decimal"
)

// ErrTimestamp is wrapped by the fault of a timestamp that its type's unit cannot hold.
var ErrTimestamp = errors.New("does not fit a timestamp")

// AppendDatum appends value i of a vector of type t, under the schema that [ToAvro] gives for t.
func AppendDatum(dst []byte, t *column.Type, v *column.Vector, i int) ([]byte, error) {
	null := v.IsNull(i)
	switch {
	case t.Kind == column.Null:
		return dst, nil
	case t.Kind == column.Union && isAvroUnion(t):
		for branch, child := range v.Children {
			if !null && !child.IsNull(i) {
				return appendValue(datum.AppendLong(dst, int64(1+branch)), t.Fields[branch].Type, child, i)
			}
		}
		return append(dst, 0), nil
	case null && t.Nullable:
		return append(dst, 0), nil
	case null:
		return dst, errors.New("it is null, which its type does not allow")
	case t.Nullable:
		dst = append(dst, 2)
	}
	return appendValue(dst, t, v, i)
}

func appendValue(dst []byte, t *column.Type, v *column.Vector, i int) (_ []byte, err error) {
	switch t.Kind {
	case column.Bool:
		return append(dst, byte(v.Ints[i])), nil
	case column.Int, column.Date:
		if isUint64(t) {
			return datum.AppendDecimal(dst, decimal.Unsigned(uint64(v.Ints[i]))), nil
		}
		return datum.AppendLong(dst, v.Ints[i]), nil
	case column.TimeOfDay:
		return datum.AppendLong(dst, v.Ints[i]/t.Unit.Nanoseconds()), nil
	case column.Timestamp:
		return appendTimestamp(dst, t.Unit, v.Ints[i], v.Nanos[i])
	case column.Float:
		if t.Bits == 32 {
			return datum.AppendFloat(dst, float32(v.Floats[i])), nil
		}
		return datum.AppendDouble(dst, v.Floats[i]), nil
	case column.String, column.Bytes, column.Decimal:
		switch {
		case !t.HasBytes():
			return datum.AppendDecimal(dst, decimal.New(v.Ints[i], 0)), nil
		case t.Kind != column.Bytes || t.Size == 0:
			return datum.AppendBytes(dst, v.BytesAt(i)), nil
		case len(v.BytesAt(i)) != t.Size:
			return dst, fmt.Errorf("it has %d bytes, and its type %d", len(v.BytesAt(i)), t.Size)
		}
		return append(dst, v.BytesAt(i)...), nil
	case column.List, column.Map:
		return appendItems(dst, t, v, int(v.Offsets[i]), int(v.Offsets[i+1]))
	}
	for f, field := range t.Fields {
		if dst, err = AppendDatum(dst, field.Type, v.Children[f], i); err != nil {
			return dst, fmt.Errorf("column %q: %w", field.Name, err)
		}
	}
	return dst, nil
}

func appendTimestamp(dst []byte, unit column.Unit, seconds int64, nanos int32) ([]byte, error) {
	if unit == column.WideNanos {
		return datum.AppendWideTimestamp(dst, seconds, nanos), nil
	}
	length := unit.Nanoseconds()
	perSecond := 1e9 / length
	count := seconds*perSecond + int64(nanos)/length
	if column.FloorDivide(count, perSecond) != seconds || int64(nanos)%length != 0 {
		return dst, fmt.Errorf("%s %w in %s", time.Unix(seconds, int64(nanos)).UTC().Format(time.RFC3339Nano), ErrTimestamp, unitNames[unit])
	}
	return datum.AppendLong(dst, count), nil
}

func appendItems(dst []byte, t *column.Type, v *column.Vector, from, to int) (_ []byte, err error) {
	if from < to {
		dst = datum.AppendLong(dst, int64(to-from))
	}
	textKeys := kindOf(t) == schema.Map
	for i := from; i < to; i++ {
		for f, child := range v.Children {
			if f > 0 || !textKeys {
				dst, err = AppendDatum(dst, t.Fields[f].Type, child, i)
			} else if dst = datum.AppendBytes(dst, child.BytesAt(i)); child.IsNull(i) {
				err = errors.New("a key of the map is null")
			}
			if err != nil {
				return dst, err
			}
		}
	}
	return append(dst, 0), nil
}
