package orc

import (
	"fmt"
	"slices"

	"github.com/howdah/howdah/internal/data/column"
)

const (
	maxColumns   = 100_000
	maxDepth     = 100
	maxPrecision = 38
	// hive11Scale is what ORC's C++ reader gives the decimals of Hive 0.11, whose type has no scale.
	hive11Scale = 6
	// wrapperID is the number of the struct that is put around a root of another kind.
	wrapperID = -1
)

// A kind is one of ORC's types, as a footer numbers them.
type kind uint64

const (
	booleanKind kind = iota
	byteKind
	shortKind
	intKind
	longKind
	floatKind
	doubleKind
	stringKind
	binaryKind
	timestampKind
	listKind
	mapKind
	structKind
	unionKind
	decimalKind
	dateKind
	varcharKind
	charKind
	instantKind
	geometryKind
	geographyKind
)

var typeOfKind = [...]column.Type{
	booleanKind:   {Kind: column.Bool},
	byteKind:      {Kind: column.Int, Bits: 8},
	shortKind:     {Kind: column.Int, Bits: 16},
	intKind:       {Kind: column.Int, Bits: 32},
	longKind:      {Kind: column.Int, Bits: 64},
	floatKind:     {Kind: column.Float, Bits: 32},
	doubleKind:    {Kind: column.Float, Bits: 64},
	stringKind:    {Kind: column.String},
	binaryKind:    {Kind: column.Bytes},
	timestampKind: {Kind: column.Timestamp, Unit: column.WideNanos, Local: true},
	listKind:      {Kind: column.List},
	mapKind:       {Kind: column.Map},
	structKind:    {Kind: column.Struct},
	unionKind:     {Kind: column.Union},
	decimalKind:   {Kind: column.Decimal},
	dateKind:      {Kind: column.Date},
	varcharKind:   {Kind: column.String},
	charKind:      {Kind: column.String},
	instantKind:   {Kind: column.Timestamp, Unit: column.WideNanos},
	geometryKind:  {Kind: column.Bytes},
	geographyKind: {Kind: column.Bytes},
}

// A node is a column of the file. It has a child for each of its type's fields.
type node struct {
	id       int
	kind     kind
	name     string
	typ      *column.Type
	children []*node
}

// A typeParser builds the tree from the footer's list of types, each of which precedes its children.
type typeParser struct {
	source   *source
	offset   int64
	messages [][]byte
	nextID   int
}

// parseRow returns a struct. Any other root becomes its one field, "value".
func (p *typeParser) parseRow() *node {
	root := p.parse("value", 0)
	if root == nil {
		return nil
	} else if root.kind == structKind {
		root.typ.Nullable = false
		return root
	}
	row := &column.Type{Kind: column.Struct, Fields: []column.Field{{Name: root.name, Type: root.typ}}}
	return &node{id: wrapperID, kind: structKind, typ: row, children: []*node{root}}
}

func (p *typeParser) failf(format string, args ...any) *node {
	p.source.failf(p.offset, "the ORC footer's schema "+format, args...)
	return nil
}

// parse returns the next type, or nil after a failure.
func (p *typeParser) parse(name string, depth int) *node {
	const kindField, subtypes, fieldNames, precision, scale, attributes = 1, 2, 3, 5, 6, 7
	if p.nextID == len(p.messages) {
		return p.failf("lacks type %d", p.nextID)
	} else if depth > maxDepth {
		return p.failf("is nested over %d deep", maxDepth)
	}
	message := p.messages[p.nextID]
	r := p.source.record(p.offset, message)
	n := &node{id: p.nextID, kind: kind(r[kindField].value), name: name}
	if p.nextID++; n.kind >= kind(len(typeOfKind)) {
		return p.failf("gives column %q the unknown type %d", name, n.kind)
	}
	n.typ = new(typeOfKind[n.kind])
	if n.kind == decimalKind {
		n.typ.Precision, n.typ.Scale = int(r[precision].size()), int(r[scale].size())
		if n.typ.Precision == 0 {
			n.typ.Precision, n.typ.Scale = maxPrecision, hive11Scale
		} else if n.typ.Precision > maxPrecision || n.typ.Scale > n.typ.Precision {
			return p.failf("gives column %q the type decimal(%d,%d)", name, n.typ.Precision, n.typ.Scale)
		}
	}
	var ids []uint64
	var names []string
	for f := range p.source.fields(p.offset, message) {
		switch {
		case f.number == subtypes:
			ids = f.appendNumbers(ids, len(p.messages))
		case f.number == fieldNames && len(names) < len(p.messages):
			names = append(names, string(f.bytes))
		case f.number == attributes && n.kind == longKind && p.marksSparkLocalTime(f.bytes):
			*n.typ = column.Type{Kind: column.Timestamp, Local: true}
		}
	}
	n.typ.Nullable = true
	if names = childNames(n.kind, names, len(ids)); len(names) != len(ids) {
		return p.failf("gives column %q %d parts, where it needs %d", name, len(ids), len(names))
	}
	for i, id := range ids {
		if id != uint64(p.nextID) {
			return p.failf("is no tree: type %d is where %d belongs", id, p.nextID)
		}
		child := p.parse(names[i], depth+1)
		if child == nil {
			return nil
		}
		n.children = append(n.children, child)
		n.typ.Fields = append(n.typ.Fields, column.Field{Name: child.name, Type: child.typ})
	}
	if n.kind == mapKind {
		n.children[0].typ.Nullable = false
	}
	return n
}

// marksSparkLocalTime recognizes the attribute with which Spark keeps microseconds in a bigint.
func (p *typeParser) marksSparkLocalTime(attribute []byte) bool {
	const key, value = 1, 2
	r := p.source.record(p.offset, attribute)
	return string(r[key].bytes) == "spark.sql.catalyst.type" && string(r[value].bytes) == "timestamp_ntz"
}

func childNames(k kind, given []string, count int) (names []string) {
	const maxBranches = 256
	switch k {
	case structKind:
		return given
	case listKind:
		return []string{"item"}
	case mapKind:
		return []string{"key", "value"}
	case unionKind:
		for i := range min(max(count, 1), maxBranches) {
			names = append(names, fmt.Sprint("field", i))
		}
	}
	return names
}

// narrow returns the part of n that selected has kept of its type.
func (n *node) narrow(selected *column.Type) (*node, error) {
	if selected == n.typ {
		return n, nil
	}
	part := &node{id: n.id, kind: n.kind, name: n.name, typ: new(*n.typ)}
	part.typ.Fields = nil
	rest := n.children
	for _, f := range selected.Fields {
		// Names may repeat, so a type that was kept whole is the better guide.
		i := slices.IndexFunc(rest, func(child *node) bool { return child.typ == f.Type })
		if i < 0 {
			i = slices.IndexFunc(rest, func(child *node) bool { return child.name == f.Name })
		}
		if i < 0 {
			return nil, fmt.Errorf("the selected column %q is not in the file, or is out of order", f.Name)
		}
		child, err := rest[i].narrow(f.Type)
		if err != nil {
			return nil, err
		}
		part.children, rest = append(part.children, child), rest[i+1:]
		part.typ.Fields = append(part.typ.Fields, column.Field{Name: child.name, Type: child.typ})
	}
	return part, nil
}
