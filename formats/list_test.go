package formats_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/formats/internal/formattest"
	"github.com/howdah/howdah/internal/warn"
)

const (
	recursive     = "mapreduce.input.fileinputformat.input.dir.recursive"
	ignoreSubdirs = "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs"
)

var tree = func() formattest.Files {
	files := formattest.Files{}
	for path := range strings.SplitSeq("/top|/out/_SUCCESS|/out/.p0.crc|/out/_tmp/p9|/out/p0|/out/p1|/out/q-|/_x/data|/empty/|"+
		"/deep/a|/deep/b/c/d|/deep/b/_e|/deep/f|/odd/a,b #%é|/odd/a*|/odd/ab|/odd/x[1]/y|/odd/{z}/y|hdfs://[::1]:9/in/a", "|") {
		files[path] = nil
	}
	return files
}()

func list(ctx context.Context, files formats.FileSystem, settings formats.Settings, patterns ...string) (string, error) {
	found, err := formats.List(ctx, files, settings, patterns)
	var paths []string
	for _, file := range found {
		paths = append(paths, file.Path)
	}
	return strings.Join(paths, " "), err
}

func TestListPatterns(t *testing.T) {
	for pattern, want := range map[string]string{
		"/out":               "/out/p0 /out/p1 /out/q-",
		"/out//":             "/out/p0 /out/p1 /out/q-",
		"/out/*":             "/out/p0 /out/p1 /out/q-",
		"/ou?/":              "/out/p0 /out/p1 /out/q-",
		"/_x":                "/_x/data",
		"/_x/d*":             "/_x/data",
		"/out/_SUCCESS":      "/out/_SUCCESS",
		"/out/*/p9":          "/out/_tmp/p9",
		"/empty":             "",
		"/t*":                "/top",
		"/*/p[0-1]":          "/out/p0 /out/p1",
		"/out/p[^0]":         "/out/p1",
		"/out/p[!0]":         "/out/p1",
		"/out/?[-1]":         "/out/p1 /out/q-",
		"/out/?[0-]":         "/out/p0 /out/q-",
		"/out/{p1,p0,p1,no}": "/out/p0 /out/p1",
		"/{top,out/{q*,p0}}": "/out/p0 /out/q- /top",
		"/out/p{,0}":         "/out/p0",
		"/odd/a,b #%é":       "/odd/a,b #%é",
		"/odd/a,b #%?":       "/odd/a,b #%é",
		"/odd/{a[,]*,ab}":    "/odd/a,b #%é /odd/ab",
		`/odd/{a\,*}`:        "/odd/a,b #%é",
		`/odd/a\*`:           "/odd/a*",
		`/odd/\{z\}`:         "/odd/{z}/y",
		"/odd/a*":            "/odd/a*",
		"/odd/x[1]":          "/odd/x[1]/y",
		"/odd/{z}/*":         "/odd/{z}/y",
		"hdfs://[::1]:9/i*":  "hdfs://[::1]:9/in/a",
	} {
		if got, err := list(t.Context(), tree, nil, pattern); err != nil || got != want {
			t.Errorf("%s: got %q, %v, want %q", pattern, got, err, want)
		}
	}
}

func TestListKeepsThePatternsOrder(t *testing.T) {
	if got, err := list(t.Context(), tree, nil, "/top", "/out/p?", "/top"); err != nil || got != "/top /out/p0 /out/p1 /top" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestListSubfolders(t *testing.T) {
	for want, settings := range map[string]formats.Settings{
		"/deep/a /deep/b/c/d /deep/f": {recursive: "true", ignoreSubdirs: "true"},
		"/deep/a /deep/f":             {ignoreSubdirs: "true"},
	} {
		if got, err := list(t.Context(), tree, settings, "/deep"); err != nil || got != want {
			t.Errorf("%v: got %q, %v, want %q", settings, got, err, want)
		}
	}
}

func TestListKnowsHadoopsFolders(t *testing.T) {
	index := []byte("SEQ\x06")
	files := formattest.Files{
		"/hive/y=1/d=/p": nil, "/hive/y=2/d=a%2Fb/p": nil, "/hive/y=2/d=a%2Fb/q._COPYING_": nil, "/mixed/y=1/=/p": nil,
		"/maps/_SUCCESS": nil, "/maps/p0/data": nil, "/maps/p0/index": index, "/maps/p0/.data.crc": nil,
		"/maps/p1/bloom": nil, "/maps/p1/data": nil, "/maps/p1/index": index, "/book/data": nil, "/book/index": []byte("a, 1\n"),
	}
	var log strings.Builder
	for pattern, want := range map[string]string{
		"/hive": "/hive/y=1/d=/p /hive/y=2/d=a%2Fb/p", "/hive/*2/*/*": "/hive/y=2/d=a%2Fb/p",
		"/hive/y=2/d=a%2Fb/q._COPYING_": "/hive/y=2/d=a%2Fb/q._COPYING_",
		"/maps":                         "/maps/p0/data /maps/p1/data", "/maps/p0": "/maps/p0/data", "/book": "/book/data /book/index",
	} {
		if got, err := list(warn.To(t.Context(), &log), files, nil, pattern); err != nil || got != want {
			t.Errorf("%s: got %q, %v, want %q", pattern, got, err, want)
		}
	}
	if strings.Count(log.String(), "q._COPYING_") != 2 {
		t.Errorf("warned %q", log.String())
	}
	if _, err := list(t.Context(), files, nil, "/mixed"); err == nil || !strings.Contains(err.Error(), "the folder y=1/=:") {
		t.Errorf("a folder that is no partition: %v", err)
	}
}

func TestListErrors(t *testing.T) {
	for _, c := range []struct {
		pattern, want string
		missing       bool
	}{
		{"/none", "input path /none does not exist", true},
		{"/none/*", "input pattern /none/* matches no files", true},
		{"/top/*", "matches no files", true},
		{"/out/_*", "only hidden files", true},
		{"/deep", "holds the folder b: add --recursive", false},
		{"/out/[a", "malformed", false},
		{`/out/a\`, "backslash", false},
		{"/out/{a", "never closed", false},
		{"/" + strings.Repeat("{a,b}", 60), "over 100000 paths", false},
	} {
		_, err := list(t.Context(), tree, nil, "/top", c.pattern)
		if err == nil || !strings.Contains(err.Error(), c.want) || errors.Is(err, fs.ErrNotExist) != c.missing {
			t.Errorf("%s: got %v, want %q", c.pattern, err, c.want)
		}
	}
	for _, key := range []string{recursive, ignoreSubdirs} {
		if _, err := list(t.Context(), tree, formats.Settings{key: "1"}, "/deep"); err == nil || !strings.Contains(err.Error(), "--recursive") {
			t.Errorf("%s=1, which is false to Hadoop: got %v", key, err)
		}
	}
	bottomless := formattest.Files{strings.Repeat("/d", 300): nil}
	if _, err := list(t.Context(), bottomless, formats.Settings{recursive: "true"}, "/d"); err == nil || !strings.Contains(err.Error(), "loop") {
		t.Errorf("300 folders deep: got %v", err)
	}
}

// disk lists local folders. Like the runtime's storage, it shows a link that it cannot follow as a file.
type disk struct{ formats.FileSystem }

func (disk) Stat(_ context.Context, path string) (formats.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return formats.FileInfo{Path: path}, err
	}
	return formats.FileInfo{Path: path, IsDir: info.IsDir(), ModTime: info.ModTime()}, nil
}

func (d disk) List(ctx context.Context, dir string) (children []formats.FileInfo, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		child, _ := d.Stat(ctx, filepath.Join(dir, entry.Name()))
		children = append(children, child)
	}
	return children, err
}

func TestListEndsALoopOfLinks(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.Symlink(".", dir+"/a"), os.Symlink(".", dir+"/b")); err != nil {
		t.Fatal(err)
	}
	if _, err := list(t.Context(), disk{}, formats.Settings{recursive: "true"}, dir); !errors.Is(err, syscall.ELOOP) {
		t.Errorf("got %v", err)
	}
}

// FuzzList checks that any pattern finds only real files, and that any name is found once escaped.
func FuzzList(f *testing.F) {
	for _, seed := range []string{"out/*", `{top,o[!a-c]t/{q\-,p?}}`, "odd/x[1]/[-y]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		found, _ := formats.List(t.Context(), tree, formats.Settings{recursive: "true"}, []string{"/" + text})
		if slices.ContainsFunc(found, func(file formats.FileInfo) bool { _, ok := tree[file.Path]; return !ok }) {
			t.Fatalf("found %v", found)
		}
		name, escaped := "/n", "/[n]"
		for _, r := range strings.ReplaceAll(text, "/", "") {
			name, escaped = name+string(r), escaped+`\`+string(r)
		}
		if got, err := list(t.Context(), formattest.Files{name: nil, name + "x": nil}, nil, escaped); err != nil || got != name {
			t.Fatalf("%q: got %q, %v", escaped, got, err)
		}
	})
}
