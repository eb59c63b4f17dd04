package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/howdah/howdah/runtime/internal/store"
)

// Folders tells what was set on a store's folders and must outlast their contents: an encryption
// zone, policies, ACLs, a quota, an owner or a mode.
type Folders interface {
	// MustFillFromInside reports whether files that were made beside dir would differ from those
	// made in it, or cannot be made at all. It fails if dir is missing or closed to the user.
	MustFillFromInside(ctx context.Context, dir string) (bool, error)
	// CanReplace reports whether dir has nothing of its own that replacement lacks.
	CanReplace(ctx context.Context, dir, replacement string) (bool, error)
	Close() error
}

// bareFolders are the [Folders] of a store in which nothing is set on them.
type bareFolders struct{}

func (bareFolders) MustFillFromInside(context.Context, string) (bool, error) { return false, nil }
func (bareFolders) CanReplace(context.Context, string, string) (bool, error) { return true, nil }
func (bareFolders) Close() error                                             { return nil }

func (t Target) openFolders() Folders {
	if t.OpenFolders == nil {
		return bareFolders{}
	}
	return t.OpenFolders()
}

const (
	// innerArea is the name of the runs' area if that is in the output.
	innerArea = ".howdah"
	// zoneTrash is where HDFS keeps what users delete from an encryption zone.
	zoneTrash = ".Trash"
)

func innerAreaOf(output string) string { return store.Join(output, innerArea) }

// isFixture recognises the children of an output that are no part of any job's result.
func isFixture(name string) bool {
	return name == innerArea || name == zoneTrash || strings.HasPrefix(name, innerArea+keptInfix)
}

// area returns where a new run works.
func (t Target) area(ctx context.Context) (string, error) {
	if t.Mode == Create || store.Dir(t.Path) == t.Path {
		return areaOf(t.Path), nil
	}
	folders := t.openFolders()
	defer func() { _ = folders.Close() }()
	inside, err := folders.MustFillFromInside(ctx, t.Path)
	if inside {
		return innerAreaOf(t.Path), err
	}
	return areaOf(t.Path), ignoreMissing(err)
}

// chooseArea is area, once dead runs in the other one have been seen to. Under [Create] it sees to both.
func (t Target) chooseArea(ctx context.Context) (string, error) {
	beside := areaOf(t.Path)
	if t.OpenFolders == nil && t.Mode != Create {
		return beside, nil
	}
	// The output may be in a dead run's journal, and must be back before it is judged.
	if err := recoverIfNeeded(ctx, t.FS, t.Path, beside); err != nil {
		return "", err
	}
	area, err := t.area(ctx)
	if err == nil && area == beside && t.OpenFolders != nil {
		err = recoverIfNeeded(ctx, t.FS, t.Path, innerAreaOf(t.Path))
	}
	return area, err
}

// recoverIfNeeded settles and sweeps what dead runs left in an area, and leaves no trace where there
// is none. One that is closed to the user is in the way only if it holds a swap.
func recoverIfNeeded(ctx context.Context, fsys store.FileSystem, output, area string) error {
	if found, err := exists(ctx, fsys, area); !found {
		return err
	}
	r, err := startRun(ctx, fsys, output, area)
	if err == nil {
		return r.end(ctx)
	}
	if errors.Is(err, fs.ErrPermission) && checkNoSwap(ctx, fsys, area) == nil {
		return nil
	}
	return err
}

func checkNoSwap(ctx context.Context, fsys store.FileSystem, area string) error {
	journals, err := listIfPresent(ctx, fsys, store.Join(area, swapDir))
	if len(journals) > 0 {
		return fmt.Errorf("another run is replacing it, in %s: try again", journals[0].Path)
	}
	return err
}

func (r *run) isInside() bool { return r.area == innerAreaOf(r.output) }

// checkOtherArea keeps two swaps apart whose runs chose different areas, as when the output's
// policy changed between their starts. Each takes its own lock first, so at most one passes.
func (r *run) checkOtherArea(ctx context.Context) error {
	if r.isInside() {
		return checkNoSwap(ctx, r.fs, areaOf(r.output))
	}
	return checkNoSwap(ctx, r.fs, innerAreaOf(r.output))
}

// keptStem starts the path of a folder that is kept. Nothing can be renamed out of an encryption
// zone, so a run that works in the output keeps there too.
func (r *run) keptStem() string {
	if r.isInside() {
		return r.area
	}
	return r.output
}
