package avro

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"unsafe"

	"github.com/howdah/howdah/internal/data/avro/datum"
)

// A Record is an Avro value whose schema is known only at run time. It keeps every field of the
// file that it came from. A Record is a value: changing a copy leaves the original alone. A datum
// that is not a record can be held, ordered and written too, but has no fields.
type Record struct {
	schema *Schema
	datum  string
}

var errNoSchema = errors.New("the avro.Record has no schema: take one from the input, or call avro.NewRecord")

// NewRecord returns a record whose fields hold their defaults. One that has none is null if it may
// be, and otherwise zero, empty or the first symbol.
func NewRecord(s *Schema) (Record, error) {
	zero, err := datum.Zero(s.root)
	if err != nil {
		return Record{}, err
	}
	return Record{s, string(zero)}, nil
}

// Schema returns the record's schema, which is nil for the zero Record.
func (r Record) Schema() *Schema { return r.schema }

// Clone returns an equal record that does not keep the input it was read from in memory.
func (r Record) Clone() Record { return Record{r.schema, strings.Clone(r.datum)} }

// bytes returns the datum, which must not be changed.
func (r Record) bytes() []byte { return unsafe.Slice(unsafe.StringData(r.datum), len(r.datum)) }

// Readers escape through the plans, so they are pooled to spare each Get an allocation.
var readers = sync.Pool{New: func() any { return new(datum.Reader) }}

func release(reader *datum.Reader) {
	reader.Reset(nil)
	readers.Put(reader)
}

// seek places reader at the start of a field.
func (r Record) seek(reader *datum.Reader, name string) (fieldPlace, error) {
	if r.schema == nil {
		return fieldPlace{}, errNoSchema
	}
	place, ok := r.schema.fields()[name]
	if !ok {
		return place, fmt.Errorf("%s has no field %q%s", r.schema.root, name, listFields(r.schema.root))
	}
	reader.Reset(r.bytes())
	for _, earlier := range place.before {
		earlier.Skip(reader)
	}
	return place, nil
}

// Field returns a field of r as a T, which may be any type that could read it as a struct's field.
func Field[T any](r Record, name string) (T, error) {
	var value T
	err := r.decodeField(name, reflect.TypeFor[T](), unsafe.Pointer(&value))
	return value, err
}

func (r Record) decodeField(name string, t reflect.Type, p unsafe.Pointer) error {
	reader := readers.Get().(*datum.Reader)
	defer release(reader)
	place, err := r.seek(reader, name)
	if err != nil {
		return err
	}
	decode, err := r.schema.decoder(place.node, t)
	if err == nil {
		decode(reader, p)
		err = reader.Err()
	}
	return inField(name, err)
}

// Get returns a field as nil, bool, int32, int64, float32, float64, string (enums too), []byte
// (fixed too), []any, map[string]any, Record, time.Time, time.Duration or *big.Rat.
func (r Record) Get(name string) (any, error) { return Field[any](r, name) }

// Set replaces a field with any value that fits its type. On failure r is unchanged.
func (r *Record) Set(name string, value any) error {
	var reader datum.Reader
	place, err := r.seek(&reader, name)
	if err != nil {
		return err
	}
	before := r.datum[:reader.Offset()]
	place.own.Skip(&reader)
	encode, err := r.schema.encoder(place.node, anyType)
	if err != nil {
		return inField(name, err)
	}
	const room = 32
	changed, err := new(encodeState).run(encode, append(make([]byte, 0, len(r.datum)+room), before...), unsafe.Pointer(&value))
	if err != nil {
		return inField(name, err)
	}
	r.datum = datum.View(append(changed, r.datum[reader.Offset():]...))
	return nil
}

// String returns what toString gives for a generic datum in Java. It is for people, and is not
// Avro's JSON encoding: unions are not wrapped, for one.
func (r Record) String() string {
	if r.schema == nil {
		return "<nil>"
	}
	text, err := new(walker).appendText(nil, r, bareStyle)
	if err != nil {
		return "<" + err.Error() + ">"
	}
	return datum.View(text)
}
