package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type object = map[string]any

// attributesProperty links an object of the outline to its attributes.
const attributesProperty = "attributes"

// An outliner reduces a schema to the structure that hamba parses as Java does. Given the rest,
// hamba would round large defaults, refuse names and defaults that real files have, overlook an
// empty namespace, and let an alias hide a type.
type outliner struct {
	library *Library // supplies named types; may be nil
	// shallow puts empty records in place of the library's types, so that any fault is the root's.
	shallow    bool
	defined    map[string]bool
	attributes []Attributes
}

func (o *outliner) outline(value any, namespace string, depth int) (any, error) {
	if depth > MaxNesting {
		return nil, fmt.Errorf("the schema nests deeper than the limit of %d levels", MaxNesting)
	}
	switch value := value.(type) {
	case string:
		return o.reference(value, namespace, depth)
	case []any:
		branches := make([]any, len(value))
		for i, branch := range value {
			var err error
			if branches[i], err = o.outline(branch, namespace, depth+1); err != nil {
				return nil, err
			}
		}
		return branches, nil
	case object:
		if name := definedName(value, namespace); o.library != nil && name != "" && depth > 0 {
			return o.reference(name, "", depth)
		}
		return o.declaration(value, namespace, depth)
	case nil:
		return nil, errors.New(`a type is missing, or is null without its quotes`)
	default:
		return nil, fmt.Errorf("%v is not a type", value)
	}
}

func isPrimitive(name string) bool { return slices.Contains(kindNames[:Record], name) }

func (o *outliner) reference(name, namespace string, depth int) (any, error) {
	if isPrimitive(name) {
		return name, nil
	}
	for _, full := range []string{qualify(namespace, name), strings.TrimPrefix(name, ".")} {
		if o.defined[full] {
			return escape(full), nil
		}
		if o.library != nil && len(o.library.definitions[full]) > 0 {
			if o.shallow {
				return o.declaration(object{"type": "record", "name": full, "fields": []any{}}, "", depth)
			}
			found := o.library.definitions[full][0]
			return o.declaration(found.body.(object), found.namespace, depth)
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

// keep stores the members of body other than the structural ones, and returns their index.
func (o *outliner) keep(body Attributes, structural ...string) int {
	rest := maps.Clone(body)
	for _, key := range structural {
		delete(rest, key)
	}
	o.attributes = append(o.attributes, rest)
	return len(o.attributes) - 1
}

// contents names the member that holds what each complex type is made of.
var contents = map[string]string{
	"record": "fields", "error": "fields", "enum": "symbols", "fixed": "size", "array": "items", "map": "values",
}

func (o *outliner) declaration(body Attributes, namespace string, depth int) (any, error) {
	kind := body.Text("type")
	member := contents[kind]
	if isPrimitive(kind) {
		return object{"type": kind, attributesProperty: o.keep(body, "type")}, nil
	}
	if member == "" {
		return o.outline(body["type"], namespace, depth+1)
	}
	if kind == "array" || kind == "map" {
		items, err := o.outline(body[member], namespace, depth+1)
		return object{"type": kind, member: items, attributesProperty: o.keep(body, "type", member)}, err
	}
	name := definedName(body, namespace)
	if given, ok := body["name"].(string); ok && given == "" && kind == "record" && o.library == nil {
		name = "Record" + strconv.Itoa(len(o.defined)) // Polars gives a file's record an empty name.
	}
	if _, short := SplitName(name); short == "" || isPrimitive(name) {
		return nil, fmt.Errorf("a type of kind %s needs a name of its own", kind)
	}
	if o.defined[name] {
		return nil, fmt.Errorf("type %q is defined twice", name)
	}
	o.defined[name] = true
	outline := object{"type": kind, "name": escape(name), attributesProperty: o.keep(body, "type", "name", "namespace", member)}
	if kind == "fixed" {
		size, _ := body[member].(json.Number)
		if _, err := strconv.ParseUint(string(size), 10, 31); err != nil {
			return nil, fmt.Errorf("fixed %q needs a size in bytes, below 2 GiB", name)
		}
		outline[member] = size
		return outline, nil
	}
	list, ok := body[member].([]any)
	if !ok {
		return nil, fmt.Errorf("%s %q needs a list of %s", kind, name, member)
	}
	items := make([]any, len(list))
	for i, item := range list {
		if kind == "enum" {
			symbol, _ := item.(string)
			items[i] = escape(symbol)
			continue
		}
		field, _ := item.(object)
		var err error
		if items[i], err = o.field(name, field, depth); err != nil {
			return nil, err
		}
	}
	outline[member] = items
	return outline, nil
}

// A placeError says in which field a fault lies. Only the innermost place is told.
type placeError struct{ error }

func (o *outliner) field(record string, body Attributes, depth int) (any, error) {
	name := body.Text("name")
	if name == "" {
		return nil, fmt.Errorf("a field of %q has no name", record)
	}
	namespace, _ := SplitName(record)
	outline, err := o.outline(body["type"], namespace, depth+1)
	if _, placed := errors.AsType[placeError](err); err != nil && !placed {
		err = placeError{fmt.Errorf("field %q of %q: %w", name, record, err)}
	}
	return object{
		"name": escape(name), "type": outline, "order": strings.ToLower(body.Text("order")),
		attributesProperty: o.keep(body, "name", "type"),
	}, err
}

var (
	needsEscape = regexp.MustCompile(`^[0-9]|_X|[^A-Za-z0-9_]`)
	escaped     = regexp.MustCompile(`_X[0-9a-f]{6}`)
)

// escape turns any name into a plain identifier, with no namespace.
func escape(name string) string {
	return needsEscape.ReplaceAllStringFunc(name, func(match string) string {
		runes := []rune(match)
		return fmt.Sprintf("_X%06x%s", runes[0], string(runes[1:]))
	})
}

func unescape(text string) string {
	return escaped.ReplaceAllStringFunc(text, func(match string) string {
		code, _ := strconv.ParseInt(match[2:], 16, 32)
		return string(rune(code))
	})
}
