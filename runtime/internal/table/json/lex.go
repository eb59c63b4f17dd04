package json

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// maxDepth is how deep values may nest.
const maxDepth = 1000

// A lexer walks through one JSON text. A method that fails leaves at where the fault is.
type lexer struct {
	text    []byte
	at      int
	scratch []byte
}

// peek passes white space, and returns the next byte, or 0 at the end.
func (l *lexer) peek() byte {
	for ; l.at < len(l.text); l.at++ {
		if c := l.text[l.at]; c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
	return 0
}

// A syntaxError is text that is no JSON, as opposed to a value that does not fit.
type syntaxError struct{ want, found string }

func (e syntaxError) Error() string {
	return "it is not JSON: want " + e.want + ", but found " + e.found
}

func (l *lexer) want(what string) error {
	if l.at >= len(l.text) {
		return syntaxError{what, "the end"}
	}
	return syntaxError{what, fmt.Sprintf("%.20q", l.text[l.at:min(len(l.text), l.at+80)])}
}

// quoted passes a string, and returns what lies between its quotes.
func (l *lexer) quoted() (raw []byte, hasEscapes bool, err error) {
	text, start := l.text, l.at+1
	for i := start; i < len(text); i++ {
		for ; i+8 < len(text); i += 8 {
			if stops := stringStops(binary.LittleEndian.Uint64(text[i:])); stops != 0 {
				i += bits.TrailingZeros64(stops) / 8
				break
			}
		}
		switch c := text[i]; {
		case c == '"':
			l.at = i + 1
			return text[start:i], hasEscapes, nil
		case c == '\\':
			_, size := unescape(text[i:])
			if l.at = i; size == 0 {
				return nil, false, l.want("an escape")
			}
			i, hasEscapes = i+size-1, true
		case c < ' ':
			l.at = i
			return nil, false, l.want("the end of a string")
		}
	}
	l.at = len(text)
	return nil, false, l.want("the end of a string")
}

var escapes = [256]rune{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unescape reads the escape that starts text. Its size is 0 if there is none.
func unescape(text []byte) (r rune, size int) {
	switch {
	case len(text) < 2 || text[0] != '\\':
	case escapes[text[1]] != 0:
		return escapes[text[1]], 2
	case text[1] == 'u' && len(text) >= 6:
		if code, err := strconv.ParseUint(string(text[2:6]), 16, 16); err == nil {
			return rune(code), 6
		}
	}
	return 0, 0
}

// string passes a string, and returns its value, valid until the next call.
func (l *lexer) string() ([]byte, error) {
	raw, hasEscapes, err := l.quoted()
	if !hasEscapes {
		return raw, err
	}
	l.scratch = l.scratch[:0]
	for i := 0; i < len(raw); {
		r, size := unescape(raw[i:])
		if size == 0 {
			l.scratch, i = append(l.scratch, raw[i]), i+1
			continue
		}
		if low, _ := unescape(raw[i+size:]); utf16.DecodeRune(r, low) != utf8.RuneError {
			r, size = utf16.DecodeRune(r, low), 2*size
		}
		l.scratch, i = utf8.AppendRune(l.scratch, r), i+size
	}
	return l.scratch, nil
}

func passDigits(text []byte, i int) int {
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return i
}

// words has Python's three beside the standard's.
var words = []string{"null", "true", "false", "NaN", "Infinity", "-Infinity"}

// bare passes a number or a word, and returns it.
func (l *lexer) bare() ([]byte, error) {
	text, start := l.text, l.at
	first := start
	if first < len(text) && text[first] == '-' {
		first++
	}
	end := passDigits(text, first)
	if end == first {
		for _, word := range words {
			if end = start + len(word); end <= len(text) && string(text[start:end]) == word {
				l.at = end
				return text[start:end], nil
			}
		}
		return nil, l.want("a value")
	}
	if end+1 < len(text) && text[end] == '.' && text[end+1]-'0' <= 9 {
		end = passDigits(text, end+2)
	}
	if end+1 < len(text) && text[end]|0x20 == 'e' {
		if first = end + 1; text[first] == '-' || text[first] == '+' {
			first++
		}
		if last := passDigits(text, first); last > first {
			end = last
		}
	}
	l.at = end
	return text[start:end], nil
}

// enter passes an opening bracket, and reports whether an item follows.
func (l *lexer) enter(closing byte) bool {
	if l.at++; l.peek() == closing {
		l.at++
		return false
	}
	return true
}

// another passes what follows an item, and reports whether that was a comma.
func (l *lexer) another(closing byte) (bool, error) {
	c := l.peek()
	if c != ',' && c != closing {
		return false, l.want("a comma or " + string(closing))
	}
	l.at++
	return c == ',', nil
}

// key passes a key and its colon, and returns it as string does.
func (l *lexer) key() ([]byte, error) {
	if l.peek() != '"' {
		return nil, l.want("a key")
	}
	name, err := l.string()
	if err == nil && l.peek() != ':' {
		return nil, l.want("a colon")
	}
	if err == nil {
		l.at++
	}
	return name, err
}

// each passes an object or an array, and calls visit in front of each value. An array's have no keys.
func (l *lexer) each(visit func(key []byte) error) (err error) {
	closing := l.text[l.at] + ']' - '['
	for more := l.enter(closing); more && err == nil; {
		var key []byte
		if closing == '}' {
			key, err = l.key()
		}
		if err == nil {
			err = visit(key)
		}
		if err == nil {
			more, err = l.another(closing)
		}
	}
	return err
}

// skip passes one value, and checks its syntax.
func (l *lexer) skip(depth int) (err error) {
	switch c := l.peek(); {
	case c == '"':
		_, _, err = l.quoted()
	case c != '{' && c != '[':
		_, err = l.bare()
	case depth >= maxDepth:
		err = l.want(fmt.Sprintf("at most %d levels of nesting", maxDepth))
	default:
		err = l.each(func([]byte) error { return l.skip(depth + 1) })
	}
	return err
}
