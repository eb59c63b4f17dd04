// Package store has what all stores share, and this machine's own. Package scheme lists the stores.
package store

import (
	"context"
	"errors"
	"io"
	pathpkg "path"
	"strings"

	"github.com/howdah/howdah/formats"
)

// A FileSystem is a storage.FileSystem, where the methods are described.
type FileSystem interface {
	formats.FileSystem
	Create(ctx context.Context, path string) (io.WriteCloser, error)
	MkdirAll(ctx context.Context, path string) error
	Rename(ctx context.Context, from, to string) error
	Remove(ctx context.Context, path string) error
	RemoveAll(ctx context.Context, path string) error
}

// LocalScheme is that of this machine's files, whose qualified paths leave it out.
const LocalScheme = "file"

// SplitRoot cuts a qualified path after its "scheme://authority", which a local path lacks.
func SplitRoot(path string) (root, rest string) {
	scheme, location, found := strings.Cut(path, "://")
	if !found || strings.Contains(scheme, "/") {
		return "", path
	}
	authority, rest, _ := strings.Cut(location, "/")
	return scheme + "://" + authority, "/" + rest
}

// SchemeOf returns the scheme of a qualified path.
func SchemeOf(path string) string {
	root, _ := SplitRoot(path)
	if scheme, _, found := strings.Cut(root, ":"); found {
		return scheme
	}
	return LocalScheme
}

// IsLocal reports whether a qualified path is on this machine's file system.
func IsLocal(path string) bool {
	root, _ := SplitRoot(path)
	return root == ""
}

// Dir returns the parent of a qualified path. A root is its own parent.
func Dir(path string) string {
	root, rest := SplitRoot(path)
	return root + pathpkg.Dir(rest)
}

// Base returns the last name in a qualified path, or "/" for a root.
func Base(path string) string {
	_, rest := SplitRoot(path)
	return pathpkg.Base(rest)
}

// Join appends names to a qualified path and cleans the result.
func Join(dir string, names ...string) string {
	root, rest := SplitRoot(dir)
	return root + pathpkg.Join(rest, pathpkg.Join(names...))
}

// Holds reports whether a qualified path is dir or lies below it.
func Holds(dir, path string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// WriteFile makes a file with the given content.
func WriteFile(ctx context.Context, fsys FileSystem, path string, content []byte) error {
	file, err := fsys.Create(ctx, path)
	if err != nil {
		return err
	}
	if len(content) > 0 {
		_, err = file.Write(content)
	}
	return errors.Join(err, file.Close())
}

// ReadFile returns the whole of a file that is known to be small.
func ReadFile(ctx context.Context, fsys formats.FileSystem, path string) ([]byte, error) {
	file, err := fsys.Open(ctx, path, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}
