package commit

import (
	"context"
	"io"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/internal/store/faultfs"
)

// fixedFolders are all too special to be replaced.
type fixedFolders struct {
	bareFolders
	inside bool
}

func (f fixedFolders) MustFillFromInside(context.Context, string) (bool, error) { return f.inside, nil }
func (fixedFolders) CanReplace(context.Context, string, string) (bool, error)   { return false, nil }

func prepareFixed(t *testing.T, fsys store.FileSystem, output string, mode Mode, inside bool) (*destination, error) {
	target := Target{FS: fsys, Path: output, Mode: mode, OpenFolders: func() Folders { return fixedFolders{inside: inside} }}
	d, err := ByRename{}.Prepare(warn.To(t.Context(), io.Discard), target)
	prepared, _ := d.(*destination)
	return prepared, err
}

func replaceFixed(t *testing.T, fsys store.FileSystem, output string, mode Mode, inside bool) error {
	d, err := prepareFixed(t, fsys, output, mode, inside)
	if err != nil {
		return err
	}
	jobOutput.write(t, d.Dir())
	return d.Publish(warn.To(t.Context(), io.Discard))
}

func TestAFixedFolderSurvivesAFaultAtEveryStep(t *testing.T) {
	override(t, &sweepPatience, 0)
	for _, inside := range []bool{false, true} {
		for _, fault := range faults {
			for n, tripped := 1, true; tripped; n++ {
				dir, faulty := t.TempDir(), faultfs.New(store.Local{}, fault, n)
				oldOutput.write(t, dir+"/out")
				before, err := os.Stat(dir + "/out")
				must(t, err)
				outcome := jobOutput
				if replaceFixed(t, faulty, dir+"/out", Overwrite, inside) != nil {
					outcome = oldOutput
				}
				tripped = faulty.Tripped() != ""
				seen := readTree(t, dir+"/out")
				maps.DeleteFunc(seen, func(name, _ string) bool { return strings.HasPrefix(name, innerArea) })
				if _, marked := seen[SuccessFile]; marked && !maps.Equal(seen, outcome) {
					t.Fatalf("after %s in %s, a reader sees %q", fault, faulty.Tripped(), seen)
				}
				// The next run mends it whichever area it chooses.
				next, err := prepareFixed(t, store.Local{}, dir+"/out", Overwrite, n%2 == 0)
				must(t, err)
				must(t, next.Discard(t.Context()))
				wantTree(t, dir, outcome.under("out"))
				if after, err := os.Stat(dir + "/out"); err != nil || !os.SameFile(before, after) {
					t.Fatalf("after %s in %s, the folder is another: %v", fault, faulty.Tripped(), err)
				}
			}
		}
	}
}

func TestARunInsideKeepsThereAndSparesTheTrash(t *testing.T) {
	dir, want := t.TempDir(), maps.Clone(jobOutput)
	tree{"notes": "mine", "part-r-00000": "old", ".Trash/ann/x": "deleted"}.write(t, dir+"/out")
	maps.Copy(want, tree{".howdah.kept-1/notes": "mine", ".howdah.kept-1/part-r-00000": "old", ".Trash/ann/x": "deleted"})
	for range 2 {
		must(t, replaceFixed(t, store.Local{}, dir+"/out", Overwrite, true))
		wantTree(t, dir, want.under("out"))
	}
}

func TestReplaceFoldersLeavesAFixedPartitionInPlace(t *testing.T) {
	output := t.TempDir() + "/out"
	oldOutput.write(t, output)
	before, err := os.Stat(output + "/d1")
	must(t, err)
	must(t, replaceFixed(t, store.Local{}, output, ReplaceFolders, true))
	wantTree(t, output, newOutput[ReplaceFolders])
	if after, err := os.Stat(output + "/d1"); err != nil || !os.SameFile(before, after) {
		t.Errorf("the partition's folder is another: %v", err)
	}
}

func TestAFolderThatADeadRunTookAwayComesBackFirst(t *testing.T) {
	output := t.TempDir() + "/out"
	crashInLastRename(t, output, Overwrite)
	d, err := prepareFixed(t, store.Local{}, output, Overwrite, true)
	must(t, err)
	must(t, d.Discard(t.Context()))
	wantTree(t, store.Dir(output), oldOutput.under("out"))
}

func TestSwapsInDifferentAreasExcludeEachOther(t *testing.T) {
	for _, inside := range []bool{false, true} {
		output := t.TempDir() + "/out"
		oldOutput.write(t, output)
		first, err := prepareFixed(t, store.Local{}, output, Overwrite, inside)
		must(t, err)
		second, err := prepareFixed(t, store.Local{}, output, Overwrite, !inside)
		must(t, err)
		jobOutput.write(t, first.Dir())
		tree{"part-r-00009": "second"}.write(t, second.Dir())
		var refusal error
		first.run.fs = remote{beforeRename: func(_, to string) {
			if to == output+"/"+SuccessFile {
				refusal = second.Publish(t.Context())
			}
		}}
		must(t, first.Publish(t.Context()))
		wantError(t, refusal, "another run is replacing it")
		wantTree(t, store.Dir(output), jobOutput.under("out"))
	}
}

func TestEarlierStepsLieWhereTheRunWorks(t *testing.T) {
	output := t.TempDir() + "/out"
	for inside, want := range map[bool]string{true: output + "/.howdah/steps", false: store.Dir(output) + "/.out.howdah/steps"} {
		target := Target{Path: output, Mode: Overwrite, OpenFolders: func() Folders { return fixedFolders{inside: inside} }}
		if got, err := (ByRename{}).StepsDir(t.Context(), target); got != want || err != nil {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestAnEmptyFolderInAFixedOneIsKept(t *testing.T) {
	dir, want := t.TempDir(), jobOutput.under("out")
	tree{"mine/": "", "d1/": "", "_SUCCESS": ""}.write(t, dir+"/out")
	must(t, replaceFixed(t, store.Local{}, dir+"/out", Overwrite, false))
	maps.Copy(want, tree{"mine/": "", "d1/": "", "_SUCCESS": ""}.under("out.kept-1"))
	wantTree(t, dir, want)
}

func TestCreateRestoresAZoneAndRecommendsOverwrite(t *testing.T) {
	output, before := t.TempDir()+"/out", tree{"part-r-00000": "old", "_SUCCESS": "", ".Trash/": ""}
	before.write(t, output)
	d, err := prepareFixed(t, store.Local{}, output, Overwrite, true)
	must(t, err)
	jobOutput.write(t, d.Dir())
	crashBeforeLastRename(t, d)
	_, err = prepareFixed(t, store.Local{}, output, Create, true)
	wantError(t, err, "add --overwrite")
	wantTree(t, output, before)
}
