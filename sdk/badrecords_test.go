package sdk_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/plugins"
	"github.com/howdah/howdah/runtime/job"
	"github.com/howdah/howdah/sdk"
	"github.com/howdah/howdah/sdk/jobtest"
	"github.com/howdah/howdah/serde/writable"
)

// TestMain lets this binary be a real plugin, so that it can really crash.
func TestMain(m *testing.M) {
	if !plugins.Hosted() {
		os.Exit(m.Run())
	}
	counted := sdk.Collect(sdk.Map(obey).Merge(add)).Uses(echo)
	first := sdk.Collect(sdk.Map(func(task *sdk.Task[string, int64], _ sdk.Ignored, line string) error {
		if line == "early" {
			return errors.New("too early")
		}
		task.Emit(line, 1)
		return nil
	}))
	second := sdk.Then(first, func(task *sdk.Task[string, int64], line string, _ int64) error {
		return obey(task, sdk.Ignored{}, line)
	})
	sdk.Serve(counted.Named("count"), counted.Reducers(0).Named("map"),
		sdk.Collect(sdk.Map(obey).TotalOrder()).Uses(echo).Reducers(2).Named("total"), sdk.Collect(second).Uses(echo).Named("chain"))
}

var echo = sdk.NewOutput[struct{}, string]("echo")

// obey fails as its line says, after it has left every kind of trace.
func obey(task *sdk.Task[string, int64], _ sdk.Ignored, line string) error {
	task.Emit(line, 1)
	echo.Emit(task, struct{}{}, line)
	task.Counter("test", "lines").Add(1)
	switch line {
	case "error", "error\xff":
		return errors.New("as told")
	case "panic":
		panic("as told")
	case "exit":
		os.Exit(3)
	case "kill":
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	case "goroutine":
		go panic("elsewhere")
		select {}
	}
	return nil
}

// A trial is a run of one of TestMain's jobs.
type trial struct {
	job.Result
	dir string
	err error
}

// runPlugin makes a file of each input, and lets up to limit records be skipped.
func runPlugin(t *testing.T, name string, limit int64, inputs ...string) trial {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	r := trial{dir: t.TempDir()}
	for i, content := range inputs {
		writeFile(t, fmt.Sprintf("%s/in/%d", r.dir, i), content)
	}
	r.Result, r.err = job.New(nil, job.Spec{
		Program: job.Binary(self), JobName: name, Inputs: []string{r.dir + "/in"}, Output: r.dir + "/out", SkipBadRecords: limit,
		Settings: map[string]string{"howdah.pack.min.tasks": "100", "howdah.steps.keep": "false"},
	}).WaitForCompletion(t.Context())

	want := []string{"in", "out"}
	if r.err != nil {
		want = want[:1]
	}
	entries, err := os.ReadDir(r.dir)
	must(t, err)
	var left []string
	for _, entry := range entries {
		left = append(left, entry.Name())
	}
	equal(t, left, want)
	return r
}

type savedRecord struct {
	File, Error, Record string
	Offset              int64
	Bytes               []byte
}

// output returns the output's bad records, and its other files.
func (r trial) output(t *testing.T) (bad []savedRecord, files map[string]string) {
	t.Helper()
	must(t, r.err)
	files = tree(t, r.dir+"/out")
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !strings.HasPrefix(name, "_bad_records/") {
			continue
		}
		for line := range strings.Lines(files[name]) {
			bad = append(bad, savedRecord{})
			must(t, json.Unmarshal([]byte(line), &bad[len(bad)-1]))
		}
		delete(files, name)
	}
	return bad, files
}

var faults = []struct{ line, message string }{
	{"error", "as told"}, {"exit", "status 3"}, {"panic", "panic: as told"}, {"kill", "killed"}, {"goroutine", "elsewhere"},
}

func TestTheFirstBadRecordFailsTheJob(t *testing.T) {
	for _, fault := range faults {
		r := runPlugin(t, "count", 0, "ok\n"+fault.line+"\nerror\n")
		wantError(t, r.err, "the mapper failed", fault.message, r.dir+"/in/0 at offset 3", `record: "`+fault.line+`"`)
	}
}

func TestSkippedRecordsAreSavedAndLeaveNoTrace(t *testing.T) {
	var input string
	for _, fault := range faults {
		input += "ok\n" + fault.line + "\n"
	}
	for name, want := range map[string]map[string]string{
		"count": {"part-r-00000": "last\t1\nok\t5\n"},
		"map":   {"part-m-00000": strings.Repeat("ok\t1\n", 5) + "last\t1\n"},
		"total": {"part-r-00000": "last\t1\n", "part-r-00001": strings.Repeat("ok\t1\n", 5)},
	} {
		r := runPlugin(t, name, 5, input+"last\n")
		bad, files := r.output(t)
		want["_SUCCESS"], want["echo-m-00000"] = "", strings.Repeat("ok\n", 5)+"last\n"
		equal(t, files, want)
		tasks := r.Counters[protocol.TaskCounterGroup]
		equal(t, []int64{int64(len(bad)), r.Counters["test"]["lines"], tasks["MAP_SKIPPED_RECORDS"], tasks["MAP_INPUT_RECORDS"], tasks["MAP_OUTPUT_RECORDS"]}, []int64{5, 6, 5, 11, 6})
		for i, saved := range bad {
			wantError(t, errors.New(saved.Error), faults[i].message)
			equal(t, saved, savedRecord{File: r.dir + "/in/0", Offset: int64(strings.Index(input, faults[i].line)), Record: faults[i].line, Error: saved.Error})
		}
	}
}

func TestTheLimitHoldsAcrossTasks(t *testing.T) {
	inputs := []string{"error\xff\n", "ok\nexit\n", "panic\n"}
	bad, _ := runPlugin(t, "count", 3, inputs...).output(t)
	equal(t, len(bad), 3)
	equal(t, string(bad[1].Bytes), "error\xff")
	wantError(t, runPlugin(t, "count", 2, inputs...).err, "more than the 2 bad records that --skip-bad-records allows", "at offset")
	wantError(t, runPlugin(t, "count", 1, "exit\nkill\n").err, "more than the 1 bad", `record: "kill"`)
}

// runPlugin also sees to it that the first step's output is gone, whether or not the second fails.
func TestTheLimitHoldsAcrossSteps(t *testing.T) {
	const input = "exit\nearly\nok\n"
	bad, files := runPlugin(t, "chain", 2, input).output(t)
	equal(t, files, map[string]string{"_SUCCESS": "", "part-r-00000": "ok\t1\n", "echo-m-00000": "ok\n"})
	equal(t, []string{bad[0].Record, bad[1].Record}, []string{"early", "exit\t1"})
	wantError(t, runPlugin(t, "chain", 1, input).err, "more than the 1 bad")
	wantError(t, runPlugin(t, "chain", 0, input).err, "too early")
}

// A picky is written whatever it holds, and cannot be read back if that is negative.
type picky struct{ N int32 }

func (*picky) JavaClass() string { return "example.Picky" }

func (p *picky) AppendFields(dst []byte) ([]byte, error) {
	return writable.AppendVLong(dst, int64(p.N)), nil
}

func (p *picky) ReadFields(d *writable.Decoder) {
	if p.N = d.VInt(); p.N < 0 {
		d.Fail(errors.New("negative"))
	}
}

func TestUndecodableRecordsAreSkipped(t *testing.T) {
	job, input := sdk.MapOnly(sdk.Identity[struct{}, picky]()), jobtest.Values(picky{1}, picky{-1}, picky{2})
	wantError(t, failure(job, input), "cannot decode", "negative", "at offset 1")
	result := jobtest.Run(t, job, input, jobtest.SkipBadRecords(1))
	prints(t, result.Output, "[{{} {1}} {{} {2}}]")
	equal(t, result.BadRecords[0].Record, "\xff")
}

func TestAReducersFailureIsNeverSkipped(t *testing.T) {
	job := sdk.Reduce(sdk.Map(tokenize), func(*sdk.Task[string, int64], string, *sdk.Values[int64]) error { return errors.New("no") })
	wantError(t, failure(job, jobtest.Lines("word"), jobtest.SkipBadRecords(9)), "the reducer failed: no", `key: "word"`)
}
