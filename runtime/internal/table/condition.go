package table

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/internal/data/decimal"
)

// A key is a value in a form that compares exactly. Only one member is used for any one column.
// Times are numbers of nanoseconds.
type key struct {
	number decimal.Decimal
	float  float64
	text   []byte
}

func compareKeys(a, b key) int {
	return cmp.Or(a.number.Cmp(b.number), cmp.Compare(a.float, b.float), bytes.Compare(a.text, b.text))
}

func instant(seconds int64, nanos int32) key {
	return key{number: decimal.New(seconds, 0).Mul(decimal.New(1e9, 0)).Add(decimal.New(int64(nanos), 0))}
}

// parseKey reads text as a value of the given type.
func parseKey(t *column.Type, text string) (k key, err error) {
	if t.Kind == column.String || t.Kind == column.Bytes {
		return key{text: []byte(text)}, nil
	}
	var n int64
	switch text = strings.TrimSpace(text); t.Kind {
	case column.Int, column.Decimal:
		k.number, err = decimal.Parse(text)
		return k, err
	case column.Date, column.Timestamp:
		at, err := parseTime(text)
		return instant(at.Unix(), int32(at.Nanosecond())), err
	case column.Float:
		if k.float, err = strconv.ParseFloat(text, t.Bits); math.IsNaN(k.float) {
			err = strconv.ErrSyntax
		}
	case column.Bool:
		n, err = parseBool(text)
	case column.TimeOfDay:
		n, err = parseTimeOfDay(text)
	default:
		return k, fmt.Errorf("a %s has no order", t.Kind)
	}
	if err != nil {
		return k, fmt.Errorf("%.50q is no %s", text, t)
	}
	k.number = decimal.New(n, 0)
	return k, nil
}

// A condition is a bound on a column of a known type.
type condition struct {
	name       string
	comparison column.Comparison
	// stored is the column's type. A String is parsed if it is compared as another.
	stored, compared *column.Type
	// limits are sorted.
	limits []key
	// keepsNulls is set if a null stands for a default that is within the bound.
	keepsNulls bool
	// If isRange is set, just the Ints from low to high are within it. For a Timestamp that holds of whole seconds.
	isRange   bool
	low, high int64
	// verdicts say which entries of dictionary are within it: 1 for yes, -1 for no and 0 for not known.
	dictionary *column.Vector
	verdicts   []int8
}

func newCondition(b column.Bound, field column.Field, stored *column.Type) (*condition, error) {
	c := &condition{name: b.Column, comparison: b.Comparison, stored: stored, compared: stored}
	if stored.Kind == column.Null || stored.Kind == column.String {
		c.compared = &column.Type{Kind: column.String}
		if field.Type != nil && field.Type.Kind != column.String && field.Type.Kind != column.Bytes {
			c.compared = field.Type
		} else if len(b.Values) > 0 {
			c.compared.Kind = b.Values[0].Kind
		}
	}
	for _, value := range b.Values {
		limit, err := parseKey(c.compared, value.Text)
		if err != nil {
			return nil, fmt.Errorf("the bound on %q does not fit its %s column: %w", b.Column, c.compared, err)
		}
		c.limits = append(c.limits, limit)
	}
	slices.SortFunc(c.limits, compareKeys)
	if stored.Kind == column.Null && field.HasDefault {
		fallback, err := parseDefault(c.compared, field.Default)
		c.keepsNulls = err == nil && c.accepts(fallback)
	}
	c.findRange()
	return c, nil
}

// parseDefault reads a default as a tag gives it, in which a time is a count of its unit.
func parseDefault(t *column.Type, text string) (key, error) {
	count, err := strconv.ParseInt(text, 10, 64)
	unit := t.Unit.Nanoseconds()
	switch {
	case t.Kind == column.Date:
		unit = column.SecondsPerDay * 1e9
	case t.Kind != column.Timestamp && t.Kind != column.TimeOfDay:
		return parseKey(t, text)
	}
	return key{number: decimal.New(count, 0).Mul(decimal.New(unit, 0))}, err
}

func (c *condition) keyOf(value column.Value) (k key, err error) {
	switch t := c.stored; {
	case t.Kind == column.String && c.compared.Kind != column.String:
		return parseKey(c.compared, datum.View(value.Bytes))
	case t.Kind == column.Decimal && t.HasBytes():
		k.number, err = decimal.FromBytes(value.Bytes, t.Scale)
	case t.HasBytes():
		k.text = value.Bytes
	case t.Kind == column.Float:
		k.float = value.Float
	case t.Kind == column.Timestamp:
		k = instant(value.Int, value.Nanos)
	case t.Kind == column.Date:
		k.number = decimal.New(value.Int, 0).Mul(decimal.New(column.SecondsPerDay*1e9, 0))
	case t.Unsigned:
		k.number = decimal.Unsigned(uint64(value.Int))
	default:
		k.number = decimal.New(value.Int, t.Scale)
	}
	return k, err
}

func (c *condition) accepts(k key) bool { return !math.IsNaN(k.float) && c.overlaps(&k, &k) }

// overlaps reports whether any value from low to high is within the bound. Either may be nil.
func (c *condition) overlaps(low, high *key) bool {
	switch c.comparison {
	case column.AtLeast:
		return high == nil || compareKeys(*high, c.limits[0]) >= 0
	case column.Above:
		return high == nil || compareKeys(*high, c.limits[0]) > 0
	case column.AtMost:
		return low == nil || compareKeys(*low, c.limits[0]) <= 0
	case column.Below:
		return low == nil || compareKeys(*low, c.limits[0]) < 0
	}
	first := 0
	if low != nil {
		first, _ = slices.BinarySearchFunc(c.limits, *low, compareKeys)
	}
	return first < len(c.limits) && (high == nil || compareKeys(c.limits[first], *high) <= 0)
}

// findRange searches out the ends of a single interval of Ints, which spares each row a key.
func (c *condition) findRange() {
	t := c.stored
	if t.HasBytes() || t.Kind == column.Null || t.Kind == column.Float || t.Unsigned && t.Bits == 64 || len(c.limits) != 1 {
		return
	}
	c.isRange, c.low, c.high = true, math.MinInt64, math.MaxInt64
	if t.Unsigned {
		c.low = 0
	}
	at := func(n int64) *key {
		k, _ := c.keyOf(column.Value{Int: n}) // Only bytes can fail.
		return &k
	}
	for top := c.high; c.low < top; {
		if middle := c.low + int64(uint64(top-c.low)/2); c.overlaps(nil, at(middle)) {
			top = middle
		} else {
			c.low = middle + 1
		}
	}
	for bottom := c.low; bottom < c.high; {
		if middle := c.high - int64(uint64(c.high-bottom)/2); c.overlaps(at(middle), nil) {
			bottom = middle
		} else {
			c.high = middle - 1
		}
	}
	c.isRange = c.accepts(*at(c.low))
}

// excludes reports that no value with these statistics is within the bound.
func (c *condition) excludes(s column.Statistics) bool {
	if c.keepsNulls || s.AllNull {
		return !c.keepsNulls
	}
	end := func(value *column.Value) *key {
		if value == nil || c.stored.Kind != c.compared.Kind {
			return nil
		}
		k, err := c.keyOf(*value)
		if err != nil || math.IsNaN(k.float) {
			return nil
		}
		return &k
	}
	return !c.overlaps(end(s.Min), end(s.Max))
}

// keep removes the rows whose value in v is outside the bound.
func (c *condition) keep(v *column.Vector, rows []uint32) ([]uint32, error) {
	if c.isRange && len(v.Nulls) == 0 && !slices.ContainsFunc(v.Nanos, func(n int32) bool { return n != 0 }) {
		return keepRange(v.Ints, rows, c.low, uint64(c.high-c.low)), nil
	}
	if v.Dictionary != nil && v.Dictionary != c.dictionary {
		c.dictionary, c.verdicts = v.Dictionary, append(c.verdicts[:0], make([]int8, v.Dictionary.Len)...)
	}
	kept := rows[:0]
	for _, row := range rows {
		within, err := c.keepsNulls, error(nil)
		switch {
		case c.stored.Kind == column.Null || v.IsNull(int(row)):
		case c.isRange && (len(v.Nanos) == 0 || v.Ints[row] != c.low-1 && v.Ints[row] != c.high):
			within = c.low <= v.Ints[row] && v.Ints[row] <= c.high
		case v.Dictionary != nil && c.verdicts[v.Codes[row]] != 0:
			within = c.verdicts[v.Codes[row]] > 0
		default:
			within, err = c.judge(v, int(row))
		}
		if err != nil {
			return nil, fmt.Errorf("column %q cannot be compared with its bound: %w", c.name, err)
		}
		if within {
			kept = append(kept, row)
		}
	}
	return kept, nil
}

func (c *condition) judge(v *column.Vector, row int) (bool, error) {
	var value column.Value
	switch {
	case c.stored.HasBytes():
		value.Bytes = v.BytesAt(row)
	case c.stored.Kind == column.Float:
		value.Float = v.Floats[row]
	case c.stored.Kind == column.Timestamp:
		value.Int, value.Nanos = v.Ints[row], v.Nanos[row]
	default:
		value.Int = v.Ints[row]
	}
	k, err := c.keyOf(value)
	within := c.accepts(k)
	if v.Dictionary != nil {
		if c.verdicts[v.Codes[row]] = -1; within {
			c.verdicts[v.Codes[row]] = 1
		}
	}
	return within, err
}

// keepRange has no branch that depends on the data.
func keepRange(values []int64, rows []uint32, low int64, span uint64) []uint32 {
	kept := 0
	for _, row := range rows {
		rows[kept] = row
		if uint64(values[row]-low) <= span {
			kept++
		}
	}
	return rows[:kept]
}
