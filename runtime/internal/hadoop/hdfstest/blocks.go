package hdfstest

import (
	"errors"
	"slices"

	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
)

type abandonRequest struct {
	Block hdfsrpc.BlockID `pb:"1"`
	Path  string          `pb:"2"`
}

// The calls that only the HDFS library makes.
const (
	abandonBlock pb.Method[abandonRequest, pb.Empty] = "abandonBlock"
	fsync        pb.Method[pb.Empty, pb.Empty]       = "fsync"
	renewLease   pb.Method[pb.Empty, pb.Empty]       = "renewLease"
)

func (c *Cluster) serveBlocks() {
	ipctest.Handle(c.NameNode, hdfsrpc.GetServerDefaults, func(ipctest.Call, pb.Empty) (pb.Only[hdfsrpc.Defaults], error) {
		required := struct {
			ChecksumBytes int `pb:"2"`
			PacketBytes   int `pb:"3"`
			BufferBytes   int `pb:"5"`
		}{chunkBytes, packetBytes, 4096}
		return pb.Wrap(hdfsrpc.Defaults{KeyProvider: c.KeyProvider, BlockSize: 128 << 20, Replication: int64(len(c.DataNodes)), Rest: pb.Marshal(required)}), nil
	})
	ipctest.Handle(c.NameNode, hdfsrpc.AddBlock, c.addBlock)
	ipctest.Handle(c.NameNode, hdfsrpc.GetBlockLocations, c.locate)
	ipctest.Handle(c.NameNode, hdfsrpc.Complete, func(_ ipctest.Call, r hdfsrpc.CompleteRequest) (pb.Only[bool], error) {
		file, err := c.endBlock(r.Path, r.Last)
		if err == nil {
			file.open = false
		}
		return pb.Wrap(true), err
	})
	ipctest.Handle(c.NameNode, abandonBlock, func(_ ipctest.Call, r abandonRequest) (pb.Empty, error) {
		file := c.inodes[r.Path]
		if file == nil {
			return pb.Empty{}, notFound(r.Path)
		}
		file.blocks = slices.DeleteFunc(file.blocks, func(b *block) bool { return b.ID == r.Block.ID })
		return pb.Empty{}, nil
	})
	for _, method := range []pb.Method[pb.Empty, pb.Empty]{fsync, renewLease} {
		ipctest.Handle(c.NameNode, method, func(ipctest.Call, pb.Empty) (pb.Empty, error) { return pb.Empty{}, nil })
	}
}

// endBlock holds the client to what the DataNodes have of a file's last block.
func (c *Cluster) endBlock(name string, last *hdfsrpc.BlockID) (*inode, error) {
	file := c.inodes[name]
	switch {
	case file == nil:
		return nil, notFound(name)
	case last == nil && len(file.blocks) == 0:
		return file, nil
	case last == nil || len(file.blocks) == 0:
		return nil, errors.New("the client is wrong about whether the file has a block")
	}
	b := file.blocks[len(file.blocks)-1]
	if last.ID != b.ID || last.Length != int64(len(b.data)) {
		return nil, errors.New("the client is wrong about the file's last block")
	}
	b.Length = last.Length
	file.Size = b.End()
	return file, nil
}

func (c *Cluster) addBlock(_ ipctest.Call, r hdfsrpc.AddBlockRequest) (reply pb.Only[hdfsrpc.Block], _ error) {
	file, err := c.endBlock(r.Path, r.Previous)
	if err != nil {
		return reply, err
	}
	b := &block{Block: hdfsrpc.Block{BlockID: hdfsrpc.BlockID{Pool: "pool", ID: uint64(len(c.blocks))}, Offset: file.Size}}
	for _, node := range c.DataNodes {
		excluded := slices.ContainsFunc(r.Excluded, func(other hdfsrpc.DataNode) bool { return other.UUID == node.id.UUID })
		if !excluded && len(b.Nodes) < file.Replication {
			b.Nodes = append(b.Nodes, hdfsrpc.DataNode{NodeID: node.id})
		}
	}
	if len(b.Nodes) == 0 {
		return reply, errors.New("the file could only be written to 0 of the 1 minReplication nodes")
	}
	c.blocks, file.blocks = append(c.blocks, b), append(file.blocks, b)
	return pb.Wrap(b.Block), nil
}

func (c *Cluster) locate(_ ipctest.Call, r hdfsrpc.LocateRequest) (reply pb.Only[*hdfsrpc.Locations], _ error) {
	file := c.inodes[r.Path]
	if file == nil {
		return reply, notFound(r.Path)
	} else if file.Type != hdfsrpc.TypeFile {
		return reply, ipctest.Throw("java.io.FileNotFoundException", "Path is not a file: %s", r.Path)
	}
	l := &hdfsrpc.Locations{FileSize: file.Size, Open: file.open, LastComplete: !file.open, Encryption: file.Encryption, Coding: file.Coding}
	for _, b := range file.blocks {
		l.Last = &b.Block
		if b.End() > r.Offset && b.Offset < r.Offset+r.Length {
			l.Blocks = append(l.Blocks, b.Block)
		}
	}
	return pb.Wrap(l), nil
}
