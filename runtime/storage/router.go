package storage

import (
	"context"
	"fmt"
	"io"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/store/hdfs"
)

// Storage is the [FileSystem] of every qualified path, local or on any HDFS. It logs in and
// connects when an HDFS path is first used, so local work pays for neither.
type Storage struct {
	hdfs *hdfs.FileSystem
}

var _ FileSystem = (*Storage)(nil)

// New returns a Storage that finds and logs in to HDFS as settings say. The caller must close it.
func New(settings formats.Settings) (*Storage, error) {
	return &Storage{hdfs: hdfs.New(settings)}, nil
}

// Close ends all connections. HDFS files that are still open fail from then on.
func (s *Storage) Close() error { return s.hdfs.Close() }

func (s *Storage) of(path string) FileSystem {
	if IsLocal(path) {
		return Local{}
	}
	return s.hdfs
}

// Stat describes a file or folder, following symbolic links.
func (s *Storage) Stat(ctx context.Context, path string) (formats.FileInfo, error) {
	return s.of(path).Stat(ctx, path)
}

// List describes a folder's children, sorted by name.
func (s *Storage) List(ctx context.Context, dir string) ([]formats.FileInfo, error) {
	return s.of(dir).List(ctx, dir)
}

// Blocks says where a file is stored, in order of offset. A local file has no blocks.
func (s *Storage) Blocks(ctx context.Context, file formats.FileInfo) ([]formats.Block, error) {
	return s.of(file.Path).Blocks(ctx, file)
}

// Open reads a file from offset to its end. On HDFS, ctx governs the reads too.
func (s *Storage) Open(ctx context.Context, path string, offset int64) (io.ReadCloser, error) {
	return s.of(path).Open(ctx, path, offset)
}

// OpenFile opens a file, which was listed with the given size, for reads at any offset.
func (s *Storage) OpenFile(ctx context.Context, path string, size int64) (formats.File, error) {
	return formats.OpenFile(ctx, s.of(path), path, size)
}

// Create makes a file and any missing parents, and fails if the file exists. On HDFS, ctx governs
// the writes and Close too.
func (s *Storage) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	return s.of(path).Create(ctx, path)
}

// MkdirAll makes a folder and any missing parents.
func (s *Storage) MkdirAll(ctx context.Context, path string) error {
	return s.of(path).MkdirAll(ctx, path)
}

// Rename moves from to exactly the name to, which must be on the same file system.
func (s *Storage) Rename(ctx context.Context, from, to string) error {
	if IsLocal(from) != IsLocal(to) {
		return fmt.Errorf("rename %s to %s: they are on different file systems", from, to)
	}
	return s.of(from).Rename(ctx, from, to)
}

// Remove deletes a file or an empty folder.
func (s *Storage) Remove(ctx context.Context, path string) error {
	return s.of(path).Remove(ctx, path)
}

// RemoveAll deletes a file or a whole tree. A missing path is no error.
func (s *Storage) RemoveAll(ctx context.Context, path string) error {
	return s.of(path).RemoveAll(ctx, path)
}
