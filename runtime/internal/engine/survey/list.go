package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/internal/store/commit"
	"github.com/howdah/howdah/runtime/internal/store/s3"
	"github.com/howdah/howdah/runtime/internal/store/viewfs"
)

// List finds the files that each qualified pattern names, but for those that lie outside the query's
// bounds. It leaves out the job's own output, unless a pattern starts within that, and refuses the
// files of a table that has a log of its own.
func (s Surveyor) List(ctx context.Context, patterns []string) ([][]File, error) {
	raw, err := setting.RawTableFiles.Get(s.In.Settings)
	if err != nil {
		return nil, err
	}
	tables, mounts := newTableFinder(s.In.FS), viewfs.NewMounts(s.In.Settings, s.In.FS)
	all := make([][]File, len(patterns))
	for i, pattern := range patterns {
		view := &inputView{FileSystem: s.In.FS, tables: tables, mounts: mounts}
		if !store.IsLocal(pattern) && store.SchemeOf(pattern) != "hdfs" { // A NameNode's calls take turns.
			view.FileSystem = newAheadLister(s.In.FS)
		}
		if output := s3.Canonical(withoutLinks(s.Output)); s.Output != "" && !commit.BelongsTo(output, view.realPath(ctx, pattern)) {
			view.hidden = output
		}
		all[i], err = s.listWithinBounds(ctx, view, pattern)
		if errors.Is(err, fs.ErrNotExist) && view.hasHidden {
			return nil, fmt.Errorf("%w, apart from the job's own output", err)
		}
		if !raw && !s.IsIntermediate && !errors.Is(err, fs.ErrNotExist) {
			folders := foldersOf(all[i])
			if err != nil && view.lastListed != "" { // A table's folders may be what it stumbled on.
				folders = []string{view.lastListed}
			}
			err = cmp.Or(tables.refuse(ctx, pattern, folders), err)
		}
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (s Surveyor) listWithinBounds(ctx context.Context, view formats.FileSystem, pattern string) (files []File, err error) {
	pruner, err := s.Query.Pruner(formats.Input{FS: view, Settings: s.In.Settings}, pattern)
	if err != nil {
		return nil, err
	}
	listed, err := formats.List(ctx, pruner, s.In.Settings, []string{pattern})
	for _, info := range listed {
		if !pruner.Skips(info.Path) {
			files = append(files, File{FileInfo: info, Surveyor: s, Folders: max(0, pruner.Folders(info.Path))})
		}
	}
	return files, err
}

func foldersOf(files []File) (folders []string) {
	for _, file := range files {
		folders = append(folders, store.Dir(file.Path))
	}
	return slices.Compact(folders)
}

// withoutLinks resolves the symbolic links in as much of a local path as exists.
func withoutLinks(path string) string {
	if !store.IsLocal(path) || store.Dir(path) == path {
		return path
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return store.Join(withoutLinks(store.Dir(path)), store.Base(path))
}

// An inputView is a file system as one pattern sees it. It is not for concurrent use.
type inputView struct {
	formats.FileSystem
	// hidden is an output, or empty. hasHidden says that something of it has been left out.
	hidden    string
	hasHidden bool
	mounts    *viewfs.Mounts
	// tables learns from each listing.
	tables     *tableFinder
	lastListed string
}

// realPath returns the form in which an output is named. A path that leads nowhere stays as it is.
func (v *inputView) realPath(ctx context.Context, path string) string {
	if resolved, err := v.mounts.Resolve(ctx, path); err == nil {
		path = resolved
	}
	return s3.Canonical(withoutLinks(path))
}

func (v *inputView) isHidden(ctx context.Context, file formats.FileInfo) bool {
	return v.hidden != "" && file.IsDir && commit.BelongsTo(v.hidden, v.realPath(ctx, file.Path))
}

func (v *inputView) Stat(ctx context.Context, path string) (formats.FileInfo, error) {
	file, err := v.FileSystem.Stat(ctx, path)
	if err == nil && v.isHidden(ctx, file) {
		v.hasHidden = true
		return formats.FileInfo{}, &fs.PathError{Op: "stat", Path: path, Err: fs.ErrNotExist}
	}
	return file, err
}

func (v *inputView) List(ctx context.Context, dir string) ([]formats.FileInfo, error) {
	children, err := v.FileSystem.List(ctx, dir)
	if err != nil {
		return nil, err
	}
	v.lastListed = dir
	v.tables.learn(dir, children)
	shown := slices.DeleteFunc(children, func(child formats.FileInfo) bool { return v.isHidden(ctx, child) })
	v.hasHidden = v.hasHidden || len(shown) < len(children)
	return shown, nil
}
