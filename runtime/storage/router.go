package storage

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/internal/store/scheme"
)

// Storage is the [FileSystem] of every qualified path, local, on any HDFS or on S3. It logs in and
// connects when such a path is first used, so local work pays for neither.
type Storage struct {
	router
	byScheme map[string]store.FileSystem
}

// router lets a commit reach a store's own methods, and adds none to the public ones.
type router = store.Router

var _ FileSystem = (*Storage)(nil)

// New returns a Storage that finds and logs in to HDFS as settings say. The caller must close it.
func New(settings formats.Settings) (*Storage, error) {
	s := &Storage{byScheme: map[string]store.FileSystem{}}
	s.router = store.NewRouter(s.byScheme)
	for _, name := range scheme.Names() {
		known, err := scheme.Named(name)
		if err != nil {
			return nil, err
		}
		if known.Join != nil {
			s.byScheme[name] = known.Join(settings, s)
		} else {
			s.byScheme[name] = known.Open(settings)
		}
	}
	return s, nil
}

// Close ends all connections. HDFS files that are still open fail from then on.
func (s *Storage) Close() (err error) {
	for _, files := range s.byScheme {
		if connected, ok := files.(io.Closer); ok {
			err = errors.Join(err, connected.Close())
		}
	}
	return err
}

// ask puts a question to the file system of a path.
func ask[T any](s *Storage, path string, question func(store.FileSystem) (T, error)) (answer T, err error) {
	err = s.do(path, func(files store.FileSystem) (err error) {
		answer, err = question(files)
		return err
	})
	return answer, err
}

func (s *Storage) do(path string, operation func(store.FileSystem) error) error {
	if store.IsLocal(path) {
		return operation(store.Local{}) // Even a zero Storage has this.
	}
	name := store.SchemeOf(path)
	if _, err := scheme.Named(name); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return operation(s.byScheme[name])
}

// Stat describes a file or folder, following symbolic links.
func (s *Storage) Stat(ctx context.Context, path string) (formats.FileInfo, error) {
	return ask(s, path, func(files store.FileSystem) (formats.FileInfo, error) { return files.Stat(ctx, path) })
}

// List describes a folder's children, sorted by name.
func (s *Storage) List(ctx context.Context, dir string) ([]formats.FileInfo, error) {
	return ask(s, dir, func(files store.FileSystem) ([]formats.FileInfo, error) { return files.List(ctx, dir) })
}

// Blocks says where a file is stored, in order of offset. A local file has no blocks.
func (s *Storage) Blocks(ctx context.Context, file formats.FileInfo) ([]formats.Block, error) {
	return ask(s, file.Path, func(files store.FileSystem) ([]formats.Block, error) { return files.Blocks(ctx, file) })
}

// Open reads a file from offset to its end. On HDFS, ctx governs the reads too.
func (s *Storage) Open(ctx context.Context, path string, offset int64) (io.ReadCloser, error) {
	return ask(s, path, func(files store.FileSystem) (io.ReadCloser, error) { return files.Open(ctx, path, offset) })
}

// OpenFile opens a file, which was listed with the given size, for reads at any offset.
func (s *Storage) OpenFile(ctx context.Context, path string, size int64) (formats.File, error) {
	return ask(s, path, func(files store.FileSystem) (formats.File, error) { return formats.OpenFile(ctx, files, path, size) })
}

// Create makes a file and any missing parents, and fails if the file exists. On HDFS, ctx governs
// the writes and Close too.
func (s *Storage) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	return ask(s, path, func(files store.FileSystem) (io.WriteCloser, error) { return files.Create(ctx, path) })
}

// MkdirAll makes a folder and any missing parents.
func (s *Storage) MkdirAll(ctx context.Context, path string) error {
	return s.do(path, func(files store.FileSystem) error { return files.MkdirAll(ctx, path) })
}

// Rename moves from to exactly the name to, which must be on the same file system.
func (s *Storage) Rename(ctx context.Context, from, to string) error {
	if store.SchemeOf(from) != store.SchemeOf(to) {
		return fmt.Errorf("rename %s to %s: they are on different file systems", from, to)
	}
	return s.do(from, func(files store.FileSystem) error { return files.Rename(ctx, from, to) })
}

// Remove deletes a file or an empty folder.
func (s *Storage) Remove(ctx context.Context, path string) error {
	return s.do(path, func(files store.FileSystem) error { return files.Remove(ctx, path) })
}

// RemoveAll deletes a file or a whole tree. A missing path is no error.
func (s *Storage) RemoveAll(ctx context.Context, path string) error {
	return s.do(path, func(files store.FileSystem) error { return files.RemoveAll(ctx, path) })
}
