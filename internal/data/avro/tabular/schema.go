// Package tabular translates between Avro and package column, so that Avro's rules for Go types
// serve every table format.
//
// What Avro lacks is spelt as others spell it: an unsigned 64-bit integer is a decimal, a map whose
// keys are not strings is an array of entries, and a union that Avro forbids is a record.
package tabular

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/internal/data/column"
)

// ToAvro returns the schema of the datums that [AppendDatum] makes of t.
func ToAvro(t *column.Type) *schema.Node { return new(namer).node(t) }

// A namer numbers the types that Avro wants names for.
type namer struct{ named int }

func (m *namer) name(kind string) string {
	if m.named++; m.named == 1 {
		return "row"
	}
	return kind + strconv.Itoa(m.named)
}

func (m *namer) node(t *column.Type) *schema.Node {
	if t.Kind == column.Union && isAvroUnion(t) {
		n := &schema.Node{Kind: schema.Union, Branches: []*schema.Node{{Kind: schema.Null}}}
		for _, branch := range t.Fields {
			n.Branches = append(n.Branches, m.value(branch.Type))
		}
		return n
	}
	if t.Nullable && t.Kind != column.Null {
		return &schema.Node{Kind: schema.Union, Branches: []*schema.Node{{Kind: schema.Null}, m.value(t)}}
	}
	return m.value(t)
}

// isAvroUnion reports whether the branches of t become different types, as Avro demands.
func isAvroUnion(t *column.Type) bool {
	var seen [schema.Union + 1]bool
	seen[schema.Null] = true
	for _, branch := range t.Fields {
		kind := kindOf(branch.Type)
		if branch.Type.Kind == column.Union || seen[kind] && kind != schema.Record && kind != schema.Fixed {
			return false
		}
		seen[kind] = true
	}
	return true
}

func isUint64(t *column.Type) bool { return t.Kind == column.Int && t.Unsigned && t.Bits == 64 }

func kindOf(t *column.Type) schema.Kind {
	switch {
	case isUint64(t):
		return schema.Bytes
	case t.Kind == column.Int && (t.Bits < 32 || t.Bits == 32 && !t.Unsigned), t.Kind == column.TimeOfDay && t.Unit == column.Millis:
		return schema.Int
	case t.Kind == column.Float && t.Bits == 32:
		return schema.Float
	case t.Kind == column.Bytes && t.Size > 0, t.Kind == column.Timestamp && t.Unit == column.WideNanos:
		return schema.Fixed
	case t.Kind == column.Map && t.Fields[0].Type.Kind != column.String:
		return schema.Array
	}
	return usualKinds[t.Kind]
}

var usualKinds = [...]schema.Kind{
	column.Null: schema.Null, column.Bool: schema.Boolean, column.Int: schema.Long, column.Float: schema.Double,
	column.String: schema.String, column.Bytes: schema.Bytes, column.Decimal: schema.Bytes,
	column.Date: schema.Int, column.TimeOfDay: schema.Long, column.Timestamp: schema.Long,
	column.List: schema.Array, column.Map: schema.Map, column.Struct: schema.Record, column.Union: schema.Record,
}

var unitNames = [...]string{column.Micros: "micros", column.Millis: "millis", column.Nanos: "nanos", column.WideNanos: "nanos"}

// nanosOfDay is the [schema.OwnType] of a long that is a time of day, for which Avro has no such unit.
const nanosOfDay = "time-nanos"

// value returns the type of t's values other than null.
func (m *namer) value(t *column.Type) *schema.Node {
	n := &schema.Node{Kind: kindOf(t), Attributes: schema.Attributes{}}
	switch {
	case isUint64(t):
		n.Attributes = decimalAttributes(20, 0)
		n.Attributes[schema.OwnType] = t.String()
	case t.Kind == column.Int && (t.Bits < 32 || t.Unsigned):
		n.Attributes[schema.OwnType] = t.String()
	case t.Kind == column.Decimal:
		n.Attributes = decimalAttributes(max(1, t.Precision, t.Scale), t.Scale)
	case t.Kind == column.Date:
		n.Attributes["logicalType"] = "date"
	case t.Kind == column.TimeOfDay && t.Unit >= column.Nanos:
		n.Attributes[schema.OwnType] = nanosOfDay
	case t.Kind == column.TimeOfDay:
		n.Attributes["logicalType"] = "time-" + unitNames[t.Unit]
	case t.Kind == column.Timestamp && t.Unit == column.WideNanos:
		n.Name, n.Size, n.Attributes["logicalType"] = m.name("timestamp"), schema.WideTimestampSize, schema.WideTimestamp
	case t.Kind == column.Timestamp && t.Local:
		n.Attributes["logicalType"] = "local-timestamp-" + unitNames[t.Unit]
	case t.Kind == column.Timestamp:
		n.Attributes["logicalType"] = "timestamp-" + unitNames[t.Unit]
	case n.Kind == schema.Fixed:
		n.Name, n.Size = m.name("fixed"), t.Size
	case t.Kind == column.Map && n.Kind == schema.Array:
		n.Attributes["logicalType"] = "map"
		n.Items = m.record([]column.Field{{Name: "key", Type: t.Fields[0].Type}, {Name: "value", Type: t.Fields[1].Type}})
	case t.Kind == column.List || t.Kind == column.Map:
		n.Items = m.node(t.Fields[len(t.Fields)-1].Type)
	case n.Kind == schema.Record:
		return m.record(t.Fields)
	}
	return n
}

func decimalAttributes(precision, scale int) schema.Attributes {
	return schema.Attributes{
		"logicalType": "decimal", "precision": json.Number(strconv.Itoa(precision)), "scale": json.Number(strconv.Itoa(scale)),
	}
}

// record names a field that has no name, or that of an earlier one, after its place.
func (m *namer) record(fields []column.Field) *schema.Node {
	n, taken := &schema.Node{Kind: schema.Record, Name: m.name("record")}, map[string]bool{"": true}
	for i, f := range fields {
		field := schema.Field{Name: f.Name, Type: m.node(f.Type), Attributes: schema.Attributes{}}
		for taken[field.Name] {
			field.Name += fmt.Sprint("_col", i)
		}
		if field.Type.Kind == schema.Union {
			field.Attributes["default"] = nil
		}
		if f.Optional {
			field.Attributes[schema.NullIsAbsent] = true
		}
		n.Fields, taken[field.Name] = append(n.Fields, field), true
	}
	return n
}
