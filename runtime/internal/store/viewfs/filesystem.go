package viewfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/store"
)

// A FileSystem is a storage.FileSystem for paths of the form viewfs://table/name. It is safe for concurrent use.
type FileSystem struct {
	*Mounts
	stores store.FileSystem
}

// New returns the views of settings. Stores takes the paths that their links lead to.
func New(settings formats.Settings, stores store.FileSystem) store.FileSystem {
	return &FileSystem{NewMounts(settings, stores), stores}
}

// Stat describes a file or folder.
func (f *FileSystem) Stat(ctx context.Context, path string) (formats.FileInfo, error) {
	_, p, err := f.locate(ctx, path)
	if err != nil || p.isVirtual {
		return formats.FileInfo{Path: path, IsDir: true}, err
	}
	info, err := f.stores.Stat(ctx, p.real)
	info.Path = path
	return info, err
}

// List describes a folder's children, sorted by name. Above the mount points they are those of the
// table and of the fallback. A link whose target does not exist is left out, with a warning.
func (f *FileSystem) List(ctx context.Context, dir string) (children []formats.FileInfo, err error) {
	t, p, err := f.locate(ctx, dir)
	if err == nil && p.real != "" {
		children, err = f.stores.List(ctx, p.real)
		if p.isVirtual && errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	}
	if err != nil {
		return nil, err
	}
	for i := range children {
		children[i].Path = store.Join(dir, store.Base(children[i].Path))
	}
	if !p.isVirtual {
		return children, nil
	}
	_, name := store.SplitRoot(dir)
	return f.withMounted(ctx, dir, children, t.folders[name])
}

// withMounted puts the children that the table names in the place of the fallback's.
func (f *FileSystem) withMounted(ctx context.Context, dir string, children []formats.FileInfo, names []string) ([]formats.FileInfo, error) {
	byPath := map[string]formats.FileInfo{}
	for _, child := range children {
		byPath[child.Path] = child
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		child, err := f.Stat(ctx, store.Join(dir, name))
		if byPath[child.Path] = child; errors.Is(err, fs.ErrNotExist) {
			delete(byPath, child.Path)
			target, _ := f.Resolve(ctx, child.Path)
			warn.Printf(ctx, "passed over %s, which the mount table links to %s: that does not exist", child.Path, target)
		} else if err != nil {
			return nil, err
		}
	}
	return slices.SortedFunc(maps.Values(byPath), func(a, b formats.FileInfo) int { return strings.Compare(a.Path, b.Path) }), nil
}

// Blocks says where a file is stored.
func (f *FileSystem) Blocks(ctx context.Context, file formats.FileInfo) (_ []formats.Block, err error) {
	if file.Path, err = f.Resolve(ctx, file.Path); err != nil {
		return nil, err
	}
	return f.stores.Blocks(ctx, file)
}

// Open reads a file from offset to its end.
func (f *FileSystem) Open(ctx context.Context, path string, offset int64) (io.ReadCloser, error) {
	target, err := f.Resolve(ctx, path)
	if err != nil {
		return nil, err
	}
	return f.stores.Open(store.Redirect(ctx, path, target), target, offset)
}

// OpenFile implements [formats.RandomAccessFS].
func (f *FileSystem) OpenFile(ctx context.Context, path string, size int64) (formats.File, error) {
	target, err := f.Resolve(ctx, path)
	if err != nil {
		return nil, err
	}
	return formats.OpenFile(store.Redirect(ctx, path, target), f.stores, target, size)
}

// Create makes a file and any missing parents.
func (f *FileSystem) Create(ctx context.Context, path string) (_ io.WriteCloser, err error) {
	if path, err = f.ResolveTree(ctx, path); err != nil {
		return nil, err
	}
	return f.stores.Create(ctx, path)
}

// MkdirAll makes a folder and any missing parents.
func (f *FileSystem) MkdirAll(ctx context.Context, path string) error {
	_, p, err := f.locate(ctx, path)
	if err != nil || p.isVirtual {
		return err
	}
	return f.stores.MkdirAll(ctx, p.real)
}

// Rename moves from to exactly the name to, which must lead to the same file system.
func (f *FileSystem) Rename(ctx context.Context, from, to string) (err error) {
	if from, err = f.movable(ctx, from); err != nil {
		return err
	}
	if to, err = f.movable(ctx, to); err != nil {
		return err
	}
	return f.stores.Rename(ctx, from, to)
}

// Remove deletes a file or an empty folder.
func (f *FileSystem) Remove(ctx context.Context, path string) (err error) {
	if path, err = f.movable(ctx, path); err != nil {
		return err
	}
	return f.stores.Remove(ctx, path)
}

// RemoveAll deletes a file or a whole tree. A missing path is no error.
func (f *FileSystem) RemoveAll(ctx context.Context, path string) error {
	path, err := f.movable(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return f.stores.RemoveAll(ctx, path)
}

// movable resolves a path that may be deleted or renamed.
func (f *FileSystem) movable(ctx context.Context, path string) (string, error) {
	_, p, err := f.locate(ctx, path)
	if err == nil && (p.isMountPoint || p.isAbove) {
		return "", fmt.Errorf("%s is part of the mount table, and cannot be deleted or renamed: %w", path, fs.ErrPermission)
	}
	return p.real, err
}
