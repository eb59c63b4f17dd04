// Package commit makes a job's output appear all at once or not at all.
//
// A [Committer] gathers the files of tasks into one folder, as Hadoop does. A [Destination] is the
// submitter's half: it decides which folder that is, and swaps it for an existing output.
package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/storage"
)

// Names in an output folder that hold no records.
const (
	TemporaryDir  = "_temporary"
	SuccessFile   = "_SUCCESS"
	BadRecordsDir = "_bad_records"
)

// A Committer is Hadoop's FileOutputCommitter, algorithm 1. A file moves through three places:
//
//	OUTPUT/_temporary/APP_ATTEMPT/_temporary/ATTEMPT_ID/   while an attempt writes it
//	OUTPUT/_temporary/APP_ATTEMPT/TASK_ID/                 once that attempt has committed
//	OUTPUT/                                                once the job has
//
// On YARN, Hadoop's application master does the job's steps, so the layout must stay Hadoop's.
// Task methods may run concurrently.
type Committer struct {
	FS storage.FileSystem
	// Output is qualified.
	Output     string
	AppAttempt int
	// Staging is the job's folder on a cluster, with whose help tasks notice [ErrCommitsDeleted].
	// It is empty in local mode.
	Staging string
	// OmitSuccess is mapreduce.fileoutputcommitter.marksuccessfuljobs=false.
	OmitSuccess bool
}

func (c Committer) jobDir() string {
	return storage.Join(c.Output, TemporaryDir, strconv.Itoa(c.AppAttempt))
}

// AttemptDir is where an attempt writes. It is made by the first file written there.
func (c Committer) AttemptDir(attempt ids.Attempt) string {
	return storage.Join(c.jobDir(), TemporaryDir, attempt.String())
}

func (c Committer) taskDir(attempt ids.Attempt) string {
	return storage.Join(c.jobDir(), attempt.Task.String())
}

// SetupJob makes the output folder and the job's place in it.
func (c Committer) SetupJob(ctx context.Context) error {
	return describe(c.FS.MkdirAll(ctx, c.jobDir()), "setting up the output", c.Output)
}

// CommitTask makes the attempt's files those of its task. Call it only if the attempt wrote some.
//
// Unlike in Hadoop, the first attempt to commit stands, and a later one's files are dropped. An
// attempt that was given up for lost may still be running, and must not undo its successor's commit.
func (c Committer) CommitTask(ctx context.Context, attempt ids.Attempt) error {
	err := c.FS.Rename(ctx, c.AttemptDir(attempt), c.taskDir(attempt))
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

// AbortTask deletes what the attempt wrote, even if ctx has ended.
func (c Committer) AbortTask(ctx context.Context, attempt ids.Attempt) error {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	return describe(c.FS.RemoveAll(ctx, c.AttemptDir(attempt)), "deleting the output of", attempt.String())
}

// CommitJob moves the files of committed tasks into the output folder, deletes _temporary, and
// last of all makes _SUCCESS. It cannot be tried again after an error.
func (c Committer) CommitJob(ctx context.Context) error {
	return describe(c.commitJob(ctx), "committing the output", c.Output)
}

func (c Committer) commitJob(ctx context.Context) error {
	children, err := c.FS.List(ctx, c.jobDir())
	if err != nil {
		return err
	}
	for _, child := range children {
		if strings.HasPrefix(storage.Base(child.Path), "task_") {
			if err := c.merge(ctx, child.Path, c.Output); err != nil {
				return err
			}
		}
	}
	if err := c.FS.RemoveAll(ctx, storage.Join(c.Output, TemporaryDir)); err != nil || c.OmitSuccess {
		return err
	}
	success := storage.Join(c.Output, SuccessFile)
	if err = writeFile(ctx, c.FS, success, nil); err != nil {
		ctx, cancel := cleanupContext(ctx)
		defer cancel()
		return errors.Join(err, c.FS.RemoveAll(ctx, success))
	}
	return nil
}

// merge moves the children of one folder into another. As in Hadoop, two folders of one name are
// merged, and anything else replaces what has its name.
func (c Committer) merge(ctx context.Context, from, to string) error {
	children, err := c.FS.List(ctx, from)
	if err != nil {
		return err
	}
	for _, child := range children {
		target := storage.Join(to, storage.Base(child.Path))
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

// AbortJob deletes _temporary, and the output folder if that leaves it empty, even if ctx has ended.
func (c Committer) AbortJob(ctx context.Context) error {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	if err := c.FS.RemoveAll(ctx, storage.Join(c.Output, TemporaryDir)); err != nil {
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
