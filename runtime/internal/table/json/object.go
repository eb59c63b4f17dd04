package json

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table/textin"
)

// maxKeys bounds the keys that one object's decoder remembers, and those that a guess may have.
const maxKeys = 4096

// An object reads JSON objects into a Struct.
type object struct {
	wanted   []column.Field
	row      *column.Type
	decoders []decoder
	// converters read the text of a value. A field with parts has none.
	converters []textin.Converter
	// isWhole says that every key must have a field, lest data be lost.
	isWhole bool
	known   map[string]*member
	// first comes before the first member of an object.
	first member
	// filledBy holds the member that has given each field its value in the current object.
	filledBy []*member
	spans    [maxSpans]span
}

// A member is a key that has been seen.
type member struct {
	name string
	// field is -1 if none is wanted. Of two members for one field, the lower rank counts.
	field, rank int
	// next is the member that last followed this one, and lead the text between its value and
	// this one's. Most objects repeat both, which spares reading and looking up their keys.
	next *member
	lead []byte
}

func (c compiler) object(wanted []column.Field, seen *shape, isWhole bool) (*column.Type, decoder) {
	o := &object{
		wanted: wanted, row: &column.Type{Kind: column.Struct}, isWhole: isWhole,
		known: map[string]*member{}, filledBy: make([]*member, len(wanted)),
	}
	for _, field := range wanted {
		t, decode := c.compile(field.Type, seen.member(field))
		t.Nullable = t.Nullable || field.Optional
		o.row.Fields = append(o.row.Fields, column.Field{Name: field.Name, Type: t, Optional: field.HasDefault})
		_, convert := c.converter(field.Type, seen.member(field))
		o.decoders, o.converters = append(o.decoders, decode), append(o.converters, convert)
	}
	return o.row, o.decode
}

func (o *object) decode(l *lexer, v *column.Vector) error {
	if l.peek() != '{' {
		return misfit(l, "object")
	}
	clear(o.filledBy)
	for m := &o.first; ; {
		var err error
		if m, err = o.readPlain(l, v, m); err != nil {
			return err
		}
		if m.next != nil && bytes.HasPrefix(l.text[l.at:], m.lead) {
			l.at += len(m.lead)
		} else if more, err := o.readKey(l, m); err != nil {
			return err
		} else if !more {
			return o.finish(v)
		}
		if m = m.next; m.field < 0 {
			err = l.skip(0)
		} else {
			err = o.fill(l, v, m)
		}
		if err != nil {
			return underKey(m.name, err)
		}
	}
}

// readKey passes the end of the object, or else the next key, which it notes as following m.
func (o *object) readKey(l *lexer, m *member) (more bool, err error) {
	start := l.at
	if m == &o.first {
		more = l.enter('}')
	} else {
		more, err = l.another('}')
	}
	if !more {
		return false, err
	}
	name, err := l.key()
	if err != nil {
		return false, err
	}
	next := o.known[string(name)]
	if next == nil {
		if next, err = o.match(string(name)); err != nil {
			return false, err
		}
	}
	m.next, m.lead = next, slices.Grow(append(m.lead[:0], l.text[start:l.at]...), leadSlack)
	return true, nil
}

func (o *object) match(name string) (*member, error) {
	matches, err := column.Match([]string{name}, o.wanted)
	if err != nil {
		return nil, err
	}
	m := &member{name: name, field: matches[0]}
	switch {
	case m.field < 0 && o.isWhole:
		return nil, textin.Unforeseen(fmt.Errorf("it has the key %.50q", name))
	case m.field < 0 || o.wanted[m.field].Name == name:
	case slices.Contains(o.wanted[m.field].Aliases, name):
		m.rank = 1
	default:
		m.rank = 2
	}
	if len(o.known) >= maxKeys {
		clear(o.known)
		o.first.next = nil
	}
	o.known[name] = m
	return m, nil
}

func (o *object) fill(l *lexer, v *column.Vector, m *member) error {
	child := v.Children[m.field]
	switch earlier := o.filledBy[m.field]; {
	case earlier == nil:
	case earlier.rank < m.rank:
		return l.skip(0)
	case earlier.rank > m.rank:
		child.Truncate(v.Len)
	case earlier.name == m.name:
		return errors.New("the object has it twice")
	default:
		return fmt.Errorf("field %s could also be %q: give it an avro tag", o.wanted[m.field].Name, earlier.name)
	}
	o.filledBy[m.field] = m
	return o.decoders[m.field](l, child)
}

func (o *object) finish(v *column.Vector) error {
	for i, m := range o.filledBy {
		if m != nil {
			continue
		}
		field := o.row.Fields[i]
		if !field.Type.Nullable {
			return fmt.Errorf(`there is no key for field %q: name it with a tag such as avro:"name", or make the field a pointer`, field.Name)
		}
		v.Children[i].AppendNull(field.Type)
	}
	v.EndValue()
	return nil
}
