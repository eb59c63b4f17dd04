package table

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/internal/data/avro/tabular"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/serde"
)

// Datums applies a query to a format that is no table format, but whose records may be Avro's.
type Datums struct {
	formats.InputFormat
	Query Query
}

// Open returns the format's own reader if the query changes nothing.
func (d Datums) Open(ctx context.Context, in formats.Input, split formats.Split) (formats.RecordReader, error) {
	p, err := d.Query.plan(in.Settings)
	if err != nil {
		return nil, err
	}
	source, err := d.InputFormat.Open(ctx, in, split)
	if err != nil {
		return nil, err
	}
	r := &datumReader{RecordReader: source, path: split.Path}
	r.encodings[0], r.encodings[1] = source.Encodings()
	if r.encodings[1].Class == serde.AvroClass {
		r.half = 1
	}
	changes, err := r.prepare(p)
	switch {
	case err != nil:
		return nil, errors.Join(misfit(split.Path, err), source.Close())
	case changes:
		return r, nil
	}
	return source, nil
}

type datumReader struct {
	formats.RecordReader
	path      string
	encodings [2]serde.Encoding
	// half is 1 if the row is the value, and 0 if it is the key.
	half int

	// rebase, if set, copies a datum with its dates moved to the Gregorian calendar.
	rebase copier
	// steps read a datum as far as the last column with a bound, into columns.
	steps   []func(*datum.Reader)
	columns []*column.Vector
	filter  filter
	// constants are the datums of the folders' fields, which follow the file's own.
	constants []byte

	reader datum.Reader
	row    []byte
	one    [1]uint32
}

// prepare reports whether the query changes any record.
func (r *datumReader) prepare(p *plan) (changes bool, err error) {
	encoding := &r.encodings[r.half]
	l, err := p.layout(r.path)
	if err != nil || *encoding == (serde.Encoding{}) {
		return false, err
	}
	old, isAvroFile := r.RecordReader.(calendarReader)
	isOld := isAvroFile && !p.AsStored && old.HasOldCalendar()
	p.byPosition = p.byPosition && isAvroFile // Not what an earlier step wrote.
	needsRows := len(p.bounds) > 0
	usesFolders := slices.ContainsFunc(l.folderOf, func(i int) bool { return i >= 0 }) || len(l.wholeRowFolders(nil)) > 0
	if !isOld && !needsRows && !usesFolders && !l.positional() {
		return false, nil
	}
	root := &schema.Node{}
	if encoding.Class == serde.AvroClass {
		if root, err = schema.Parse(encoding.Schema); err != nil {
			return false, err
		}
	}
	if isOld {
		if r.rebase, err = newRebaser(root, old.WriterZone()); err != nil {
			return false, err
		}
	}
	switch {
	case root.Kind == schema.Record:
		return true, r.bind(l, root)
	case needsRows:
		return false, errors.New("its records are not rows, so they have no columns for the stage's bounds")
	}
	return isOld, nil
}

func (r *datumReader) bind(l *layout, root *schema.Node) error {
	read := make([]column.Field, len(root.Fields))
	for i, field := range root.Fields {
		t, err := tabular.FromAvro(field.Type)
		if err != nil {
			t = &column.Type{Kind: column.Struct} // It matters only that no bound fits it.
		}
		read[i] = column.Field{Name: field.Name, Type: t}
	}
	b, err := l.bind(read)
	if err != nil {
		return err
	}
	r.filter, r.columns = b.filter, append(make([]*column.Vector, len(read)), b.constants...)
	var skippers datum.Skippers
	for i, field := range root.Fields {
		switch {
		case slices.Contains(b.filter.places, i):
			v, fill := column.NewVector(read[i].Type), tabular.NewFiller(field.Type, read[i].Type)
			r.columns[i], r.steps = v, append(r.steps, func(reader *datum.Reader) {
				v.Reset()
				fill(reader, v)
			})
		case slices.ContainsFunc(b.filter.places, func(place int) bool { return i < place && place < len(read) }):
			r.steps = append(r.steps, skippers.For(field.Type).Skip)
		}
	}
	return r.extend(root, b)
}

// extend gives the row's schema the names that it is matched by, and the folders' fields.
func (r *datumReader) extend(root *schema.Node, b *binding) (err error) {
	row, own := *root, len(root.Fields)
	row.Fields = slices.Clone(root.Fields)
	changed := false
	for i, field := range root.Fields {
		name := b.fields[i].Name
		if !slices.Contains(b.shown, i) && slices.ContainsFunc(b.shown, func(j int) bool { return b.fields[j].Name == name }) {
			name = fmt.Sprint(name, "_col", i)
		}
		row.Fields[i].Name, changed = name, changed || name != field.Name
	}
	folders, values := &column.Type{Kind: column.Struct}, &column.Vector{}
	for _, i := range b.shown {
		if i >= own {
			folders.Fields, values.Children = append(folders.Fields, b.fields[i]), append(values.Children, b.constants[i-own])
		}
	}
	if !changed && len(folders.Fields) == 0 {
		return nil
	}
	row.Fields = append(row.Fields, tabular.ToAvro(folders).Fields...)
	if slices.ContainsFunc(root.Fields, func(f schema.Field) bool { return holds(f.Type, root, map[*schema.Node]bool{}) }) {
		row.Name += "_row" // The records within it stay as they are.
	}
	r.encodings[r.half].Schema = row.JSON()
	r.constants, err = tabular.AppendDatum(nil, folders, values, 0)
	return err
}

// holds reports whether part is n or occurs in it.
func holds(n, part *schema.Node, seen map[*schema.Node]bool) bool {
	if n == part || seen[n] {
		return n == part
	}
	seen[n] = true
	return slices.ContainsFunc(n.Children(), func(child *schema.Node) bool { return holds(child, part, seen) })
}

func (r *datumReader) Encodings() (key, value serde.Encoding) { return r.encodings[0], r.encodings[1] }

func (r *datumReader) NextKeyValue() (key, value []byte, err error) {
	for {
		var record [2][]byte
		if record[0], record[1], err = r.RecordReader.NextKeyValue(); err != nil {
			return nil, nil, err
		}
		row, within, err := r.convert(record[r.half])
		if err != nil {
			return nil, nil, &formats.DataError{Path: r.path, Offset: r.Offset(), Err: err}
		}
		if record[r.half] = row; within {
			return record[0], record[1], nil
		}
	}
}

func (r *datumReader) convert(row []byte) (_ []byte, within bool, err error) {
	if r.rebase != nil {
		r.reader.Reset(row)
		if r.row = r.rebase(r.row[:0], &r.reader); r.reader.Err() != nil {
			return nil, false, r.reader.Err()
		}
		row = r.row
	}
	r.reader.Reset(row)
	for _, step := range r.steps {
		step(&r.reader)
	}
	if err := r.reader.Err(); err != nil {
		return nil, false, err
	}
	kept, err := r.filter.keep(r.columns, r.one[:])
	if len(kept) > 0 && len(r.constants) > 0 {
		r.row = append(append(r.row[:0], row...), r.constants...)
		row = r.row
	}
	return row, len(kept) > 0, err
}
