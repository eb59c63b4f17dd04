package parquet

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table/parquet/thrift"
)

// A draft is a file of one row group, with pages and a footer such as our writer never makes.
type draft struct {
	// schema lacks the root, which has one field.
	schema []element
	rows   int64
	// columns has each leaf's pages.
	columns [][]draftPage
	// pairs are keys and values of the footer's metadata.
	pairs  []string
	codec  string
	tamper func(*chunkWriter)
}

type draftPage struct {
	kind, encoding, count int
	data                  []byte
}

func leafElement(name string, repetition int64, p physical) element {
	return element{name: name, occurs: repetition, isLeaf: true, physical: p}
}

func groupElement(name string, repetition, children, logical int64) element {
	return element{name: name, occurs: repetition, children: children, annotation: annotation{logical: logical}}
}

// levelled returns a page, with levels given as digits whose greatest is the column's.
func levelled(repetitions, definitions string, encoding int, values []byte) draftPage {
	var data []byte
	for _, digits := range []string{repetitions, definitions} {
		if levels := bytes.Map(func(r rune) rune { return r - '0' }, []byte(digits)); digits != "" {
			data = appendLevels(data, levels, uint32(max(1, slices.Max(levels))))
		}
	}
	return draftPage{dataPage, encoding, len(definitions), append(data, values...)}
}

func littleEndian[T int32 | int64 | float64](values ...T) []byte {
	return must(binary.Append(nil, binary.LittleEndian, values))
}

func (d draft) file() *memoryFile {
	pages := pageWriter{compressor: must(chooseCompressor(formats.Settings{"parquet.compression": d.codec}))}
	leaves := slices.DeleteFunc(slices.Clone(d.schema), func(e element) bool { return !e.isLeaf })
	data, e := []byte(magic), new(thrift.Encoder)
	e.Begin(thrift.Item)
	e.List(2, thrift.Struct, 1+len(d.schema))
	for _, field := range append([]element{{name: "root", children: 1}}, d.schema...) {
		field.encode(e)
	}
	e.List(4, thrift.Struct, 1)
	e.Begin(thrift.Item)
	e.List(1, thrift.Struct, len(d.columns))
	for i, drafts := range d.columns {
		c := &chunkWriter{element: leaves[i]}
		for _, p := range drafts {
			if must(0, c.addPage(&pages, len(c.pages), p.kind, p.data, p.count, p.encoding)); p.kind == dataPage {
				c.entries += int64(p.count)
			}
			pages.plain = nil
		}
		if d.tamper != nil {
			d.tamper(c)
		}
		c.describe(e, int64(len(data)), pages.codec)
		data = append(data, bytes.Join(c.pages, nil)...)
	}
	e.Int64(3, d.rows)
	e.End()
	e.List(5, thrift.Struct, len(d.pairs)/2)
	for pair := range slices.Chunk(d.pairs, 2) {
		e.Begin(thrift.Item)
		e.String(1, pair[0])
		e.String(2, pair[1])
		e.End()
	}
	e.End()
	return &memoryFile{data: append(binary.LittleEndian.AppendUint32(append(data, e.Data...), uint32(len(e.Data))), magic...)}
}

var (
	longType = &column.Type{Kind: column.Int, Bits: 64}
	textType = &column.Type{Kind: column.String}
)

// rowOf names the columns a, b, c and so on.
func rowOf(types ...*column.Type) *column.Type {
	row := &column.Type{Kind: column.Struct}
	for i, t := range types {
		row.Fields = append(row.Fields, column.Field{Name: string(rune('a' + i)), Type: t})
	}
	return row
}

// write has our writer make a file, in batches of 1000 rows. add appends row i to the columns.
func write(row *column.Type, rows int, settings formats.Settings, add func(columns []*column.Vector, i int)) (*memoryFile, error) {
	var file bytes.Buffer
	w, v := must(Output{}.Create(&file, row, settings)), column.NewVector(row)
	for i := range rows {
		add(v.Children, i)
		if v.Len++; v.Len == 1000 || i == rows-1 {
			if err := w.Write(v); err != nil {
				return nil, err
			}
			v.Reset()
		}
	}
	err := w.Close()
	return &memoryFile{data: file.Bytes()}, err
}

// groups returns what the footer says of the row groups.
func (m *memoryFile) groups() (all []rowGroup) {
	f := must(readFooter(source{File: m}))
	_, leaves, _ := readSchema(f)
	for g := (rowGroup{}); f.nextGroup(&g, leaves); g = (rowGroup{}) {
		all = append(all, g)
	}
	m.reads, m.bytes, m.largestRead = 0, 0, 0
	return all
}
