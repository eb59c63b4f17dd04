// Package datum reads and writes Avro's binary encoding of one value.
//
//	null            nothing
//	boolean         one byte
//	int, long, enum a zig-zag varint
//	float, double   IEEE 754, little-endian
//	bytes, string   length | bytes
//	fixed           bytes
//	record          field | field ...
//	union           branch index | value
//	array, map      (count | items)... | 0     a negative count is followed by a size in bytes
package datum

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"unsafe"
)

// Limits on one datum.
const (
	// MaxNesting bounds records, arrays and maps within each other.
	MaxNesting = 10000
	// MaxEmpty bounds values that take no bytes, whose number the datum's size cannot bound.
	MaxEmpty = 1 << 20
)

// Faults in a datum.
var (
	ErrShort   = errors.New("the Avro datum ends early")
	ErrNesting = fmt.Errorf("the Avro datum nests deeper than the limit of %d levels", MaxNesting)
	errEmpty   = fmt.Errorf("the Avro datum has more than the limit of %d values that take no bytes", MaxEmpty)
	errNumber  = errors.New("the Avro datum has a number that is too large for its type")
	errLength  = errors.New("the Avro datum has a length or count that runs past its end")
	errIndex   = errors.New("the Avro datum has a union branch or enum symbol that its schema lacks")
)

// AppendLong appends an int, a long, a length or an index.
func AppendLong(dst []byte, n int64) []byte { return binary.AppendVarint(dst, n) }

// AppendBytes appends bytes or a string.
func AppendBytes[S ~string | ~[]byte](dst []byte, s S) []byte {
	return append(AppendLong(dst, int64(len(s))), s...)
}

// AppendFloat appends a float.
func AppendFloat(dst []byte, f float32) []byte {
	return binary.LittleEndian.AppendUint32(dst, math.Float32bits(f))
}

// AppendDouble appends a double.
func AppendDouble(dst []byte, f float64) []byte {
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(f))
}

// AppendBool appends a boolean.
func AppendBool(dst []byte, b bool) []byte {
	if b {
		return append(dst, 1)
	}
	return append(dst, 0)
}

// A Reader reads one datum. After the first failure every read returns zero, so loops end and one
// check of Err is enough.
type Reader struct {
	// Framed says that the source is exactly one datum, whose end need not be searched for.
	Framed bool

	src          []byte
	at           int
	depth, empty int
	err          error
}

// Reset starts to read src.
func (r *Reader) Reset(src []byte) { r.src, r.at, r.depth, r.empty, r.err = src, 0, 0, 0, nil }

// NextDatum renews the limits, for a source that holds one datum after another.
func (r *Reader) NextDatum() { r.empty = 0 }

// Err returns the first failure.
func (r *Reader) Err() error { return r.err }

// Fail records err, unless an earlier failure stands.
func (r *Reader) Fail(err error) {
	if r.err == nil {
		r.err, r.at = err, len(r.src)
	}
}

// Explain replaces the failure with a fuller account of it.
func (r *Reader) Explain(err error) { r.err = err }

// Finish returns the first failure, or an error if bytes remain.
func (r *Reader) Finish() error {
	if r.at < len(r.src) {
		return fmt.Errorf("%d bytes follow the Avro datum", len(r.src)-r.at)
	}
	return r.err
}

// SkipRest moves to the end of the source.
func (r *Reader) SkipRest() { r.at = len(r.src) }

// Offset returns the number of bytes read.
func (r *Reader) Offset() int { return r.at }

// Enter goes one level deeper, and reports whether it may. If so, Leave must follow.
func (r *Reader) Enter() bool {
	if r.depth == MaxNesting {
		r.Fail(ErrNesting)
		return false
	}
	r.depth++
	return true
}

// Leave undoes Enter.
func (r *Reader) Leave() { r.depth-- }

// ChargeEmpty counts n values that take no bytes, and reports whether they are within the limit.
func (r *Reader) ChargeEmpty(n int64) bool {
	if n < 0 || n > int64(MaxEmpty-r.empty) {
		r.Fail(errEmpty)
		return false
	}
	r.empty += int(n)
	return true
}

// Long reads a long.
func (r *Reader) Long() int64 {
	var u uint64
	src, at := r.src, r.at
	for shift := uint(0); uint(at) < uint(len(src)); shift += 7 {
		b := src[at]
		at++
		if shift == 63 && b > 1 {
			r.Fail(errNumber)
			return 0
		}
		u |= uint64(b&0x7f) << (shift & 63)
		if b < 0x80 {
			r.at = at
			return int64(u>>1) ^ -int64(u&1)
		}
	}
	r.Fail(ErrShort)
	return 0
}

// Int reads an int.
func (r *Reader) Int() int32 {
	n := r.Long()
	if n != int64(int32(n)) {
		r.Fail(errNumber)
		return 0
	}
	return int32(n)
}

// Index reads which of n branches or symbols follows. It returns -1 on failure.
func (r *Reader) Index(n int) int {
	index := r.Long()
	if uint64(index) >= uint64(n) {
		r.Fail(errIndex)
	}
	if r.err != nil {
		return -1
	}
	return int(index)
}

// Fixed returns the next n bytes without copying them.
func (r *Reader) Fixed(n int) []byte {
	if uint(n) > uint(len(r.src)-r.at) {
		r.Fail(ErrShort)
		return nil
	}
	r.at += n
	return r.src[r.at-n : r.at : r.at]
}

// Bytes reads bytes without copying them.
func (r *Reader) Bytes() []byte {
	if rest := r.src[r.at:]; len(rest) > 0 && rest[0]&0x81 == 0 && int(rest[0]>>1) < len(rest) {
		end := 1 + int(rest[0]>>1)
		r.at += end
		return rest[1:end:end]
	}
	return r.Fixed(int(r.Long()))
}

// Text reads a string that points into the source.
func (r *Reader) Text() string { return View(r.Bytes()) }

// View returns b as a string without copying it.
func View(b []byte) string {
	if len(b) == 0 {
		return ""
	}
	return unsafe.String(&b[0], len(b))
}

// Bool reads a boolean.
func (r *Reader) Bool() bool {
	b := r.Fixed(1)
	return len(b) == 1 && b[0] == 1
}

// Float reads a float.
func (r *Reader) Float() float32 {
	if b := r.Fixed(4); len(b) == 4 {
		return math.Float32frombits(binary.LittleEndian.Uint32(b))
	}
	return 0
}

// Double reads a double.
func (r *Reader) Double() float64 {
	if b := r.Fixed(8); len(b) == 8 {
		return math.Float64frombits(binary.LittleEndian.Uint64(b))
	}
	return 0
}

// Count reads the number of items in the next block of an array or map, which is 0 after the last
// block. Empty says that the items take no bytes.
func (r *Reader) Count(empty bool) int {
	count := r.Long()
	if count < 0 {
		count = -count
		r.Long()
	}
	if empty {
		r.ChargeEmpty(count)
	} else if uint64(count) > uint64(len(r.src)-r.at) {
		r.Fail(errLength)
	}
	if r.err != nil {
		return 0
	}
	return int(count)
}

// Items yields the index of each item of an array or map, for the caller to read it.
func (r *Reader) Items(empty bool, yield func(index int)) {
	if !r.Enter() {
		return
	}
	index := 0
	for count := r.Count(empty); count > 0; count = r.Count(empty) {
		for ; count > 0 && r.err == nil; count-- {
			yield(index)
			index++
		}
	}
	r.Leave()
}
