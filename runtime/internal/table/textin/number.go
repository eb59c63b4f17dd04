package textin

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/internal/data/decimal"
)

// short reads the usual number: up to 18 digits, with perhaps a minus and a point.
func short(text []byte) (unscaled int64, scale int, ok bool) {
	digits := text
	if len(text) > 0 && text[0] == '-' {
		digits = text[1:]
	}
	if len(digits) == 0 || len(digits) > 18 {
		return 0, 0, false
	}
	for i, c := range digits {
		switch {
		case c-'0' <= 9:
			unscaled = 10*unscaled + int64(c-'0')
		case c == '.' && scale == 0 && i+1 < len(digits):
			scale = len(digits) - i - 1
		default:
			return 0, 0, false
		}
	}
	if len(digits) < len(text) {
		unscaled = -unscaled
	}
	return unscaled, scale, true
}

// trustsPoint reports whether a number of the kind that short reads means what it does in Go.
func (s *Style) trustsPoint(scale int) bool {
	return scale == 0 || !s.marks.seen[1] && (s.marks.seen[0] || !s.MayGroupByPoints)
}

// plainNumber appends text as Go spells it, or returns nil if it is no number with that decimal
// mark. Thousands may be set apart by group, an apostrophe or a space.
func plainNumber(dst, text []byte, mark, group byte) []byte {
	if rest, isNegative := bytes.CutPrefix(text, []byte("\u2212")); isNegative {
		dst, text = append(dst, '-'), rest
	} else if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		dst, text = append(dst, bytes.TrimPrefix(text[:1], []byte("+"))...), text[1:]
	}
	run := leadingDigits(text)
	digits, mayGroup := run, 0 < run && run <= 3 && text[0] != '0'
	dst, text = append(dst, text[:run]...), text[run:]
	for gap := gapSize(text, group); mayGroup && gap > 0 && leadingDigits(text[gap:]) == 3; gap = gapSize(text, group) {
		dst, text = append(dst, text[gap:gap+3]...), text[gap+3:]
	}
	if len(text) > 0 && text[0] == mark {
		run = leadingDigits(text[1:])
		dst, text, digits = append(append(dst, '.'), text[1:1+run]...), text[1+run:], digits+run
	}
	if len(text) > 1 && text[0]|0x20 == 'e' {
		if _, err := strconv.ParseInt(string(text[1:]), 10, 16); err == nil {
			dst, text = append(dst, text...), nil
		}
	}
	if digits == 0 || len(text) > 0 {
		return nil
	}
	return dst
}

func leadingDigits(text []byte) (n int) {
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}

func gapSize(text []byte, group byte) int {
	for _, gap := range [...]string{string(group), "'", " ", "\u00a0", "\u202f", "\u2019"} {
		if bytes.HasPrefix(text, []byte(gap)) {
			return len(gap)
		}
	}
	return 0
}

// number returns text as Go spells it, valid until the next call.
func (s *Style) number(text []byte) ([]byte, error) {
	var room [32]byte
	byPoint, byComma := plainNumber(s.scratch[:0], text, '.', ','), plainNumber(room[:0], text, ',', '.')
	possible := [2]bool{byPoint != nil, byComma != nil}
	fits := s.marks.allow(possible)
	switch {
	case fits[0] && (!fits[1] || bytes.Equal(byPoint, byComma) || bytes.IndexByte(text, ',') < 0 && s.trustsPoint(1)):
		s.scratch = byPoint
	case fits[0]:
		return nil, fmt.Errorf("%.50q could be %s or %s: set %s to point or comma", text, string(byPoint), string(byComma), setting.DecimalMark)
	case fits[1]:
		s.scratch = append(s.scratch[:0], byComma...)
	case possible != fits:
		return nil, fmt.Errorf("%.50q has another decimal mark than the file's; see %s", text, setting.DecimalMark)
	default:
		return nil, misfit(text, "number")
	}
	return s.scratch, nil
}

func (s *Style) intConverter(t *column.Type) Converter {
	low, high := int64(-1)<<(t.Bits-1), int64(math.MaxInt64)>>(64-t.Bits)
	if t.Unsigned {
		low, high = 0, int64(min(math.MaxInt64, uint64(math.MaxUint64)>>(64-t.Bits)))
	}
	return func(v *column.Vector, text []byte) error {
		n, scale, ok := short(text)
		if !ok || scale > 0 || n < low || n > high {
			var err error
			if n, err = s.unusualInt(t, text); err != nil {
				return err
			}
		}
		v.AppendInt(n)
		return nil
	}
}

// unusualInt also takes a whole number that is spelled as a fraction, such as 17.0 or 1e3.
func (s *Style) unusualInt(t *column.Type, text []byte) (n int64, err error) {
	plain, err := s.number(text)
	if err != nil {
		return 0, err
	}
	exact, err := decimal.Parse(datum.View(plain))
	if err == nil && exact.Round(0).Cmp(exact) != 0 {
		return 0, misfit(text, "whole number; use float64 or sdk.Decimal")
	}
	if digits := exact.Round(0).String(); err == nil && t.Unsigned {
		var unsigned uint64
		unsigned, err = strconv.ParseUint(digits, 10, t.Bits)
		n = int64(unsigned)
	} else if err == nil {
		n, err = strconv.ParseInt(digits, 10, t.Bits)
	}
	if err != nil {
		return 0, fmt.Errorf("%.50s does not fit in %s; use a wider type", text, t)
	}
	return n, nil
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17}

func (s *Style) floatConverter(bits int) Converter {
	return func(v *column.Vector, text []byte) error {
		if n, scale, ok := short(text); ok && bits == 64 && s.trustsPoint(scale) && decimal.DividesExactly(n, scale) && (n != 0 || text[0] != '-') {
			v.AppendFloat(float64(n) / powersOfTen[scale])
			return nil
		}
		plain := text
		if !isSpecialFloat(text) {
			var err error
			if plain, err = s.number(text); err != nil {
				return err
			}
		}
		f, err := strconv.ParseFloat(datum.View(plain), bits)
		if err != nil {
			return fmt.Errorf("%.50s does not fit in float%d", text, bits)
		}
		v.AppendFloat(f)
		return nil
	}
}

func isSpecialFloat(text []byte) bool {
	switch string(text) {
	case "NaN", "nan", "Infinity", "-Infinity", "Inf", "+Inf", "-Inf", "inf", "-inf":
		return true
	}
	return false
}

// appendDecimal appends the digits, since each value has its own scale.
func (s *Style) appendDecimal(v *column.Vector, text []byte) (err error) {
	if _, scale, ok := short(text); !ok || !s.trustsPoint(scale) {
		if text, err = s.number(text); err != nil {
			return err
		}
	}
	v.AppendBytes(text)
	return nil
}
