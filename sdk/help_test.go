package sdk_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/howdah/howdah/runtime/job"
	"github.com/howdah/howdah/sdk"
	"github.com/howdah/howdah/sdk/jobtest"
)

type misspelt struct{}

func (misspelt) Map(*sdk.Task[string, int64], sdk.Ignored, string) error           { return nil }
func (misspelt) Reduce(*sdk.Task[string, int64], string, *sdk.Values[int64]) error { return nil }
func (misspelt) CleanUp(*sdk.Task[string, int64]) error                            { return nil }
func (misspelt) Steup(*sdk.Task[string, int64]) error                              { return nil }
func (*misspelt) SetUp()                                                           {}
func (misspelt) Set(string)                                                        {}
func (misspelt) Flush(*sdk.Task[string, int64]) error                              { return nil }

func TestMisspeltHooksDrawWarnings(t *testing.T) {
	create := func() misspelt { return misspelt{} }
	for _, program := range []sdk.Runnable{sdk.MapWith(create), sdk.ReduceWith(sdk.Map(tokenize), create)} {
		var log strings.Builder
		spec := job.Spec{Program: job.InProcess(sdk.InProcess(program)), Inputs: []string{"doc.go"}, Output: filepath.Join(t.TempDir(), "out"), Log: &log}
		_, err := job.New(nil, spec).WaitForCompletion(t.Context())
		equal(t, err, nil)
		const line = "warning: Howdah never calls the method %s of sdk_test.misspelt; did you mean %s?\n"
		equal(t, log.String(), fmt.Sprintf(line+line+line, "CleanUp", "Cleanup", "SetUp", "Setup", "Steup", "Setup"))
	}
}

func neverRun[KIn, VIn, K, V any](*sdk.Task[K, V], KIn, VIn) error { panic("a task has started") }

func TestUnfitTypesAreRefusedEarlyAndInGoTerms(t *testing.T) {
	type tagged struct{ Tags map[string]int }
	line := jobtest.Lines("a")
	for want, err := range map[string]error{
		"cannot sort by Go type map[string]int: maps have no order":   failure(sdk.Collect(sdk.Map(neverRun[int64, string, map[string]int, int])), line),
		"cannot sort by Go type sdk_test.tagged":                      failure(sdk.Collect(sdk.Map(neverRun[int64, string, tagged, int])), line),
		"accepts Go type complex128; use a string":                    failure(sdk.Collect(sdk.Map(neverRun[int64, string, int, complex128])), line),
		"holds:   int64, string\n  the mapper takes: int64, float64":  failure(sdk.Collect(sdk.Map(neverRun[int64, float64, int, int])), line),
		"sdk_test.tagged\n  use Go type string for the value":         failure(sdk.Collect(sdk.Map(neverRun[sdk.Ignored, tagged, int, int])), line),
		"use Go type int64 for the key\nA mapper that has no use for": failure(sdk.Collect(sdk.Map(neverRun[string, string, int, int])), line),
	} {
		if wantError(t, err, want); strings.Contains(fmt.Sprint(err), "apache") || strings.Contains(fmt.Sprint(err), "Writable") {
			t.Errorf("a Java class is named in: %v", err)
		}
	}
}

func TestAMapIsAKeyWhereNothingSortsByIt(t *testing.T) {
	type record = jobtest.Pair[map[string]int, int]
	bySize := sdk.Ascending(func(m map[string]int) int { return len(m) })
	in := jobtest.Records(record{Key: map[string]int{"a": 1}, Value: 1}, record{Key: map[string]int{}, Value: 0})
	equal(t, jobtest.Run(t, sdk.Collect(sdk.Identity[map[string]int, int]().SortKeys(bySize)), in).Output[0].Value, 0)
	equal(t, jobtest.Run(t, sdk.MapOnly(sdk.Identity[map[string]int, int]()), in).Output[0].Value, 1)
}

func TestAMissingFilePointsToTheFlag(t *testing.T) {
	err := failure(jobtest.Mapper(func(*sdk.Task[string, int64], sdk.Ignored, string) error {
		_, err := os.ReadFile("lists/stop words.txt")
		return fmt.Errorf("loading: %s", err.Error())
	}), jobtest.Lines("a"))
	wantError(t, err, `--file PATH, and open task.SideFile("stop words.txt")`)
}

func TestUnsignedKeysAndValues(t *testing.T) {
	type id uint64
	type record = jobtest.Pair[id, byte]
	in := jobtest.Records(record{Key: math.MaxUint64, Value: 200}, record{Key: 1 << 63, Value: 1}, record{Key: 7, Value: 255}, record{Key: 1 << 63, Value: 128})
	sums := sdk.Collect(sdk.Identity[id, byte]().Merge(func(a, b byte) byte { return a + b }))
	chain := sdk.Collect(sdk.Then(sums, func(task *sdk.Task[id, byte], key id, value byte) error {
		task.Emit(key, value)
		return nil
	}))
	text, err := os.ReadFile(filepath.Join(jobtest.Write(t, chain, in), "part-r-00000"))
	equal(t, err, nil)
	equal(t, string(text), "7\t255\n9223372036854775808\t129\n18446744073709551615\t200\n")
}
