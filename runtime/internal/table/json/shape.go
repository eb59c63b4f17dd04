package json

import (
	"slices"

	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table/textin"
)

// A shape sums up the values that a file's head has in one place. A nil one has seen none. Values
// of several kinds are kept as text.
type shape struct {
	objects, arrays, scalars bool
	// excluded holds the types that some scalar did not fit.
	excluded textin.Guess
	names    []string
	members  map[string]*shape
	items    *shape
}

func (s *shape) isObject() bool {
	return s != nil && s.objects && !s.arrays && !s.scalars && 0 < len(s.names) && len(s.names) < maxKeys
}

func (s *shape) isArray() bool { return s != nil && s.arrays && !s.objects && !s.scalars }

func (s *shape) guess() textin.Guess {
	if s == nil || s.objects || s.arrays {
		return 0
	}
	return textin.Anything &^ s.excluded
}

func (s *shape) item() *shape {
	if s == nil {
		return nil
	}
	return s.items
}

func (s *shape) fields() (fields []column.Field) {
	for _, name := range s.names {
		fields = append(fields, column.Field{Name: name})
	}
	return fields
}

func (s *shape) member(field column.Field) *shape {
	if s == nil {
		return nil
	}
	if exact := s.members[field.Name]; exact != nil {
		return exact
	}
	matches, _ := column.Match(s.names, []column.Field{field})
	if i := slices.Index(matches, 0); i >= 0 {
		return s.members[s.names[i]]
	}
	return nil
}

// observe adds a value whose syntax has been checked.
func (s *shape) observe(l *lexer, style *textin.Style, guesses bool) {
	switch l.peek() {
	case '{':
		s.objects = true
		_ = l.each(func(key []byte) error {
			s.child(string(key)).observe(l, style, guesses)
			return nil
		})
	case '[':
		if s.arrays = true; s.items == nil {
			s.items = new(shape)
		}
		_ = l.each(func([]byte) error {
			s.items.observe(l, style, guesses)
			return nil
		})
	case '"':
		text, _ := l.string()
		style.Observe(&column.Type{Kind: column.Timestamp}, text)
		if s.scalars = true; guesses {
			s.excluded = ^style.Guess(^s.excluded&(textin.Date|textin.Timestamp), text)
		}
	default:
		if text, _ := l.bare(); string(text) != "null" {
			s.scalars, s.excluded = true, ^style.Guess(^s.excluded&textin.Anything, text)
		}
	}
}

func (s *shape) child(name string) *shape {
	child := s.members[name]
	if child == nil {
		if child = new(shape); len(s.names) < maxKeys {
			if s.members == nil {
				s.members = map[string]*shape{}
			}
			s.names, s.members[name] = append(s.names, name), child
		}
	}
	return child
}
