package catalog

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/internal/table"
	"github.com/howdah/howdah/runtime/internal/table/csv"
	"github.com/howdah/howdah/runtime/internal/table/json"
	"github.com/howdah/howdah/runtime/internal/table/orc"
	"github.com/howdah/howdah/runtime/internal/table/parquet"
)

// tableInputs are the stock formats whose records are rows.
var tableInputs = map[string]table.Input{Parquet: parquet.Input{}, ORC: orc.Input{}, CSV: csv.Input{}, JSON: json.Input{}}

// Open starts to read the records of a split that a query needs.
func (c Catalog) Open(ctx context.Context, in formats.Input, split jobsplit.Split, query table.Query) (formats.RecordReader, error) {
	format, err := c.Input(split.Format)
	if err != nil {
		return nil, err
	}
	expected := store.Expected{Path: split.Path, Version: split.Version, Size: split.FileSize}
	if split.Limit == 0 {
		expected.Start, expected.End = split.Start, split.Start+split.Length
	}
	ctx = store.Expect(ctx, expected)
	query.Folders = split.Folders
	if rows, isTable := format.(table.Format); isTable {
		format = table.Format{Input: rows.Input, Query: query}
	} else if len(query.Bounds) > 0 || split.Format == Avro && c.isStock(Avro) {
		format = table.Datums{InputFormat: format, Query: query}
	}
	return format.Open(ctx, in, split.Split)
}

// JoinsSplits reports whether a format is known to read any stretch of a file that it has split.
func (c Catalog) JoinsSplits(name string) bool {
	return c.isStock(name) && slices.Contains([]string{Text, KeyValue, SequenceFile, Avro, Parquet, ORC, CSV, JSON}, name)
}

func (c Catalog) isStock(name string) bool { return !slices.Contains(c.job.InputFormats, name) }

var rowSuffixes = map[string]string{".csv": CSV, ".tsv": CSV, ".json": JSON, ".jsonl": JSON, ".ndjson": JSON}

// ResolveText returns the format for a file that [Catalog.Resolve] has found to be text: the one
// that its name says, if the mapper cannot take lines. One more suffix may follow, as a codec's does.
func (c Catalog) ResolveText(file string, rows protocol.Rows) string {
	name := strings.ToLower(path.Base(file))
	for range 2 {
		suffix := path.Ext(name)
		if format := rowSuffixes[suffix]; format != "" && rows.NeedsRows && c.isStock(Text) {
			return format
		}
		name = strings.TrimSuffix(name, suffix)
	}
	return Text
}
