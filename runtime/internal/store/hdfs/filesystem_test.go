package hdfs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/hadoop/datanode"
)

const mib = 1 << 20

// A fixture is a fresh folder on a cluster, whose files have blocks of 1 MiB.
type fixture struct {
	*FileSystem
	t   testing.TB
	dir string
}

func settingsWith(cluster interface{ Settings() formats.Settings }, pairs ...string) formats.Settings {
	settings := cluster.Settings()
	settings["dfs.blocksize"] = "1m"
	for pair := range slices.Chunk(pairs, 2) {
		settings[pair[0]] = pair[1]
	}
	return settings
}

func connect(t testing.TB, settings formats.Settings) *fixture {
	f := &fixture{New(settings), t, fmt.Sprintf("%s/tmp/test-%x", settings["fs.defaultFS"], rand.Uint64())}
	t.Cleanup(func() { f.check(f.Close()) })
	return f
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
	return data
}

func (f *fixture) write(name string, data []byte) string {
	f.t.Helper()
	path := f.dir + "/" + name
	w, err := f.Create(f.t.Context(), path)
	f.check(err)
	_, err = w.Write(data)
	f.check(errors.Join(err, w.Close()))
	return path
}

func (f *fixture) wantContent(path string, offset int, want []byte) {
	f.t.Helper()
	r, err := f.Open(f.t.Context(), path, int64(offset))
	f.check(err)
	defer r.Close()
	got, err := io.ReadAll(r)
	f.check(err)
	if !bytes.Equal(got, want[offset:]) {
		f.t.Fatalf("%s from %d: read %d bytes that differ from the %d written", path, offset, len(got), len(want)-offset)
	}
}

func (f *fixture) roundTrip(name string) string {
	f.t.Helper()
	data := noise(2*mib + 77)
	path := f.write(name, data)
	f.wantContent(path, 1001, data)
	return path
}

func wantError(t *testing.T, err, target error, words ...string) {
	t.Helper()
	if err == nil || target != nil && !errors.Is(err, target) {
		t.Fatalf("got error %v, want %v %q", err, target, words)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("error lacks %q: %v", word, err)
		}
	}
}

func second[T any](_ T, err error) error { return err }

// anyCluster holds the tests that both the fake and the real cluster must pass, with two DataNodes.
var anyCluster = []struct {
	name     string
	run      func(*testing.T, *fixture)
	settings []string
}{
	{"contents", testContents, nil},
	{"namespace", testNamespace, nil},
	{"site settings", testSiteSettings, []string{"dfs.replication", "1", "fs.permissions.umask-mode", "u=rwx,g=rx,o="}},
	{"growing file", testGrowingFile, nil},
	{"cancel", testCancel, nil},
	{"another client", testAnotherClient, nil},
}

func testContents(t *testing.T, f *fixture) {
	for _, size := range []int{0, 1, 511, 65536, mib, 2 * mib, 3*mib + 513} {
		data := noise(size)
		path := f.write(fmt.Sprintf("a b#%%20,*é/%d", size), data)
		for _, offset := range []int{0, 1, 511, 65535, mib - 1, mib, mib + 40_000, size - 1, size} {
			if 0 <= offset && offset <= size {
				f.wantContent(path, offset, data)
			}
		}
		wantError(t, second(f.Open(t.Context(), path, int64(size)+1)), io.ErrUnexpectedEOF, path)
		info, err := f.Stat(t.Context(), path)
		f.check(err)
		blocks, err := f.Blocks(t.Context(), info)
		f.check(err)
		if info.Size != int64(size) || info.BlockSize != mib || len(blocks) != (size+mib-1)/mib {
			t.Errorf("%d bytes: %+v in %+v", size, info, blocks)
		}
		for i, b := range blocks {
			if b.Offset != int64(i*mib) || b.Length != int64(min(mib, size-i*mib)) || !slices.Equal(b.Hosts, []string{"localhost", "localhost"}) {
				t.Errorf("%d bytes: block %d is %+v", size, i, b)
			}
		}
	}

	// With a smaller default block, a window ends before the file does.
	nn, _, err := f.locate(f.dir)
	f.check(err)
	nn.defaults.Load().BlockSize = mib / windowBlocks
	data := noise(4 * mib)
	path := f.write("windows", data)
	f.wantContent(path, 5, data)
	r, err := f.Open(t.Context(), path, 0)
	f.check(err)
	defer r.Close()
	f.check(second(r.Read(make([]byte, 1))))
	f.check(f.Rename(t.Context(), path, path+"-old"))
	f.write("windows", data)
	wantError(t, second(io.ReadAll(r)), errReplaced, path)
}

func testNamespace(t *testing.T, f *fixture) {
	ctx := t.Context()
	names := []string{"B", "_SUCCESS", "a", "b", "c", "d", "z", "é"}
	for _, name := range names {
		f.write(name, nil)
	}
	children, err := f.List(ctx, f.dir)
	f.check(err)
	if !slices.EqualFunc(children, names, func(c formats.FileInfo, name string) bool { return c.Path == f.dir+"/"+name }) {
		t.Errorf("listed %v", children)
	}
	file, missing := f.dir+"/a", f.dir+"/missing"
	for _, err := range []error{
		second(f.Stat(ctx, missing)), second(f.Stat(ctx, file+"/x/y")), second(f.List(ctx, missing)), second(f.Open(ctx, missing, 0)),
		f.Remove(ctx, missing), f.Rename(ctx, missing, file), f.Rename(ctx, file, missing+"/x"),
	} {
		wantError(t, err, fs.ErrNotExist, f.dir)
	}
	f.write("full/x", nil)
	f.check(f.MkdirAll(ctx, f.dir+"/empty"))
	for _, err := range []error{
		second(f.Create(ctx, file)), f.MkdirAll(ctx, file), f.Remove(ctx, f.dir+"/full"),
		f.RenameNew(ctx, file, f.dir+"/b"), f.Rename(ctx, f.dir+"/empty", f.dir+"/full"),
	} {
		wantError(t, err, fs.ErrExist, f.dir)
	}
	wantError(t, second(f.List(ctx, file)), nil, "not a directory")
	wantError(t, second(f.Open(ctx, f.dir, 0)), nil, "not a file")
	f.check(f.Rename(ctx, f.write("new", []byte("new")), file))
	f.wantContent(file, 0, []byte("new"))
	f.check(f.Rename(ctx, f.dir+"/full", f.dir+"/empty"))
	f.check(f.Remove(ctx, f.dir+"/empty/x"))
	f.check(errors.Join(f.RemoveAll(ctx, f.dir), f.RemoveAll(ctx, f.dir)))
	wantError(t, second(f.Stat(ctx, f.dir)), fs.ErrNotExist)
}

func testSiteSettings(t *testing.T, f *fixture) {
	f.check(f.MkdirAll(t.Context(), f.dir))
	f.write("plain", nil)
	w, err := f.CreateWith(t.Context(), f.dir+"/exact", CreateOptions{Perm: 0o755, Replication: 10})
	f.check(err)
	f.check(errors.Join(w.Close(), f.Chmod(t.Context(), f.write("changed", nil), 0o400)))
	for name, want := range map[string]string{"": "750 0", "/plain": "640 1", "/exact": "755 10", "/changed": "400 1"} {
		status, err := f.Status(t.Context(), f.dir+name)
		if got := fmt.Sprintf("%o %d", status.Perm, status.Replication); err != nil || got != want {
			t.Errorf("%q has mode and replication %s, %v; want %s", name, got, err, want)
		}
	}
}

// testGrowingFile reads the part of an open file that the NameNode does not yet know of.
func testGrowingFile(t *testing.T, f *fixture) {
	data := noise(mib + datanode.PacketBytes)
	w, err := f.Create(t.Context(), f.dir+"/growing")
	f.check(err)
	f.wantContent(f.dir+"/growing", 0, nil)
	f.check(second(w.Write(data)))
	f.check(w.(*writer).current.(*replicaWriter).out.Drain())
	f.wantContent(f.dir+"/growing", 7, data)
	f.check(w.Close())
}

func testCancel(t *testing.T, f *fixture) {
	path := f.roundTrip("whole")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r, err := f.Open(ctx, path, 0)
	f.check(err)
	defer r.Close()
	w, err := f.Create(ctx, f.dir+"/cut")
	f.check(err)
	f.check(errors.Join(second(r.Read(make([]byte, 1))), second(w.Write(noise(100_000)))))
	cancel()
	wantError(t, second(io.ReadAll(r)), context.Canceled, path)
	wantError(t, w.Close(), context.Canceled)
}

func testLostDataNode(t *testing.T, f *fixture, kill func()) {
	data := noise(6 * mib)
	before := f.write("before", data)
	w, err := f.Create(t.Context(), f.dir+"/cut")
	f.check(err)
	f.check(second(w.Write(data[:mib/2])))
	f.check(w.(*writer).current.(*replicaWriter).out.Drain())
	kill()
	f.check(errors.Join(second(w.Write(data[mib/2:])), w.Close()))
	f.wantContent(f.dir+"/cut", 0, data)
	f.wantContent(before, 0, data)
	f.wantContent(f.write("after", data), 0, data)
}
