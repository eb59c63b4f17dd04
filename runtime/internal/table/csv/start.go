package csv

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/table/textin"
)

// A row belongs to the split that holds its first byte. Whether a line break ends a row depends on
// all that comes before it, so a split looks back: it follows the text before its start from every
// state that a reader could be in, until all agree. That is exact, and no guess. Nearly any quoted
// cell makes them agree. Without one, the limit on a quotation rules out being inside of one.

// A state is where a reader is in the syntax that [dialect] describes.
type state uint8

const (
	atRow state = iota
	atCell
	inText
	afterQuote
	inQuotes
	afterBackslash
)

func (d dialect) step(s state, c byte) state {
	switch {
	case s == afterBackslash:
		return inQuotes
	case s == inQuotes && c == '"':
		return afterQuote
	case s == inQuotes && c == '\\' && d.hasBackslashes:
		return afterBackslash
	case s == inQuotes, c == '"' && d.hasQuotes && s != inText:
		return inQuotes
	case c == '\n' || c == '\r':
		return atRow
	case c == d.separator, c == ' ' && s <= atCell:
		return atCell
	}
	return inText
}

// A reading is one way to take the text so far.
type reading struct {
	state state
	// quoted is at most the size of the current quotation.
	quoted int
}

// follow moves on through text, and reports whether a valid file could be read so.
func (d dialect) follow(r reading, text []byte) (_ reading, isPossible bool) {
	for len(text) > 0 {
		// Up to the next quote, only the last byte counts, with the spaces and backslashes after it.
		end := bytes.IndexByte(text, '"')
		if end < 0 {
			end = len(text) - 1
		}
		start := max(0, len(bytes.TrimRight(text[:end], " \\"))-1)
		if r.state >= inQuotes {
			r.quoted += end + 1
		} else if r.state != afterQuote || end > 0 {
			r.quoted = 0
		}
		for _, c := range text[start : end+1] {
			r.state = d.step(r.state, c)
		}
		if text = text[end+1:]; r.quoted > d.maxQuoted {
			return r, false
		}
	}
	return r, true
}

// stateAt returns the state of a reader that has begun at first and come to offset.
func (d dialect) stateAt(file textin.File, first, offset int64) (state, error) {
	for back := int64(textin.HeadBytes); ; back = max(2*back, int64(d.maxQuoted)+textin.HeadBytes) {
		readings := []reading{{state: atRow}}
		if offset-back > first && d.hasQuotes {
			readings = []reading{{state: atRow}, {state: inText}, {state: afterQuote}, {state: inQuotes}, {state: afterBackslash}}
		} else if offset-back > first {
			back = 1
		}
		readings, err := d.followFile(file, readings, max(first, offset-back), offset)
		switch {
		case err != nil:
			return 0, err
		case len(readings) == 0:
			return 0, file.Fault(offset, d.errUnclosed("before here"))
		case !slices.ContainsFunc(readings, func(r reading) bool { return r.state != readings[0].state }):
			return readings[0].state, nil
		}
	}
}

func (d dialect) followFile(file textin.File, readings []reading, from, to int64) ([]reading, error) {
	file.Size = to
	w, err := file.Open(from, true)
	if err != nil {
		return nil, err
	}
	defer w.Close() //nolint:errcheck // It was only read.
	for !w.AtEnd {
		if err := w.Extend(); err != nil {
			return nil, err
		}
		possible := readings[:0]
		for _, r := range readings {
			if r, isPossible := d.follow(r, w.Text); isPossible {
				possible = append(possible, r)
			}
		}
		readings = possible
		w.Advance(len(w.Text))
	}
	return readings, nil
}

// passRow moves a window, at whose start a reader has the given state, to the next row, or to end.
func (d dialect) passRow(w *textin.Window, s state, end int64) error {
	for s != atRow && w.Offset < end && (len(w.Text) > 0 || !w.AtEnd) {
		if len(w.Text) > 0 {
			s = d.step(s, w.Text[0])
			w.Advance(1)
		} else if err := w.Extend(); err != nil {
			return err
		}
	}
	return nil
}

func (d dialect) errUnclosed(where string) error {
	return textin.Syntax(fmt.Sprintf("a quote %s is not closed within %d bytes; raise %s or, if quotes are only text, set %s=none",
		where, d.maxQuoted, setting.CSVQuotedBytes, setting.CSVQuotes))
}
