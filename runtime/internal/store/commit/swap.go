package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/howdah/howdah/runtime/storage"
)

// A swap is a list of renames between the output and a folder that is both its journal and its lock:
//
//	swap/run-ID/new/     what the job committed
//	swap/run-ID/plan     the renames, complete before the first is made
//	swap/run-ID/old-N    what rename N took out of the output
//
// A run takes the lock by renaming a folder that holds run-ID/ to swap/, which fails unless swap/
// is empty or missing. It takes over from a dead run by renaming swap/run-ID to its own ID. Every
// rename has one end under that name, so an owner that was only slow can change nothing more.
//
// The swap has happened if its last rename has. Otherwise it is undone, last rename first, by
// whoever holds the lock. Undoing can itself be cut short and begun again.
const (
	newDir   = "new"
	planFile = "plan"

	swapPollInterval = 20 * time.Millisecond
)

func (r *run) swapDir() string { return storage.Join(r.area, "swap") }

func (r *run) journal(names ...string) string {
	return storage.Join(storage.Join(r.swapDir(), r.id), names...)
}

// publish swaps the folder committed into the output.
func (r *run) publish(ctx context.Context, committed string, mode Mode) error {
	if err := r.lock(ctx, committed); err != nil {
		return err
	}
	err := r.swap(ctx, mode)
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	if err == nil {
		_ = r.discard(ctx, r.journal()) // If the lock stays, the next run finds the swap complete.
		return nil
	}
	// A rename can take effect and still report an error, as when a reply is lost.
	happened, undoErr := r.settle(ctx)
	if undoErr != nil {
		return fmt.Errorf("%w; the next run on this output will restore it, since that failed too: %w", err, undoErr)
	} else if happened {
		return nil
	}
	return err
}

// lock moves the committed folder into the journal, and makes that the one swap in progress.
func (r *run) lock(ctx context.Context, committed string) error {
	if unfinished, err := exists(ctx, r.fs, storage.Join(committed, TemporaryDir)); err != nil {
		return err
	} else if unfinished {
		return errors.New("the job has not committed its output")
	}
	staged := r.path("staged")
	if err := r.fs.MkdirAll(ctx, storage.Join(staged, r.id)); err != nil {
		return err
	}
	moveErr := r.fs.Rename(ctx, committed, storage.Join(staged, r.id, newDir))
	// A job goes on writing in a folder that was swept, and commits just the later part of its
	// output there. Only the missing lease shows it.
	if intact, err := exists(ctx, r.fs, r.path(leaseFile)); err != nil {
		return err
	} else if !intact {
		return fmt.Errorf("%s was deleted while the job ran, by hand or by a run that took this one for dead", r.path())
	} else if moveErr != nil {
		return moveErr
	}
	// Not every file system says that a rename failed because of what was in the way.
	for mysteries := 0; ; {
		err := r.fs.Rename(ctx, staged, r.swapDir())
		if err == nil {
			return nil
		}
		if held, statErr := exists(ctx, r.fs, r.journal()); held || statErr != nil {
			return statErr
		}
		if !errors.Is(err, fs.ErrExist) {
			mysteries++
			if mysteries == 5 {
				return err
			}
		}
		if err := r.awaitSwap(ctx); err != nil {
			return err
		}
	}
}

func (r *run) swap(ctx context.Context, mode Mode) error {
	if err := checkReplaceable(ctx, r.fs, r.output); err != nil {
		return err
	}
	moves, err := planSwap(ctx, r.fs, r.journal(newDir), r.output, mode)
	if err != nil {
		return err
	}
	// Creating a file makes its parents, which would bring back a journal that was taken from us.
	if err := moves.save(ctx, r.fs, r.path(planFile)); err != nil {
		return err
	}
	if err := r.fs.Rename(ctx, r.path(planFile), r.journal(planFile)); err != nil {
		return err
	}
	for _, m := range moves {
		if err := ctx.Err(); err != nil {
			return err
		}
		from, to := r.ends(m)
		if err := r.fs.Rename(ctx, from, to); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) ends(m move) (from, to string) {
	if m.Inward {
		return r.journal(m.InJournal), storage.Join(r.output, m.InOutput)
	}
	return storage.Join(r.output, m.InOutput), r.journal(m.InJournal)
}

// awaitSwap returns once no swap is in progress. It waits for a live run's, and settles a dead run's.
func (r *run) awaitSwap(ctx context.Context) error {
	for {
		journals, err := listIfPresent(ctx, r.fs, r.swapDir())
		if err != nil || len(journals) == 0 {
			return errors.Join(err, ctx.Err())
		}
		dead, err := r.isDead(ctx, storage.Base(journals[0].Path), swapPatience)
		if err != nil {
			return err
		}
		if dead {
			err = r.fs.Rename(ctx, journals[0].Path, r.journal())
			if err == nil {
				_, err = r.settle(ctx)
			} else if errors.Is(err, fs.ErrNotExist) { // Another run was quicker.
				continue
			}
			return describe(err, "undoing the interrupted replacement in", r.swapDir())
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(swapPollInterval):
		}
	}
}

// settle undoes the swap in our journal unless it has happened, and gives up the lock.
func (r *run) settle(ctx context.Context) (happened bool, err error) {
	moves, err := loadPlan(ctx, r.fs, r.journal(planFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	for i := len(moves) - 1; i >= 0; i-- {
		inJournal, err := exists(ctx, r.fs, r.journal(moves[i].InJournal))
		if err != nil {
			return false, err
		}
		if made := inJournal != moves[i].Inward; !made {
			continue
		}
		happened = i == len(moves)-1
		if happened {
			break
		}
		if err := r.undo(ctx, moves[i]); err != nil {
			return false, err
		}
	}
	// This fails if the journal was taken from us, and so made every file in it look missing.
	return happened, r.discard(ctx, r.journal())
}

func (r *run) undo(ctx context.Context, m move) error {
	from, to := r.ends(m)
	if taken, err := exists(ctx, r.fs, from); err != nil {
		return err
	} else if taken {
		return fmt.Errorf("%s is the earlier %s, but that name is in use again: remove one of the two", to, from)
	}
	if err := r.fs.Rename(ctx, to, from); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil // Somebody has deleted that part of the output since.
}
