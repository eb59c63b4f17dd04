package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/howdah/howdah/runtime/storage"
)

// A Mode says what becomes of an existing output.
type Mode int

const (
	// Create refuses an output that exists.
	Create Mode = iota
	// Overwrite replaces the whole output folder.
	Overwrite
	// ReplaceFolders replaces the files of each folder, at any depth, in which the job wrote a
	// file, and keeps the other folders. _SUCCESS and _bad_records are always the latest job's.
	ReplaceFolders
)

// A Destination is one run's hold on an output. Its methods are not for concurrent use.
//
// Under [Create] the job writes in the output itself, and nothing here needs to outlive the
// submission: a caller that leaves the job running calls neither Publish nor Discard. In the other
// modes the job writes in a hidden sibling. Several such runs may aim at one output, and their
// swaps take turns.
type Destination struct {
	output string
	mode   Mode
	// Exactly one of claim and run is set.
	claim *claim
	run   *run
	ended bool
}

// Prepare checks that a job may write to output, a qualified path. First it undoes any swap that a
// dead run left half done, and deletes what dead runs wrote. A local symbolic link stands for the
// folder that it points to, and stays a link.
//
// If the output exists and mode is Create, the error matches fs.ErrExist.
func Prepare(ctx context.Context, fsys storage.FileSystem, output string, mode Mode) (*Destination, error) {
	d := &Destination{output: output, mode: mode}
	if err := d.prepare(ctx, fsys); err != nil {
		return nil, describe(err, "output", output)
	}
	return d, nil
}

func (d *Destination) prepare(ctx context.Context, fsys storage.FileSystem) (err error) {
	if storage.IsLocal(d.output) {
		if d.output, err = followLink(d.output); err != nil {
			return err
		}
	}
	if storage.Dir(d.output) == d.output {
		return errors.New("it is the root of a file system: name a folder below it")
	}
	if d.mode == Create {
		if err := recoverIfNeeded(ctx, fsys, d.output); err != nil {
			return err
		}
		d.claim, err = claimNew(ctx, fsys, d.output)
		return err
	}
	if err := checkReplaceable(ctx, fsys, d.output); err != nil {
		return err
	}
	if storage.IsLocal(d.output) {
		if err := checkLocalSwap(d.output, d.mode); err != nil {
			return err
		}
	}
	d.run, err = startRun(ctx, fsys, d.output)
	return err
}

// recoverIfNeeded leaves no trace beside an output that no run has tried to replace.
func recoverIfNeeded(ctx context.Context, fsys storage.FileSystem, output string) error {
	if found, err := exists(ctx, fsys, areaOf(output)); !found {
		return err
	}
	r, err := startRun(ctx, fsys, output)
	if err != nil {
		return err
	}
	return r.end(ctx)
}

// followLink resolves a link even if its target is missing, as it is after a crash in mid-swap.
func followLink(path string) (string, error) {
	for range 40 {
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil //nolint:nilerr // It is no link. Any other fault shows on first use.
		}
		if !filepath.IsAbs(target) {
			parent, err := filepath.EvalSymlinks(filepath.Dir(path))
			if err != nil {
				return "", err
			}
			target = filepath.Join(parent, target)
		}
		path = filepath.Clean(target)
	}
	return "", syscall.ELOOP
}

var errIsFile = errors.New("it is a file, and a job writes a folder: remove the file or choose another name")

func checkReplaceable(ctx context.Context, fsys storage.FileSystem, output string) error {
	switch info, err := fsys.Stat(ctx, output); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.IsDir:
		return errIsFile
	}
	return checkUnclaimed(ctx, fsys, output)
}

// checkLocalSwap refuses, before any work, a swap that cannot be done or is surely a slip.
func checkLocalSwap(output string, mode Mode) error {
	info, err := os.Stat(output)
	if err != nil {
		return nil //nolint:nilerr // checkReplaceable has seen to all but a missing folder.
	}
	parent, err := os.Stat(filepath.Dir(output))
	if err != nil {
		return err
	}
	if info.Sys().(*syscall.Stat_t).Dev != parent.Sys().(*syscall.Stat_t).Dev {
		return errors.New("it is a mount point, so it cannot be replaced by renaming: name a folder inside it")
	}
	if home, err := os.UserHomeDir(); err == nil && holds(info, home) {
		return errors.New("it holds your home folder, and will not be replaced: name a folder for the output alone")
	}
	if working, err := os.Getwd(); err == nil && mode == Overwrite && holds(info, working) {
		return errors.New("it holds the working folder, and will not be replaced: run from outside it, or name another folder")
	}
	return nil
}

// holds reports whether path is dir or lies below it.
func holds(dir fs.FileInfo, path string) bool {
	path, err := filepath.EvalSymlinks(path)
	for ; err == nil && path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(dir, info) {
			return true
		}
	}
	return false
}

// Dir is the folder for the job's [Committer]. Under Create it exists already.
func (d *Destination) Dir() string {
	if d.claim != nil {
		return d.output
	}
	return d.run.path("output")
}

// StepDir is a hidden place, not yet made, for the output of a chain's step n. It lasts until the
// last step has committed.
func (d *Destination) StepDir(n int) string {
	if d.claim != nil {
		return storage.Join(d.output, TemporaryDir, stepsDir, strconv.Itoa(n))
	}
	return d.run.path(stepsDir, strconv.Itoa(n))
}

// Publish makes what the job committed in Dir the output, and deletes all else that the run made.
// After an error the output is as it was, or the next [Prepare] will make it so.
func (d *Destination) Publish(ctx context.Context) error {
	if d.ended {
		return fmt.Errorf("output %s was already published or discarded", d.output)
	}
	d.ended = true
	if d.claim != nil {
		unlock(d.claim.lock) // The job's commit deleted the claim and the steps with _temporary.
		return nil
	}
	err := d.run.publish(ctx, d.Dir(), d.mode)
	_ = d.run.end(ctx) // What cannot be deleted now is swept by a later run.
	return describe(err, "replacing the output", d.output)
}

// Discard deletes what the run made, even if ctx has ended. The job must have stopped. After
// Publish it does nothing.
func (d *Destination) Discard(ctx context.Context) error {
	if d.ended {
		return nil
	}
	d.ended = true
	if d.claim != nil {
		return describe(d.claim.abandon(ctx), "cleaning up the output", d.output)
	}
	return describe(d.run.end(ctx), "cleaning up beside the output", d.output)
}
