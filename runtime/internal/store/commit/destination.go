package commit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/howdah/howdah/runtime/internal/store"
)

// A destination is the [Destination] of [ByRename]. Under [Create] the job writes in the output
// itself. If staged or in the other modes it writes in a hidden area: beside the output or, if
// [Folders] say so, in it. Several such runs may aim at one output, and their swaps take turns.
type destination struct {
	Target
	// Exactly one of claim and run is set.
	claim *claim
	run   *run
	ended bool
}

// Prepare implements [Protocol]. It also deletes what dead runs wrote. A local symbolic link stands
// for the folder that it points to, and stays a link.
func (ByRename) Prepare(ctx context.Context, target Target) (Destination, error) {
	d := &destination{Target: target}
	if err := d.prepare(ctx); err != nil {
		return nil, describe(err, "output", target.Path)
	}
	return d, nil
}

func (d *destination) prepare(ctx context.Context) (err error) {
	if store.IsLocal(d.Path) {
		if d.Path, err = followLink(d.Path); err != nil {
			return err
		}
	}
	if store.Dir(d.Path) == d.Path {
		return errors.New("it is the root of a file system: name a folder below it")
	}
	if d.Mode == Create {
		if _, err := d.chooseArea(ctx); err != nil {
			return err
		}
		if d.Staged {
			if err = d.checkNew(ctx); err == nil {
				d.run, err = startRun(ctx, d.FS, d.Path, areaOf(d.Path))
			}
			return err
		}
		d.claim, err = claimNew(ctx, d.FS, d.Path)
		if errors.Is(err, errExists) {
			return d.explainExists(ctx)
		}
		return err
	}
	if err := checkReplaceable(ctx, d.FS, d.Path); err != nil {
		return err
	}
	if err := d.checkSwap(); err != nil {
		return err
	}
	area, err := d.chooseArea(ctx)
	if err != nil {
		return err
	}
	d.run, err = startRun(ctx, d.FS, d.Path, area)
	return err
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

func (d *destination) Dir() string {
	if d.claim != nil {
		return d.Path
	}
	return d.run.path("output")
}

func (d *destination) Publish(ctx context.Context) error {
	if d.ended {
		return fmt.Errorf("output %s was already published or discarded", d.Path)
	}
	d.ended = true
	if d.claim != nil {
		unlock(d.claim.lock) // The job's commit deleted the claim with _temporary.
		return nil
	}
	folders := d.openFolders()
	defer func() { _ = folders.Close() }()
	err := d.run.publish(ctx, d.Dir(), d.Mode, folders)
	_ = d.run.end(ctx) // What cannot be deleted now is swept by a later run.
	return describe(err, "replacing the output", d.Path)
}

func (d *destination) Discard(ctx context.Context) error {
	if d.ended {
		return nil
	}
	d.ended = true
	if d.claim != nil {
		return describe(d.claim.abandon(ctx), "cleaning up the output", d.Path)
	}
	return describe(d.run.end(ctx), "cleaning up beside the output", d.Path)
}
