package survey

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/internal/data/avro/tabular"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/engine/catalog"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/table"
	"github.com/howdah/howdah/serde"
)

// Scan starts to read the columns of a split. It returns nil if the split's format has none of its own.
func (s Surveyor) Scan(ctx context.Context, split jobsplit.Split) (*table.Scan, error) {
	format, err := s.Catalog.Input(split.Format)
	rows, isTable := format.(table.Format)
	if !isTable || split.FileSize == 0 {
		return nil, err
	}
	s.Query.Folders = split.Folders
	return s.Query.Scan(ctx, rows.Input, s.In, split.Split)
}

// RecordOf returns the schema of a file's values, if they are Avro records.
func RecordOf(path string, value serde.Encoding) (*schema.Node, error) {
	if value.Class != serde.AvroClass {
		return nil, fmt.Errorf("%s has no columns; if it is CSV or JSON, say so with --input-format", path)
	}
	root, err := schema.Parse(value.Schema)
	if err == nil && root.Kind != schema.Record {
		err = fmt.Errorf("%s has no columns: each of its records is an Avro %s", path, root)
	}
	return root, err
}

// schemaSampleBytes is shared among the CSV and JSON files whose types are guessed for a schema,
// which is made once and so can afford more than a task.
const schemaSampleBytes = 32 << 20

func (s Surveyor) surveyRows(ctx context.Context, patterns []string) ([]File, error) {
	listed, err := s.List(ctx, patterns)
	if err != nil {
		return nil, err
	}
	share := max(schemaSampleBytes/int64(max(1, len(slices.Concat(listed...)))), setting.SampleBytes.Default)
	settings := formats.Settings{setting.SampleBytes.Key: strconv.FormatInt(share, 10)}
	maps.Copy(settings, s.In.Settings)
	s.In.Settings, s.In.Wants.Key, s.Query.NeedsRows = settings, false, true
	return s.SurveyEach(ctx, patterns, 0)
}

// RowSchema returns a record with every column that any of the files at the qualified patterns has.
// A column that some lack is marked [schema.NullIsAbsent].
func (s Surveyor) RowSchema(ctx context.Context, patterns []string) (*schema.Node, error) {
	files, err := s.surveyRows(ctx, patterns)
	if err != nil {
		return nil, err
	}
	seen := map[serde.Encoding]bool{{}: true}
	files = slices.DeleteFunc(files, func(file File) bool {
		wasSeen := seen[file.Value]
		seen[file.Value] = true
		return wasSeen
	})
	if len(files) == 0 {
		return nil, errors.New("there are no files with columns")
	}
	if len(files) == 1 && files[0].Format == catalog.Avro {
		return RecordOf(files[0].Path, files[0].Value) // It may contain itself, which no column can.
	}
	var merged *column.Type
	for _, file := range files {
		row, err := file.rowType(ctx)
		if err != nil {
			return nil, err
		}
		if row = withoutAmbiguous(ctx, file.Path, row); merged == nil {
			merged = row
		}
		merged = merge(merged, row, file.Format == catalog.CSV)
	}
	return tabular.ToAvro(merged), nil
}

func (f File) rowType(ctx context.Context) (*column.Type, error) {
	if scan, err := f.Surveyor.Scan(ctx, f.Splits[0]); err != nil {
		return nil, err
	} else if scan != nil {
		return scan.Type, scan.Close()
	}
	root, err := RecordOf(f.Path, f.Value)
	if err != nil {
		return nil, err
	}
	return tabular.FromAvro(root)
}

// withoutAmbiguous leaves out the fields that no name can pick.
func withoutAmbiguous(ctx context.Context, path string, t *column.Type) *column.Type {
	uses := map[string]int{}
	for _, field := range t.Fields {
		uses[field.Name]++
	}
	kept := *t
	kept.Fields = nil
	for i, field := range t.Fields {
		if t.Kind == column.Struct && (field.Name == "" || uses[field.Name] > 1) {
			warn.Printf(ctx, "%s: column %d, %q, is left out, since it has no name of its own", path, i+1, field.Name)
			continue
		}
		field.Type = withoutAmbiguous(ctx, path, field.Type)
		kept.Fields = append(kept.Fields, field)
	}
	return &kept
}

// anything stands for a column on whose kind the files disagree. Any union would do.
var anything = column.Type{Kind: column.Union, Fields: []column.Field{{Type: &column.Type{Kind: column.Bool}}, {Type: &column.Type{Kind: column.String}}}}

// merge returns a type that holds the values of two. With isText, any value can be read as a string.
func merge(a, b *column.Type, isText bool) *column.Type {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	both := *b
	both.Nullable, both.Fields = a.Nullable || b.Nullable, slices.Clone(b.Fields)
	switch {
	case a.Kind == column.Null, a.Kind == column.Date && b.Kind == column.Timestamp:
	case a.Kind == column.Int && b.Kind == column.Float, a.Kind == column.Float && b.Kind == column.Decimal:
		both = column.Type{Kind: column.Float, Bits: 64, Nullable: both.Nullable}
	case a.Kind != b.Kind && isText:
		both = column.Type{Kind: column.String, Nullable: both.Nullable}
	case a.Kind != b.Kind:
		both = anything
	case a.Kind == column.Struct:
		both.Fields = mergeFields(a.Fields, b.Fields, isText)
	case a.Kind == column.List || a.Kind == column.Map:
		for i, field := range a.Fields {
			both.Fields[i].Type = merge(field.Type, b.Fields[i].Type, isText)
		}
	default:
		both.Bits, both.Scale = max(a.Bits, b.Bits), max(a.Scale, b.Scale)
		both.Precision = both.Scale + max(a.Precision-a.Scale, b.Precision-b.Scale)
		if a.Unsigned != b.Unsigned {
			both.Bits, both.Unsigned = 64, false
		}
		if a.Size != b.Size {
			both.Size = 0
		}
	}
	return &both
}

func mergeFields(a, b []column.Field, isText bool) []column.Field {
	optional := func(field column.Field) column.Field {
		field.Type, field.Optional = merge(&column.Type{Nullable: true}, field.Type, isText), true
		return field
	}
	places := make(map[string]int, len(a))
	var all []column.Field
	for i, field := range a {
		places[field.Name], all = i, append(all, optional(field))
	}
	for _, field := range b {
		if i, found := places[field.Name]; found {
			all[i].Type, all[i].Optional = merge(a[i].Type, field.Type, isText), a[i].Optional || field.Optional
		} else {
			all = append(all, optional(field))
		}
	}
	return all
}
