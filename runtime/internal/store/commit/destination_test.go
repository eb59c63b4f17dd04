package commit

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/store"
)

func tryPrepare(t *testing.T, fsys store.FileSystem, output string, mode Mode) (*destination, error) {
	d, err := ByRename{}.Prepare(warn.To(t.Context(), io.Discard), Target{FS: fsys, Path: output, Mode: mode, Homes: remotePrefix + "/made-up/users"})
	prepared, _ := d.(*destination)
	return prepared, err
}

func prepare(t *testing.T, output string, mode Mode) *destination {
	t.Helper()
	d, err := tryPrepare(t, remote{}, output, mode)
	must(t, err)
	return d
}

// die does to a run what SIGKILL would.
func (d *destination) die() {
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
		"create":             {Create, nil, tree{"part-r-00000": "new"}, tree{"part-r-00000": "new"}},
		"overwrite nothing":  {Overwrite, nil, tree{"part-r-00000": "new"}, tree{"part-r-00000": "new"}},
		"overwrite":          {Overwrite, tree{"part-r-00001": "old", "d/part-r-00000": "old"}, tree{"part-r-00000": "new"}, tree{"part-r-00000": "new"}},
		"replace in nothing": {ReplaceFolders, nil, tree{"d=1/part-r-00000": "new"}, tree{"d=1/part-r-00000": "new"}},
		"replace with nothing": {ReplaceFolders,
			tree{"d=1/part-r-00000": "old", "part-r-00000": "old"}, tree{}, tree{"d=1/part-r-00000": "old", "part-r-00000": "old"}},
		"replace at depth": {ReplaceFolders,
			tree{"y=1/d=1/part-r-00000": "old", "y=1/d=1/part-r-00001": "old", "y=1/d=2/part-r-00000": "old", "y=1/part-r-00000": "old", "y=2/d=1/part-r-00000": "old", "part-r-00000": "old"},
			tree{"y=1/d=1/part-r-00000": "new", "y=1/d=3/part-r-00000": "new", "y=3/d=1/part-r-00000": "new"},
			tree{"y=1/d=1/part-r-00000": "new", "y=1/d=2/part-r-00000": "old", "y=1/d=3/part-r-00000": "new", "y=1/part-r-00000": "old", "y=2/d=1/part-r-00000": "old", "y=3/d=1/part-r-00000": "new", "part-r-00000": "old"}},
		"replace files beside folders": {ReplaceFolders,
			tree{"part-r-00000": "old", ".part-r-00000.crc": "", "part-r-00001": "old", "_notes": "old", "y/part-r-00001": "old", "y/d/part-r-00000": "old", "_SUCCESS": ""},
			tree{"part-r-00000": "new", "y/part-r-00000": "new"},
			tree{"part-r-00000": "new", "_notes": "old", "y/part-r-00000": "new", "y/d/part-r-00000": "old"}},
		"replace a file by a folder": {ReplaceFolders, tree{"part-m-00000": "old"}, tree{"part-m-00000/p": "new"}, tree{"part-m-00000/p": "new"}},
		"replace bad records": {ReplaceFolders,
			tree{"_bad_records/a/part-r-00000": "old", "part-r-00000": "old"}, tree{"_bad_records/part-r-00001": "new"}, tree{"_bad_records/part-r-00001": "new", "part-r-00000": "old"}},
		"drop stale bad records": {ReplaceFolders, tree{"_bad_records/part-r-00000": "old"}, tree{"d/part-r-00000": "new"}, tree{"d/part-r-00000": "new"}},
	} {
		for _, prefix := range []string{"", remotePrefix} {
			t.Run(name, func(t *testing.T) {
				dir := prefix + t.TempDir()
				c.before.write(t, dir+"/o #%ü")
				d := prepare(t, dir+"/o #%ü", c.mode)
				must(t, runJob(t.Context(), renamer{FS: remote{}, Output: d.Dir()}, c.written))
				must(t, d.Publish(t.Context()))
				must(t, d.Discard(t.Context()))
				c.want["_SUCCESS"] = ""
				wantTree(t, dir, c.want.under("o #%ü"))
			})
		}
	}
}

func TestDiscardLeavesNoTrace(t *testing.T) {
	old := tree{"out/part-r-00000": "old", "out/_SUCCESS": ""}
	for mode, before := range map[Mode]tree{Create: {}, Overwrite: old, ReplaceFolders: old} {
		dir := t.TempDir()
		before.write(t, dir)
		d := prepare(t, dir+"/out", mode)
		tree{"_temporary/1/task_1/part-r-00000": "new"}.write(t, d.Dir())
		must(t, d.Discard(t.Context()))
		wantTree(t, dir, before)
	}
}

func TestPublishRefusals(t *testing.T) {
	for words, written := range map[string]tree{
		"has not committed":                  {"_temporary/1/": ""},
		"where the output has the folder d2": {"d1/part-r-00000": "new", "d2": "new"},
	} {
		dir, before := t.TempDir(), tree{"out/d1/part-r-00000": "old", "out/d2/part-r-00000": "old", "out/_SUCCESS": ""}
		before.write(t, dir)
		d := prepare(t, dir+"/out", ReplaceFolders)
		written.write(t, d.Dir())
		wantError(t, d.Publish(t.Context()), words)
		wantTree(t, dir, before)
	}
}

func TestPrepareRefusals(t *testing.T) {
	dir, before := t.TempDir(), tree{"full/part-r-00000": "", "empty/": "", "file": "", "homes/me/": "", "project/job/": ""}
	before.write(t, dir)
	t.Setenv("HOME", dir+"/homes/me")
	t.Chdir(dir + "/project/job")
	for _, c := range []struct {
		output string
		mode   Mode
		words  string
	}{
		{dir + "/full", Create, "/full: it already exists: add --overwrite"},
		{dir + "/empty", Create, "already exists: name a new folder"},
		{dir + "/project", Create, `files that no job wrote, such as "job": name a new folder`},
		{remotePrefix + "/made-up", Overwrite, "home folder"},
		{remotePrefix + "/made-up/users", Overwrite, "home folder"},
		{remotePrefix + "/made-up/users/ann", ReplaceFolders, "home folder"},
		{dir + "/file", Create, "it is a file"},
		{dir + "/file", Overwrite, "it is a file"},
		{dir + "/file/out", Create, "not a directory"},
		{dir + "/file/out", Overwrite, "not a directory"},
		{remotePrefix + "/", Overwrite, "root"},
		{dir + "/homes", ReplaceFolders, "home folder"},
		{dir + "/project", Overwrite, "working folder"},
		{dir + "/project/job", Overwrite, "working folder"},
	} {
		// To Local, a remote path lies within the scratch folder, so no real root is at stake.
		_, err := tryPrepare(t, store.Local{}, c.output, c.mode)
		wantError(t, err, c.words)
		wantTree(t, dir, before)
	}
}

func TestReplaceFoldersInTheWorkingFolder(t *testing.T) {
	dir := t.TempDir()
	named("project/main.go project/d=1/part-r-00001").write(t, dir)
	t.Chdir(dir + "/project")
	publish := func(written string) error {
		d := prepare(t, dir+"/project", ReplaceFolders)
		named(written).write(t, d.Dir())
		return d.Publish(t.Context())
	}
	want := named("_SUCCESS main.go d=1/part-r-00000").under("project")
	must(t, publish("_SUCCESS d=1/part-r-00000"))
	wantTree(t, dir, want)
	wantError(t, publish("_SUCCESS part-r-00000"), `working folder, and would lose files that no job wrote, such as "main.go"`)
	wantTree(t, dir, want)
}

func TestOverwriteKeepsALink(t *testing.T) {
	dir, links := t.TempDir(), t.TempDir()
	tree{"out/part-r-00000": "old"}.write(t, dir)
	must(t, os.Symlink(dir+"/out", links+"/absolute"))
	must(t, os.Symlink("absolute", links+"/relative"))
	d := prepare(t, links+"/relative", Overwrite)
	tree{"part-r-00001": "new"}.write(t, d.Dir())
	must(t, d.Publish(t.Context()))
	wantTree(t, dir, tree{"out/part-r-00001": "new"})
	_, err := os.Stat(links + "/relative/part-r-00001")
	must(t, err)
}

func TestOneOfManyCreatesWins(t *testing.T) {
	for _, prefix := range []string{"", remotePrefix} {
		output := prefix + t.TempDir() + "/out"
		var winner atomic.Pointer[destination]
		var runs sync.WaitGroup
		for range 8 {
			runs.Go(func() {
				d, err := tryPrepare(t, remote{}, output, Create)
				if err == nil && winner.Swap(d) != nil || err != nil && !errors.Is(err, fs.ErrExist) {
					t.Errorf("a second winner, or a strange error: %v", err)
				}
			})
		}
		runs.Wait()
		_, err := tryPrepare(t, remote{}, output, Overwrite)
		wantError(t, err, "another job is writing there")
		must(t, winner.Load().Discard(t.Context()))
		wantTree(t, store.Dir(output), tree{})
	}
}

func TestPublishSparesALiveCreate(t *testing.T) {
	output := t.TempDir() + "/out"
	overwriter := prepare(t, output, Overwrite)
	creator := prepare(t, output, Create)
	tree{"part-r-00000": "overwriter"}.write(t, overwriter.Dir())
	wantError(t, overwriter.Publish(t.Context()), "another job is writing there")
	must(t, runJob(t.Context(), renamer{FS: store.Local{}, Output: creator.Dir()}, tree{"part-r-00000": "creator"}))
	must(t, creator.Publish(t.Context()))
	wantTree(t, store.Dir(output), tree{"out/part-r-00000": "creator", "out/_SUCCESS": ""})
}

func TestDiscardSparesTheNextClaim(t *testing.T) {
	output := t.TempDir() + "/out"
	first := prepare(t, output, Create)
	must(t, renamer{FS: store.Local{}, Output: output}.AbortJob(t.Context()))
	second := prepare(t, output, Create)
	must(t, first.Discard(t.Context()))
	wantTree(t, output, tree{"_temporary/_claim": second.claim.token})
}

func TestCreateInheritsFromARunThatDiedBeforeItsJob(t *testing.T) {
	output := t.TempDir() + "/out"
	first := prepare(t, output, Create)
	tree{"part-r-00000": ""}.write(t, output+"/_temporary/steps/0")
	first.die()
	second := prepare(t, output, Create)
	wantTree(t, output, tree{"_temporary/_claim": second.claim.token})

	must(t, renamer{FS: store.Local{}, Output: output}.SetupJob(t.Context()))
	second.die()
	_, err := tryPrepare(t, store.Local{}, output, Create)
	wantError(t, err, "--overwrite")
	must(t, prepare(t, output, Overwrite).Discard(t.Context()))
}
