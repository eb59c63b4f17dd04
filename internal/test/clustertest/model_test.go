//go:build cluster

package clustertest

import (
	"archive/zip"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/howdah/howdah/internal/test/clustertest/harness"
)

// TestClusterProgrammingModel puts every feature into one chain, since each job costs a cluster
// many seconds.
func TestClusterProgrammingModel(t *testing.T) {
	dir, localDir := hdfsDir(t), t.TempDir()
	const customers = 40
	var names, orders strings.Builder
	var lines []string
	for n := range customers {
		fmt.Fprintf(&names, "%d\tname%02d\n", n, n)
		fmt.Fprintf(&orders, "%d\t5\n%d\t%d\n%d\t-1\n", n, n, 100+n, n)
		lines = append(lines, fmt.Sprintf("Dear name%02d\t[%d 5 -1] EUR\n", n, 100+n))
	}
	put(t, dir+"/customers", names.String()+"unknown\tfails the first step\n"+"99\tfails the second\n")
	put(t, dir+"/orders", "1\texit\n"+orders.String())
	put(t, dir+"/out/name=kept/part-r-00007", "kept\n")
	put(t, dir+"/out/name=name00/part-r-00007", "stale\n")

	var archive strings.Builder
	zipper := zip.NewWriter(&archive)
	must(t, errors.Join(zipper.AddFS(fstest.MapFS{"currency": {Data: []byte("EUR"), Mode: 0o644}}), zipper.Close()))

	profiles := filepath.Join(localDir, "profiles")
	job := howdah(t, 0, "run", harness.Binary("ledger"), "-o", dir+"/out", "-r", "2", "--json", "--replace-folders",
		"--named-input", "customers="+dir+"/customers", "--named-input", "orders="+dir+"/orders",
		"--file", put(t, filepath.Join(localDir, "greeting"), "Dear"), "--archive", put(t, filepath.Join(localDir, "money.zip"), archive.String())+"#money",
		"--skip-bad-records", "3", "--profile", profiles).Report(t)

	// Each reducer has more folders than a task keeps open, and the total order gives it half.
	want := map[string]string{
		"_SUCCESS": "", "_bad_records/": "", "name=kept/": "",
		"part-r-00000": strings.Join(lines[:customers/2], ""), "part-r-00001": strings.Join(lines[customers/2:], ""),
	}
	for n, line := range lines {
		folder := fmt.Sprintf("name=name%02d/", n)
		want[folder] = ""
		wantOutput(t, dir+"/out/"+strings.TrimSuffix(folder, "/"), map[string]string{fmt.Sprintf("letter-r-%05d", 2*n/customers): line})
	}
	wantOutput(t, dir+"/out", want)
	wantOutput(t, dir+"/out/name=kept", map[string]string{"part-r-00007": "kept\n"})
	if left := slices.Sorted(maps.Keys(outputOf(t, dir))); !slices.Equal(left, []string{"customers", "orders", "out/"}) {
		t.Errorf("the chain left %q", left)
	}

	saved := strings.Join(slices.Collect(maps.Values(outputOf(t, dir+"/out/_bad_records"))), "")
	wantText(t, saved, `/orders","offset":0,`, "status 3", fmt.Sprintf(`/customers","offset":%d,`, names.Len()), "has no orders")
	if skipped := job.Counter("MAP_SKIPPED_RECORDS"); skipped != 3 {
		t.Errorf("%d records were skipped, want 3", skipped)
	}
	for _, name := range []string{"step1-m-00000.cpu.pprof", "step1-r-00001.heap.pprof", "step2-r-00000.cpu.pprof"} {
		listing, err := exec.Command("go", "tool", "pprof", "-raw", filepath.Join(profiles, name)).Output()
		must(t, err)
		wantText(t, string(listing), "PeriodType:")
	}
}
