package writable

import (
	"fmt"
	"reflect"

	"github.com/howdah/howdah/serde"
)

// A layout is what one standard class does, for values held as a T.
type layout[T any] struct {
	class              string
	read               func(d *Decoder) T
	write, order, text func(dst []byte, value T) []byte
	hash               func(value T) int32
}

// A scalar is a *layout[T] seen without its T, as the entries of a map need it. Each value is a T.
type scalar interface {
	className() string
	goType() reflect.Type
	// codec serves goType, which must have the same representation as T.
	codec(goType reflect.Type) serde.KeyCodec
	readValue(d *Decoder) any
	appendValue(dst []byte, value any) []byte
	appendOrder(dst []byte, value any) []byte
	appendText(dst []byte, value any) []byte
	hashValue(value any) int32
}

func (l *layout[T]) className() string                    { return l.class }
func (l *layout[T]) goType() reflect.Type                 { return reflect.TypeFor[T]() }
func (l *layout[T]) readValue(d *Decoder) any             { return l.read(d) }
func (l *layout[T]) appendValue(dst []byte, v any) []byte { return l.write(dst, v.(T)) }
func (l *layout[T]) appendOrder(dst []byte, v any) []byte { return l.order(dst, v.(T)) }
func (l *layout[T]) appendText(dst []byte, v any) []byte  { return l.text(dst, v.(T)) }
func (l *layout[T]) hashValue(v any) int32                { return l.hash(v.(T)) }

func (l *layout[T]) codec(goType reflect.Type) serde.KeyCodec {
	return &scalarCodec[T]{layout: *l, pointer: reflect.PointerTo(goType), decoder: Decoder{stable: true}}
}

type scalarCodec[T any] struct {
	// Were it embedded, every job binary would hold each of its methods twice for each T.
	layout  layout[T]
	pointer reflect.Type // *T, or a pointer to a named type made from T
	decoder Decoder
}

func (c *scalarCodec[T]) at(value any) *T {
	if p, ok := value.(*T); ok {
		return p
	}
	if reflect.TypeOf(value) != c.pointer {
		panic(fmt.Sprintf("writable: the codec for %s was given a %T", c.pointer, value))
	}
	return (*T)(reflect.ValueOf(value).UnsafePointer())
}

func (c *scalarCodec[T]) Encoding() serde.Encoding { return serde.Encoding{Class: c.layout.class} }

func (c *scalarCodec[T]) New() any { return reflect.New(c.pointer.Elem()).Interface() }

func (c *scalarCodec[T]) Append(dst []byte, value any) ([]byte, error) {
	return c.layout.write(dst, *c.at(value)), nil
}

func (c *scalarCodec[T]) AppendText(dst []byte, value any) ([]byte, error) {
	return c.layout.text(dst, *c.at(value)), nil
}

func (c *scalarCodec[T]) AppendOrder(dst []byte, value any) ([]byte, error) {
	return c.layout.order(dst, *c.at(value)), nil
}

func (c *scalarCodec[T]) Hash(value any) (int32, error) { return c.layout.hash(*c.at(value)), nil }

func (c *scalarCodec[T]) Decode(src []byte, value any) error {
	c.decoder.rest = src
	*c.at(value) = c.layout.read(&c.decoder)
	if c.decoder.err != nil || len(c.decoder.rest) > 0 {
		return c.decoder.takeFailure(c.layout.class, len(src))
	}
	return nil
}

// takeFailure explains why a value did not fill its bytes exactly, and readies d for the next.
func (d *Decoder) takeFailure(class string, size int) error {
	err := d.err
	if d.err = nil; err == nil {
		err = fmt.Errorf("%d of its bytes are left over", len(d.rest))
	}
	return fmt.Errorf("cannot read a %s of %d bytes: %w", class, size, err)
}
