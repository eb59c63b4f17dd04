package scaffold

import (
	"os"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/gobuild"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestNewModulePassesItsTestOffline(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles the SDK")
	}
	t.Setenv("GOPROXY", "off")
	dir := t.TempDir() + "/new/my job #1"
	must(t, New(t.Context(), dir))
	if output, err := gobuild.Go(t.Context(), dir, nil, "test", "-v", "."); err != nil || !strings.Contains(string(output), "PASS: TestJob") {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestNewHarmsNothing(t *testing.T) {
	for _, name := range []string{"go.mod", "go.sum", "other.go"} {
		dir := t.TempDir()
		must(t, os.WriteFile(dir+"/"+name, nil, 0o666))
		err := New(t.Context(), dir)
		if entries, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), "holds "+name) || len(entries) != 1 {
			t.Errorf("beside %s: got %v, and the files %v", name, err, entries)
		}
	}
}

func TestAFailedDownloadLeavesNothing(t *testing.T) {
	t.Setenv("GOPROXY", "off")
	dir := t.TempDir()
	err := create(t.Context(), dir+"/a/b", gobuild.Source{Dir: "../../../..", Version: "v0.0.1-missing"}, wordCount())
	if entries, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), "v0.0.1-missing") || len(entries) != 0 {
		t.Errorf("got %v, and the files %v", err, entries)
	}
}

func TestGoModNamesTheVersionOrTheClone(t *testing.T) {
	clone := t.TempDir() + "/my clone"
	must(t, os.Mkdir(clone, 0o777))
	must(t, os.WriteFile(clone+"/go.mod", []byte("module howdah\ngo 1.26.0\nrequire example.com/a v1.0.0\n"), 0o666))
	const head, indirect = "module jobs/x\n\ngo 1.26.0\n\nrequire " + gobuild.Module, "\n\nrequire example.com/a v1.0.0 // indirect\n"
	for version, want := range map[string]string{
		"v1.2.3": head + " v1.2.3" + indirect,
		"":       head + " v0.0.0" + indirect + "\nreplace " + gobuild.Module + ` => "` + clone + "\"\n",
	} {
		if got, err := goMod("jobs/x", gobuild.Source{Dir: clone, Version: version}); string(got) != want || err != nil {
			t.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
		}
	}
}

func TestModuleName(t *testing.T) {
	for folder, want := range map[string]string{
		"sort": "jobs/sort", "my job #1": "jobs/my-job-1", ".x.": "jobs/x", "数": "jobs/job", "v2": "jobs/job", "con": "jobs/job",
	} {
		if got := moduleName(folder); got != want {
			t.Errorf("%q: got %q, want %q", folder, got, want)
		}
	}
}
