package commit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"sync"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/internal/store/faultfs"
)

var (
	// taskFiles has a task with no files, two that share a folder, and a name that is not UTF-8.
	taskFiles = []tree{{"part-0": "a", "d/e/part-0": "b"}, {}, {"part-2": "c", "d/part-\xff": "d"}}
	gathered  = tree{"part-0": "a", "d/e/part-0": "b", "part-2": "c", "d/part-\xff": "d"}
)

func newGatherer(t *testing.T, output string, maps int) gatherer {
	g := gatherer{FS: store.Local{}, Output: output, AppAttempt: 1, Notes: t.TempDir(), ID: ids.Job{Cluster: "1", Number: 1}, Maps: maps}
	must(t, g.SetupJob(t.Context()))
	return g
}

func (g gatherer) on(fsys store.FileSystem) gatherer { g.FS = fsys; return g }

func (g gatherer) runTask(ctx context.Context, isMap bool, number, try int, files tree) error {
	a := g.Attempt(ids.Attempt{Task: ids.Task{Job: g.ID, IsMap: isMap, Number: number}, Number: try})
	for name, content := range files {
		file, err := a.Create(ctx, name)
		if err != nil {
			return err
		}
		_, err = io.WriteString(file, content)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return a.Commit(ctx, func(context.Context) error { return nil })
}

func (g gatherer) runMaps(t *testing.T, count int) {
	for number, files := range taskFiles[:count] {
		must(t, g.runTask(t.Context(), true, number, 0, files))
	}
}

func (g gatherer) masterExits(t *testing.T) { must(t, os.RemoveAll(g.Output+"/"+TemporaryDir)) }

func TestTheLastTaskGathersWhicheverStepFails(t *testing.T) {
	for _, fault := range faults {
		for n, tripped := 1, true; tripped; n++ {
			ctx, faulty := t.Context(), faultfs.New(store.Local{}, fault, n)
			g := newGatherer(t, t.TempDir()+"/out", len(taskFiles))
			for number, files := range taskFiles {
				if _, err := os.Stat(g.Output + "/part-0"); err == nil {
					t.Fatalf("a part shows before task %d has run", number)
				}
				if g.on(faulty).runTask(ctx, true, number, 0, files) != nil {
					must(t, g.runTask(ctx, true, number, 1, files))
				}
				g.masterExits(t)
			}
			tripped = faulty.Tripped() != ""
			wantTree(t, g.Output, gathered)
			must(t, g.CommitJob(ctx))
		}
	}
}

func TestTasksThatEndTogetherLoseNothing(t *testing.T) {
	for range 20 {
		g, want := newGatherer(t, t.TempDir()+"/out", 8), tree{}
		var attempts sync.WaitGroup
		for number := range g.Maps {
			files := tree{fmt.Sprint("d/part-", number): "x"}
			maps.Copy(want, files)
			for try := range 2 { // One of them was given up for lost.
				attempts.Go(func() {
					if err := g.runTask(t.Context(), true, number, try, files); err != nil {
						t.Error(err)
					}
				})
			}
		}
		attempts.Wait()
		g.masterExits(t)
		wantTree(t, g.Output, want)
	}
}

func TestATaskThatIsRunAgainChangesNothing(t *testing.T) {
	ctx, g := t.Context(), newGatherer(t, t.TempDir()+"/out", 2)
	g.Reduces = 1
	other := tree{"other": "x"}
	for try, files := range []tree{{"side-m-0": "a"}, other} {
		must(t, g.runTask(ctx, true, 0, try, files))
	}
	must(t, g.runTask(ctx, true, 1, 0, nil))
	must(t, g.runTask(ctx, false, 0, 0, tree{"part-r-0": "b"}))
	g.AppAttempt++
	must(t, errors.Join(g.runTask(ctx, true, 0, 1000, other), g.runTask(ctx, false, 0, 1000, other)))
	g.masterExits(t)
	wantTree(t, g.Output, tree{"side-m-0": "a", "part-r-0": "b"})
}

// listCounter counts listings, of which each costs as much as there are tasks.
type listCounter struct {
	store.Local
	dir   string
	count *int
}

func (l listCounter) List(ctx context.Context, dir string) ([]formats.FileInfo, error) {
	if dir == l.dir {
		*l.count++
	}
	return l.Local.List(ctx, dir)
}

func TestOnlyLateTasksListTheOthers(t *testing.T) {
	g, lists := newGatherer(t, t.TempDir()+"/out", 10), 0
	for _, number := range []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 0} {
		if g.CommitJob(t.Context()) == nil {
			t.Fatalf("the job passed for whole without task %d", number)
		}
		must(t, g.on(listCounter{dir: g.open(), count: &lists}).runTask(t.Context(), true, number, 0, nil))
	}
	if must(t, g.CommitJob(t.Context())); lists != 2 {
		t.Errorf("%d tasks listed the others", lists)
	}
}

func TestDeletedCommitsAreNoticed(t *testing.T) {
	for n, reached := 1, true; reached; n++ {
		g, calls := newGatherer(t, t.TempDir()+"/out", len(taskFiles)), n
		g.runMaps(t, 2)
		deleting := &serialFS{exitingMaster: exitingMaster{temporary: g.vault(), calls: &calls}}
		err := g.on(deleting).runTask(t.Context(), true, 2, 0, taskFiles[2])
		if reached = calls <= 0; err == nil {
			g.masterExits(t)
			wantTree(t, g.Output, gathered)
		} else if err := g.runTask(t.Context(), true, 2, 1, taskFiles[2]); !errors.Is(err, ErrCommitsDeleted) {
			t.Errorf("after a deletion at call %d, the next attempt got %v", n, err)
		}
	}
}

// serialFS lets an exitingMaster count calls that are made at once.
type serialFS struct {
	exitingMaster
	mutex sync.Mutex
}

func (s *serialFS) Stat(ctx context.Context, path string) (formats.FileInfo, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.exitingMaster.Stat(ctx, path)
}

func (s *serialFS) MkdirAll(ctx context.Context, path string) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.exitingMaster.MkdirAll(ctx, path)
}

func (s *serialFS) Rename(ctx context.Context, from, to string) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.exitingMaster.Rename(ctx, from, to)
}

func TestAbortTakesBackWhateverWasGathered(t *testing.T) {
	for n, tripped := 1, true; tripped; n++ {
		dir, faulty := t.TempDir(), faultfs.New(store.Local{}, faultfs.Crash, n)
		g := newGatherer(t, dir+"/out", len(taskFiles))
		g.runMaps(t, 2)
		if g.on(faulty).runTask(t.Context(), true, 2, 0, taskFiles[2]) == nil {
			tree{SuccessFile: ""}.write(t, g.Output) // A kill can overtake the master's commit.
		}
		tripped = faulty.Tripped() != ""
		must(t, g.AbortJob(t.Context()))
		wantTree(t, dir, tree{})
	}
}

func TestALateAbortSparesAnotherJobsOutput(t *testing.T) {
	g := newGatherer(t, t.TempDir()+"/out", len(taskFiles))
	g.runMaps(t, 3)
	must(t, os.RemoveAll(g.Output))
	later := tree{"part-0": "later", SuccessFile: "", "_temporary/_claim": "x"}
	later.write(t, g.Output)
	must(t, g.AbortJob(t.Context()))
	wantTree(t, g.Output, later)
}

func TestAJobsFolderIsAClaimThatNoMasterDeletes(t *testing.T) {
	g := newGatherer(t, t.TempDir()+"/out", 1)
	for _, mode := range []Mode{Create, Overwrite, ReplaceFolders} {
		_, err := tryPrepare(t, store.Local{}, g.Output, mode)
		if wantError(t, err, "job_1_0001"); !errors.Is(err, ErrClaimed) || !errors.Is(err, fs.ErrExist) {
			t.Errorf("got %v", err)
		}
	}
}

// lateLanding puts a second attempt in the place of the first just before that one's file is moved again.
type lateLanding struct {
	store.Local
	land func()
}

func (l lateLanding) Rename(ctx context.Context, from, to string) error {
	if store.Base(from) == "part-0" {
		first := l.Local.Rename(ctx, from, to)
		l.land()
		return errors.Join(first, l.Local.Rename(ctx, from, to))
	}
	return l.Local.Rename(ctx, from, to)
}

func TestARenameThatLandsLateReplacesNoFile(t *testing.T) {
	ctx, g := t.Context(), newGatherer(t, t.TempDir()+"/out", 1)
	id := ids.Attempt{Task: ids.Task{Job: g.ID, IsMap: true}, Number: 1}
	file, err := g.Attempt(id).Create(ctx, "part-0")
	must(t, err)
	must(t, file.Close())
	disk := lateLanding{land: func() {
		place := store.Join(g.full(), id.Task.String())
		if err := errors.Join(os.RemoveAll(place), os.Rename(renamer(g).attemptDir(id), place)); err != nil {
			t.Error(err)
		}
	}}
	must(t, g.on(disk).runTask(ctx, true, 0, 0, tree{"part-0": "first"}))
	g.masterExits(t)
	wantTree(t, g.Output, tree{"part-0": "first"})
}
