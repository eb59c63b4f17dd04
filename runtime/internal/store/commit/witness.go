package commit

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/store"
)

// From Hadoop 3.4 on, every application master deletes OUTPUT/_temporary as it exits: even one that
// was given up for lost while its successor runs, or that of an earlier job with the same output.
// The job's commit would then move whichever tasks came later, and write _SUCCESS.
//
// A [gatherer] keeps nothing there. In a job without notes, the first task to commit leaves a witness,
// an empty folder that goes with the committed files, and names it in the job's staging folder:
//
//	OUTPUT/_temporary/APP_ATTEMPT/_temporary/witness-ATTEMPT_ID/
//	STAGING/witness-APP_ATTEMPT/witness-ATTEMPT_ID/
//
// The name is given once, and that witness is never made again. Each task looks for it as it
// ends. If the deletion comes after the last task, the job's commit finds no folder and fails, unless
// a stray attempt makes the folder again in that moment. Only a waiting submitter would notice that.

// ErrCommitsDeleted matches the failure of a task that comes after committed files were deleted.
var ErrCommitsDeleted = errors.New("files that tasks had committed were deleted")

// confirm checks that the files of this task, and of every task that has been confirmed, are there.
func (c renamer) confirm(ctx context.Context, attempt ids.Attempt) error {
	name, err := c.witnessName(ctx, attempt)
	if err != nil {
		return err
	}
	if err := c.checkWitness(ctx, name); err != nil {
		return err
	}
	_, err = c.FS.Stat(ctx, c.taskDir(attempt)) // It may have gone before the witness was made.
	return err
}

// checkCommits looks for [ErrCommitsDeleted] on behalf of a task that has nothing to commit.
func (c renamer) checkCommits(ctx context.Context) error {
	if c.Staging == "" {
		return nil
	}
	named, err := listIfPresent(ctx, c.FS, c.register())
	if len(named) == 0 {
		return err
	}
	return c.checkWitness(ctx, store.Base(named[0].Path))
}

func (c renamer) checkWitness(ctx context.Context, name string) error {
	if present, err := exists(ctx, c.FS, c.witness(name)); present || err != nil {
		return err
	}
	return fmt.Errorf("%w with %s. An ApplicationMaster does that as it exits, even one that was given up for lost, or that of an earlier job with this output. Run the job again",
		ErrCommitsDeleted, store.Join(c.Output, TemporaryDir))
}

func (c renamer) register() string {
	return store.Join(c.Staging, "witness-"+strconv.Itoa(c.AppAttempt))
}

func (c renamer) witness(name string) string { return store.Join(c.jobDir(), TemporaryDir, name) }

// witnessName offers a witness of the attempt's if none has been named.
func (c renamer) witnessName(ctx context.Context, attempt ids.Attempt) (string, error) {
	register := c.register()
	named, err := listIfPresent(ctx, c.FS, register)
	if err == nil && len(named) == 0 {
		name := "witness-" + attempt.String()
		offer := store.Join(c.Staging, name)
		if err := errors.Join(c.FS.MkdirAll(ctx, c.witness(name)), c.FS.MkdirAll(ctx, store.Join(offer, name))); err != nil {
			return "", err
		}
		refusal := c.FS.Rename(ctx, offer, register) // Of several offers, only the first is taken.
		named, err = c.FS.List(ctx, register)
		if len(named) == 0 {
			return "", fmt.Errorf("naming a witness in %s: %w", register, errors.Join(refusal, err))
		}
	}
	if err != nil {
		return "", err
	}
	return store.Base(named[0].Path), nil
}
