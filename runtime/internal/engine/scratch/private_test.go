package scratch_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/howdah/howdah/runtime/job"
	"github.com/howdah/howdah/sdk"
)

func TestALocalJobsFilesArePrivate(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0))
	root, dir := t.TempDir(), t.TempDir()
	if err := os.WriteFile(dir+"/in", []byte("a line\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	var seen []string
	check := func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		info, err := entry.Info()
		if err == nil && entry.Type() != fs.ModeSymlink && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		seen = append(seen, entry.Name())
		return err
	}
	lines := sdk.Map(func(task *sdk.Task[string, string], _ sdk.Ignored, line string) error {
		task.Emit(line, "")
		return nil
	})
	looks := sdk.Reduce(lines, func(*sdk.Task[string, string], string, *sdk.Values[string]) error {
		return filepath.WalkDir(root, check)
	})
	_, err := job.New(nil, job.Spec{
		Program: job.InProcess(sdk.InProcess(looks)), Inputs: []string{dir + "/in"}, Files: []string{dir + "/in#side"}, Output: dir + "/out",
		Reducers: new(1), Settings: map[string]string{"howdah.local.dir": root, "howdah.local.memory.mb": "0"},
	}).WaitForCompletion(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"_spill_", "job.xml", "side"} {
		if !strings.Contains(strings.Join(seen, " "), want) {
			t.Errorf("no %s is among %q", want, seen)
		}
	}
}
