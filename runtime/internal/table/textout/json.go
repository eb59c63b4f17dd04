package textout

import (
	"fmt"
	"io"
	"math"
	"unicode"
	"unicode/utf8"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table"
)

// JSON writes each row as an object on a line.
type JSON struct{}

// Extension is ".json", and then the codec's.
func (JSON) Extension(settings formats.Settings) (string, error) { return extension(".json", settings) }

// Create starts a file.
func (JSON) Create(w io.Writer, row *column.Type, settings formats.Settings) (table.Writer, error) {
	return newWriter(w, settings, nil, AppendJSON(row))
}

// AppendJSON returns what renders values of a type as JSON, on one line and with no control
// characters. The floats that JSON lacks become the strings "NaN", "Infinity" and "-Infinity". A
// union is its branch, and a map an object whose keys are the text of its own.
func AppendJSON(t *column.Type) Appender {
	value := jsonValue(t)
	return func(dst []byte, v *column.Vector, i int) []byte {
		if v.IsNull(i) {
			return append(dst, "null"...)
		}
		return value(dst, v, i)
	}
}

func jsonValue(t *column.Type) Appender {
	bare := Scalar(t)
	quoted := func(dst []byte, v *column.Vector, i int) []byte { return append(bare(append(dst, '"'), v, i), '"') }
	switch t.Kind {
	case column.Null, column.Union:
		return unwrap(t, AppendJSON, "null")
	case column.Bool, column.Int, column.Decimal:
		return bare
	case column.Float:
		return func(dst []byte, v *column.Vector, i int) []byte {
			if f := v.Floats[i]; math.IsNaN(f) || math.IsInf(f, 0) {
				return quoted(dst, v, i)
			}
			return bare(dst, v, i)
		}
	case column.String:
		return func(dst []byte, v *column.Vector, i int) []byte { return appendString(dst, v.BytesAt(i)) }
	case column.List:
		item := AppendJSON(t.Fields[0].Type)
		return jsonItems("[]", func(dst []byte, v *column.Vector, i int) []byte { return item(dst, v.Children[0], i) })
	case column.Map:
		key, value := AppendJSON(t.Fields[0].Type), AppendJSON(t.Fields[1].Type)
		return jsonItems("{}", func(dst []byte, v *column.Vector, i int) []byte {
			start := len(dst)
			if dst = key(dst, v.Children[0], i); dst[start] != '"' {
				dst = append(dst[:start], appendString(dst[len(dst):], dst[start:])...)
			}
			return value(append(dst, ':'), v.Children[1], i)
		})
	case column.Struct:
		return jsonObject(t)
	}
	return quoted
}

// unwrap renders the branch of a union that is not null, or else gives the text for null.
func unwrap(t *column.Type, render func(*column.Type) Appender, null string) Appender {
	branches := forFields(t, render)
	return func(dst []byte, v *column.Vector, i int) []byte {
		for n, branch := range v.Children {
			if !branch.IsNull(i) {
				return branches[n](dst, branch, i)
			}
		}
		return append(dst, null...)
	}
}

func forFields(t *column.Type, render func(*column.Type) Appender) []Appender {
	all := make([]Appender, len(t.Fields))
	for n, field := range t.Fields {
		all[n] = render(field.Type)
	}
	return all
}

func jsonItems(brackets string, item Appender) Appender {
	return func(dst []byte, v *column.Vector, i int) []byte {
		dst = append(dst, brackets[0])
		for n := v.Offsets[i]; n < v.Offsets[i+1]; n++ {
			if n > v.Offsets[i] {
				dst = append(dst, ',')
			}
			dst = item(dst, v, int(n))
		}
		return append(dst, brackets[1])
	}
}

func jsonObject(t *column.Type) Appender {
	values, keys := forFields(t, AppendJSON), make([][]byte, len(t.Fields))
	for n, field := range t.Fields {
		if n > 0 {
			keys[n] = []byte{','}
		}
		keys[n] = append(appendString(keys[n], []byte(field.Name)), ':')
	}
	return func(dst []byte, v *column.Vector, i int) []byte {
		dst = append(dst, '{')
		for n, value := range values {
			dst = value(append(dst, keys[n]...), v.Children[n], i)
		}
		return append(dst, '}')
	}
}

var shortEscapes = map[rune]string{'"': `\"`, '\\': `\\`, '\n': `\n`, '\r': `\r`, '\t': `\t`}

// appendString replaces each byte that is not UTF-8 with U+FFFD, as encoding/json does.
func appendString(dst, text []byte) []byte {
	dst = append(dst, '"')
	start := 0
	for i := 0; i < len(text); {
		if b := text[i]; ' ' <= b && b <= '~' && b != '"' && b != '\\' {
			i++
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		if size == 1 || unicode.IsControl(r) || r == '\u2028' || r == '\u2029' {
			if dst = append(dst, text[start:i]...); shortEscapes[r] != "" {
				dst = append(dst, shortEscapes[r]...)
			} else {
				dst = fmt.Appendf(dst, `\u%04x`, r)
			}
			start = i + size
		}
		i += size
	}
	return append(append(dst, text[start:]...), '"')
}
