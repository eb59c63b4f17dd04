package hdfs

import (
	"io/fs"
	"testing"

	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfstest"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
)

func testMissingParents(t *testing.T, f *fixture) {
	ctx := t.Context()
	f.check(f.MkdirAllPerm(ctx, f.dir+"/open", 0o777))
	f.check(f.MkdirAllPerm(ctx, f.dir+"/team", 0o750))
	f.write("open/out/_temporary/file", nil)
	f.check(f.MkdirAllShared(ctx, f.dir+"/open/yarn/staging"))
	f.check(f.MkdirAllPerm(ctx, f.dir+"/open/yarn/staging/ann/.staging", 0o700))
	f.check(f.MkdirAllShared(ctx, f.dir+"/team/staging"))
	for name, want := range map[string]fs.FileMode{
		"open": 0o777, "open/out": 0o755, "open/out/_temporary": 0o755, "team/staging": 0o750,
		"open/yarn": 0o777 | fs.ModeSticky, "open/yarn/staging": 0o777 | fs.ModeSticky,
		"open/yarn/staging/ann": 0o755, "open/yarn/staging/ann/.staging": 0o700,
	} {
		if status, err := f.Status(ctx, f.dir+"/"+name); err != nil || status.Perm != want {
			t.Errorf("%s has the mode %v, want %v; error %v", name, status.Perm, want, err)
		}
	}
}

func TestMissingParents(t *testing.T) {
	_, f := startFake(t, 1)
	testMissingParents(t, f)
}

// wantVerdicts checks what is said of the folder "out", beside which it makes a fresh one.
func (f *fixture) wantVerdicts(wantInside, wantReplaceable bool) {
	f.t.Helper()
	ctx := f.t.Context()
	f.check(f.MkdirAll(ctx, f.dir+"/fresh"))
	inside, err := f.MustFillFromInside(ctx, f.dir+"/out")
	f.check(err)
	replaceable, err := f.CanReplace(ctx, f.dir+"/out", f.dir+"/fresh")
	f.check(err)
	if inside != wantInside || replaceable != wantReplaceable {
		f.t.Errorf("filled from inside: %t, want %t; replaceable: %t, want %t", inside, wantInside, replaceable, wantReplaceable)
	}
}

func TestWhatIsSetOnAFolder(t *testing.T) {
	inherited := []hdfsrpc.ACLEntry{{Default: true, Access: 5, Name: "bob"}}
	for name, c := range map[string]struct {
		parent, folder      hdfstest.Folder
		edit                func(*hdfsrpc.Status)
		inside, replaceable bool
	}{
		"nothing":        {replaceable: true},
		"within a zone":  {parent: hdfstest.Folder{Key: "a"}, replaceable: true},
		"zone":           {folder: hdfstest.Folder{Key: "a"}, inside: true},
		"nested zone":    {parent: hdfstest.Folder{Key: "a"}, folder: hdfstest.Folder{Key: "b"}, inside: true},
		"closed parent":  {parent: hdfstest.Folder{ReadOnly: true}, inside: true, replaceable: true},
		"default ACL":    {folder: hdfstest.Folder{ACL: inherited}, inside: true},
		"parent's ACL":   {parent: hdfstest.Folder{ACL: inherited}, folder: hdfstest.Folder{ACL: inherited}},
		"access ACL":     {folder: hdfstest.Folder{ACL: []hdfsrpc.ACLEntry{{Access: 5, Name: "bob"}}}},
		"name quota":     {folder: hdfstest.Folder{Quota: &hdfsrpc.Quota{Names: 9, Bytes: -1}}},
		"space quota":    {folder: hdfstest.Folder{Quota: &hdfsrpc.Quota{Names: -1}}},
		"type quota":     {folder: hdfstest.Folder{Quota: &hdfsrpc.Quota{Names: -1, Bytes: -1, ByType: pb.Wrap([]hdfsrpc.TypeQuota{{Bytes: -1}, {Bytes: 9}})}}},
		"attribute":      {folder: hdfstest.Folder{Notes: []hdfsrpc.ExtendedAttribute{{Name: "a"}}}},
		"erasure coding": {edit: func(s *hdfsrpc.Status) { s.Coding, s.Flags = &hdfsrpc.Coding{ID: 1}, hdfsrpc.FlagEC }, inside: true},
		"storage policy": {edit: func(s *hdfsrpc.Status) { s.StoragePolicy = 2 }, inside: true},
		"group":          {edit: func(s *hdfsrpc.Status) { s.Group = "sales" }, inside: true},
		"owner":          {edit: func(s *hdfsrpc.Status) { s.Owner = "bob" }},
		"mode":           {edit: func(s *hdfsrpc.Status) { s.Permission.Value = 0o700 }},
		"snapshots":      {edit: func(s *hdfsrpc.Status) { s.Flags = hdfsrpc.FlagSnapshots }},
	} {
		t.Run(name, func(t *testing.T) {
			cluster, f := startFake(t, 0)
			_, dir := Split(f.dir)
			f.check(f.MkdirAll(t.Context(), f.dir))
			cluster.SetFolder(dir, c.parent)
			f.check(f.MkdirAll(t.Context(), f.dir+"/out"))
			cluster.SetFolder(dir+"/out", c.folder)
			if c.edit != nil {
				cluster.Edit(dir+"/out", c.edit)
			}
			f.wantVerdicts(c.inside, c.replaceable)
		})
	}
}

func TestAFolderThatCannotBeJudgedOrWritten(t *testing.T) {
	cluster, f := startFake(t, 0)
	wantError(t, second(f.MustFillFromInside(t.Context(), f.dir+"/out")), fs.ErrNotExist)
	f.check(f.MkdirAll(t.Context(), f.dir+"/out"))
	cluster.NameNode.Answer("getQuotaUsage", 1, ipctest.Reply{Class: "security.AccessControlException", Message: "Permission denied"})
	f.wantVerdicts(false, false)
	_, dir := Split(f.dir)
	cluster.SetFolder(dir+"/out", hdfstest.Folder{ReadOnly: true})
	wantError(t, second(f.MustFillFromInside(t.Context(), f.dir+"/out")), fs.ErrPermission, f.dir+"/out")
}
