package commit

import (
	"errors"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/howdah/howdah/runtime/storage"
)

func prepare(t *testing.T, output string, mode Mode) *Destination {
	t.Helper()
	d, err := Prepare(t.Context(), remote{}, output, mode)
	must(t, err)
	return d
}

// die does to a run what SIGKILL would.
func (d *Destination) die() {
	if d.claim != nil {
		unlock(d.claim.lock)
		return
	}
	d.run.stopBeating()
	unlock(d.run.lease)
}

func TestPublish(t *testing.T) {
	for name, c := range map[string]struct {
		mode                  Mode
		before, written, want tree
	}{
		"create":             {Create, nil, tree{"p": "new"}, tree{"p": "new"}},
		"overwrite nothing":  {Overwrite, nil, tree{"p": "new"}, tree{"p": "new"}},
		"overwrite":          {Overwrite, tree{"q": "old", "d/p": "old", "_x": ""}, tree{"p": "new"}, tree{"p": "new"}},
		"replace in nothing": {ReplaceFolders, nil, tree{"d=1/p": "new"}, tree{"d=1/p": "new"}},
		"replace with nothing": {ReplaceFolders,
			tree{"d=1/p": "old", "p": "old"}, tree{}, tree{"d=1/p": "old", "p": "old"}},
		"replace at depth": {ReplaceFolders,
			tree{"y=1/d=1/p": "old", "y=1/d=1/q": "old", "y=1/d=2/p": "old", "y=1/p": "old", "y=2/d=1/p": "old", "p": "old"},
			tree{"y=1/d=1/p": "new", "y=1/d=3/p": "new", "y=3/d=1/p": "new"},
			tree{"y=1/d=1/p": "new", "y=1/d=2/p": "old", "y=1/d=3/p": "new", "y=1/p": "old", "y=2/d=1/p": "old", "y=3/d=1/p": "new", "p": "old"}},
		"replace files beside folders": {ReplaceFolders,
			tree{"p": "old", ".p.crc": "", "q": "old", "_notes": "old", "y/q": "old", "y/d/p": "old", "_SUCCESS": ""},
			tree{"p": "new", "y/p": "new"},
			tree{"p": "new", "_notes": "old", "y/p": "new", "y/d/p": "old"}},
		"replace a file by a folder": {ReplaceFolders, tree{"d": "old"}, tree{"d/p": "new"}, tree{"d/p": "new"}},
		"replace bad records": {ReplaceFolders,
			tree{"_bad_records/a/p": "old", "p": "old"}, tree{"_bad_records/q": "new"}, tree{"_bad_records/q": "new", "p": "old"}},
		"drop stale bad records": {ReplaceFolders, tree{"_bad_records/p": "old"}, tree{"d/p": "new"}, tree{"d/p": "new"}},
	} {
		for _, prefix := range []string{"", remotePrefix} {
			t.Run(name, func(t *testing.T) {
				dir := prefix + t.TempDir()
				c.before.write(t, dir+"/o #%ü")
				d := prepare(t, dir+"/o #%ü", c.mode)
				tree{"part": "intermediate"}.write(t, d.StepDir(1))
				must(t, runJob(t.Context(), Committer{FS: remote{}, Output: d.Dir()}, c.written))
				must(t, d.Publish(t.Context()))
				must(t, d.Discard(t.Context()))
				c.want["_SUCCESS"] = ""
				wantTree(t, dir, c.want.under("o #%ü"))
			})
		}
	}
}

func TestDiscardLeavesNoTrace(t *testing.T) {
	old := tree{"out/p": "old", "out/_SUCCESS": ""}
	for mode, before := range map[Mode]tree{Create: {}, Overwrite: old, ReplaceFolders: old} {
		dir := t.TempDir()
		before.write(t, dir)
		d := prepare(t, dir+"/out", mode)
		tree{"p": "step"}.write(t, d.StepDir(0))
		tree{"_temporary/1/task_1/p": "new"}.write(t, d.Dir())
		must(t, d.Discard(t.Context()))
		wantTree(t, dir, before)
	}
}

func TestPublishRefusals(t *testing.T) {
	for words, written := range map[string]tree{
		"has not committed":                  {"_temporary/1/": ""},
		"where the output has the folder d2": {"d1/p": "new", "d2": "new"},
	} {
		dir, before := t.TempDir(), tree{"out/d1/p": "old", "out/d2/p": "old", "out/_SUCCESS": ""}
		before.write(t, dir)
		d := prepare(t, dir+"/out", ReplaceFolders)
		written.write(t, d.Dir())
		wantError(t, d.Publish(t.Context()), words)
		wantTree(t, dir, before)
	}
}

func TestPrepareRefusals(t *testing.T) {
	dir, before := t.TempDir(), tree{"full/p": "", "empty/": "", "file": "", "homes/me/": "", "project/job/": ""}
	before.write(t, dir)
	t.Setenv("HOME", dir+"/homes/me")
	t.Chdir(dir + "/project/job")
	for _, c := range []struct {
		output string
		mode   Mode
		words  string
	}{
		{dir + "/full", Create, "/full: it already exists: add --overwrite"},
		{dir + "/empty", Create, "already exists"},
		{dir + "/file", Create, "it is a file"},
		{dir + "/file", Overwrite, "it is a file"},
		{dir + "/file/out", Create, "not a directory"},
		{dir + "/file/out", Overwrite, "not a directory"},
		{remotePrefix + "/", Overwrite, "root"},
		{dir + "/homes", ReplaceFolders, "home folder"},
		{dir + "/project", Overwrite, "working folder"},
		{dir + "/project/job", Overwrite, "working folder"},
	} {
		_, err := Prepare(t.Context(), storage.Local{}, c.output, c.mode)
		wantError(t, err, c.words)
		wantTree(t, dir, before)
	}
}

func TestOverwriteKeepsALink(t *testing.T) {
	dir, links := t.TempDir(), t.TempDir()
	tree{"out/p": "old"}.write(t, dir)
	must(t, os.Symlink(dir+"/out", links+"/absolute"))
	must(t, os.Symlink("absolute", links+"/relative"))
	d := prepare(t, links+"/relative", Overwrite)
	tree{"q": "new"}.write(t, d.Dir())
	must(t, d.Publish(t.Context()))
	wantTree(t, dir, tree{"out/q": "new"})
	_, err := os.Stat(links + "/relative/q")
	must(t, err)
}

func TestOneOfManyCreatesWins(t *testing.T) {
	for _, prefix := range []string{"", remotePrefix} {
		output := prefix + t.TempDir() + "/out"
		var winner atomic.Pointer[Destination]
		var runs sync.WaitGroup
		for range 8 {
			runs.Go(func() {
				d, err := Prepare(t.Context(), remote{}, output, Create)
				if err == nil && winner.Swap(d) != nil || err != nil && !errors.Is(err, fs.ErrExist) {
					t.Errorf("a second winner, or a strange error: %v", err)
				}
			})
		}
		runs.Wait()
		_, err := Prepare(t.Context(), remote{}, output, Overwrite)
		wantError(t, err, "another job is writing there")
		must(t, winner.Load().Discard(t.Context()))
		wantTree(t, storage.Dir(output), tree{})
	}
}

func TestPublishSparesALiveCreate(t *testing.T) {
	output := t.TempDir() + "/out"
	overwriter := prepare(t, output, Overwrite)
	creator := prepare(t, output, Create)
	tree{"p": "overwriter"}.write(t, overwriter.Dir())
	wantError(t, overwriter.Publish(t.Context()), "another job is writing there")
	must(t, runJob(t.Context(), Committer{FS: storage.Local{}, Output: creator.Dir()}, tree{"p": "creator"}))
	must(t, creator.Publish(t.Context()))
	wantTree(t, storage.Dir(output), tree{"out/p": "creator", "out/_SUCCESS": ""})
}

func TestDiscardSparesTheNextClaim(t *testing.T) {
	output := t.TempDir() + "/out"
	first := prepare(t, output, Create)
	must(t, Committer{FS: storage.Local{}, Output: output}.AbortJob(t.Context()))
	second := prepare(t, output, Create)
	must(t, first.Discard(t.Context()))
	wantTree(t, output, tree{"_temporary/_claim": second.claim.token})
}

func TestCreateInheritsFromARunThatDiedBeforeItsJob(t *testing.T) {
	output := t.TempDir() + "/out"
	first := prepare(t, output, Create)
	tree{"p": ""}.write(t, first.StepDir(0))
	first.die()
	second := prepare(t, output, Create)
	wantTree(t, output, tree{"_temporary/_claim": second.claim.token})

	must(t, Committer{FS: storage.Local{}, Output: output}.SetupJob(t.Context()))
	second.die()
	_, err := Prepare(t.Context(), storage.Local{}, output, Create)
	wantError(t, err, "--overwrite")
	must(t, prepare(t, output, Overwrite).Discard(t.Context()))
}
