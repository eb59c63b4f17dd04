package hdfstest

import (
	"cmp"
	"errors"
	"path"
	"time"

	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
)

// pageSize is small, so that tests list in pages.
const pageSize = 3

func notFound(name string) error {
	return ipctest.Throw("java.io.FileNotFoundException", "File does not exist: %s", name)
}

func exists(name string) error {
	return ipctest.Throw("org.apache.hadoop.fs.FileAlreadyExistsException", "%s already exists", name)
}

func newInode(kind int, owner string, mode uint32) *inode {
	return &inode{Status: hdfsrpc.Status{Type: kind, Owner: owner, Group: "supergroup", Permission: pb.Wrap(mode), ModMillis: time.Now().UnixMilli()}}
}

// add puts a new file or folder in its parent. If that is to be made, then as in HDFS the parents of
// a folder get its permissions, and those of a file the nearest folder's.
func (c *Cluster) add(name string, node *inode, parents bool) error {
	if c.inodes[name] != nil {
		return exists(name)
	}
	dir := path.Dir(name)
	if c.inodes[dir] == nil {
		if !parents {
			return notFound(dir)
		}
		model := node
		for above := dir; model == nil || model.Type != hdfsrpc.TypeFolder && above != "/"; model = c.inodes[above] {
			above = path.Dir(above)
		}
		if err := c.add(dir, newInode(hdfsrpc.TypeFolder, node.Owner, model.Permission.Value&0o777|0o300), true); err != nil {
			return err
		}
	}
	parent := c.inodes[dir]
	if parent.Type != hdfsrpc.TypeFolder {
		return ipctest.Throw("org.apache.hadoop.fs.ParentNotDirectoryException", "%s (is not a directory)", dir)
	}
	c.inherit(node, dir)
	parent.ModMillis, c.inodes[name] = node.ModMillis, node
	return nil
}

func (c *Cluster) serveNamespace() {
	ipctest.Handle(c.NameNode, hdfsrpc.GetFileInfo, func(_ ipctest.Call, name pb.Only[string]) (reply pb.Only[*hdfsrpc.Status], _ error) {
		if node := c.inodes[name.Value]; node != nil {
			reply.Value = &node.Status
		}
		return reply, nil
	})
	ipctest.Handle(c.NameNode, hdfsrpc.Mkdirs, func(call ipctest.Call, r hdfsrpc.MkdirsRequest) (pb.Only[bool], error) {
		if node := c.inodes[r.Path]; node != nil && node.Type == hdfsrpc.TypeFolder {
			return pb.Wrap(true), nil
		}
		return pb.Wrap(true), c.add(r.Path, newInode(hdfsrpc.TypeFolder, call.User, r.Masked.Value), r.Parents)
	})
	ipctest.Handle(c.NameNode, hdfsrpc.Create, func(call ipctest.Call, r hdfsrpc.CreateRequest) (pb.Only[*hdfsrpc.Status], error) {
		file := newInode(hdfsrpc.TypeFile, call.User, r.Masked.Value)
		file.Replication, file.BlockSize, file.open = int(r.Replication), r.BlockSize, true
		return pb.Wrap(&file.Status), c.add(r.Path, file, r.Parents)
	})
	ipctest.Handle(c.NameNode, hdfsrpc.SetPermission, func(_ ipctest.Call, r hdfsrpc.ChmodRequest) (pb.Empty, error) {
		if c.inodes[r.Path] == nil {
			return pb.Empty{}, notFound(r.Path)
		}
		c.inodes[r.Path].Permission = r.Permission
		return pb.Empty{}, nil
	})
	ipctest.Handle(c.NameNode, hdfsrpc.GetListing, c.list)
	ipctest.Handle(c.NameNode, hdfsrpc.Rename, func(_ ipctest.Call, r hdfsrpc.RenameRequest) (pb.Empty, error) { return pb.Empty{}, c.rename(r) })
	ipctest.Handle(c.NameNode, hdfsrpc.Delete, c.delete)
	c.serveFolders()
}

func (c *Cluster) list(_ ipctest.Call, r hdfsrpc.ListRequest) (reply pb.Only[*hdfsrpc.Listing], _ error) {
	node := c.inodes[r.Path]
	if node == nil {
		return reply, nil
	}
	var entries []hdfsrpc.Status
	if node.Type == hdfsrpc.TypeFile {
		entries = append(entries, node.Status)
	}
	for _, name := range c.below(r.Path) {
		entry := c.inodes[name].Status
		entry.Name = path.Base(name)
		if path.Dir(name) == r.Path && entry.Name > r.After {
			entries = append(entries, entry)
		}
	}
	size := min(len(entries), pageSize)
	return pb.Wrap(&hdfsrpc.Listing{Entries: entries[:size], Remaining: len(entries) - size}), nil
}

func (c *Cluster) rename(r hdfsrpc.RenameRequest) error {
	from, to := c.inodes[r.From], c.inodes[r.To]
	switch {
	case from == nil:
		return notFound(r.From)
	case c.inodes[path.Dir(r.To)] == nil:
		return notFound(path.Dir(r.To))
	case cmp.Or(to, from).Type != from.Type:
		return errors.New("source and destination must both be directories")
	case c.zoneOf(path.Dir(r.From)) != c.zoneOf(path.Dir(r.To)):
		return errors.New(r.From + " can't be moved from or into an encryption zone")
	case to != nil && !r.Replace:
		return exists(r.To)
	case len(c.below(r.To)) > 0:
		return errors.New("rename destination directory is not empty: " + r.To)
	}
	for _, name := range append(c.below(r.From), r.From) {
		c.inodes[r.To+name[len(r.From):]] = c.inodes[name]
		delete(c.inodes, name)
	}
	return nil
}

func (c *Cluster) delete(_ ipctest.Call, r hdfsrpc.DeleteRequest) (pb.Only[bool], error) {
	found, below := pb.Wrap(c.inodes[r.Path] != nil), c.below(r.Path)
	if len(below) > 0 && !r.Recursive {
		return found, ipctest.Throw("org.apache.hadoop.fs.PathIsNotEmptyDirectoryException", "%s is non empty", r.Path)
	}
	for _, name := range append(below, r.Path) {
		delete(c.inodes, name)
	}
	return found, nil
}
