package local_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/wire/boundary"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/engine/task"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
	"github.com/howdah/howdah/runtime/internal/schedule/local"
	"github.com/howdah/howdah/runtime/internal/store/faultfs"
	"github.com/howdah/howdah/runtime/storage"
	"github.com/howdah/howdah/sdk"
)

type mapper = func(*sdk.Task[string, string], sdk.Ignored, string) error

func copyLine(task *sdk.Task[string, string], _ sdk.Ignored, line string) error {
	task.Emit(line, "")
	return nil
}

// run gives each of the lines a, b and c a map of its own, and returns the part files joined. It
// checks that _SUCCESS stands only for success, and that no temporary file is left.
func run(t *testing.T, fs storage.FileSystem, mapLine mapper, reducers int) (string, error) {
	t.Helper()
	dir := t.TempDir()
	input, output := filepath.Join(dir, "in.txt"), filepath.Join(dir, "out")
	if err := os.WriteFile(input, []byte("a\nb\nc\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	var splits []jobsplit.Split
	for _, part := range [][2]int64{{0, 1}, {1, 2}, {3, 3}} {
		splits = append(splits, jobsplit.Split{Format: "text", Split: formats.Split{Path: input, Start: part[0], Length: part[1], FileSize: 6}})
	}
	maps, c := []jobsplit.Map{{Splits: splits[:1]}, {Splits: splits[1:2], Rank: 1}, {Splits: splits[2:], Rank: 2}}, conf.New()
	for key, value := range map[string]string{
		setting.OutputDir.Key: output, setting.MapRanks.Key: task.FormatRanks(maps), "howdah.local.dir": dir, "howdah.local.memory.mb": "0",
		"mapreduce.job.reduces": fmt.Sprint(reducers), "mapreduce.task.io.sort.mb": "1", "mapreduce.task.io.sort.factor": "2",
		"mapreduce.local.map.tasks.maximum": "1", "mapreduce.local.reduce.tasks.maximum": "1",
	} {
		c.Set(key, value)
	}
	r := &local.Executor{FS: fs, Source: boundary.Source(sdk.InProcess(sdk.Map(mapLine))), Log: io.Discard}
	running, err := r.Submit(t.Context(), eval.Submission{Conf: c, Maps: maps, Reduces: reducers})
	if err == nil {
		var status eval.Status
		if status, err = running.Wait(t.Context(), func(eval.Status) {}); status.State != eval.Succeeded {
			err = errors.New(status.Failure)
		}
	}
	if _, missing := os.Stat(filepath.Join(output, "_SUCCESS")); (missing == nil) != (err == nil) {
		t.Errorf("_SUCCESS: %v, after a job that ended with: %v", missing, err)
	}
	for _, pattern := range []string{"howdah-*/*", "out/_temporary"} {
		if left, _ := filepath.Glob(filepath.Join(dir, pattern)); len(left) > 0 {
			t.Errorf("%v was left by a job that ended with: %v", left, err)
		}
	}
	var joined strings.Builder
	parts, _ := filepath.Glob(filepath.Join(output, "part-*"))
	for _, part := range parts {
		content, _ := os.ReadFile(part)
		joined.Write(content)
	}
	return joined.String(), err
}

func TestEachFileOperationFails(t *testing.T) {
	for _, fault := range []faultfs.Fault{faultfs.Fail, faultfs.LoseReply} {
		for _, reducers := range []int{0, 1} {
			t.Run(fmt.Sprintf("fault=%s/reducers=%d", fault, reducers), func(t *testing.T) {
				ipctest.CheckLeaks(t)
				for n := 1; ; n++ {
					fs := faultfs.New(storage.Local{}, fault, n)
					output, err := run(t, fs, copyLine, reducers)
					if err == nil && output != "a\t\nb\t\nc\t\n" {
						t.Errorf("after a fault in %q the job succeeded with %q", fs.Tripped(), output)
					}
					if err != nil && !strings.Contains(err.Error(), faultfs.ErrInjected.Error()) {
						t.Errorf("a fault in %q was reported as: %v", fs.Tripped(), err)
					}
					if fs.Tripped() == "" {
						return
					}
				}
			})
		}
	}
}

func jobFolder(task *sdk.Task[string, string]) string {
	found, _ := filepath.Glob(filepath.Join(task.Settings()["howdah.local.dir"], "howdah-*", "*", "job.xml"))
	return filepath.Dir(found[0])
}

func TestEachSpillAndMergeFails(t *testing.T) {
	large := strings.Repeat(".", 600<<10) // The sort buffer holds one.
	for kind, wantFiles := range map[string]int{"_m_": 2, "_r_": 4} {
		t.Run(kind, func(t *testing.T) {
			ipctest.CheckLeaks(t)
			for n := 1; n <= wantFiles+1; n++ {
				var obstacle string
				_, err := run(t, storage.Local{}, func(task *sdk.Task[string, string], _ sdk.Ignored, line string) (err error) {
					if line == "a" {
						obstacle = fmt.Sprintf("%s/%s_spill_%d.out", jobFolder(task), strings.Replace(task.Attempt(), "_m_", kind, 1), n)
						err = os.Mkdir(obstacle, 0o700)
					}
					task.Emit(line, large)
					task.Emit(line, large)
					return err
				}, 1)
				if named := strings.Contains(fmt.Sprint(err), obstacle); named != (n <= wantFiles) {
					t.Errorf("with file %d in the way, the job ended with: %v", n, err)
				}
			}
		})
	}
}

func TestDamagedSpillFailsTheJob(t *testing.T) {
	ipctest.CheckLeaks(t)
	for name, damage := range map[string]func([]byte) []byte{
		"changed": func(spill []byte) []byte { spill[2]++; return spill },
		"cut":     func(spill []byte) []byte { return spill[:3] },
	} {
		_, err := run(t, storage.Local{}, func(task *sdk.Task[string, string], key sdk.Ignored, line string) error {
			if line != "c" {
				return copyLine(task, key, line)
			}
			spills, _ := filepath.Glob(filepath.Join(jobFolder(task), "*_spill_*"))
			content, err := os.ReadFile(spills[0])
			return errors.Join(err, os.WriteFile(spills[0], damage(content), 0o600))
		}, 1)
		if !strings.Contains(fmt.Sprint(err), "_spill_1.out at offset 0: the data is damaged") {
			t.Errorf("with a %s spill, the job ended with: %v", name, err)
		}
	}
}
