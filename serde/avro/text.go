package avro

import (
	"math"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/internal/data/decimal"
	"github.com/howdah/howdah/internal/data/javatext"
)

// A style is one of the ways in which Java prints a datum.
type style uint8

const (
	// jsonStyle is Avro's JSON encoding, as JsonEncoder writes it.
	jsonStyle style = iota
	// genericStyle is GenericData.toString: spaced, with unions unwrapped and a fixed as numbers.
	genericStyle
	// bareStyle is a datum's own toString: genericStyle within records, and unquoted outside them.
	bareStyle
)

func (w *walker) appendText(dst []byte, record Record, s style) ([]byte, error) {
	w.reader.Reset(record.bytes())
	longer := w.text(dst, record.schema.root, s)
	if err := w.reader.Err(); err != nil {
		return dst, err
	}
	return longer, nil
}

func (w *walker) text(dst []byte, n *schema.Node, s style) []byte {
	r := &w.reader
	switch n.Kind {
	case schema.Null:
		return append(dst, "null"...)
	case schema.Boolean:
		return strconv.AppendBool(dst, r.Bool())
	case schema.Int, schema.Long:
		return strconv.AppendInt(dst, r.Long(), 10)
	case schema.Float:
		return s.appendFloat(dst, float64(r.Float()), 32)
	case schema.Double:
		return s.appendFloat(dst, r.Double(), 64)
	case schema.String:
		return s.appendString(dst, r.Text())
	case schema.Bytes:
		if isExact(n) {
			return decimal.Append(dst, r.Decimal(n, datum.ScaleOf(n)))
		}
		return s.appendBytes(dst, r.Bytes())
	case schema.Fixed:
		return s.appendFixed(dst, r.Fixed(n.Size))
	case schema.Enum:
		if index := r.Index(len(n.Symbols)); index >= 0 {
			return s.appendString(dst, n.Symbols[index])
		}
	case schema.Union:
		index := r.Index(len(n.Branches))
		if index < 0 {
			break
		}
		branch := n.Branches[index]
		if s != jsonStyle || branch.Kind == schema.Null {
			return w.text(dst, branch, s)
		}
		return append(w.text(s.appendKey(append(dst, '{'), 0, branch.Label()), branch, s), '}')
	case schema.Array:
		dst = append(dst, '[')
		r.Items(n.Items.Empty, func(i int) { dst = w.text(s.appendComma(dst, i), n.Items, s) })
		return append(dst, ']')
	case schema.Map:
		dst = append(dst, '{')
		r.Items(false, func(i int) { dst = w.text(s.appendKey(dst, i, r.Text()), n.Items, s) })
		return append(dst, '}')
	case schema.Record:
		if !w.enter(n) {
			break
		}
		s, dst = min(s, genericStyle), append(dst, '{')
		for i := range n.Fields {
			dst = w.text(s.appendKey(dst, i, n.Fields[i].Name), n.Fields[i].Type, s)
		}
		r.Leave()
		return append(dst, '}')
	}
	return dst
}

// appendComma comes before the item with the given index.
func (s style) appendComma(dst []byte, index int) []byte {
	switch {
	case index == 0:
		return dst
	case s == jsonStyle:
		return append(dst, ',')
	default:
		return append(dst, ", "...)
	}
}

var keyEnds = [...]string{jsonStyle: ":", genericStyle: ": ", bareStyle: "="}

func (s style) appendKey(dst []byte, index int, key string) []byte {
	return append(s.appendString(s.appendComma(dst, index), key), keyEnds[s]...)
}

func (s style) appendFloat(dst []byte, f float64, bitSize int) []byte {
	if s != bareStyle && (math.IsNaN(f) || math.IsInf(f, 0)) {
		return append(javatext.AppendFloat(append(dst, '"'), f, bitSize), '"')
	}
	return javatext.AppendFloat(dst, f, bitSize)
}

func (s style) appendFixed(dst, b []byte) []byte {
	if s == jsonStyle {
		return s.appendBytes(dst, b)
	}
	dst = append(dst, '[')
	for i, c := range b {
		dst = strconv.AppendInt(s.appendComma(dst, i), int64(int8(c)), 10)
	}
	return append(dst, ']')
}

// appendBytes prints each byte as the character with its number.
func (s style) appendBytes(dst, b []byte) []byte {
	dst = append(dst, '"')
	for _, c := range b {
		dst = s.appendEscaped(dst, rune(c))
	}
	return append(dst, '"')
}

func (s style) appendString(dst []byte, text string) []byte {
	if s == bareStyle {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	for {
		plain := 0
		for plain < len(text) && ' ' <= text[plain] && text[plain] < 0x7f && text[plain] != '"' && text[plain] != '\\' {
			plain++
		}
		if dst, text = append(dst, text[:plain]...), text[plain:]; text == "" {
			return append(dst, '"')
		}
		c, size := javatext.DecodeRune(text)
		dst, text = s.appendEscaped(dst, c), text[size:]
	}
}

var shortEscapes = [...]byte{'\b': 'b', '\t': 't', '\n': 'n', '\f': 'f', '\r': 'r', '"': '"', '\\': '\\'}

func (s style) appendEscaped(dst []byte, c rune) []byte {
	switch {
	case int(c) < len(shortEscapes) && shortEscapes[c] != 0:
		return append(dst, '\\', shortEscapes[c])
	case c < ' ', s != jsonStyle && (0x7f <= c && c <= 0x9f || 0x2000 <= c && c <= 0x20ff):
		return appendCodeUnit(dst, c)
	case s == jsonStyle && c > 0xffff:
		high, low := utf16.EncodeRune(c)
		return appendCodeUnit(appendCodeUnit(dst, high), low)
	default:
		return utf8.AppendRune(dst, c)
	}
}

func appendCodeUnit(dst []byte, c rune) []byte {
	const hex = "0123456789ABCDEF"
	return append(dst, '\\', 'u', hex[c>>12], hex[c>>8&15], hex[c>>4&15], hex[c&15])
}
