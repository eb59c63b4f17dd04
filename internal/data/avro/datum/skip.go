package datum

import (
	"encoding/binary"
	"math/bits"

	"github.com/howdah/howdah/internal/data/avro/schema"
)

// A Skipper finds the end of a value, and checks its lengths, counts and indexes on the way. It is
// safe for concurrent use.
type Skipper struct {
	steps []step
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
	// n is the size of a fixed run, the number of symbols, or the size from which a number needs a
	// closer look.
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
	s.compiled = true
	return s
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
		s.push(step{operation: skipInt, n: 5})
	case schema.Long:
		s.push(step{operation: skipLong, n: 9})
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
	if end := s.hurry(r.src, r.at, hurriedNesting); end >= 0 && r.depth <= MaxNesting-hurriedNesting {
		r.at = end
		return
	}
	s.skip(r)
}

// SkipLast is Skip for the last fields of a record. Those that end a framed datum are not even
// looked at.
func (s *Skipper) SkipLast(r *Reader) {
	if r.Framed && r.depth == 1 {
		r.at = len(r.src)
		return
	}
	s.Skip(r)
}

// hurriedNesting is how deep hurry goes.
const hurriedNesting = 64

// hurry returns where a value of the usual sort ends. It keeps its state in registers, and gives up
// with -1 at anything rare or faulty, which skip then passes or explains.
func (s *Skipper) hurry(src []byte, at, depth int) int {
	if depth == 0 {
		return -1
	}
	for i := range s.steps {
		step := &s.steps[i]
		if step.operation == skipFixed {
			at += step.n
			continue
		}
		if uint(at) >= uint(len(src)) {
			return -1
		}
		// A number from 0 to 63 is one even byte. Anything else comes out as 64 or more.
		small := int(bits.RotateLeft8(src[at], -1))
		switch step.operation {
		case skipLong, skipInt:
			size := varintSize(src, at)
			if size >= step.n {
				n, wide := binary.Varint(src[at:])
				if size = wide; wide <= 0 || step.operation == skipInt && n != int64(int32(n)) {
					return -1
				}
			}
			at += size
		case skipBytes:
			if small < 64 {
				at += 1 + small
				continue
			}
			length, size := binary.Varint(src[at:])
			if size <= 0 || uint64(length) > uint64(len(src)) {
				return -1
			}
			at += size + int(length)
		case skipEnum:
			if small < min(64, step.n) {
				at++
				continue
			}
			index, size := binary.Varint(src[at:])
			if size <= 0 || uint64(index) >= uint64(step.n) {
				return -1
			}
			at += size
		case skipUnion:
			if small >= min(64, len(step.branches)) {
				return -1
			}
			if at++; len(step.branches[small].steps) > 0 {
				at = step.branches[small].hurry(src, at, depth-1)
			}
		case skipItems:
			if small == 0 {
				at++
				continue
			}
			at = step.inner.hurryItems(src, at, depth-1)
		case skipRecord:
			at = step.inner.hurry(src, at, depth-1)
		}
		if at < 0 {
			return -1
		}
	}
	if at > len(src) {
		return -1
	}
	return at
}

func (s *Skipper) hurryItems(src []byte, at, depth int) int {
	for len(s.steps) > 0 && at < len(src) {
		count, size := binary.Varint(src[at:])
		if size <= 0 || count < 0 {
			break
		}
		if at += size; count == 0 {
			return at
		}
		for ; count > 0; count-- {
			if at = s.hurry(src, at, depth); at < 0 {
				return -1
			}
		}
	}
	return -1
}

// varintSize returns the size of the varint at src[at], or 9 if that is not plain from 8 bytes.
func varintSize(src []byte, at int) int {
	if len(src)-at < 8 {
		return 9
	}
	return bits.TrailingZeros64(^binary.LittleEndian.Uint64(src[at:])&0x8080808080808080)/8 + 1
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
