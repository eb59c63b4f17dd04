package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/hadoop/erasure"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
)

// A layout is some consecutive blocks of a file.
type layout struct {
	blocks   []hdfsrpc.Block
	fileSize int64
	// growing is the last block, if it is still being written. It is not in blocks or fileSize.
	growing    *hdfsrpc.Block
	encryption []byte
	policy     *erasure.Policy // If it is not nil, the blocks are groups.
}

func (nn *namenode) layout(ctx context.Context, name string, offset, length int64) (layout, error) {
	reply, err := hdfsrpc.GetBlockLocations.Call(ctx, nn, hdfsrpc.LocateRequest{Path: name, Offset: offset, Length: length})
	located := reply.Value
	switch {
	case err != nil:
		return layout{}, err
	case located == nil:
		return layout{}, fs.ErrNotExist
	}
	l := layout{fileSize: located.FileSize, encryption: located.Encryption}
	if located.Coding != nil {
		policy, err := erasure.PolicyOf(*located.Coding)
		if err != nil {
			return layout{}, err
		}
		l.policy = &policy
	}
	if located.Last != nil && !located.LastComplete {
		l.growing, l.fileSize = located.Last, located.Last.Offset
	}
	l.blocks = slices.DeleteFunc(located.Blocks, func(b hdfsrpc.Block) bool { return b.Offset >= l.fileSize })
	return l, nil
}

// includeGrowing makes the first length bytes of the growing block a part of the file.
func (l *layout) includeGrowing(length int64) {
	l.growing.Length = length
	l.blocks, l.fileSize = append(l.blocks, *l.growing), l.fileSize+length
}

// Blocks says which machines store a file. For a block group they are those that have its data, not its parity.
func (f *FileSystem) Blocks(ctx context.Context, file formats.FileInfo) ([]formats.Block, error) {
	var blocks []formats.Block
	err := f.do("locate", file.Path, func(nn *namenode, name string) error {
		l, err := nn.layout(ctx, name, 0, file.Size)
		if l.growing != nil && l.fileSize < file.Size {
			l.includeGrowing(file.Size - l.fileSize)
		}
		for _, b := range l.blocks {
			located := formats.Block{Offset: b.Offset, Length: b.Length}
			for i, node := range b.Nodes {
				if l.policy == nil || i < len(b.Indices) && int(b.Indices[i]) < l.policy.Data {
					located.Hosts = append(located.Hosts, node.Host)
				}
			}
			blocks = append(blocks, located)
		}
		return err
	})
	return blocks, err
}

// visibleLength asks the DataNodes how much of a growing block may be read.
func (nn *namenode) visibleLength(ctx context.Context, b hdfsrpc.Block) (int64, error) {
	server := ipc.Server{Name: "the DataNode", Protocol: "org.apache.hadoop.hdfs.protocol.ClientDatanodeProtocol", Patience: ipc.NoRetry}
	if len(b.Token.Identifier) > 0 {
		server.Token = &b.Token
	}
	nodes, err := nn.dataNodes(ctx)
	if err != nil {
		return 0, err
	}
	var errs []error
	for _, node := range b.Nodes {
		server.Addresses = []string{nodes.Address(node, node.RPCPort)}
		client, err := ipc.NewClient(server, nn.identity, nn.settings)
		if err != nil {
			return 0, err
		}
		reply, err := hdfsrpc.GetReplicaVisibleLength.Call(ctx, client, pb.Wrap(b.BlockID))
		if err = errors.Join(err, client.Close()); err == nil {
			return reply.Value, nil
		}
		if !ipc.IsClass(err, "ReplicaNotFoundException") { // Which means that no byte has arrived.
			errs = append(errs, err)
		}
	}
	switch {
	case len(errs) > 0:
		return 0, fmt.Errorf("it is still being written, and its length is unknown: %w", errors.Join(errs...))
	case b.Length > 0: // The NameNode knows of bytes, but after a restart not yet where they are.
		return 0, errors.New("it is still being written, and no DataNode has its last block")
	}
	return 0, nil
}
