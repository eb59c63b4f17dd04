package job_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/job"
	"github.com/howdah/howdah/sdk"
)

func inProcess(runnable sdk.Runnable) job.Program { return job.InProcess(sdk.InProcess(runnable)) }

func writeInput(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// newSpec gives a job its own folders, and fails the test if temporary files outlast it.
func newSpec(t *testing.T) job.Spec {
	temporary := t.TempDir()
	t.Cleanup(func() {
		if left, _ := filepath.Glob(filepath.Join(temporary, "*", "*")); len(left) > 0 {
			t.Errorf("the job left %v", left)
		}
	})
	return job.Spec{Output: filepath.Join(t.TempDir(), "out"), Settings: map[string]string{"howdah.local.dir": temporary}}
}

func mapperSpec(t *testing.T, mapper func(*sdk.Task[string, string], sdk.Ignored, string) error) job.Spec {
	spec := newSpec(t)
	spec.Program, spec.Inputs = inProcess(sdk.Map(mapper)), []string{writeInput(t, "in.txt", "only\n")}
	return spec
}

func mustRun(t *testing.T, spec job.Spec) job.Result {
	t.Helper()
	result, err := job.New(nil, spec).WaitForCompletion(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestStates(t *testing.T) {
	ipctest.CheckLeaks(t)
	proceed := make(chan struct{})
	spec := mapperSpec(t, func(task *sdk.Task[string, string], _ sdk.Ignored, _ string) error {
		<-proceed
		task.Emit(filepath.Base(task.InputFile()), task.Settings()["greeting"])
		return nil
	})
	var last job.Progress
	spec.Settings["greeting"], spec.Progress = "hello", func(p job.Progress) { last = p }
	j := job.New(nil, spec)
	if j.State() != job.Define || j.ID() != "" {
		t.Errorf("a new job is %s, with the ID %q", j.State(), j.ID())
	}
	if err := j.Submit(t.Context()); err != nil || j.State() != job.Running || !strings.HasPrefix(j.ID(), "job_local") {
		t.Errorf("a submitted job is %s, with the ID %q: %v", j.State(), j.ID(), err)
	}
	if staged, _ := filepath.Glob(spec.Settings["howdah.local.dir"] + "/*/*/job.*"); len(staged) != 2 {
		t.Errorf("the staging folder holds %v, want job.split and job.xml", staged)
	}
	if err := j.Submit(t.Context()); err == nil {
		t.Error("the job was submitted twice")
	}
	close(proceed)
	for range 2 {
		if result, err := j.WaitForCompletion(t.Context()); err != nil || result.State != job.Succeeded || result.ID != j.ID() {
			t.Errorf("the job ended as %+v: %v", result, err)
		}
	}
	if last.Map != 1 || last.Reduce != 1 {
		t.Errorf("the last progress was %+v", last)
	}
	if got, _ := os.ReadFile(filepath.Join(spec.Output, "part-r-00000")); string(got) != "in.txt\thello\n" {
		t.Errorf("the output is %q", got)
	}
}

func TestFailuresInThisProcess(t *testing.T) {
	for name, test := range map[string]struct {
		act   func(cancel func(), released <-chan struct{}) error
		state job.State
		want  string
	}{
		"error":  {func(func(), <-chan struct{}) error { return errors.New("no good") }, job.Failed, "no good\n  input: "},
		"goexit": {func(func(), <-chan struct{}) error { runtime.Goexit(); return nil }, job.Failed, "Goexit\n  input: "},
		"hang":   {func(_ func(), released <-chan struct{}) error { <-released; return nil }, job.Failed, "no progress"},
		"cancel": {func(cancel func(), released <-chan struct{}) error { cancel(); <-released; return nil }, job.Killed, "killed"},
	} {
		t.Run(name, func(t *testing.T) {
			ipctest.CheckLeaks(t)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			spec := mapperSpec(t, func(task *sdk.Task[string, string], _ sdk.Ignored, line string) error {
				err := test.act(cancel, t.Context().Done())
				task.Emit(line, line) // The host may have gone long ago.
				return err
			})
			if name == "hang" {
				spec.Settings["mapreduce.task.timeout"] = "200"
			}
			result, err := job.New(nil, spec).WaitForCompletion(ctx)
			if result.State != test.state || !strings.Contains(fmt.Sprint(err), test.want) {
				t.Errorf("the job is %s with %v, want %s with %q", result.State, err, test.state, test.want)
			}
			if _, err := os.Stat(spec.Output); err == nil {
				t.Error("the output folder was left")
			}
		})
	}
}

func TestOneKeyStreams(t *testing.T) {
	const count, size = 60_000, 1000
	var mostHeap uint64
	spec := mapperSpec(t, nil)
	spec.Settings["mapreduce.task.io.sort.mb"], spec.Settings["mapreduce.task.io.sort.factor"] = "1", "20"
	padding := strings.Repeat(".", size)
	values := sdk.Map(func(task *sdk.Task[string, string], _ sdk.Ignored, line string) error {
		for i := range count {
			task.Emit(line, fmt.Sprint(i, padding))
		}
		return nil
	})
	spec.Program = inProcess(sdk.Reduce(values, func(task *sdk.Task[string, int64], key string, values *sdk.Values[string]) error {
		var seen int64
		for value := range values.All() {
			if value != fmt.Sprint(seen, padding) {
				return fmt.Errorf("value %d is %.10q", seen, value)
			}
			if seen++; seen%(count/4) == 0 {
				mostHeap = max(mostHeap, liveHeap())
			}
		}
		task.Emit(key, seen)
		return nil
	}))
	before := liveHeap()
	mustRun(t, spec)
	if got, _ := os.ReadFile(filepath.Join(spec.Output, "part-r-00000")); string(got) != fmt.Sprint("only\t", count, "\n") {
		t.Errorf("the output is %q", got)
	}
	if mostHeap > before+count*size/5 {
		t.Errorf("the heap grew from %d to %d bytes for %d bytes of values", before, mostHeap, count*size)
	}
}

func liveHeap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}
