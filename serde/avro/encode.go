package avro

import (
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"unsafe"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/schema"
)

// An encodeFunc appends the Go value at p. Failures go to the state.
type encodeFunc func(e *encodeState, dst []byte, p unsafe.Pointer) []byte

// An encodeState holds all that changes during encoding, so that plans can be shared.
type encodeState struct {
	err   error
	depth int

	product, unscaled, remainder big.Int
}

func (e *encodeState) run(encode encodeFunc, dst []byte, p unsafe.Pointer) ([]byte, error) {
	e.err, e.depth = nil, 0
	longer := encode(e, dst, p)
	if e.err != nil {
		return dst, e.err
	}
	return longer, nil
}

func (e *encodeState) fail(dst []byte, err error) []byte {
	if e.err == nil {
		e.err = err
	}
	return dst
}

// enter goes one level deeper, and reports whether it may. The caller comes back with depth--.
func (e *encodeState) enter() bool {
	if e.depth++; e.depth > datum.MaxNesting {
		e.fail(nil, datum.ErrNesting)
	}
	return e.err == nil
}

// An encodeCompiler makes the plans that write Go types as parts of one schema.
type encodeCompiler struct {
	schema *Schema
	plans  map[planKey]*encodePlan
}

// An encodePlan has neither member set while it is being compiled.
type encodePlan struct {
	encode encodeFunc
	err    error
}

func newEncodeCompiler(s *Schema) *encodeCompiler {
	return &encodeCompiler{schema: s, plans: map[planKey]*encodePlan{}}
}

func (c *encodeCompiler) compile(n *schema.Node, t reflect.Type) (encodeFunc, error) {
	plan := c.plans[planKey{n, t}]
	if plan == nil {
		plan = &encodePlan{}
		c.plans[planKey{n, t}] = plan
		if plan.encode, plan.err = c.bind(n, t); plan.err != nil {
			plan.encode = refusing(plan.err)
		}
	}
	if plan.encode == nil {
		return func(e *encodeState, dst []byte, p unsafe.Pointer) []byte { return plan.encode(e, dst, p) }, nil
	}
	return plan.encode, plan.err
}

func refusing(err error) encodeFunc {
	return func(e *encodeState, dst []byte, _ unsafe.Pointer) []byte { return e.fail(dst, err) }
}

func constant(encoded []byte) encodeFunc {
	return func(_ *encodeState, dst []byte, _ unsafe.Pointer) []byte { return append(dst, encoded...) }
}

func (c *encodeCompiler) bind(n *schema.Node, t reflect.Type) (encodeFunc, error) {
	switch {
	case t == anyType:
		return c.dynamic(n), nil
	case t == recordType:
		return genericEncoder(n), nil
	case t.Kind() == reflect.Pointer:
		return c.pointer(n, t)
	case n.Kind == schema.Union && isUnionStruct(t):
		return c.unionStruct(n, t)
	case n.Kind == schema.Union:
		return c.branch(n, t)
	case logicalGoType(n) == t:
		return logicalEncoder(n), nil
	case isDecimal(t) && (n.Logical() == "decimal" || n.IsBigDecimal()):
		return exactEncoder(n), nil
	case t == timeType || t == ratType || isDecimal(t) || t == durationType && n.Logical() != "":
		return nil, cannotWrite(n, t)
	case n.Kind == schema.Record && t.Kind() == reflect.Struct:
		return c.record(n, t)
	case n.Kind == schema.Array || n.Kind == schema.Map:
		return c.collection(n, t)
	default:
		return scalarEncoder(n, t)
	}
}

func nullEncoder(n *schema.Node) encodeFunc {
	switch {
	case n.Kind == schema.Null:
		return constant(nil)
	case n.NullBranch() >= 0:
		return constant(datum.AppendLong(nil, int64(n.NullBranch())))
	default:
		return refusing(fmt.Errorf("it is nil, which Avro %s cannot be", n))
	}
}

func (c *encodeCompiler) pointer(n *schema.Node, t reflect.Type) (encodeFunc, error) {
	null := nullEncoder(n)
	encode, err := c.compile(n, t.Elem())
	return func(e *encodeState, dst []byte, p unsafe.Pointer) []byte {
		if p = *(*unsafe.Pointer)(p); p == nil {
			return null(e, dst, nil)
		}
		return encode(e, dst, p)
	}, err
}

// dynamic writes whatever an empty interface holds.
func (c *encodeCompiler) dynamic(n *schema.Node) encodeFunc {
	null, s := nullEncoder(n), c.schema
	return func(e *encodeState, dst []byte, p unsafe.Pointer) []byte {
		value := reflect.ValueOf(*(*any)(p))
		if !value.IsValid() {
			return null(e, dst, nil)
		}
		encode, err := s.encoder(n, value.Type())
		if err != nil {
			return e.fail(dst, err)
		}
		addressable := reflect.New(value.Type())
		addressable.Elem().Set(value)
		return encode(e, dst, addressable.UnsafePointer())
	}
}

// genericEncoder writes a Record whose schema is n, or one of its branches.
func genericEncoder(n *schema.Node) encodeFunc {
	candidates := append([]*schema.Node{n}, n.Branches...)
	schemas := make([]func() (*Schema, error), len(candidates))
	for i, candidate := range candidates {
		schemas[i] = lazySchema(candidate)
	}
	return func(e *encodeState, dst []byte, p unsafe.Pointer) []byte {
		record := (*Record)(p)
		if record.schema == nil {
			return e.fail(dst, errNoSchema)
		}
		for i, candidate := range candidates {
			if candidate.Label() != record.schema.root.Label() {
				continue
			}
			if s, _ := schemas[i](); s == record.schema || schema.Same(candidate, record.schema.root) {
				if i > 0 {
					dst = datum.AppendLong(dst, int64(i-1))
				}
				return append(dst, record.datum...)
			}
		}
		return e.fail(dst, fmt.Errorf("the avro.Record's %s differs from this schema's %s", record.schema.root, n))
	}
}

// branch writes t as the branch of its own type, or else the first that it fits.
func (c *encodeCompiler) branch(n *schema.Node, t reflect.Type) (encodeFunc, error) {
	order := slices.Clone(n.Branches)
	if own, err := new(deriver).node(t, nil); err == nil {
		if best := chooseBranch(own, n.Branches); best != nil {
			order = slices.Insert(order, 0, best)
		}
	}
	misfit := cannotWrite(n, t)
	for _, branch := range order {
		encode, err := c.compile(branch, t)
		if err == nil {
			index := int64(slices.Index(n.Branches, branch))
			return func(e *encodeState, dst []byte, p unsafe.Pointer) []byte {
				return encode(e, datum.AppendLong(dst, index), p)
			}, nil
		}
		if branch.Kind != schema.Null && len(n.NonNull()) == 1 {
			misfit = err
		}
	}
	return nil, misfit
}

// An encodeStep writes one field of a struct.
type encodeStep struct {
	encode encodeFunc
	offset uintptr
	name   string
	branch int64
}

func (c *encodeCompiler) unionStruct(n *schema.Node, t reflect.Type) (encodeFunc, error) {
	fields, _, err := fieldsOf(t)
	if err != nil {
		return nil, err
	}
	steps := make([]encodeStep, len(fields))
	for i, field := range fields {
		index := slices.IndexFunc(n.Branches, func(branch *schema.Node) bool { return branch.Label() == field.name })
		if index < 0 || field.goType.Kind() != reflect.Pointer {
			return nil, cannotWrite(n, t)
		}
		steps[i] = encodeStep{offset: field.offset, branch: int64(index)}
		if steps[i].encode, err = c.compile(n.Branches[index], field.goType); err != nil {
			return nil, err
		}
	}
	null, several := nullEncoder(n), errors.New("more than one field of the union "+t.String()+" is set")
	return func(e *encodeState, dst []byte, p unsafe.Pointer) []byte {
		var set *encodeStep
		for i := range steps {
			if *(*unsafe.Pointer)(unsafe.Add(p, steps[i].offset)) == nil {
				continue
			}
			if set != nil {
				return e.fail(dst, several)
			}
			set = &steps[i]
		}
		if set == nil {
			return null(e, dst, nil)
		}
		return set.encode(e, datum.AppendLong(dst, set.branch), unsafe.Add(p, set.offset))
	}, nil
}

func (c *encodeCompiler) record(n *schema.Node, t reflect.Type) (encodeFunc, error) {
	fields, _, err := fieldsOf(t)
	if err != nil {
		return nil, err
	}
	matches, err := matchAll(n, t, fields)
	if err != nil {
		return nil, err
	}
	steps := make([]encodeStep, len(n.Fields))
	for i, field := range n.Fields {
		steps[i].name = field.Name
		if j := matches[i]; j >= 0 {
			steps[i].offset = fields[j].offset
			if steps[i].encode, err = c.compile(field.Type, fields[j].goType); err != nil {
				return nil, inField(field.Name, err)
			}
			continue
		}
		if _, ok := field.Default(); !ok {
			return nil, fmt.Errorf("field %q of %s has no default, and Go type %s lacks it", field.Name, n, t)
		}
		value, err := datum.Default(field)
		if err != nil {
			return nil, err
		}
		steps[i].encode = constant(value)
	}
	return func(e *encodeState, dst []byte, p unsafe.Pointer) []byte {
		if !e.enter() {
			return dst
		}
		for i := range steps {
			step := &steps[i]
			if dst = step.encode(e, dst, unsafe.Add(p, step.offset)); e.err != nil {
				e.err = inField(step.name, e.err)
				break
			}
		}
		e.depth--
		return dst
	}, nil
}
