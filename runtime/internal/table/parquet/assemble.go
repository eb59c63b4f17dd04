package parquet

import (
	"errors"
	"slices"

	"github.com/howdah/howdah/internal/data/column"
)

var errNesting = errors.New("its levels do not agree with the columns beside it")

// A selection is a node that is read.
type selection struct {
	*node
	children []*selection
	out      *column.Vector
	// guide is a column below it, whose levels show its nulls and the lengths of its lists.
	guide *columnReader
}

// choose prepares to read the part of n that typ has.
func (r *reader) choose(n *node, typ *column.Type) *selection {
	s := &selection{node: n}
	switch {
	case len(n.children) == 0 && n.leaf != nil && n.typ.Kind != column.Null:
		s.guide = r.addColumn(n.leaf, false)
		s.out = s.guide.out
		return s
	case len(typ.Fields) == 0 && n != r.schema:
		s.guide = r.addColumn(n.leaf, true)
	}
	s.out = column.NewVector(&column.Type{Kind: typ.Kind})
	rest := n.children
	for _, field := range typ.Fields {
		rest = rest[slices.IndexFunc(rest, func(child *node) bool { return child.name == field.Name }):]
		child := r.choose(rest[0], field.Type)
		s.children, s.out.Children, rest = append(s.children, child), append(s.out.Children, child.out), rest[1:]
		s.guide = s.children[0].guide
	}
	return s
}

func (r *reader) addColumn(l *leaf, levelsOnly bool) *columnReader {
	c := &columnReader{out: column.NewVector(l.typ)}
	c.leaf, c.shared, c.levelsOnly = l, &r.shared, levelsOnly
	r.columns = append(r.columns, c)
	return c
}

// assemble finishes the vector, which must have length values, once its columns have been read. It
// returns the column that is at fault.
func (s *selection) assemble(length int) (*columnReader, error) {
	out, kind := s.out, s.typ.Kind
	if out != s.guide.out {
		out.Len, out.Nulls = length, out.Nulls[:0]
		switch {
		case kind == column.List || kind == column.Map:
			if !s.findItems() {
				return s.guide, errLevels
			}
		case kind == column.Null:
			out.Nulls = append(out.Nulls, slices.Repeat([]bool{true}, length)...)
		case len(s.guide.definitions) > 0 && s.typ.Nullable:
			s.findNulls()
		}
	}
	if out.Len != length {
		return s.guide, errNesting
	}
	if kind == column.List || kind == column.Map {
		length = int(out.Offsets[length])
	}
	for _, child := range s.children {
		if at, err := child.assemble(length); err != nil {
			return at, err
		}
	}
	if kind == column.Map && s.children[0].hasNull() {
		return s.guide, errors.New("a map has a null key")
	}
	return nil, nil
}

func (s *selection) findNulls() {
	out, repetitions := s.out, s.guide.repetitions
	for i, level := range s.guide.definitions {
		if level >= s.slot && (len(repetitions) == 0 || repetitions[i] <= s.repetition) {
			out.Nulls = append(out.Nulls, level < s.present)
		}
	}
	if out.Len = len(out.Nulls); !slices.Contains(out.Nulls, true) {
		out.Nulls = out.Nulls[:0]
	}
}

// hasNull is for a node in a list.
func (s *selection) hasNull() bool {
	return s.present > s.slot && slices.ContainsFunc(s.guide.definitions, func(level uint32) bool {
		return s.slot <= level && level < s.present
	})
}

// findItems reports whether the levels make sense: no entry may add to a list that has no items.
func (s *selection) findItems() bool {
	if s.typ.Nullable {
		s.findNulls()
	}
	offsets, items, open := s.out.Offsets[:0], uint32(0), false
	definitions := s.guide.definitions[:len(s.guide.repetitions)]
	for i, repetition := range s.guide.repetitions {
		isItem := definitions[i] > s.present
		if repetition <= s.repetition {
			if open = isItem; definitions[i] >= s.slot {
				offsets = append(offsets, items)
			}
		} else if !open || !isItem {
			return false
		}
		if isItem && repetition <= s.repetition+1 {
			items++
		}
	}
	s.out.Len, s.out.Offsets = len(offsets), append(offsets, items)
	return true
}
