package commit

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/store"
)

const stepsLeasePrefix = "lease-"

const errStepsRunning existsError = "another job is writing there: wait for it, or name another folder"

// A StepsArea is the folder that [Protocol.StepsDir] names. It needs no renaming, so it serves every store.
//
//	run-TIME-ID/           one run's steps, which outlast it if it fails
//	run-TIME-ID/lease-ID   there while the run lives: locked, or else replaced at each heartbeat
//
// Taking a live run for dead deletes or takes its steps. So whoever reads a step must check that it is whole.
type StepsArea struct {
	FS   store.FileSystem
	Path string
}

// Steps is one run's folder in a [StepsArea].
type Steps struct {
	area StepsArea
	// Dir exists, and holds nothing but the lease unless the run resumes another.
	Dir     string
	release func()
}

// Open starts a run's folder, and deletes those of runs that have ended. To resume, it takes over the
// latest of them. Under [Create] it refuses to start beside a live run.
func (a StepsArea) Open(ctx context.Context, mode Mode, resume bool) (*Steps, error) {
	ended, live, err := a.runs(ctx, resume || mode == Create)
	if err != nil {
		return nil, err
	} else if live && mode == Create {
		return nil, errStepsRunning
	}
	s := &Steps{area: a, Dir: store.Join(a.Path, runPrefix+time.Now().UTC().Format("20060102T150405.000-")+rand.Text()[:8])}
	if last := len(ended) - 1; resume && last >= 0 {
		s.Dir, ended = ended[last], ended[:last]
	}
	if err := s.takeLease(ctx); err != nil {
		return nil, describe(err, "making the steps' folder", s.Dir)
	}
	a.remove(ctx, ended)
	return s, nil
}

// Resumable returns the folder that Open would take over, or "". It changes nothing.
func (a StepsArea) Resumable(ctx context.Context) (string, error) {
	ended, _, err := a.runs(ctx, true)
	if len(ended) == 0 {
		return "", err
	}
	return ended[len(ended)-1], err
}

// Sweep is Open for a job of one step, which needs no folder. It fails only for a live run: what it
// cannot read or delete is in nobody's way.
func (a StepsArea) Sweep(ctx context.Context, mode Mode) error {
	ended, live, _ := a.runs(ctx, mode == Create)
	if live && mode == Create {
		return errStepsRunning
	}
	a.remove(ctx, ended)
	return nil
}

func (a StepsArea) remove(ctx context.Context, dirs []string) {
	for _, dir := range dirs {
		_ = RemoveWork(ctx, a.FS, dir) // The next run tries again.
		removeIfEmpty(ctx, a.FS, a.Path)
		removeIfEmpty(ctx, a.FS, store.Dir(a.Path))
	}
}

// runs lists the folders of the runs that have ended, oldest first, and says if there are others.
func (a StepsArea) runs(ctx context.Context, listen bool) (ended []string, live bool, err error) {
	folders, err := listIfPresent(ctx, a.FS, a.Path)
	for _, folder := range folders {
		if !strings.HasPrefix(store.Base(folder.Path), runPrefix) {
			continue
		}
		switch lives, err := a.lives(ctx, folder.Path, listen); {
		case errors.Is(err, fs.ErrPermission): // It is another user's.
		case err != nil:
			return nil, false, err
		case lives:
			live = true
		default:
			ended = append(ended, folder.Path)
		}
	}
	return ended, live, err
}

func (a StepsArea) leases(ctx context.Context, dir string) ([]formats.FileInfo, error) {
	files, err := listIfPresent(ctx, a.FS, dir)
	return slices.DeleteFunc(files, func(f formats.FileInfo) bool { return !strings.HasPrefix(store.Base(f.Path), stepsLeasePrefix) }), err
}

// lives judges a run by its lock or, failing that, by its last heartbeat. If that is recent, listen
// says to wait for the next.
func (a StepsArea) lives(ctx context.Context, dir string, listen bool) (bool, error) {
	leases, err := a.leases(ctx, dir)
	var recent bool
	for _, lease := range leases {
		lock, lockErr := lockFile(lease.Path, syscall.LOCK_SH)
		unlock(lock)
		if errors.Is(lockErr, syscall.EWOULDBLOCK) {
			return true, nil
		}
		recent = recent || lockErr != nil && time.Since(lease.ModTime) < sweepPatience
	}
	if !recent || !listen {
		return recent, err
	}
	for start := time.Now(); time.Since(start) < swapPatience; {
		select {
		case <-ctx.Done():
			return false, context.Cause(ctx)
		case <-time.After(heartbeatInterval / 5):
		}
		now, err := a.leases(ctx, dir)
		if err != nil || !slices.EqualFunc(now, leases, func(a, b formats.FileInfo) bool { return a.Path == b.Path }) {
			return len(now) > 0, err
		}
	}
	return false, nil
}

// renewLease makes a lease, and deletes those before it.
func (s *Steps) renewLease(ctx context.Context) (lease string, err error) {
	for range 10 { // A run that is leaving may delete the empty area just as it is made.
		lease = store.Join(s.Dir, stepsLeasePrefix+rand.Text())
		if err = store.WriteFile(ctx, s.area.FS, lease, nil); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	if err == nil {
		s.dropLeases(ctx, lease)
	}
	return lease, err
}

func (s *Steps) dropLeases(ctx context.Context, except string) {
	leases, _ := s.area.leases(ctx, s.Dir) // One that is left grows old.
	for _, lease := range leases {
		if lease.Path != except {
			_ = s.area.FS.Remove(ctx, lease.Path)
		}
	}
}

func (s *Steps) takeLease(ctx context.Context) error {
	lease, err := s.renewLease(ctx)
	if err != nil {
		return err
	}
	if lock, err := lockFile(lease, syscall.LOCK_EX); err == nil {
		s.release = func() { unlock(lock) }
		return nil
	}
	stop, stopped := make(chan struct{}), make(chan struct{})
	s.release = func() { close(stop); <-stopped }
	go func() {
		defer close(stopped)
		for {
			select {
			case <-stop:
				return
			case <-time.After(heartbeatInterval):
				ctx, cancel := cleanupContext(ctx)
				_, _ = s.renewLease(ctx) // The next beat makes up for one that fails.
				cancel()
			}
		}
	}()
	return nil
}

// Close ends the run, even if ctx has ended, and deletes its folder unless that is to be kept.
// Calling it again does nothing.
func (s *Steps) Close(ctx context.Context, keep bool) {
	if s.release == nil {
		return
	}
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	s.release()
	s.release = nil
	if keep {
		s.dropLeases(ctx, "")
	} else {
		s.area.remove(ctx, []string{s.Dir})
	}
}
