// Package sidefile brings a job's side files to the tasks that run on this machine.
package sidefile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/engine/scratch"
	"github.com/howdah/howdah/runtime/storage"
)

// A File appears under Name in each task's working folder.
type File struct {
	// Path is qualified, and may be local or not.
	Path string
	Name string
	// Archive says to unpack the file, by its suffix, into a folder called Name.
	Archive bool
}

// Place makes the folder dir, and puts the files there as a NodeManager would. Copies of
// remote files go beside dir.
func Place(ctx context.Context, fs formats.FileSystem, files []File, dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	for i, file := range files {
		source, target := file.Path, filepath.Join(dir, file.Name)
		err := os.MkdirAll(filepath.Dir(target), 0o700)
		if err == nil && !storage.IsLocal(source) {
			source = fmt.Sprintf("%s-%d-%s", dir, i, storage.Base(source))
			err = Download(ctx, fs, file.Path, source)
		}
		switch {
		case err != nil:
		case file.Archive:
			err = scratch.Unpack(source, target)
		default:
			err = os.Symlink(source, target)
		}
		if err != nil {
			return fmt.Errorf("side file %s: %w", file.Path, err)
		}
	}
	return nil
}

// Download copies a file to the local path to, in place of any that is there.
func Download(ctx context.Context, fs formats.FileSystem, from, to string) error {
	source, err := fs.Open(ctx, from, 0)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
