// Package storage reads and writes local files, HDFS and S3 behind one interface.
package storage

import (
	"context"
	"io"

	"github.com/howdah/howdah/formats"
)

// A FileSystem stores inputs and outputs. Paths are qualified as [formats.FileSystem] describes.
// Errors name the path, and match fs.ErrNotExist, fs.ErrExist or fs.ErrPermission where they apply.
type FileSystem interface {
	formats.FileSystem
	// Create makes a file and any missing parents, and fails if the file exists. The writer is
	// unbuffered, and the data is complete only when Close has returned nil.
	Create(ctx context.Context, path string) (io.WriteCloser, error)
	// MkdirAll makes a folder and any missing parents.
	MkdirAll(ctx context.Context, path string) error
	// Rename moves from to exactly the name to, atomically, replacing a file or an empty folder
	// of that name. The parent of to must exist. On S3 the error matches errors.ErrUnsupported.
	Rename(ctx context.Context, from, to string) error
	// Remove deletes a file or an empty folder.
	Remove(ctx context.Context, path string) error
	// RemoveAll deletes a file or a whole tree. A missing path is no error.
	RemoveAll(ctx context.Context, path string) error
}
