//go:build cluster

package hdfs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/test/testcluster"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
)

func (f *fixture) call(method string, request []byte) {
	f.t.Helper()
	f.check(f.do(method, f.dir, func(nn *namenode, _ string) error {
		_, err := nn.Call(f.t.Context(), method, request)
		return err
	}))
}

func (f *fixture) wantOwner(path, want string) {
	f.t.Helper()
	status, err := f.Status(f.t.Context(), path)
	if f.check(err); status.Owner != want {
		f.t.Errorf("%s belongs to %s, want %s", path, status.Owner, want)
	}
}

// A folderSetting gives a folder a policy or a key.
type folderSetting struct {
	Path string `pb:"1"`
	Name string `pb:"2"`
}

// TestClusterPlain covers a cluster without security.
func TestClusterPlain(t *testing.T) {
	cluster := testcluster.Start(t, testcluster.Options{HDFSOnly: true, DataNodes: 2, Settings: map[string]string{
		"dfs.ls.limit": "3", "dfs.heartbeat.interval": "1",
	}})
	run := func(name string, test func(*testing.T, *fixture), settings ...string) {
		t.Run(name, func(t *testing.T) {
			ipctest.CheckLeaks(t)
			test(t, connect(t, settingsWith(cluster, settings...)))
		})
	}
	for _, test := range anyCluster {
		run(test.name, test.run, test.settings...)
	}
	run("erasure coding", testErasureCoding)
	run("fallback to simple login", testFallback)
	run("java", func(t *testing.T, f *fixture) {
		data := noise(3*mib + 5)
		_, name := Split(f.write("ours", data))
		cluster.Run(t, "hdfs", "-cp", name, name+"-copy")
		f.wantContent(f.dir+"/ours-copy", 0, data)
	})
	run("denied", func(t *testing.T, f *fixture) {
		f.check(f.MkdirAllPerm(t.Context(), f.dir, 0o700))
		t.Setenv("HADOOP_USER_NAME", "stranger")
		other := connect(t, cluster.Settings())
		wantError(t, second(other.Create(t.Context(), f.dir+"/x")), fs.ErrPermission, f.dir, "stranger, from HADOOP_USER_NAME")
	})
	run("proxy user", func(t *testing.T, f *fixture) {
		f.check(f.MkdirAllPerm(t.Context(), f.dir, 0o777))
		t.Setenv("HADOOP_USER_NAME", "tester")
		t.Setenv("HADOOP_PROXY_USER", "guest")
		guest := connect(t, cluster.Settings())
		guest.dir = f.dir
		guest.wantOwner(guest.write("x", nil), "guest")
	})
	run("wrong port", func(t *testing.T, f *fixture) {
		wantError(t, second(f.Stat(t.Context(), f.dir)), nil, "fs.defaultFS", "not Hadoop RPC")
	}, "fs.defaultFS", "hdfs://"+cluster.Settings()["dfs.namenode.http-address"])
	run("damaged replicas", func(t *testing.T, f *fixture) { testDamage(t, f, cluster) }, "dfs.client.retry.window.base", "1")
	run("safe mode", testSafeMode)
	run("lost DataNode", func(t *testing.T, f *fixture) {
		testLostDataNode(t, f, func() { cluster.Kill(t, "datanode2") })
	})
	run("restart", func(t *testing.T, f *fixture) {
		f.check(f.MkdirAll(t.Context(), f.dir))
		cluster.Kill(t, "namenode")
		renamed := make(chan error)
		go func() { renamed <- f.Rename(t.Context(), f.dir, f.dir+"-moved") }()
		cluster.Up(t, "namenode")
		f.call("setSafeMode", pb.Marshal(pb.Wrap(leaveSafeMode))) // Some blocks are gone for good.
		f.check(<-renamed)
		f.check(second(f.Stat(t.Context(), f.dir+"-moved")))
	})
}

// testErasureCoding has too few DataNodes for the policy. TestClusterStriped has enough.
func testErasureCoding(t *testing.T, f *fixture) {
	f.check(f.MkdirAll(t.Context(), f.dir))
	_, name := Split(f.dir)
	f.call("setErasureCodingPolicy", pb.Marshal(folderSetting{name, "RS-6-3-1024k"}))
	wantError(t, second(f.checkCoding(f.dir+"/a/b").Run(t.Context())), nil, name, "RS-6-3-1024k needs at least 6 DataNodes", "-replicate")
	f.check(f.Replicate(t.Context(), f.dir))
	f.roundTrip("x")
}

func replicaFiles(f *fixture, cluster *testcluster.Cluster, id uint64) []string {
	files, err := filepath.Glob(fmt.Sprintf("%s/data/dfs/data*/current/*/current/finalized/*/*/blk_%d", cluster.Dir, int64(id)))
	f.check(err)
	return files
}

func testDamage(t *testing.T, f *fixture, cluster *testcluster.Cluster) {
	data := noise(300_000)
	damaged := slices.Clone(data)
	damaged[200_000]++
	// Each case has its own file, since the NameNode is told of the damage.
	writeDamaged := func(name string, which ...int) string {
		path := f.write(name, data)
		replicas := replicaFiles(f, cluster, f.layout(path).blocks[0].ID)
		if len(replicas) != 2 {
			t.Fatalf("found replicas %v", replicas)
		}
		for _, i := range which {
			f.check(os.WriteFile(replicas[i], damaged, 0o644))
		}
		return path
	}
	f.wantContent(writeDamaged("first", 0), 0, data)
	f.wantContent(writeDamaged("second", 1), 0, data)
	path := writeDamaged("both", 0, 1)
	r, err := f.Open(t.Context(), path, 0)
	f.check(err)
	defer r.Close()
	got, err := io.ReadAll(r)
	if wantError(t, err, nil, path, "offset", "checksum"); !bytes.HasPrefix(data, got) {
		t.Error("damaged bytes were delivered")
	}
}

const leaveSafeMode, enterSafeMode = 1, 2

func testSafeMode(t *testing.T, f *fixture) {
	f.call("setSafeMode", pb.Marshal(pb.Wrap(enterSafeMode)))
	made := make(chan error)
	go func() { made <- f.MkdirAll(t.Context(), f.dir) }()
	settings := formats.Settings{"howdah.ipc.retry.seconds": "1", "fs.defaultFS": f.settings["fs.defaultFS"]}
	wantError(t, connect(t, settings).MkdirAll(t.Context(), f.dir), nil, "safe mode")
	f.call("setSafeMode", pb.Marshal(pb.Wrap(leaveSafeMode)))
	select {
	case err := <-made:
		f.check(err)
	case <-time.After(time.Minute):
		t.Fatal("the call did not resume")
	}
}

func BenchmarkClusterTransfer(b *testing.B) {
	benchmarkTransfer(b, connect(b, testcluster.Start(b, testcluster.Options{HDFSOnly: true}).Settings()))
}

func BenchmarkClusterStriped(b *testing.B) {
	f := connect(b, testcluster.Start(b, testcluster.Options{HDFSOnly: true, DataNodes: 9}).Settings())
	f.check(f.MkdirAll(b.Context(), f.dir))
	_, name := Split(f.dir)
	f.call("setErasureCodingPolicy", pb.Marshal(folderSetting{name, "RS-6-3-1024k"}))
	f.dir += "/below"
	benchmarkTransfer(b, f)
}

func benchmarkTransfer(b *testing.B, f *fixture) {
	data := noise(64 * mib)
	b.Run("write", func(b *testing.B) {
		b.SetBytes(int64(len(data)))
		for b.Loop() {
			f.check(f.RemoveAll(b.Context(), f.dir))
			f.write("file", data)
		}
	})
	b.Run("read", func(b *testing.B) {
		b.SetBytes(int64(len(data)))
		for b.Loop() {
			r, err := f.Open(b.Context(), f.dir+"/file", 0)
			f.check(err)
			f.check(errors.Join(second(io.ReadFull(r, data)), r.Close()))
		}
	})
}
