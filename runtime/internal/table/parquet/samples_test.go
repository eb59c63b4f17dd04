package parquet

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/howdah/howdah/runtime/internal/table"
)

// pyarrowDiffers gives the rows, or part of the error, for the samples that pyarrow cannot judge.
var pyarrowDiffers = map[string]string{
	"rle-dict-uncompressed-corrupt-checksum.parquet": "the page's checksum is",
	"uniform_encryption.parquet.encrypted":           "is encrypted",
	"incorrect_map_schema.parquet":                   `{"my_map":{"parent":"another","name":"report"}}` + "\n",
	"int96_from_spark.parquet": `{"a":"2024-01-01T20:34:56.123456Z"}
{"a":"2024-01-01T01:00:00Z"}
{"a":"9999-12-31T03:00:00Z"}
{"a":"2024-12-30T23:00:00Z"}
{"a":null}
{"a":"290000-12-30T23:00:00Z"}
`,
}

func TestSamples(t *testing.T) {
	for _, path := range samples(t) {
		got, err := load(path).lines(table.Request{})
		want, differs := pyarrowDiffers[filepath.Base(path)]
		if err != nil && (!differs || !strings.Contains(err.Error(), want)) || err == nil && differs && got != want {
			t.Errorf("%s: got %s, %v; want %s", path, got, err, want)
		}
	}
}
