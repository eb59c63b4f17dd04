package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table"
	"github.com/howdah/howdah/runtime/internal/table/parquet/thrift"
)

// createdBy has the form that Java's reader needs to see before it trusts statistics. Raise the
// version whenever readers should be able to tell files apart.
const createdBy = "howdah version 1.0.0"

// Output writes Parquet files, with pages of version 1, which every reader knows.
type Output struct{}

func readOutputSettings(settings formats.Settings) (compressor, int, error) {
	c, codecErr := chooseCompressor(settings)
	groupSize, sizeErr := setting.ParquetRowGroup.Get(settings)
	return c, int(groupSize), errors.Join(codecErr, sizeErr)
}

// Extension is ".parquet", whatever the codec.
func (Output) Extension(settings formats.Settings) (string, error) {
	_, _, err := readOutputSettings(settings)
	return ".parquet", err
}

// Create starts a file. A union becomes a struct of its branches. Parquet has no struct without
// fields, so that is a column of nulls.
func (Output) Create(w io.Writer, row *column.Type, settings formats.Settings) (table.Writer, error) {
	file := &writer{w: w}
	var err error
	if file.pages.compressor, file.groupSize, err = readOutputSettings(settings); err != nil {
		return nil, err
	}
	file.schema = []element{{name: "schema", occurs: -1, children: int64(max(len(row.Fields), 1))}}
	file.root = &field{typ: &column.Type{Kind: column.Struct}}
	for _, f := range row.Fields {
		file.root.children = append(file.root.children, file.addField(f.Name, f.Type, f.Type.Nullable, nil, levels{}))
	}
	if len(row.Fields) == 0 {
		file.root = file.addField("value", new(column.Type), true, nil, levels{})
	}
	if file.err == nil {
		file.write([]byte(magic))
	}
	return file, file.err
}

type writer struct {
	w         io.Writer
	offset    int64
	groupSize int
	err       error

	schema  []element
	root    *field
	columns []*chunkWriter
	pages   pageWriter
	// entries has room for each depth of the schema.
	entries []*entries

	// rows counts those of the open row group. groups has the footer's description of the others.
	rows, totalRows int64
	groups          thrift.Encoder
	groupCount      int
}

func (w *writer) write(data []byte) {
	if w.err == nil {
		_, w.err = w.w.Write(data)
		w.offset += int64(len(data))
	}
}

func (w *writer) Write(rows *column.Vector) error {
	all := w.entriesAt(0)
	for i := range rows.Len {
		all.add(0, 0, int32(i))
	}
	w.shred(w.root, rows, all, 1)
	w.rows += int64(rows.Len)
	size := 0
	for _, c := range w.columns {
		size += c.size()
	}
	if size >= w.groupSize {
		w.endGroup()
	}
	return w.err
}

func (w *writer) Buffered() (size int) {
	for _, c := range w.columns {
		size += c.memory()
	}
	return size
}

// Flush ends the row group early.
func (w *writer) Flush() error {
	w.endGroup()
	w.entries, w.pages = nil, pageWriter{compressor: w.pages.compressor}
	return w.err
}

func (w *writer) endGroup() {
	if w.rows == 0 {
		return
	}
	e, start, plainSize := &w.groups, w.offset, int64(0)
	e.Begin(thrift.Item)
	e.List(1, thrift.Struct, len(w.columns))
	for _, c := range w.columns {
		pages, err := c.finish(&w.pages)
		w.fail(c, err)
		c.describe(e, w.offset, w.pages.codec)
		for _, page := range pages {
			w.write(page)
		}
		plainSize += c.plainSize
		c.chunkState = chunkState{}
	}
	e.Int64(2, plainSize)
	e.Int64(3, w.rows)
	e.Int64(5, start)
	e.Int64(6, w.offset-start)
	e.End()
	w.totalRows, w.rows, w.groupCount = w.totalRows+w.rows, 0, w.groupCount+1
}

func (w *writer) fail(c *chunkWriter, err error) {
	if w.err == nil && err != nil {
		w.err = fmt.Errorf("column %q: %w", c.path[0], err)
	}
}

func (w *writer) Close() error {
	w.endGroup()
	var e thrift.Encoder
	e.Begin(thrift.Item)
	e.Int32(1, 1)
	e.List(2, thrift.Struct, len(w.schema))
	for i := range w.schema {
		w.schema[i].encode(&e)
	}
	e.Int64(3, w.totalRows)
	e.List(4, thrift.Struct, w.groupCount)
	e.Data = append(e.Data, w.groups.Data...)
	e.String(6, createdBy)
	e.List(7, thrift.Struct, len(w.columns))
	for range w.columns {
		e.Begin(thrift.Item)
		e.Empty(orderOfType)
		e.End()
	}
	e.End()
	w.write(append(binary.LittleEndian.AppendUint32(e.Data, uint32(len(e.Data))), magic...))
	return w.err
}
