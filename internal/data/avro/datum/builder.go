package datum

import (
	"unsafe"

	"github.com/howdah/howdah/internal/data/avro/schema"
)

// A Builder makes a [Program] from the values of a datum, in order. Each offset is that of a field
// in the Go value. Its zero value is ready for use.
type Builder struct {
	program Program
	// exits are the optional values that end where the next instruction starts.
	exits []int
}

// Program ends the program.
func (b *Builder) Program() Program {
	b.push(instruction{op: opEnd})
	return b.program
}

func (b *Builder) push(in instruction) { b.program.code, b.exits = append(b.program.code, in), nil }

func (b *Builder) pass(size int) {
	code := b.program.code
	if len(code) == 0 {
		b.program.start += size
		return
	}
	code[len(code)-1].after += size
	for _, exit := range b.exits {
		code[exit].absent += size
	}
}

// Skip passes over what s does.
func (b *Builder) Skip(s *Skipper) {
	for _, step := range s.steps {
		switch step.operation {
		case skipFixed:
			b.pass(step.n)
		case skipLong:
			b.push(instruction{op: opSkipLong, n: 9})
		case skipInt:
			b.push(instruction{op: opSkipInt, n: 5})
		case skipBytes:
			b.push(instruction{op: opSkipBytes})
		case skipEnum:
			b.push(instruction{op: opSkipIndex, n: step.n})
		case skipUnion:
			b.skipUnion(step.branches)
		case skipItems:
			in := instruction{op: opSkipItems, inner: &step.inner.program}
			if item := in.inner; item.start == 0 && len(item.code) == 2 && item.code[0].op == opSkipBytes {
				in.op, in.n = opSkipTexts, item.code[0].after
			}
			b.push(in)
		case skipRecord:
			b.push(instruction{op: opSkipRecord, inner: &step.inner.program})
		}
	}
}

func (b *Builder) skipUnion(branches []*Skipper) {
	for absent := 0; absent < 2 && len(branches) == 2; absent++ {
		if present := branches[1-absent]; len(branches[absent].steps) == 0 && len(present.program.code) <= inlineSteps {
			at := len(b.program.code)
			b.push(instruction{op: opSkipOptional, marker: byte(2 * absent)})
			b.Skip(present)
			b.program.code[at].n, b.exits = len(b.program.code)-at, append(b.exits, at)
			return
		}
	}
	b.push(instruction{op: opSkipUnion, branches: branches})
}

// Branch gives up unless a union has the branch of that index, which is below 64.
func (b *Builder) Branch(index int) { b.push(instruction{op: opExpect, marker: byte(2 * index)}) }

// Integer stores an int or a long in a signed integer of four or eight bytes.
func (b *Builder) Integer(kind schema.Kind, offset, size uintptr) {
	in := instruction{op: opInt64, offset: offset, n: 63}
	if size == 4 {
		in.op = opInt32
	}
	if size == 4 || kind == schema.Int {
		in.n = 31
	}
	b.push(in)
}

// Text stores a string that points into the datum.
func (b *Builder) Text(offset uintptr) { b.push(instruction{op: opText, offset: offset}) }

// Symbol stores the string for an enum's index, and gives up if that is empty.
func (b *Builder) Symbol(offset uintptr, symbols []string) {
	b.push(instruction{op: opSymbol, offset: offset, symbols: symbols})
}

// Bool stores a boolean.
func (b *Builder) Bool(offset uintptr) { b.push(instruction{op: opBool, offset: offset, after: 1}) }

// Float stores a float32.
func (b *Builder) Float(offset uintptr) { b.push(instruction{op: opFloat, offset: offset, after: 4}) }

// Double stores a float64.
func (b *Builder) Double(offset uintptr) { b.push(instruction{op: opDouble, offset: offset, after: 8}) }

// Fixed stores an array of one or more bytes.
func (b *Builder) Fixed(offset uintptr, size int) {
	b.push(instruction{op: opCopy, offset: offset, n: size, after: size})
}

// Call leaves a value to decode, with a reader that is so many records deep. If check is set, it
// must first pass the value.
func (b *Builder) Call(offset uintptr, decode func(*Reader, unsafe.Pointer), depth int, check *Skipper) {
	in := instruction{op: opCall, offset: offset, call: decode, n: depth}
	if check != nil {
		in.inner = &check.program
	}
	b.push(in)
}
