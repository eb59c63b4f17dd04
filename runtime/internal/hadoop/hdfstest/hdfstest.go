// Package hdfstest runs a NameNode and DataNodes in the test's process. They speak Hadoop's wire on
// loopback, without security, and inject faults. They show no compatibility, but the tests of package
// hdfs put the same questions to them and to the real ones.
package hdfstest

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
)

// A Cluster is a file system in memory. It keeps permissions but does not enforce them.
type Cluster struct {
	// IgnoresStorage lets a write name any storage, as HDFS does without block tokens. Set it before the first.
	IgnoresStorage bool

	// URL is that of the root, without a slash.
	URL       string
	NameNode  *ipctest.Service
	DataNodes []*DataNode
	// KeyProvider is the KMS that the NameNode names. Set it before the first call.
	KeyProvider string

	mu     sync.Mutex
	inodes map[string]*inode // By absolute name.
	blocks []*block          // In order of ID.
}

type inode struct {
	hdfsrpc.Status
	blocks []*block
	open   bool
	folder Folder
}

// Start starts a cluster that lasts as long as the test. A new block goes to the first DataNodes that
// the client has not excluded, for the NameNode never learns that one has stopped.
func Start(t testing.TB, dataNodes int) *Cluster {
	c := &Cluster{inodes: map[string]*inode{"/": newInode(hdfsrpc.TypeFolder, "hdfs", 0o777)}}
	for range dataNodes {
		c.DataNodes = append(c.DataNodes, c.startDataNode(t))
	}
	c.NameNode = ipctest.NewService(t, &c.mu)
	c.NameNode.AtMostOnce = []string{"create", "rename2", "delete", "addBlock"}
	c.serveNamespace()
	c.serveBlocks()
	c.URL = "hdfs://" + c.NameNode.Address
	return c
}

// Settings returns a client's settings, with short pauses between retries.
func (c *Cluster) Settings() formats.Settings {
	return formats.Settings{"fs.defaultFS": c.URL, "dfs.client.retry.window.base": "1"}
}

// Names lists all that is below a folder, in order.
func (c *Cluster) Names(dir string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.below(dir)
}

func (c *Cluster) below(dir string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.inodes)), func(name string) bool {
		return name == dir || !strings.HasPrefix(name, strings.TrimSuffix(dir, "/")+"/")
	})
}

// Content returns the bytes of a file, or nil if there is none.
func (c *Cluster) Content(name string) (data []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if file := c.inodes[name]; file != nil {
		for _, b := range file.blocks {
			data = append(data, b.content()...)
		}
	}
	return data
}

// Edit changes a file or folder as an administrator could. What is made in a folder inherits its
// encryption and its erasure coding.
func (c *Cluster) Edit(name string, change func(*hdfsrpc.Status)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.inodes[name].Status)
}
