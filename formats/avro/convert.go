package avro

import (
	"fmt"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

// A converter turns one half of a record into a datum.
type converter struct {
	node *schema.Node
	// convert is nil if the half is a datum already.
	convert func(dst []byte, d *writable.Decoder) []byte
	decoder writable.Decoder
}

func primitive(kind schema.Kind) *schema.Node { return &schema.Node{Kind: kind} }

// writableConverters are those of Java's AvroDatumConverterFactory, and the other whole numbers.
var writableConverters = map[string]converter{
	writable.NullClass: {node: primitive(schema.Null), convert: func(dst []byte, _ *writable.Decoder) []byte { return dst }},
	writable.BooleanClass: {node: primitive(schema.Boolean), convert: func(dst []byte, d *writable.Decoder) []byte {
		return datum.AppendBool(dst, d.Bool())
	}},
	writable.ByteClass: {
		node: &schema.Node{
			Kind: schema.Fixed, Name: "org.apache.avro.mapreduce.Byte", Size: 1, Attributes: schema.Attributes{"doc": "A single byte"},
		},
		convert: func(dst []byte, d *writable.Decoder) []byte { return append(dst, d.Bytes(1)...) },
	},
	writable.ShortClass: wholeNumber(schema.Int, (*writable.Decoder).Int16),
	writable.IntClass:   wholeNumber(schema.Int, (*writable.Decoder).Int32),
	writable.VIntClass:  wholeNumber(schema.Int, (*writable.Decoder).VInt),
	writable.LongClass:  wholeNumber(schema.Long, (*writable.Decoder).Int64),
	writable.VLongClass: wholeNumber(schema.Long, (*writable.Decoder).VLong),
	writable.UnsignedLongClass: wholeNumber(schema.Long, func(d *writable.Decoder) int64 {
		n := d.Int64()
		if n < 0 {
			d.Fail(fmt.Errorf("%d is more than an Avro long can hold", uint64(n)))
		}
		return n
	}),
	writable.FloatClass: {node: primitive(schema.Float), convert: func(dst []byte, d *writable.Decoder) []byte {
		return datum.AppendFloat(dst, d.Float32())
	}},
	writable.DoubleClass: {node: primitive(schema.Double), convert: func(dst []byte, d *writable.Decoder) []byte {
		return datum.AppendDouble(dst, d.Float64())
	}},
	writable.TextClass: {node: primitive(schema.String), convert: func(dst []byte, d *writable.Decoder) []byte {
		return datum.AppendBytes(dst, d.Bytes(int(d.VInt())))
	}},
	writable.BytesClass: {node: primitive(schema.Bytes), convert: func(dst []byte, d *writable.Decoder) []byte {
		return datum.AppendBytes(dst, d.Bytes(int(d.Int32())))
	}},
}

func wholeNumber[T int16 | int32 | int64](kind schema.Kind, read func(*writable.Decoder) T) converter {
	return converter{node: primitive(kind), convert: func(dst []byte, d *writable.Decoder) []byte {
		return datum.AppendLong(dst, int64(read(d)))
	}}
}

func newConverter(encoding serde.Encoding) (converter, error) {
	if encoding.Class == serde.AvroClass {
		n, err := schema.Parse(encoding.Schema)
		return converter{node: n}, err
	}
	c, ok := writableConverters[encoding.Class]
	if !ok {
		return c, fmt.Errorf("an Avro file cannot hold %s: use a struct or a basic type, or write a SequenceFile", encoding)
	}
	return c, nil
}

func (c *converter) appendDatum(dst, src []byte) ([]byte, error) {
	if c.convert == nil {
		return append(dst, src...), nil
	}
	c.decoder = *writable.NewDecoder(src)
	dst = c.convert(dst, &c.decoder)
	if c.decoder.Len() > 0 {
		return dst, fmt.Errorf("%d bytes follow a Writable that is to become an Avro %s", c.decoder.Len(), c.node)
	}
	return dst, c.decoder.Err()
}
