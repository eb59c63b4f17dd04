package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/howdah/howdah/runtime/internal/store"
)

var (
	errIsFile  = errors.New("it is a file, and a job writes a folder: remove the file or choose another name")
	errHome    = errors.New("it is or holds a home folder, and will not be replaced: name a folder for the output alone")
	errWorking = errors.New("it is or holds the working folder, and will not be replaced: name a folder for the output alone")
)

func checkReplaceable(ctx context.Context, fsys store.FileSystem, output string) error {
	switch info, err := fsys.Stat(ctx, output); {
	case err != nil:
		return ignoreMissing(err)
	case !info.IsDir:
		return errIsFile
	}
	return checkUnclaimed(ctx, fsys, output)
}

// checkSwap refuses, before any work, a swap that cannot be done or is surely a slip.
func (t Target) checkSwap() error {
	if t.Homes != "" && (store.Holds(t.Path, t.Homes) || store.Dir(t.Path) == t.Homes) {
		return errHome
	}
	if !store.IsLocal(t.Path) {
		return nil
	}
	info, err := os.Stat(t.Path)
	if err != nil {
		return ignoreMissing(err)
	}
	parent, err := os.Stat(filepath.Dir(t.Path))
	if err != nil {
		return err
	}
	if home, err := os.UserHomeDir(); err == nil && holds(info, home) || holds(info, ownersHome(info)) {
		return errHome
	}
	if t.Mode == Overwrite && holdsWorkingFolder(t.Path) {
		return errWorking
	}
	if info.Sys().(*syscall.Stat_t).Dev != parent.Sys().(*syscall.Stat_t).Dev {
		return errors.New("it is a mount point, so it cannot be replaced by renaming: name a folder inside it")
	}
	return nil
}

func holdsWorkingFolder(output string) bool {
	if !store.IsLocal(output) {
		return false
	}
	info, statErr := os.Stat(output)
	working, err := os.Getwd()
	return statErr == nil && err == nil && holds(info, working)
}

// checkWorkingFolder lets a job replace its folders within the working folder, but take nothing
// else out of it. Only the moves show which of the two it is.
func (r *run) checkWorkingFolder(ctx context.Context, moves plan) error {
	if !holdsWorkingFolder(r.output) {
		return nil
	}
	a := newAudit(r.fs)
	a.marked = true // What passes only thanks to this is kept, not deleted.
	for _, m := range moves {
		if m.Inward {
			continue
		}
		if foreign, err := a.findForeignAt(ctx, store.Join(r.output, m.InOutput), m.InOutput); err != nil {
			return err
		} else if foreign != "" {
			return fmt.Errorf("it is or holds the working folder, and would lose files that no job wrote%s: name a folder for the output alone", suchAs(foreign))
		}
	}
	return nil
}

// ownersHome returns "" if the system's list of users does not say.
func ownersHome(info fs.FileInfo) string {
	owner, err := user.LookupId(strconv.Itoa(int(info.Sys().(*syscall.Stat_t).Uid)))
	if err != nil {
		return ""
	}
	return owner.HomeDir
}

// holds reports whether path is dir or lies below it.
func holds(dir fs.FileInfo, path string) bool {
	path, err := filepath.EvalSymlinks(path)
	for ; err == nil && path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(dir, info) {
			return true
		}
	}
	return false
}

// explainExists recommends --overwrite only for a job's output.
func (t Target) explainExists(ctx context.Context) error {
	a := newAudit(t.FS)
	a.sparesFixtures = t.OpenFolders != nil
	info, err := t.FS.Stat(ctx, t.Path)
	if err != nil {
		return errExists
	}
	switch foreign, err := a.findForeign(ctx, info, "."); {
	case err == nil && foreign != "":
		return existsError("it already exists, and holds files that no job wrote" + suchAs(foreign) + ": name a new folder")
	case err == nil && (a.marked || len(a.stems) > 0):
		return existsError("it already exists: add --overwrite to replace it, or name another folder")
	}
	return errExists
}
