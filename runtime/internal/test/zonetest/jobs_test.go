//go:build cluster

package zonetest

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/howdah/howdah/internal/config/setting"
	. "github.com/howdah/howdah/internal/test/clustertest/harness"
)

// A search looks for a marker in the cluster's files, again whenever one has changed.
type search struct {
	marker []byte
	sizes  map[string]int64
	found  map[string]bool
}

// pass goes through one of the cluster's folders, in which files may come and go meanwhile.
func (s *search) pass(dir string) {
	_ = filepath.WalkDir(filepath.Join(Hadoop.Dir, dir), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil //nolint:nilerr // It has gone.
		}
		if info, err := entry.Info(); err == nil && info.Size() != s.sizes[path] {
			content, _ := os.ReadFile(path)
			if s.sizes[path] = int64(len(content)); bytes.Contains(content, s.marker) {
				s.found[path] = true
			}
		}
		return nil
	})
}

func anyHas[T any](paths map[string]T, part string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(paths)), func(path string) bool { return strings.Contains(path, part) })
}

// runAndSearch counts marked words in a way that takes them through every kind of local file.
func runAndSearch(t *testing.T, dir string, flags ...string) *search {
	s := &search{marker: []byte(rand.Text()[:12]), sizes: map[string]int64{}, found: map[string]bool{}}
	var all strings.Builder
	for file := range 3 {
		start := all.Len()
		for word := range 200_000 {
			fmt.Fprintf(&all, "%s%d\n", s.marker, word*(file+1))
		}
		Put(t, fmt.Sprint(dir, "/in/", file), all.String()[start:])
	}
	for _, pair := range []string{
		setting.SortMB.Key + "=1", setting.SortFactor.Key + "=2", setting.FetchMemoryShare.Key + "=0", setting.ReadLocalOutput.Key + "=false",
		setting.StagingDir.Key + "=" + dir + "/staging",
	} {
		flags = append(flags, "-D", pair)
	}
	run := Start(t, countWords(dir+"/in", dir+"/out", flags...)...)
	for ended := false; !ended; s.pass("data/nodemanager1") {
		select {
		case <-run.Ended:
			ended = true
		case <-time.After(20 * time.Millisecond):
		}
	}
	run.Finish(t, 0)
	WantOutput(t, dir+"/out", counted(all.String()))
	s.pass("data")
	s.pass("logs")
	return s
}

func TestClusterNoPlainTextReachesADisk(t *testing.T) {
	zone := newZone(t, "payroll")
	guarded := runAndSearch(t, zone, "-D", setting.EncryptSpills.Key+"=true")
	wantEncrypted(t, zone+"/out/part-r-00000", "payroll")
	if len(guarded.found) > 0 {
		t.Errorf("records lie in clear in %q", slices.Sorted(maps.Keys(guarded.found)))
	}
	// The same search finds each kind of file when nothing is encrypted.
	open := runAndSearch(t, HDFSDir(t))
	for _, kind := range []string{"/blk_", "/file.out", "_spill_", "/fetched-"} {
		if !anyHas(guarded.sizes, kind) || !anyHas(open.found, kind) {
			t.Errorf("%s files: searched %t, and found in clear without encryption %t", kind, anyHas(guarded.sizes, kind), anyHas(open.found, kind))
		}
	}
}

func TestClusterAProxyUserOverwritesAZone(t *testing.T) {
	for dir := historyDir; dir != "/"; dir = filepath.Dir(dir) { // The history server closes those that it makes.
		Must(t, adminFiles(t).Chmod(t.Context(), Hadoop.Settings()[setting.DefaultFS.Key]+dir, 0o777))
	}
	text := Words(3, 1000)
	input, output := Put(t, newZone(t, "sales")+"/in", text), newZone(t, "payroll")
	staging := setting.StagingDir.Key + "=" + newZone(t, "sales")
	asGuest := []string{"HADOOP_USER_NAME=tester", "HADOOP_PROXY_USER=guest"}
	stripe(t, output)
	StartWith(t, asGuest, countWords(input, output, "--overwrite", "--file", input+"#side", "-D", staging,
		"-D", setting.EncryptSpills.Key+"=true", "-D", setting.CompressSpills.Key+"=true")...).Finish(t, 0)
	want := counted(text)
	want[".Trash/"] = ""
	WantOutput(t, output, want)
	wantEncrypted(t, output+"/part-r-00000", "payroll")
	if part := statusOf(t, output+"/part-r-00000"); part.Owner != "guest" || part.Coding == nil {
		t.Errorf("the output is %s's, and has the erasure coding %v", part.Owner, part.Coding)
	}
	refusal := StartWith(t, asGuest, countWords(input, newZone(t, "forbidden")+"/out")...).Finish(t, 1)
	WantText(t, refusal.Stderr, `guest may not use the key "forbidden"`, "User [guest]")
}

// The next master has another key, so none of the first one's map output may be used.
func TestClusterEncryptedSpillsOutliveTheMaster(t *testing.T) {
	zone, text := newZone(t, "sales"), Words(4, 1000)
	Put(t, zone+"/in", text)
	id := strings.TrimSpace(Howdah(t, 0, countWords(zone+"/in", zone+"/out", "--detach", "-D", setting.EncryptSpills.Key+"=true", "-D", setting.SlowStart.Key+"=1")...).Stdout)
	Eventually(t, "map output", func() bool { return len(OnNodes(t, id, "output/*/file.out.index")) > 0 })
	if !KillMaster(t, id) {
		t.Fatal("the job had no master to kill")
	}
	Howdah(t, 0, "job", "wait", id)
	WantOutput(t, zone+"/out", counted(text))
	if outputs := OnNodes(t, id, "output/*"); len(outputs) < 2 {
		t.Errorf("the map did not run again: %q", outputs)
	}
}
