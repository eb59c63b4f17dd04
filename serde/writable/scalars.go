package writable

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"strconv"
	"unsafe"

	"github.com/howdah/howdah/internal/data/javatext"
	"github.com/howdah/howdah/serde"
)

// VIntWritable is an int32 that is stored in 1 to 5 bytes.
type VIntWritable int32

// VLongWritable is an int64 that is stored in 1 to 9 bytes.
type VLongWritable int64

// MD5Hash is a digest. As text it is 32 hexadecimal digits.
type MD5Hash [16]byte

var (
	byteLayout    = integerLayout[int8](ByteClass)
	shortLayout   = integerLayout[int16](ShortClass)
	intLayout     = integerLayout[int32](IntClass)
	longLayout    = integerLayout[int64](LongClass)
	goIntLayout   = integerLayout[int](LongClass)
	vintLayout    = integerLayout[VIntWritable](VIntClass)
	vlongLayout   = integerLayout[VLongWritable](VLongClass)
	float32Layout = floatLayout[float32]()
)

// scalars holds each class that has no Writables inside it, over its usual Go type.
var scalars = map[string]scalar{
	TextClass: textLayout, BytesClass: bytesLayout,
	ByteClass: byteLayout, ShortClass: shortLayout, IntClass: intLayout, LongClass: longLayout,
	VIntClass: vintLayout, VLongClass: vlongLayout, UnsignedLongClass: unsignedLayout[uint64](UnsignedLongClass),
	FloatClass: float32Layout, DoubleClass: doubleLayout,
	BooleanClass: booleanLayout, NullClass: nullLayout, MD5Class: md5Layout,
}

// scalarOf returns the layout for value's own type, or nil.
func scalarOf(value any) scalar {
	switch value.(type) {
	case string:
		return textLayout
	case []byte:
		return bytesLayout
	case int8:
		return byteLayout
	case int16:
		return shortLayout
	case int32:
		return intLayout
	case int64:
		return longLayout
	case int:
		return goIntLayout
	case VIntWritable:
		return vintLayout
	case VLongWritable:
		return vlongLayout
	case float32:
		return float32Layout
	case float64:
		return doubleLayout
	case bool:
		return booleanLayout
	case struct{}:
		return nullLayout
	case MD5Hash:
		return md5Layout
	}
	return nil
}

// HashBytes returns the hash of a Text or BytesWritable with the given content.
func HashBytes[S ~string | ~[]byte](s S) int32 {
	h := int32(1)
	for ; len(s) >= 4; s = s[4:] { // Four steps at once shorten the chain of multiplications.
		h = 31*31*31*31*h + 31*31*31*int32(int8(s[0])) + 31*31*int32(int8(s[1])) + 31*int32(int8(s[2])) + int32(int8(s[3]))
	}
	for i := range len(s) {
		h = 31*h + int32(int8(s[i]))
	}
	return h
}

func appendRaw[S string | []byte](dst []byte, s S) []byte { return append(dst, s...) }

func appendSized[S string | []byte](dst []byte, s S) []byte {
	return append(binary.BigEndian.AppendUint32(dst, uint32(len(s))), s...)
}

func appendOrderedBytes(dst, b []byte) []byte { return serde.AppendOrderedString(dst, asString(b)) }

func appendSpacedHex[S string | []byte](dst []byte, s S) []byte {
	const digits = "0123456789abcdef"
	for i := range len(s) {
		if i > 0 {
			dst = append(dst, ' ')
		}
		dst = append(dst, digits[s[i]>>4], digits[s[i]&0xf])
	}
	return dst
}

var textLayout = &layout[string]{
	class: TextClass, read: (*Decoder).Text,
	write: AppendText[string], order: serde.AppendOrderedString, text: appendRaw[string], hash: HashBytes[string],
}

var textAsBytes = &layout[[]byte]{
	class: TextClass, read: func(d *Decoder) []byte { return bytes.Clone(d.Bytes(int(d.VInt()))) },
	write: AppendText[[]byte], order: appendOrderedBytes, text: appendRaw[[]byte], hash: HashBytes[[]byte],
}

var bytesLayout = &layout[[]byte]{
	class: BytesClass, read: func(d *Decoder) []byte { return bytes.Clone(d.Bytes(int(d.Int32()))) },
	write: appendSized[[]byte], order: appendOrderedBytes, text: appendSpacedHex[[]byte], hash: HashBytes[[]byte],
}

var bytesAsString = &layout[string]{
	class: BytesClass, read: func(d *Decoder) string { return d.keep(d.Bytes(int(d.Int32()))) },
	write: appendSized[string], order: serde.AppendOrderedString, text: appendSpacedHex[string], hash: HashBytes[string],
}

// integerLayout returns nil unless class is an integer that a T can hold.
func integerLayout[T ~int8 | ~int16 | ~int32 | ~int64 | ~int](class string) scalar {
	l := &layout[T]{
		class: class,
		text:  func(dst []byte, n T) []byte { return strconv.AppendInt(dst, int64(n), 10) },
		hash:  func(n T) int32 { return int32(n) },
	}
	var size uintptr
	switch class {
	case ByteClass:
		size, l.read = 1, func(d *Decoder) T { return T(d.Int8()) }
		l.write = func(dst []byte, n T) []byte { return append(dst, byte(n)) }
		l.order = func(dst []byte, n T) []byte { return append(dst, byte(n)^1<<7) }
	case ShortClass:
		size, l.read = 2, func(d *Decoder) T { return T(d.Int16()) }
		l.write = func(dst []byte, n T) []byte { return binary.BigEndian.AppendUint16(dst, uint16(n)) }
		l.order = func(dst []byte, n T) []byte { return binary.BigEndian.AppendUint16(dst, uint16(n)^1<<15) }
	case IntClass, VIntClass:
		size, l.read = 4, func(d *Decoder) T { return T(d.Int32()) }
		l.write = func(dst []byte, n T) []byte { return binary.BigEndian.AppendUint32(dst, uint32(n)) }
		l.order = func(dst []byte, n T) []byte { return binary.BigEndian.AppendUint32(dst, uint32(n)^1<<31) }
	case LongClass, VLongClass:
		size, l.read = 8, func(d *Decoder) T { return T(d.Int64()) }
		l.write = func(dst []byte, n T) []byte { return binary.BigEndian.AppendUint64(dst, uint64(n)) }
		l.order = func(dst []byte, n T) []byte { return binary.BigEndian.AppendUint64(dst, uint64(n)^1<<63) }
	}
	appendVarying := func(dst []byte, n T) []byte { return AppendVLong(dst, int64(n)) }
	switch class {
	case VIntClass:
		l.write, l.read = appendVarying, func(d *Decoder) T { return T(d.VInt()) }
	case VLongClass:
		l.write, l.read = appendVarying, func(d *Decoder) T { return T(d.VLong()) }
	}
	if size == 0 || size > unsafe.Sizeof(T(0)) {
		return nil
	}
	return l
}

// floatBits and doubleBits make every NaN the same one, as Java does to write, compare or hash it.
func floatBits(f float32) uint32 {
	if math.IsNaN(float64(f)) {
		return 0x7fc00000
	}
	return math.Float32bits(f)
}

func doubleBits(f float64) uint64 {
	if math.IsNaN(f) {
		return 0x7ff8000000000000
	}
	return math.Float64bits(f)
}

// Floats sort as by Java's Float.compare: -0 before 0, and NaN last.
func floatLayout[T float32 | float64]() scalar {
	return &layout[T]{
		class: FloatClass,
		read:  func(d *Decoder) T { return T(d.Float32()) },
		write: func(dst []byte, f T) []byte { return binary.BigEndian.AppendUint32(dst, floatBits(float32(f))) },
		order: func(dst []byte, f T) []byte {
			bits := floatBits(float32(f))
			return binary.BigEndian.AppendUint32(dst, bits^(uint32(int32(bits)>>31)|1<<31))
		},
		text: func(dst []byte, f T) []byte { return javatext.AppendFloat(dst, float64(f), 32) },
		hash: func(f T) int32 { return int32(floatBits(float32(f))) },
	}
}

var doubleLayout = &layout[float64]{
	class: DoubleClass,
	read:  (*Decoder).Float64,
	write: func(dst []byte, f float64) []byte { return binary.BigEndian.AppendUint64(dst, doubleBits(f)) },
	order: func(dst []byte, f float64) []byte {
		bits := doubleBits(f)
		return binary.BigEndian.AppendUint64(dst, bits^(uint64(int64(bits)>>63)|1<<63))
	},
	text: func(dst []byte, f float64) []byte { return javatext.AppendFloat(dst, f, 64) },
	hash: func(f float64) int32 { return int32(doubleBits(f)) },
}

func bit(b bool) byte {
	if b {
		return 1
	}
	return 0
}

func appendBool(dst []byte, b bool) []byte { return append(dst, bit(b)) }

var booleanLayout = &layout[bool]{
	class: BooleanClass, read: (*Decoder).Bool,
	write: appendBool, order: appendBool, text: strconv.AppendBool,
	hash: func(b bool) int32 { return int32(bit(!b)) }, // Hadoop's true hashes to 0.
}

func appendNothing(dst []byte, _ struct{}) []byte { return dst }

var nullLayout = &layout[struct{}]{
	class: NullClass, read: func(*Decoder) struct{} { return struct{}{} },
	write: appendNothing, order: appendNothing,
	text: func(dst []byte, _ struct{}) []byte { return append(dst, "(null)"...) },
	hash: func(struct{}) int32 { return 0 },
}

func appendDigest(dst []byte, h MD5Hash) []byte { return append(dst, h[:]...) }

var md5Layout = &layout[MD5Hash]{
	class: MD5Class,
	read: func(d *Decoder) (h MD5Hash) {
		copy(h[:], d.Bytes(len(h)))
		return h
	},
	write: appendDigest, order: appendDigest,
	text: func(dst []byte, h MD5Hash) []byte { return hex.AppendEncode(dst, h[:]) },
	hash: func(h MD5Hash) int32 { return int32(binary.BigEndian.Uint32(h[:])) },
}
