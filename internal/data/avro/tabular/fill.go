package tabular

import (
	"fmt"
	"strconv"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/internal/data/decimal"
)

// A Filler reads one datum, and appends it to a vector from [column.NewVector]. Failures go to the
// reader, and leave the vector to be truncated.
type Filler func(r *datum.Reader, v *column.Vector)

// NewFiller returns the filler for n, where t is what [FromAvro] gave for it. The precision and
// scale of a decimal in t may have been changed.
func NewFiller(n *schema.Node, t *column.Type) Filler {
	switch {
	case n.Kind == schema.Null:
		return func(_ *datum.Reader, v *column.Vector) { v.AppendNull(t) }
	case n.Kind == schema.Union:
		return unionFiller(n, t)
	case n.Kind == schema.Record:
		fields := fieldFillers(n, t)
		return func(r *datum.Reader, v *column.Vector) {
			fields(r, v)
			v.EndValue()
		}
	case n.IsEntries():
		return itemsFiller(n.Items.Empty, fieldFillers(n.Items, t))
	case n.Kind == schema.Array:
		item := NewFiller(n.Items, t.Fields[0].Type)
		return itemsFiller(n.Items.Empty, func(r *datum.Reader, v *column.Vector) { item(r, v.Children[0]) })
	case n.Kind == schema.Map:
		item := NewFiller(n.Items, t.Fields[1].Type)
		return itemsFiller(false, func(r *datum.Reader, v *column.Vector) {
			v.Children[0].AppendBytes(r.Bytes())
			item(r, v.Children[1])
		})
	}
	return scalarFiller(n, t)
}

func fieldFillers(n *schema.Node, t *column.Type) Filler {
	fields := make([]Filler, len(n.Fields))
	for i, field := range n.Fields {
		fields[i] = NewFiller(field.Type, t.Fields[i].Type)
	}
	return func(r *datum.Reader, v *column.Vector) {
		for i := 0; i < len(fields) && r.Err() == nil; i++ {
			if fields[i](r, v.Children[i]); r.Err() != nil {
				r.Explain(fmt.Errorf("field %q: %w", n.Fields[i].Name, r.Err()))
			}
		}
	}
}

func itemsFiller(empty bool, item Filler) Filler {
	return func(r *datum.Reader, v *column.Vector) {
		r.Items(empty, func(int) { item(r, v) })
		v.EndItems()
	}
}

func unionFiller(n *schema.Node, t *column.Type) Filler {
	branches, next := make([]Filler, len(n.Branches)), 0
	for i, branch := range n.Branches {
		if branch.Kind == schema.Null || t.Kind != column.Union {
			branches[i] = NewFiller(branch, t)
			continue
		}
		chosen, fill := next, NewFiller(branch, t.Fields[next].Type)
		next++
		branches[i] = func(r *datum.Reader, v *column.Vector) {
			for f, child := range v.Children {
				if f != chosen {
					child.AppendNull(t.Fields[f].Type)
				}
			}
			fill(r, v.Children[chosen])
			v.EndValue()
		}
	}
	return func(r *datum.Reader, v *column.Vector) {
		if index := r.Index(len(branches)); index >= 0 {
			branches[index](r, v)
		}
	}
}

func scalarFiller(n *schema.Node, t *column.Type) Filler {
	unit := t.Unit.Nanoseconds()
	switch {
	case isUint64(t):
		return func(r *datum.Reader, v *column.Vector) {
			whole, err := strconv.ParseUint(r.Decimal(n, 0).String(), 10, 64)
			if v.AppendInt(int64(whole)); err != nil {
				r.Fail(err)
			}
		}
	case t.Kind == column.Decimal:
		return decimalFiller(n, t)
	case t.Unit == column.WideNanos:
		return func(r *datum.Reader, v *column.Vector) { v.AppendTimestamp(r.WideTimestamp()) }
	case t.Kind == column.Timestamp:
		perSecond := 1e9 / unit
		return func(r *datum.Reader, v *column.Vector) {
			count := r.Long()
			seconds := column.FloorDivide(count, perSecond)
			v.AppendTimestamp(seconds, int32((count-seconds*perSecond)*unit))
		}
	case t.Kind == column.TimeOfDay:
		return func(r *datum.Reader, v *column.Vector) { v.AppendInt(r.Long() * unit) }
	case n.Kind == schema.Boolean:
		return func(r *datum.Reader, v *column.Vector) {
			if v.AppendInt(0); r.Bool() {
				v.Ints[v.Len-1] = 1
			}
		}
	case n.Kind == schema.Float:
		return func(r *datum.Reader, v *column.Vector) { v.AppendFloat(float64(r.Float())) }
	case n.Kind == schema.Double:
		return func(r *datum.Reader, v *column.Vector) { v.AppendFloat(r.Double()) }
	case n.Kind == schema.Enum:
		return func(r *datum.Reader, v *column.Vector) {
			if index := r.Index(len(n.Symbols)); index >= 0 {
				v.AppendBytes([]byte(n.Symbols[index]))
			}
		}
	case t.HasBytes():
		return func(r *datum.Reader, v *column.Vector) { v.AppendBytes(r.Binary(n)) }
	}
	return func(r *datum.Reader, v *column.Vector) { v.AppendInt(r.Long()) }
}

func decimalFiller(n *schema.Node, t *column.Type) Filler {
	scale := datum.ScaleOf(n)
	if t.HasBytes() && scale == t.Scale {
		return func(r *datum.Reader, v *column.Vector) { v.AppendBytes(r.Binary(n)) }
	}
	return func(r *datum.Reader, v *column.Vector) {
		d, err := decimal.Fit(r.Decimal(n, scale), t.Precision, t.Scale)
		if err != nil {
			r.Fail(fmt.Errorf(`%w; a tag such as avro:",precision=20,scale=2" sets a column's digits`, err))
		}
		var room [16]byte
		if unscaled, _, _ := decimal.Parts(d); t.HasBytes() {
			v.AppendBytes(decimal.AppendBytes(room[:0], d, 0))
		} else {
			v.AppendInt(unscaled)
		}
	}
}
