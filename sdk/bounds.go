package sdk

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/column"
)

// A Bound is a condition on a column, for [Mapped.Where]. It names a top-level column or a
// partition, which the mapper's struct need not have. Neither a null nor a NaN meets any bound.
type Bound struct {
	bound  column.Bound
	params []Attachment
}

// BoundValue lists what a column can be compared with. A string is read as the column's type, so
// "2026-01-31" suits a date. A [Param] stands for its value, and need not be passed to [Job.Uses].
type BoundValue interface {
	~string | ~bool | ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 |
		~float32 | ~float64 | time.Time | Decimal |
		*Param[string] | *Param[bool] | *Param[int] | *Param[int64] | *Param[float64]
}

// Equal holds for the rows whose column has any of the values.
func Equal[T BoundValue](name string, values ...T) Bound {
	return newBound(name, column.OneOf, values...)
}

// AtLeast holds for the rows whose column is >= value.
func AtLeast[T BoundValue](name string, value T) Bound { return newBound(name, column.AtLeast, value) }

// Above holds for the rows whose column is > value.
func Above[T BoundValue](name string, value T) Bound { return newBound(name, column.Above, value) }

// AtMost holds for the rows whose column is <= value.
func AtMost[T BoundValue](name string, value T) Bound { return newBound(name, column.AtMost, value) }

// Below holds for the rows whose column is < value.
func Below[T BoundValue](name string, value T) Bound { return newBound(name, column.Below, value) }

// Where gives the mapper only the rows that meet all the bounds. Folders, files, row groups and
// stripes that hold none are not read.
func (m *Mapped[K, V]) Where(bounds ...Bound) *Mapped[K, V] {
	return m.withSources(func(s *source[K, V]) { s.bounds = slices.Concat(s.bounds, bounds) })
}

// A boundParam is a [Param] of any type.
type boundParam interface {
	Attachment
	literal() column.Literal
}

func (p *Param[T]) literal() column.Literal {
	literal := literalOf(reflect.ValueOf(p.fallback))
	literal.Setting = setting.Params.Key + p.name
	return literal
}

func newBound[T BoundValue](name string, comparison column.Comparison, values ...T) Bound {
	b := Bound{bound: column.Bound{Column: name, Comparison: comparison}}
	for _, value := range values {
		if param, isParam := any(value).(boundParam); isParam {
			b.bound.Values, b.params = append(b.bound.Values, param.literal()), append(b.params, param)
		} else {
			b.bound.Values = append(b.bound.Values, literalOf(reflect.ValueOf(value)))
		}
	}
	return b
}

// literalOf goes by the kind of a value, since its type may print itself in any way.
func literalOf(value reflect.Value) column.Literal {
	if at, isTime := reflect.TypeAssert[time.Time](value); isTime {
		return column.Literal{Kind: column.Timestamp, Text: at.UTC().Format(time.RFC3339Nano)}
	}
	number := column.Literal{Kind: column.Decimal}
	switch {
	case value.Kind() == reflect.String:
		return column.Literal{Kind: column.String, Text: value.String()}
	case value.Kind() == reflect.Bool:
		return column.Literal{Kind: column.Bool, Text: strconv.FormatBool(value.Bool())}
	case value.CanInt():
		number.Text = strconv.FormatInt(value.Int(), 10)
	case value.CanUint():
		number.Text = strconv.FormatUint(value.Uint(), 10)
	case value.CanFloat():
		number.Text = strconv.FormatFloat(value.Float(), 'g', -1, value.Type().Bits())
	default:
		number.Text = fmt.Sprint(value)
	}
	return number
}
