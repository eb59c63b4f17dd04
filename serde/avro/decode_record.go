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

// A fieldPlan fills one field of a struct.
type fieldPlan struct {
	decodeStep
	goType reflect.Type
	want   *schema.Node
}

// A recordPlan fills a struct from a record.
type recordPlan struct {
	// written has an entry for each of the writer's fields, with no decodeFunc if that is not wanted.
	// absent has one for each field that the writer lacks.
	written, absent []fieldPlan
	// partial says that the struct has other fields too.
	partial bool
}

func (c *decodeCompiler) planRecord(w, want *schema.Node, t reflect.Type) (plan recordPlan, err error) {
	fields, partial, err := fieldsOf(t)
	if err != nil {
		return plan, err
	}
	declared, err := declaredFields(want, t, fields)
	if err != nil {
		return plan, err
	}
	matches, err := matchFields(w, fields)
	if err != nil {
		return plan, err
	}
	plan.written, plan.partial = make([]fieldPlan, len(w.Fields)), partial
	filled := make([]bool, len(fields))
	for i, written := range w.Fields {
		j := matches[i]
		if j < 0 {
			continue
		}
		field := fieldPlan{decodeStep{offset: fields[j].offset, name: written.Name}, fields[j].goType, declared[j].Type}
		if want == nil && !hasLogicalOptions(fields[j].options) {
			field.want = nil // A default in its tag does not make a plain field's matching strict.
		}
		if _, ok := declared[j].Default(); ok && written.Attributes[schema.NullIsAbsent] == true {
			field.decode, err = c.orAbsent(w, written.Type, field, declared[j], fields[j])
		} else {
			field.decode, err = c.compile(written.Type, field.want, field.goType)
		}
		if err != nil {
			return plan, inFieldOf(w, written.Name, err)
		}
		plan.written[i], filled[j] = field, true
	}
	for j, field := range fields {
		if filled[j] {
			continue
		}
		decode, err := c.absent(w, declared[j], field, want == nil)
		if err != nil {
			return plan, err
		}
		plan.absent = append(plan.absent, fieldPlan{decodeStep: decodeStep{decode, field.offset, field.name}})
	}
	return plan, nil
}

// orAbsent reads a field of type n, and gives it its default in the place of a null.
func (c *decodeCompiler) orAbsent(w, n *schema.Node, plan fieldPlan, declared schema.Field, field goField) (decodeFunc, error) {
	absent, err := c.absent(w, declared, field, false)
	if err != nil || n.Kind == schema.Null {
		return absent, err
	}
	present, err := c.compile(n, plan.want, plan.goType)
	null := n.NullBranch()
	return func(r *datum.Reader, p unsafe.Pointer) {
		before := *r
		if null >= 0 && r.Long() == int64(null) {
			absent(r, p)
			return
		}
		*r = before
		present(r, p)
	}, err
}

func (c *decodeCompiler) record(w, want *schema.Node, t reflect.Type) (decodeFunc, error) {
	plan, err := c.planRecord(w, want, t)
	if err != nil {
		return nil, err
	}
	var steps []decodeStep
	if plan.partial {
		steps = append(steps, decodeStep{decode: zeroing(t)})
	}
	var unwanted []*schema.Node
	for i, field := range plan.written {
		if field.decode != nil {
			steps = append(steps, field.decodeStep)
			continue
		}
		last := i+1 == len(w.Fields)
		if unwanted = append(unwanted, w.Fields[i].Type); last || plan.written[i+1].decode != nil {
			skipper := c.skippers.For(unwanted...)
			skip := func(r *datum.Reader, _ unsafe.Pointer) { skipper.Skip(r) }
			if last {
				skip = func(r *datum.Reader, _ unsafe.Pointer) { skipper.SkipLast(r) }
			}
			steps, unwanted = append(steps, decodeStep{decode: skip}), nil
		}
	}
	for _, field := range plan.absent {
		steps = append(steps, field.decodeStep)
	}
	return runSteps(w, steps), nil
}

func runSteps(w *schema.Node, steps []decodeStep) decodeFunc {
	empty := w.Empty
	return func(r *datum.Reader, p unsafe.Pointer) {
		if r.Err() != nil || empty && !r.ChargeEmpty(1) || !r.Enter() {
			return
		}
		for i := range steps {
			step := &steps[i]
			if step.decode(r, unsafe.Add(p, step.offset)); r.Err() != nil {
				if step.name != "" {
					r.Explain(inFieldOf(w, step.name, r.Err()))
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
