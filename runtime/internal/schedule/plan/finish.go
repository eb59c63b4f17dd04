package plan

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/engine/sidefile"
	"github.com/howdah/howdah/runtime/internal/engine/task"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/internal/store/commit"
	"github.com/howdah/howdah/runtime/storage"
)

// Finish implements [eval.Stage].
func (s *step) Finish(ctx context.Context, status eval.Status) error {
	if s.plan.published = status.Published; status.Published {
		return nil
	}
	committed, err := s.committed(ctx)
	if err == nil {
		err = s.checkParts(ctx, committed)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", status.ID, err)
	}
	if err := s.dropEmptyParts(ctx, committed); err != nil {
		warn.Printf(ctx, "cannot delete the empty part files beside the output's folders: %v", err)
	}
	if status.Counters[task.DamagedGroup][task.DamagedCounter] > 0 {
		if err := s.warnOfDamage(ctx, committed); err != nil {
			warn.Printf(ctx, "damaged files were skipped, and their names cannot be read: %v", err)
		}
	}
	if err := s.gatherProfiles(ctx, committed); err != nil {
		warn.Printf(ctx, "cannot gather the profiles: %v", err)
	}
	s.judgeReducer(ctx, status)
	if s.isLast {
		s.count(status)
		return nil
	}
	// The record stands even if the limit is passed, for a run that resumes with a higher one.
	err = errors.Join(s.saveRecord(ctx, status), s.checkSkipped(status))
	s.count(status)
	return err
}

// committed returns a file system in which the step's output can be seen, even if its store holds that back.
func (s *step) committed(ctx context.Context) (store.FileSystem, error) {
	if !s.isLast {
		return s.plan.FS, nil
	}
	return commit.FilesOf(ctx, s.plan.destination, s.plan.FS)
}

// checkParts makes sure that a step which has succeeded left a part file for each task, and
// otherwise takes back its _SUCCESS. Hadoop's committer moves whatever it finds, so it does not
// notice if somebody has deleted a task's committed folder. The tasks themselves notice only the
// deletion of them all.
func (s *step) checkParts(ctx context.Context, committed store.FileSystem) error {
	settings, dir := s.conf.Settings(), s.output()
	if lazy, err := setting.LazyOutput.Get(settings); err != nil || lazy || !s.hasParts {
		return err
	}
	stem, tasks := task.PartStem(settings, s.reducers == 0), s.reducers
	if tasks == 0 {
		tasks = s.maps
	}
	files, err := committed.List(ctx, dir)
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
			return errors.Join(lost, committed.RemoveAll(ctx, storage.Join(dir, commit.SuccessFile)))
		}
	}
	return nil
}

// dropEmptyParts deletes those of a table whose rows went to folders. Beside such files, DuckDB and
// pyarrow would not take the folders' names for columns.
func (s *step) dropEmptyParts(ctx context.Context, committed store.FileSystem) error {
	if s.emptyPart == nil {
		return nil
	}
	files, err := committed.List(ctx, s.output())
	files = slices.DeleteFunc(files, func(f formats.FileInfo) bool { return strings.HasPrefix(storage.Base(f.Path), "_") })
	if err != nil || !slices.ContainsFunc(files, func(f formats.FileInfo) bool { return f.IsDir }) {
		return err
	}
	for _, file := range files {
		if file.IsDir || file.Size != int64(s.emptyPart.Len()) {
			continue
		}
		isEmpty, err := commit.HasContent(ctx, committed, file.Path, s.emptyPart.Bytes())
		if isEmpty {
			err = committed.RemoveAll(ctx, file.Path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// warnOfDamage names the files that the step's tasks skipped.
func (s *step) warnOfDamage(ctx context.Context, committed store.FileSystem) error {
	return eachFile(ctx, committed, storage.Join(s.output(), commit.BadRecordsDir), func(path string) error {
		if !strings.HasPrefix(storage.Base(path), task.DamagedPrefix(s.number)) {
			return nil
		}
		list, err := committed.Open(ctx, path, 0)
		if err != nil {
			return err
		}
		defer list.Close()
		for lines := json.NewDecoder(list); lines.More(); {
			var damaged task.DamagedFile
			if err := lines.Decode(&damaged); err != nil {
				return err
			}
			warn.Printf(ctx, "%s", damaged)
		}
		return nil
	})
}

// gatherProfiles takes them out of the step's output.
func (s *step) gatherProfiles(ctx context.Context, committed store.FileSystem) error {
	p, dir := s.plan, storage.Join(s.output(), task.ProfileDir)
	if p.ProfileDir == "" {
		return nil
	}
	err := eachFile(ctx, committed, dir, func(path string) error {
		return sidefile.Download(ctx, committed, path, filepath.Join(p.ProfileDir, storage.Base(path)))
	})
	return errors.Join(err, committed.RemoveAll(ctx, dir))
}

// count adds the step's records to the plan's.
func (s *step) count(status eval.Status) {
	s.plan.skipped += skippedBy(status)
	s.plan.hasRead = s.plan.hasRead || status.Counters[protocol.TaskCounterGroup]["MAP_INPUT_RECORDS"] > 0
}

func skippedBy(status eval.Status) int64 {
	return status.Counters[protocol.TaskCounterGroup]["MAP_SKIPPED_RECORDS"]
}

// checkSkipped holds steps that ran together, and so could not count each other's bad records, to the one limit.
func (s *step) checkSkipped(status eval.Status) error {
	limit, err := setting.MaxBadRecords.Get(s.conf.Settings())
	if total := s.plan.skipped + skippedBy(status); err == nil && skippedBy(status) > 0 && total > limit {
		return fmt.Errorf("the steps have skipped %d records, more than the %d bad records that --skip-bad-records allows", total, limit)
	}
	return err
}

func eachFile(ctx context.Context, fsys formats.FileSystem, dir string, visit func(path string) error) error {
	files, err := fsys.List(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for i := 0; i < len(files) && err == nil; i++ {
		err = visit(files[i].Path)
	}
	return err
}
