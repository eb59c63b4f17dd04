package commit

import (
	"context"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/store"
)

// A tree maps relative paths to contents. A path that ends in a slash is an empty folder.
type tree map[string]string

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (files tree) write(t *testing.T, dir string) {
	t.Helper()
	for name, content := range files {
		path := strings.TrimPrefix(dir, remotePrefix) + "/" + name
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		if !strings.HasSuffix(name, "/") {
			must(t, os.WriteFile(path, []byte(content), 0o666))
		}
	}
}

func (files tree) under(dir string) tree {
	moved := tree{}
	for name, content := range files {
		moved[dir+"/"+name] = content
	}
	return moved
}

func readTree(t *testing.T, dir string) tree {
	t.Helper()
	dir = strings.TrimPrefix(dir, remotePrefix)
	files := tree{}
	if _, err := os.Stat(dir); os.IsNotExist(err) {
		return files
	}
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		name := path[len(dir)+1:]
		delete(files, filepath.Dir(name)+"/")
		if entry.IsDir() {
			files[name+"/"] = ""
			return nil
		}
		content, err := os.ReadFile(path)
		files[name] = string(content)
		return err
	}))
	return files
}

func wantTree(t *testing.T, dir string, want tree) {
	t.Helper()
	if got := readTree(t, dir); !maps.Equal(got, want) {
		t.Fatalf("%s holds\n%q, want\n%q", dir, got, want)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got error %v, want one with %q", err, words)
	}
}

const remotePrefix = "hdfs://test"

// remote serves local files under HDFS names, which cannot be locked.
type remote struct {
	store.Local
	// beforeRename may be nil.
	beforeRename func(from, to string)
}

func local(path string) string { return strings.TrimPrefix(path, remotePrefix) }

func (r remote) Stat(ctx context.Context, path string) (formats.FileInfo, error) {
	return r.Local.Stat(ctx, local(path))
}

func (r remote) List(ctx context.Context, dir string) ([]formats.FileInfo, error) {
	children, err := r.Local.List(ctx, local(dir))
	for i, child := range children {
		children[i].Path = store.Join(dir, store.Base(child.Path))
	}
	return children, err
}

func (r remote) Open(ctx context.Context, path string, offset int64) (io.ReadCloser, error) {
	return r.Local.Open(ctx, local(path), offset)
}

func (r remote) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	return r.Local.Create(ctx, local(path))
}

func (r remote) MkdirAll(ctx context.Context, path string) error {
	return r.Local.MkdirAll(ctx, local(path))
}

func (r remote) Rename(ctx context.Context, from, to string) error {
	if r.beforeRename != nil {
		r.beforeRename(from, to)
	}
	return r.Local.Rename(ctx, local(from), local(to))
}

func (r remote) Remove(ctx context.Context, path string) error {
	return r.Local.Remove(ctx, local(path))
}

func (r remote) RemoveAll(ctx context.Context, path string) error {
	return r.Local.RemoveAll(ctx, local(path))
}
