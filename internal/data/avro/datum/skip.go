package datum

import "github.com/howdah/howdah/internal/data/avro/schema"

// A Skipper finds the end of a value, and checks its lengths, counts and indexes on the way. It is
// safe for concurrent use.
type Skipper struct {
	steps []step
	// program does the same for the usual values.
	program Program
	// compiled is false while a recursive record is still being compiled.
	compiled bool
}

type operation uint8

const (
	skipFixed operation = iota
	skipLong
	skipInt
	skipBytes
	skipEnum
	skipUnion
	skipItems
	skipRecord
)

type step struct {
	operation operation
	// n is the size of a fixed run, or the number of symbols.
	n        int
	inner    *Skipper
	branches []*Skipper
}

// inlineSteps is the size up to which a record's steps are copied into its parent's.
const inlineSteps = 32

// Skippers compiles skippers, and shares those of named types. Its zero value is ready for use.
type Skippers struct{ known map[*schema.Node]*Skipper }

// For returns a skipper for values of the given types, one after another.
func (c *Skippers) For(types ...*schema.Node) *Skipper {
	s := &Skipper{}
	for _, n := range types {
		c.add(s, n)
	}
	s.finish()
	return s
}

func (c *Skippers) record(n *schema.Node) *Skipper {
	if s := c.known[n]; s != nil {
		return s
	}
	if c.known == nil {
		c.known = map[*schema.Node]*Skipper{}
	}
	s := &Skipper{}
	c.known[n] = s
	for _, field := range n.Fields {
		c.add(s, field.Type)
	}
	s.finish()
	return s
}

func (s *Skipper) finish() {
	var b Builder
	b.Skip(s)
	s.program, s.compiled = b.Program(), true
}

func (c *Skippers) add(s *Skipper, n *schema.Node) {
	if n.Empty {
		return
	}
	switch n.Kind {
	case schema.Boolean:
		s.push(step{n: 1})
	case schema.Float:
		s.push(step{n: 4})
	case schema.Double:
		s.push(step{n: 8})
	case schema.Fixed:
		s.push(step{n: n.Size})
	case schema.Int:
		s.push(step{operation: skipInt})
	case schema.Long:
		s.push(step{operation: skipLong})
	case schema.Bytes, schema.String:
		s.push(step{operation: skipBytes})
	case schema.Enum:
		s.push(step{operation: skipEnum, n: len(n.Symbols)})
	case schema.Array:
		s.push(step{operation: skipItems, inner: c.For(n.Items)})
	case schema.Map:
		s.push(step{operation: skipItems, inner: c.For(&schema.Node{Kind: schema.String}, n.Items)})
	case schema.Union:
		branches := make([]*Skipper, len(n.Branches))
		for i, branch := range n.Branches {
			branches[i] = c.For(branch)
		}
		s.push(step{operation: skipUnion, branches: branches})
	case schema.Record:
		inner := c.record(n)
		if !inner.compiled || len(inner.steps) > inlineSteps {
			s.push(step{operation: skipRecord, inner: inner})
			return
		}
		for _, next := range inner.steps {
			s.push(next)
		}
	}
}

func (s *Skipper) push(next step) {
	if last := len(s.steps) - 1; last >= 0 && next.operation == skipFixed && s.steps[last].operation == skipFixed &&
		s.steps[last].n+next.n < 1<<31 {
		s.steps[last].n += next.n
		return
	}
	s.steps = append(s.steps, next)
}

// Skip moves r past the value.
func (s *Skipper) Skip(r *Reader) {
	if end := s.program.run(r.src, r.at, nil, nil, hurriedNesting); end >= 0 && r.depth <= MaxNesting-hurriedNesting {
		r.at = end
		return
	}
	s.skip(r)
}

// SkipLast is Skip for the last fields of a record. Those that end a framed datum are not even
// looked at.
func (s *Skipper) SkipLast(r *Reader) {
	if r.Framed && r.depth == 1 {
		r.SkipRest()
		return
	}
	s.Skip(r)
}

func (s *Skipper) skip(r *Reader) {
	for i := 0; i < len(s.steps) && r.err == nil; i++ {
		s.steps[i].skip(r)
	}
}

func (s *step) skip(r *Reader) {
	switch s.operation {
	case skipFixed:
		r.Fixed(s.n)
	case skipLong:
		r.Long()
	case skipInt:
		r.Int()
	case skipBytes:
		r.Bytes()
	case skipEnum:
		r.Index(s.n)
	case skipUnion:
		if index := r.Index(len(s.branches)); index >= 0 {
			s.branches[index].skip(r)
		}
	case skipRecord:
		if r.Enter() {
			s.inner.skip(r)
			r.Leave()
		}
	case skipItems:
		if !r.Enter() {
			return
		}
		empty := len(s.inner.steps) == 0
		for count := r.Count(empty); count > 0; count = r.Count(empty) {
			for ; count > 0 && !empty && r.err == nil; count-- {
				s.inner.skip(r)
			}
		}
		r.Leave()
	}
}

// Take moves r past the value and returns its bytes.
func (s *Skipper) Take(r *Reader) []byte {
	start := r.at
	s.Skip(r)
	return r.src[start:r.at:r.at]
}
