package commit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/store"
)

// An incomplete is the note of a publication that lost an upload after it had begun. It keeps a run
// that replaces other folders from writing _SUCCESS over the mix, and is stored as JSON.
type incomplete struct {
	Mode Mode `json:"mode"`
	// Folders are relative to the output.
	Folders []string `json:"folders"`
}

func incompletePath(output string) string { return store.Join(output, TemporaryDir, "incomplete") }

// remedy never advises --overwrite for a job that was to spare other folders.
func (i incomplete) remedy() string {
	if i.Mode == ReplaceFolders {
		return "run that job again with --replace-folders"
	}
	return "run that job again with --overwrite"
}

// dataFolders returns, in order, the folders of those files that a reader would take for data.
func dataFolders(files []heldFile) []string {
	folders := map[string]bool{}
	for _, file := range files {
		if !isHidden(file.Name) && !isHidden(path.Base(file.Name)) {
			folders[path.Dir(file.Name)] = true
		}
	}
	return slices.Sorted(maps.Keys(folders))
}

// giveUp ends a publication that cannot be finished.
func (j *journal) giveUp(ctx context.Context, cause error) error {
	touched := slices.Clone(j.Files)
	for stale := range j.Stale {
		touched = append(touched, heldFile{Name: strings.TrimPrefix(stale, j.output+"/")})
	}
	note := incomplete{Mode: j.Mode, Folders: dataFolders(touched)}
	if err := j.hold(ctx); err != nil {
		return err
	}
	if _, err := writeJSON(ctx, j.objects, incompletePath(j.output), note, store.PutOptions{}); err != nil {
		return errors.Join(cause, err)
	}
	return errors.Join(fmt.Errorf("%w; %w: %s", cause, errCannotFinish, note.remedy()), j.delete(ctx, journalPath(j.output)),
		clearRun(ctx, j.objects, j.runDir(j.Run)))
}

// checkIncomplete returns the note, if the files replace all its folders. Without one, the error matches fs.ErrNotExist.
func (j *journal) checkIncomplete(ctx context.Context, files []heldFile) (formats.FileInfo, error) {
	var note incomplete
	info, err := j.objects.Stat(ctx, incompletePath(j.output))
	if err == nil {
		err = readJSON(ctx, j.objects, info.Path, &note)
	}
	replaced := dataFolders(files)
	for _, folder := range note.Folders {
		if _, found := slices.BinarySearch(replaced, folder); !found {
			return info, fmt.Errorf("an earlier job left %q incomplete: first %s, or mend its folders yourself and delete %s",
				store.Join(j.output, folder), note.remedy(), info.Path)
		}
	}
	return info, err
}
