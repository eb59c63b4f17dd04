package commit

import (
	"context"
	"errors"
	"maps"
	"testing"

	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/internal/store/faultfs"
)

func attempt(task, number int) ids.Attempt {
	return ids.Attempt{Task: ids.Task{Job: ids.Job{Cluster: "17", Number: 3}, Number: task}, Number: number}
}

var faults = []faultfs.Fault{faultfs.Fail, faultfs.Crash, faultfs.LoseReply}

func TestLayoutIsHadoops(t *testing.T) {
	ctx, c := t.Context(), renamer{FS: store.Local{}, Output: t.TempDir() + "/out", AppAttempt: 2}
	must(t, c.SetupJob(ctx))
	wantTree(t, c.Output, tree{"_temporary/2/": ""})
	tree{"part-r-00005": "x"}.write(t, c.attemptDir(attempt(5, 1)))
	wantTree(t, c.Output, tree{"_temporary/2/_temporary/attempt_17_0003_r_000005_1/part-r-00005": "x"})
	must(t, c.commitTask(ctx, attempt(5, 1)))
	wantTree(t, c.Output, tree{"_temporary/2/_temporary/": "", "_temporary/2/task_17_0003_r_000005/part-r-00005": "x"})
	must(t, c.CommitJob(ctx))
	wantTree(t, c.Output, tree{"part-r-00005": "x", "_SUCCESS": ""})
}

func TestOnlyTheFirstCommittedAttemptCounts(t *testing.T) {
	ctx, c := t.Context(), renamer{FS: store.Local{}, Output: t.TempDir() + "/out", AppAttempt: 1, OmitSuccess: true}
	must(t, c.SetupJob(ctx))
	for n, name := range []string{"aborted", "kept", "late", "abandoned"} {
		tree{name: ""}.write(t, c.attemptDir(attempt(0, n)))
	}
	must(t, c.abortTask(ctx, attempt(0, 0)))
	if c.commitTask(ctx, attempt(0, 0)) == nil {
		t.Error("an attempt whose files were deleted could commit")
	}
	must(t, c.commitTask(ctx, attempt(0, 1)))
	must(t, c.commitTask(ctx, attempt(0, 2)))
	must(t, c.CommitJob(ctx))
	wantTree(t, c.Output, tree{"kept": ""})
}

func TestAbortJobRemovesOnlyAnEmptyOutput(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, others := range []tree{{}, {"out/notes": "mine"}} {
		dir := t.TempDir()
		others.write(t, dir)
		c := renamer{FS: store.Local{}, Output: dir + "/out"}
		tree{"part": ""}.write(t, c.attemptDir(attempt(0, 0)))
		must(t, c.AbortJob(cancelled))
		wantTree(t, dir, others)
	}
}

// runJob commits one task for each tree.
func runJob(ctx context.Context, c renamer, tasks ...tree) error {
	if err := c.SetupJob(ctx); err != nil {
		return err
	}
	for n, files := range tasks {
		for name, content := range files {
			if err := store.WriteFile(ctx, c.FS, store.Join(c.attemptDir(attempt(n, 0)), name), []byte(content)); err != nil {
				return err
			}
		}
		if len(files) == 0 {
			continue
		}
		if err := c.commitTask(ctx, attempt(n, 0)); err != nil {
			return err
		}
	}
	return c.CommitJob(ctx)
}

func TestSuccessMeansEverythingWhicheverStepFails(t *testing.T) {
	first, second := tree{"part-0": "aa", "y/d=1/part-0": "bb"}, tree{"y/d=1/part-1": "cc", "y/d=2/part-1": "dd"}
	want := tree{"_SUCCESS": ""}
	maps.Copy(want, first)
	maps.Copy(want, second)
	for _, fault := range faults {
		for n, tripped := 1, true; tripped; n++ {
			faulty := faultfs.New(store.Local{}, fault, n)
			c := renamer{FS: faulty, Output: t.TempDir() + "/out", AppAttempt: 1}
			err := runJob(t.Context(), c, first, second)
			if tripped = faulty.Tripped() != ""; err != nil && !errors.Is(err, faultfs.ErrInjected) || err == nil && tripped && fault != faultfs.LoseReply {
				t.Fatalf("%s at %q: got error %v", fault, faulty.Tripped(), err)
			}
			_, marked := readTree(t, c.Output)["_SUCCESS"]
			if marked && err != nil && fault != faultfs.Crash {
				t.Fatalf("%s at %s: _SUCCESS after %v", fault, faulty.Tripped(), err)
			}
			if marked || err == nil {
				wantTree(t, c.Output, want)
			}
		}
	}
}
