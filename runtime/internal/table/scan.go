package table

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/column"
)

// A Scan reads what a [Query] needs of a split: the rows within its bounds, with the columns of
// their folders.
type Scan struct {
	// Type is the Struct whose fields Columns has.
	Type    *column.Type
	Columns []*column.Vector

	ctx     context.Context
	path    string
	source  Reader
	binding *binding
	batch   *Batch
	// all holds every column of the batch, and repeated the constant ones.
	all, repeated []*column.Vector
	// rows and faults are those of the batch that are still to come.
	rows, room, counting []uint32
	faults               []Fault
}

// A BadRow is the error for a row that did not parse. Reading can go on after it.
type BadRow struct {
	formats.DataError
	Text []byte
}

func (b *BadRow) Unwrap() error { return &b.DataError }

// Scan starts to read a split.
func (q Query) Scan(ctx context.Context, input Input, in formats.Input, split formats.Split) (*Scan, error) {
	p, err := q.plan(in.Settings)
	if err != nil {
		return nil, err
	}
	return p.scan(ctx, input, in, split)
}

func (p *plan) scan(ctx context.Context, input Input, in formats.Input, split formats.Split) (*Scan, error) {
	s := &Scan{ctx: ctx, path: split.Path}
	l, err := p.layout(split.Path)
	if err != nil {
		return nil, misfit(split.Path, err)
	}
	var refusal error
	request := Request{ByPosition: p.byPosition, Select: func(file *column.Type) (selected *column.Type, _ error) {
		if selected, refusal = l.selectFrom(file); refusal == nil {
			s.binding, refusal = l.bind(selected.Fields)
		}
		return selected, refusal
	}}
	if p.Want != nil {
		request.Want = l.wantOfText()
	}
	if p.skips && len(p.bounds) > 0 {
		request.Excludes = func(statistics []column.Statistics) bool { return s.binding.filter.excludes(statistics) }
	}
	if s.source, err = input.Open(ctx, in, split, request); refusal != nil {
		return nil, misfit(split.Path, refusal)
	} else if err != nil {
		return nil, err
	}
	if s.binding == nil {
		if s.binding, err = l.bind(s.source.Type().Fields); err != nil {
			return nil, errors.Join(misfit(split.Path, err), s.Close())
		}
	}
	s.Type = s.binding.row()
	return s, nil
}

func misfit(path string, err error) error {
	return fmt.Errorf("%s does not fit the mapper: %w", path, err)
}

var acidColumns = []string{"operation", "originalTransaction", "bucket", "rowId", "currentTransaction", "row"}

func (l *layout) selectFrom(file *column.Type) (*column.Type, error) {
	if !l.AsStored && !l.rawFiles && slices.Equal(file.Names(), acidColumns) {
		return nil, fmt.Errorf("it belongs to a Hive ACID table, whose files hold changes and deleted rows: have Hive copy the table to a plain one, or set %s=true", setting.RawTableFiles)
	}
	if l.Want == nil {
		return file, nil
	}
	want, indexes := l.want(!l.positional())
	if _, err := l.match(file.Names(), want.Fields, indexes); err != nil {
		return nil, err
	}
	return column.Select(file, want, l.positional())
}

// Next returns from one to most rows, as rising indexes into Columns. Both are valid until the
// next call. After the last row it returns io.EOF itself.
func (s *Scan) Next(most int) ([]uint32, error) {
	for len(s.rows)+len(s.faults) == 0 {
		if err := s.load(); err != nil {
			return nil, err
		}
	}
	count := len(s.rows)
	if len(s.faults) > 0 {
		fault := s.faults[0]
		if count, _ = slices.BinarySearch(s.rows, uint32(fault.Row)); count == 0 {
			s.faults = s.faults[1:]
			return nil, &BadRow{formats.DataError{Path: s.path, Offset: s.offset(uint32(fault.Row)), Err: fault.Err}, fault.Text}
		}
	}
	rows := s.rows[:min(count, most)]
	s.rows = s.rows[len(rows):]
	return rows, nil
}

func (s *Scan) load() (err error) {
	if err := context.Cause(s.ctx); err != nil {
		return err
	}
	batch, err := s.source.Next()
	if err != nil {
		return err
	}
	if count := batch.Rows.Len; count > len(s.counting) {
		s.grow(min(2*count, max(count, BatchRows)))
	}
	s.batch, s.all, s.Columns = batch, append(append(s.all[:0], batch.Rows.Children...), s.repeated...), s.Columns[:0]
	for _, i := range s.binding.shown {
		s.Columns = append(s.Columns, s.all[i])
	}
	rows, next := s.room[:0], 0
	for _, fault := range batch.Faults {
		rows, next = append(rows, s.counting[next:fault.Row]...), fault.Row+1
	}
	if s.rows, err = s.binding.filter.keep(s.all, append(rows, s.counting[next:batch.Rows.Len]...)); err != nil {
		return &formats.DataError{Path: s.path, Offset: s.offset(0), Err: err}
	}
	if !s.binding.filter.none {
		s.faults = batch.Faults
	}
	return nil
}

// grow makes ready for batches of n rows.
func (s *Scan) grow(n int) {
	s.room, s.counting, s.repeated = make([]uint32, n), make([]uint32, n), nil
	for i := range s.counting {
		s.counting[i] = uint32(i)
	}
	for _, one := range s.binding.constants {
		v := &column.Vector{
			Len: n, Nulls: slices.Repeat(one.Nulls, n),
			Ints: slices.Repeat(one.Ints, n), Nanos: slices.Repeat(one.Nanos, n), Floats: slices.Repeat(one.Floats, n),
		}
		if len(one.Offsets) > 0 {
			v.Dictionary, v.Codes = one, make([]uint32, n)
		}
		s.repeated = append(s.repeated, v)
	}
}

// offset returns where a row of the latest batch starts, or the row group or stripe that holds it.
func (s *Scan) offset(row uint32) int64 {
	if int(row) < len(s.batch.RowOffsets) {
		return s.batch.RowOffsets[row]
	}
	return s.batch.Offset
}

// number returns the place in the file of a row of the latest batch, from 1, or 0 if it is not known.
func (s *Scan) number(row uint32) int64 {
	if s.batch.FirstRow < 0 {
		return 0
	}
	return s.batch.FirstRow + int64(row) + 1
}

// SkippedBytes returns how much of the split has so far been passed over without being read.
func (s *Scan) SkippedBytes() int64 { return s.source.SkippedBytes() }

// Close ends the scan.
func (s *Scan) Close() error { return s.source.Close() }
