package thrift

import "encoding/binary"

// Item stands in place of a field's id, for an item of a list or the outermost struct.
const Item = 0

// An Encoder appends values to Data.
type Encoder struct {
	Data []byte
	// last is the id of the latest field, and outer holds those of the enclosing structs.
	last  int
	outer []int
}

func (e *Encoder) field(id int, kind Kind) {
	if id == Item {
		return
	}
	if step := id - e.last; 0 < step && step < 16 {
		e.Data = append(e.Data, byte(step<<4)|byte(kind))
	} else {
		e.Data = binary.AppendVarint(append(e.Data, byte(kind)), int64(id))
	}
	e.last = id
}

// Bool writes a field that is true or false.
func (e *Encoder) Bool(id int, value bool) {
	if value {
		e.field(id, boolTrue)
	} else {
		e.field(id, boolFalse)
	}
}

// Int8 writes a byte.
func (e *Encoder) Int8(id, value int) {
	e.field(id, int8Kind)
	e.Data = append(e.Data, byte(value))
}

// Int32 writes the low 32 bits of value.
func (e *Encoder) Int32(id, value int) {
	e.field(id, Int32)
	e.Data = binary.AppendVarint(e.Data, int64(int32(value)))
}

// Int64 writes a long number.
func (e *Encoder) Int64(id int, value int64) {
	e.field(id, int64Kind)
	e.Data = binary.AppendVarint(e.Data, value)
}

// String writes text or bytes.
func (e *Encoder) String(id int, value string) {
	e.field(id, Binary)
	e.Data = append(binary.AppendUvarint(e.Data, uint64(len(value))), value...)
}

// List starts a list. Exactly count items must follow.
func (e *Encoder) List(id int, kind Kind, count int) {
	e.field(id, listKind)
	e.Data = append(e.Data, byte(min(count, longList)<<4)|byte(kind))
	if count >= longList {
		e.Data = binary.AppendUvarint(e.Data, uint64(count))
	}
}

// Begin starts a struct or union.
func (e *Encoder) Begin(id int) {
	e.field(id, Struct)
	e.outer, e.last = append(e.outer, e.last), 0
}

// End finishes the struct that was begun last.
func (e *Encoder) End() {
	top := len(e.outer) - 1
	e.Data, e.last, e.outer = append(e.Data, 0), e.outer[top], e.outer[:top]
}

// Empty writes a struct without fields.
func (e *Encoder) Empty(id int) {
	e.Begin(id)
	e.End()
}
