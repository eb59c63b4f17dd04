package parquet

import (
	"errors"
	"fmt"

	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table/parquet/thrift"
)

// The logical types that change how a column is read, numbered as in the footer.
const (
	logicalString    = 1
	logicalMap       = 2
	logicalList      = 3
	logicalEnum      = 4
	logicalDecimal   = 5
	logicalDate      = 6
	logicalTime      = 7
	logicalTimestamp = 8
	logicalInt       = 10
	logicalNull      = 11
	logicalJSON      = 12
	logicalUUID      = 14
	logicalFloat16   = 15
	// logicalInterval has only the older kind of annotation.
	logicalInterval = -1
)

// The units of time, numbered as in the footer.
const (
	unitMillis = 1 + iota
	unitMicros
	unitNanos
)

var units = map[int64]column.Unit{unitMillis: column.Millis, unitMicros: column.Micros, unitNanos: column.Nanos}

// maxPrecision keeps a false footer from making every number a long string of zeros.
const maxPrecision = 1000

// An annotation is a logical type.
type annotation struct {
	logical, unit, bits int64
	local, unsigned     bool
}

// convertedTypes are the older annotations, by their numbers.
var convertedTypes = []annotation{
	{logical: logicalString}, {logical: logicalMap}, {logical: logicalMap}, {logical: logicalList},
	{logical: logicalEnum}, {logical: logicalDecimal}, {logical: logicalDate},
	{logical: logicalTime, unit: unitMillis}, {logical: logicalTime, unit: unitMicros},
	{logical: logicalTimestamp, unit: unitMillis}, {logical: logicalTimestamp, unit: unitMicros},
	{logical: logicalInt, bits: 8, unsigned: true}, {logical: logicalInt, bits: 16, unsigned: true},
	{logical: logicalInt, bits: 32, unsigned: true}, {logical: logicalInt, bits: 64, unsigned: true},
	{logical: logicalInt, bits: 8}, {logical: logicalInt, bits: 16}, {logical: logicalInt, bits: 32}, {logical: logicalInt, bits: 64},
	{logical: logicalJSON}, {}, {logical: logicalInterval},
}

// An element is a field of the schema, as the footer lists them: each group before its children.
type element struct {
	name                     string
	isLeaf                   bool
	physical                 physical
	occurs, children, length int64
	precision, scale         int64
	annotation
}

func decodeElement(d *thrift.Decoder) (e element) {
	var name []byte
	var converted annotation
	for fields := d.Struct(); fields.Next(d); {
		switch fields.ID {
		case 1:
			e.physical, e.isLeaf = physical(d.Int()), true
		case 2:
			e.length = d.Int()
		case 3:
			e.occurs = d.Int()
		case 4:
			name = d.Bytes()
		case 5:
			e.children = d.Int()
		case 6:
			if n := d.Int(); 0 <= n && n < int64(len(convertedTypes)) {
				converted = convertedTypes[n]
			}
		case 7:
			e.scale = d.Int()
		case 8:
			e.precision = d.Int()
		case 10:
			for choice := d.Struct(); choice.Next(d); {
				e.logical = choice.ID
				e.decodeParameters(d)
			}
		}
	}
	if name == nil {
		d.Fail(errors.New("a field has no name"))
	}
	if e.logical <= 0 || e.logical > logicalFloat16 {
		e.annotation = converted
	}
	e.name, e.isLeaf = string(name), e.isLeaf && e.children == 0
	return e
}

func (e *element) decodeParameters(d *thrift.Decoder) {
	type parameter struct{ logical, id int64 }
	for fields := d.Struct(); fields.Next(d); {
		switch (parameter{e.logical, fields.ID}) {
		case parameter{logicalDecimal, 1}:
			e.scale = d.Int()
		case parameter{logicalDecimal, 2}:
			e.precision = d.Int()
		case parameter{logicalTimestamp, 1}:
			e.local = !d.Bool()
		case parameter{logicalTime, 2}, parameter{logicalTimestamp, 2}:
			e.unit = decodeChoice(d)
		case parameter{logicalInt, 1}:
			e.bits = d.Int()
		case parameter{logicalInt, 2}:
			e.unsigned = !d.Bool()
		}
	}
}

// width returns the size of a decoded value, or 0 if each has its own.
func (e *element) width() int {
	return [...]int{1, 4, 8, 12, 4, 8, 0, int(e.length)}[e.physical]
}

// leafType ignores an annotation that it does not know, or that does not suit the physical type.
func (e *element) leafType() (t column.Type, err error) {
	if e.physical < 0 || e.physical > physicalFixed {
		return t, fmt.Errorf("the physical type %d is unknown", e.physical)
	}
	if e.physical == physicalFixed && (e.length <= 0 || e.length >= 1<<31) {
		return t, fmt.Errorf("its values cannot each have %d bytes", e.length)
	}
	whole, bytes := e.physical == physicalInt32 || e.physical == physicalInt64, e.physical >= physicalBytes
	unit, hasUnit := units[e.unit]
	switch width := e.width(); {
	case e.logical == logicalNull:
		return column.Type{Kind: column.Null}, nil
	case e.physical == physicalBool:
		return column.Type{Kind: column.Bool}, nil
	case e.physical == physicalInt96:
		return column.Type{Kind: column.Timestamp, Unit: column.WideNanos}, nil
	case !whole && !bytes, e.logical == logicalFloat16 && width == 2:
		return column.Type{Kind: column.Float, Bits: max(8*width, 32)}, nil
	case e.logical == logicalDecimal:
		if e.precision < 1 || e.precision > maxPrecision || e.scale < 0 || e.scale > e.precision || whole && e.precision > column.MaxShortPrecision {
			return t, fmt.Errorf("it cannot be a decimal(%d,%d)", e.precision, e.scale)
		}
		return column.Type{Kind: column.Decimal, Precision: int(e.precision), Scale: int(e.scale)}, nil
	case e.logical == logicalDate && e.physical == physicalInt32:
		return column.Type{Kind: column.Date}, nil
	case e.logical == logicalTime && whole && hasUnit:
		return column.Type{Kind: column.TimeOfDay, Unit: unit}, nil
	case e.logical == logicalTimestamp && width == 12 && e.unit == unitNanos:
		return column.Type{Kind: column.Timestamp, Unit: column.WideNanos, Local: e.local}, nil
	case e.logical == logicalTimestamp && (e.physical == physicalInt64 || width == 12) && hasUnit:
		return column.Type{Kind: column.Timestamp, Unit: unit, Local: e.local}, nil
	case e.physical == physicalInt32 && (e.bits == 8 || e.bits == 16):
		return column.Type{Kind: column.Int, Bits: int(e.bits), Unsigned: e.unsigned}, nil
	case whole:
		return column.Type{Kind: column.Int, Bits: 8 * width, Unsigned: e.unsigned}, nil
	case e.logical == logicalString, e.logical == logicalEnum, e.logical == logicalJSON, e.logical == logicalUUID && width == 16:
		return column.Type{Kind: column.String}, nil
	default:
		return column.Type{Kind: column.Bytes, Size: width}, nil
	}
}
