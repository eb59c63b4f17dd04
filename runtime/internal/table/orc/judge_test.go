package orc

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table"
)

// samples returns the files of apache/orc that can be read, if they lie beside the repository.
func samples(t *testing.T) []string {
	t.Helper()
	paths, err := filepath.Glob("../../../../../shared/samples/orc/*.orc")
	if err != nil || len(paths) == 0 {
		t.Skip("there is no ../shared/samples/orc")
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		return slices.Contains([]string{"version1999.orc", "zero.orc"}, filepath.Base(path))
	})
}

func TestSamplesHaveTheRowsOfTheirFooters(t *testing.T) {
	for _, path := range samples(t) {
		file, rows, want := fileOf(contentOf(t, path)), int64(0), int64(0)
		_, err := file.scan(table.Request{}, func(_ *column.Type, batch *table.Batch) bool {
			rows = batch.FirstRow + int64(batch.Rows.Len)
			return true
		})
		for _, stripe := range readTail(&source{file: file}).stripes {
			want += stripe.rows
		}
		if err != nil || rows != want {
			t.Errorf("%s: %d rows of %d, %v", path, rows, want, err)
		}
	}
}

func judge(t *testing.T, args ...string) {
	t.Helper()
	if os.Getenv("HOWDAH_TEST_LONG") == "" {
		t.Skip("needs pyorc and pyarrow; set HOWDAH_TEST_LONG=1")
	}
	if out, err := exec.CommandContext(t.Context(), "python3", append([]string{"-B", "testdata/judge.py"}, args...)...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func agreeWithTheJudge(t *testing.T, paths []string) {
	t.Helper()
	dir, args := t.TempDir(), []string{"rows"}
	for _, path := range paths {
		args = append(args, path, filepath.Join(dir, filepath.Base(path)))
	}
	judge(t, args...)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			expectRows(t, fileOf(contentOf(t, path)).rows(t, table.Request{}), gzippedLines(t, filepath.Join(dir, filepath.Base(path))))
		})
	}
}

func TestJudgeSamples(t *testing.T) {
	// Python takes a minute for that file's two million rows.
	agreeWithTheJudge(t, slices.DeleteFunc(samples(t), func(path string) bool { return strings.Contains(path, "demo-12") }))
}

func TestJudgeLargeFiles(t *testing.T) {
	dir := t.TempDir()
	judge(t, "make", dir, "4500")
	paths, err := filepath.Glob(filepath.Join(dir, "*.orc"))
	if err != nil {
		t.Fatal(err)
	}
	agreeWithTheJudge(t, slices.DeleteFunc(paths, func(path string) bool { return strings.Contains(path, "snappy") || strings.Contains(path, "zstd") }))
}
