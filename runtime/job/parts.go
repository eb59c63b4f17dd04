package job

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/engine/task"
	"github.com/howdah/howdah/runtime/internal/store/commit"
	"github.com/howdah/howdah/runtime/storage"
)

// checkParts makes sure that a step which has succeeded left a part file for each task, and
// otherwise takes back its _SUCCESS. Hadoop's committer moves whatever it finds, so it does not
// notice if somebody has deleted a task's committed folder. The tasks themselves notice only the
// deletion of them all.
func (s *step) checkParts(ctx context.Context, fs storage.FileSystem, dir string, maps int) error {
	settings := s.conf.Settings()
	options, optionsErr := task.ReadOptions(settings)
	lazy, lazyErr := settings.Bool(protocol.SettingLazyOutput, false)
	if err := errors.Join(optionsErr, lazyErr); err != nil || lazy || !s.hasParts {
		return err
	}
	stem, tasks := options.BaseName+"-r-", s.reducers
	if tasks == 0 {
		stem, tasks = options.BaseName+"-m-", maps
	}
	files, err := fs.List(ctx, dir)
	if err != nil {
		return fmt.Errorf("checking that the output is whole: %w", err)
	}
	part, present := regexp.MustCompile("^"+regexp.QuoteMeta(stem)+`\d+`), map[string]bool{}
	for _, file := range files {
		present[part.FindString(storage.Base(file.Path))] = true
	}
	for number := range tasks {
		if name := fmt.Sprintf("%s%05d", stem, number); !present[name] {
			lost := fmt.Errorf("the job's commit left out %s, which was deleted after its task had finished; run the job again", storage.Join(dir, name))
			return errors.Join(lost, fs.RemoveAll(ctx, storage.Join(dir, commit.SuccessFile)))
		}
	}
	return nil
}
