package avro

import (
	"encoding"
	"fmt"
	"math/big"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/internal/data/decimal"
)

var (
	anyType      = reflect.TypeFor[any]()
	recordType   = reflect.TypeFor[Record]()
	timeType     = reflect.TypeFor[time.Time]()
	durationType = reflect.TypeFor[time.Duration]()
	decimalType  = reflect.TypeFor[decimal.Decimal]()
	ratType      = reflect.TypeFor[big.Rat]()
)

// A declarer is a type that states its own schema.
type declarer interface{ AvroSchema() string }

func isBytes(t reflect.Type) bool {
	return (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && t.Elem().Kind() == reflect.Uint8
}

// isCollection reports whether t can hold the array or map n, its items aside.
func isCollection(n *schema.Node, t reflect.Type) bool {
	if n.Kind == schema.Map {
		return t.Kind() == reflect.Map && t.Key().Kind() == reflect.String
	}
	return (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && !isBytes(t)
}

func isUnit(t reflect.Type) bool { return t.Kind() == reflect.Struct && t.NumField() == 0 }

// declaresSchema reports whether t has an AvroSchema method. A struct that embeds a type with one
// does not count, since the promoted schema would leave out its other fields.
func declaresSchema(t reflect.Type) bool {
	has := func(t reflect.Type) bool { return reflect.PointerTo(t).Implements(reflect.TypeFor[declarer]()) }
	if t.Kind() == reflect.Struct {
		for field := range t.Fields() {
			if field.Anonymous && (has(field.Type) || field.Type.Implements(reflect.TypeFor[declarer]())) {
				return false
			}
		}
	}
	return has(t)
}

// declaredSchema returns the schema that t states, or nil.
func declaredSchema(t reflect.Type) (*schema.Node, error) {
	if !declaresSchema(t) {
		return nil, nil
	}
	s, err := ParseSchema(reflect.New(t).Interface().(declarer).AvroSchema())
	if err != nil {
		return nil, fmt.Errorf("the AvroSchema of %s: %w", t, err)
	}
	return s.root, nil
}

// isUnionStruct reports whether t holds a union, as one pointer field for each branch but null.
func isUnionStruct(t reflect.Type) bool {
	n, _ := declaredSchema(t)
	return t.Kind() == reflect.Struct && n != nil && n.Kind == schema.Union
}

// A goField is a field of a struct, with what its tag says.
type goField struct {
	name   string
	tagged bool // the tag gives the name
	goType reflect.Type
	offset uintptr
	// options holds the tag's options other than aliases.
	options map[string]string
	aliases []string
}

// fieldsOf lists a struct's fields, unexported ones too, so that no part of a key is lost by
// oversight. The fields of an embedded struct stand in its place. Partial reports that some field
// is left out.
func fieldsOf(t reflect.Type) (fields []goField, partial bool, err error) {
	marshals := reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextMarshaler]())
	if t == timeType || t == ratType || t == recordType || isDecimal(t) ||
		marshals && !slices.ContainsFunc(reflect.VisibleFields(t), reflect.StructField.IsExported) {
		return nil, false, fmt.Errorf("the fields of Go type %s are private to its package", t)
	}
	for f := range t.Fields() {
		tag := f.Tag.Get("avro")
		if tag == "-" || f.Name == "_" {
			partial = true
			continue
		}
		if f.Anonymous && tag == "" && f.Type.Kind() == reflect.Struct && !declaresSchema(f.Type) {
			if inner, innerPartial, err := fieldsOf(f.Type); err == nil {
				for _, field := range inner {
					field.offset += f.Offset
					fields = append(fields, field)
				}
				partial = partial || innerPartial
				continue
			}
		}
		field, err := parseTag(f, tag)
		if err != nil {
			return nil, false, fmt.Errorf("the tag of %s.%s: %w", t, f.Name, err)
		}
		fields = append(fields, field)
	}
	seen := map[string]bool{}
	for _, field := range fields {
		if seen[field.name] {
			return nil, false, fmt.Errorf("two fields of Go type %s have the name %q", t, field.name)
		}
		seen[field.name] = true
	}
	return fields, partial, nil
}

func parseTag(f reflect.StructField, tag string) (goField, error) {
	field := goField{name: f.Name, goType: f.Type, offset: f.Offset, options: map[string]string{}}
	name, rest, _ := strings.Cut(tag, ",")
	if name = strings.TrimSpace(name); name != "" {
		field.name, field.tagged = name, true
	}
	for rest != "" {
		if value, ok := strings.CutPrefix(strings.TrimLeft(rest, " "), "default="); ok {
			field.options["default"] = value // It comes last, so that it may hold commas.
			break
		}
		var option string
		option, rest, _ = strings.Cut(rest, ",")
		switch key, value, _ := strings.Cut(strings.TrimSpace(option), "="); key {
		case "alias":
			field.aliases = append(field.aliases, value)
		case "name": // It is escaped, for the names that the start of a tag cannot spell.
			var err error
			if field.name, err = url.PathUnescape(value); err != nil {
				return field, err
			}
			field.tagged = true
		case "order", "logical", "precision", "scale":
			field.options[key] = value
		default:
			return field, fmt.Errorf("unknown option %q: want name, alias, order, logical, precision, scale or default", key)
		}
	}
	return field, nil
}

// matchFields returns, for each field of the record n, the index of the Go field that stands for
// it, or -1.
func matchFields(n *schema.Node, fields []goField) ([]int, error) {
	wanted := make([]column.Field, len(fields))
	for j, field := range fields {
		wanted[j] = field.column()
	}
	return column.Match(fieldNames(n), wanted)
}

func (f goField) column() column.Field {
	return column.Field{Name: f.name, Aliases: f.aliases, Loose: !f.tagged}
}

func fieldNames(n *schema.Node) []string {
	names := make([]string, len(n.Fields))
	for i, field := range n.Fields {
		names[i] = field.Name
	}
	return names
}

// branchField returns the field of a union struct that holds a branch.
func branchField(t reflect.Type, branch *schema.Node) (goField, error) {
	fields, _, err := fieldsOf(t)
	if err != nil {
		return goField{}, err
	}
	for _, field := range fields {
		if field.name == branch.Label() && field.goType.Kind() == reflect.Pointer {
			return field, nil
		}
	}
	return goField{}, fmt.Errorf("the union %s has no pointer field for %s", t, branch)
}
