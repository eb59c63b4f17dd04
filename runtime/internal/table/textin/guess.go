package textin

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/column"
)

// A Guess holds the types that could keep every value of a column with nothing lost.
type Guess uint8

// The first of these that a Guess holds is the column's type.
const (
	Bool Guess = 1 << iota
	Int
	Float
	Date
	Timestamp
	// Anything is the guess for a column that has shown only nulls.
	Anything = Bool | Int | Float | Date | Timestamp
)

// Type returns the nullable type for the column, which is String if no other will do.
func (g Guess) Type() *column.Type {
	t := &column.Type{Kind: column.String, Nullable: true}
	switch {
	case g == Anything:
	case g&Bool != 0:
		t.Kind = column.Bool
	case g&Int != 0:
		t.Kind, t.Bits = column.Int, 64
	case g&Float != 0:
		t.Kind, t.Bits = column.Float, 64
	case g&Date != 0:
		t.Kind = column.Date
	case g&Timestamp != 0:
		t.Kind = column.Timestamp
	}
	return t
}

// Guess narrows g by one value. What only looks like a number, such as 01234 or +49301234, is text.
func (s *Style) Guess(g Guess, text []byte) Guess {
	switch {
	case g == 0 || len(text) == 0:
		return 0
	case g&Bool != 0 && (bytes.EqualFold(text, []byte("true")) || bytes.EqualFold(text, []byte("false"))):
		return Bool
	case isSpecialFloat(text):
		return g & Float
	}
	if plain, err := s.number(text); err == nil && !s.isDotted(text) {
		return g & guessNumber(text, plain)
	}
	if g&(Date|Timestamp) == 0 {
		return 0
	}
	if _, _, ok := isoTime(text); !ok {
		if _, err := s.time(text); err != nil {
			return 0
		}
	}
	if bytes.IndexByte(text, ':') >= 0 {
		return g & Timestamp
	}
	return g & (Date | Timestamp)
}

// MayBeNumber reports whether text, in a column of unknown type, is a number by either decimal mark.
func (s *Style) MayBeNumber(text []byte) bool {
	return isSpecialFloat(text) || !s.isDotted(text) && (plainNumber(nil, text, '.', ',') != nil || plainNumber(nil, text, ',', '.') != nil)
}

// isDotted reports whether text is like 192.168.100.200, in a file that gives no cause to take it for a number.
func (s *Style) isDotted(text []byte) bool {
	return !s.marks.seen[1] && bytes.Count(text, []byte(".")) > 1 && bytes.IndexByte(text, ',') < 0
}

func guessNumber(text, plain []byte) (g Guess) {
	digits := bytes.TrimPrefix(plain, []byte("-"))
	if text[0] == '+' || bytes.IndexByte(text, ' ') >= 0 || len(digits) > 1 && digits[0] == '0' && digits[1]-'0' <= 9 {
		return 0
	}
	if leadingDigits(digits) == len(digits) {
		n, err := strconv.ParseInt(datum.View(plain), 10, 64)
		if err != nil {
			return 0
		} else if max(n, -n-1) >= 1<<53 {
			return Int
		}
		return Int | Float
	}
	const floatDigits = 17
	mantissa, _, _ := bytes.Cut(bytes.ToLower(digits), []byte("e"))
	if _, err := strconv.ParseFloat(datum.View(plain), 64); err != nil || len(bytes.ReplaceAll(bytes.Trim(mantissa, "0."), []byte("."), nil)) > floatDigits {
		return 0
	}
	return Float
}

// Guessed is like [Style.Converter] for a guess. It refuses a later value that would have changed that.
func (s *Style) Guessed(g Guess) (*column.Type, Converter) {
	t, convert := s.Converter(g.Type())
	if t.Kind == column.String {
		return t, convert
	}
	return t, func(v *column.Vector, text []byte) error {
		if s.Guess(g&-g, text) == 0 {
			return Unforeseen(misfit(text, t.String()))
		}
		return convert(v, text)
	}
}

// Unforeseen adds the remedy to the fault of a value that the file's head did not lead one to expect.
func Unforeseen(err error) error {
	return fmt.Errorf("%w, unlike in the file's first rows: raise %s, or read the file into a struct", err, setting.SampleBytes)
}
