// Package textin holds what the readers of CSV and JSON share: turning text into the values of a
// column, guessing a column's type, and gathering rows into batches.
package textin

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/column"
)

// A Converter appends the value that text spells. After an error the vector must be truncated.
type Converter func(v *column.Vector, text []byte) error

// A Style says how one file spells numbers and dates. What the settings leave open is learned from
// the file's head, so that every split reads alike. It serves one goroutine.
type Style struct {
	marks, orders choice
	// MayGroupByPoints says that 1.234 is in doubt, unless the decimal mark is known.
	MayGroupByPoints bool
	// layouts are the spellings of times, with the latest one to have fitted in front.
	layouts []layout
	scratch []byte
}

// A choice is between two readings of the same text.
type choice struct {
	isSet bool
	// seen says which readings are set, or else were the only ones to fit some text.
	seen [2]bool
}

func newChoice(value, first, second string) choice {
	return choice{isSet: value != "auto", seen: [2]bool{value == first, value == second}}
}

func (c *choice) observe(fits [2]bool) {
	if !c.isSet && fits[0] != fits[1] {
		c.seen = [2]bool{c.seen[0] || fits[0], c.seen[1] || fits[1]}
	}
}

// allow drops the reading that the file does not use.
func (c *choice) allow(fits [2]bool) [2]bool {
	if c.seen[0] == c.seen[1] {
		return fits
	}
	return [2]bool{fits[0] && c.seen[0], fits[1] && c.seen[1]}
}

// NewStyle reads the settings.
func NewStyle(settings formats.Settings) (*Style, error) {
	read := setting.NewReader(settings)
	marks, orders := setting.DecimalMark.From(read), setting.DateOrder.From(read)
	return &Style{marks: newChoice(marks, "point", "comma"), orders: newChoice(orders, "dmy", "mdy")}, read.Err()
}

// UsePoint makes the point the decimal mark, whatever the settings say.
func (s *Style) UsePoint() { s.marks = newChoice("point", "point", "comma") }

// Observe learns from a cell that is to be read as want, or for nil as whatever it looks like.
func (s *Style) Observe(want *column.Type, text []byte) {
	if want == nil || want.Kind == column.Int || want.Kind == column.Float || want.Kind == column.Decimal {
		s.marks.observe([2]bool{plainNumber(nil, text, '.', ',') != nil, plainNumber(nil, text, ',', '.') != nil})
	}
	if (want == nil || want.Kind == column.Date || want.Kind == column.Timestamp) && hasOpenOrder(text) {
		_, fits := s.readOrders(text)
		s.orders.observe(fits)
	}
}

// Converter returns the type in which values are given to a caller that wants a type without
// parts, and what reads them.
func (s *Style) Converter(want *column.Type) (*column.Type, Converter) {
	t := *want
	switch t.Kind {
	case column.Bool:
		return &t, appendBool
	case column.Int:
		return &t, s.intConverter(&t)
	case column.Float:
		return &t, s.floatConverter(t.Bits)
	case column.Decimal:
		return &column.Type{Kind: column.String, Nullable: t.Nullable}, s.appendDecimal
	case column.Date:
		return &t, s.appendDate
	case column.Timestamp:
		t.Unit = column.WideNanos
		return &t, s.appendTimestamp
	case column.TimeOfDay:
		return &t, appendClock
	case column.Bytes:
		return &t, s.bytesConverter(t.Size)
	}
	return &t, func(v *column.Vector, text []byte) error {
		v.AppendBytes(text)
		return nil
	}
}

// ErrNoValue is the fault of a null, an empty cell or a missing key in a field that needs a value.
var ErrNoValue = errors.New("it has no value: read it into a pointer, or give its field a default")

// IsNull reports whether text is a usual spelling of a missing number or time.
func IsNull(text []byte) bool {
	switch string(text) {
	case "", `\N`, "NULL", "null", "Null", "NA", "N/A", "n/a", "#N/A", "None":
		return true
	}
	return false
}

func misfit(text []byte, what string) error { return fmt.Errorf("%.50q is no %s", text, what) }

func appendBool(v *column.Vector, text []byte) error {
	for i, word := range [...]string{"false", "true", "0", "1", "f", "t", "no", "yes", "n", "y"} {
		if bytes.EqualFold(text, []byte(word)) {
			v.AppendInt(int64(i % 2))
			return nil
		}
	}
	return misfit(text, "bool, such as true, no or 1")
}

func (s *Style) bytesConverter(size int) Converter {
	return func(v *column.Vector, text []byte) (err error) {
		if s.scratch, err = base64.StdEncoding.AppendDecode(s.scratch[:0], text); err != nil {
			return misfit(text, "Base64; a string takes any text")
		}
		if size > 0 && len(s.scratch) != size {
			return misfit(text, fmt.Sprintf("Base64 of %d bytes", size))
		}
		v.AppendBytes(s.scratch)
		return nil
	}
}
