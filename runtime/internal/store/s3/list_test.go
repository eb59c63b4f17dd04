package s3

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/test/s3test"
	"github.com/howdah/howdah/runtime/internal/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// open returns a folder and its file system, with more settings as keys and values in turn.
func open(t *testing.T, more ...string) (*s3test.Folder, *FileSystem) {
	folder := s3test.Start(t)
	settings := folder.Settings()
	for pair := range slices.Chunk(more, 2) {
		settings[pair[0]] = pair[1]
	}
	files := New(settings)
	t.Cleanup(func() { must(0, files.Close()) })
	return folder, files
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want %q", err, part)
		}
	}
}

func names(dir string, files []formats.FileInfo) (names []string) {
	for _, file := range files {
		name := strings.TrimPrefix(file.Path, dir+"/")
		if file.IsDir {
			name += "/"
		}
		names = append(names, name)
	}
	return names
}

func inputs(t *testing.T, files *FileSystem, dir, pattern string) string {
	t.Helper()
	found := must(formats.List(t.Context(), files, formats.Settings{setting.Recursive.Key: "true"}, []string{dir + "/" + pattern}))
	return strings.Join(names(dir, found), " ")
}

func TestMarkersAreFolders(t *testing.T) {
	folder, files := open(t)
	for _, marker := range []string{"in/", "in/empty/", "in/full/", "in/full_$folder$", "in/old_$folder$", "in_$folder$"} {
		folder.Put(marker, "")
	}
	folder.Put("in/full/a", "a")
	folder.Put("in/nothing", "")
	in := folder.URL + "/in"
	if got := strings.Join(names(in, must(files.List(t.Context(), in))), " "); got != "empty/ full/ nothing old/" {
		t.Errorf("listed %s", got)
	}
	if got := inputs(t, files, folder.URL, "in"); got != "in/full/a in/nothing" {
		t.Errorf("the inputs are %s", got)
	}
	for _, name := range []string{"empty", "old"} {
		if info := must(files.Stat(t.Context(), in+"/"+name)); !info.IsDir || len(must(files.List(t.Context(), info.Path))) > 0 {
			t.Errorf("%s is no empty folder: %+v", name, info)
		}
	}
}

func TestAFolderThatWasJustEmptiedFailsNoWalk(t *testing.T) {
	folder, files := open(t)
	folder.Put("in/d=1/a", "a")
	folder.Put("in/d=2/b", "b")
	must(0, files.Delete(t.Context(), folder.URL+"/in/d=2/b"))
	isKept := func(r *http.Request) bool {
		return r.Method == http.MethodHead && strings.HasSuffix(r.URL.Path, "/d=2/")
	}
	folder.Inject(s3test.When(isKept, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { // As SeaweedFS answers.
		w.Header().Set("Content-Length", "0")
		w.Header().Set("Last-Modified", "Sat, 03 Feb 2001 00:00:00 GMT")
	}))
	if got := inputs(t, files, folder.URL, "in"); got != "in/d=1/a" {
		t.Errorf("the inputs are %s", got)
	}
	if children, err := files.List(t.Context(), folder.URL+"/in/d=2"); err != nil || len(children) > 0 {
		t.Errorf("listed %v, %v", children, err)
	}
	if _, err := files.Stat(t.Context(), folder.URL+"/in/d=2"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestAFolderIsNotWhatOnlyStartsWithItsName(t *testing.T) {
	folder, files := open(t)
	for _, name := range []string{"logs/a", "logs-old/b", "logs.txt", "logs2/c"} {
		folder.Put(name, "x")
	}
	if got := inputs(t, files, folder.URL, "logs"); got != "logs/a" {
		t.Errorf("the inputs are %s", got)
	}
	if got := inputs(t, files, folder.URL, "logs*/[bc]"); got != "logs-old/b logs2/c" {
		t.Errorf("the pattern matches %s", got)
	}
	if _, err := files.Stat(t.Context(), folder.URL+"/log"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	if _, err := files.List(t.Context(), folder.URL+"/logs.txt"); !errors.Is(err, syscall.ENOTDIR) {
		t.Errorf("got %v", err)
	}
	if err := files.Remove(t.Context(), folder.URL+"/logs"); !errors.Is(err, syscall.ENOTEMPTY) {
		t.Errorf("got %v", err)
	}
	must(0, files.RemoveAll(t.Context(), folder.URL+"/logs"))
	if got := strings.Join(folder.Names(""), " "); got != "logs-old/b logs.txt logs2/c" {
		t.Errorf("left %s", got)
	}
}

func TestEveryPageIsListed(t *testing.T) {
	folder, files := open(t)
	var want []string
	var writing errgroup.Group
	writing.SetLimit(8)
	for i := range deleteBatch + 3 {
		name := fmt.Sprintf("%04d", i)
		if want = append(want, name); i == 999 || i == 1001 { // The first page ends on a folder.
			want[i], name = name+"/", name+"/file"
		}
		writing.Go(func() error { folder.Put("in/"+name, ""); return nil })
	}
	must(0, writing.Wait())
	in := folder.URL + "/in"
	isLater := func(r *http.Request) bool { return r.URL.Query().Has("continuation-token") }
	var hasGivenEmptyPage atomic.Bool
	for name, fault := range map[string]s3test.Fault{
		"no fault":             nil,
		"a second page is cut": s3test.When(isLater, s3test.Times(1, s3test.Cut)),
		"a page has no keys": s3test.When(isLater, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if hasGivenEmptyPage.Swap(true) {
				server.ServeHTTP(w, r)
				return
			}
			fmt.Fprintf(w, "<ListBucketResult><IsTruncated>true</IsTruncated><NextContinuationToken>%s</NextContinuationToken></ListBucketResult>",
				r.URL.Query().Get("continuation-token"))
		}),
	} {
		folder.Inject(fault)
		if got := names(in, must(files.List(t.Context(), in))); !slices.Equal(got, want) {
			t.Errorf("%s: listed %d, ending in %s", name, len(got), got[max(0, len(got)-5):])
		}
	}
	if !hasGivenEmptyPage.Load() {
		t.Error("there was only one page")
	}
	must(0, files.RemoveAll(t.Context(), in))
	if left := folder.Names(""); len(left) > 0 {
		t.Errorf("%d objects are left", len(left))
	}
}

func TestKeysKeepTheirNames(t *testing.T) {
	folder, files := open(t)
	want := []string{"100%", "a b", "a%20b", "a&<b>?#", "a+b", "at=10%3A00", "語é"}
	dir := folder.URL + "/a b+%é"
	for _, name := range want {
		must(0, store.WriteFile(t.Context(), files, dir+"/"+name, []byte(name)))
		w := files.StartUpload(t.Context(), dir+"/"+name+" up/"+name, noNote)
		must(w.Write([]byte(name)))
		must(0, errors.Join(w.Close(), files.Complete(t.Context(), must(w.Wait()))))
		must(0, files.Copy(t.Context(), dir+"/"+name, dir+"/"+name+" up/copy"))
	}
	for _, name := range want {
		for _, key := range []string{name, name + " up/" + name, name + " up/copy"} {
			if stored, read := folder.Get("a b+%é/"+key), string(must(store.ReadFile(t.Context(), files, dir+"/"+key))); stored != name || read != name {
				t.Errorf("%s holds %q, and reads as %q", key, stored, read)
			}
		}
		must(0, files.RemoveAll(t.Context(), dir+"/"+name+" up"))
	}
	if got := names(dir, slices.DeleteFunc(must(files.List(t.Context(), dir)), func(f formats.FileInfo) bool { return f.IsDir && folder.IsReal })); !slices.Equal(got, want) {
		t.Errorf("listed %q", got)
	}
	for _, name := range []string{"\xff", strings.Repeat("a", maxKeyBytes)} {
		_, err := files.Create(t.Context(), dir+"/"+name)
		wantError(t, err, "UTF-8 of at most 1024 bytes")
	}
}

func TestKeysThatNoPathCanNameAreNotPassedOver(t *testing.T) {
	folder, files := open(t)
	if folder.IsReal {
		t.Skip("SeaweedFS cannot hold such a key")
	}
	folder.Put("in//a", "a")
	_, err := files.List(t.Context(), folder.URL+"/in")
	wantError(t, err, `/in//": rename them`)
}
