package scaffold

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/internal/gobuild"
	"github.com/howdah/howdah/runtime/conf"
	"github.com/howdah/howdah/runtime/job"
)

const readsItsFile = `
func TestFile(t *testing.T) {
	result, rows := jobtest.Run(t, job(), jobtest.Files(%q)), int64(0)
	for _, pair := range result.Output {
		rows += pair.Value
	}
	if rows != %d {
		t.Errorf("got %%d rows", rows)
	}
}
`

// testJobOver starts a job over a file, and runs its own test and one that reads the file.
func testJobOver(t *testing.T, path string) {
	path, err := filepath.Abs(path)
	must(t, err)
	spec := job.Spec{Inputs: []string{path}, Runner: job.Local}
	text, err := job.RowSchema(t.Context(), conf.New(), spec)
	must(t, err)
	row, err := schema.Parse(text)
	must(t, err)
	var printed strings.Builder
	must(t, job.Selection{Columns: []string{row.Fields[0].Name}}.Print(t.Context(), conf.New(), spec, &printed))
	rows := strings.Count(printed.String(), "\n")

	dir := t.TempDir()
	must(t, NewOver(t.Context(), dir, row))
	test, err := os.ReadFile(dir + "/main_test.go")
	must(t, err)
	must(t, os.WriteFile(dir+"/main_test.go", fmt.Appendf(test, readsItsFile, path, rows), 0o666))
	if output, err := gobuild.Go(t.Context(), dir, nil, "test", "-v", "."); err != nil || strings.Count(string(output), "--- PASS") != 2 {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestJobsOverTables(t *testing.T) {
	if os.Getenv("HOWDAH_TEST_LONG") == "" {
		t.Skip("links a job for each file; set HOWDAH_TEST_LONG=1")
	}
	for _, path := range []string{"../../../../runtime/internal/table/orc/testdata/types-zlib.orc", "../../../../runtime/internal/table/orc/testdata/no-struct.orc", "testdata/odd.csv"} {
		t.Run(filepath.Base(path), func(t *testing.T) { testJobOver(t, path) })
	}
}
