package avro

import (
	"reflect"
	"slices"

	"github.com/howdah/howdah/internal/data/avro/schema"
)

// Symbols returns those of each string field that is written as an enum, by the field's offset. It
// reports false if there may be some other value that an enum or fixed refuses.
func (c *typedCodec) Symbols() (byOffset map[uintptr][]string, complete bool) {
	byOffset = map[uintptr][]string{}
	return byOffset, findSymbols(c.writer.root, c.pointer.Elem(), 0, byOffset)
}

func findSymbols(n *schema.Node, t reflect.Type, offset uintptr, found map[uintptr][]string) (complete bool) {
	switch {
	case n.Kind == schema.Enum:
		found[offset] = n.Symbols
		return t.Kind() == reflect.String
	case n.Kind == schema.Fixed:
		return t.Kind() == reflect.Array
	case n.Kind == schema.Union:
		return !slices.ContainsFunc(n.Branches, func(branch *schema.Node) bool { return branch.Kind > schema.String })
	case n.Kind != schema.Record || t.Kind() != reflect.Struct:
		return n.Kind <= schema.String
	}
	fields, _, err := fieldsOf(t)
	if err != nil {
		return false
	}
	matches, err := matchAll(n, t, fields)
	for i, j := range matches {
		if j >= 0 && !findSymbols(n.Fields[i].Type, fields[j].goType, offset+fields[j].offset, found) {
			return false
		}
	}
	return err == nil
}
