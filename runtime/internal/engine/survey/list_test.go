package survey

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/store"
)

// makeFiles returns a new folder with files of the given names. NAME>TARGET is a link.
func makeFiles(t *testing.T, names string) string {
	t.Helper()
	dir := t.TempDir()
	for name := range strings.FieldsSeq(names) {
		name, target, isLink := strings.Cut(name, ">")
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o777)
		if err == nil && isLink {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, nil, 0o666)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// listed returns the names of the files, or the error, without dir.
func listed(t *testing.T, s Surveyor, dir, pattern string) string {
	t.Helper()
	listings, err := s.List(t.Context(), []string{dir + "/" + pattern})
	if err != nil {
		return strings.ReplaceAll(err.Error(), dir+"/", "")
	}
	var names []string
	for _, file := range listings[0] {
		names = append(names, strings.TrimPrefix(file.Path, dir+"/"))
	}
	return strings.Join(names, " ")
}

func TestAJobsOwnOutputIsReadOnlyIfNamed(t *testing.T) {
	dir := makeFiles(t, "d/a d/outer/b d/out/part d/out.kept-1/old d/.out.howdah/run-1/lease d/latest>out alias>d")
	for _, output := range []string{"d/out", "d/latest", "alias/out"} {
		s := Surveyor{In: formats.Input{FS: store.Local{}, Settings: formats.Settings{setting.Recursive.Key: "true"}}, Output: dir + "/" + output}
		for pattern, want := range map[string]string{
			"d": "d/a d/outer/b", "d/*": "d/a d/outer/b", "d/*/*": "d/outer/b", "alias/*": "alias/a alias/outer/b",
			"d/out": "d/out/part", "d/out/p*": "d/out/part", "alias/latest": "alias/latest/part", "d/out.kept-1": "d/out.kept-1/old",
			"*/out":       "input pattern */out matches no files, apart from the job's own output",
			"d/*/*/lease": "input pattern d/*/*/lease matches no files, apart from the job's own output",
		} {
			if got := listed(t, s, dir, pattern); got != want {
				t.Errorf("-i %s -o %s: got %q, want %q", pattern, output, got, want)
			}
		}
	}
}

func TestTablesWithALogAreRefusedByName(t *testing.T) {
	for _, c := range []struct{ kind, files, patterns string }{
		{"a Delta", "w/t/_delta_log/0.json w/t/d=1/p w/t/p", "w w/t w/* w/t/* w/t/p w/t/d=1 w/t/d=1/p w/*/*/p"},
		{"a Hudi", "w/t/.hoodie/hoodie.properties w/t/2026/01/p", "w/t w/t/2026/01 w/t/*/*/*"},
		{"an Iceberg", "w/t/metadata/v1.metadata.json w/t/data/d=1/p", "w/t w/t/* w/t/data w/t/data/*/p"},
		{"a Hive ACID", "w/t/000000_0 w/t/delete_delta_0000002_0000002_0000/p", "w/t w/t/* w/t/0* w/t/delete_delta_0000002_0000002_0000/p"},
		{"a Hive ACID", "w/t/base_0000005_v0000010/p", "w/t w/t/*/p"},
	} {
		dir := makeFiles(t, c.files)
		for pattern := range strings.FieldsSeq(c.patterns) {
			for _, recursive := range []string{"false", "true"} {
				s := Surveyor{In: formats.Input{FS: store.Local{}, Settings: formats.Settings{setting.Recursive.Key: recursive}}}
				if got := listed(t, s, dir, pattern); !strings.Contains(got, "w/t is "+c.kind+" table") || !strings.Contains(got, setting.RawTableFiles.Key) {
					t.Errorf("%s in %s: got %q", pattern, c.files, got)
				}
			}
			s := Surveyor{In: formats.Input{FS: store.Local{}, Settings: formats.Settings{setting.Recursive.Key: "true", setting.RawTableFiles.Key: "true"}}}
			if got := listed(t, s, dir, pattern); !strings.HasPrefix(got, "w/t/") {
				t.Errorf("forced, %s in %s: got %q", pattern, c.files, got)
			}
		}
	}
}

func TestWhatIsOnlyNearATableIsRead(t *testing.T) {
	dir := makeFiles(t, "t/_delta_log/0.json t/p u/metadata/notes u/x/p.csv v/delta_1_2/p")
	for pattern, want := range map[string]string{"t/_delta_log": "t/_delta_log/0.json", "u/x": "u/x/p.csv", "*/*/*.csv": "u/x/p.csv"} {
		if got := listed(t, Surveyor{In: formats.Input{FS: store.Local{}}}, dir, pattern); got != want {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}

type statCounter struct {
	store.Local
	calls atomic.Int64
}

func (c *statCounter) Stat(ctx context.Context, path string) (formats.FileInfo, error) {
	c.calls.Add(1)
	return c.Local.Stat(ctx, path)
}

func TestLookingForTablesCostsNoMoreForManyPartitions(t *testing.T) {
	var extra []int
	for _, partitions := range []int{1, 20} {
		var names, patterns []string
		for i := range partitions {
			names = append(names, fmt.Sprintf("t/d=%d/p", i))
		}
		dir, files := makeFiles(t, strings.Join(names, " ")), new(statCounter)
		for _, name := range append(names, "t") {
			patterns = append(patterns, dir+"/"+name)
		}
		if _, err := (Surveyor{In: formats.Input{FS: files}}).List(t.Context(), patterns); err != nil {
			t.Fatal(err)
		}
		extra = append(extra, int(files.calls.Load())-len(patterns))
	}
	if extra[0] != extra[1] {
		t.Errorf("it took %v more calls than there are patterns", extra)
	}
}
