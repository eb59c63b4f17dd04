package hdfstest

import (
	"crypto/rand"
	"path"

	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
)

// A Folder is what an administrator has set on one, beyond its Status.
type Folder struct {
	// Key makes it the root of an encryption zone.
	Key   string
	Quota *hdfsrpc.Quota
	ACL   []hdfsrpc.ACLEntry
	Notes []hdfsrpc.ExtendedAttribute
	// ReadOnly is reported to a client that asks, but not enforced.
	ReadOnly bool
}

// SetFolder replaces what is set on an empty folder.
func (c *Cluster) SetFolder(name string, folder Folder) {
	c.mu.Lock()
	defer c.mu.Unlock()
	node := c.inodes[name]
	node.folder = folder
	if folder.Key != "" {
		node.Flags |= hdfsrpc.FlagEncrypted
	}
	if folder.ACL != nil {
		node.Flags |= hdfsrpc.FlagACL
	}
}

// Folder returns what SetFolder set on the folder that now has the name.
func (c *Cluster) Folder(name string) Folder {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.inodes[name].folder
}

// zoneOf returns the root of the zone that holds a name, or "".
func (c *Cluster) zoneOf(name string) string {
	for ; name != "/"; name = path.Dir(name) {
		if node := c.inodes[name]; node != nil && node.folder.Key != "" {
			return name
		}
	}
	return ""
}

func (c *Cluster) inherit(node *inode, dir string) {
	parent := c.inodes[dir]
	node.Group, node.Coding, node.StoragePolicy = parent.Group, parent.Coding, parent.StoragePolicy
	zone := c.zoneOf(dir)
	if zone == "" {
		return
	}
	node.Flags |= hdfsrpc.FlagEncrypted
	if key := c.inodes[zone].folder.Key; node.Type == hdfsrpc.TypeFile {
		node.Encryption = pb.Marshal(hdfsrpc.FileEncryption{
			Suite: hdfsrpc.SuiteAESCTR, Version: hdfsrpc.VersionZones, KeyName: key, KeyVersion: key + "@0",
			SealedKey: []byte(rand.Text()[:16]), IV: []byte(rand.Text()[:16]),
		})
	}
}

// answerAbout serves a question about one folder.
func answerAbout[Reply any](c *Cluster, method pb.Method[pb.Only[string], pb.Only[Reply]], answer func(name string, folder Folder) Reply) {
	ipctest.Handle(c.NameNode, method, func(_ ipctest.Call, name pb.Only[string]) (reply pb.Only[Reply], _ error) {
		if c.inodes[name.Value] == nil {
			return reply, notFound(name.Value)
		}
		return pb.Wrap(answer(name.Value, c.inodes[name.Value].folder)), nil
	})
}

func (c *Cluster) serveFolders() {
	answerAbout(c, hdfsrpc.GetACL, func(_ string, folder Folder) hdfsrpc.ACL { return hdfsrpc.ACL{Entries: folder.ACL} })
	answerAbout(c, hdfsrpc.ListXAttrs, func(_ string, folder Folder) []hdfsrpc.ExtendedAttribute { return folder.Notes })
	answerAbout(c, hdfsrpc.GetQuota, func(_ string, folder Folder) hdfsrpc.Quota {
		if folder.Quota == nil {
			return hdfsrpc.Quota{Names: -1, Bytes: -1}
		}
		return *folder.Quota
	})
	answerAbout(c, hdfsrpc.GetZone, func(name string, _ Folder) *hdfsrpc.Zone {
		if root := c.zoneOf(name); root != "" {
			return &hdfsrpc.Zone{Path: root, Suite: hdfsrpc.SuiteAESCTR, Version: hdfsrpc.VersionZones, KeyName: c.inodes[root].folder.Key}
		}
		return nil
	})
	ipctest.Handle(c.NameNode, hdfsrpc.CheckAccess, func(_ ipctest.Call, r hdfsrpc.AccessRequest) (pb.Empty, error) {
		switch node := c.inodes[r.Path]; {
		case node == nil:
			return pb.Empty{}, notFound(r.Path)
		case node.folder.ReadOnly:
			return pb.Empty{}, ipctest.Throw("org.apache.hadoop.security.AccessControlException", "Permission denied: %s", r.Path)
		}
		return pb.Empty{}, nil
	})
}
