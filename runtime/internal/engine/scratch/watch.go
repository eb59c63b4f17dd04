package scratch

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/howdah/howdah/runtime/internal/store/commit"
)

// Watch notes a local output folder that this run made and is writing _temporary into. If the run
// dies before the job has committed, [Sweep] removes the folder, so that the job can be run again.
//
// The proof that the folder is still this run's is a marker in _temporary, which goes when the job
// commits or aborts, or when anybody replaces the folder.
func (d *Dir) Watch(outputDir string) error {
	outputDir, err := filepath.Abs(outputDir)
	if err != nil {
		return err
	}
	if _, err := d.lock.WriteString(outputDir + "\x00"); err != nil {
		return err
	}
	marker := d.marker(outputDir)
	if err := os.MkdirAll(filepath.Dir(marker), 0o777); err != nil {
		return err
	}
	return os.WriteFile(marker, nil, 0o666)
}

func (d *Dir) marker(outputDir string) string {
	return filepath.Join(outputDir, commit.TemporaryDir, "_"+filepath.Base(d.path))
}

func (d *Dir) removeWatched() error {
	list, err := io.ReadAll(d.lock)
	outputs := strings.Split(string(list), "\x00")
	for _, output := range outputs[:len(outputs)-1] {
		_, markerErr := os.Lstat(d.marker(output))
		_, successErr := os.Lstat(filepath.Join(output, commit.SuccessFile))
		if markerErr == nil && errors.Is(successErr, fs.ErrNotExist) {
			err = errors.Join(err, removeUnfinished(output, d.marker(output)))
		}
	}
	return err
}

// taskFile matches part-r-00000, part-00000, errors-m-00012.gz and the like.
var taskFile = regexp.MustCompile(`(^part|-[mr])-\d{5,}(\.|$)`)

// removeUnfinished deletes _temporary and the files that an interrupted job commit had moved out of
// it. Anything else was put there by somebody since, and keeps the folder. The marker goes last.
func removeUnfinished(output, marker string) error {
	temporary := filepath.Dir(marker)
	var folders []string
	err := filepath.WalkDir(output, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == marker:
			return err
		case filepath.Dir(path) == temporary:
			if err := os.RemoveAll(path); err != nil || !entry.IsDir() {
				return err
			}
			return fs.SkipDir
		case entry.IsDir():
			folders = append(folders, path)
		case entry.Type().IsRegular() && taskFile.MatchString(entry.Name()):
			return os.Remove(path)
		}
		return nil
	})
	if err != nil {
		return err
	}
	err = os.Remove(marker)
	for _, folder := range slices.Backward(folders) {
		_ = os.Remove(folder) // Only the empty ones go.
	}
	return err
}
