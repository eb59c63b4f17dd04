package parquet

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table"
)

// selecting asks for top-level columns.
func selecting(names ...string) table.Request {
	want := &column.Type{Kind: column.Struct}
	for _, name := range names {
		want.Fields = append(want.Fields, column.Field{Name: name})
	}
	return wanting(want)
}

func wanting(want *column.Type) table.Request {
	return table.Request{Select: func(file *column.Type) (*column.Type, error) { return column.Select(file, want, false) }}
}

// benchmark scans HOWDAH_BENCH_PARQUET, which is a path and then any columns, separated by commas.
func benchmark(b *testing.B, each func(*column.Type, *table.Batch)) {
	words := strings.Split(os.Getenv("HOWDAH_BENCH_PARQUET"), ",")
	if words[0] == "" {
		b.Skip("set HOWDAH_BENCH_PARQUET")
	}
	file, request, rows := load(words[0]), table.Request{}, 0
	if len(words) > 1 {
		request = selecting(words[1:]...)
	}
	for b.Loop() {
		must(file.scan(request, func(t *column.Type, batch *table.Batch) {
			rows += batch.Rows.Len
			each(t, batch)
		}))
	}
	b.ReportMetric(float64(b.Elapsed())/float64(rows), "ns/row")
}

func BenchmarkRead(b *testing.B) { benchmark(b, func(*column.Type, *table.Batch) {}) }

func BenchmarkCopy(b *testing.B) {
	var w table.Writer
	benchmark(b, func(t *column.Type, batch *table.Batch) {
		if w == nil {
			w = must(Output{}.Create(io.Discard, t, nil))
		}
		if err := w.Write(batch.Rows); err != nil {
			b.Fatal(err)
		}
	})
}
