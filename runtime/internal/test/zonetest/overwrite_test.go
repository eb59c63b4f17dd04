//go:build cluster

package zonetest

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	. "github.com/howdah/howdah/internal/test/clustertest/harness"
	"github.com/howdah/howdah/internal/test/diamond"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
)

// inodeOf returns the number by which the NameNode knows a folder, and to which all that is set on it belongs.
func inodeOf(t *testing.T, path string) uint64 {
	type status struct {
		Inode uint64 `pb:"13"`
	}
	return administer(t, pb.Method[pb.Only[string], pb.Only[status]]("getFileInfo"), pb.Wrap(nameOf(path))).Value.Inode
}

type quotaRequest struct {
	Path        string `pb:"1"`
	Names       int64  `pb:"2"`
	Bytes       int64  `pb:"3"`
	StorageType int    `pb:"4,optional"`
}

func TestClusterOverwriteKeepsWhatIsSetOnTheFolder(t *testing.T) {
	const unchanged, disk = 1<<63 - 1, 1
	quota := func(request quotaRequest) func(*testing.T, string) {
		return func(t *testing.T, dir string) {
			request.Path = nameOf(dir)
			administer(t, pb.Method[quotaRequest, pb.Empty]("setQuota"), request)
		}
	}
	shell := func(args ...string) func(*testing.T, string) {
		return func(t *testing.T, dir string) { Hadoop.Run(t, append(args, dir)...) }
	}
	text := Words(2, 100)
	input := Put(t, t.TempDir()+"/in", text)
	for name, c := range map[string]struct {
		set       func(t *testing.T, dir string)
		inherited func(hdfsrpc.Status) bool
	}{
		"nothing":    {},
		"name quota": {set: quota(quotaRequest{Names: 3, Bytes: unchanged})}, // There is no room for both outputs.
		"type quota": {set: quota(quotaRequest{Names: unchanged, Bytes: 1 << 40, StorageType: disk})},
		"attribute":  {set: shell("hdfs", "-setfattr", "-n", "user.team")},
		"mode":       {set: func(t *testing.T, dir string) { Must(t, adminFiles(t).Chmod(t.Context(), dir, 0o700)) }},
		"ACL":        {shell("hdfs", "-setfacl", "-m", "default:user:guest:r-x"), func(s hdfsrpc.Status) bool { return s.Flags&hdfsrpc.FlagACL != 0 }},
		"storage policy": {
			func(t *testing.T, dir string) { setOnFolder(t, "setStoragePolicy", dir, "ONE_SSD") },
			func(s hdfsrpc.Status) bool { return s.StoragePolicy != 0 },
		},
		"erasure coding": {stripe, func(s hdfsrpc.Status) bool { return s.Coding != nil }},
		"snapshots": {set: func(t *testing.T, dir string) {
			administer(t, pb.Method[pb.Only[string], pb.Empty]("allowSnapshot"), pb.Wrap(nameOf(dir)))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			output := HDFSDir(t) + "/out"
			Put(t, output+"/part-r-00007", "old")
			if c.set != nil {
				c.set(t, output)
			}
			before := inodeOf(t, output)
			Howdah(t, 0, countWords(input, output, "--local", "--overwrite")...)
			WantOutput(t, output, counted(text))
			WantOutput(t, output[:len(output)-len("/out")], map[string]string{"out/": ""})
			if stayed := inodeOf(t, output) == before; stayed != (c.set != nil) {
				t.Errorf("the folder stayed: %t", stayed)
			}
			if c.inherited != nil && !c.inherited(statusOf(t, output+"/part-r-00000")) {
				t.Error("the new file lacks what the folder hands down")
			}
		})
	}
}

func TestClusterOverwriteOfAZonesRoot(t *testing.T) {
	const text = "apple banana avocado\nbanana cherry\n"
	zone, input := newZone(t, "payroll"), Put(t, t.TempDir()+"/in", text)
	Put(t, zone+"/notes", "mine")
	WantText(t, Howdah(t, 0, countWords(input, zone, "--local", "--overwrite")...).Stderr, zone+"/.howdah.kept-1")
	want := counted(text)
	want[".Trash/"], want[".howdah.kept-1/"] = "", ""
	WantOutput(t, zone, want)
	WantOutput(t, zone+"/.howdah.kept-1", map[string]string{"notes": "mine"})

	Howdah(t, 1, countWords(Put(t, input+".gz", "\x1f\x8b\x08damaged"), zone, "--local", "--overwrite")...)
	WantOutput(t, zone, want)

	Howdah(t, 0, "run", Binary("diamond"), "-i", input, "-o", zone, "--local", "--overwrite", "-p", "dir="+t.TempDir())
	got := map[string][]string{}
	for name, content := range OutputOf(t, zone) {
		if prefix, _, isPart := strings.Cut(name, "-"); isPart && name[0] != '.' {
			wantEncrypted(t, zone+"/"+name, "payroll")
			got[prefix] = slices.AppendSeq(got[prefix], strings.Lines(content))
		}
	}
	for prefix, lines := range diamond.Want(text) {
		if slices.Sort(got[prefix]); strings.Join(got[prefix], "") != strings.Join(lines, "\n")+"\n" {
			t.Errorf("the %s files hold %q, want %q", prefix, got[prefix], lines)
		}
	}
	if Exists(t, zone+"/.howdah") {
		t.Error("the run left its area")
	}
}

func TestClusterNewFoldersFollowTheUmask(t *testing.T) {
	shared := HDFSDir(t)
	Must(t, adminFiles(t).MkdirAllPerm(t.Context(), shared, 0o777|fs.ModeSticky))
	input := Put(t, t.TempDir()+"/in", "text\n")
	Howdah(t, 0, countWords(input, shared+"/new/out", "--local", "-D", "fs.permissions.umask-mode=027")...)
	Howdah(t, 0, "doctor", "-D", "yarn.app.mapreduce.am.staging-dir="+shared+"/yarn/staging")
	for name, want := range map[string]uint32{"new": 0o750, "new/out": 0o750, "new/out/_SUCCESS": 0o640, "yarn": 0o1777, "yarn/staging": 0o1777} {
		if got := statusOf(t, shared+"/"+name).Permission.Value; got != want {
			t.Errorf("%s has the mode %o, want %o", name, got, want)
		}
	}
}
