package commit

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/internal/store/faultfs"
)

var (
	oldOutput = tree{"d1/part-r-00000": "old", "d2/part-r-00000": "old", "part-r-00001": "old", "_SUCCESS": "old"}
	jobOutput = tree{"d1/part-r-00002": "new", "d3/part-r-00000": "new", "part-r-00000": "new", "_SUCCESS": "new"}
	newOutput = map[Mode]tree{
		Overwrite:      jobOutput,
		ReplaceFolders: {"d1/part-r-00002": "new", "d2/part-r-00000": "old", "d3/part-r-00000": "new", "part-r-00000": "new", "_SUCCESS": "new"},
	}
)

func override(t *testing.T, setting *time.Duration, value time.Duration) {
	saved := *setting
	*setting = value
	t.Cleanup(func() { *setting = saved })
}

func replace(t *testing.T, fsys store.FileSystem, output string, mode Mode) error {
	d, err := tryPrepare(t, fsys, output, mode)
	if err != nil {
		return err
	}
	jobOutput.write(t, d.Dir())
	return d.Publish(warn.To(t.Context(), io.Discard))
}

// wantWholeOrUnmarked checks what a reader may see at any moment.
func wantWholeOrUnmarked(t *testing.T, output string, mode Mode) {
	t.Helper()
	got := readTree(t, output)
	if _, marked := got[SuccessFile]; marked && !maps.Equal(got, oldOutput) {
		wantTree(t, output, newOutput[mode])
	}
}

func recoverOutput(t *testing.T, output string) {
	t.Helper()
	_, err := tryPrepare(t, remote{}, output, Create)
	wantError(t, err, "already exists")
}

func TestSwapSurvivesAFaultAtEveryStep(t *testing.T) {
	override(t, &sweepPatience, 0) // For a run that died before it had locked its lease.
	for mode, want := range newOutput {
		for _, fault := range faults {
			for n, tripped := 1, true; tripped; n++ {
				dir, faulty := t.TempDir(), faultfs.New(store.Local{}, fault, n)
				oldOutput.write(t, dir+"/out")
				err := replace(t, faulty, dir+"/out", mode)
				tripped = faulty.Tripped() != ""
				t.Log(mode, fault, faulty.Tripped(), err)
				outcome := want
				if err != nil {
					outcome = oldOutput
				}
				wantWholeOrUnmarked(t, dir+"/out", mode)
				if fault != faultfs.Crash {
					wantTree(t, dir+"/out", outcome)
				}
				recoverOutput(t, dir+"/out")
				wantTree(t, dir, outcome.under("out"))
			}
		}
	}
}

// crashInLastRename leaves a swap with the most to undo.
func crashInLastRename(t *testing.T, output string, mode Mode) {
	t.Helper()
	oldOutput.write(t, output)
	d := prepare(t, output, mode)
	jobOutput.write(t, d.Dir())
	crashBeforeLastRename(t, d)
}

func crashBeforeLastRename(t *testing.T, d *destination) {
	t.Helper()
	d.run.stopBeating()
	d.run.fs = remote{beforeRename: func(_, to string) {
		if to == d.Path || to == d.Path+"/"+SuccessFile {
			panic("killed")
		}
	}}
	defer func() {
		if recover() == nil {
			t.Fatal("the swap finished")
		}
		d.die()
	}()
	must(t, d.Publish(t.Context()))
}

func TestRecoverySurvivesAFaultAtEveryStep(t *testing.T) {
	override(t, &sweepPatience, 0)
	for mode := range newOutput {
		for _, fault := range faults {
			for n, tripped := 1, true; tripped; n++ {
				dir, faulty := t.TempDir(), faultfs.New(store.Local{}, fault, n)
				crashInLastRename(t, dir+"/out", mode)
				if d, err := tryPrepare(t, faulty, dir+"/out", mode); err == nil {
					wantTree(t, dir+"/out", oldOutput)
					_ = d.Discard(t.Context())
				}
				tripped = faulty.Tripped() != ""
				wantWholeOrUnmarked(t, dir+"/out", mode)
				recoverOutput(t, dir+"/out")
				wantTree(t, dir, oldOutput.under("out"))
			}
		}
	}
}

func TestRecoveryRespectsWhatWasDoneSince(t *testing.T) {
	output := t.TempDir() + "/out"
	crashInLastRename(t, output, Overwrite)
	tree{"mine": ""}.write(t, output)
	_, err := tryPrepare(t, store.Local{}, output, Overwrite)
	wantError(t, err, "that name is in use again")
	must(t, os.RemoveAll(output))
	recoverOutput(t, output)
	wantTree(t, output, oldOutput)

	crashInLastRename(t, output, ReplaceFolders)
	must(t, os.RemoveAll(output))
	must(t, prepare(t, output, Create).Discard(t.Context()))
	wantTree(t, store.Dir(output), tree{})
}

func TestCancellingASwapUndoesIt(t *testing.T) {
	dir := t.TempDir()
	oldOutput.write(t, dir+"/out")
	d := prepare(t, dir+"/out", ReplaceFolders)
	jobOutput.write(t, d.Dir())
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	d.run.fs = remote{beforeRename: func(_, to string) {
		if to == dir+"/out/d3" {
			cancel()
		}
	}}
	wantError(t, d.Publish(ctx), "canceled")
	wantTree(t, dir, oldOutput.under("out"))
}

func TestConcurrentRunsTakeTurns(t *testing.T) {
	for _, prefix := range []string{"", remotePrefix} {
		dir, want := prefix+t.TempDir(), tree{"_SUCCESS": ""}
		var runs sync.WaitGroup
		for day := range 8 {
			files := tree{fmt.Sprintf("day=%d/part-r-00000", day): "new"}
			maps.Copy(want, files)
			runs.Go(func() {
				d, err := tryPrepare(t, remote{}, dir+"/out", ReplaceFolders)
				if err == nil {
					err = runJob(t.Context(), renamer{FS: remote{}, Output: d.Dir()}, files)
				}
				if err == nil {
					err = d.Publish(t.Context())
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		runs.Wait()
		wantTree(t, dir, want.under("out"))
	}
}

func TestOnlyDeadRunsAreSwept(t *testing.T) {
	for _, prefix := range []string{"", remotePrefix} {
		output := prefix + t.TempDir() + "/out"
		live, dead := prepare(t, output, Overwrite), prepare(t, output, Overwrite)
		jobOutput.write(t, live.Dir())
		jobOutput.write(t, dead.Dir())
		dead.die()
		if prefix != "" {
			must(t, os.Chtimes(local(dead.run.path()), time.Time{}, time.Now().Add(-time.Hour)))
		}
		must(t, prepare(t, output, Overwrite).Discard(t.Context()))
		wantTree(t, dead.run.path(), tree{})
		must(t, live.Publish(t.Context()))
		wantTree(t, store.Dir(output), jobOutput.under("out"))
	}
}

func TestHeartbeatTouchesTheRunsFolder(t *testing.T) {
	override(t, &heartbeatInterval, time.Millisecond)
	d := prepare(t, remotePrefix+t.TempDir()+"/out", Overwrite)
	must(t, os.Chtimes(local(d.run.path()), time.Time{}, time.Unix(1, 0)))
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
		if info, err := os.Stat(local(d.run.path())); err == nil && info.ModTime().Unix() > 1 {
			break
		} else if time.Now().After(deadline) {
			t.Fatal("no heartbeat")
		}
	}
	must(t, d.Discard(t.Context()))
}

func TestASweptRunCannotPublishTheRestOfItsOutput(t *testing.T) {
	override(t, &sweepPatience, -time.Hour)
	dir := remotePrefix + t.TempDir()
	oldOutput.write(t, dir+"/out")
	slow := prepare(t, dir+"/out", Overwrite)
	tree{"first": ""}.write(t, slow.Dir())
	must(t, prepare(t, dir+"/out", Overwrite).Discard(t.Context()))
	tree{"second": "", "_SUCCESS": ""}.write(t, slow.Dir())
	wantError(t, slow.Publish(t.Context()), "was deleted while the job ran")
	wantTree(t, dir, oldOutput.under("out"))
}

func TestARunTakenForDeadInMidSwapChangesNothingMore(t *testing.T) {
	override(t, &swapPatience, -time.Hour)
	for mode := range newOutput {
		for n, stalled := 1, true; stalled; n++ {
			dir := remotePrefix + t.TempDir()
			oldOutput.write(t, dir+"/out")
			stalled = false
			renames := 0
			err := replace(t, remote{beforeRename: func(from, to string) {
				if strings.Contains(from+to, "/swap/") && !strings.Contains(to, trashDir) {
					if renames++; renames == n {
						stalled = true
						recoverOutput(t, dir+"/out")
					}
				}
			}}, dir+"/out", mode)
			if stalled {
				wantError(t, err, "replacing the output")
				wantTree(t, dir, oldOutput.under("out"))
			}
		}
	}
}
