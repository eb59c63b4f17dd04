package main

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/howdah/howdah/runtime/job"
	"github.com/howdah/howdah/runtime/storage"
)

// packFolders turns each local folder among a spec's side files into an archive. It returns the
// temporary folder that holds those, if there are any.
func packFolders(spec *job.Spec) (packed string, err error) {
	var files []string
	for i, given := range spec.Files {
		dir, name, _ := strings.Cut(given, "#")
		dir, _ = storage.Qualify(dir, nil) // The job reports a path that is wrong.
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			files = append(files, given)
			continue
		}
		if packed == "" {
			if packed, err = os.MkdirTemp("", "howdah-folders-"); err != nil {
				return "", err
			}
		}
		archive := filepath.Join(packed, fmt.Sprintf("%d.tar", i))
		if err := writeTar(archive, dir); err != nil {
			return packed, fmt.Errorf("side file %s: %w", given, err)
		}
		spec.Archives = append(spec.Archives, "file://"+archive+"#"+cmp.Or(name, filepath.Base(dir)))
	}
	spec.Files = files
	return packed, nil
}

func writeTar(path, dir string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(file)
	return errors.Join(archive.AddFS(followingLinks{os.DirFS(dir)}), archive.Close(), file.Close())
}

// followingLinks shows a link as what it leads to, which may not be on the nodes.
type followingLinks struct{ fs.FS }

func (f followingLinks) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(f.FS, name)
	for i := 0; i < len(entries) && err == nil; i++ {
		var info fs.FileInfo
		info, err = fs.Stat(f.FS, filepath.Join(name, entries[i].Name()))
		entries[i] = fs.FileInfoToDirEntry(info)
	}
	if err != nil {
		return nil, err
	}
	return entries, nil
}
