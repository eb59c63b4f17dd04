package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/store"
)

// ByRename is the [Protocol] of a store that renames a folder atomically.
type ByRename struct{}

// Committer implements [Protocol].
func (ByRename) Committer(job Job) Committer {
	if job.Notes != "" {
		return gatherer(job)
	}
	return renamer(job)
}

// A renamer is Hadoop's FileOutputCommitter, algorithm 1. A file moves through three places:
//
//	OUTPUT/_temporary/APP_ATTEMPT/_temporary/ATTEMPT_ID/   while an attempt writes it
//	OUTPUT/_temporary/APP_ATTEMPT/TASK_ID/                 once that attempt has committed
//	OUTPUT/                                                once the job has
//
// It serves local runs, and a job without notes on a cluster. Hadoop's application master takes that
// job's steps, so the layout must stay Hadoop's.
type renamer Job

func (c renamer) jobDir() string {
	return store.Join(c.Output, TemporaryDir, strconv.Itoa(c.AppAttempt))
}

// attemptDir is where an attempt writes. It is made by the first file written there.
func (c renamer) attemptDir(attempt ids.Attempt) string {
	return store.Join(c.jobDir(), TemporaryDir, attempt.String())
}

func (c renamer) taskDir(attempt ids.Attempt) string {
	return store.Join(c.jobDir(), attempt.Task.String())
}

func (c renamer) Attempt(id ids.Attempt) Attempt { return &renamedAttempt{job: c, id: id} }

type renamedAttempt struct {
	job renamer
	id  ids.Attempt
	// firstFile is the path of the first file that the attempt wrote.
	firstFile string
}

func (a *renamedAttempt) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	path := store.Join(a.job.attemptDir(a.id), name)
	a.firstFile = cmp.Or(a.firstFile, path)
	return a.job.FS.Create(ctx, path)
}

func (a *renamedAttempt) Commit(ctx context.Context, awaitTurn func(context.Context) error) error {
	if a.firstFile == "" {
		return a.job.checkCommits(ctx)
	}
	if err := awaitTurn(ctx); err != nil {
		return err
	}
	// If the attempt's folder was deleted meanwhile, a later file has made it again.
	if _, err := a.job.FS.Stat(ctx, a.firstFile); err != nil {
		return describe(err, "committing", a.id.String())
	}
	return a.job.commitTask(ctx, a.id)
}

func (a *renamedAttempt) Abort(ctx context.Context) error {
	a.firstFile = ""
	return a.job.abortTask(ctx, a.id)
}

// SetupJob makes the output folder and the job's place in it.
func (c renamer) SetupJob(ctx context.Context) error {
	return describe(c.FS.MkdirAll(ctx, c.jobDir()), "setting up the output", c.Output)
}

// commitTask makes the attempt's files those of its task. Call it only if the attempt wrote some.
//
// Unlike in Hadoop, the first attempt to commit stands, and a later one's files are dropped. An
// attempt that was given up for lost may still be running, and must not undo its successor's commit.
func (c renamer) commitTask(ctx context.Context, attempt ids.Attempt) error {
	err := c.FS.Rename(ctx, c.attemptDir(attempt), c.taskDir(attempt))
	if err != nil {
		if committed, _ := exists(ctx, c.FS, c.taskDir(attempt)); committed {
			err = nil
		}
	}
	if err == nil && c.Staging != "" {
		err = c.confirm(ctx, attempt)
	}
	return describe(err, "committing", attempt.String())
}

// abortTask deletes what the attempt wrote, even if ctx has ended.
func (c renamer) abortTask(ctx context.Context, attempt ids.Attempt) error {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	return describe(c.FS.RemoveAll(ctx, c.attemptDir(attempt)), "deleting the output of", attempt.String())
}

func (c renamer) CommitJob(ctx context.Context) error {
	return describe(c.commitJob(ctx), "committing the output", c.Output)
}

func (c renamer) commitJob(ctx context.Context) error {
	children, err := c.FS.List(ctx, c.jobDir())
	if err != nil {
		return err
	}
	for _, child := range children {
		if strings.HasPrefix(store.Base(child.Path), "task_") {
			if err := c.merge(ctx, child.Path, c.Output); err != nil {
				return err
			}
		}
	}
	if err := c.FS.RemoveAll(ctx, store.Join(c.Output, TemporaryDir)); err != nil || c.OmitSuccess {
		return err
	}
	success := store.Join(c.Output, SuccessFile)
	if err = store.WriteFile(ctx, c.FS, success, nil); err != nil {
		ctx, cancel := cleanupContext(ctx)
		defer cancel()
		return errors.Join(err, c.FS.RemoveAll(ctx, success))
	}
	return nil
}

// merge moves the children of one folder into another. As in Hadoop, two folders of one name are
// merged, and anything else replaces what has its name.
func (c renamer) merge(ctx context.Context, from, to string) error {
	children, err := c.FS.List(ctx, from)
	if err != nil {
		return err
	}
	for _, child := range children {
		target := store.Join(to, store.Base(child.Path))
		present, err := c.FS.Stat(ctx, target)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			err = c.FS.Rename(ctx, child.Path, target)
		case err == nil && present.IsDir && child.IsDir:
			err = c.merge(ctx, child.Path, target)
		case err == nil:
			if err = c.FS.RemoveAll(ctx, target); err == nil {
				err = c.FS.Rename(ctx, child.Path, target)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c renamer) AbortJob(ctx context.Context) error {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	if err := c.FS.RemoveAll(ctx, store.Join(c.Output, TemporaryDir)); err != nil {
		return describe(err, "cleaning up the output", c.Output)
	}
	removeIfEmpty(ctx, c.FS, c.Output)
	return nil
}

func describe(err error, doing, subject string) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", doing, subject, err)
}
