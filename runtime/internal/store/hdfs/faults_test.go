package hdfs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"sync"
	"syscall"
	"testing"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfstest"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
)

func startFake(t *testing.T, dataNodes int, settings ...string) (*hdfstest.Cluster, *fixture) {
	ipctest.CheckLeaks(t)
	t.Setenv("HADOOP_USER_NAME", "ann")
	cluster := hdfstest.Start(t, dataNodes)
	return cluster, connect(t, settingsWith(cluster, settings...))
}

func TestAgainstFake(t *testing.T) {
	for _, test := range anyCluster {
		t.Run(test.name, func(t *testing.T) {
			_, f := startFake(t, 2, test.settings...)
			test.run(t, f)
		})
	}
}

func TestReadFromFaultyDataNode(t *testing.T) {
	data := noise(4096)
	for name, fault := range map[string]hdfstest.Fault{
		"hangs up at once": hdfstest.HangUp, "hangs up before a byte": hdfstest.HangUpAfterStatus,
		"damages": hdfstest.Damage, "damages and cuts": hdfstest.DamageAndCut, "stalls": hdfstest.Stall,
	} {
		t.Run(name, func(t *testing.T) {
			cluster, f := startFake(t, 1)
			path := f.write("file", data)
			f = connect(t, settingsWith(cluster, "dfs.client.socket-timeout", "300", "dfs.client.max.block.acquire.failures", "1"))
			cluster.DataNodes[0].Inject(fault, 1)
			f.wantContent(path, 0, data)

			cluster.DataNodes[0].Inject(fault, ipctest.Always)
			r, err := f.Open(t.Context(), path, 0)
			f.check(err)
			defer r.Close()
			got, err := io.ReadAll(r)
			if wantError(t, err, nil, fmt.Sprintf("%s: at offset %d:", path, len(got))); !bytes.HasPrefix(data, got) {
				t.Error("damaged bytes were delivered")
			}
		})
	}
}

func TestReadRetriesAreBounded(t *testing.T) {
	for failures, succeeds := range map[int]bool{3: true, 4: false} {
		t.Run(fmt.Sprint(failures), func(t *testing.T) {
			cluster, f := startFake(t, 1)
			r, err := f.Open(t.Context(), f.write("file", noise(10)), 0)
			f.check(err)
			defer r.Close()
			cluster.DataNodes[0].Inject(hdfstest.HangUp, failures)
			if _, err := io.ReadAll(r); (err == nil) != succeeds || cluster.NameNode.Calls("getBlockLocations") != 4 {
				t.Errorf("%v, after locating the block %d times", err, cluster.NameNode.Calls("getBlockLocations"))
			}
		})
	}
}

func TestLostDataNode(t *testing.T) {
	cluster, f := startFake(t, 2)
	testLostDataNode(t, f, cluster.DataNodes[0].Stop)
	cluster.DataNodes[1].Stop()
	w, err := f.Create(t.Context(), f.dir+"/nowhere")
	f.check(err)
	wantError(t, errors.Join(second(w.Write([]byte("x"))), w.Close()), nil, "/nowhere", "cannot reach a DataNode")
}

func TestRefusedBlockIsBegunAgain(t *testing.T) {
	cluster, f := startFake(t, 1)
	data := noise(2 * mib)
	w, err := f.Create(t.Context(), f.dir+"/x")
	f.check(err)
	f.check(second(w.Write(data[:mib])))
	cluster.DataNodes[0].Inject(hdfstest.HangUp, 2)
	f.check(errors.Join(second(w.Write(data[mib:])), w.Close()))
	if f.wantContent(f.dir+"/x", 0, data); cluster.NameNode.Calls("abandonBlock") != 2 {
		t.Errorf("%d blocks were abandoned, want 2", cluster.NameNode.Calls("abandonBlock"))
	}
}

func TestCloseWaitsForReplication(t *testing.T) {
	cluster, f := startFake(t, 1)
	cluster.NameNode.Answer("complete", 3, ipctest.Reply{Body: pb.Marshal(pb.Wrap(false))})
	if f.roundTrip("x"); cluster.NameNode.Calls("complete") != 4 {
		t.Errorf("asked %d times, want 4", cluster.NameNode.Calls("complete"))
	}
}

func TestLostRepliesRepeatNothing(t *testing.T) {
	cluster, f := startFake(t, 1)
	for _, method := range []string{"create", "addBlock", "complete", "rename2", "delete"} {
		cluster.NameNode.LoseReply(method)
	}
	path := f.write("a", []byte("text"))
	f.check(f.RenameNew(t.Context(), path, path+"2"))
	f.wantContent(path+"2", 0, []byte("text"))
	f.check(f.Remove(t.Context(), path+"2"))
	wantError(t, second(f.Stat(t.Context(), path+"2")), fs.ErrNotExist)
}

func TestStandbyAndSafeMode(t *testing.T) {
	cluster, _ := startFake(t, 1)
	standby := ipctest.NewService(t, new(sync.Mutex))
	standby.Answer(ipctest.AnyMethod, ipctest.Always, ipctest.Reply{Class: "ipc.StandbyException"})
	settings := settingsWith(cluster, "fs.defaultFS", "hdfs://pair", "dfs.ha.namenodes.pair", "a,b",
		"dfs.namenode.rpc-address.pair.a", standby.Address, "dfs.namenode.rpc-address.pair.b", cluster.NameNode.Address)
	safeMode := ipctest.Reply{Class: "namenode.SafeModeException", Message: "Name node is in safe mode."}
	cluster.NameNode.Answer("create", 2, safeMode)
	if connect(t, settings).roundTrip("x"); standby.Calls("getServerDefaults") != 1 || standby.Calls("create") != 0 {
		t.Error("the client did not go once to the standby, and then stay with the active NameNode")
	}

	cluster.NameNode.Answer("mkdirs", ipctest.Always, safeMode)
	impatient := maps.Clone(settings)
	impatient["howdah.ipc.retry.seconds"] = "0"
	wantError(t, connect(t, impatient).MkdirAll(t.Context(), "hdfs://pair/y"), ipc.ErrUnavailable, "hdfs://pair/y", "safe mode")
}

func TestRefusalsAreExplained(t *testing.T) {
	cluster, f := startFake(t, 1)
	cluster.NameNode.Answer("mkdirs", 1, ipctest.Reply{Class: "security.AccessControlException", Message: "Permission denied"})
	wantError(t, f.MkdirAll(t.Context(), f.dir), fs.ErrPermission, f.dir, "you are ann")
	wantError(t, f.MkdirAll(t.Context(), f.write("file", nil)+"/x"), syscall.ENOTDIR)
	cluster.NameNode.Answer("getFileInfo", 1, ipctest.Reply{Body: []byte{0x0a, 1}})
	wantError(t, second(f.Stat(t.Context(), f.dir)), nil, f.dir, "getFileInfo", "malformed")
	f = connect(t, settingsWith(cluster, setting.EncryptTransfer.Key, "true"))
	wantError(t, second(f.Create(t.Context(), f.dir+"/x")), nil, setting.EncryptTransfer.Key, "in clear")
}

// The NameNode gives a file in a snapshot its old size, but its blocks as they are after later appends.
func TestSnapshotHidesWhatWasAppended(t *testing.T) {
	cluster, f := startFake(t, 1)
	data := noise(2*mib + 5000)
	path := f.write("x", data)
	_, name := Split(path)
	for _, size := range []int{2*mib + 700, 2 * mib, mib - 1, 1} {
		cluster.Edit(name, func(s *hdfsrpc.Status) { s.Size = int64(size) })
		f.wantContent(path, 0, data[:size])
		f.wantContent(path, size-1, data[:size])
	}
}

// After it restarts, a NameNode knows how long an open file's last block was before it knows where that is.
func TestOpenFileWhoseLastBlockIsNowhere(t *testing.T) {
	cluster, f := startFake(t, 1)
	path := f.write("x", nil)
	locateWith := func(length int64) {
		last := &hdfsrpc.Block{BlockID: hdfsrpc.BlockID{Pool: "pool", Length: length}}
		cluster.NameNode.Answer("getBlockLocations", 1, ipctest.Reply{Body: pb.Marshal(pb.Wrap(&hdfsrpc.Locations{Open: true, Last: last}))})
	}
	locateWith(0)
	f.wantContent(path, 0, nil)
	locateWith(100)
	wantError(t, second(f.Open(t.Context(), path, 0)), nil, path, "no DataNode has its last block")
}
