package json

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/howdah/howdah/internal/data/column"
)

// A span is where a plain value lies: a string without escapes, in its quotes, or a number without an exponent.
type span struct{ start, end int }

const (
	// maxSpans is how many values one search finds at most.
	maxSpans = 32
	// leadSlack is the capacity that a member's lead must have to spare, for findPlain to load it in whole vectors.
	leadSlack = 16
)

// readPlain reads the members after m for as long as they come as they last did and have plain values.
// It returns the last of them.
func (o *object) readPlain(l *lexer, v *column.Vector, m *member) (_ *member, err error) {
	for found := maxSpans; found == maxSpans; {
		found = findPlain(&o.spans, l.text, l.at, m)
		for _, value := range o.spans[:found] {
			if m = m.next; m.field >= 0 {
				text := l.text[value.start:value.end]
				if text[0] == '"' {
					text = text[1 : len(text)-1]
				}
				if convert := o.converters[m.field]; convert != nil && len(text) > 0 && o.filledBy[m.field] == nil {
					o.filledBy[m.field] = m
					err = convert(v.Children[m.field], text)
				} else {
					l.at = value.start
					err = o.fill(l, v, m)
				}
				if err != nil {
					return nil, underKey(m.name, err)
				}
			}
			l.at = value.end
		}
	}
	return m, nil
}

// findPlainPortably notes the values of the members that follow m from at on, and returns their number.
// It may stop before any of them, and does near the end of the text.
func findPlainPortably(spans *[maxSpans]span, text []byte, at int, m *member) (found int) {
	for ; found < maxSpans && m.next != nil && len(text)-at > len(m.lead)+1 && bytes.HasPrefix(text[at:], m.lead); found, m = found+1, m.next {
		start := at + len(m.lead)
		if text[start] == ' ' {
			start++
		}
		if at = plainEnd(text, start); at == start {
			break
		}
		spans[found] = span{start, at}
	}
	return found
}

// plainEnd returns start if it finds no plain value there.
func plainEnd(text []byte, start int) int {
	first := start
	switch text[start] {
	case '"':
		if end := stringStop(text, start+1); end < len(text) && text[end] == '"' {
			return end + 1
		}
		return start
	case '-':
		first++
	}
	end := digitsEnd(text, first)
	if end > first && end < len(text) && text[end] == '.' {
		first = end + 1
		end = digitsEnd(text, first)
	}
	if end == first || end == len(text) || text[end]|0x20 == 'e' {
		return start
	}
	return end
}

const ones, highs = 0x0101010101010101, 0x8080808080808080

// stringStop finds the next quote, backslash or control character. Like digitsEnd, it gives up with
// the end of the text once that is less than a word away.
func stringStop(text []byte, i int) int {
	for ; i+8 <= len(text); i += 8 {
		if stops := stringStops(binary.LittleEndian.Uint64(text[i:])); stops != 0 {
			return i + bits.TrailingZeros64(stops)>>3
		}
	}
	return len(text)
}

// stringStops sets the top bit of the first such byte, and maybe of later ones.
func stringStops(word uint64) uint64 {
	return ((word ^ ones*'"' - ones) | (word ^ ones*'\\' - ones) | (word - ones*' ')) &^ word & highs
}

func digitsEnd(text []byte, i int) int {
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i:]) ^ ones*'0'
		if others := (word + ones*(0x80-10) | word) & highs; others != 0 {
			return i + bits.TrailingZeros64(others)>>3
		}
	}
	return len(text)
}
