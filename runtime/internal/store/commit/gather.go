package commit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/store"
)

// A gatherer commits a job on a cluster, where nothing in OUTPUT/_temporary is safe: from Hadoop 3.4
// on, every application master deletes it as it exits. A file moves through these places:
//
//	OUTPUT/_temporary/APP_ATTEMPT/_temporary/ATTEMPT_ID/ATTEMPT_ID/   while an attempt writes it
//	OUTPUT/_JOB_ID/open/TASK_ID/ATTEMPT_ID/                           once that attempt has committed
//	OUTPUT/_JOB_ID/full/TASK_ID/ATTEMPT_ID/                           once every task has
//	OUTPUT/
//
// The task that commits last moves the files, and only then says that it is done. If it dies, its
// next attempt goes on. So when the master has heard from every task, the output is whole. All that
// is left to it, under algorithm 2, is to delete _temporary and make _SUCCESS, which a successor
// can do again.
//
// Only SetupJob makes open/, so a task notices if it is deleted. Any number of attempts may move
// files at once, even ones that were given up for lost: they follow one [manifest], and delete no file.
// On a local disk a rename into open/ can land after that has become full/. The inner folder keeps such
// a latecomer's files from the paths that the manifest names.
type gatherer Job

// callsAtOnce hides the round trips to a NameNode.
const callsAtOnce = 8

var vaultPattern = regexp.MustCompile(`^_job_\d+_\d+$`)

func (g gatherer) vault() string { return store.Join(g.Output, "_"+g.ID.String()) }
func (g gatherer) open() string  { return store.Join(g.vault(), "open") }
func (g gatherer) full() string  { return store.Join(g.vault(), "full") }

// lastPhase returns the tasks that end the job. Before any of them does, every other has committed.
func (g gatherer) lastPhase() (areMaps bool, count int) {
	if g.Reduces > 0 {
		return false, g.Reduces
	}
	return true, g.Maps
}

func (g gatherer) SetupJob(ctx context.Context) error {
	if _, count := g.lastPhase(); count == 0 {
		return nil
	}
	return describe(g.FS.MkdirAll(ctx, g.open()), "setting up the output", g.Output)
}

func (g gatherer) Attempt(id ids.Attempt) Attempt {
	return &gatheredAttempt{files: renamedAttempt{job: renamer(g), id: id}, job: g}
}

type gatheredAttempt struct {
	files renamedAttempt
	job   gatherer
}

func (a *gatheredAttempt) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	return a.files.Create(ctx, store.Join(a.files.id.String(), name))
}

func (a *gatheredAttempt) Abort(ctx context.Context) error { return a.files.Abort(ctx) }

// Commit also waits its turn for a task of the last phase that has no files, since those are counted.
func (a *gatheredAttempt) Commit(ctx context.Context, awaitTurn func(context.Context) error) error {
	g, id := a.job, a.files.id
	areMaps, _ := g.lastPhase()
	isCounted := id.Task.IsMap == areMaps
	if a.files.firstFile == "" && !isCounted {
		return nil
	}
	if err := awaitTurn(ctx); err != nil {
		return err
	}
	var err error
	if a.files.firstFile == "" {
		err = g.FS.MkdirAll(ctx, store.Join(renamer(g).attemptDir(id), id.String()))
	} else { // If the attempt's folder was deleted meanwhile, a later file has made it again.
		_, err = g.FS.Stat(ctx, a.files.firstFile)
	}
	if err == nil {
		err = g.commitTask(ctx, id, isCounted)
	}
	return describe(err, "committing", id.String())
}

// commitTask lets the first attempt to commit stand, and leaves a later one's files in _temporary.
func (g gatherer) commitTask(ctx context.Context, id ids.Attempt, isCounted bool) error {
	committed := store.Join(g.open(), id.Task.String())
	err := g.FS.Rename(ctx, renamer(g).attemptDir(id), committed)
	if err != nil {
		if present, _ := exists(ctx, g.FS, committed); present {
			err = nil
		}
	}
	if err == nil && isCounted {
		err = g.closeIfFull(ctx)
	}
	// Whatever was seen or failed above counts only if open/ was still there.
	if isOpen, statErr := exists(ctx, g.FS, g.open()); isOpen || statErr != nil {
		return errors.Join(err, statErr)
	}
	return g.gather(ctx)
}

func (g gatherer) closeIfFull(ctx context.Context) error {
	areMaps, count := g.lastPhase()
	// Tasks start in order. Looking for a few late ones spares most tasks a listing of all.
	for number := count - 1; number >= max(0, count-3); number-- {
		task := ids.Task{Job: g.ID, IsMap: areMaps, Number: number}
		if present, err := exists(ctx, g.FS, store.Join(g.open(), task.String())); !present {
			return err
		}
	}
	tasks, err := g.FS.List(ctx, g.open())
	if err != nil {
		return err
	}
	infix := "_" + ids.Task{IsMap: areMaps}.Letter() + "_"
	tasks = slices.DeleteFunc(tasks, func(task formats.FileInfo) bool { return !strings.Contains(store.Base(task.Path), infix) })
	if len(tasks) < count {
		return nil
	}
	return g.FS.Rename(ctx, g.open(), g.full())
}

// gather returns nil once every file of the job is in the output.
func (g gatherer) gather(ctx context.Context) error {
	files, err := g.agreeOnManifest(ctx)
	if err != nil {
		return err
	}
	if unfinished, err := exists(ctx, g.FS, g.full()); err != nil {
		return err
	} else if unfinished {
		err := inParallel(ctx, files.folders(), func(ctx context.Context, dir string) error {
			return g.FS.MkdirAll(ctx, store.Join(g.Output, dir))
		})
		if err != nil {
			return err
		}
	}
	if err := inParallel(ctx, files, g.show); err != nil {
		return err
	}
	return g.FS.RemoveAll(ctx, g.vault())
}

func (g gatherer) show(ctx context.Context, file committedFile) error {
	defer g.showLife()
	from := store.Join(g.full(), file.Task, file.Name)
	err := g.FS.Rename(ctx, from, store.Join(g.Output, file.Name))
	if err == nil {
		return nil
	}
	if waiting, statErr := exists(ctx, g.FS, from); waiting || statErr != nil {
		return err
	}
	if shown, err := file.isIn(ctx, g.FS, g.Output); shown || err != nil {
		return err
	}
	return g.errDeleted()
}

func (g gatherer) showLife() {
	if g.Progress != nil {
		g.Progress()
	}
}

func (g gatherer) errDeleted() error {
	return fmt.Errorf("%w from %s while the job ran. Run the job again", ErrCommitsDeleted, g.Output)
}

// CommitJob checks what the tasks and the master have done. A site may have the master leave
// _temporary, and an attempt that lost to another can make it again. That would stop the publishing.
func (g gatherer) CommitJob(ctx context.Context) error {
	if left, err := exists(ctx, g.FS, g.vault()); !left {
		if err == nil && g.IsHidden {
			err = g.FS.RemoveAll(ctx, store.Join(g.Output, TemporaryDir))
		}
		return describe(err, "checking the output", g.Output)
	}
	return errors.Join(
		fmt.Errorf("the ApplicationMaster ended the job before every task had committed in %s: the site must not let a job succeed without some tasks", g.Output),
		g.FS.RemoveAll(ctx, store.Join(g.Output, SuccessFile)))
}

// AbortJob also takes back the files that are shown, since a job can fail after its last task has
// committed. It leaves an output in which it finds nothing of the job's.
func (g gatherer) AbortJob(ctx context.Context) error {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	return describe(g.abortJob(ctx), "cleaning up the output", g.Output)
}

func (g gatherer) abortJob(ctx context.Context) error {
	files, err := loadManifest(ctx, g.FS, g.Notes)
	if ignoreMissing(err) != nil {
		return err
	}
	isOurs, err := exists(ctx, g.FS, g.vault())
	if !isOurs && err == nil {
		isOurs, err = files.anyIn(ctx, g.FS, g.Output)
	}
	if !isOurs {
		return err
	}
	for _, name := range []string{SuccessFile, TemporaryDir} {
		if err := g.FS.RemoveAll(ctx, store.Join(g.Output, name)); err != nil {
			return err
		}
	}
	err = inParallel(ctx, files, func(ctx context.Context, file committedFile) error {
		if shown, err := file.isIn(ctx, g.FS, g.Output); !shown {
			return err
		}
		return g.FS.RemoveAll(ctx, store.Join(g.Output, file.Name))
	})
	if err != nil {
		return err
	}
	for _, dir := range slices.Backward(files.folders()) {
		removeIfEmpty(ctx, g.FS, store.Join(g.Output, dir))
	}
	if err := g.FS.RemoveAll(ctx, g.vault()); err != nil {
		return err
	}
	removeIfEmpty(ctx, g.FS, g.Output)
	return nil
}

// JobIn returns the ID of a job on a cluster that has yet to gather its files there, or "".
func JobIn(ctx context.Context, fsys store.FileSystem, output string) (string, error) {
	children, err := listIfPresent(ctx, fsys, output)
	for _, child := range children {
		if name := store.Base(child.Path); child.IsDir && vaultPattern.MatchString(name) {
			return name[1:], nil
		}
	}
	return "", err
}

func inParallel[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	return inParallelUpTo(ctx, callsAtOnce, items, do)
}

func inParallelUpTo[T any](ctx context.Context, limit int, items []T, do func(context.Context, T) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for i := 0; i < len(items) && groupCtx.Err() == nil; i++ {
		group.Go(func() error { return do(groupCtx, items[i]) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
