package tableout

import (
	"fmt"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/internal/data/avro/tabular"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

// A half gathers the keys, or the values, of a batch.
type half struct {
	vector *column.Vector
	add    func(serialized []byte) error
	// fields and columns are what it adds to the row.
	fields  []column.Field
	columns []*column.Vector
}

func newHalf(name string, encoding serde.Encoding) (h *half, err error) {
	h = new(half)
	var t *column.Type
	switch encoding.Class {
	case "", writable.NullClass:
		return &half{vector: new(column.Vector), add: func([]byte) error { return nil }}, nil
	case serde.AvroClass:
		t, err = h.readAvro(encoding.Schema)
	default:
		t, err = h.readWritable(encoding)
	}
	if err != nil {
		return nil, fmt.Errorf("the output %s: %w", name, err)
	}
	switch h.vector = column.NewVector(t); {
	case t.Kind == column.Struct && !t.Nullable:
		h.fields, h.columns = t.Fields, h.vector.Children
	case t.Kind != column.Null:
		h.fields, h.columns = []column.Field{{Name: name, Type: t}}, []*column.Vector{h.vector}
	}
	return h, nil
}

func (h *half) readAvro(text string) (*column.Type, error) {
	node, err := schema.Parse(text)
	if err != nil {
		return nil, err
	}
	t, err := tabular.FromAvro(node)
	if err != nil {
		return nil, err
	}
	fill, reader := tabular.NewFiller(node, t), new(datum.Reader)
	h.add = func(serialized []byte) error {
		reader.Reset(serialized)
		fill(reader, h.vector)
		return reader.Finish()
	}
	return t, nil
}

func (h *half) readWritable(encoding serde.Encoding) (*column.Type, error) {
	basic, ok := writables[encoding.Class]
	if !ok {
		return nil, fmt.Errorf("a table cannot hold %s: use a struct or a basic type, or write a SequenceFile", encoding)
	}
	decoder := new(writable.Decoder)
	h.add = func(serialized []byte) error {
		*decoder = *writable.NewDecoder(serialized)
		if basic.fill(decoder, h.vector); decoder.Len() > 0 {
			return fmt.Errorf("%d bytes follow a %s", decoder.Len(), encoding)
		}
		return decoder.Err()
	}
	return &basic.Type, nil
}

type basicType struct {
	column.Type
	fill func(*writable.Decoder, *column.Vector)
}

var writables = map[string]basicType{
	writable.BooleanClass: {column.Type{Kind: column.Bool}, func(d *writable.Decoder, v *column.Vector) {
		if v.AppendInt(0); d.Bool() {
			v.Ints[v.Len-1] = 1
		}
	}},
	writable.ByteClass:         whole(8, (*writable.Decoder).Int8),
	writable.ShortClass:        whole(16, (*writable.Decoder).Int16),
	writable.IntClass:          whole(32, (*writable.Decoder).Int32),
	writable.VIntClass:         whole(32, (*writable.Decoder).VInt),
	writable.LongClass:         whole(64, (*writable.Decoder).Int64),
	writable.VLongClass:        whole(64, (*writable.Decoder).VLong),
	writable.UnsignedLongClass: {column.Type{Kind: column.Int, Bits: 64, Unsigned: true}, whole(64, (*writable.Decoder).Int64).fill},
	writable.FloatClass: {column.Type{Kind: column.Float, Bits: 32}, func(d *writable.Decoder, v *column.Vector) {
		v.AppendFloat(float64(d.Float32()))
	}},
	writable.DoubleClass: {column.Type{Kind: column.Float, Bits: 64}, func(d *writable.Decoder, v *column.Vector) {
		v.AppendFloat(d.Float64())
	}},
	writable.TextClass: {column.Type{Kind: column.String}, func(d *writable.Decoder, v *column.Vector) {
		v.AppendBytes(d.Bytes(int(d.VInt())))
	}},
	writable.BytesClass: {column.Type{Kind: column.Bytes}, func(d *writable.Decoder, v *column.Vector) {
		v.AppendBytes(d.Bytes(int(d.Int32())))
	}},
}

func whole[T int8 | int16 | int32 | int64](bits int, read func(*writable.Decoder) T) basicType {
	return basicType{column.Type{Kind: column.Int, Bits: bits}, func(d *writable.Decoder, v *column.Vector) { v.AppendInt(int64(read(d))) }}
}
