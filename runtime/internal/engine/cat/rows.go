package cat

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/tabular"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/engine/catalog"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/engine/survey"
	"github.com/howdah/howdah/runtime/internal/engine/task"
	"github.com/howdah/howdah/runtime/internal/table"
	"github.com/howdah/howdah/runtime/internal/table/textout"
)

// pick returns the place among a file's names of each column to print.
func (p *printer) pick(path string, names []string) (places []int, err error) {
	if len(p.Columns) == 0 {
		for i := range names {
			places = append(places, i)
		}
		return places, nil
	}
	for _, name := range p.Columns {
		matches, err := column.Match(names, []column.Field{{Name: name, Loose: true}})
		place := slices.Index(matches, 0)
		if err != nil {
			return nil, fmt.Errorf("%s has several columns that %q could mean%s", path, name, column.ListNames(names))
		} else if place < 0 {
			return nil, fmt.Errorf("%s has no column %q%s", path, name, column.ListNames(names))
		} else if !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	return places, nil
}

func at[T any](list []T, places []int) (chosen []T) {
	for _, i := range places {
		chosen = append(chosen, list[i])
	}
	return chosen
}

// narrow returns a scan that reads only the columns to print, if the format can pass over the others.
func (p *printer) narrow(ctx context.Context, split jobsplit.Split, whole *table.Scan) (*table.Scan, error) {
	if len(p.Columns) == 0 || split.Format != catalog.Parquet && split.Format != catalog.ORC {
		return whole, nil
	}
	places, err := p.pick(split.Path, whole.Type.Names())
	if err = cmp.Or(err, whole.Close()); err != nil {
		return nil, err
	}
	source := p.Surveyor
	source.Query.Want = &column.Type{Kind: column.Struct}
	for _, name := range at(whole.Type.Names(), places) {
		source.Query.Want.Fields = append(source.Query.Want.Fields, column.Field{Name: name})
	}
	return source.Scan(ctx, split)
}

// printScan prints each row as a plain JSON object, and closes the scan.
func (p *printer) printScan(ctx context.Context, split jobsplit.Split, scan *table.Scan) error {
	scan, err := p.narrow(ctx, split, scan)
	if err != nil {
		return err
	}
	defer func() { _ = scan.Close() }() // It was only read.
	places, err := p.pick(split.Path, scan.Type.Names())
	if err != nil {
		return err
	}
	render := textout.AppendJSON(&column.Type{Kind: column.Struct, Fields: at(scan.Type.Fields, places)})
	for p.left > 0 {
		rows, err := scan.Next(int(min(p.left, table.BatchRows)))
		if err != nil {
			return p.finish(split.Path, err)
		}
		batch := &column.Vector{Children: at(scan.Columns, places)}
		for _, row := range rows {
			if err := p.addRow(render, batch, int(row)); err != nil {
				return err
			}
		}
	}
	return p.flush()
}

// printDatums prints some fields of each Avro record as a plain JSON object.
func (p *printer) printDatums(ctx context.Context, split jobsplit.Split) error {
	source := p.Surveyor
	source.In.Wants.Key, source.Query.AsStored = false, false // Dates are shown as dates, so their calendar matters.
	reader, err := source.Open(ctx, split)
	if err != nil {
		return err
	}
	defer reader.Close()
	_, encoding := reader.Encodings()
	root, err := survey.RecordOf(split.Path, encoding)
	if err != nil {
		return err
	}
	var skippers datum.Skippers
	steps, all := make([]func(*datum.Reader), len(root.Fields)), new(column.Type)
	for i, field := range root.Fields {
		steps[i], all.Fields = skippers.For(field.Type).Skip, append(all.Fields, column.Field{Name: field.Name})
	}
	places, err := p.pick(split.Path, all.Names())
	if err != nil {
		return err
	}
	row := new(column.Vector)
	for _, i := range places {
		t, err := tabular.FromAvro(root.Fields[i].Type)
		if err != nil {
			return fmt.Errorf("%s: column %q: %w", split.Path, root.Fields[i].Name, err)
		}
		v, fill := column.NewVector(t), tabular.NewFiller(root.Fields[i].Type, t)
		all.Fields[i].Type, row.Children, steps[i] = t, append(row.Children, v), func(r *datum.Reader) { fill(r, v) }
	}
	render := textout.AppendJSON(&column.Type{Kind: column.Struct, Fields: at(all.Fields, places)})
	for decoder := new(datum.Reader); p.left > 0; {
		_, value, err := reader.NextKeyValue()
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return p.finish(split.Path, err)
		}
		row.Reset()
		decoder.Reset(value)
		for _, step := range steps {
			step(decoder)
		}
		if err := decoder.Finish(); err != nil {
			return p.finish(split.Path, &formats.DataError{Path: split.Path, Offset: reader.Offset(), Err: err})
		}
		if err := p.addRow(render, row, 0); err != nil {
			return err
		}
	}
	return p.flush()
}

func (p *printer) addRow(render textout.Appender, rows *column.Vector, i int) error {
	p.lines = append(render(p.lines, rows, i), '\n')
	if p.left--; len(p.lines) < printBatchSize {
		return nil
	}
	return p.flush()
}

func (p *printer) flush() error {
	_, err := p.out.Write(p.lines)
	p.lines = p.lines[:0]
	return err
}

// finish writes the lines that came before the end of a split, or before its damage.
func (p *printer) finish(path string, readErr error) error {
	if err := p.flush(); err != nil || readErr == io.EOF { //nolint:errorlint // A wrapped io.EOF is a failure.
		return err
	}
	return task.NamingFile(path, readErr)
}
