package commit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/store"
)

// Names in OUTPUT/_temporary, beside the Committer's numbered folders. Only release 1 kept steps there.
const (
	claimFile = "_claim"
	stepsDir  = "steps"
)

// A claim is the right to write straight into a new output folder. It goes to the run that makes
// the claim file, and ends when the job's commit or abort deletes _temporary. A master may do that
// early, so a [gatherer]'s folder is a claim too.
type claim struct {
	fs     store.FileSystem
	output string
	token  string
	lock   *os.File // Nil where files cannot be locked.
}

func claimPath(output string) string { return store.Join(output, TemporaryDir, claimFile) }

// An existsError is advice that matches fs.ErrExist.
type existsError string

func (e existsError) Error() string { return string(e) }

func (existsError) Is(target error) bool { return target == fs.ErrExist }

// ErrClaimed matches the refusal of an output that a job is writing, or was when it died.
var ErrClaimed error = errClaimed

// A heldError names the job on a cluster that has a claim.
type heldError string

func (e heldError) Error() string {
	return fmt.Sprintf("it already exists, and %s is writing there or was killed doing so: "+
		"use \"howdah job wait\" or \"howdah job kill\" on it or, if it is gone, remove the folder", string(e))
}

func (heldError) Unwrap() error { return errClaimed }

const (
	errExists  existsError = "it already exists: name a new folder"
	errClaimed existsError = "it already exists, and another job is writing there or was killed doing so: " +
		"wait for that job or, if it is gone, remove the folder"
)

func claimNew(ctx context.Context, fsys store.FileSystem, output string) (*claim, error) {
	c := &claim{fs: fsys, output: output, token: rand.Text()}
	if found, err := exists(ctx, fsys, output); err != nil {
		return nil, err
	} else if found {
		return c, c.inherit(ctx)
	}
	if err := store.WriteFile(ctx, fsys, claimPath(output), []byte(c.token)); errors.Is(err, fs.ErrExist) {
		return nil, errClaimed
	} else if err != nil {
		c.withdraw(ctx)
		return nil, err
	}
	var err error
	c.lock, err = lockFile(claimPath(output), syscall.LOCK_EX)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, errClaimed // Another run took the new claim for a dead one, and has it now.
	}
	// A whole other job may have come and gone since the folder was found missing.
	children, err := fsys.List(ctx, output)
	if err == nil && len(children) > 1 {
		err = errExists
	}
	if err != nil {
		c.withdraw(ctx)
		return nil, err
	}
	return c, nil
}

// withdraw takes back a claim under which nothing was written.
func (c *claim) withdraw(ctx context.Context) {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	for path := claimPath(c.output); path != store.Dir(c.output); path = store.Dir(path) {
		removeIfEmpty(ctx, c.fs, path)
	}
	unlock(c.lock)
}

// inherit takes over the folder of a local run that died before its job began to write there.
// A job that has begun may be on a cluster, and outlive the holder of the lock.
func (c *claim) inherit(ctx context.Context) (err error) {
	if err := checkReplaceable(ctx, c.fs, c.output); err != nil {
		return err
	}
	if c.lock, err = lockFile(claimPath(c.output), syscall.LOCK_EX); err != nil {
		return errExists
	}
	defer func() {
		if err != nil {
			unlock(c.lock)
		}
	}()
	temporary := store.Join(c.output, TemporaryDir)
	if !c.holdsOnly(ctx, c.output, TemporaryDir) || !c.holdsOnly(ctx, temporary, claimFile, stepsDir) {
		return errExists
	}
	if _, err := c.lock.WriteString(c.token); err != nil {
		return err
	}
	return c.fs.RemoveAll(ctx, store.Join(temporary, stepsDir))
}

func (c *claim) holdsOnly(ctx context.Context, dir string, names ...string) bool {
	children, err := c.fs.List(ctx, dir)
	return err == nil && !slices.ContainsFunc(children, func(child formats.FileInfo) bool {
		return !slices.Contains(names, store.Base(child.Path))
	})
}

// checkUnclaimed fails unless the output has no claim or a provably dead one. On HDFS there is no
// such proof, for a job goes on without its submitter.
func checkUnclaimed(ctx context.Context, fsys store.FileSystem, output string) error {
	if job, err := JobIn(ctx, fsys, output); err != nil {
		return err
	} else if job != "" {
		return heldError(job)
	}
	if found, err := exists(ctx, fsys, claimPath(output)); !found {
		return err
	}
	lock, err := lockFile(claimPath(output), syscall.LOCK_SH)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return errClaimed
	}
	unlock(lock)
	return nil
}

// abandon deletes the job's temporary files and the empty folder. The job's own abort may have
// done so, and another run may have claimed the name since.
func (c *claim) abandon(ctx context.Context) error {
	defer unlock(c.lock)
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	switch token, err := store.ReadFile(ctx, c.fs, claimPath(c.output)); {
	case err == nil && string(token) == c.token:
		return renamer{FS: c.fs, Output: c.output}.AbortJob(ctx)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("reading the claim: %w", err)
	}
	removeIfEmpty(ctx, c.fs, c.output)
	return nil
}
