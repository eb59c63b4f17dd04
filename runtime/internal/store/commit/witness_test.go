package commit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/store"
)

// exitingMaster deletes _temporary just before the nth call that a task's commit makes.
type exitingMaster struct {
	store.Local
	temporary string
	calls     *int
}

func (m exitingMaster) count() {
	if *m.calls--; *m.calls == 0 {
		_ = os.RemoveAll(m.temporary)
	}
}

func (m exitingMaster) Stat(ctx context.Context, path string) (formats.FileInfo, error) {
	m.count()
	return m.Local.Stat(ctx, path)
}

func (m exitingMaster) MkdirAll(ctx context.Context, path string) error {
	m.count()
	return m.Local.MkdirAll(ctx, path)
}

func (m exitingMaster) Rename(ctx context.Context, from, to string) error {
	m.count()
	return m.Local.Rename(ctx, from, to)
}

func TestNoPartIsLostWheneverAMasterDeletesTemporary(t *testing.T) {
	ctx, want := t.Context(), tree{"part-0": "x", "part-1": "x", "part-2": "x", "_SUCCESS": ""}
	var exact, refused int
	for n, reached := 1, true; reached; n++ {
		output, calls := t.TempDir()+"/out", n
		c := renamer{FS: exitingMaster{temporary: output + "/_temporary", calls: &calls}, Output: output, AppAttempt: 1, Staging: t.TempDir()}
		err := c.SetupJob(ctx)
		for task := 0; task < 3 && err == nil; task++ {
			for try := range 2 {
				tree{fmt.Sprint("part-", task): "x"}.write(t, c.attemptDir(attempt(task, try)))
				if err = c.commitTask(ctx, attempt(task, try)); err == nil || errors.Is(err, ErrCommitsDeleted) {
					break
				}
			}
		}
		reached, c.FS = calls <= 0, store.Local{}
		if errors.Is(err, ErrCommitsDeleted) {
			refused++
			continue
		}
		must(t, errors.Join(err, c.CommitJob(ctx)))
		wantTree(t, output, want)
		exact++
	}
	if exact < 3 || refused < 3 {
		t.Errorf("%d jobs were exact and %d refused: an early deletion should be outlived, and a late one noticed", exact, refused)
	}
}

func TestJobCannotCommitIfTemporaryGoesAfterTheLastTask(t *testing.T) {
	ctx, c := t.Context(), renamer{FS: store.Local{}, Output: t.TempDir() + "/out", AppAttempt: 1, Staging: t.TempDir()}
	tree{"part": "x"}.write(t, c.attemptDir(attempt(0, 0)))
	must(t, c.commitTask(ctx, attempt(0, 0)))
	must(t, c.checkCommits(ctx))
	must(t, os.RemoveAll(c.Output+"/_temporary"))
	if err := c.checkCommits(ctx); !errors.Is(err, ErrCommitsDeleted) {
		t.Errorf("a task with nothing to commit got %v", err)
	}
	if err := c.CommitJob(ctx); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
