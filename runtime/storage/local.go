package storage

import (
	"context"
	"io"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/store"
)

// Local is this machine's file system. Its files count as having blocks of 128 MiB.
//
// Pipes, sockets and devices have no size and cannot be read twice, so Stat and Open refuse them.
// List shows them, and broken links, as files of one byte: a caller that passes over the name is
// not troubled, and one that wants the data cannot take it for empty and learns the fault from Open.
type Local struct{}

// Stat describes a file or folder, following symbolic links.
func (Local) Stat(ctx context.Context, path string) (formats.FileInfo, error) {
	return store.Local{}.Stat(ctx, path)
}

// List describes a folder's children, sorted by name.
func (Local) List(ctx context.Context, dir string) ([]formats.FileInfo, error) {
	return store.Local{}.List(ctx, dir)
}

// Blocks returns nothing: a local file is equally near to every task.
func (Local) Blocks(ctx context.Context, file formats.FileInfo) ([]formats.Block, error) {
	return store.Local{}.Blocks(ctx, file)
}

// Open reads a regular file from offset to its end.
func (Local) Open(ctx context.Context, path string, offset int64) (io.ReadCloser, error) {
	return store.Local{}.Open(ctx, path, offset)
}

// OpenFile opens a regular file, which was listed with the given size, for reads at any offset.
func (Local) OpenFile(ctx context.Context, path string, size int64) (formats.File, error) {
	return store.Local{}.OpenFile(ctx, path, size)
}

// Create makes a file and any missing parents, and fails if the file exists.
func (Local) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	return store.Local{}.Create(ctx, path)
}

// MkdirAll makes a folder and any missing parents.
func (Local) MkdirAll(ctx context.Context, path string) error {
	return store.Local{}.MkdirAll(ctx, path)
}

// Rename moves from to exactly the name to, replacing a file or an empty folder of that name.
func (Local) Rename(ctx context.Context, from, to string) error {
	return store.Local{}.Rename(ctx, from, to)
}

// Remove deletes a file or an empty folder.
func (Local) Remove(ctx context.Context, path string) error {
	return store.Local{}.Remove(ctx, path)
}

// RemoveAll deletes a file or a whole tree. It removes symbolic links, not what they point to.
func (Local) RemoveAll(ctx context.Context, path string) error {
	return store.Local{}.RemoveAll(ctx, path)
}
