package streaming

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// copiedSize is the size up to which a side file is copied for each task.
const copiedSize = 256 << 10

// A folder is one task's own, so that the programs of a local run, like those in containers, cannot
// trip over each other's files.
type folder string

func (f folder) work() string      { return filepath.Join(string(f), "work") }
func (f folder) temporary() string { return filepath.Join(string(f), "tmp") }

// newFolder makes one beside the side files, and brings them in. Small ones are copied, so that a
// script can be run, as any file from a NodeManager can, and can import its neighbours.
func newFolder(sideFiles string) (f folder, err error) {
	path, err := os.MkdirTemp(filepath.Dir(sideFiles), "task-")
	if err != nil {
		return "", err
	}
	f = folder(path)
	entries, err := os.ReadDir(sideFiles)
	err = errors.Join(err, os.Mkdir(f.work(), 0o700), os.Mkdir(f.temporary(), 0o700))
	for i := 0; i < len(entries) && err == nil; i++ {
		from, to := filepath.Join(sideFiles, entries[i].Name()), filepath.Join(f.work(), entries[i].Name())
		if info, statErr := os.Stat(from); statErr == nil && info.Mode().IsRegular() && info.Size() <= copiedSize {
			err = copyExecutable(from, to)
		} else {
			err = os.Symlink(from, to)
		}
	}
	if err != nil {
		f.remove()
	}
	return f, err
}

func (f folder) remove() { _ = os.RemoveAll(string(f)) } // The job's or the container's folder goes later in any case.

// makeExecutable leaves the user's own file as it is, if path is a link to that.
func makeExecutable(path string) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	if info, err := os.Lstat(path); err != nil || info.Mode()&fs.ModeSymlink == 0 {
		return errors.Join(err, os.Chmod(path, 0o700))
	}
	return errors.Join(os.Remove(path), copyExecutable(target, path))
}

func copyExecutable(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	// A child that another task forked now would hold the file open for writing, and it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
