// Package orc reads Apache ORC files of versions 0.11 and 0.12.
//
//	file:    "ORC" | stripe ... | stripe statistics | footer | postscript | its length, in a byte
//	stripe:  index streams | data streams | stripe footer, which lists the streams
//	stream:  if the file is compressed, chunks of: 3 bytes of length and a flag | bytes
//
// Columns are numbered by a walk of the type tree. Each has a few streams in every stripe, which
// hold nothing for a null. A stripe belongs to the split that holds its midpoint.
package orc

import (
	"context"
	"errors"
	"io"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table"
)

// Input is the ORC input format.
type Input struct{}

// Splits cuts a file without reading it. The pieces are equal, since stripes are so large that a
// short last one would leave its task with few or none.
func (Input) Splits(ctx context.Context, in formats.Input, file formats.FileInfo) ([]formats.Split, error) {
	size, err := formats.SplitSize(in.Settings, file.BlockSize)
	if err != nil {
		return nil, err
	}
	if file.Size > size+size/10 { // Cut leaves a file whole up to there.
		file.BlockSize = 1 + (file.Size-1)/(1+(file.Size-1)/size)
	}
	return formats.Cut(ctx, in, file, 1)
}

// Open reads the file's footer. A file of zero bytes has no columns and no rows.
func (Input) Open(ctx context.Context, in formats.Input, split formats.Split, request table.Request) (table.Reader, error) {
	maxRowBytes, err := in.Settings.MaxRecordBytes()
	if err != nil {
		return nil, err
	}
	file, err := formats.OpenFile(ctx, in.FS, split.Path, split.FileSize)
	if err != nil {
		return nil, err
	}
	r := &reader{
		source: source{file: file, path: split.Path}, split: split, excludes: request.Excludes, maxRowBytes: maxRowBytes,
		row: &node{typ: &column.Type{Kind: column.Struct}},
	}
	if split.FileSize == 0 {
		return r, nil
	}
	if err := r.open(request); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return r, nil
}

type reader struct {
	source      source
	split       formats.Split
	excludes    func([]column.Statistics) bool
	maxRowBytes int

	tail tail
	// row is the selected part of the file's type.
	row *node
	// statistics holds each stripe's message, if the caller excludes rows and the file has them.
	statistics [][]byte

	nextStripe int
	streams    streamSet
	rows       *columnReader
	// The stripe in hand has the rows from nextRow up to endRow left.
	nextRow, endRow int64
	batch           table.Batch
	skipped         int64
}

func (r *reader) open(request table.Request) error {
	if r.tail = readTail(&r.source); r.source.err != nil {
		return r.source.err
	}
	if r.row = r.tail.row; request.Select == nil {
		return nil
	}
	selected, err := request.Select(r.row.typ)
	if err == nil && selected != nil {
		r.row, err = r.row.narrow(selected)
	}
	return err
}

func (r *reader) Type() *column.Type  { return r.row.typ }
func (r *reader) SkippedBytes() int64 { return r.skipped }
func (r *reader) Close() error        { return r.source.file.Close() }

func (r *reader) Next() (*table.Batch, error) {
	for r.source.err == nil && r.nextRow == r.endRow {
		if r.nextStripe == len(r.tail.stripes) {
			return nil, io.EOF
		}
		r.startStripe(r.nextStripe)
		r.nextStripe++
	}
	if r.source.err != nil {
		return nil, r.source.err
	}
	count := r.batchRows()
	if r.source.err == nil {
		r.rows.read(count, nil)
	}
	if r.source.err != nil {
		return nil, r.source.err
	}
	r.rows.vector.Nulls = nil // A row that is null has only nulls in it.
	r.batch.Rows, r.batch.FirstRow = &r.rows.vector, r.nextRow
	r.nextRow += int64(count)
	return &r.batch, nil
}

// batchRows returns how many of the next rows make a batch.
func (r *reader) batchRows() int {
	count := int(min(r.endRow-r.nextRow, table.BatchRows))
	for count > 1 && r.rows.weigh(count, table.BatchBytes) > table.BatchBytes {
		count /= 2
	}
	if count == 1 && r.rows.weigh(1, r.maxRowBytes) > r.maxRowBytes {
		r.source.failf(r.batch.Offset, "row %d takes over %d bytes: the file is damaged, or howdah.record.max.bytes is too low", r.nextRow+1, r.maxRowBytes)
	}
	return count
}

// startStripe gets ready to read a stripe's rows, unless the split can do without them.
func (r *reader) startStripe(index int) {
	place := r.tail.stripes[index]
	if middle := place.offset + place.size()/2; middle < r.split.Start || middle-r.split.Start >= r.split.Length || place.rows == 0 {
		return
	}
	if r.isExcluded(index, false) {
		r.skipped += place.size()
		return
	}
	footer := readStripeFooter(&r.source, place, r.tail.columns)
	r.skipped += place.streamBytes
	if r.source.err != nil || isUTC(footer.zone) && r.isExcluded(index, true) {
		return
	}
	r.source.held -= r.streams.dictionaryBytes
	r.streams.dictionaryBytes = 0
	r.skipped -= r.streams.load(&r.source, footer.streamsOf(r.row))
	r.rows = (&stripe{stripeFooter: footer, source: &r.source, tail: &r.tail, streams: &r.streams}).newColumnReader(r.row)
	r.nextRow, r.endRow, r.batch.Offset = place.firstRow, place.firstRow+place.rows, place.offset
}

// isExcluded asks the caller about a stripe's statistics. inUTC says that it is known to be written in UTC.
func (r *reader) isExcluded(index int, inUTC bool) bool {
	if r.excludes == nil || !r.tail.hasSoundStatistics() {
		return false
	}
	if r.statistics == nil {
		r.statistics = readStripeStatistics(&r.source, &r.tail)
	}
	statistics := r.tail.statisticsOf(&r.source, r.statistics[index], r.row.children, inUTC)
	return r.source.err == nil && r.excludes(statistics)
}
