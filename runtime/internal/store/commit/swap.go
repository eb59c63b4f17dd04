package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/store"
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
// whoever holds the lock. Undoing can itself be cut short and begun again. A journal is
// deleted only once all that must be kept has left it: see keep.go.
const (
	swapDir  = "swap"
	newDir   = "new"
	planFile = "plan"

	swapPollInterval = 20 * time.Millisecond
)

func (r *run) swapDir() string { return store.Join(r.area, swapDir) }

func (r *run) journal(names ...string) string {
	return store.Join(store.Join(r.swapDir(), r.id), names...)
}

// publish swaps the folder committed into the output.
func (r *run) publish(ctx context.Context, committed string, mode Mode, folders Folders) error {
	if err := r.gatherIncluded(ctx, committed); err != nil {
		return err
	}
	if err := r.lock(ctx, committed); err != nil {
		return err
	}
	err := r.swap(ctx, mode, folders)
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	// A rename can take effect and still report an error, as when a reply is lost.
	happened, settleErr := r.settle(ctx, r.undo)
	switch {
	case err != nil && !happened && settleErr != nil:
		return fmt.Errorf("%w; the next run on this output will restore it, since that failed too: %w", err, settleErr)
	case err != nil && !happened:
		return err
	case settleErr != nil:
		warn.Printf(ctx, "the earlier %s is still in %s, where the next run on this output will see to it: %v", r.output, r.journal(), settleErr)
	}
	return nil
}

// lock moves the committed folder into the journal, and makes that the one swap in progress.
func (r *run) lock(ctx context.Context, committed string) error {
	if unfinished, err := exists(ctx, r.fs, store.Join(committed, TemporaryDir)); err != nil {
		return err
	} else if unfinished {
		return errors.New("the job has not committed its output")
	}
	staged := r.path("staged")
	if err := r.fs.MkdirAll(ctx, store.Join(staged, r.id)); err != nil {
		return err
	}
	moveErr := r.fs.Rename(ctx, committed, store.Join(staged, r.id, newDir))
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

func (r *run) swap(ctx context.Context, mode Mode, folders Folders) error {
	if err := r.checkOtherArea(ctx); err != nil {
		return err
	}
	if err := checkReplaceable(ctx, r.fs, r.output); err != nil {
		return err
	}
	moves, err := planSwap(ctx, r.fs, folders, r.journal(newDir), r.output, mode)
	if err != nil {
		return err
	}
	if err := r.checkWorkingFolder(ctx, moves); err != nil {
		return err
	}
	kept, err := freeKeptPath(ctx, r.fs, r.keptStem())
	if err != nil {
		return err
	}
	for i := range moves {
		moves[i].KeptIn = store.Base(kept)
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
		return r.journal(m.InJournal), store.Join(r.output, m.InOutput)
	}
	return store.Join(r.output, m.InOutput), r.journal(m.InJournal)
}

// awaitSwap returns once no swap is in progress. It waits for a live run's, and settles a dead run's.
func (r *run) awaitSwap(ctx context.Context) error {
	for {
		journals, err := listIfPresent(ctx, r.fs, r.swapDir())
		if err != nil || len(journals) == 0 {
			return errors.Join(err, ctx.Err())
		}
		dead, err := r.isDead(ctx, store.Base(journals[0].Path), swapPatience)
		if err != nil {
			return err
		}
		if dead {
			err = r.fs.Rename(ctx, journals[0].Path, r.journal())
			if err == nil {
				_, err = r.settle(ctx, r.undoLater)
			} else if errors.Is(err, fs.ErrNotExist) { // Another run was quicker.
				continue
			}
			return describe(err, "settling the interrupted replacement in", r.swapDir())
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(swapPollInterval):
		}
	}
}

// settle undoes the swap in our journal unless it has happened, and then gives up the lock.
func (r *run) settle(ctx context.Context, undo func(context.Context, move) error) (happened bool, err error) {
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
		if err := undo(ctx, moves[i]); err != nil {
			return false, err
		}
	}
	if err := r.keep(ctx, moves); err != nil {
		return happened, err
	}
	// This fails if the journal was taken from us, and so made every file in it look missing.
	return happened, r.discard(ctx, r.journal())
}

// undoLater undoes a dead run's move, after which somebody may have added to what it installed.
func (r *run) undoLater(ctx context.Context, m move) error {
	if installed, err := r.fs.Stat(ctx, store.Join(r.output, m.InOutput)); ignoreMissing(err) != nil {
		return err
	} else if m.Inward && installed.IsDir {
		a := newAudit(r.fs)
		a.marked = true
		if foreign, err := a.findForeign(ctx, installed, m.InOutput); err != nil {
			return err
		} else if foreign != "" {
			return fmt.Errorf("no job wrote %s: move it out of the output", store.Join(r.output, foreign))
		}
	}
	return r.undo(ctx, m)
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
