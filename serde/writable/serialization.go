// Package writable gives Go values the bytes, sort order, hash and text of Hadoop's Writables.
//
//	Go type               Writable            Bytes (numbers are big-endian)
//	string                Text                | vint size | bytes |
//	[]byte                BytesWritable       | i32 size | bytes |
//	int8, int16, int32    Byte-, Short-, Int- | i8 |, | i16 |, | i32 |
//	int64, int            LongWritable        | i64 |
//	uint8, uint16; uint32 IntWritable; LongWritable
//	uint64, uint          [UnsignedLongClass] | u64 |
//	float32, float64      Float-, Double-     | IEEE 754 bits |
//	bool                  BooleanWritable     | 0 or 1 |
//	struct{}              NullWritable        nothing
//	VIntWritable, VLongWritable               | vint |
//	MD5Hash                                   | 16 bytes |
//	MapWritable, SortedMapWritable            | i8 n | n × (i8 id, UTF class) | i32 n | n × (i8 id, key, i8 id, value) |
//	ArrayWritable                             | i32 n | n × element |
//	TwoDArrayWritable                         | i32 rows | rows × i32 n | elements, row by row |
//
// A vint from -112 to 127 is that one byte. Any other is a byte for its sign and size, then 1 to 8 bytes.
//
// A named type is treated like the type it is made from, unless it implements [Writable]. Input may
// also be read into any type that loses nothing: a wider integer or float, a Text as []byte, or a
// BytesWritable as a string. An unsigned type reads any integer, and fails on one that it cannot hold.
package writable

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/howdah/howdah/serde"
)

// Serialization is the [serde.Serialization] of Writables. Its codecs are all [serde.KeyCodec]s.
type Serialization struct{}

// Name returns the name of Hadoop's class.
func (Serialization) Name() string { return "org.apache.hadoop.io.serializer.WritableSerialization" }

// Accept reports whether the Go type and the class, where given, are both Writables. Whether they
// fit each other is for Codec to say.
func (Serialization) Accept(t serde.Type) bool {
	class := t.Encoding.Class
	_, standard := goTypes[class]
	switch {
	case t.Encoding.Schema != "":
		return false
	case t.Go == nil:
		return standard
	}
	own := classOf(t.Go)
	return own != "" && (class == "" || class == own || standard)
}

// Codec returns a new codec.
func (Serialization) Codec(t serde.Type) (serde.Codec, error) {
	goType, class := t.Go, t.Encoding.Class
	if goType == nil {
		if goType = goTypes[class]; goType == nil {
			return nil, errors.New("its bytes do not name the class of its elements, so only a job that gives their Go type can read it")
		}
	}
	if class == "" {
		class = classOf(goType)
	}
	if goType.Kind() == reflect.Pointer {
		return nil, fmt.Errorf("use %s itself, not a pointer to it", goType.Elem())
	}
	if isWritable(goType) {
		if class == classOf(goType) {
			return newFieldsCodec(goType, class)
		}
	} else if layout := layoutFor(goType, class); layout != nil {
		return layout.codec(goType), nil
	}
	if fitting := goTypes[class]; fitting != nil {
		return nil, fmt.Errorf("the types do not fit: use Go type %s", fitting)
	}
	return nil, errors.New("the types do not fit: use the generic type of that name from package writable")
}

// goTypes holds each standard class with its usual Go type, which is nil if it has none.
var goTypes = func() map[string]reflect.Type {
	types := map[string]reflect.Type{
		MapClass:       reflect.TypeFor[MapWritable](),
		SortedMapClass: reflect.TypeFor[SortedMapWritable](),
		ArrayClass:     nil,
		TwoDArrayClass: nil,
	}
	for class, s := range scalars {
		types[class] = s.goType()
	}
	return types
}()

func isWritable(goType reflect.Type) bool {
	return reflect.PointerTo(goType).Implements(reflect.TypeFor[Writable]())
}

// classOf returns the class that a Go type is written as, or "" if it is no Writable.
func classOf(goType reflect.Type) string {
	if goType.Kind() == reflect.Pointer && isWritable(goType.Elem()) {
		goType = goType.Elem() // Accepted only to be refused, rather than pass for an Avro struct.
	}
	if isWritable(goType) {
		return reflect.New(goType).Interface().(Writable).JavaClass()
	}
	if s := scalarOf(reflect.Zero(goType).Interface()); s != nil {
		return s.className()
	}
	switch kind := goType.Kind(); {
	case kind == reflect.Slice && goType.Elem().Kind() == reflect.Uint8:
		return BytesClass
	case kind == reflect.Struct && goType.NumField() == 0:
		return NullClass
	case reflect.Uint <= kind && kind <= reflect.Uintptr && reflect.PointerTo(goType).Implements(reflect.TypeFor[avroType]()):
		return "" // Such types have always been Avro's.
	default:
		return kindClasses[kind]
	}
}

type avroType interface{ AvroSchema() string }

var kindClasses = map[reflect.Kind]string{
	reflect.String: TextClass, reflect.Bool: BooleanClass,
	reflect.Int8: ByteClass, reflect.Int16: ShortClass, reflect.Int32: IntClass,
	reflect.Int64: LongClass, reflect.Int: LongClass,
	reflect.Uint8: IntClass, reflect.Uint16: IntClass, reflect.Uint32: LongClass,
	reflect.Uint64: UnsignedLongClass, reflect.Uint: UnsignedLongClass, reflect.Uintptr: UnsignedLongClass,
	reflect.Float32: FloatClass, reflect.Float64: DoubleClass,
}

// layoutFor returns class's layout over the type that goType is made from, or nil if that type
// cannot hold every value of the class.
func layoutFor(goType reflect.Type, class string) scalar {
	own := classOf(goType)
	if own == "" {
		return nil
	}
	switch goType.Kind() {
	case reflect.Int8:
		return integerLayout[int8](class)
	case reflect.Int16:
		return integerLayout[int16](class)
	case reflect.Int32:
		return integerLayout[int32](class)
	case reflect.Int64:
		return integerLayout[int64](class)
	case reflect.Int:
		return integerLayout[int](class)
	case reflect.Uint8:
		return unsignedLayout[uint8](class)
	case reflect.Uint16:
		return unsignedLayout[uint16](class)
	case reflect.Uint32:
		return unsignedLayout[uint32](class)
	case reflect.Uint64:
		return unsignedLayout[uint64](class)
	case reflect.Uint:
		return unsignedLayout[uint](class)
	case reflect.Uintptr:
		return unsignedLayout[uintptr](class)
	}
	switch {
	case own == class:
		return scalars[class]
	case own == TextClass && class == BytesClass:
		return bytesAsString
	case own == BytesClass && class == TextClass:
		return textAsBytes
	case own == DoubleClass && class == FloatClass:
		return floatLayout[float64]()
	}
	return nil
}
