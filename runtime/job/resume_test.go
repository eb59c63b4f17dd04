package job_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/howdah/howdah/internal/test/diamond"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/job"
	"github.com/howdah/howdah/sdk"
)

func TestAJobInThisProcessKeepsNoStepsToResume(t *testing.T) {
	ipctest.CheckLeaks(t)
	spec := newSpec(t)
	spec.Inputs, spec.Resume = []string{writeInput(t, "in.txt", "ab\n")}, true
	spec.Program = inProcess(diamond.Job(func(_ *sdk.Context, step int, _ bool) error {
		if step == 4 {
			return errors.New("no good")
		}
		return nil
	}))
	result, err := job.New(nil, spec).WaitForCompletion(t.Context())
	if left, _ := os.ReadDir(filepath.Dir(spec.Output)); err == nil || len(result.Steps) != 4 || len(left) > 0 {
		t.Errorf("the job ended with %v after %d steps, and left %v", err, len(result.Steps), left)
	}
}
