//go:build cluster

package hdfs

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/test/testcluster"
	"github.com/howdah/howdah/runtime/internal/hadoop/erasure"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
)

// A wideCluster has as many DataNodes as the widest policy needs, and block tokens.
type wideCluster struct {
	*testcluster.Cluster
	*fixture
	policies []erasure.Policy
}

// TestClusterStriped covers erasure coding, types of storage and mended pipelines. Each part leaves fewer DataNodes.
func TestClusterStriped(t *testing.T) {
	skipUnlessLong(t)
	cluster := startSecure(t, testcluster.Options{DataNodes: 14, Settings: map[string]string{
		"dfs.blocksize": "2m", "dfs.heartbeat.interval": "1", "dfs.namenode.redundancy.considerLoad": "false",
		"dfs.namenode.redundancy.interval.seconds": "3600", // So that what is lost stays lost.
	}}, "authentication")
	c := wideCluster{Cluster: cluster, fixture: connect(t, cluster.Settings())}
	admin := connect(t, settingsWith(cluster, setting.Keytab.Key, cluster.Keytab("hdfs")))
	for id := range 5 {
		policy, err := erasure.PolicyOf(hdfsrpc.Coding{ID: id + 1})
		c.check(err)
		admin.call("enableErasureCodingPolicy", pb.Marshal(pb.Wrap(policy.Name)))
		c.policies = append(c.policies, policy)
	}
	own := hdfsrpc.Coding{Name: "RS-4-1-32k", ID: 64, Schema: &hdfsrpc.Schema{Codec: "rs", Data: 4, Parity: 1}, CellBytes: 32 << 10}
	admin.call("addErasureCodingPolicies", pb.Marshal(pb.Wrap(own)))
	admin.call("enableErasureCodingPolicy", pb.Marshal(pb.Wrap(own.Name)))
	c.policies = append(c.policies, erasure.Policy{Name: own.Name, Data: 4, Parity: 1, CellBytes: own.CellBytes})

	run := func(name string, test func(wideCluster, *testing.T)) {
		t.Run(name, func(t *testing.T) {
			c := c
			c.fixture = &fixture{c.FileSystem, t, c.dir}
			test(c, t)
		})
	}
	run("Java and we agree", wideCluster.testAgreement)
	run("types of storage", wideCluster.testStorageTypes)
	run("damaged block", wideCluster.testDamagedBlock)
	run("doctor", func(c wideCluster, t *testing.T) {
		if detail, err := c.checkCoding(c.dir + "/ours/RS-10-4-1024k/new").Run(t.Context()); err != nil || !strings.Contains(detail, "gets the 14 DataNodes") {
			t.Errorf("got %q, %v", detail, err)
		}
	})
	run("pipeline breaks as it closes", wideCluster.testLossAtClose)
	run("pipeline loses two DataNodes", wideCluster.testPipelineLoss)
	run("group loses two DataNodes", wideCluster.testGroupLoss)
	run("four DataNodes are down", func(c wideCluster, t *testing.T) {
		policy := c.policies[4]
		for _, length := range around(policy, 2) {
			c.wantContent(fmt.Sprintf("%s/theirs/%s/%d", c.dir, policy.Name, length), length/3, noise(length))
		}
	})
}

func (c wideCluster) folder(name, policy string) {
	c.check(c.MkdirAll(c.t.Context(), c.dir+"/"+name))
	_, dir := Split(c.dir + "/" + name)
	c.call("setErasureCodingPolicy", pb.Marshal(folderSetting{dir, policy}))
}

// wantJavaToRead has Java copy a file.
func (c wideCluster) wantJavaToRead(path string, want []byte) {
	c.t.Helper()
	local := filepath.Join(c.t.TempDir(), "copy")
	c.Run(c.t, "hdfs", "-get", path, local)
	if got, err := os.ReadFile(local); err != nil || !bytes.Equal(got, want) {
		c.t.Errorf("Java read %d bytes of %s that differ from the %d written, or %v", len(got), path, len(want), err)
	}
}

// onDisk returns the file of a block that has one replica.
func (c wideCluster) onDisk(id uint64) string {
	c.t.Helper()
	files := replicaFiles(c.fixture, c.Cluster, id)
	if len(files) != 1 {
		c.t.Fatalf("block %d is in %v", int64(id), files)
	}
	return files[0]
}

func (c wideCluster) testAgreement(t *testing.T) {
	each := func(do func(policy erasure.Policy, name string, length int)) {
		for _, policy := range c.policies {
			for _, length := range around(policy, int(2*mib/policy.CellBytes)) {
				do(policy, fmt.Sprint(policy.Name, "/", length), length)
			}
		}
	}
	for _, policy := range c.policies {
		c.folder("ours/"+policy.Name, policy.Name)
		c.folder("theirs/"+policy.Name, policy.Name)
	}
	each(func(_ erasure.Policy, name string, length int) { c.write("ours/"+name, noise(length)) })
	c.Run(t, "hdfs", "-cp", "-d", c.dir+"/ours/*", c.dir+"/theirs")
	each(func(policy erasure.Policy, name string, length int) {
		c.wantContent(c.dir+"/theirs/"+name, 0, noise(length))
		ours, theirs := c.layout(c.dir+"/ours/"+name), c.layout(c.dir+"/theirs/"+name)
		if theirs.policy == nil || theirs.policy.Name != policy.Name || len(ours.blocks) != len(theirs.blocks) {
			t.Fatalf("%s: we wrote %+v, and Java %+v", name, ours, theirs)
		}
		for i, group := range ours.blocks { // A read needs no parity, so compare the blocks themselves.
			for index := range policy.Blocks() {
				if policy.BlockBytes(group.Length, index) == 0 {
					continue
				}
				our, err := os.ReadFile(c.onDisk(group.ID + uint64(index)))
				c.check(err)
				if their, err := os.ReadFile(c.onDisk(theirs.blocks[i].ID + uint64(index))); err != nil || !bytes.Equal(our, their) {
					t.Errorf("%s: block %d of group %d differs from Java's, or %v", name, index, i, err)
				}
			}
		}
	})
}

func (c wideCluster) testStorageTypes(t *testing.T) {
	c.folder("COLD/striped", "RS-3-2-1024k")
	for policy, disk := range map[string]string{"ALL_SSD": "-ssd/", "COLD": "-archive/"} {
		c.check(c.MkdirAll(t.Context(), c.dir+"/"+policy))
		_, dir := Split(c.dir + "/" + policy)
		c.call("setStoragePolicy", pb.Marshal(folderSetting{dir, policy}))
		files := replicaFiles(c.fixture, c.Cluster, c.layout(c.roundTrip(policy + "/x")).blocks[0].ID)
		if len(files) != 3 || slices.ContainsFunc(files, func(file string) bool { return !strings.Contains(file, disk) }) {
			t.Errorf("under %s the replicas are %v", policy, files)
		}
	}
	if file := c.onDisk(c.layout(c.roundTrip("COLD/striped/x")).blocks[0].ID); !strings.Contains(file, "-archive/") {
		t.Errorf("a cold group has the block %s", file)
	}
}

func (c wideCluster) testDamagedBlock(t *testing.T) {
	for _, policy := range c.policies {
		length := int(2*mib/policy.CellBytes*policy.StripeBytes()) - 1
		path := fmt.Sprintf("%s/theirs/%s/%d", c.dir, policy.Name, length)
		if policy.Data == 10 {
			path = strings.Replace(path, "theirs", "ours", 1) // The last part reads Java's.
		}
		for index := range policy.Parity {
			file, err := os.OpenFile(c.onDisk(c.layout(path).blocks[0].ID+uint64(index)), os.O_WRONLY, 0)
			c.check(err)
			c.check(second(file.WriteAt([]byte("damage"), 100_000)))
			c.check(file.Close())
		}
		c.wantContent(path, 0, noise(length))
		if left := c.layout(path).blocks[0].Indices; len(left) != policy.Data {
			t.Errorf("under %s the NameNode still offers the blocks %v", policy.Name, left)
		}
	}
}

func (c wideCluster) kill(node hdfsrpc.Place) (daemon string) {
	for n := 1; ; n++ {
		version, err := os.ReadFile(fmt.Sprintf("%s/data/dfs/data%d/current/VERSION", c.Dir, n))
		if c.check(err); bytes.Contains(version, []byte(node.UUID)) {
			daemon = fmt.Sprint("datanode", n)
			c.Kill(c.t, daemon)
			return daemon
		}
	}
}

// A pipeline tells of the loss of its last DataNode only with the next packet, which here ends the block.
func (c wideCluster) testLossAtClose(t *testing.T) {
	c.fixture = connect(t, c.Settings()) // So that later parts do not shun the DataNode.
	data := noise(mib)
	w := c.begin("x", data)
	defer c.Up(t, c.kill(w.current.(*replicaWriter).target.Places[2]))
	generation := w.current.(*replicaWriter).target.Block.Generation
	c.check(w.Close())
	if block := c.layout(w.path).blocks[0]; block.Generation <= generation {
		t.Errorf("the block is %+v, and had generation %d", block.BlockID, generation)
	}
	c.wantJavaToRead(w.path, data)
}

func (c wideCluster) testPipelineLoss(t *testing.T) {
	data := noise(3 * mib)
	w := c.begin("ALL_SSD/mended", data[:300_000])
	block := w.current.(*replicaWriter)
	c.kill(block.target.Places[1])
	if c.more(w, data[300_000:mib]); len(block.target.Places) != 2 {
		t.Fatalf("the pipeline is %v", block.target.Places)
	}
	c.kill(block.target.Places[0])
	c.check(finish(w, data[mib:]))
	c.check(ipc.Poll(t.Context(), func() (bool, error) { return len(c.layout(w.path).blocks[0].Nodes) >= 2, nil }))
	added := replicaFiles(c.fixture, c.Cluster, block.target.Block.ID)
	for _, file := range added {
		if got, err := os.ReadFile(file); err != nil || !bytes.Equal(got, data[:2*mib]) {
			t.Errorf("the replica %s is wrong, or %v", file, err)
		}
	}
	if len(added) != 2 {
		t.Errorf("the replicas are %v, want the survivor and a new one", added)
	}
	c.wantJavaToRead(w.path, data)
}

func (c wideCluster) testGroupLoss(t *testing.T) {
	data := noise(13*mib + 5)
	w := c.begin("ours/RS-6-3-1024k/mended", data[:7*mib+5])
	members := w.current.(*groupWriter).members
	c.kill(members[1].Places[0])
	c.kill(members[7].Places[0])
	c.check(finish(w, data[7*mib+5:]))
	if indices := c.layout(w.path).blocks[0].Indices; slices.Contains(indices, 1) || slices.Contains(indices, 7) {
		t.Errorf("the NameNode offers the blocks %v", indices)
	}
	c.wantContent(w.path, 0, data)
	c.wantJavaToRead(w.path, data)
}
