package job_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/howdah/howdah/runtime/internal/store/commit"
	"github.com/howdah/howdah/runtime/internal/store/faultfs"
	"github.com/howdah/howdah/runtime/internal/store/scheme"
	"github.com/howdah/howdah/runtime/job"
	"github.com/howdah/howdah/runtime/storage"
)

func TestAJobCanReadTheOutputThatADeadRunWasReplacing(t *testing.T) {
	fill := func(dir, content string) {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			t.Fatal(err)
		}
		for name, content := range map[string]string{"part-m-00000": content, "_SUCCESS": ""} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
				t.Fatal(err)
			}
		}
	}
	sawNoOutput := false
	for step := 1; ; step++ {
		spec := newSpec(t)
		spec.Program, spec.Inputs, spec.IfOutputExists = job.Identity(), []string{spec.Output}, job.Overwrite
		fill(spec.Output, "old\n")
		dying := faultfs.New(storage.Local{}, faultfs.Crash, step)
		if destination, err := scheme.Prepare(t.Context(), nil, commit.Target{FS: dying, Path: spec.Output, Mode: commit.Overwrite}); err == nil {
			fill(destination.Dir(), "new\n")
			_ = destination.Publish(t.Context())
			_ = destination.Discard(t.Context())
		}
		if dying.Tripped() == "" {
			break
		}
		_, err := os.Stat(spec.Output)
		sawNoOutput = sawNoOutput || err != nil

		mustRun(t, spec)
		if got, _ := os.ReadFile(filepath.Join(spec.Output, "part-m-00000")); string(got) != "old\n" && string(got) != "new\n" {
			t.Errorf("after a crash at %s, the output holds %q", dying.Tripped(), got)
		}
	}
	if !sawNoOutput {
		t.Error("no crash fell between the swap's two renames")
	}
}
