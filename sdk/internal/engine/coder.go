package engine

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"unsafe"

	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

// A Coder is a [serde.Codec] with its Go type restored. Its functions abort on failure.
type Coder[T any] struct {
	Codec  serde.Codec
	Append func(dst []byte, value T) []byte
	Decode func(src []byte) T
	// AppendAsText appends the value's text, serialized as a Text.
	AppendAsText func(dst []byte, value T) []byte

	// slot holds the value while the codec works on it, so that no call allocates.
	slot    *T
	varying serde.VaryingCodec
	// isText and isLong are set for a string and an int64 under Hadoop's own Writables, and flat for
	// a type with no pointers.
	isText, isLong, flat bool
}

// NewCoder asks the factory for T, to read the given encoding or, if that is empty, to write.
func NewCoder[T any](factory *serde.Factory, encoding serde.Encoding) (*Coder[T], error) {
	t := serde.Type{Go: reflect.TypeFor[T](), Encoding: encoding}
	codec, err := factory.Codec(t)
	if err != nil {
		return nil, err
	}
	c := &Coder[T]{Codec: codec, slot: new(T), flat: isFlat(t.Go)}
	c.varying, _ = codec.(serde.VaryingCodec)
	c.bind()
	if encoding == (serde.Encoding{}) {
		t.Encoding = codec.Encoding()
	}
	if stock := (writable.Serialization{}); stock.Accept(t) {
		if twin, err := stock.Codec(t); err == nil && reflect.TypeOf(twin) == reflect.TypeOf(codec) {
			c.specialize(t.Encoding.Class)
		}
	}
	return c, nil
}

func (c *Coder[T]) bind() {
	c.Append = func(dst []byte, value T) []byte {
		*c.slot = value
		return Must(c.Codec.Append(dst, c.slot))
	}
	c.Decode = func(src []byte) T {
		if err := c.Codec.Decode(src, c.slot); err != nil {
			Abort(fmt.Errorf("cannot decode a %s: %w", reflect.TypeFor[T](), err))
		}
		return *c.slot
	}
	c.AppendAsText = func(dst []byte, value T) []byte {
		*c.slot = value
		return fillLength(Must(c.Codec.AppendText(append(dst, 0), c.slot)), len(dst))
	}
}

// specialize replaces the calls through the codec for the two commonest types.
func (c *Coder[T]) specialize(class string) {
	if text, ok := any(c).(*Coder[string]); ok && class == writable.TextClass {
		general := text.Decode
		text.isText = true
		text.Append, text.AppendAsText = appendText, appendText
		text.Decode = func(src []byte) string {
			if isShortText(src) {
				return shortText(src)
			}
			return general(src)
		}
	}
	if long, ok := any(c).(*Coder[int64]); ok && class == writable.LongClass {
		general := long.Decode
		long.isLong = true
		long.Append = func(dst []byte, n int64) []byte { return binary.BigEndian.AppendUint64(dst, uint64(n)) }
		long.AppendAsText = func(dst []byte, n int64) []byte {
			return fillLength(strconv.AppendInt(append(dst, 0), n, 10), len(dst))
		}
		long.Decode = func(src []byte) int64 {
			if len(src) == 8 {
				return int64(binary.BigEndian.Uint64(src))
			}
			return general(src)
		}
	}
}

// isShortText reports whether src is a Text that is not empty, and whose length takes one byte.
func isShortText(src []byte) bool {
	return len(src) > 1 && len(src) <= 128 && int(src[0]) == len(src)-1
}

func shortText(src []byte) string { return unsafe.String(&src[1], len(src)-1) }

func appendText(dst []byte, s string) []byte { return writable.AppendText(dst, s) }

// fillLength writes the size of all that follows dst[at] in the place of that byte.
func fillLength(dst []byte, at int) []byte {
	size := len(dst) - at - 1
	if size < 128 {
		dst[at] = byte(size)
		return dst
	}
	var wide [9]byte
	return slices.Replace(dst, at, at+1, writable.AppendVLong(wide[:0], int64(size))...)
}

// EncodingOf returns the layout that Append writes for value.
func (c *Coder[T]) EncodingOf(value T) serde.Encoding {
	if c.varying == nil {
		return c.Codec.Encoding()
	}
	*c.slot = value
	return c.varying.EncodingOf(c.slot)
}

// Text returns the value as text output shows it.
func (c *Coder[T]) Text(value T) string {
	*c.slot = value
	return string(Must(c.Codec.AppendText(nil, c.slot)))
}

func isFlat(t reflect.Type) bool {
	switch kind := t.Kind(); kind {
	case reflect.Array:
		return isFlat(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !isFlat(field.Type) {
				return false
			}
		}
		return true
	default:
		return reflect.Bool <= kind && kind <= reflect.Complex128
	}
}

// writer returns the coder that writes T, and names its role if there is none.
func writer[T any](r *Run, role string) *Coder[T] {
	coder, err := NewCoder[T](r.Factory, serde.Encoding{})
	if err != nil {
		Abort(fmt.Errorf("%s: %w", role, err))
	}
	return coder
}
