package table

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/internal/data/decimal"
)

func vectorOf(t *column.Type, values ...column.Value) *column.Vector {
	v := column.NewVector(t)
	for _, value := range values {
		switch {
		case t.HasBytes():
			v.AppendBytes(value.Bytes)
		case t.Kind == column.Float:
			v.AppendFloat(value.Float)
		case t.Kind == column.Timestamp:
			v.AppendTimestamp(value.Int, value.Nanos)
		default:
			v.AppendInt(value.Int)
		}
	}
	return v
}

// Each case has a value below its limit, one equal to it unless no value can be, and one above.
func TestConditionsAgreeWithTheOrderOfValues(t *testing.T) {
	ints := func(all ...int64) (values []column.Value) {
		for _, n := range all {
			values = append(values, column.Value{Int: n})
		}
		return values
	}
	texts := func(all ...string) (values []column.Value) {
		for _, text := range all {
			values = append(values, column.Value{Bytes: []byte(text)})
		}
		return values
	}
	long := func(n int64) string { return string(decimal.AppendBytes(nil, decimal.New(n, 0), 0)) }
	for _, c := range []struct {
		column column.Type
		limit  column.Literal
		values []column.Value
	}{
		{column.Type{Kind: column.Int, Bits: 64}, column.Literal{Text: "-3"}, ints(math.MinInt64, -3, math.MaxInt64)},
		{column.Type{Kind: column.Int, Bits: 32}, column.Literal{Text: "2.5"}, ints(2, 3)},
		{column.Type{Kind: column.Int, Bits: 32, Unsigned: true}, column.Literal{Text: "1"}, ints(0, 1, math.MaxUint32)},
		{column.Type{Kind: column.Int, Bits: 64, Unsigned: true}, column.Literal{Text: "9223372036854775808"}, ints(math.MaxInt64, math.MinInt64, -1)},
		{column.Type{Kind: column.Decimal, Precision: 9, Scale: 2}, column.Literal{Text: "0.07"}, ints(6, 7, 8)},
		{column.Type{Kind: column.Decimal, Precision: 30, Scale: 2}, column.Literal{Text: "-1"}, texts(long(-101), long(-100), long(300))},
		{column.Type{Kind: column.Date}, column.Literal{Text: "1969-12-31"}, ints(-2, -1, 0)},
		{column.Type{Kind: column.Date}, column.Literal{Text: "1970-01-01T12:00:00Z"}, ints(0, 1)},
		{column.Type{Kind: column.TimeOfDay}, column.Literal{Text: "00:00:01"}, ints(1e9-1, 1e9, 1e9+1)},
		{column.Type{Kind: column.Timestamp}, column.Literal{Text: "1970-01-01T01:00:05.5+01:00"}, []column.Value{{Int: 5}, {Int: 5, Nanos: 5e8}, {Int: 5, Nanos: 5e8 + 1}}},
		{column.Type{Kind: column.Float, Bits: 32}, column.Literal{Text: "0.1"}, []column.Value{{Float: math.Inf(-1)}, {Float: float64(float32(0.1))}, {Float: 0.2}}},
		{column.Type{Kind: column.String}, column.Literal{Kind: column.String, Text: "b"}, texts("", "b", "é")},
		{column.Type{Kind: column.String}, column.Literal{Kind: column.Decimal, Text: "10"}, texts("9", "10.0", "11")},
	} {
		for comparison, signs := range map[column.Comparison]string{column.OneOf: "=", column.AtLeast: "=>", column.Above: ">", column.AtMost: "<=", column.Below: "<"} {
			bound, err := newCondition(column.Bound{Comparison: comparison, Values: []column.Literal{c.limit}}, column.Field{}, &c.column)
			if err != nil {
				t.Fatal(err)
			}
			for i, value := range c.values {
				want := strings.Contains(signs, map[int]string{2: "<>", 3: "<=>"}[len(c.values)][i:i+1])
				plain, withNull := vectorOf(&c.column, value), vectorOf(&c.column, value)
				withNull.AppendNull(&c.column)
				for _, v := range []*column.Vector{plain, withNull} {
					if kept, err := bound.keep(v, []uint32{0, 1}[:v.Len]); err != nil || len(kept) > 1 || slices.Contains(kept, 0) != want || slices.Contains(kept, 1) {
						t.Errorf("%s value %d %s %s: kept %v, %v", &c.column, i, signs, c.limit.Text, kept, err)
					}
				}
				// The order of a string's statistics says nothing of the numbers in it.
				trusted := c.limit.Kind != column.Decimal
				if got := bound.excludes(column.Statistics{Min: &value, Max: &value}); got != (!want && trusted) {
					t.Errorf("%s value %d %s %s: excluded is %v", &c.column, i, signs, c.limit.Text, got)
				}
			}
			if bound.excludes(column.Statistics{}) || !bound.excludes(column.Statistics{AllNull: true}) {
				t.Errorf("%s %s %s: wrong without statistics, or with only nulls", &c.column, signs, c.limit.Text)
			}
		}
	}
}

func TestNaNMeetsNoBoundAndExcludesNothing(t *testing.T) {
	double, nan := &column.Type{Kind: column.Float, Bits: 64}, column.Value{Float: math.NaN()}
	for comparison := range column.Below + 1 {
		bound, err := newCondition(column.Bound{Comparison: comparison, Values: []column.Literal{{Text: "1"}}}, column.Field{}, double)
		if err != nil {
			t.Fatal(err)
		}
		if kept, _ := bound.keep(vectorOf(double, nan), []uint32{0}); len(kept) > 0 || bound.excludes(column.Statistics{Min: &nan, Max: &nan}) {
			t.Errorf("comparison %d goes by a NaN", comparison)
		}
	}
}

func TestEvenShare(t *testing.T) {
	const mib = 1 << 20
	for size, want := range map[int64]int64{1: 16, 32: 16, 100: 50, 256: 128, 260: 65, 1024: 128} {
		if got := evenShare(size*mib, 128*mib, 2); got != want*mib {
			t.Errorf("%d MiB is cut every %d bytes, want %d MiB", size, got, want)
		}
	}
}
