package hdfs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/hadoop/erasure"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfstest"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/store"
)

// cell is a little more than a packet, and a group has three stripes of it.
const cell = 65 << 10

func coding(codec string, data, parity int, cellBytes int64) *hdfsrpc.Coding {
	return &hdfsrpc.Coding{ID: 65, Name: fmt.Sprintf("%s-%d-%d", codec, data, parity), Schema: &hdfsrpc.Schema{Codec: codec, Data: data, Parity: parity}, CellBytes: cellBytes}
}

var rs32 = coding("rs", 3, 2, cell)

func startStriped(t *testing.T, nodes int, c *hdfsrpc.Coding, settings ...string) (*hdfstest.Cluster, *fixture) {
	cluster, f := startFake(t, nodes, append([]string{"dfs.blocksize", fmt.Sprint(3*max(c.CellBytes, 1024) + 512)}, settings...)...)
	f.check(f.MkdirAll(t.Context(), f.dir))
	_, dir := Split(f.dir)
	cluster.Edit(dir, func(s *hdfsrpc.Status) { s.Coding = c })
	return cluster, f
}

// around returns the lengths on both sides of a cell, a stripe and a block group.
func around(policy erasure.Policy, stripesInGroup int) []int {
	lengths := []int{0, 1}
	for _, edge := range []int{int(policy.CellBytes), int(policy.StripeBytes()), stripesInGroup * int(policy.StripeBytes())} {
		lengths = append(lengths, edge-1, edge, edge+1)
	}
	return lengths
}

func TestStripedFiles(t *testing.T) {
	for _, c := range []*hdfsrpc.Coding{rs32, coding("rs", 10, 4, 1024), coding("rs-legacy", 6, 3, 2048), coding("xor", 2, 1, 128<<10), coding("rs", 1, 1, cell)} {
		t.Run(c.Name, func(t *testing.T) {
			policy, err := erasure.PolicyOf(*c)
			cluster, f := startStriped(t, policy.Blocks(), c)
			f.check(err)
			group := 3 * int(policy.StripeBytes())
			lengths := slices.Compact(slices.Sorted(slices.Values(append(around(policy, 3), group-700, 2*group+int(policy.CellBytes)+700))))
			readAll := func() {
				for _, length := range lengths {
					for _, offset := range []int{0, length / 2, max(length-1, 0)} {
						f.wantContent(fmt.Sprint(f.dir, "/", length), offset, noise(length))
					}
				}
			}
			for _, length := range lengths {
				path := f.write(fmt.Sprint(length), noise(length))
				blocks, err := f.Blocks(t.Context(), formats.FileInfo{Path: path, Size: int64(length)})
				if f.check(err); len(blocks) != (length+group-1)/group {
					t.Errorf("%d bytes are in %+v", length, blocks)
				}
				for i, b := range blocks {
					if b.Offset != int64(i*group) || b.Length != int64(min(group, length-i*group)) || len(b.Hosts) != policy.Data {
						t.Errorf("%d bytes: group %d is %+v", length, i, b)
					}
				}
			}
			before := cluster.DataNodes[policy.Data].Requests()
			if readAll(); cluster.DataNodes[policy.Data].Requests() != before {
				t.Error("parity was read though nothing was lost")
			}
			for _, node := range cluster.DataNodes[:policy.Parity] {
				node.Stop()
			}
			readAll()
		})
	}
}

func TestAnyTwoBlocksMayFail(t *testing.T) {
	cluster, f := startStriped(t, 5, rs32)
	data := noise(13*cell + 100)
	path := f.write("x", data)
	faults := []hdfstest.Fault{hdfstest.HangUp, hdfstest.Damage, hdfstest.HangUpAfterStatus, hdfstest.Refuse, hdfstest.DamageAndCut}
	for a, one := range cluster.DataNodes {
		for b, other := range cluster.DataNodes[:a] {
			one.Inject(faults[(a+b)%5], ipctest.Always)
			other.Inject(faults[b], ipctest.Always)
			f := connect(t, settingsWith(cluster, "dfs.client.max.block.acquire.failures", "0"))
			file, err := f.OpenFile(warn.To(t.Context(), io.Discard), path, int64(len(data)))
			f.check(err)
			for _, span := range [][2]int{{cell + 5, 10}, {0, len(data)}, {2*cell - 1, 2}, {13 * cell, 100}, {8*cell + 1, 2 * cell}} {
				got := make([]byte, span[1])
				if _, err := file.ReadAt(got, int64(span[0])); err != nil || !bytes.Equal(got, data[span[0]:][:span[1]]) {
					t.Errorf("without blocks %d and %d, wrong bytes in %v, or %v", a, b, span, err)
				}
			}
			f.check(file.Close())
			one.Inject(0, 0)
			other.Inject(0, 0)
		}
	}
	for _, node := range cluster.DataNodes[1:4] {
		node.Stop()
	}
	r, err := f.Open(t.Context(), path, 0)
	f.check(err)
	defer r.Close()
	got, err := io.ReadAll(r)
	if wantError(t, err, nil, path, "3 blocks of a group are lost", "rs-3-2 can make up for 2"); !bytes.HasPrefix(data, got) {
		t.Error("wrong bytes were delivered")
	}
}

func TestRebuildingKeepsItsConnections(t *testing.T) {
	cluster, f := startStriped(t, 5, rs32, "dfs.blocksize", "1m")
	data := noise(30 * cell)
	path := f.write("x", data)
	cluster.DataNodes[2].Stop()
	f.wantContent(path, 0, data)
	// Each has had the write. The first two were read before the loss showed.
	for i, want := range []int{3, 3, 1, 2, 1} {
		if got := cluster.DataNodes[i].Requests(); got != want {
			t.Errorf("DataNode %d had %d requests, want %d", i, got, want)
		}
	}
}

func TestStripedWriteLosesDataNodes(t *testing.T) {
	data := noise(20*cell + 9)
	for name, test := range map[string]struct {
		after int
		stop  []int
	}{
		"before a byte": {0, []int{0, 4}}, "before their first cell": {cell, []int{2, 3}}, "data": {4 * cell, []int{0, 1}},
		"parity": {4 * cell, []int{3, 4}}, "between groups": {9 * cell, []int{1}}, "before the close": {len(data), []int{1, 3}},
		"too many": {4 * cell, []int{0, 2, 4}},
	} {
		t.Run(name, func(t *testing.T) {
			cluster, f := startStriped(t, 6, rs32)
			var warnings strings.Builder
			created, err := f.Create(warn.To(t.Context(), &warnings), f.dir+"/x")
			f.check(err)
			w := created.(*writer)
			f.more(w, data[:test.after])
			for _, i := range test.stop {
				cluster.DataNodes[i].Stop()
			}
			err = finish(w, data[test.after:])
			if len(test.stop) > 2 {
				wantError(t, err, nil, w.path, "3 blocks of a group are lost", "block 4: DataNode localhost:")
				return
			}
			f.check(err)
			connect(t, cluster.Settings()).wantContent(w.path, 0, data)
			if strings.Count(warnings.String(), "of the 5 blocks of a group") != 1 {
				t.Errorf("the warnings are %q", &warnings)
			}
		})
	}
}

func TestDataNodeFailsWhileGroupIsMended(t *testing.T) {
	cluster, f := startStriped(t, 5, rs32)
	data := noise(8 * cell)
	w := f.begin("x", data[:4*cell])
	cluster.DataNodes[0].Stop()
	cluster.DataNodes[3].Inject(hdfstest.Refuse, 1)
	f.check(finish(w, data[4*cell:]))
	f.wantContent(w.path, 0, data)
	if group := f.layout(w.path).blocks[0]; group.Generation != 2 || !bytes.Equal(group.Indices, []byte{4, 2, 1}) {
		t.Errorf("the group has generation %d and the blocks %v", group.Generation, group.Indices)
	}
}

func TestOpenStripedFileShowsWholeGroups(t *testing.T) {
	_, f := startStriped(t, 5, rs32)
	data := noise(13 * cell)
	w := f.begin("x", data)
	f.wantContent(w.path, 0, data[:9*cell])
	f.check(w.Close())
	f.wantContent(w.path, 0, data)
}

func TestCancelStriped(t *testing.T) {
	_, f := startStriped(t, 5, rs32)
	testCancel(t, f)
}

func liveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // The second empties the pools.
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestOpenWritersHoldOnlyParity(t *testing.T) {
	const writers = 8
	for written, most := range map[int]int{100: 100 << 10, 2*mib + 100: 2*mib + 500<<10} {
		_, f := startStriped(t, 5, &hdfsrpc.Coding{ID: 2}, "dfs.blocksize", "2m")
		ctx, cancel := context.WithCancel(t.Context())
		var open []io.Writer
		for i := range writers {
			w, err := f.Create(ctx, fmt.Sprint(f.dir, "/", i))
			f.check(err)
			f.more(w.(*writer), noise(written))
			open = append(open, w)
		}
		with := liveBytes() // The DataNodes' bytes are in both counts.
		runtime.KeepAlive(open)
		cancel()
		if each := (with - liveBytes()) / writers; each > most {
			t.Errorf("a writer of %d bytes holds %d, want at most %d", written, each, most)
		}
	}
}

func TestPolicyThatWeCannotFollow(t *testing.T) {
	for word, c := range map[string]*hdfsrpc.Coding{"number 9": {ID: 9}, "hhxor": coding("hhxor", 3, 2, cell), "xor-3-2": coding("xor", 3, 2, cell)} {
		cluster, f := startStriped(t, 1, rs32)
		ctx := t.Context()
		f.write("old", nil)
		_, dir := Split(f.dir)
		cluster.Edit(dir, func(s *hdfsrpc.Status) { s.Coding = c })
		cluster.Edit(dir+"/old", func(s *hdfsrpc.Status) { s.Coding = c })
		for _, err := range []error{f.CheckWritable(ctx, f.dir+"/a/b"), second(f.Create(ctx, f.dir+"/new")), second(f.Open(ctx, f.dir+"/old", 0))} {
			wantError(t, err, errors.ErrUnsupported, f.dir, word)
		}
		wantError(t, second(f.Stat(ctx, f.dir+"/new")), fs.ErrNotExist)
	}
}

func TestCheckOfPolicy(t *testing.T) {
	for nodes, want := range map[int]string{
		2: "fault: rs-3-2 needs at least 3 DataNodes", 3: "doubt: wants 5 DataNodes and gets 3", 4: "doubt: loss of 1 and not of 2", 5: "fine: gets the 5 DataNodes",
	} {
		cluster, f := startStriped(t, nodes, rs32)
		text, err := f.checkCoding(f.dir + "/not/yet").Run(t.Context())
		verdict := "fine"
		if err != nil {
			verdict, text = "fault", err.Error()
			wantError(t, err, nil, "-replicate")
		}
		if _, ok := errors.AsType[store.Doubt](err); ok {
			verdict = "doubt"
		}
		_, dir := Split(f.dir)
		if wantVerdict, words, _ := strings.Cut(want, ": "); verdict != wantVerdict || !strings.Contains(text, words) || len(cluster.Names(dir)) > 0 {
			t.Errorf("with %d DataNodes got %s: %s, and left %v; want %s", nodes, verdict, text, cluster.Names(dir), want)
		}
		f.check(f.Replicate(t.Context(), f.dir))
		if text, err := f.checkCoding(f.dir).Run(t.Context()); text != "" || err != nil {
			t.Errorf("without a policy got %q, %v", text, err)
		}
	}
}
