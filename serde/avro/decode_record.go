package avro

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/schema"
)

// A decodeStep fills one field of a struct, or skips a run of the writer's fields.
type decodeStep struct {
	decode decodeFunc
	offset uintptr
	name   string
}

func (c *decodeCompiler) record(w, want *schema.Node, t reflect.Type) (decodeFunc, error) {
	fields, partial, err := fieldsOf(t)
	if err != nil {
		return nil, err
	}
	declared, err := declaredFields(want, t, fields)
	if err != nil {
		return nil, err
	}
	matches, err := matchFields(w, fields)
	if err != nil {
		return nil, err
	}
	var steps []decodeStep
	if partial {
		steps = append(steps, decodeStep{decode: func(_ *datum.Reader, p unsafe.Pointer) { reflect.NewAt(t, p).Elem().SetZero() }})
	}
	filled := make([]bool, len(fields))
	var unwanted []*schema.Node
	for i, written := range w.Fields {
		if j := matches[i]; j >= 0 {
			fieldWant := declared[j].Type
			if want == nil && !hasLogicalOptions(fields[j].options) {
				fieldWant = nil // A default in its tag does not make a plain field's matching strict.
			}
			decode, err := c.compile(written.Type, fieldWant, fields[j].goType)
			if err != nil {
				return nil, inField(written.Name, err)
			}
			steps, filled[j] = append(steps, decodeStep{decode, fields[j].offset, written.Name}), true
			continue
		}
		if unwanted = append(unwanted, written.Type); i+1 == len(matches) || matches[i+1] >= 0 {
			skipper := c.skippers.For(unwanted...)
			skip := func(r *datum.Reader, _ unsafe.Pointer) { skipper.Skip(r) }
			if i+1 == len(matches) {
				skip = func(r *datum.Reader, _ unsafe.Pointer) { skipper.SkipLast(r) }
			}
			steps, unwanted = append(steps, decodeStep{decode: skip}), nil
		}
	}
	for j, field := range fields {
		if filled[j] {
			continue
		}
		decode, err := c.absent(w, declared[j], field, want == nil)
		if err != nil {
			return nil, err
		}
		steps = append(steps, decodeStep{decode, field.offset, field.name})
	}
	return runSteps(steps, w.Empty), nil
}

func runSteps(steps []decodeStep, empty bool) decodeFunc {
	return func(r *datum.Reader, p unsafe.Pointer) {
		if r.Err() != nil || empty && !r.ChargeEmpty(1) || !r.Enter() {
			return
		}
		for i := range steps {
			step := &steps[i]
			if step.decode(r, unsafe.Add(p, step.offset)); r.Err() != nil {
				if step.name != "" {
					r.Explain(inField(step.name, r.Err()))
				}
				break
			}
		}
		r.Leave()
	}
}

// declaredFields returns what is declared of each Go field: by the struct's schema, whose names
// and aliases then replace those in fields, or else by a tag with a default or a logical type.
func declaredFields(want *schema.Node, t reflect.Type, fields []goField) ([]schema.Field, error) {
	declared := make([]schema.Field, len(fields))
	if want == nil {
		for j, field := range fields {
			if _, ok := field.options["default"]; ok || hasLogicalOptions(field.options) {
				var err error
				if declared[j], err = new(deriver).field(field); err != nil {
					return nil, inField(field.name, err)
				}
			}
		}
		return declared, nil
	}
	matches, err := matchAll(want, t, fields)
	if err != nil {
		return nil, err
	}
	for i, j := range matches {
		if j >= 0 {
			declared[j] = want.Fields[i]
			fields[j].name, fields[j].tagged, fields[j].aliases = declared[j].Name, true, declared[j].Aliases()
		}
	}
	return declared, nil
}

// matchAll is matchFields for a schema that must have a place for every field of t.
func matchAll(n *schema.Node, t reflect.Type, fields []goField) ([]int, error) {
	matches, err := matchFields(n, fields)
	if err != nil {
		return nil, err
	}
	matched := make([]bool, len(fields))
	for _, j := range matches {
		if j >= 0 {
			matched[j] = true
		}
	}
	for j, field := range fields {
		if !matched[j] {
			return nil, fmt.Errorf("%s has no field %q for Go type %s%s", n, field.name, t, listFields(n))
		}
	}
	return matches, nil
}

// absent fills a field that the writer lacks. A plain struct's pointers default to nil.
func (c *decodeCompiler) absent(w *schema.Node, declared schema.Field, field goField, plain bool) (decodeFunc, error) {
	if _, ok := declared.Default(); !ok {
		if plain && field.goType.Kind() == reflect.Pointer {
			return c.compile(&schema.Node{Kind: schema.Null}, nil, field.goType)
		}
		return nil, fmt.Errorf("field %q has no default, and the data's %s lacks it%s", field.name, w, listFields(w))
	}
	value, err := datum.Default(declared)
	if err != nil {
		return nil, err
	}
	decode, err := c.compile(declared.Type, declared.Type, field.goType)
	return func(r *datum.Reader, p unsafe.Pointer) {
		outer := *r
		r.Reset(value)
		decode(r, p)
		err := r.Err()
		if *r = outer; err != nil {
			r.Fail(err)
		}
	}, inField(field.name, err)
}
