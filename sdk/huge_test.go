package sdk_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/machine/garbage"
	"github.com/howdah/howdah/runtime/job"
	"github.com/howdah/howdah/sdk"
	"github.com/howdah/howdah/sdk/jobtest"
)

func heapInMemory() int64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapSys - stats.HeapReleased)
}

func TestHugeRecordsLeaveFewCopies(t *testing.T) {
	const size, lines = garbage.Huge + 1<<20, 6
	dir := t.TempDir()
	var text []byte
	for i := range lines {
		text = fmt.Appendln(text, strings.Repeat(fmt.Sprint(i), size))
	}
	if err := os.WriteFile(filepath.Join(dir, "in"), text, 0o600); err != nil {
		t.Fatal(err)
	}
	debug.FreeOSMemory()
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // Only the engine's own collections count.
	before := heapInMemory()
	var most int64
	words := sdk.Map(func(task *sdk.Task[string, int64], _ sdk.Ignored, line string) error {
		task.Emit(line, 1)
		most = max(most, heapInMemory()-before)
		return nil
	}).Merge(add)
	counts := sdk.Reduce(words, func(task *sdk.Task[string, int64], key string, values *sdk.Values[int64]) error {
		most = max(most, heapInMemory()-before)
		return sum(task, key, values)
	})
	spec := job.Spec{Program: job.InProcess(sdk.InProcess(counts)), Inputs: []string{filepath.Join(dir, "in")}, Output: filepath.Join(dir, "out")}
	spec.Settings = map[string]string{"mapreduce.job.reduces": "1", "mapreduce.input.fileinputformat.split.minsize": "1000000000"}
	if _, err := job.New(nil, spec).WaitForCompletion(t.Context()); err != nil {
		t.Fatal(err)
	}
	if part, err := os.Stat(filepath.Join(dir, "out", "part-r-00000")); err != nil || part.Size() != lines*(size+3) {
		t.Errorf("the output is %v: %v", part, err)
	}
	t.Log(float64(most) / size)
	if most > 8*size {
		t.Errorf("host and job together held %.1f records", float64(most)/size)
	}
}

func TestCountsAroundTheSizeOfAShortRecord(t *testing.T) {
	var want []count
	for size := 100; size < 130; size++ {
		for i, n := range []int64{0, 9, 10, -1, math.MinInt64} {
			want = append(want, count{Key: strings.Repeat("k", size) + fmt.Sprint(i), Value: n})
		}
	}
	counts := sdk.Reduce(sdk.Map(func(task *sdk.Task[string, int64], _ sdk.Ignored, _ string) error {
		for _, c := range want {
			task.Emit(c.Key, c.Value)
		}
		return nil
	}), sum)
	equal(t, jobtest.Run(t, counts, jobtest.Lines("a")).Output, want)
}

func TestStringsOfEveryLengthReachAnyPartition(t *testing.T) {
	type pair = jobtest.Pair[string, string]
	var want []pair
	text := strings.Repeat("0123456789", 1000)
	for size := range 140 {
		for _, valueSize := range []int{0, 1, 31, 32, 33, 125, 126, 127, 128} {
			// Some of these end at the end of a page of memory.
			want = append(want, pair{Key: strings.Repeat("k", size), Value: text[len(want)*7:][:valueSize]})
		}
	}
	emitAll := func(task *sdk.Task[string, string], _ sdk.Ignored, _ string) error {
		for _, p := range want {
			task.Emit(p.Key, p.Value)
		}
		return nil
	}
	byLength := sdk.Map(emitAll).PartitionBy(func(key string, _ int) int { return len(key) })
	equal(t, jobtest.Run(t, sdk.MapOnly(sdk.Map(emitAll)), jobtest.Lines("a")).Output, want)
	equal(t, jobtest.Run(t, sdk.Collect(sdk.Map(emitAll)), jobtest.Lines("a")).Output, want)
	equal(t, jobtest.Run(t, sdk.Collect(byLength), jobtest.Lines("a"), jobtest.Reducers(140)).Output, want)
}
