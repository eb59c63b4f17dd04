package csv

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table/textin"
)

// rows finds and converts the rows that start between two offsets.
type rows struct {
	file       textin.File
	isVerbatim bool
	layout     *layout
	columns    []cellColumn
	start, end int64
	maxBytes   int

	window  *textin.Window
	scanner scanner
	// at is the place in the window of the next row.
	at int
}

// A cellColumn reads one cell of each row.
type cellColumn struct {
	index   int
	t       *column.Type
	convert textin.Converter
	// isText keeps spaces, and takes NULL for a word.
	isText bool
}

func (r *rows) Close() error { return r.window.Close() }

func (r *rows) open() (err error) {
	s := atRow
	if r.start = max(r.start, r.layout.first); r.start > r.layout.first {
		if s, err = r.layout.stateAt(r.file, r.layout.first, r.start); err != nil {
			return err
		}
	}
	w, err := r.file.Open(r.start, r.isVerbatim)
	if err != nil {
		return err
	}
	r.window, r.scanner.dialect = w, r.layout.dialect
	err = r.layout.passRow(w, s, r.end)
	r.scanner.reset(w.Text)
	return err
}

func (r *rows) Next() (text []byte, offset int64, err error) {
	if r.window == nil {
		if err := r.open(); err != nil {
			return nil, 0, err
		}
	}
	for w, s := r.window, &r.scanner; w.Offset+int64(r.at) < r.end && (r.at < len(w.Text) || !w.AtEnd); {
		start := r.at
		if start < len(w.Text) && w.Text[start] == '\n' {
			r.at++
			continue
		}
		end := s.scan(start)
		switch offset = w.Offset + int64(start); {
		case s.openQuote >= 0 && end-s.openQuote > s.maxQuoted:
			return nil, 0, r.file.Fault(w.Offset+int64(s.openQuote), s.errUnclosed("that opens here"))
		case s.openQuote >= 0 && w.AtEnd:
			return nil, 0, r.file.Fault(w.Offset+int64(s.openQuote), textin.Syntax(fmt.Sprintf(
				"a quote that opens here is never closed; if quotes are only text, set %s=none", setting.CSVQuotes)))
		case end-start > r.maxBytes:
			return nil, 0, r.file.Fault(offset, textin.TooLong(r.maxBytes))
		case end == len(w.Text) && !w.AtEnd:
			w.Advance(start)
			if err := w.Extend(); err != nil {
				return nil, 0, err
			}
			r.at = 0
			s.reset(w.Text)
		default:
			if r.at = end + 1; w.Text[start] > ' ' && w.Text[start] < 0x80 && w.Text[start] != s.separator || !s.isBlank(0) {
				return w.Text[start:end], offset, nil
			}
		}
	}
	return nil, 0, io.EOF
}

var errStrayText = errors.New("text follows a closing quote; double each quote within a quoted cell, or set " + setting.CSVQuotes.Key)

// fits checks the form of the scanner's row.
func (l *layout) fits(s *scanner) error {
	switch width := len(l.names); {
	case s.hasStrayText:
		return errStrayText
	case s.cells() == width || s.cells() > width && s.cells() <= width+l.spare && s.isBlank(width):
		return nil
	case s.cells() > width:
		return fmt.Errorf("the row has %d cells, not %d; a cell that holds %q needs quotes", s.cells(), width, l.separator)
	default:
		return fmt.Errorf("the row has %d cells, not %d", s.cells(), width)
	}
}

func (r *rows) Decode(v *column.Vector) error {
	if err := r.layout.fits(&r.scanner); err != nil {
		return err
	}
	for i := range r.columns {
		c := &r.columns[i]
		text, isQuoted := r.scanner.cell(c.index)
		if r.layout.isPadded && !isQuoted {
			text = bytes.Trim(text, " ")
		}
		if err := c.append(v.Children[i], text, isQuoted); err != nil {
			return fmt.Errorf("column %q: %w", r.layout.names[c.index], err)
		}
	}
	v.EndValue()
	return nil
}

func (c *cellColumn) append(v *column.Vector, text []byte, isQuoted bool) error {
	var isNull bool
	switch last := len(text) - 1; {
	case c.isText:
		isNull = last < 0 && !isQuoted && c.t.Nullable
	case last < 0 || text[0]-'0' > 9 || text[last]-'0' > 9:
		text = bytes.TrimSpace(text)
		isNull = textin.IsNull(text)
	}
	switch {
	case !isNull:
		return c.convert(v, text)
	case !c.t.Nullable:
		return textin.ErrNoValue
	}
	v.AppendNull(c.t)
	return nil
}
