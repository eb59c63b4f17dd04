// Package schema holds parsed Avro schemas, for the codecs, the container format and the
// generator of Go types.
package schema

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Kind is one of Avro's types.
type Kind uint8

// The primitive kinds come first.
const (
	Null Kind = iota
	Boolean
	Int
	Long
	Float
	Double
	Bytes
	String
	Record
	Enum
	Fixed
	Array
	Map
	Union
)

var kindNames = []string{
	"null", "boolean", "int", "long", "float", "double", "bytes", "string",
	"record", "enum", "fixed", "array", "map", "union",
}

func (k Kind) String() string { return kindNames[k] }

// Attributes are the members of a JSON object that do not affect the layout of data: docs,
// aliases, defaults, sort orders, logical types and properties. Numbers are [json.Number]s.
type Attributes map[string]any

// Text returns a member that is a string, or "".
func (a Attributes) Text(key string) string {
	text, _ := a[key].(string)
	return text
}

// Aliases returns the aliases as they were written.
func (a Attributes) Aliases() []string {
	list, _ := a["aliases"].([]any)
	var aliases []string
	for _, item := range list {
		if alias, ok := item.(string); ok {
			aliases = append(aliases, alias)
		}
	}
	return aliases
}

func (a Attributes) whole(key string) int {
	number, _ := a[key].(json.Number)
	n, _ := strconv.Atoi(string(number))
	return n
}

// A Node is a type. Every use of a named type is the same Node, so recursive schemas have cycles.
// Parsed nodes are shared and must not be changed.
type Node struct {
	Kind Kind
	// Name is the full name of a record, enum or fixed.
	Name     string
	Fields   []Field
	Symbols  []string
	Size     int
	Items    *Node // of an array or a map
	Branches []*Node
	Attributes
	// Empty reports that a value takes no bytes. Only the parser sets it.
	Empty bool
}

// An Order says how a field takes part in comparisons.
type Order uint8

// The orders of the specification.
const (
	Ascending Order = iota
	Descending
	Ignore
)

// A Field is a member of a record.
type Field struct {
	Name string
	Type *Node
	Attributes
	// Order is the attribute of that name. Only the parser sets it.
	Order Order
}

// Default returns the field's default as a JSON value.
func (f Field) Default() (value any, ok bool) {
	value, ok = f.Attributes["default"]
	return value, ok
}

// Label returns the name by which a union knows the type: its full name, or else its kind.
func (n *Node) Label() string {
	if n.Name != "" {
		return n.Name
	}
	return n.Kind.String()
}

// String describes the type for a message.
func (n *Node) String() string {
	switch {
	case n.Kind == Union:
		labels := make([]string, len(n.Branches))
		for i, branch := range n.Branches {
			labels[i] = branch.Label()
		}
		return "union [" + strings.Join(labels, ", ") + "]"
	case n.Name != "":
		return n.Kind.String() + " " + n.Name
	case n.Logical() != "":
		return n.Kind.String() + " (" + n.Logical() + ")"
	default:
		return n.Kind.String()
	}
}

// NullBranch returns the index of a union's null, or -1.
func (n *Node) NullBranch() int {
	return slices.IndexFunc(n.Branches, func(branch *Node) bool { return branch.Kind == Null })
}

// NonNull returns the branches of a union other than null.
func (n *Node) NonNull() []*Node {
	return slices.DeleteFunc(slices.Clone(n.Branches), func(branch *Node) bool { return branch.Kind == Null })
}

// Children returns the types that n is directly made of.
func (n *Node) Children() []*Node {
	children := slices.Clone(n.Branches)
	for _, field := range n.Fields {
		children = append(children, field.Type)
	}
	if n.Items != nil {
		children = append(children, n.Items)
	}
	return children
}

// MaxPrecision is the most digits that a decimal may have.
const MaxPrecision = 10000

// Logical returns the logical type, if it is one of the decimal, date and time types and is valid
// for n. The specification has readers ignore all others.
func (n *Node) Logical() string {
	name, valid := n.Text("logicalType"), false
	switch name {
	case "date", "time-millis":
		valid = n.Kind == Int
	case "time-micros", "timestamp-millis", "timestamp-micros", "timestamp-nanos",
		"local-timestamp-millis", "local-timestamp-micros", "local-timestamp-nanos":
		valid = n.Kind == Long
	case WideTimestamp:
		valid = n.Kind == Fixed && n.Size == WideTimestampSize
	case "decimal":
		precision, scale := n.Decimal()
		fits := n.Kind == Bytes || n.Kind == Fixed && float64(precision) <= (8*float64(n.Size)-1)*math.Log10(2)
		valid = fits && 0 < precision && precision <= MaxPrecision && 0 <= scale && scale <= precision
	}
	if !valid {
		return ""
	}
	return name
}

// Decimal returns the precision and scale of a decimal.
func (n *Node) Decimal() (precision, scale int) { return n.whole("precision"), n.whole("scale") }

// SplitName cuts a full name at its last dot.
func SplitName(full string) (namespace, name string) {
	dot := strings.LastIndexByte(full, '.')
	return full[:max(dot, 0)], full[dot+1:]
}

func qualify(namespace, name string) string {
	switch dot := strings.LastIndexByte(name, '.'); {
	case dot == 0: // The namespace is empty. One that only starts with a dot, as Spark writes, keeps it.
		return name[1:]
	case dot > 0 || namespace == "":
		return name
	}
	return namespace + "." + name
}
