package job_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/howdah/howdah/runtime/internal/hadoop/counters"
	"github.com/howdah/howdah/runtime/job"
	"github.com/howdah/howdah/sdk"
)

type pair struct{ key, value string }

// A trial is random input, as lines of key, tab, value, with random settings to run it under.
type trial struct {
	spec     job.Spec
	records  []pair
	reducers int
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func newTrial(t *testing.T, random *rand.Rand, large bool) *trial {
	tr := &trial{spec: newSpec(t), reducers: oneOf(random, 1, 1, 2, 3, 7)}
	keys := make([]string, oneOf(random, 1, 10, 3000))
	for i := range keys {
		// Long shared prefixes and NULs test the sort; bytes over 127 test the hash, which is signed.
		keys[i] = oneOf(random, "", "", "prefix ", "a prefix that is longer than any inline key ")
		for range random.IntN(10) {
			keys[i] += oneOf(random, "a", "b", "\x00", "\xff", "é", " ")
		}
	}
	lines, padding, total := 300, 10, 0
	if large {
		lines, padding = 4000, 600
	}
	for range 1 + random.IntN(4) {
		var content strings.Builder
		for range oneOf(random, 0, 1, lines, lines, lines) {
			record := pair{oneOf(random, keys...), strconv.Itoa(len(tr.records)) + strings.Repeat(".", random.IntN(padding))}
			tr.records = append(tr.records, record)
			content.WriteString(record.key + "\t" + record.value + oneOf(random, "\n", "\r\n"))
		}
		// The names are random, so that only the order of Inputs can give the order of values.
		tr.spec.Inputs = append(tr.spec.Inputs, writeInput(t, fmt.Sprint(random.Uint64()), content.String()))
		total += content.Len()
	}
	tr.spec.Reducers, tr.spec.InputFormat = &tr.reducers, "kv"
	codec := oneOf(random, "", "", "snappy", "lz4", "zstd", "deflate", "gzip")
	maps.Copy(tr.spec.Settings, map[string]string{
		"mapreduce.input.fileinputformat.split.maxsize": strconv.Itoa(1 + total/oneOf(random, 1, 1, 3, 12) + random.IntN(50)),
		"howdah.local.memory.mb":                        oneOf(random, "0", "1", ""),
		"mapreduce.task.io.sort.mb":                     oneOf(random, "1", "1", "2", ""),
		"mapreduce.task.io.sort.factor":                 oneOf(random, "2", "3", ""),
		"mapreduce.map.output.compress":                 strconv.FormatBool(codec != ""),
		"mapreduce.map.output.compress.codec":           codec,
		"mapreduce.local.map.tasks.maximum":             oneOf(random, "1", "2", "5"),
		"mapreduce.local.reduce.tasks.maximum":          oneOf(random, "1", "3"),
		"howdah.pack.min.tasks":                         oneOf(random, "", "1", "4"),
		"howdah.combine.table.mb":                       oneOf(random, "1", ""),
		"howdah.combine.max.records":                    oneOf(random, "0", "1", "50", ""),
	})
	return tr
}

func forEachTrial(t *testing.T, test func(*testing.T, *rand.Rand, *trial)) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			test(t, random, newTrial(t, random, seed%4 == 0))
		})
	}
}

func (tr *trial) groups() map[string][]string {
	groups := map[string][]string{}
	for _, record := range tr.records {
		groups[record.key] = append(groups[record.key], record.value)
	}
	return groups
}

// hadoopPartition is HashPartitioner over Text.hashCode.
func hadoopPartition(key string, partitions int) int {
	hash := int32(1)
	for _, b := range []byte(key) {
		hash = 31*hash + int32(int8(b))
	}
	return int(hash&math.MaxInt32) % partitions
}

// check runs the program, and compares its part files with what reduce makes of each key's values.
func (tr *trial) check(t *testing.T, program job.Program, reduce func(values []string) []string) job.Result {
	t.Helper()
	tr.spec.Program = program
	result := mustRun(t, tr.spec)
	groups, parts := tr.groups(), make([]strings.Builder, tr.reducers)
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		for _, value := range reduce(groups[key]) {
			parts[hadoopPartition(key, tr.reducers)].WriteString(key + "\t" + value + "\n")
		}
	}
	var written int64
	for i := range parts {
		got, err := os.ReadFile(filepath.Join(tr.spec.Output, fmt.Sprintf("part-r-%05d", i)))
		if written += int64(len(got)); err != nil || string(got) != parts[i].String() {
			t.Errorf("part %d has %d bytes that differ from the model's %d (%v), under %v", i, len(got), parts[i].Len(), err, tr.spec.Settings)
		}
	}
	if got := result.Counters[counters.OutputGroup]["BYTES_WRITTEN"]; got != written {
		t.Errorf("BYTES_WRITTEN is %d, want %d", got, written)
	}
	checkCounters(t, result, map[string]int{"MAP_INPUT_RECORDS": len(tr.records), "MAP_OUTPUT_RECORDS": len(tr.records), "REDUCE_INPUT_GROUPS": len(groups)})
	return result
}

func checkCounters(t *testing.T, result job.Result, want map[string]int) {
	t.Helper()
	for name, n := range want {
		if got := result.Counters[counters.TaskGroup][name]; got != int64(n) {
			t.Errorf("%s is %d, want %d", name, got, n)
		}
	}
}

func unchanged(values []string) []string { return values }

// A job in this process has one worker, but the identity job has as many as the settings say.
func TestParallelSortMatchesModel(t *testing.T) {
	forEachTrial(t, func(t *testing.T, _ *rand.Rand, tr *trial) {
		result := tr.check(t, job.Identity(), unchanged)
		launched := int(result.Counters[counters.JobGroup]["TOTAL_LAUNCHED_MAPS"])
		checkCounters(t, result, map[string]int{
			"REDUCE_INPUT_RECORDS": len(tr.records), "REDUCE_OUTPUT_RECORDS": len(tr.records), "SHUFFLED_MAPS": launched * tr.reducers,
			"REDUCE_SHUFFLE_BYTES": int(result.Counters[counters.TaskGroup]["MAP_OUTPUT_MATERIALIZED_BYTES"]),
		})
	})
}

// A keeper maps and reduces. It keeps all that it is given.
type keeper struct{ kept, copies *[]string }

func (k keeper) keep(texts ...string) {
	for _, text := range texts {
		*k.kept, *k.copies = append(*k.kept, text), append(*k.copies, strings.Clone(text))
	}
}

func (keeper) Setup(task *sdk.Task[string, string]) error {
	task.Counter("life", "setups").Add(1)
	return nil
}

func (keeper) Cleanup(task *sdk.Task[string, string]) error {
	task.Counter("life", "cleanups").Add(1)
	return nil
}

func (k keeper) Map(task *sdk.Task[string, string], key, value string) error {
	k.keep(key, value)
	task.Emit(key, value)
	return nil
}

func (k keeper) Reduce(task *sdk.Task[string, string], key string, values *sdk.Values[string]) error {
	for value := range values.All() {
		_ = k.Map(task, key, value)
	}
	return nil
}

func TestValuesKeepTheirOrderAndTheirBytes(t *testing.T) {
	forEachTrial(t, func(t *testing.T, _ *rand.Rand, tr *trial) {
		k := keeper{new([]string), new([]string)}
		create := func() keeper { return k }
		result := tr.check(t, inProcess(sdk.ReduceWith(sdk.MapWith(create), create)), unchanged)
		if !slices.Equal(*k.kept, *k.copies) {
			t.Error("a kept key or value has changed")
		}
		splits, err := job.Splits(t.Context(), nil, tr.spec, false)
		life, want := result.Counters["life"], int64(len(splits)+tr.reducers)
		if err != nil || life["setups"] != want || life["cleanups"] != want {
			t.Errorf("got %v (%v), want one of each for %d splits and %d reducers", life, err, len(splits), tr.reducers)
		}
	})
}

func TestCombiningMatchesModel(t *testing.T) {
	forEachTrial(t, func(t *testing.T, random *rand.Rand, tr *trial) {
		total := func(values *sdk.Values[int64]) (sum int64) {
			for n := range values.All() {
				sum += n
			}
			return sum
		}
		lengths := sdk.Map(func(task *sdk.Task[string, int64], key, value string) error {
			task.Emit(key, int64(len(value)))
			return nil
		})
		lengths = oneOf(random, lengths,
			lengths.Merge(func(a, b int64) int64 { return a + b }),
			lengths.Combine(func(out *sdk.Combiner[int64], _ string, values *sdk.Values[int64]) error {
				out.Emit(total(values))
				return nil
			}))
		program := inProcess(sdk.Reduce(lengths, func(task *sdk.Task[string, int64], key string, values *sdk.Values[int64]) error {
			task.Emit(key, total(values))
			return nil
		}))
		result := tr.check(t, program, func(values []string) []string { return []string{strconv.Itoa(len(strings.Join(values, "")))} })
		tasks := result.Counters[counters.TaskGroup]
		checkCounters(t, result, map[string]int{
			"REDUCE_INPUT_RECORDS": len(tr.records) - int(tasks["COMBINE_INPUT_RECORDS"]-tasks["COMBINE_OUTPUT_RECORDS"]),
		})
	})
}
