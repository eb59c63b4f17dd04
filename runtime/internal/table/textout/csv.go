package textout

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table"
)

// CSV writes a header and rows, quoted as in RFC 4180 and ended by line feeds. A null is an empty
// cell, and an empty string is "". A list, map or struct is a cell of JSON.
type CSV struct{}

// Extension is ".csv", and then the codec's.
func (CSV) Extension(settings formats.Settings) (string, error) {
	if _, err := setting.CSVEscapeFormulas.Get(settings); err != nil {
		return "", err
	}
	return extension(".csv", settings)
}

// Create starts a file. One without columns has no header either.
func (CSV) Create(w io.Writer, row *column.Type, settings formats.Settings) (table.Writer, error) {
	escapeFormulas, err := setting.CSVEscapeFormulas.Get(settings)
	if err != nil {
		return nil, err
	}
	style := &csvStyle{escapeFormulas: escapeFormulas}
	var header []byte
	for _, field := range row.Fields {
		header = append(style.appendText(header, []byte(field.Name)), ',')
	}
	if len(header) > 0 {
		header[len(header)-1] = '\n'
	}
	cells := forFields(row, style.cell)
	// Readers pass over a row that has only separators. So one cell of it gets quotes: if possible, one in which they still mean null.
	quoted := max(0, slices.IndexFunc(row.Fields, func(f column.Field) bool {
		return f.Type.Kind != column.String && f.Type.Kind != column.Bytes && f.Type.Kind != column.Union
	}))
	return newWriter(w, settings, header, func(dst []byte, v *column.Vector, i int) []byte {
		start := len(dst)
		for n, cell := range cells {
			if n > 0 {
				dst = append(dst, ',')
			}
			dst = cell(dst, v.Children[n], i)
		}
		if len(dst)-start < max(1, len(cells)) {
			dst = slices.Insert(dst, start+quoted, '"', '"')
		}
		return dst
	})
}

type csvStyle struct {
	escapeFormulas bool
	scratch        []byte
}

func (s *csvStyle) cell(t *column.Type) Appender {
	value := Scalar(t)
	switch t.Kind {
	case column.Null, column.Union:
		value = unwrap(t, s.cell, "")
	case column.String:
		value = func(dst []byte, v *column.Vector, i int) []byte { return s.appendText(dst, v.BytesAt(i)) }
	case column.List, column.Map, column.Struct:
		value = s.asText(AppendJSON(t))
	case column.Bytes:
		value = s.asText(value)
	}
	return func(dst []byte, v *column.Vector, i int) []byte {
		if v.IsNull(i) {
			return dst
		}
		return value(dst, v, i)
	}
}

func (s *csvStyle) asText(render Appender) Appender {
	return func(dst []byte, v *column.Vector, i int) []byte {
		s.scratch = render(s.scratch[:0], v, i)
		return s.appendText(dst, s.scratch)
	}
}

// needsQuotes has the other usual separators too, for the sake of readers that guess which it is.
var needsQuotes = [256]bool{',': true, '"': true, '\n': true, '\r': true, '\t': true, ';': true, '|': true}

func (s *csvStyle) appendText(dst, text []byte) []byte {
	quote := len(text) == 0 || text[0] == ' ' || text[len(text)-1] == ' ' || bytes.HasPrefix(text, []byte("\ufeff"))
	for _, b := range text {
		quote = quote || needsQuotes[b]
	}
	escape := s.escapeFormulas && isFormula(text)
	if !quote && !escape {
		return append(dst, text...)
	}
	if dst = append(dst, '"'); escape {
		dst = append(dst, '\'')
	}
	for part := range bytes.SplitAfterSeq(text, []byte{'"'}) {
		dst = append(append(dst, part...), '"')
	}
	return dst
}

// isFormula reports whether a spreadsheet might evaluate the text.
func isFormula(text []byte) bool {
	for _, r := range string(text) {
		if r != ' ' {
			return strings.ContainsRune("=+-@\t\r\n＝＋－＠", r)
		}
	}
	return false
}
