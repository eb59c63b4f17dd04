package tabular

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/internal/data/decimal"
)

// maxTypes bounds the tree into which a schema that uses its named types again and again unfolds.
const maxTypes = 1 << 20

// FromAvro returns the type of the vectors that a [Filler] makes of n's datums. A decimal without
// a scale of its own gets Spark's default, (38,18).
func FromAvro(n *schema.Node) (*column.Type, error) {
	u := unfolder{open: map[*schema.Node]bool{}}
	return u.typeOf(n), u.err
}

type unfolder struct {
	// open holds the records that are being unfolded.
	open  map[*schema.Node]bool
	count int
	err   error
}

func (u *unfolder) typeOf(n *schema.Node) *column.Type {
	switch u.count++; {
	case u.err != nil:
	case u.open[n]:
		u.err = fmt.Errorf("the %s contains itself, which no table can", n)
	case u.count > maxTypes:
		u.err = errors.New("the schema has over a million columns")
	case n.IsEntries():
		return &column.Type{Kind: column.Map, Fields: u.typeOf(n.Items).Fields}
	case n.Kind == schema.Array:
		return &column.Type{Kind: column.List, Fields: []column.Field{{Name: "element", Type: u.typeOf(n.Items)}}}
	case n.Kind == schema.Map:
		key := column.Field{Name: "key", Type: &column.Type{Kind: column.String}}
		return &column.Type{Kind: column.Map, Fields: []column.Field{key, {Name: "value", Type: u.typeOf(n.Items)}}}
	case n.Kind == schema.Union:
		return u.union(n)
	case n.Kind == schema.Record:
		u.open[n] = true
		defer delete(u.open, n)
		t := &column.Type{Kind: column.Struct}
		for _, field := range n.Fields {
			t.Fields = append(t.Fields, column.Field{Name: field.Name, Type: u.typeOf(field.Type)})
		}
		return t
	default:
		return scalarOf(n)
	}
	return &column.Type{}
}

func (u *unfolder) union(n *schema.Node) *column.Type {
	t := &column.Type{Kind: column.Union}
	for _, branch := range n.NonNull() {
		field := column.Field{Name: branch.Label(), Type: u.typeOf(branch)}
		field.Type.Nullable, t.Fields = true, append(t.Fields, field)
	}
	switch len(t.Fields) {
	case 0:
		t.Kind = column.Null
	case 1:
		t = t.Fields[0].Type
	}
	t.Nullable = n.NullBranch() >= 0
	return t
}

var plainTypes = [...]column.Type{
	schema.Null: {Nullable: true}, schema.Boolean: {Kind: column.Bool},
	schema.Int: {Kind: column.Int, Bits: 32}, schema.Long: {Kind: column.Int, Bits: 64},
	schema.Float: {Kind: column.Float, Bits: 32}, schema.Double: {Kind: column.Float, Bits: 64},
	schema.Bytes: {Kind: column.Bytes}, schema.Fixed: {Kind: column.Bytes},
	schema.String: {Kind: column.String}, schema.Enum: {Kind: column.String},
}

func scalarOf(n *schema.Node) *column.Type {
	logical, own := n.Logical(), n.Text(schema.OwnType)
	unit := column.Unit(max(0, slices.Index(unitNames[:], logical[strings.LastIndexByte(logical, '-')+1:])))
	bits, _ := strconv.Atoi(strings.TrimLeft(own, "uint"))
	whole := &column.Type{Kind: column.Int, Bits: bits, Unsigned: strings.HasPrefix(own, "u")}
	switch {
	case slices.Contains([]int{8, 16, 32, 64}, bits) && kindOf(whole) == n.Kind:
		return whole
	case n.IsBigDecimal():
		return &column.Type{Kind: column.Decimal, Precision: decimal.MaxDigits, Scale: 18}
	case logical == "decimal":
		precision, scale := n.Decimal()
		return &column.Type{Kind: column.Decimal, Precision: precision, Scale: scale}
	case logical == "date":
		return &column.Type{Kind: column.Date}
	case logical == schema.WideTimestamp:
		return &column.Type{Kind: column.Timestamp, Unit: column.WideNanos}
	case strings.HasPrefix(logical, "time-"):
		return &column.Type{Kind: column.TimeOfDay, Unit: unit}
	case own == nanosOfDay && n.Kind == schema.Long:
		return &column.Type{Kind: column.TimeOfDay, Unit: column.Nanos}
	case logical != "":
		return &column.Type{Kind: column.Timestamp, Unit: unit, Local: strings.HasPrefix(logical, "local-")}
	}
	t := plainTypes[n.Kind]
	t.Size = n.Size
	return &t
}
