package plan

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strings"

	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/storage"
)

// Reused implements [eval.Stage].
func (s *step) Reused() (eval.Status, bool) {
	if !s.reused {
		return eval.Status{}, false
	}
	return s.record.Status, true
}

// reuse takes over those steps in a failed run's folder that would come out the same, and says why
// it passes over any other. It changes no file.
func (p *Plan) reuse(ctx context.Context, run string) error {
	folders, err := p.FS.List(ctx, run)
	if err != nil {
		return err
	}
	for _, s := range p.steps[:len(p.steps)-1] {
		var obstacle string
		for _, folder := range folders {
			if s.reused || !strings.HasPrefix(storage.Base(folder.Path), s.dirPrefix()) {
				continue
			}
			if obstacle, err = s.tryToReuse(ctx, folder.Path); err != nil {
				return fmt.Errorf("resuming step %d: %w", s.number+1, err)
			}
		}
		if obstacle != "" {
			warn.Printf(ctx, "step %d is not reused, as %s", s.number+1, obstacle)
		}
	}
	return nil
}

func (s *step) tryToReuse(ctx context.Context, dir string) (obstacle string, err error) {
	encoded, err := store.ReadFile(ctx, s.plan.FS, storage.Join(dir, recordFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	r := new(record)
	if isWhole := gob.NewDecoder(bytes.NewReader(encoded)).Decode(r) == nil; !isWhole {
		return "it had not finished", nil
	}
	if difference := r.Origin.difference(s.fullOrigin()); difference != "" {
		return difference, nil
	}
	if s.checkSkipped(r.Status) != nil {
		return "it skipped more bad records than are allowed now", nil //nolint:nilerr // Running it again shows which.
	}
	files := map[string]string{}
	if err := s.plan.stampFiles(ctx, dir, "", files); err != nil {
		return "", err
	}
	if !maps.Equal(files, r.Files) {
		return "its output has been changed", nil
	}
	s.dir, s.record, s.reused = dir, r, true
	s.count(r.Status)
	return "", nil
}
