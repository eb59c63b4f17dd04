package commit

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/store"
)

// plan works out what publishing the files takes, finds all that could stop it, and saves that.
func (j *journal) plan(ctx context.Context, files []heldFile) error {
	listed, err := j.listReplaced(ctx, files)
	if err != nil {
		return err
	}
	runs := runsIn(j.output, listed)
	ours, found := leaseAmong(runs[j.Run])
	if !found {
		return errNoLease
	}
	if j.Mode != ReplaceFolders {
		j.working = runs[j.Run]
	} else if note, err := j.checkIncomplete(ctx, files); err == nil {
		listed = append(listed, note)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	isNew := map[string]bool{}
	for _, file := range files {
		isNew[file.Name] = true
	}
	var replaced []formats.FileInfo
	stale := map[string]string{}
	for _, object := range listed {
		name := j.nameOf(object)
		if name == "" || strings.HasPrefix(name, TemporaryDir+"/"+runPrefix) || object.Path == journalPath(j.output) || name == TemporaryDir+"/" {
			continue
		} else if j.Mode == Create {
			return existsError("another job has written there since this one began")
		}
		if name == SuccessFile {
			j.HadSuccess = true
		} else if !isNew[name] {
			stale[object.Path] = object.Version
		}
		if !object.IsDir && !strings.HasPrefix(name, TemporaryDir+"/") {
			replaced = append(replaced, object)
		}
	}
	if len(replaced) > 0 {
		if err := holding(ctx, j, files, j.checkHeld); err != nil {
			return err
		}
		if err := j.keepIfForeign(ctx, replaced); err != nil {
			return err
		}
	}
	for id, objects := range runs {
		if theirs, _ := leaseAmong(objects); j.Mode == Overwrite && id != j.Run && !theirs.ModTime.After(ours.ModTime) {
			j.Superseded = append(j.Superseded, id)
		}
	}
	j.IsPlanned, j.Files, j.Stale = true, files, stale
	if err := j.save(ctx); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return errJournalTaken
}

func (j *journal) nameOf(object formats.FileInfo) string {
	return strings.TrimPrefix(object.Path, j.output+"/")
}

func leaseAmong(objects []formats.FileInfo) (formats.FileInfo, bool) {
	for _, object := range objects {
		if store.Base(object.Path) == leaseFile {
			return object, true
		}
	}
	return formats.FileInfo{}, false
}

func (j *journal) checkHeld(ctx context.Context, file heldFile) error {
	if file.Source == "" {
		return j.objects.CheckUpload(ctx, file.Upload)
	}
	_, err := j.objects.Tag(ctx, file.Source)
	return err
}

// listReplaced returns, in order, the objects whose place the files take, and the run's lease. Under
// ReplaceFolders it lists only the folders that the files are in.
func (j *journal) listReplaced(ctx context.Context, files []heldFile) ([]formats.FileInfo, error) {
	if j.Mode != ReplaceFolders {
		return j.objects.Objects(ctx, j.output)
	}
	isNew := map[string]bool{SuccessFile: true, path.Join(TemporaryDir, j.Run, leaseFile): true}
	hasData := map[string]bool{".": false, BadRecordsDir: true, path.Join(TemporaryDir, j.Run): false}
	for _, file := range files {
		dir := path.Dir(file.Name)
		isNew[file.Name], hasData[dir] = true, hasData[dir] || !isHidden(path.Base(file.Name))
	}
	var mutex sync.Mutex
	var replaced []formats.FileInfo
	err := holding(ctx, j, slices.Collect(maps.Keys(hasData)), func(ctx context.Context, dir string) error {
		children, err := listIfPresent(ctx, j.objects, store.Join(j.output, dir))
		mutex.Lock()
		defer mutex.Unlock()
		for _, child := range children {
			switch name, base := j.nameOf(child), store.Base(child.Path); {
			case child.IsDir && isNew[name]:
				return errors.New("the job wrote a file where the output has the folder " + name)
			case child.IsDir:
			case isNew[name], hasData[dir] && (!isHidden(base) || isChecksum(base)):
				replaced = append(replaced, child)
			}
		}
		return err
	})
	slices.SortFunc(replaced, func(a, b formats.FileInfo) int { return strings.Compare(a.Path, b.Path) })
	return replaced, err
}

// keepIfForeign copies all that will be replaced to a folder beside the output, if any of it is not a job's.
func (j *journal) keepIfForeign(ctx context.Context, replaced []formats.FileInfo) error {
	a := newAudit(j.objects)
	a.marked = j.HadSuccess
	first := slices.IndexFunc(replaced, func(object formats.FileInfo) bool {
		foreign, _ := a.findForeign(ctx, object, j.nameOf(object)) // Judging a file takes no request.
		return foreign != ""
	})
	if first < 0 {
		return nil
	}
	kept, err := freeKeptPath(ctx, j.objects, j.output)
	if err == nil {
		err = holding(ctx, j, replaced, func(ctx context.Context, object formats.FileInfo) error {
			return j.objects.Copy(ctx, object.Path, kept+"/"+j.nameOf(object))
		})
	}
	example := suchAs(j.nameOf(replaced[first]))
	if err != nil {
		return describe(err, "it holds files that no job wrote"+example+", and they cannot be kept in", kept)
	}
	warn.Printf(ctx, "%s held files that no job wrote%s, so what was replaced is kept in %s", j.output, example, kept)
	return nil
}
