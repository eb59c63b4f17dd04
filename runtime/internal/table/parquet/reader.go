package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/internal/table"
)

const (
	// readAheadBytes is shared by the selected columns, in proportion to their sizes.
	readAheadBytes = 32 << 20
	minReadAhead   = 4 << 10
	// maxGap is the most that is read for nothing, to get two neighbouring chunks in one request.
	maxGap = 1 << 10
)

// Input reads Parquet files.
type Input struct{}

// Splits cuts a file without opening it.
func (Input) Splits(ctx context.Context, in formats.Input, file formats.FileInfo) ([]formats.Split, error) {
	return formats.Cut(ctx, in, file, 1)
}

// Open reads the footer. A file of no bytes has no columns and no rows.
func (Input) Open(ctx context.Context, in formats.Input, split formats.Split, request table.Request) (table.Reader, error) {
	maxRow, err := in.Settings.MaxRecordBytes()
	if err != nil {
		return nil, err
	}
	file, err := formats.OpenFile(ctx, in.FS, split.Path, split.FileSize)
	if err != nil {
		return nil, err
	}
	r := &reader{shared: shared{file: source{file, split.Path}, maxRow: maxRow}, split: split, excludes: request.Excludes}
	if split.FileSize == 0 {
		r.footer, r.typ = new(footer), &column.Type{Kind: column.Struct}
	} else if err := r.open(request); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return r, nil
}

type reader struct {
	shared
	split    formats.Split
	excludes func([]column.Statistics) bool

	footer  *footer
	schema  *node
	leaves  int
	typ     *column.Type
	root    *selection
	columns []*columnReader

	group rowGroup
	// rowsLeft is what remains of the group, and groupEnd the number in the file of the row after it.
	rowsLeft, groupEnd int64
	// chunks holds the group's selected chunks, if they are small enough to be read at once.
	chunks  []byte
	skipped int64
	batch   table.Batch
	// hasBegun says that Next has been called.
	hasBegun bool
	err      error
}

func (r *reader) open(request table.Request) (err error) {
	if r.footer, err = readFooter(r.file); err != nil {
		return err
	}
	if r.schema, r.leaves, err = readSchema(r.footer); err != nil {
		return r.file.damaged(r.footer.offset, "the Parquet schema cannot be read: %w", err)
	}
	if r.typ = r.schema.typ; request.Select != nil {
		if r.typ, err = request.Select(r.typ); err != nil {
			return err
		}
	}
	r.root = r.choose(r.schema, r.typ)
	r.batch.Rows = r.root.out
	for _, c := range r.columns {
		if c.inList() {
			c.aheadBuffer = make([]uint32, max(64, min(4*table.BatchRows, table.BatchBytes/8/len(r.columns))))
		}
	}
	return nil
}

func (r *reader) Type() *column.Type  { return r.typ }
func (r *reader) SkippedBytes() int64 { return r.skipped }
func (r *reader) Close() error        { return r.file.Close() }

func (r *reader) Next() (*table.Batch, error) {
	if !r.hasBegun {
		r.hasBegun = true
		store.Prefetch(r.file.File, r.comingReads)
	}
	for r.err == nil && r.rowsLeft == 0 {
		r.err = r.nextGroup()
	}
	if r.err == nil {
		r.err = r.readBatch()
	}
	if r.err != nil {
		return nil, r.err
	}
	return &r.batch, nil
}

func (r *reader) describe(c *columnReader, err error) error {
	if _, ok := errors.AsType[ioError](err); ok {
		return err
	}
	return r.file.damaged(c.pageOffset, "column %q: %w", c.path(), err)
}

func (r *reader) nextGroup() error {
	selected, err := r.chooseGroup()
	if err != nil || r.rowsLeft == 0 {
		return err
	}
	return r.startChunks(selected)
}

// chooseGroup moves on by one row group, and returns the size of its selected chunks. It leaves no
// rows to read if they are not for this reader.
func (r *reader) chooseGroup() (selected int64, err error) {
	f, g := r.footer, &r.group
	if !f.nextGroup(g, r.leaves) {
		if f.decoder.Err() != nil {
			return 0, f.damaged(r.file, &f.decoder)
		}
		return 0, io.EOF
	}
	if r.groupEnd += g.rows; g.rows == 0 {
		return 0, nil
	}
	offset, size := g.extent(f.offset)
	if midpoint := offset + size/2; midpoint < r.split.Start || midpoint-r.split.Start >= r.split.Length {
		return 0, nil
	}
	if selected, err = r.checkGroup(); err != nil {
		return 0, err
	}
	if r.excludes != nil && r.excludes(r.statistics()) {
		r.skipped += size
		return 0, nil
	}
	r.skipped += max(size-selected, 0)
	r.rowsLeft, r.batch.Offset = g.rows, offset
	return selected, nil
}

// comingReads yields those of the groups whose chunks will be read whole. It goes through the
// footer as a copy of the reader, and leaves any fault for the reader to meet.
func (r *reader) comingReads(yield func(store.Range) bool) {
	footer := *r.footer
	scout := reader{shared: shared{file: r.file}, split: r.split, excludes: r.excludes, footer: &footer, leaves: r.leaves, root: r.root, columns: r.columns}
	for ; ; scout.rowsLeft = 0 {
		selected, err := scout.chooseGroup()
		if err != nil {
			return
		} else if scout.rowsLeft == 0 || selected >= readAheadBytes {
			continue
		}
		for run := range scout.runs {
			if !yield(run) {
				return
			}
		}
	}
}

// runs yields each stretch of neighbouring selected chunks in the group, with their columns.
func (r *reader) runs(yield func(store.Range, []*columnReader) bool) {
	for rest := r.columns; len(rest) > 0; {
		first := &r.group.chunks[rest[0].index]
		n, end := 1, first.offset+first.size
		for ; n < len(rest) && rest[n].index == rest[n-1].index+1; n++ {
			next := &r.group.chunks[rest[n].index]
			if next.offset < end || next.offset > end+maxGap {
				break
			}
			end = next.offset + next.size
		}
		if !yield(store.Range{Offset: first.offset, Length: end - first.offset}, rest[:n]) {
			return
		}
		rest = rest[n:]
	}
}

// checkGroup returns the size of the selected chunks.
func (r *reader) checkGroup() (size int64, err error) {
	g, end := &r.group, r.footer.offset
	if len(r.columns) == 0 && g.chunks[0].values < g.rows {
		return 0, r.file.damaged(end, "the footer gives a row group %d rows, but only %d values", g.rows, g.chunks[0].values)
	}
	for _, c := range r.columns {
		chunk := &g.chunks[c.index]
		switch {
		case chunk.offset < int64(len(magic)) || chunk.size < 0 || chunk.size > end-max(chunk.offset, size):
			err = fmt.Errorf("the footer gives it %d bytes at offset %d, which the file does not have", chunk.size, chunk.offset)
		case chunk.physical != c.physical:
			err = fmt.Errorf("the footer gives it the physical types %d and %d", c.physical, chunk.physical)
		case chunk.values < g.rows:
			err = fmt.Errorf("the footer gives it %d values for %d rows", chunk.values, g.rows)
		default:
			err = checkCodec(chunk.codec)
		}
		if err != nil {
			return 0, r.file.damaged(end, "column %q: %w", c.path(), err)
		}
		size += chunk.size
	}
	return size, nil
}

func (r *reader) statistics() []column.Statistics {
	all := make([]column.Statistics, len(r.root.children))
	for i, s := range r.root.children {
		if len(s.node.children) == 0 {
			all[i] = r.footer.trusted(s.leaf, &r.group.chunks[s.leaf.index])
		}
	}
	return all
}

func (r *reader) startChunks(selected int64) error {
	r.allow(selected)
	share := min(1, readAheadBytes/float64(selected+1))
	for _, c := range r.columns {
		chunk := &r.group.chunks[c.index]
		limit := min(chunk.offset+chunk.size+r.footer.writer.chunkSlack(), r.footer.offset)
		c.start(chunk, limit, max(minReadAhead, int64(share*float64(chunk.size))))
	}
	if share < 1 {
		return nil
	}
	if most := int(selected) + maxGap*len(r.columns); most > cap(r.chunks) {
		r.chunks = make([]byte, 0, most+most/8)
	}
	r.chunks = r.chunks[:0]
	for run, columns := range r.runs {
		content := extend(&r.chunks, int(run.Length))
		if err := r.file.readFull(content, run.Offset); err != nil {
			return err
		}
		for _, c := range columns {
			c.window = content[c.offset-run.Offset : c.end-run.Offset]
		}
	}
	return nil
}

func (r *reader) readBatch() error {
	rows, rowSize := int(min(r.rowsLeft, table.BatchRows)), 0
	for _, c := range r.columns {
		most, size, err := c.offer()
		if err != nil {
			return r.describe(c, err)
		}
		rows, rowSize = min(rows, most), rowSize+size
	}
	rows = min(rows, 1+table.BatchBytes/max(rowSize, 1))
	r.batch.FirstRow, r.batch.Rows.Len = r.groupEnd-r.rowsLeft, rows
	r.rowsLeft, r.longRow = r.rowsLeft-int64(rows), 0
	for _, c := range r.columns {
		err := c.read(rows)
		if err == nil && r.rowsLeft == 0 && (c.left > 0 || c.unread > 0) {
			err = errManyRows
		}
		if err != nil {
			return r.describe(c, err)
		}
	}
	for _, s := range r.root.children {
		if at, err := s.assemble(rows); err != nil {
			return r.describe(at, err)
		}
	}
	return nil
}
