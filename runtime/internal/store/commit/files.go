package commit

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/store"
)

// cleanupContext outlives ctx, whose end is the usual reason for cleaning up.
func cleanupContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 5*time.Minute)
}

func exists(ctx context.Context, fsys store.FileSystem, path string) (bool, error) {
	if isIrregular(path) { // Stat takes a broken link for missing, and refuses a pipe.
		return true, nil
	}
	_, err := fsys.Stat(ctx, path)
	return err == nil, ignoreMissing(err)
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// listIfPresent takes a missing folder for an empty one.
func listIfPresent(ctx context.Context, fsys store.FileSystem, dir string) ([]formats.FileInfo, error) {
	children, err := fsys.List(ctx, dir)
	return children, ignoreMissing(err)
}

func removeIfEmpty(ctx context.Context, fsys store.FileSystem, dir string) {
	_ = fsys.Remove(ctx, dir) // Refusing is how Remove says that the folder is in use or gone.
}

var errNoLocks = errors.New("only local files can be locked")

// lockFile takes a lock that lasts until the file is closed or the process dies. The error matches
// syscall.EWOULDBLOCK if a live process is in the way. kind is syscall.LOCK_EX or LOCK_SH.
func lockFile(path string, kind int) (*os.File, error) {
	if !store.IsLocal(path) {
		return nil, errNoLocks
	}
	access := os.O_RDONLY
	if kind == syscall.LOCK_EX {
		access = os.O_RDWR // NFS insists.
	}
	file, err := os.OpenFile(path, access, 0)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), kind|syscall.LOCK_NB); err != nil {
		unlock(file)
		return nil, err
	}
	return file, nil
}

// unlock takes nil too.
func unlock(file *os.File) { _ = file.Close() }
