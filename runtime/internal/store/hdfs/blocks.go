package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"strconv"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

// A block is a LocatedBlockProto: {1 {1 pool, 2 ID, 3 generation, 4 length}, 2 offset,
// 3 repeated DataNode, 5 token}.
type block struct{ pb.Message }

func (b block) extended() pb.Message { return b.Message.Message(1) }
func (b block) id() uint64           { return b.extended().Uint(2) }
func (b block) offset() int64        { return b.Int(2) }
func (b block) end() int64           { return b.offset() + b.extended().Int(4) }

// withLength relies on a later occurrence of a field overriding, and in a message merging with, an earlier.
func (b block) withLength(length int64) block {
	extended := pb.Builder(b.extended().Raw()).Int(4, length)
	return block{pb.Parse(pb.Builder(b.Raw()).Message(1, extended))}
}

// Fields of a DatanodeIDProto, which is field 1 of a DataNode's description.
const (
	nodeIP, nodeHost              = 1, 2
	nodeTransferPort, nodeRPCPort = 4, 6
)

func (s site) nodeAddress(node pb.Message, port uint64) string {
	host := node.Message(1).String(nodeIP)
	if s.useHostnames {
		host = node.Message(1).String(nodeHost)
	}
	return net.JoinHostPort(host, strconv.FormatUint(port, 10))
}

// A layout is some consecutive blocks of a file.
type layout struct {
	blocks   []block
	fileSize int64
	// growing is the last block, if it is still being written. It is not in blocks or fileSize.
	growing *block
}

func (nn *namenode) layout(ctx context.Context, name string, offset, length int64) (layout, error) {
	reply, err := nn.Call(ctx, "getBlockLocations", pb.Builder{}.String(1, name).Int(2, offset).Int(3, length))
	located := reply.Message(1)
	switch {
	case err != nil:
		return layout{}, err
	case !reply.Has(1):
		return layout{}, fs.ErrNotExist
	case located.Has(6):
		return layout{}, errEncrypted
	case located.Has(7):
		return layout{}, erasureCoded(located.Message(7))
	}
	l := layout{fileSize: located.Int(1)}
	if located.Has(4) && !located.Bool(5) {
		l.growing = &block{located.Message(4)}
		l.fileSize = l.growing.offset()
	}
	for _, m := range located.Messages(2) {
		if b := (block{m}); b.offset() < l.fileSize {
			l.blocks = append(l.blocks, b)
		}
	}
	return l, reply.Err()
}

// Blocks says which machines store a file. It refuses one that Open would.
func (f *FileSystem) Blocks(ctx context.Context, file formats.FileInfo) ([]formats.Block, error) {
	var blocks []formats.Block
	err := f.do("locate", file.Path, func(nn *namenode, name string) error {
		l, err := nn.layout(ctx, name, 0, file.Size)
		if l.growing != nil && l.fileSize < file.Size {
			l.blocks = append(l.blocks, l.growing.withLength(file.Size-l.fileSize))
		}
		for _, b := range l.blocks {
			located := formats.Block{Offset: b.offset(), Length: b.end() - b.offset()}
			for _, node := range b.Messages(3) {
				located.Hosts = append(located.Hosts, node.Message(1).String(nodeHost))
			}
			blocks = append(blocks, located)
		}
		return err
	})
	return blocks, err
}

// visibleLength asks the DataNodes how much of a growing block may be read. The library would ask
// too, but over a connection that ignores hadoop.rpc.protection.
func (nn *namenode) visibleLength(ctx context.Context, b block) (int64, error) {
	server := ipc.Server{Name: "the DataNode", Protocol: "org.apache.hadoop.hdfs.protocol.ClientDatanodeProtocol", Patience: ipc.NoRetry}
	if token := security.ParseToken(b.Message.Message(5)); len(token.Identifier) > 0 {
		server.Token = &token
	}
	var errs []error
	for _, node := range b.Messages(3) {
		server.Addresses = []string{nn.site.nodeAddress(node, node.Message(1).Uint(nodeRPCPort))}
		client, err := ipc.NewClient(server, nn.identity, nn.settings)
		if err != nil {
			return 0, err
		}
		reply, err := client.Call(ctx, "getReplicaVisibleLength", pb.Builder{}.Bytes(1, b.extended().Raw()))
		if err = errors.Join(err, client.Close()); err == nil {
			return reply.Int(1), reply.Err()
		}
		if !ipc.IsClass(err, "ReplicaNotFoundException") { // Which means that no byte has arrived.
			errs = append(errs, err)
		}
	}
	if len(errs) > 0 {
		return 0, fmt.Errorf("it is still being written, and its length is unknown: %w", errors.Join(errs...))
	}
	return 0, nil
}
