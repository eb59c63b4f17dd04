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
	// pyarrow cannot read the deltas of 33 bits that DuckDB writes in version 2.
	first, second := filepath.Join(dir, "duckdb-v1.parquet"), filepath.Join(dir, "duckdb-v2.parquet")
	if must(load(first).lines(table.Request{})) != must(load(second).lines(table.Request{})) {
		t.Error("DuckDB's two versions of one table gave different rows")
	}
	all := must(filepath.Glob(filepath.Join(dir, "*.parquet")))
	agreeWithPyarrow(t, slices.DeleteFunc(all, func(path string) bool { return path == second }))
}
