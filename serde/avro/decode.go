package avro

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/schema"
)

// A decodeFunc reads one value and replaces all of the Go value at p. Failures go to the reader.
// Plans are shared between goroutines, so they hold no state.
type decodeFunc func(r *datum.Reader, p unsafe.Pointer)

// A decodeCompiler resolves a writer's schema against a Go type. Throughout, w is the writer's
// type, t is the Go type, and want is the type that t is declared to have, or nil if t is plain.
type decodeCompiler struct {
	plans    map[decodeKey]*decodePlan
	skippers datum.Skippers
	// table is set if the data is a table's, which has strings where Avro has enums, and may have them for decimals.
	table bool
}

type decodeKey struct {
	w, want *schema.Node
	t       reflect.Type
}

// A decodePlan has neither member set while it is being compiled.
type decodePlan struct {
	decode decodeFunc
	err    error
}

func newDecodeCompiler(s *Schema) *decodeCompiler {
	return &decodeCompiler{plans: map[decodeKey]*decodePlan{}, table: s.root.IsTable()}
}

func (c *decodeCompiler) compile(w, want *schema.Node, t reflect.Type) (decodeFunc, error) {
	if want == nil {
		var err error
		if want, err = declaredSchema(t); err != nil {
			return nil, err
		}
	}
	key := decodeKey{w, want, t}
	plan := c.plans[key]
	if plan == nil {
		plan = &decodePlan{}
		c.plans[key] = plan
		if plan.decode, plan.err = c.resolve(w, want, t); plan.err != nil {
			plan.decode = failing(plan.err)
		}
	}
	if plan.decode == nil {
		return func(r *datum.Reader, p unsafe.Pointer) { plan.decode(r, p) }, nil
	}
	return plan.decode, plan.err
}

func failing(err error) decodeFunc { return func(r *datum.Reader, _ unsafe.Pointer) { r.Fail(err) } }

func (c *decodeCompiler) resolve(w, want *schema.Node, t reflect.Type) (decodeFunc, error) {
	switch {
	case isUnit(t) && want == nil:
		skipper := c.skippers.For(w)
		return func(r *datum.Reader, _ unsafe.Pointer) { skipper.Skip(r) }, nil
	case w.Kind == schema.Union:
		return c.writerUnion(w, want, t)
	case t == anyType:
		return c.dynamic(w)
	case t == recordType:
		return c.generic(w), nil
	case w.Kind == schema.Null:
		return nullDecoder(w, want, t)
	case t.Kind() == reflect.Pointer:
		return c.pointer(w, want, t)
	case want != nil && want.Kind == schema.Union:
		return c.readerUnion(w, want, t)
	case logicalGoType(w) == t:
		return logicalDecoder(w, w), nil
	case readsAsDecimal(w, want, t):
		return numberFromDecimal(w, want, t), nil
	case want != nil && logicalGoType(want) == t && w.Logical() == "" && promotes(w, want):
		return logicalDecoder(w, want), nil
	case t == timeType || t == ratType || isDecimal(t) || t == durationType && w.Logical() != "" || w.Logical() == schema.WideTimestamp:
		return nil, cannotRead(w, t)
	case w.IsEntries() && t.Kind() == reflect.Map:
		return c.entries(w, t)
	case c.table && w.Kind == schema.String && want != nil && want.Kind == schema.Enum && t.Kind() == reflect.String:
		return symbolDecoder(want), nil
	case w.Kind == schema.Record && t.Kind() == reflect.Struct && (want == nil || want.Kind == schema.Record):
		return c.record(w, want, t)
	case w.Kind == schema.Array || w.Kind == schema.Map:
		return c.collection(w, want, t)
	default:
		return scalarDecoder(w, want, t)
	}
}

func zeroing(t reflect.Type) decodeFunc {
	return func(_ *datum.Reader, p unsafe.Pointer) { reflect.NewAt(t, p).Elem().SetZero() }
}

func nullDecoder(w, want *schema.Node, t reflect.Type) (decodeFunc, error) {
	nullable := want != nil && (want.Kind == schema.Null || want.NullBranch() >= 0)
	switch kind := t.Kind(); {
	case (nullable || want == nil) && (kind == reflect.Pointer || kind == reflect.Map):
		return func(_ *datum.Reader, p unsafe.Pointer) { *(*unsafe.Pointer)(p) = nil }, nil
	case nullable || want == nil && kind == reflect.Slice:
		return zeroing(t), nil
	case want != nil:
		return nil, fmt.Errorf("an Avro null cannot be read as %s", want)
	default:
		return nil, cannotRead(w, t)
	}
}

func (c *decodeCompiler) pointer(w, want *schema.Node, t reflect.Type) (decodeFunc, error) {
	decode, err := c.compile(w, want, t.Elem())
	allocate := allocator(t.Elem())
	return func(r *datum.Reader, p unsafe.Pointer) {
		value := allocate()
		decode(r, value)
		*(*unsafe.Pointer)(p) = value
	}, err
}

func allocator(t reflect.Type) func() unsafe.Pointer {
	return func() unsafe.Pointer { return reflect.New(t).UnsafePointer() }
}

// writerUnion fails at once only if no branch but null can be read. Otherwise, as in Java, a branch
// that does not fit is an error for the datum that uses it.
func (c *decodeCompiler) writerUnion(w, want *schema.Node, t reflect.Type) (decodeFunc, error) {
	branches := make([]decodeFunc, len(w.Branches))
	var misfit error
	fits := false
	for i, branch := range w.Branches {
		var err error
		if branches[i], err = c.compile(branch, want, t); err != nil {
			branches[i] = failing(err)
		}
		if branch.Kind != schema.Null || len(w.Branches) == 1 {
			fits, misfit = fits || err == nil, err
		}
	}
	if !fits && misfit != nil {
		return nil, misfit
	}
	return func(r *datum.Reader, p unsafe.Pointer) {
		if index := r.Index(len(branches)); index >= 0 {
			branches[index](r, p)
		}
	}, nil
}

// promotes reports whether the specification lets w be read as want, names aside.
func promotes(w, want *schema.Node) bool {
	switch w.Kind {
	case schema.Int, schema.Long, schema.Float:
		return w.Kind <= want.Kind && want.Kind <= schema.Double
	case schema.Bytes, schema.String:
		return want.Kind == schema.Bytes || want.Kind == schema.String
	default:
		return w.Kind == want.Kind && w.Size == want.Size
	}
}

func shortName(name string) string {
	_, short := schema.SplitName(name)
	return short
}

// chooseBranch returns the branch that reads w: the same type, else one that has its name as an
// alias or in another namespace, else the first that it promotes to.
func chooseBranch(w *schema.Node, branches []*schema.Node) *schema.Node {
	sameName := func(name string) bool { return shortName(name) == shortName(w.Name) }
	for _, suits := range []func(*schema.Node) bool{
		func(b *schema.Node) bool { return b.Label() == w.Label() },
		func(b *schema.Node) bool { return w.Name != "" && slices.ContainsFunc(b.Aliases(), sameName) },
		func(b *schema.Node) bool { return sameName(b.Name) },
		func(*schema.Node) bool { return len(branches) == 1 },
	} {
		for _, branch := range branches {
			if promotes(w, branch) && suits(branch) {
				return branch
			}
		}
	}
	return nil
}

func (c *decodeCompiler) readerUnion(w, want *schema.Node, t reflect.Type) (decodeFunc, error) {
	branch := chooseBranch(w, want.NonNull())
	if only := want.NonNull(); branch == nil && len(only) == 1 && (c.table || w.Logical() == "decimal" && only[0].Logical() == "decimal") {
		branch = only[0]
	}
	if branch == nil {
		return nil, fmt.Errorf("an Avro %s cannot be read as %s", w, want)
	}
	if !isUnionStruct(t) {
		return c.compile(w, branch, t)
	}
	field, err := branchField(t, branch)
	if err != nil {
		return nil, err
	}
	decode, err := c.compile(w, branch, field.goType)
	return func(r *datum.Reader, p unsafe.Pointer) {
		reflect.NewAt(t, p).Elem().SetZero()
		decode(r, unsafe.Add(p, field.offset))
	}, err
}

func (c *decodeCompiler) generic(w *schema.Node) decodeFunc {
	skipper, own := c.skippers.For(w), lazySchema(w)
	return func(r *datum.Reader, p unsafe.Pointer) {
		s, err := own()
		if err != nil {
			r.Fail(err)
		}
		*(*Record)(p) = Record{s, datum.View(skipper.Take(r))}
	}
}

// dynamicTypes are the types that an empty interface receives.
var dynamicTypes = map[schema.Kind]reflect.Type{
	schema.Boolean: reflect.TypeFor[bool](),
	schema.Int:     reflect.TypeFor[int32](), schema.Long: reflect.TypeFor[int64](),
	schema.Float: reflect.TypeFor[float32](), schema.Double: reflect.TypeFor[float64](),
	schema.String: reflect.TypeFor[string](), schema.Enum: reflect.TypeFor[string](),
	schema.Bytes: reflect.TypeFor[[]byte](), schema.Fixed: reflect.TypeFor[[]byte](),
	schema.Array: reflect.TypeFor[[]any](), schema.Map: reflect.TypeFor[map[string]any](),
	schema.Record: recordType,
}

func (c *decodeCompiler) dynamic(w *schema.Node) (decodeFunc, error) {
	if w.Kind == schema.Null {
		return func(_ *datum.Reader, p unsafe.Pointer) { *(*any)(p) = nil }, nil
	}
	t := logicalGoType(w)
	if w.IsBigDecimal() && w.Text(schema.OwnType) == schema.OwnDecimal {
		t = ratType
	}
	switch t {
	case nil:
		t = dynamicTypes[w.Kind]
	case ratType:
		t = reflect.PointerTo(t)
	}
	decode, err := c.compile(w, nil, t)
	return func(r *datum.Reader, p unsafe.Pointer) {
		value := reflect.New(t)
		decode(r, value.UnsafePointer())
		*(*any)(p) = value.Elem().Interface()
	}, err
}
