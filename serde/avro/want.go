package avro

import (
	"fmt"
	"reflect"

	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/internal/data/avro/tabular"
	"github.com/howdah/howdah/internal/data/column"
)

func (*recordCodec) WantedColumns(t reflect.Type) *column.Type {
	if want := (wanter{}).typeOf(t, nil); want != nil && want.Kind == column.Struct {
		return want
	}
	return nil
}

// A wanter holds the types that are being described. One that contains itself takes anything there.
type wanter map[reflect.Type]bool

// typeOf describes t, which is declared as n unless that is nil.
func (open wanter) typeOf(t reflect.Type, n *schema.Node) *column.Type {
	if open[t] || t == recordType || isUnit(t) || isUnionStruct(t) {
		return nil
	}
	open[t] = true
	defer delete(open, t)
	nullable := t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map
	if n == nil {
		n, _ = declaredSchema(t)
	}
	if n != nil && len(n.NonNull()) == 1 {
		n, nullable = n.NonNull()[0], true
	}
	want := open.valueOf(t, n)
	if want != nil {
		want.Nullable = want.Nullable || nullable
	}
	return want
}

func (open wanter) valueOf(t reflect.Type, n *schema.Node) *column.Type {
	var items *schema.Node
	if n != nil {
		items = n.Items
	}
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return open.typeOf(t.Elem(), n)
	case isDecimal(t) || t == ratType:
		return &column.Type{Kind: column.Decimal}
	case (t == timeType || t == durationType) && n != nil && logicalGoType(n) == t:
		want, _ := tabular.FromAvro(n) // Only a record can fail.
		return finest(want)
	case t == timeType:
		return &column.Type{Kind: column.Timestamp, Unit: column.WideNanos}
	case t == durationType:
		return &column.Type{Kind: column.TimeOfDay, Unit: column.Nanos}
	case kind == reflect.Bool:
		return &column.Type{Kind: column.Bool}
	case integerPlans[kind].decode != nil:
		return &column.Type{Kind: column.Int, Bits: t.Bits(), Unsigned: kind >= reflect.Uint}
	case kind == reflect.Float32 || kind == reflect.Float64:
		return &column.Type{Kind: column.Float, Bits: t.Bits()}
	case kind == reflect.String:
		return &column.Type{Kind: column.String}
	case isBytes(t) && kind == reflect.Array:
		return &column.Type{Kind: column.Bytes, Size: t.Len()}
	case isBytes(t):
		return &column.Type{Kind: column.Bytes}
	case kind == reflect.Slice || kind == reflect.Array:
		return &column.Type{Kind: column.List, Fields: []column.Field{{Name: "element", Type: open.typeOf(t.Elem(), items)}}}
	case kind == reflect.Map:
		key, value := column.Field{Name: "key", Type: open.typeOf(t.Key(), nil)}, column.Field{Name: "value", Type: open.typeOf(t.Elem(), items)}
		return &column.Type{Kind: column.Map, Fields: []column.Field{key, value}}
	case kind == reflect.Struct:
		return open.structOf(t, n)
	}
	return nil
}

// finest lets a time keep all its digits, since a tag's unit is only for writing.
func finest(t *column.Type) *column.Type {
	switch t.Kind {
	case column.Timestamp:
		t.Unit = column.WideNanos
	case column.TimeOfDay:
		t.Unit = column.Nanos
	}
	return t
}

func (open wanter) structOf(t reflect.Type, n *schema.Node) *column.Type {
	fields, _, err := fieldsOf(t)
	if err != nil || n != nil && n.Kind != schema.Record {
		return nil
	}
	declared, err := declaredFields(n, t, fields)
	if err != nil {
		return nil
	}
	want := &column.Type{Kind: column.Struct}
	for j, f := range fields {
		field, declaredType := f.column(), declared[j].Type
		if n == nil && !hasLogicalOptions(f.options) {
			declaredType = nil
		}
		fallback, hasDefault := declared[j].Default()
		field.Type, field.Optional = open.typeOf(f.goType, declaredType), hasDefault || n == nil && f.goType.Kind() == reflect.Pointer
		if field.HasDefault = fallback != nil; field.HasDefault {
			field.Default = fmt.Sprint(fallback)
		}
		want.Fields = append(want.Fields, field)
	}
	return want
}
