package commit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/howdah/howdah/runtime/internal/store"
)

const (
	runPrefix = "run-"
	leaseFile = "lease"
	trashDir  = "trash"
)

// Where files cannot be locked, a run shows that it lives by touching its folder. Taking a slow
// run for dead fails that run, but harms no output.
var (
	heartbeatInterval = 5 * time.Second
	// swapPatience is short because the next run cannot start until a half-done swap is undone.
	swapPatience  = 30 * time.Second
	sweepPatience = 10 * time.Minute
)

// A run is a folder of its own in the hidden area beside an output called NAME:
//
//	.NAME.howdah/run-ID/lease      made once, and locked if it is local
//	.NAME.howdah/run-ID/output/    where the job commits
//	.NAME.howdah/run-ID/included   the files that earlier steps add: see include.go
//	.NAME.howdah/steps/            those steps: see steps.go
//	.NAME.howdah/swap/run-ID/      the one swap in progress: see swap.go
//
// The last run to leave deletes the area. It may instead be NAME/.howdah: see place.go.
type run struct {
	fs           store.FileSystem
	output, area string
	id           string
	lease        *os.File // Nil where files cannot be locked.
	stopBeating  func()
}

func areaOf(output string) string {
	return store.Join(store.Dir(output), "."+store.Base(output)+".howdah")
}

func (r *run) path(names ...string) string {
	return store.Join(store.Join(r.area, r.id), names...)
}

// startRun makes a run's folder, and then tidies up after dead runs.
func startRun(ctx context.Context, fsys store.FileSystem, output, area string) (*run, error) {
	r := &run{fs: fsys, output: output, area: area, id: runPrefix + rand.Text(), stopBeating: func() {}}
	err := r.takeLease(ctx)
	if err != nil {
		err = fmt.Errorf("making a working folder beside or in it: %w", err)
	} else if err = r.awaitSwap(ctx); err == nil {
		r.sweep(ctx)
		return r, nil
	}
	_ = r.end(ctx)
	return nil, err
}

// takeLease locks the lease under another name, so that nobody finds it unlocked while the run lives.
func (r *run) takeLease(ctx context.Context) (err error) {
	draft := r.path(leaseFile + ".new")
	for range 10 { // A run that is leaving may delete the empty area just as it is made.
		if err = store.WriteFile(ctx, r.fs, draft, nil); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	if err != nil {
		return err
	}
	if r.lease, err = lockFile(draft, syscall.LOCK_EX); err != nil {
		r.startBeating(ctx)
	}
	return r.fs.Rename(ctx, draft, r.path(leaseFile))
}

func (r *run) startBeating(ctx context.Context) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	ticker, stopped := time.NewTicker(heartbeatInterval), make(chan struct{})
	r.stopBeating = func() { cancel(); ticker.Stop(); <-stopped }
	go func() {
		defer close(stopped)
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C: // The next beat makes up for one that fails.
				_ = store.WriteFile(ctx, r.fs, r.path("beat"), nil)
				_ = r.fs.Remove(ctx, r.path("beat"))
			}
		}
	}()
}

// isDead judges another run by its lock or, failing that, by how far its folder's time is behind
// that of our own. Both times are the file system's, so the clocks of clients do not matter.
func (r *run) isDead(ctx context.Context, id string, patience time.Duration) (bool, error) {
	lock, err := lockFile(store.Join(r.area, id, leaseFile), syscall.LOCK_SH)
	unlock(lock)
	if err == nil || errors.Is(err, syscall.EWOULDBLOCK) {
		return err == nil, nil
	}
	theirs, err := r.fs.Stat(ctx, store.Join(r.area, id))
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	ours, err := r.fs.Stat(ctx, r.path())
	if err != nil {
		return false, err
	}
	now := ours.ModTime
	if r.lease != nil { // We have no heartbeat to keep that time fresh.
		now = time.Now()
	}
	return now.Sub(theirs.ModTime) >= patience, nil
}

// sweep deletes the folders of dead runs. What it cannot delete, such as another user's, is in nobody's way.
func (r *run) sweep(ctx context.Context) {
	others, _ := r.fs.List(ctx, r.area)
	for _, other := range others {
		id := store.Base(other.Path)
		if id == r.id || !strings.HasPrefix(id, runPrefix) {
			continue
		}
		if dead, _ := r.isDead(ctx, id, sweepPatience); dead {
			_ = r.discard(ctx, other.Path)
		}
	}
}

// discard renames a folder away before it deletes it, so that nobody finds it partly deleted.
// Only the renaming can fail: the rest goes with the run's folder if need be.
func (r *run) discard(ctx context.Context, dir string) error {
	trash := r.path(trashDir + "-" + rand.Text())
	if err := r.fs.Rename(ctx, dir, trash); err != nil {
		return err
	}
	_ = r.fs.RemoveAll(ctx, trash)
	return nil
}

// end deletes the run's folder. The lease goes last, so that if we die meanwhile, the next run can tell.
func (r *run) end(ctx context.Context) error {
	r.stopBeating()
	defer unlock(r.lease)
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	children, _ := r.fs.List(ctx, r.path())
	for _, child := range children {
		if child.IsDir {
			if err := r.fs.RemoveAll(ctx, child.Path); err != nil {
				return err
			}
		}
	}
	err := r.fs.RemoveAll(ctx, r.path())
	removeIfEmpty(ctx, r.fs, r.swapDir())
	removeIfEmpty(ctx, r.fs, r.area)
	return err
}
