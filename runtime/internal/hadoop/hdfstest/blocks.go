package hdfstest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/howdah/howdah/runtime/internal/hadoop/erasure"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

// idsPerBlock leaves room for the blocks of a group.
const idsPerBlock = 16

// A block is a replicated block or a block group.
type block struct {
	hdfsrpc.BlockID // Its Length is 0 until the client has ended or mended it.
	offset          int64
	policy          *erasure.Policy
	// nodes has the pipeline, or for a group the DataNode of each index, which may be nil.
	nodes  []*DataNode
	issued uint64 // The latest generation.
}

func tokenFor(id uint64) security.Token { return security.Token{Kind: fmt.Sprint("block ", id)} }

func (b *block) idAt(index int) uint64 {
	if b.policy == nil {
		return b.ID
	}
	return b.ID + uint64(index)
}

// located lists a group's DataNodes backwards, since a client must go by the indices.
func (b *block) located() hdfsrpc.Block {
	l := hdfsrpc.Block{BlockID: b.BlockID, Offset: b.offset, Token: tokenFor(b.ID)}
	var places []hdfsrpc.Place
	for index, node := range slices.Backward(b.nodes) {
		if node == nil {
			continue
		}
		if places = append(places, node.place()); b.policy != nil {
			l.Indices, l.Tokens = append(l.Indices, byte(index)), append(l.Tokens, tokenFor(b.idAt(index)))
		}
	}
	if b.policy == nil {
		slices.Reverse(places)
	}
	l.Nodes, l.StorageTypes, l.StorageIDs = hdfsrpc.Unzip(places)
	return l
}

// stored returns the bytes of this generation that the DataNode at an index has.
func (b *block) stored(index int) (data []byte, finished bool) {
	if node := b.nodes[index]; node != nil {
		if r := node.replicas[b.idAt(index)]; r != nil && r.generation == b.Generation {
			return r.data, r.finished
		}
	}
	return nil, false
}

// content rebuilds nothing: that of a group ends at its first missing cell.
func (b *block) content() (data []byte) {
	if b.policy == nil {
		data, _ = b.stored(0)
		return data
	}
	for {
		index, start := b.policy.Locate(int64(len(data)))
		if index >= len(b.nodes) {
			return data
		}
		stored, _ := b.stored(index)
		if int64(len(stored)) <= start {
			return data
		}
		data = append(data, stored[start:min(int64(len(stored)), start+b.policy.CellBytes)]...)
	}
}

// check holds the client to what the DataNodes have. A replica that is not whole must be of an older generation.
func (b *block) check(length int64) error {
	missing, spare := 0, len(b.nodes)-1
	if b.policy != nil {
		missing, spare = b.policy.Blocks()-len(b.nodes), b.policy.Parity
	}
	for index := range b.nodes {
		want := length
		if b.policy != nil {
			want = b.policy.BlockBytes(length, index)
		}
		data, finished := b.stored(index)
		if int64(len(data)) != want && (data != nil || b.policy == nil) {
			return fmt.Errorf("replica %d of block %d has %d bytes, not %d", index, b.ID, len(data), want)
		}
		if want > 0 && !finished {
			missing++
		}
	}
	if missing > spare {
		return fmt.Errorf("block %d lacks %d finished replicas", b.ID, missing)
	}
	return nil
}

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
	ipctest.Handle(c.NameNode, hdfsrpc.AbandonBlock, func(_ ipctest.Call, r hdfsrpc.AbandonRequest) (pb.Empty, error) {
		file := c.inodes[r.Path]
		if file == nil {
			return pb.Empty{}, notFound(r.Path)
		}
		file.blocks = slices.DeleteFunc(file.blocks, func(b *block) bool { return b.ID == r.Block.ID })
		return pb.Empty{}, nil
	})
	ipctest.Handle(c.NameNode, hdfsrpc.RenewLease, func(ipctest.Call, pb.Only[string]) (pb.Empty, error) { return pb.Empty{}, nil })
	ipctest.Handle(c.NameNode, hdfsrpc.ReportBadBlocks, func(ipctest.Call, pb.Only[[]hdfsrpc.Block]) (pb.Empty, error) { return pb.Empty{}, nil })
	ipctest.Handle(c.NameNode, hdfsrpc.SetErasureCodingPolicy, func(_ ipctest.Call, r hdfsrpc.PolicyRequest) (pb.Empty, error) {
		if c.inodes[r.Path] == nil || r.Name != "replication" {
			return pb.Empty{}, fmt.Errorf("cannot give %s the policy %s", r.Path, r.Name)
		}
		c.inodes[r.Path].Coding = nil
		return pb.Empty{}, nil
	})
	c.serveRecovery()
}

func (c *Cluster) serveRecovery() {
	ipctest.Handle(c.NameNode, hdfsrpc.UpdateBlockForPipeline, func(_ ipctest.Call, r hdfsrpc.RestampRequest) (pb.Only[hdfsrpc.Block], error) {
		b := c.blocks[r.Block.ID/idsPerBlock]
		b.issued++
		located := b.located()
		located.Generation, located.Nodes = b.issued, nil
		return pb.Wrap(located), nil
	})
	ipctest.Handle(c.NameNode, hdfsrpc.UpdatePipeline, func(_ ipctest.Call, r hdfsrpc.PipelineRequest) (pb.Empty, error) {
		b := c.blocks[r.Old.ID/idsPerBlock]
		if r.Old.Generation != b.Generation || r.New.Generation != b.issued || r.New.Length < b.Length || len(r.Nodes) != len(r.StorageIDs) {
			return pb.Empty{}, fmt.Errorf("cannot update %+v by %+v", b.BlockID, r)
		}
		b.BlockID, b.nodes = r.New, nil
		for _, id := range r.Nodes {
			b.nodes = append(b.nodes, c.node(id))
		}
		return pb.Empty{}, nil
	})
	ipctest.Handle(c.NameNode, hdfsrpc.GetAdditionalDatanode, func(_ ipctest.Call, r hdfsrpc.AddNodeRequest) (pb.Only[hdfsrpc.Block], error) {
		b := block{BlockID: r.Block, nodes: c.choose(r.Count, slices.Concat(r.Existing, r.Excluded))}
		for _, node := range r.Existing {
			b.nodes = append(b.nodes, c.node(node.NodeID))
		}
		return pb.Wrap(b.located()), nil
	})
}

func (c *Cluster) node(id hdfsrpc.NodeID) *DataNode {
	for _, node := range c.DataNodes {
		if node.id.UUID == id.UUID {
			return node
		}
	}
	return nil
}

func (c *Cluster) choose(count int, excluded []hdfsrpc.DataNode) (nodes []*DataNode) {
	for _, node := range c.DataNodes {
		if len(nodes) < count && !slices.ContainsFunc(excluded, func(other hdfsrpc.DataNode) bool { return other.UUID == node.id.UUID }) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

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
	if last.ID != b.ID || last.Generation != b.Generation {
		return nil, errors.New("the client is wrong about the file's last block")
	}
	if err := b.check(last.Length); err != nil {
		return nil, err
	}
	b.Length, file.Size = last.Length, b.offset+last.Length
	return file, nil
}

func (c *Cluster) addBlock(_ ipctest.Call, r hdfsrpc.AddBlockRequest) (reply pb.Only[hdfsrpc.Block], _ error) {
	file, err := c.endBlock(r.Path, r.Previous)
	if err != nil {
		return reply, err
	}
	b := &block{BlockID: hdfsrpc.BlockID{Pool: "pool", ID: uint64(len(c.blocks)) * idsPerBlock}, offset: file.Size}
	wanted, least, what := file.Replication, 1, "minReplication nodes"
	if file.Coding != nil {
		policy, err := erasure.PolicyOf(*file.Coding)
		if err != nil {
			return reply, err
		}
		b.policy, wanted, least, what = &policy, policy.Blocks(), policy.Data, "required nodes for "+policy.Name
	}
	if b.nodes = c.choose(wanted, r.Excluded); len(b.nodes) < least {
		return reply, fmt.Errorf("the file could only be written to %d of the %d %s", len(b.nodes), least, what)
	}
	c.blocks, file.blocks = append(c.blocks, b), append(file.blocks, b)
	return pb.Wrap(b.located()), nil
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
		l.Last = new(b.located())
		if l.Last.End() > r.Offset && b.offset < r.Offset+r.Length {
			l.Blocks = append(l.Blocks, *l.Last)
		}
	}
	return pb.Wrap(l), nil
}
