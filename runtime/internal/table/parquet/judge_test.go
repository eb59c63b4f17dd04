package parquet

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/howdah/howdah/runtime/internal/table"
)

// agreeWithPyarrow has pyarrow compare each file with the rows that we read from it.
func agreeWithPyarrow(t *testing.T, paths []string) {
	t.Helper()
	var pairs []string
	for dir := t.TempDir(); len(paths) > 0; paths = paths[1:] {
		lines, err := load(paths[0]).lines(table.Request{})
		if err != nil {
			t.Errorf("%s: %v", paths[0], err)
			continue
		}
		ours := filepath.Join(dir, filepath.Base(paths[0])+".json")
		if err := os.WriteFile(ours, []byte(lines), 0o600); err != nil {
			t.Fatal(err)
		}
		pairs = append(pairs, paths[0], ours)
	}
	judge(t, "compare.py", pairs...)
}

func TestJudgeSamples(t *testing.T) {
	agreeWithPyarrow(t, slices.DeleteFunc(samples(t), func(path string) bool {
		_, differs := pyarrowDiffers[filepath.Base(path)]
		return differs
	}))
}

func TestJudgeOtherWriters(t *testing.T) {
	dir := t.TempDir()
	judge(t, "make.py", dir, "large")
	agreeWithPyarrow(t, must(filepath.Glob(filepath.Join(dir, "*.parquet"))))
}
