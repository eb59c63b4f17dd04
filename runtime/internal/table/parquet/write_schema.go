package parquet

import (
	"fmt"
	"slices"

	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/internal/data/decimal"
	"github.com/howdah/howdah/runtime/internal/table/parquet/thrift"
)

// A field is a part of the rows that are written.
type field struct {
	typ      *column.Type
	optional bool
	levels
	children []*field
	// column is set for a leaf.
	column *chunkWriter
}

func (w *writer) addField(name string, t *column.Type, nullable bool, path []string, at levels) *field {
	if (t.Kind == column.Struct || t.Kind == column.Union) && len(t.Fields) == 0 {
		t = new(column.Type)
	}
	f, e := &field{typ: t, optional: nullable || t.Kind == column.Null}, element{name: name}
	if f.optional {
		at, e.occurs = at.optional(), optional
	}
	if f.levels, path = at, append(slices.Clip(path), name); len(path) > maxDepth-2 {
		w.err = fmt.Errorf("column %q is nested over %d deep", path[0], maxDepth-2)
		return f
	}
	switch t.Kind {
	case column.Struct, column.Union:
		e.children = int64(len(t.Fields))
		w.schema = append(w.schema, e)
		for _, child := range t.Fields {
			f.children = append(f.children, w.addField(child.Name, child.Type, child.Type.Nullable || t.Kind == column.Union, path, at))
		}
	case column.List, column.Map:
		wrapper, names := "list", []string{"element"}
		if e.children, e.logical = 1, logicalList; t.Kind == column.Map {
			wrapper, names, e.logical = "key_value", []string{"key", "value"}, logicalMap
		}
		w.schema = append(w.schema, e, element{name: wrapper, occurs: repeated, children: int64(len(names))})
		for i, name := range names {
			child := t.Fields[i].Type
			f.children = append(f.children, w.addField(name, child, child.Nullable && name != "key", append(path, wrapper), at.items()))
		}
	default:
		e.describeLeaf(t)
		f.column = &chunkWriter{element: e, typ: t, width: e.width(), levels: at, path: path}
		w.schema, w.columns = append(w.schema, e), append(w.columns, f.column)
	}
	return f
}

// describeLeaf is the inverse of leafType.
func (e *element) describeLeaf(t *column.Type) {
	e.isLeaf, e.physical = true, physicalInt32
	unit := [...]int64{column.Millis: unitMillis, column.Micros: unitMicros, column.Nanos: unitNanos, column.WideNanos: unitNanos}[t.Unit]
	switch t.Kind {
	case column.Null:
		e.logical = logicalNull
	case column.Bool:
		e.physical = physicalBool
	case column.Int:
		if t.Bits < 32 || t.Unsigned {
			e.annotation = annotation{logical: logicalInt, bits: int64(t.Bits), unsigned: t.Unsigned}
		}
	case column.Float:
		if e.physical = physicalDouble; t.Bits == 32 {
			e.physical = physicalFloat
		}
	case column.String:
		e.physical, e.logical = physicalBytes, logicalString
	case column.Bytes:
		if e.physical, e.length = physicalBytes, int64(t.Size); t.Size > 0 {
			e.physical = physicalFixed
		}
	case column.Decimal:
		if e.logical, e.precision, e.scale = logicalDecimal, int64(t.Precision), int64(t.Scale); t.HasBytes() {
			e.physical, e.length = physicalFixed, int64(decimal.PowerOfTen(t.Precision).BitLen()/8+1)
		}
	case column.Date:
		e.logical = logicalDate
	case column.TimeOfDay:
		e.annotation = annotation{logical: logicalTime, unit: unit, local: true}
	case column.Timestamp:
		if e.physical = physicalInt96; t.Unit != column.WideNanos {
			e.physical, e.annotation = physicalInt64, annotation{logical: logicalTimestamp, unit: unit, local: t.Local}
		}
	}
	const digitsOfInt32 = 9
	if e.physical == physicalInt32 && (t.Bits == 64 || t.Precision > digitsOfInt32 || e.unit > unitMillis) {
		e.physical = physicalInt64
	}
}

func (e *element) encode(to *thrift.Encoder) {
	to.Begin(thrift.Item)
	if e.isLeaf {
		to.Int32(1, int(e.physical))
	}
	if e.length > 0 {
		to.Int32(2, int(e.length))
	}
	if e.occurs >= 0 {
		to.Int32(3, int(e.occurs))
	}
	to.String(4, e.name)
	if !e.isLeaf {
		to.Int32(5, int(e.children))
	}
	if converted := slices.Index(convertedTypes, e.annotation); converted >= 0 && e.logical != 0 {
		to.Int32(6, converted)
	}
	if e.logical == logicalDecimal {
		to.Int32(7, int(e.scale))
		to.Int32(8, int(e.precision))
	}
	if e.logical != 0 {
		to.Begin(10)
		to.Begin(int(e.logical))
		e.encodeParameters(to)
		to.End()
		to.End()
	}
	to.End()
}

func (e *element) encodeParameters(to *thrift.Encoder) {
	switch e.logical {
	case logicalDecimal:
		to.Int32(1, int(e.scale))
		to.Int32(2, int(e.precision))
	case logicalTime, logicalTimestamp:
		to.Bool(1, !e.local)
		to.Begin(2)
		to.Empty(int(e.unit))
		to.End()
	case logicalInt:
		to.Int8(1, int(e.bits))
		to.Bool(2, !e.unsigned)
	}
}
