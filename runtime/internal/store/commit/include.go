package commit

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io/fs"

	"github.com/howdah/howdah/runtime/internal/store"
)

// includedFile lists, in a run's folder, the files of earlier steps that join its output. Whoever
// publishes the run finds them there.
const includedFile = "included"

// StepsDir implements [Protocol].
func (ByRename) StepsDir(ctx context.Context, target Target) (_ string, err error) {
	if store.IsLocal(target.Path) {
		if target.Path, err = followLink(target.Path); err != nil {
			return "", err
		}
	}
	area, err := target.area(ctx)
	return store.Join(area, stepsDir), describe(err, "output", target.Path)
}

func (d *destination) Include(ctx context.Context, files map[string]string) error {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(files); err != nil {
		return err
	}
	return store.WriteFile(ctx, d.FS, d.run.path(includedFile), encoded.Bytes())
}

// gatherIncluded moves the included files among those that the job committed. It can be cut short and begun again.
func (r *run) gatherIncluded(ctx context.Context, committed string) error {
	encoded, err := store.ReadFile(ctx, r.fs, r.path(includedFile))
	if err != nil {
		return ignoreMissing(err)
	}
	var files map[string]string
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&files); err != nil {
		return describe(err, "reading", r.path(includedFile))
	}
	made := map[string]bool{committed: true}
	for name, from := range files {
		to := store.Join(committed, name)
		if dir := store.Dir(to); !made[dir] {
			made[dir], err = true, r.fs.MkdirAll(ctx, dir)
		}
		if err == nil {
			err = r.fs.Rename(ctx, from, to)
		}
		if errors.Is(err, fs.ErrNotExist) {
			if moved, _ := exists(ctx, r.fs, to); moved {
				err = nil
			}
		}
		if err != nil {
			return describe(err, "adding an earlier step's", name)
		}
	}
	return nil
}

// checkNew refuses the output of a staged job as a claim would, and clears one that a dead run's claim holds.
func (d *destination) checkNew(ctx context.Context) error {
	if found, err := exists(ctx, d.FS, d.Path); !found {
		return err
	}
	c, err := claimNew(ctx, d.FS, d.Path)
	if errors.Is(err, errExists) {
		return d.explainExists(ctx)
	} else if err != nil {
		return err
	}
	return c.abandon(ctx)
}
