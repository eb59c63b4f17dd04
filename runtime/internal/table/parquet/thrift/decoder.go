// Package thrift reads and writes Thrift's compact protocol, in which Parquet keeps its metadata.
//
//	struct: | field | field | ... | 0 |
//	field:  | step from the last id (4 bits) | kind (4 bits) | the id, if the step is 0 | value |
//	list:   | count (4 bits) | kind (4 bits) | the count, if that was 15 | value | value | ...
//
// The decoder allocates nothing, so no size or count in its input can exhaust memory.
package thrift

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// A Kind is the type of a value.
type Kind byte

// The exported kinds are those of which Parquet has lists.
const (
	none Kind = iota
	boolTrue
	boolFalse
	int8Kind
	int16Kind
	Int32
	int64Kind
	doubleKind
	Binary
	listKind
	setKind
	mapKind
	Struct
	uuidKind
)

const (
	longList = 15
	maxDepth = 64
)

// ErrShort reports input that ends inside a value.
var ErrShort = errors.New("it ends too soon")

// A Decoder reads values in the order in which they lie. A value of another kind than is asked for
// is skipped, and reads as zero. So does everything after an error. A copy reads on independently.
type Decoder struct {
	data     []byte
	position int
	// next is the kind of the value that has been announced and not yet read.
	next Kind
	err  error
}

// NewDecoder returns a decoder of the struct that starts data.
func NewDecoder(data []byte) Decoder { return Decoder{data: data, next: Struct} }

// Err returns the first error.
func (d *Decoder) Err() error { return d.err }

// Position returns how many bytes have been read.
func (d *Decoder) Position() int { return d.position }

// Fail notes an error, unless there is one already.
func (d *Decoder) Fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *Decoder) take(n uint64) []byte {
	if n > uint64(len(d.data)-d.position) {
		d.Fail(ErrShort)
	}
	if d.err != nil {
		return nil
	}
	start := d.position
	d.position += int(n)
	return d.data[start:d.position:d.position]
}

func (d *Decoder) byte() byte {
	if b := d.take(1); b != nil {
		return b[0]
	}
	return 0
}

func (d *Decoder) unsigned() uint64 {
	value, n := binary.Uvarint(d.data[d.position:])
	if n < 0 {
		d.Fail(errors.New("a number is too long"))
	}
	if n == 0 {
		d.Fail(ErrShort)
	}
	if d.take(uint64(n)) == nil {
		return 0
	}
	return value
}

func (d *Decoder) signed() int64 {
	value := d.unsigned()
	return int64(value>>1) ^ -int64(value&1)
}

// begin consumes the announcement of the next value. Unless its kind is in the range, it skips the
// value and returns none.
func (d *Decoder) begin(first, last Kind) Kind {
	kind := d.next
	if kind < first || kind > last {
		d.skip(0)
		return none
	}
	d.next = none
	return kind
}

// Bool reads a field that is true or false.
func (d *Decoder) Bool() bool { return d.begin(boolTrue, boolFalse) == boolTrue }

// Int reads a whole number of any width.
func (d *Decoder) Int() int64 {
	switch d.begin(int8Kind, int64Kind) {
	case none:
		return 0
	case int8Kind:
		return int64(int8(d.byte()))
	}
	return d.signed()
}

// Bytes returns a string as a part of the input. It is nil only if there is no string.
func (d *Decoder) Bytes() []byte {
	if d.begin(Binary, Binary) == none {
		return nil
	}
	return d.take(d.unsigned())
}

// Fields steps through a struct. Call Next until it returns false.
type Fields struct {
	ID    int64
	found bool
}

// Struct starts to read a struct or union.
func (d *Decoder) Struct() Fields { return Fields{found: d.begin(Struct, Struct) != none} }

// Next moves to the next field, and skips the last one's value if it was not read.
func (f *Fields) Next(d *Decoder) bool {
	if !f.found {
		return false
	}
	d.skip(0)
	header := d.byte()
	if d.next = Kind(header & 15); d.next == none {
		return false
	}
	if f.ID += int64(header >> 4); header>>4 == 0 {
		f.ID = d.signed()
	}
	return d.err == nil
}

// Items steps through a list. Call Next until it returns false.
type Items struct {
	left uint64
	kind Kind
}

// List starts to read a list.
func (d *Decoder) List() Items {
	if d.begin(listKind, setKind) == none {
		return Items{}
	}
	header := d.byte()
	count := uint64(header >> 4)
	if count == longList {
		count = d.unsigned()
	}
	return Items{count, Kind(header & 15)}
}

// Next moves to the next item, and skips the last if it was not read.
func (i *Items) Next(d *Decoder) bool {
	if d.skip(0); i.left == 0 {
		return false
	}
	i.left--
	d.announceItem(i.kind)
	return d.err == nil
}

// announceItem makes sure that every item takes at least a byte, so that false counts end soon.
func (d *Decoder) announceItem(kind Kind) {
	switch d.next = kind; kind {
	case none:
		d.Fail(errors.New("a list's items have no type"))
	case boolTrue, boolFalse:
		d.next = int8Kind
	}
}

func (d *Decoder) skip(depth int) {
	if depth > maxDepth {
		d.Fail(errors.New("it is nested too deeply"))
	}
	if d.err != nil {
		d.next = none
	}
	switch d.next {
	case none, boolTrue, boolFalse:
	case int8Kind, int16Kind, Int32, int64Kind:
		d.Int()
	case doubleKind:
		d.take(8)
	case uuidKind:
		d.take(16)
	case Binary:
		d.Bytes()
	case listKind, setKind:
		for items := d.List(); items.Next(d); {
			d.skip(depth + 1)
		}
	case Struct:
		for fields := d.Struct(); fields.Next(d); {
			d.skip(depth + 1)
		}
	case mapKind:
		d.skipMap(depth)
	default:
		d.Fail(fmt.Errorf("a value has the unknown type %d", d.next))
	}
	d.next = none
}

func (d *Decoder) skipMap(depth int) {
	count := d.unsigned()
	if count == 0 {
		return
	}
	for kinds := d.byte(); count > 0 && d.err == nil; count-- {
		for _, kind := range [2]byte{kinds >> 4, kinds & 15} {
			d.announceItem(Kind(kind))
			d.skip(depth + 1)
		}
	}
}
