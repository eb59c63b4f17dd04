package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/engine/survey"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/internal/store/commit"
	"github.com/howdah/howdah/runtime/internal/store/s3"
)

// checkInputsExist refuses an input that exists only because the claim on an output in a bucket lies below it.
func (p *Plan) checkInputsExist(ctx context.Context) error {
	objects, isBucket := store.Behind(p.FS, p.Output).(store.ObjectStore)
	if !isBucket {
		return nil
	}
	claims := store.Join(s3.Canonical(p.Output), commit.TemporaryDir)
	for _, s := range p.steps {
		for i, input := range s.Inputs {
			if input.Step > 0 {
				continue
			}
			paths, _ := p.Qualify(p.Paths(input.Name)...) // They have been checked.
			for _, path := range paths {
				hasFile := slices.ContainsFunc(s.files[i], func(f survey.File) bool { return store.Holds(path, f.Path) })
				if hasFile || !store.Holds(s3.Canonical(path), claims) {
					continue
				}
				listed, err := objects.Objects(ctx, s3.Canonical(path))
				if err != nil {
					return err
				}
				if !slices.ContainsFunc(listed, func(object formats.FileInfo) bool { return !store.Holds(claims, object.Path) }) {
					return fmt.Errorf("input path %s does not exist", path)
				}
			}
		}
	}
	return nil
}
