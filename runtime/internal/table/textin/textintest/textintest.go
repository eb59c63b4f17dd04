// Package textintest reads a text in memory through a table format, for the tests of CSV and JSON.
package textintest

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table"
	"github.com/howdah/howdah/runtime/internal/table/textout"
)

// A File is one text, and what is asked of it.
type File struct {
	formats.FileSystem
	Input    table.Input
	Text     string
	Request  table.Request
	Settings formats.Settings
	// BytesRead counts what the readers have taken.
	BytesRead int
}

// Blocks reports none, as for a local file.
func (f *File) Blocks(context.Context, formats.FileInfo) ([]formats.Block, error) { return nil, nil }

// Open reads the text from an offset.
func (f *File) Open(_ context.Context, _ string, offset int64) (io.ReadCloser, error) {
	return io.NopCloser(io.TeeReader(strings.NewReader(f.Text[offset:]), f)), nil
}

func (f *File) Write(p []byte) (int, error) {
	f.BytesRead += len(p)
	return len(p), nil
}

// Split returns each row that starts between two offsets as JSON, or as "fault: " and why it is bad.
func (f *File) Split(start, end int) (rows []string, err error) {
	split := formats.Split{Path: "/file", Start: int64(start), Length: int64(end - start), FileSize: int64(len(f.Text))}
	r, err := f.Input.Open(context.Background(), formats.Input{FS: f, Settings: f.Settings}, split, f.Request)
	if err != nil {
		return nil, err
	}
	defer r.Close() //nolint:errcheck // It was only read.
	for render := textout.AppendJSON(r.Type()); ; {
		batch, err := r.Next()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return rows, err
		}
		first := len(rows)
		for i := range batch.Rows.Len {
			rows = append(rows, string(render(nil, batch.Rows, i)))
		}
		for _, fault := range batch.Faults {
			rows[first+fault.Row] = "fault: " + fault.Err.Error()
		}
	}
}

// Whole returns the rows, and then any error, one on each line.
func (f *File) Whole() string {
	rows, err := f.Split(0, len(f.Text))
	if err != nil {
		rows = append(rows, "error: "+err.Error())
	}
	return strings.Join(rows, "\n")
}

// CheckSplits fails the test unless splits of each size give the rows of the whole, or fail as it does.
func (f *File) CheckSplits(t *testing.T, sizes ...int) {
	t.Helper()
	want, wantErr := f.Split(0, len(f.Text))
	for _, size := range sizes {
		var got []string
		var err error
		for start := 0; start < len(f.Text) && err == nil; start += size {
			var rows []string
			rows, err = f.Split(start, min(start+size, len(f.Text)))
			got = append(got, rows...)
		}
		if !slices.Equal(got, want) || (err == nil) != (wantErr == nil) {
			t.Fatalf("%.200q in splits of %d: got %d rows %.300q, %v; want %d rows %.300q, %v",
				f.Text, size, len(got), strings.Join(got, "\n"), err, len(want), strings.Join(want, "\n"), wantErr)
		}
	}
}

var types = map[string]column.Type{
	"string": {Kind: column.String}, "bytes": {Kind: column.Bytes}, "bool": {Kind: column.Bool},
	"int": {Kind: column.Int, Bits: 64}, "int8": {Kind: column.Int, Bits: 8}, "uint": {Kind: column.Int, Bits: 64, Unsigned: true},
	"float": {Kind: column.Float, Bits: 64}, "decimal": {Kind: column.Decimal},
	"time": {Kind: column.Timestamp}, "date": {Kind: column.Date}, "clock": {Kind: column.TimeOfDay},
}

// Want returns the request of a struct whose fields are given as in "id:int tags:[]string tip:*float".
func Want(fields string) table.Request {
	want := &column.Type{Kind: column.Struct}
	for field := range strings.FieldsSeq(fields) {
		name, kind, _ := strings.Cut(field, ":")
		want.Fields = append(want.Fields, column.Field{Name: name, Type: typeNamed(kind), Loose: true, Optional: kind[0] == '*'})
	}
	return table.Request{Want: want}
}

func typeNamed(name string) *column.Type {
	if item, isList := strings.CutPrefix(name, "[]"); isList {
		return &column.Type{Kind: column.List, Nullable: true, Fields: []column.Field{{Type: typeNamed(item)}}}
	}
	if value, isMap := strings.CutPrefix(name, "map[]"); isMap {
		return &column.Type{Kind: column.Map, Nullable: true, Fields: []column.Field{{Type: typeNamed("string")}, {Type: typeNamed(value)}}}
	}
	t := types[strings.TrimPrefix(name, "*")]
	t.Nullable = name[0] == '*'
	return &t
}
