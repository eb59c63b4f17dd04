// Package scratch keeps the local working folders of runs, and removes those of runs that were killed.
//
//	ROOT/howdah-UID/             one user's, closed to others
//	ROOT/howdah-UID/NAME-N.run   locked while the run lives, and lists the outputs that it watches
//	ROOT/howdah-UID/NAME-N/      the run's folder
//
// The lock file is made before the folder and removed after it, so no folder is ever without one.
package scratch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/machine/filelock"
)

const lockSuffix = ".run"

// Root returns the folder below which runs keep their staging files and spills.
func Root(settings formats.Settings) string { return setting.LocalDir.Or(os.TempDir()).Get(settings) }

// A Dir is one run's working folder. Keep it reachable until Remove: collecting it drops the lock.
type Dir struct {
	path string
	lock *os.File
}

// New makes a folder that only this user can enter, somewhere below root, which may be shared, as
// /tmp is. Its name starts with name.
func New(root, name string) (*Dir, error) {
	dir, err := newDir(root, name)
	if err != nil {
		return nil, fmt.Errorf("making a working folder in %s: %w", root, err)
	}
	return dir, nil
}

func newDir(root, name string) (*Dir, error) {
	home, err := userFolder(root)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(root, 0o777); err != nil {
		return nil, err
	}
	if err := os.Mkdir(home, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	if err := checkPrivate(home); err != nil {
		return nil, err
	}
	for {
		file, err := os.CreateTemp(home, name+"-*"+lockSuffix)
		if err != nil {
			return nil, err
		}
		dir, err := lock(file)
		if errors.Is(err, errTaken) { // A sweep came between making the file and locking it.
			continue
		} else if err != nil {
			return nil, errors.Join(err, os.Remove(file.Name()))
		}
		if err := os.Mkdir(dir.path, 0o700); err != nil {
			return nil, errors.Join(err, dir.Remove())
		}
		return dir, nil
	}
}

func userFolder(root string) (string, error) {
	return filepath.Abs(filepath.Join(root, "howdah-"+strconv.Itoa(os.Geteuid())))
}

// checkPrivate refuses a folder that another user could have prepared or could change.
func checkPrivate(home string) error {
	info, err := os.Lstat(home)
	switch {
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is a link or a file, not a folder: remove it, or use another temporary folder", home)
	case int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid():
		return fmt.Errorf("%s belongs to another user: have it removed, or use another temporary folder", home)
	case info.Mode().Perm()&0o077 != 0:
		return fmt.Errorf("%s is open to other users: remove it, or use another temporary folder", home)
	}
	return nil
}

var errTaken = errors.New("another process has the lock")

// lock makes the caller the owner of a lock file and its folder. On an error it closes the file.
func lock(file *os.File) (*Dir, error) {
	if err := filelock.Take(file, syscall.LOCK_EX); errors.Is(err, syscall.EWOULDBLOCK) || errors.Is(err, fs.ErrNotExist) {
		return nil, errTaken
	} else if err != nil {
		return nil, err
	}
	return &Dir{path: strings.TrimSuffix(file.Name(), lockSuffix), lock: file}, nil
}

// Path is absolute.
func (d *Dir) Path() string { return d.path }

// Remove deletes the folder, and leaves watched outputs alone. Calling it again does nothing.
func (d *Dir) Remove() error {
	if d.lock == nil {
		return nil
	}
	err := os.RemoveAll(d.path)
	if errors.Is(err, fs.ErrPermission) { // A job may leave read-only folders.
		_ = filepath.WalkDir(d.path, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = os.Chmod(path, 0o700)
			}
			return nil
		})
		err = os.RemoveAll(d.path)
	}
	if err == nil {
		err = os.Remove(d.lock.Name())
	}
	_ = d.lock.Close()
	d.lock = nil
	return err
}

// Sweep removes the folders of this user's dead runs below root, and their unfinished outputs
// (see [Dir.Watch]). It is safe beside live runs and other sweeps, and goes on after an error.
func Sweep(root string) error {
	home, err := userFolder(root)
	if err != nil {
		return err
	}
	if err := checkPrivate(home); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	entries, err := os.ReadDir(home)
	for _, entry := range entries {
		if entry.Type().IsRegular() && strings.HasSuffix(entry.Name(), lockSuffix) {
			err = errors.Join(err, removeIfDead(filepath.Join(home, entry.Name())))
		}
	}
	return err
}

func removeIfDead(lockPath string) error {
	file, err := os.OpenFile(lockPath, os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	dir, err := lock(file)
	if errors.Is(err, errTaken) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(dir.removeWatched(), dir.Remove())
}
