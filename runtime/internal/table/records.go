package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/internal/data/avro/tabular"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/internal/data/columnar"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

// A Format presents an [Input] as a [formats.InputFormat] whose records are Avro datums. As in an
// Avro file, the datum is the value, or the key if the caller wants only that.
type Format struct {
	Input
	Query Query
}

// Splits cuts one file. A zero-byte file has one empty split. Unless each split is to have its own
// part file, a local one is cut into equal shares for the cores, since decoding it is most of the work.
func (f Format) Splits(ctx context.Context, in formats.Input, file formats.FileInfo) ([]formats.Split, error) {
	if file.Size == 0 {
		return formats.Whole(ctx, in, file)
	}
	if reducers, err := setting.Reducers.Get(in.Settings); err == nil && reducers > 0 && store.IsLocal(file.Path) {
		block, err := formats.SplitSize(nil, file.BlockSize)
		if err != nil {
			return nil, err
		}
		file.BlockSize = evenShare(file.Size, block, int64(runtime.GOMAXPROCS(0)))
	}
	return f.Input.Splits(ctx, in, file)
}

// evenShare returns a size of at most one block, of which the file has a multiple of cores.
func evenShare(size, block, cores int64) int64 {
	const least = 16 << 20
	shares := ((size-1)/(block*cores) + 1) * cores
	return min(block, max(least, (size-1)/shares+1))
}

// Open returns [*Records], unless the file has zero bytes.
func (f Format) Open(ctx context.Context, in formats.Input, split formats.Split) (formats.RecordReader, error) {
	if split.FileSize == 0 {
		return noRecords{}, nil
	}
	p, err := f.Query.plan(in.Settings)
	if err != nil {
		return nil, err
	}
	scan, err := p.scan(ctx, f.Input, in, split)
	if err != nil {
		return nil, err
	}
	r := &Records{scan: scan, row: scan.Type, asKey: in.Wants.Key && !in.Wants.Value}
	if p.Want == nil && (p.timestamps != "exact" || !isCopiedToText(in.Settings)) {
		toNanos := p.timestamps == "nanos" || p.timestamps == "exact" && startsWithNanos(ctx, f.Input, in, split, scan.Type)
		r.row, r.cutsNanos = narrowed(scan.Type, toNanos), p.timestamps == "micros"
	}
	root := tabular.ToAvro(r.row)
	if p.Want != nil {
		root.Attributes = schema.Attributes{schema.OwnType: schema.OwnTable}
	}
	r.encoding = serde.Encoding{Class: serde.AvroClass, Schema: root.JSON()}
	return r, nil
}

type noRecords struct{}

func (noRecords) Encodings() (key, value serde.Encoding)       { return key, value }
func (noRecords) NextKeyValue() (key, value []byte, err error) { return nil, nil, io.EOF }
func (noRecords) Offset() int64                                { return 0 }
func (noRecords) Close() error                                 { return nil }

// Records reads the rows of a split: each as a datum, or else many at once as columns. Either way a
// row that did not parse is a [*BadRow].
type Records struct {
	scan             *Scan
	row              *column.Type
	encoding         serde.Encoding
	asKey, cutsNanos bool

	// rows are those that the scan has given and that are still to be returned, after latest.
	rows   []uint32
	latest uint32
	datum  []byte
	packer *columnar.Packer
}

// Encodings returns the schema of the rows, and NullWritable.
func (r *Records) Encodings() (key, value serde.Encoding) {
	if null := (serde.Encoding{Class: writable.NullClass}); r.asKey {
		return r.encoding, null
	}
	return serde.Encoding{Class: writable.NullClass}, r.encoding
}

// NextKeyValue returns the next row.
func (r *Records) NextKeyValue() (key, value []byte, err error) {
	if len(r.rows) == 0 {
		if r.rows, err = r.scan.Next(BatchRows); err != nil {
			return nil, nil, err
		}
		if r.cutsNanos {
			cutNanos(r.scan.Type, &column.Vector{Children: r.scan.Columns})
		}
	}
	r.latest, r.rows = r.rows[0], r.rows[1:]
	if r.datum, err = tabular.AppendDatum(r.datum[:0], r.row, &column.Vector{Children: r.scan.Columns}, int(r.latest)); err != nil {
		return nil, nil, r.unfit(err)
	}
	if r.asKey {
		return r.datum, nil, nil
	}
	return nil, r.datum, nil
}

func (r *Records) unfit(err error) error {
	if errors.Is(err, tabular.ErrTimestamp) {
		err = fmt.Errorf("%w: set %s to nanos or micros, or read it into a struct", err, setting.Timestamps)
	}
	if r.Row() > 0 {
		err = fmt.Errorf("row %d: %w", r.Row(), err)
	}
	return &formats.DataError{Path: r.scan.path, Offset: r.Offset(), Err: err}
}

// A piece is small enough for its structs to stay in the plugin's cache, and to fit the room that
// a slot has beyond a batch.
const (
	pieceRows  = 256
	pieceBytes = 48 << 10
)

// AppendColumns appends one [protocol.MarkColumns], and returns its number of rows.
func (r *Records) AppendColumns(batch []byte) (_ []byte, count int, err error) {
	if len(r.rows) == 0 {
		if r.rows, err = r.scan.Next(BatchRows); err != nil {
			return batch, 0, err
		}
	}
	if r.packer == nil {
		r.packer = columnar.NewPacker(r.row)
	}
	size := 1
	for _, v := range r.scan.Columns {
		size += (memoryOf(v) + v.Len - 1) / v.Len
	}
	count = max(1, min(len(r.rows), pieceRows, pieceBytes/size))
	longer, err := r.packer.Append(protocol.BeginColumns(batch), r.scan.Columns, r.rows[:count])
	if err != nil {
		return batch, 0, r.findUnfit(err)
	}
	r.rows = r.rows[count:]
	return protocol.FinishColumns(longer, len(batch)), count, nil
}

// findUnfit looks for the row that spoilt a piece.
func (r *Records) findUnfit(cause error) error {
	for len(r.rows) > 0 {
		if _, _, err := r.NextKeyValue(); err != nil {
			return err
		}
	}
	return cause
}

func memoryOf(v *column.Vector) int {
	size := len(v.Nulls) + len(v.Data) + 8*(len(v.Ints)+len(v.Floats)) + 4*(len(v.Nanos)+len(v.Offsets)+len(v.Codes))
	for _, child := range v.Children {
		size += memoryOf(child)
	}
	return size
}

// Offset returns where the latest datum's row starts, or the row group or stripe that holds it.
func (r *Records) Offset() int64 { return r.scan.offset(r.latest) }

// Row returns the number in the file of that row, from 1, or 0 if it is not known.
func (r *Records) Row() int64 { return r.scan.number(r.latest) }

// SkippedBytes returns how much of the split has so far been passed over without being read.
func (r *Records) SkippedBytes() int64 { return r.scan.SkippedBytes() }

// Close ends the reading.
func (r *Records) Close() error { return r.scan.Close() }
