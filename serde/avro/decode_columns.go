package avro

import (
	"reflect"
	"unsafe"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/internal/data/avro/tabular"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/internal/data/columnar"
)

// A columnDecoder fills structs a column at a time. The rules are those for datums: a kernel only
// takes a shorter way for the usual values, and any other is turned into a datum and read as one.
type columnDecoder struct {
	root    *schema.Node
	plan    recordPlan
	size    uintptr
	types   []*column.Type
	kernels []kernel

	columns []columnar.Column
	rows    int
	reader  datum.Reader
	// datums has room for more. It is never reused, since strings may point into it.
	datums []byte
	faults map[int]error
}

func (c *recordCodec) ColumnDecoder(t reflect.Type) (_ columnar.Decoder, err error) {
	s := c.schema
	d := &columnDecoder{root: s.root, size: t.Size(), columns: make([]columnar.Column, len(s.root.Fields))}
	d.plan, err = remember(&s.columnPlans, planKey{s.root, t}, func() (recordPlan, error) {
		want, err := declaredSchema(t)
		if err != nil {
			return recordPlan{}, err
		}
		return newDecodeCompiler(s).planRecord(s.root, want, t)
	})
	if err != nil {
		return nil, err
	}
	row, err := tabular.FromAvro(s.root)
	for i := 0; i < len(row.Fields) && err == nil; i++ {
		var k kernel
		if field := d.plan.written[i]; field.decode != nil {
			k = newKernel(row.Fields[i].Type, field.want, field.goType)
		}
		d.types, d.kernels = append(d.types, row.Fields[i].Type), append(d.kernels, k)
	}
	return d, err
}

func (d *columnDecoder) Load(piece []byte) int {
	d.rows = columnar.Unpack(piece, d.columns)
	return d.rows
}

func (d *columnDecoder) Decode(structs unsafe.Pointer) map[int]error {
	d.faults = nil
	for i, field := range d.plan.written {
		if field.decode == nil {
			continue
		}
		c, to := &d.columns[i], targets{unsafe.Add(structs, field.offset), d.size}
		filled := d.kernels[i] != nil && !c.Datums && d.kernels[i](&c.Vector, to)
		for row := 0; row < d.rows && (!filled || len(c.Nulls) > 0); row++ {
			if !filled || c.Nulls[row] {
				d.decodeValue(field.decodeStep, d.datumAt(i, row), structs, row)
			}
		}
	}
	for _, field := range d.plan.absent {
		for row := range d.rows {
			d.decodeValue(field.decodeStep, nil, structs, row)
		}
	}
	return d.faults
}

var nullDatum = []byte{0}

func (d *columnDecoder) datumAt(i, row int) []byte {
	c := &d.columns[i]
	switch {
	case c.Datums:
		return c.BytesAt(row)
	case c.IsNull(row) && d.types[i].Nullable:
		return nullDatum
	}
	const leastRoom, freshRoom = 1 << 10, 64 << 10
	if cap(d.datums) < leastRoom {
		d.datums = make([]byte, 0, freshRoom)
	}
	value, err := tabular.AppendDatum(d.datums, d.types[i], &c.Vector, row)
	if d.datums = value[len(value):]; err != nil {
		d.fail(row, d.plan.written[i].name, err)
	}
	return value
}

func (d *columnDecoder) decodeValue(step decodeStep, value []byte, structs unsafe.Pointer, row int) {
	d.reader.Reset(value)
	if step.decode(&d.reader, unsafe.Add(structs, uintptr(row)*d.size+step.offset)); d.reader.Err() != nil {
		d.fail(row, step.name, d.reader.Err())
	}
}

func (d *columnDecoder) fail(row int, name string, err error) {
	if d.faults == nil {
		d.faults = map[int]error{}
	}
	if d.faults[row] == nil {
		d.faults[row] = inFieldOf(d.root, name, err)
	}
}
