package parquet

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/howdah/howdah/internal/data/column"
)

// maxDepth bounds the nesting of a schema, and so keeps a level within a byte.
const maxDepth = 200

// levels say where in a leaf's repetition and definition levels a field's values are.
type levels struct {
	// An entry starts a value if it repeats at repetition or less, and is defined to at least
	// slot. The value is not null if it is defined to at least present.
	repetition, slot, present uint32
}

func (l levels) optional() levels { return levels{l.repetition, l.slot, l.present + 1} }

// items returns the levels of the items of a list that has these.
func (l levels) items() levels { return levels{l.repetition + 1, l.present + 1, l.present + 1} }

// A node is a field as the type model sees it, without Parquet's wrappers around lists and maps.
type node struct {
	name string
	typ  *column.Type
	levels
	children []*node
	// leaf is the first at or below the node.
	leaf *leaf
}

// A leaf is a field that has column chunks.
type leaf struct {
	*element
	levels
	parent *group
	// index is its place among the chunks of a row group.
	index int
	typ   *column.Type
	// width is the size of a decoded value, or 0 if each has its own.
	width    int
	calendar *calendarMarks
}

// A group is an element with those below it.
type group struct {
	*element
	parent *group
	fields []*group
}

func (l *leaf) path() string {
	names := []string{l.name}
	for g := l.parent; g.parent != nil; g = g.parent {
		names = append(names, g.name)
	}
	slices.Reverse(names)
	return strings.Join(names, ".")
}

type schemaReader struct {
	elements []element
	calendar *calendarMarks
	leaves   int
	err      error
}

// readSchema returns the row's struct, and the number of its leaves.
func readSchema(f *footer) (root *node, leaves int, err error) {
	s := schemaReader{elements: f.schema, calendar: &f.calendar}
	top := s.nest(nil, 0)
	if len(s.elements) > 0 {
		s.fail(errors.New("some fields belong to no group"))
	}
	root = s.structOf(top, levels{})
	return root, s.leaves, s.err
}

func (s *schemaReader) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// nest takes an element and those below it. It leaves out groups that hold no leaf.
func (s *schemaReader) nest(parent *group, depth int) *group {
	g := &group{element: &s.elements[0], parent: parent}
	s.elements = s.elements[1:]
	for left := g.children; left > 0 && s.err == nil; left-- {
		switch {
		case len(s.elements) == 0:
			s.fail(fmt.Errorf("the group %q lacks some of its %d fields", g.name, g.children))
		case depth == maxDepth:
			s.fail(fmt.Errorf("it is nested over %d deep", maxDepth))
		default:
			if field := s.nest(g, depth+1); field.isLeaf || len(field.fields) > 0 {
				g.fields = append(g.fields, field)
			}
		}
	}
	return g
}

func newParent(kind column.Kind, at levels, children ...*node) *node {
	n := &node{typ: &column.Type{Kind: kind}, levels: at, children: children}
	for _, child := range children {
		n.typ.Fields = append(n.typ.Fields, column.Field{Name: child.name, Type: child.typ})
	}
	if len(children) > 0 {
		n.leaf = children[0].leaf
	}
	return n
}

func (n *node) named(name string) *node {
	n.name = name
	return n
}

func newList(at levels, item *node) *node { return newParent(column.List, at, item.named("element")) }

// field takes a repeated field, outside a list or map, for a list that is never null.
func (s *schemaReader) field(g *group, at levels) (n *node) {
	switch g.occurs {
	case required:
		n = s.value(g, at)
	case optional:
		n = s.value(g, at.optional())
		n.typ.Nullable = true
	default:
		if g.occurs != repeated {
			s.fail(fmt.Errorf("the field %q has the unknown repetition %d", g.name, g.occurs))
		}
		n = newList(at, s.value(g, at.items()))
	}
	return n.named(g.name)
}

// value returns the node for one occurrence of a field.
func (s *schemaReader) value(g *group, at levels) *node {
	if g.isLeaf {
		return s.leafOf(g, at)
	}
	entry := g.fields[0]
	switch wraps := len(g.fields) == 1 && entry.occurs == repeated; {
	case wraps && g.logical == logicalMap && len(entry.fields) == 2:
		key, value := s.field(entry.fields[0], at.items()), s.field(entry.fields[1], at.items())
		// Presto and Hive once declared keys optional, though none is null.
		key.typ.Nullable = false
		return newParent(column.Map, at, key.named("key"), value.named("value"))
	case wraps && g.logical == logicalMap && len(entry.fields) == 1:
		return newList(at, s.field(entry.fields[0], at.items()))
	case wraps && g.logical == logicalList:
		// In the older layouts, the repeated field is itself the item.
		if len(entry.fields) != 1 || entry.fields[0].occurs == repeated || entry.name == "array" || entry.name == g.name+"_tuple" {
			return newList(at, s.value(entry, at.items()))
		}
		return newList(at, s.field(entry.fields[0], at.items()))
	}
	return s.structOf(g, at)
}

func (s *schemaReader) structOf(g *group, at levels) *node {
	children := make([]*node, len(g.fields))
	for i, field := range g.fields {
		children[i] = s.field(field, at)
	}
	return newParent(column.Struct, at, children...)
}

func (s *schemaReader) leafOf(g *group, at levels) *node {
	typ, err := g.leafType()
	l := &leaf{element: g.element, levels: at, parent: g.parent, index: s.leaves, typ: &typ, calendar: s.calendar}
	if s.leaves++; err == nil {
		l.width = g.width()
	} else if s.err == nil {
		s.fail(fmt.Errorf("column %q: %w", l.path(), err))
	}
	return &node{typ: l.typ, levels: at, leaf: l}
}
