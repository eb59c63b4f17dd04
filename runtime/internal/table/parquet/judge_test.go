package parquet

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/table"
)

// agreeWithPyarrow has pyarrow compare each file with the rows that we read from it.
func agreeWithPyarrow(t *testing.T, paths []string) {
	t.Helper()
	needJudges(t)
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

func TestJudgeFixtures(t *testing.T) { judge(t, "compare.py", fixtures()[0], "testdata/rows.json") }

func TestJudgeOurWriter(t *testing.T) {
	dir := t.TempDir()
	judge(t, "make.py", dir, "large")
	var pairs []string
	for name, codec := range map[string]string{"snappy": "snappy", "zstd-int96": "zstd", "required": "gzip", "sparse": "lz4", "polars": "none"} {
		file, path := load(filepath.Join(dir, name+".parquet")), filepath.Join(dir, "ours-"+name)
		must(0, os.WriteFile(path+".json", []byte(must(file.lines(table.Request{}))), 0o600))
		must(0, os.WriteFile(path, file.copy(formats.Settings{"parquet.compression": codec}).data, 0o600))
		pairs = append(pairs, path, path+".json")
	}
	judge(t, "compare.py", pairs...)
}

func TestJudgeSpark(t *testing.T) {
	dir := t.TempDir()
	judge(t, "spark.py", dir)
	paths := must(filepath.Glob(filepath.Join(dir, "*/*.parquet")))
	for _, path := range paths {
		want := string(must(os.ReadFile(filepath.Dir(path) + ".json")))
		if got, err := load(path).lines(table.Request{}); err != nil || got != want {
			t.Errorf("%s: got %.1000s, %v; want %.1000s", path, got, err, want)
		}
	}
	if len(paths) != 4 {
		t.Errorf("Spark wrote %v", paths)
	}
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
