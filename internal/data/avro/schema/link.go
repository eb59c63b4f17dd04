package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

type object = map[string]any

// A linker checks the structure of a schema's JSON, and ties its names together.
type linker struct {
	library *Library // supplies named types; may be nil
	// shallow puts empty records in place of the library's types, so that any fault is the root's.
	shallow bool
	defined map[string]*Node
}

func (l *linker) link(value any, namespace string, depth int) (*Node, error) {
	if depth > MaxNesting {
		return nil, fmt.Errorf("the schema nests deeper than the limit of %d levels", MaxNesting)
	}
	switch value := value.(type) {
	case string:
		return l.reference(value, namespace, depth)
	case []any:
		return l.union(value, namespace, depth)
	case object:
		if name := definedName(value, namespace); l.library != nil && name != "" && depth > 0 {
			return l.reference(name, "", depth)
		}
		return l.declaration(value, namespace, depth)
	case nil:
		return nil, errors.New(`a type is missing, or is null without its quotes`)
	default:
		return nil, fmt.Errorf("%v is not a type", value)
	}
}

func (l *linker) union(branches []any, namespace string, depth int) (*Node, error) {
	n, seen := &Node{Kind: Union}, map[string]bool{}
	for _, value := range branches {
		branch, err := l.link(value, namespace, depth+1)
		switch {
		case err != nil:
			return nil, err
		case branch.Kind == Union:
			return nil, errors.New("a union's branch cannot be a union")
		case seen[branch.Label()]:
			return nil, fmt.Errorf("a union's types must be unique, but it has %s twice", branch.Label())
		}
		n.Branches, seen[branch.Label()] = append(n.Branches, branch), true
	}
	return n, nil
}

func isPrimitive(name string) bool { return slices.Contains(kindNames[:Record], name) }

func newNode(kind string, attributes Attributes) *Node {
	if kind == "error" {
		kind = "record"
	}
	return &Node{Kind: Kind(slices.Index(kindNames, kind)), Attributes: attributes, Empty: kind == "null"}
}

func (l *linker) reference(name, namespace string, depth int) (*Node, error) {
	if isPrimitive(name) {
		return newNode(name, nil), nil
	}
	for _, full := range []string{qualify(namespace, name), strings.TrimPrefix(name, ".")} {
		if n := l.defined[full]; n != nil {
			return n, nil
		}
		if l.library != nil && len(l.library.definitions[full]) > 0 {
			if l.shallow {
				return l.declaration(object{"type": "record", "name": full, "fields": []any{}}, "", depth)
			}
			found := l.library.definitions[full][0]
			return l.declaration(found.body.(object), found.namespace, depth)
		}
	}
	return nil, fmt.Errorf("type %q is not defined", qualify(namespace, name))
}

// definedName returns the full name that an object defines, or "".
func definedName(body Attributes, namespace string) string {
	if !slices.Contains([]string{"record", "error", "enum", "fixed"}, body.Text("type")) || body.Text("name") == "" {
		return ""
	}
	if own, ok := body["namespace"].(string); ok {
		namespace = own
	}
	return qualify(namespace, body.Text("name"))
}

func (a Attributes) without(keys ...string) Attributes {
	rest := maps.Clone(a)
	for _, key := range keys {
		delete(rest, key)
	}
	return rest
}

// contents names the member that holds what each complex type is made of.
var contents = map[string]string{
	"record": "fields", "error": "fields", "enum": "symbols", "fixed": "size", "array": "items", "map": "values",
}

func (l *linker) declaration(body Attributes, namespace string, depth int) (n *Node, err error) {
	kind := body.Text("type")
	member := contents[kind]
	if isPrimitive(kind) {
		return newNode(kind, body.without("type")), nil
	}
	if member == "" {
		return l.link(body["type"], namespace, depth+1)
	}
	if kind == "array" || kind == "map" {
		n = newNode(kind, body.without("type", member))
		n.Items, err = l.link(body[member], namespace, depth+1)
		return n, err
	}
	n = newNode(kind, body.without("type", "name", "namespace", member))
	n.Name = definedName(body, namespace)
	if given, ok := body["name"].(string); ok && given == "" && kind == "record" && l.library == nil {
		n.Name = "Record" + strconv.Itoa(len(l.defined)) // Polars gives a file's record an empty name.
	}
	if _, short := SplitName(n.Name); short == "" || isPrimitive(n.Name) {
		return nil, fmt.Errorf("a type of kind %s needs a name of its own", kind)
	}
	if l.defined[n.Name] != nil {
		return nil, fmt.Errorf("type %q is defined twice", n.Name)
	}
	if l.defined == nil {
		l.defined = map[string]*Node{}
	}
	l.defined[n.Name] = n
	switch list, isList := body[member].([]any); {
	case n.Kind == Fixed:
		return n, setSize(n, body[member])
	case !isList:
		return nil, fmt.Errorf("%s %q needs a list of %s", kind, n.Name, member)
	case n.Kind == Enum:
		return n, setSymbols(n, list)
	default:
		return n, l.setFields(n, list, depth)
	}
}

func setSize(fixed *Node, value any) error {
	number, _ := value.(json.Number)
	size, err := strconv.ParseUint(string(number), 10, 31)
	if err != nil {
		return fmt.Errorf("fixed %q needs a size in bytes, below 2 GiB", fixed.Name)
	}
	fixed.Size, fixed.Empty = int(size), size == 0
	return nil
}

func setSymbols(enum *Node, list []any) error {
	if len(list) == 0 {
		return fmt.Errorf("enum %q needs at least one symbol", enum.Name)
	}
	seen := map[string]bool{}
	for _, item := range list {
		symbol, _ := item.(string)
		if symbol == "" {
			return fmt.Errorf("enum %q has a symbol that is no name", enum.Name)
		} else if seen[symbol] {
			return fmt.Errorf("enum %q has the duplicate symbol %q", enum.Name, symbol)
		}
		enum.Symbols, seen[symbol] = append(enum.Symbols, symbol), true
	}
	return nil
}

func (l *linker) setFields(record *Node, list []any, depth int) error {
	seen := map[string]bool{}
	for _, item := range list {
		body, _ := item.(object)
		field, err := l.field(record.Name, body, depth)
		if err != nil {
			return err
		} else if seen[field.Name] {
			return fmt.Errorf("duplicate field name %q in %q", field.Name, record.Name)
		}
		record.Fields, seen[field.Name] = append(record.Fields, field), true
	}
	record.Empty = !slices.ContainsFunc(record.Fields, func(f Field) bool { return !f.Type.Empty })
	return nil
}

// A placeError says in which field a fault lies. Only the innermost place is told.
type placeError struct{ error }

var orders = map[string]Order{"": Ascending, "ascending": Ascending, "descending": Descending, "ignore": Ignore}

func (l *linker) field(record string, body Attributes, depth int) (f Field, err error) {
	f = Field{Name: body.Text("name"), Attributes: body.without("name", "type")}
	if f.Name == "" {
		return f, fmt.Errorf("a field of %q has no name", record)
	}
	namespace, _ := SplitName(record)
	f.Type, err = l.link(body["type"], namespace, depth+1)
	order, known := orders[strings.ToLower(body.Text("order"))]
	if f.Order = order; err == nil && !known {
		err = fmt.Errorf("the order %q is not ascending, descending or ignore", body.Text("order"))
	}
	if _, placed := errors.AsType[placeError](err); err != nil && !placed {
		err = placeError{fmt.Errorf("field %q of %q: %w", f.Name, record, err)}
	}
	return f, err
}
