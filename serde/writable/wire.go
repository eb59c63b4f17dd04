package writable

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"
	"unicode/utf16"
	"unsafe"

	"github.com/howdah/howdah/internal/data/vint"
)

// AppendVLong appends n in Hadoop's variable-length form, which VInt and VLong share.
func AppendVLong(dst []byte, n int64) []byte { return vint.Append(dst, n) }

// VLong reads a variable-length number from the start of src. Its size is 0 if src is too short.
func VLong(src []byte) (n int64, size int) { return vint.Read(src) }

// AppendText appends s as a Text: its length as a VInt, then its bytes.
func AppendText[S ~string | ~[]byte](dst []byte, s S) []byte {
	return append(vint.Append(dst, int64(len(s))), s...)
}

// A Decoder reads the fields of a Writable from memory, as Java's DataInput does. After the first
// failure every read returns zero, so one check of Err at the end is enough.
type Decoder struct {
	rest   []byte
	err    error
	stable bool // the source never changes, so strings may point into it
	depth  int  // how many maps and arrays are being read
}

// NewDecoder returns a Decoder that reads src.
func NewDecoder(src []byte) *Decoder { return &Decoder{rest: src} }

// Err returns the first failure.
func (d *Decoder) Err() error { return d.err }

// Fail records err, unless an earlier failure stands.
func (d *Decoder) Fail(err error) {
	if d.err == nil {
		d.rest, d.err = nil, err
	}
}

// Len returns the number of unread bytes.
func (d *Decoder) Len() int { return len(d.rest) }

// Bytes returns the next n bytes without copying them.
func (d *Decoder) Bytes(n int) []byte {
	if n < 0 || n > len(d.rest) {
		d.Fail(fmt.Errorf("a field of %d bytes where %d remain: %w", n, len(d.rest), io.ErrUnexpectedEOF))
		return nil
	}
	field := d.rest[:n:n]
	d.rest = d.rest[n:]
	return field
}

var zeros [8]byte

// fixed is Bytes for a number. After a failure it returns zeros.
func (d *Decoder) fixed(size int) []byte {
	if field := d.Bytes(size); field != nil {
		return field
	}
	return zeros[:]
}

// Bool reads one byte.
func (d *Decoder) Bool() bool { return d.fixed(1)[0] != 0 }

// Int8 reads one byte.
func (d *Decoder) Int8() int8 { return int8(d.fixed(1)[0]) }

// Int16 reads two bytes, big-endian.
func (d *Decoder) Int16() int16 { return int16(binary.BigEndian.Uint16(d.fixed(2))) }

// Int32 reads four bytes, big-endian.
func (d *Decoder) Int32() int32 { return int32(binary.BigEndian.Uint32(d.fixed(4))) }

// Int64 reads eight bytes, big-endian.
func (d *Decoder) Int64() int64 { return int64(binary.BigEndian.Uint64(d.fixed(8))) }

// Float32 reads four bytes, big-endian.
func (d *Decoder) Float32() float32 { return math.Float32frombits(uint32(d.Int32())) }

// Float64 reads eight bytes, big-endian.
func (d *Decoder) Float64() float64 { return math.Float64frombits(uint64(d.Int64())) }

// VLong reads a variable-length number.
func (d *Decoder) VLong() int64 {
	n, size := vint.Read(d.rest)
	if size == 0 {
		d.Fail(io.ErrUnexpectedEOF)
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

// VInt reads a variable-length number that must fit 32 bits.
func (d *Decoder) VInt() int32 {
	n := d.VLong()
	if n != int64(int32(n)) {
		d.Fail(errors.New("a VInt does not fit 32 bits"))
		return 0
	}
	return int32(n)
}

// Text reads a Text. The caller may keep the string.
func (d *Decoder) Text() string { return d.keep(d.Bytes(int(d.VInt()))) }

func (d *Decoder) keep(field []byte) string {
	if d.stable {
		return asString(field)
	}
	return string(field)
}

// asString views b as a string, which is valid while b does not change.
func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// UTF reads what Java's DataOutput.writeUTF wrote.
func (d *Decoder) UTF() string {
	field := d.Bytes(int(uint16(d.Int16())))
	units := make([]uint16, 0, len(field))
	for len(field) > 0 {
		size := max(1, bits.LeadingZeros8(^field[0]))
		if size > min(3, len(field)) {
			d.Fail(errors.New("a string is not in Java's modified UTF-8"))
			return ""
		}
		unit := uint16(field[0] & (0xff >> size))
		for _, b := range field[1:size] {
			unit = unit<<6 | uint16(b&0x3f)
		}
		units, field = append(units, unit), field[size:]
	}
	return string(utf16.Decode(units))
}

// AppendUTF appends s as Java's DataOutput.writeUTF does: a 16-bit length, then UTF-8 in which NUL
// takes two bytes and each half of a surrogate pair three. It fails if that is over 65535 bytes.
func AppendUTF(dst []byte, s string) ([]byte, error) {
	start := len(dst)
	dst = append(dst, 0, 0)
	for _, r := range s {
		var pair [2]uint16
		for _, unit := range utf16.AppendRune(pair[:0], r) {
			switch {
			case 0 < unit && unit < 0x80:
				dst = append(dst, byte(unit))
			case unit < 0x800:
				dst = append(dst, 0xc0|byte(unit>>6), 0x80|byte(unit&0x3f))
			default:
				dst = append(dst, 0xe0|byte(unit>>12), 0x80|byte(unit>>6&0x3f), 0x80|byte(unit&0x3f))
			}
		}
	}
	size := len(dst) - start - 2
	if size > math.MaxUint16 {
		return dst[:start], fmt.Errorf("a string of %d bytes is over writeUTF's limit of %d", size, math.MaxUint16)
	}
	binary.BigEndian.PutUint16(dst[start:], uint16(size))
	return dst, nil
}
