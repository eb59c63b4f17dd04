package hdfs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfstest"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

func (f *fixture) layout(path string) layout {
	f.t.Helper()
	nn, name, err := f.locate(path)
	f.check(err)
	l, err := nn.layout(f.t.Context(), name, 0, math.MaxInt64)
	f.check(err)
	return l
}

// begin leaves a file open, with all whole packets of data acknowledged.
func (f *fixture) begin(name string, data []byte) *writer {
	f.t.Helper()
	created, err := f.Create(f.t.Context(), f.dir+"/"+name)
	f.check(err)
	w := created.(*writer)
	f.more(w, data)
	return w
}

func (f *fixture) more(w *writer, data []byte) {
	f.t.Helper()
	f.check(second(w.Write(data)))
	switch b := w.current.(type) {
	case *replicaWriter:
		f.check(b.mend(b.out.Drain()))
	case *groupWriter:
		f.check(b.each(func(_ int, m *member) error { return m.out.Drain() }))
	}
}

func finish(w *writer, rest []byte) error { return errors.Join(second(w.Write(rest)), w.Close()) }

func TestPipelineIsMended(t *testing.T) {
	data := noise(mib + 1000)
	policy, bestEffort := setting.ReplacePolicy.Key, setting.ReplaceBestEffort.Key
	for name, test := range map[string]struct {
		nodes    int
		stop     []int
		settings []string
		replicas int
		failure  string
	}{
		"first":                   {nodes: 4, stop: []int{0}, replicas: 2},
		"middle":                  {nodes: 4, stop: []int{1}, replicas: 2},
		"last":                    {nodes: 4, stop: []int{2}, replicas: 2},
		"two, so one is added":    {nodes: 4, stop: []int{0, 2}, replicas: 2},
		"the first spare is dead": {nodes: 5, stop: []int{1, 2, 3}, replicas: 2},
		"always replace":          {nodes: 4, stop: []int{1}, settings: []string{policy, "always"}, replicas: 3},
		"never replace":           {nodes: 4, stop: []int{0, 1}, settings: []string{policy, "NEVER"}, replicas: 1},
		"replacing is off":        {nodes: 4, stop: []int{0, 1}, settings: []string{setting.ReplaceDataNodes.Key, "false"}, replicas: 1},
		"no spare":                {nodes: 3, stop: []int{0, 1}, failure: bestEffort},
		"no spare, best effort":   {nodes: 3, stop: []int{0, 1}, settings: []string{bestEffort, "true"}, replicas: 1},
		"no spare, one will do":   {nodes: 3, stop: []int{0, 1}, settings: []string{setting.ReplaceMinReplicas.Key, "1"}, replicas: 1},
		"no spare, two must do":   {nodes: 3, stop: []int{0, 1}, settings: []string{setting.ReplaceMinReplicas.Key, "2"}, failure: bestEffort},
		"all":                     {nodes: 3, stop: []int{0, 1, 2}, settings: []string{bestEffort, "true"}, failure: "DataNode localhost:"},
	} {
		t.Run(name, func(t *testing.T) {
			cluster, f := startFake(t, test.nodes, append(test.settings, "dfs.replication", "3")...)
			w := f.begin("x", data[:200_000])
			for _, i := range test.stop {
				cluster.DataNodes[i].Stop()
			}
			err := finish(w, data[200_000:])
			if test.failure != "" {
				wantError(t, err, nil, w.path, test.failure)
				return
			}
			f.check(err)
			f.wantContent(w.path, 0, data)
			if b := f.layout(w.path).blocks[0]; len(b.Nodes) != test.replicas || b.Generation == 0 {
				t.Errorf("the block has %d replicas of generation %d, want %d of a new one", len(b.Nodes), b.Generation, test.replicas)
			}
		})
	}
}

func TestWriteToFaultyDataNode(t *testing.T) {
	data := noise(3 * mib)
	for name, fault := range map[string]hdfstest.Fault{
		"hangs up at once": hdfstest.HangUp, "hangs up after accepting": hdfstest.HangUpAfterStatus, "stalls": hdfstest.Stall, "refuses": hdfstest.Refuse,
		"hangs up midway": hdfstest.HangUpMidway, "hangs up at the end": hdfstest.HangUpAtEnd, "restarts": hdfstest.Restart,
	} {
		t.Run(name, func(t *testing.T) {
			cluster, f := startFake(t, 3, "dfs.replication", "2")
			if fault == hdfstest.Stall {
				f = connect(t, settingsWith(cluster, "dfs.replication", "2", "dfs.client.socket-timeout", "500"))
			}
			cluster.DataNodes[0].Inject(fault, ipctest.Always)
			path := f.write("x", data)
			if asked := cluster.DataNodes[0].Requests(); asked != 1 {
				t.Errorf("the faulty DataNode was asked %d times, want once", asked)
			}
			connect(t, cluster.Settings()).wantContent(path, 0, data)
		})
	}
}

func TestRefusalFurtherDownIsBlamedThere(t *testing.T) {
	cluster, f := startFake(t, 3, "dfs.replication", "2")
	cluster.DataNodes[1].Inject(hdfstest.Refuse, ipctest.Always)
	for _, b := range f.layout(f.roundTrip("x")).blocks {
		if len(b.Nodes) != 2 || cluster.DataNodes[1].Requests() != 1 {
			t.Errorf("a block has %d replicas, after %d requests to the full DataNode", len(b.Nodes), cluster.DataNodes[1].Requests())
		}
	}
}

func TestWriteRetriesAreBounded(t *testing.T) {
	for refusals, succeeds := range map[int]bool{3: true, 4: false} {
		cluster, f := startFake(t, 1)
		cluster.DataNodes[0].Inject(hdfstest.Refuse, refusals)
		if err := finish(f.begin("x", nil), noise(10)); succeeds {
			f.check(err)
		} else {
			wantError(t, err, nil, "/x", "no space left")
		}
	}
}

func TestOnlyReplicaMayRestart(t *testing.T) {
	cluster, f := startFake(t, 1)
	cluster.DataNodes[0].Inject(hdfstest.Restart, 1)
	f.roundTrip("x")
	cluster.DataNodes[0].Inject(hdfstest.HangUpMidway, 1)
	wantError(t, finish(f.begin("y", nil), noise(mib)), nil, "/y", "closed the connection")
}

func TestIdleWriterKeepsPipelineAndLease(t *testing.T) {
	cluster, f := startFake(t, 1, "dfs.client.socket-timeout", "800")
	nn, _, err := f.locate(f.dir)
	f.check(err)
	nn.site.leaseInterval = 10 * time.Millisecond
	data := noise(200_000)
	w := f.begin("x", data[:100_000])
	f.check(ipc.Poll(t.Context(), func() (bool, error) {
		return cluster.DataNodes[0].Heartbeats() >= 2 && cluster.NameNode.Calls("renewLease") >= 2, nil
	}))
	f.check(finish(w, data[100_000:]))
	f.wantContent(w.path, 0, data)
}

func TestReadLeavesFaultyReplica(t *testing.T) {
	data := noise(3 * mib)
	for name, test := range map[string]struct {
		fault             hdfstest.Fault
		requests, reports int
	}{
		"hangs up at once": {hdfstest.HangUp, 1, 0}, "hangs up before a byte": {hdfstest.HangUpAfterStatus, 1, 0},
		"refuses": {hdfstest.Refuse, 3, 0}, "damages": {hdfstest.Damage, 3, 3},
	} {
		t.Run(name, func(t *testing.T) {
			cluster, f := startFake(t, 2, "dfs.client.max.block.acquire.failures", "0")
			path, node := f.write("x", data), cluster.DataNodes[0]
			before := node.Requests()
			node.Inject(test.fault, ipctest.Always)
			var warnings strings.Builder
			r, err := f.Open(warn.To(t.Context(), &warnings), path, 0)
			f.check(err)
			defer r.Close()
			if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, data) {
				t.Fatalf("read %d bytes, %v", len(got), err)
			}
			got := fmt.Sprint(node.Requests()-before, cluster.NameNode.Calls("reportBadBlocks"), strings.Count(warnings.String(), path))
			if want := fmt.Sprint(test.requests, test.reports, test.reports); got != want {
				t.Errorf("requests, reports and warnings are %s, want %s", got, want)
			}
		})
	}
}

func TestBrokenStreamGoesOnAtItsReplica(t *testing.T) {
	cluster, f := startFake(t, 1, "dfs.client.max.block.acquire.failures", "0")
	data := noise(300_000)
	path := f.write("x", data)
	cluster.DataNodes[0].Inject(hdfstest.HangUpMidway, ipctest.Always)
	f.wantContent(path, 700, data)
}

func TestNoSASLAfterLoginByName(t *testing.T) {
	_, f := startFake(t, 1)
	testFallback(t, f)
}

func testFallback(t *testing.T, plain *fixture) {
	plain.check(plain.MkdirAllPerm(t.Context(), plain.dir, 0o777))
	// A task has no Kerberos login, which spares the test a KDC.
	tokens := filepath.Join(t.TempDir(), "tokens")
	if err := os.WriteFile(tokens, new(security.Credentials).Marshal(), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HADOOP_TOKEN_FILE_LOCATION", tokens)
	t.Setenv("USER", "ann")
	for level, warned := range map[string]bool{"authentication": false, "privacy": true} {
		settings := maps.Clone(plain.settings)
		settings[setting.JobDir.Key], settings[setting.Authentication.Key] = "/job", "kerberos"
		settings[setting.AllowSimpleServers.Key], settings[setting.TransferProtection.Key] = "true", level
		f := connect(t, settings)
		f.dir = plain.dir + "/" + level
		var warnings strings.Builder
		w, err := f.Create(warn.To(t.Context(), &warnings), f.dir+"/empty")
		f.check(err)
		f.check(w.Close())
		if f.roundTrip("x"); strings.Contains(warnings.String(), "unprotected") != warned {
			t.Errorf("under %s the warnings are %q", level, &warnings)
		}
	}
}
