// Package avro serializes Go structs, and the generic [Record], in Avro's binary encoding.
//
// A type's schema is what its AvroSchema method returns, as the types from "howdah schema gen"
// have one, or else is derived from its fields and their tags:
//
//	type Sale struct {
//		Region string    `avro:"region,alias=area"`
//		Day    time.Time `avro:"day,logical=date,order=descending"`
//		Total  *big.Rat  `avro:"total,precision=20,scale=2"`
//		Via    string    `avro:"via,default=web"`
//		Cache  []byte    `avro:"-"`
//	}
//
// Data written under another schema is resolved against the type. The work of matching the two is
// done once, when the codec is made.
package avro

import (
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/serde"
)

// Serialization is the [serde.Serialization] for Avro. Its codecs are [serde.KeyCodec]s, and
// those for [Record] are [serde.VaryingCodec]s too.
type Serialization struct{}

// Name returns the class by which io.serializations names Avro.
func (Serialization) Name() string { return "org.apache.avro.hadoop.io.AvroSerialization" }

// Accept takes every Avro encoding. Without an encoding it takes structs, slices, arrays, maps
// and pointers, and leaves Go's basic types to the Writables.
func (Serialization) Accept(t serde.Type) bool {
	if t.Encoding != (serde.Encoding{}) || t.Go == nil {
		return t.Encoding.Class == serde.AvroClass
	}
	switch t.Go.Kind() {
	case reflect.Struct:
		return t.Go.NumField() > 0 || declaresSchema(t.Go)
	case reflect.Slice:
		return !isBytes(t.Go)
	case reflect.Array, reflect.Map, reflect.Pointer:
		return true
	default:
		return declaresSchema(t.Go)
	}
}

// Codec returns a codec for t. Given only an encoding, its values are [Record]s.
func (Serialization) Codec(t serde.Type) (serde.Codec, error) {
	generic := t.Go == nil || t.Go == recordType
	var writer *Schema
	var err error
	switch {
	case t.Encoding != serde.Encoding{}:
		writer, err = ParseSchema(t.Encoding.Schema)
	case !generic:
		var own *ownSchema
		if own, err = ownSchemaOf(t.Go); err == nil {
			writer = own.schema
		}
	}
	if err != nil {
		return nil, err
	}
	if generic {
		return &recordCodec{schema: writer}, nil
	}
	decode, err := writer.decoder(writer.root, t.Go)
	if err != nil {
		return nil, err
	}
	return &typedCodec{pointer: reflect.PointerTo(t.Go), writer: writer, decode: decode, reader: datum.Reader{Framed: true}}, nil
}

// An ownSchema is how a Go type is written.
type ownSchema struct {
	schema *Schema
	encode encodeFunc
}

var ownSchemas sync.Map // reflect.Type to *ownSchema

func ownSchemaOf(t reflect.Type) (*ownSchema, error) {
	if own, ok := ownSchemas.Load(t); ok {
		return own.(*ownSchema), nil
	}
	s, err := derive(t)
	if err != nil {
		return nil, err
	}
	encode, err := s.encoder(s.root, t)
	if err != nil {
		return nil, err
	}
	own := &ownSchema{s, encode}
	ownSchemas.Store(t, own)
	return own, nil
}

// A typedCodec serves one Go type. It orders and prints a value by way of its datum.
type typedCodec struct {
	pointer reflect.Type
	writer  *Schema
	decode  decodeFunc
	// own is looked up on first use, since some types can be read but not written.
	own *ownSchema
	// These are too. They take the usual datums off decode's hands.
	framed, unframed *datum.Program

	reader, unframedReader datum.Reader
	state                  encodeState
	scratch                []byte
	walker
}

func (c *typedCodec) Encoding() serde.Encoding { return c.writer.encoding() }

func (c *typedCodec) New() any { return reflect.New(c.pointer.Elem()).Interface() }

func (c *typedCodec) address(value any) (unsafe.Pointer, error) {
	if reflect.TypeOf(value) != c.pointer {
		return nil, fmt.Errorf("the Avro codec for %s was given %T", c.pointer, value)
	}
	return reflect.ValueOf(value).UnsafePointer(), nil
}

func (c *typedCodec) Decode(src []byte, value any) error {
	p, err := c.address(value)
	if err != nil {
		return err
	}
	if c.framed == nil {
		c.framed = c.writer.program(c.pointer.Elem(), true)
	}
	if c.reader.NextDatum(); c.framed.Run(&c.reader, src, p) == len(src) {
		return nil
	}
	c.reader.Reset(src)
	c.decode(&c.reader, p)
	return c.reader.Finish()
}

func (c *typedCodec) Append(dst []byte, value any) ([]byte, error) {
	p, err := c.address(value)
	if err == nil && c.own == nil {
		c.own, err = ownSchemaOf(c.pointer.Elem())
	}
	if err != nil {
		return dst, err
	}
	return c.state.run(c.own.encode, dst, p)
}

// record returns the value as a Record that is valid until the next call.
func (c *typedCodec) record(value any) (Record, error) {
	var err error
	if c.scratch, err = c.Append(c.scratch[:0], value); err != nil {
		return Record{}, err
	}
	return Record{c.own.schema, datum.View(c.scratch)}, nil
}

func (c *typedCodec) AppendText(dst []byte, value any) ([]byte, error) {
	record, err := c.record(value)
	if err != nil {
		return dst, err
	}
	return c.appendText(dst, record, jsonStyle)
}

// CheckOrder says, before there is any value, why AppendOrder would fail for all.
func (c *typedCodec) CheckOrder() error {
	_, err := c.writer.ignored()
	return err
}

func (c *typedCodec) AppendOrder(dst []byte, value any) ([]byte, error) {
	record, err := c.record(value)
	if err != nil {
		return dst, err
	}
	return c.appendOrder(dst, record)
}

func (c *typedCodec) Hash(value any) (int32, error) {
	record, err := c.record(value)
	if err != nil {
		return 0, err
	}
	return c.hash(record)
}

// A recordCodec serves [Record]. Its schema is nil if it was made without an encoding.
type recordCodec struct {
	schema *Schema
	walker
}

func (c *recordCodec) Encoding() serde.Encoding { return c.schema.encoding() }

func (c *recordCodec) EncodingOf(value any) serde.Encoding {
	record, _ := recordIn(value)
	return record.schema.encoding()
}

func (c *recordCodec) New() any { return new(Record) }

func recordIn(value any) (Record, error) {
	record, ok := value.(*Record)
	if !ok {
		return Record{}, fmt.Errorf("the Avro codec for *avro.Record was given %T", value)
	}
	if record.schema == nil {
		return Record{}, errNoSchema
	}
	return *record, nil
}

func (c *recordCodec) Decode(src []byte, value any) error {
	record, ok := value.(*Record)
	if !ok || c.schema == nil {
		return fmt.Errorf("decoding into %T needs an *avro.Record, and a codec made with the data's schema", value)
	}
	c.reader.Reset(src)
	c.schema.skipper.Skip(&c.reader)
	if err := c.reader.Finish(); err != nil {
		return err
	}
	*record = Record{c.schema, datum.View(src)}
	return nil
}

func (c *recordCodec) Append(dst []byte, value any) ([]byte, error) {
	record, err := recordIn(value)
	return append(dst, record.datum...), err
}

func (c *recordCodec) AppendText(dst []byte, value any) ([]byte, error) {
	record, err := recordIn(value)
	if err != nil {
		return dst, err
	}
	return c.appendText(dst, record, jsonStyle)
}

func (c *recordCodec) AppendOrder(dst []byte, value any) ([]byte, error) {
	record, err := recordIn(value)
	if err != nil {
		return dst, err
	}
	return c.appendOrder(dst, record)
}

func (c *recordCodec) Hash(value any) (int32, error) {
	record, err := recordIn(value)
	if err != nil {
		return 0, err
	}
	return c.hash(record)
}

// A walker goes through a datum by its schema, to order or print it.
type walker struct {
	reader datum.Reader
	order  []byte
}

// enter starts a record. If it reports true, the reader's Leave must follow.
func (w *walker) enter(n *schema.Node) bool {
	return w.reader.Err() == nil && (!n.Empty || w.reader.ChargeEmpty(1)) && w.reader.Enter()
}
