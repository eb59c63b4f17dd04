package json

import (
	"errors"
	"fmt"

	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table/textin"
)

// A decoder appends the value at which the lexer stands.
type decoder func(l *lexer, v *column.Vector) error

// A compiler makes the decoders of one file.
type compiler struct{ style *textin.Style }

// Cell returns the type and the converter for cells of text that each hold one JSON value.
func Cell(want *column.Type, style textin.Style) (*column.Type, textin.Converter) {
	style.UsePoint()
	t, decode := compiler{&style}.compile(want, nil)
	return t, whole(decode)
}

// whole makes a decoder take all of a text.
func whole(decode decoder) textin.Converter {
	l := new(lexer)
	return func(v *column.Vector, text []byte) error {
		l.text, l.at = text, 0
		if err := decode(l, v); err != nil {
			return err
		}
		if l.peek(); l.at < len(text) {
			return l.want("the end")
		}
		return nil
	}
}

// compile reads values as want or, where that is nil, as the file's head has shown them.
func (c compiler) compile(want *column.Type, seen *shape) (*column.Type, decoder) {
	t, decode := c.present(want, seen)
	t.Nullable = want == nil || want.Nullable
	return t, func(l *lexer, v *column.Vector) error {
		if l.peek() != 'n' {
			return decode(l, v)
		}
		if _, err := l.bare(); err != nil {
			return err
		}
		return appendNull(t, v)
	}
}

func appendNull(t *column.Type, v *column.Vector) error {
	if !t.Nullable {
		return textin.ErrNoValue
	}
	v.AppendNull(t)
	return nil
}

// present is compile for values that are not null.
func (c compiler) present(want *column.Type, seen *shape) (*column.Type, decoder) {
	switch t, convert := c.converter(want, seen); {
	case convert != nil:
		return scalar(t, convert)
	case want == nil && seen.isObject():
		return c.object(seen.fields(), seen, true)
	case want == nil:
		return c.list(nil, seen)
	case want.Kind == column.Struct:
		return c.object(want.Fields, seen, false)
	case want.Kind == column.List:
		return c.list(want.Fields[0].Type, seen)
	}
	return c.mapping(want)
}

// converter is present for the text of a value. It returns nil for values that have parts.
func (c compiler) converter(want *column.Type, seen *shape) (*column.Type, textin.Converter) {
	switch {
	case want == nil && !seen.isObject() && !seen.isArray():
		return c.style.Guessed(seen.guess())
	case want == nil || want.Kind == column.Struct || want.Kind == column.List || want.Kind == column.Map:
		return nil, nil
	}
	return c.style.Converter(want)
}

// scalar converts a value's text, whether or not it is in quotes. A string takes an object or an
// array as it is written.
func scalar(t *column.Type, convert textin.Converter) (*column.Type, decoder) {
	return t, func(l *lexer, v *column.Vector) (err error) {
		var text []byte
		switch start := l.at; l.peek() {
		case '"':
			if text, err = l.string(); err == nil && len(text) == 0 && !t.HasBytes() {
				return appendNull(t, v)
			}
		case '{', '[':
			err = l.skip(0)
			text = l.text[start:l.at]
		default:
			text, err = l.bare()
		}
		if err != nil {
			return err
		}
		return convert(v, text)
	}
}

// misfit passes a value that is not of the wanted kind.
func misfit(l *lexer, kind string) error {
	start := l.at
	if err := l.skip(0); err != nil {
		return err
	}
	return fmt.Errorf("%.50q is no %s", l.text[start:l.at], kind)
}

func (c compiler) list(want *column.Type, seen *shape) (*column.Type, decoder) {
	item, decode := c.compile(want, seen.item())
	return &column.Type{Kind: column.List, Fields: []column.Field{{Name: "element", Type: item}}}, func(l *lexer, v *column.Vector) error {
		if l.peek() != '[' {
			return misfit(l, "array")
		}
		err := l.each(func([]byte) error { return decode(l, v.Children[0]) })
		v.EndItems()
		return err
	}
}

func (c compiler) mapping(want *column.Type) (*column.Type, decoder) {
	wantedKey := want.Fields[0].Type
	if wantedKey == nil || wantedKey.Kind >= column.List {
		wantedKey = &column.Type{Kind: column.String}
	}
	key, convert := c.style.Converter(wantedKey)
	value, decode := c.compile(want.Fields[1].Type, nil)
	fields := []column.Field{{Name: "key", Type: key}, {Name: "value", Type: value}}
	return &column.Type{Kind: column.Map, Fields: fields}, func(l *lexer, v *column.Vector) error {
		if l.peek() != '{' {
			return misfit(l, "object")
		}
		err := l.each(func(name []byte) error {
			if err := convert(v.Children[0], name); err != nil {
				return err
			}
			return decode(l, v.Children[1])
		})
		v.EndItems()
		return err
	}
}

// underKey says where a value that does not fit is.
func underKey(name string, err error) error {
	if errors.As(err, new(syntaxError)) {
		return err
	}
	return fmt.Errorf("key %q: %w", name, err)
}
