package avro

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/schema"
)

// A programmer turns a plan into a [datum.Program], which takes a shorter way for the usual values
// and calls the plan's own functions for the rest. Wherever it gives up, the plan decides.
type programmer struct {
	*decodeCompiler
	datum.Builder
	// framed programs get exactly one datum, which a host has checked or a task has written.
	framed bool
}

type programKey struct {
	goType reflect.Type
	framed bool
}

// program returns the program for a type that is known to read s.
func (s *Schema) program(t reflect.Type, framed bool) *datum.Program {
	key := programKey{t, framed}
	if known, ok := s.programs.Load(key); ok {
		return known.(*datum.Program)
	}
	p := programmer{decodeCompiler: newDecodeCompiler(s), framed: framed}
	decode, _ := p.compile(s.root, nil, t)
	p.value(s.root, fieldPlan{decodeStep: decodeStep{decode: decode}, goType: t}, 0)
	program := p.Program()
	s.programs.Store(key, &program)
	return &program
}

func (p *programmer) value(w *schema.Node, field fieldPlan, depth int) {
	t, want := field.goType, field.want
	if want == nil {
		want, _ = declaredSchema(t)
	}
	present, branch := w, -1
	if null := w.NullBranch(); null >= 0 && len(w.Branches) == 2 {
		if _, err := p.compile(w.Branches[null], want, t); err != nil {
			present, branch = w.Branches[1-null], 1-null // A null is a fault, and so is rare.
		}
	}
	store := p.scalar(present, want, t, field.offset)
	if store == nil {
		store = p.nested(present, want, t, field.offset, depth)
	}
	if store == nil {
		p.call(w, field.decodeStep, depth)
		return
	}
	if branch >= 0 {
		p.Branch(branch)
	}
	store()
}

func (p *programmer) call(w *schema.Node, step decodeStep, depth int) {
	var check *datum.Skipper
	if !p.framed && holdsInt(w, map[*schema.Node]bool{}) { // Plans read an int as they do a long.
		check = p.skippers.For(w)
	}
	p.Call(step.offset, step.decode, depth, check)
}

func holdsInt(n *schema.Node, seen map[*schema.Node]bool) bool {
	if n == nil || seen[n] {
		return false
	}
	seen[n] = true
	return n.Kind == schema.Int || holdsInt(n.Items, seen) ||
		slices.ContainsFunc(n.Branches, func(branch *schema.Node) bool { return holdsInt(branch, seen) }) ||
		slices.ContainsFunc(n.Fields, func(field schema.Field) bool { return holdsInt(field.Type, seen) })
}

// scalar, like nested, returns the function that adds the instructions, or nil if there are none.
func (p *programmer) scalar(w, want *schema.Node, t reflect.Type, offset uintptr) func() {
	if w.Logical() != "" || w.IsBigDecimal() || t == durationType ||
		want != nil && (want.Kind == schema.Union || want.Logical() != "" || (want.Kind == schema.Enum) != (w.Kind == schema.Enum)) {
		return nil
	}
	switch kind := t.Kind(); {
	case (w.Kind == schema.Int || w.Kind == schema.Long) && (kind == reflect.Int || kind == reflect.Int64 || kind == reflect.Int32):
		return func() { p.Integer(w.Kind, offset, t.Size()) }
	case (w.Kind == schema.String || w.Kind == schema.Bytes) && kind == reflect.String:
		return func() { p.Text(offset) }
	case w.Kind == schema.Enum && kind == reflect.String:
		return func() { p.Symbol(offset, resolveSymbols(w, want)) }
	case w.Kind == schema.Boolean && kind == reflect.Bool:
		return func() { p.Bool(offset) }
	case w.Kind == schema.Float && kind == reflect.Float32:
		return func() { p.Float(offset) }
	case w.Kind == schema.Double && kind == reflect.Float64:
		return func() { p.Double(offset) }
	case w.Kind == schema.Fixed && w.Size > 0 && kind == reflect.Array && isBytes(t) && t.Len() == w.Size:
		return func() { p.Fixed(offset, w.Size) }
	}
	return nil
}

func (p *programmer) nested(w, want *schema.Node, t reflect.Type, offset uintptr, depth int) func() {
	if w.Kind != schema.Record || w.Empty || w.Logical() != "" || t.Kind() != reflect.Struct || t == recordType || isUnit(t) ||
		want != nil && want.Kind != schema.Record {
		return nil
	}
	plan, err := p.planRecord(w, want, t)
	if err != nil {
		return nil
	}
	return func() {
		if plan.partial {
			p.Call(offset, zeroing(t), depth, nil)
		}
		for _, field := range plan.absent {
			p.Call(offset+field.offset, field.decode, depth+1, nil)
		}
		fields := plan.written
		for p.framed && depth == 0 && len(fields) > 0 && fields[len(fields)-1].decode == nil {
			fields = fields[:len(fields)-1]
		}
		for i, field := range fields {
			field.offset += offset
			switch written := w.Fields[i]; {
			case field.decode == nil:
				p.Skip(p.skippers.For(written.Type))
			case written.Attributes[schema.NullIsAbsent] == true:
				p.call(written.Type, field.decodeStep, depth+1)
			default:
				p.value(written.Type, field, depth+1)
			}
		}
		if len(fields) < len(plan.written) {
			p.Call(0, func(r *datum.Reader, _ unsafe.Pointer) { r.SkipRest() }, 0, nil)
		}
	}
}

// DecodeMany implements [datum.Decoder].
func (c *typedCodec) DecodeMany(src []byte, values unsafe.Pointer, most int) (count int, rest []byte) {
	if c.unframed == nil {
		c.unframed = c.writer.program(c.pointer.Elem(), false)
	}
	c.unframedReader.Reset(nil) // The values share one datum's limits, and so bound their memory.
	for stride := c.pointer.Elem().Size(); count < most; count++ {
		size := c.unframed.Run(&c.unframedReader, src, unsafe.Add(values, uintptr(count)*stride))
		if size < 0 {
			break
		}
		src = src[size:]
	}
	return count, src
}
