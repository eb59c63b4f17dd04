package hdfstest

import (
	"bufio"
	"encoding/binary"
	"hash/crc32"
	"io"
	"net"
	"slices"
	"testing"

	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
)

// A Fault is what goes wrong with the transfer of a block. Only the first three apply to writes.
type Fault int

// The faults.
const (
	HangUp Fault = iota + 1
	HangUpAfterStatus
	Stall
	// Damage changes a byte of the first packet, and DamageAndCut also hangs up before its end.
	Damage
	DamageAndCut
)

// A DataNode serves the blocks that the NameNode gave it.
type DataNode struct {
	cluster  *Cluster
	id       hdfsrpc.NodeID
	listener *ipctest.Listener

	// These are under the cluster's lock.
	stopped bool
	fault   Fault
	times   int
}

func (c *Cluster) startDataNode(t testing.TB) *DataNode {
	n := &DataNode{cluster: c}
	n.listener = ipctest.NewListener(t, n.transfer)
	rpc := ipctest.NewService(t, &c.mu)
	ipctest.Handle(rpc, hdfsrpc.GetReplicaVisibleLength, func(_ ipctest.Call, id pb.Only[hdfsrpc.BlockID]) (pb.Only[int64], error) {
		return pb.Wrap(int64(len(c.blocks[id.Value.ID].data))), nil
	})
	n.id = hdfsrpc.NodeID{IP: "127.0.0.1", Host: "localhost", UUID: n.listener.Address, TransferPort: n.listener.Port, RPCPort: rpc.Port}
	return n
}

// Inject spoils the next transfers, or with [ipctest.Always] all of them.
func (n *DataNode) Inject(fault Fault, times int) {
	n.cluster.mu.Lock()
	defer n.cluster.mu.Unlock()
	n.fault, n.times = fault, times
}

// Stop kills the DataNode, and so breaks each pipeline that it is in.
func (n *DataNode) Stop() {
	n.cluster.mu.Lock()
	defer n.cluster.mu.Unlock()
	n.stopped = true
	n.listener.Stop()
}

const (
	chunkBytes, packetBytes = 512, 64 << 10
	opWrite                 = 0x50
	statusSuccess, crc32C   = 0, 2
)

// The messages of datatransfer.proto.
type (
	opHeader    = pb.Only[pb.Only[hdfsrpc.BlockID]]
	readRequest struct {
		Header opHeader `pb:"1"`
		Offset int64    `pb:"2"`
		Length int64    `pb:"3"`
	}
	readResponse struct {
		Status int `pb:"1"`
		Info   struct {
			Checksum struct {
				Type  int `pb:"1"`
				Bytes int `pb:"2"`
			} `pb:"1"`
			Offset int64 `pb:"2"`
		} `pb:"4"`
	}
	ack struct {
		Sequence int64 `pb:"1,zigzag"`
		Status   int   `pb:"2"`
	}
	// A packetHeader is a message whose fields have fixed sizes, each after its tag.
	packetHeader struct {
		OffsetTag   byte
		Offset      int64
		SequenceTag byte
		Sequence    int64
		LastTag     byte
		Last        bool
		SizeTag     byte
		Size        int32
	}
)

func readBytes(r io.Reader, size uint64) ([]byte, error) {
	data := make([]byte, size)
	_, err := io.ReadFull(r, data)
	return data, err
}

func (n *DataNode) transfer(conn net.Conn) {
	in := bufio.NewReader(conn)
	versionAndOp, _ := readBytes(in, 3)
	size, _ := binary.ReadUvarint(in)
	request, err := readBytes(in, size)
	var op pb.Only[opHeader]
	if err != nil || size == 0 || pb.Unmarshal(request, &op) != nil {
		return
	}
	n.cluster.mu.Lock()
	b, fault := n.cluster.blocks[op.Value.Value.Value.ID], Fault(0)
	data := slices.Clone(b.data)
	if n.times != 0 {
		fault, n.times = n.fault, n.times-1
	}
	n.cluster.mu.Unlock()
	switch {
	case fault == HangUp:
	case fault == Stall:
		_, _ = io.Copy(io.Discard, in)
	case versionAndOp[2] == opWrite:
		n.receive(conn, in, b, fault)
	default:
		send(conn, request, data, fault)
	}
}

func send(conn net.Conn, encoded, data []byte, fault Fault) {
	var request readRequest
	if pb.Unmarshal(encoded, &request) != nil {
		return
	}
	var response readResponse
	offset := request.Offset - request.Offset%chunkBytes
	response.Info.Checksum.Type, response.Info.Checksum.Bytes, response.Info.Offset = crc32C, chunkBytes, offset
	_, err := conn.Write(pb.Delimit(pb.Marshal(response)))
	for sequence, last := int64(0), false; err == nil && !last && fault != HangUpAfterStatus; sequence++ {
		content := data[offset:min(offset+packetBytes, int64(len(data)))]
		last = len(content) == 0
		packet := encodePacket(packetHeader{0x09, offset, 0x11, sequence, 0x18, last, 0x25, int32(len(content))}, content)
		if fault != 0 && sequence == 0 {
			packet[len(packet)-len(content)/2-1]++
		}
		if fault == DamageAndCut {
			packet, last = packet[:len(packet)-1], true
		}
		_, err = conn.Write(packet)
		offset += int64(len(content))
	}
}

func checksums(content []byte) (sums []byte) {
	for chunk := range slices.Chunk(content, chunkBytes) {
		sums = binary.BigEndian.AppendUint32(sums, crc32.Checksum(chunk, crc32.MakeTable(crc32.Castagnoli)))
	}
	return sums
}

func encodePacket(header packetHeader, content []byte) []byte {
	sums := checksums(content)
	packet := binary.BigEndian.AppendUint32(nil, uint32(4+len(sums)+len(content)))
	packet = binary.BigEndian.AppendUint16(packet, uint16(binary.Size(header)))
	packet, _ = binary.Append(packet, binary.LittleEndian, header) // Its size is fixed.
	return slices.Concat(packet, sums, content)
}

// receive stands for the whole pipeline. It hangs up if any DataNode in that has stopped.
func (n *DataNode) receive(conn net.Conn, in io.Reader, b *block, fault Fault) {
	reply := pb.Marshal(pb.Wrap(statusSuccess))
	for header, content := (packetHeader{}), []byte(nil); n.store(b, content); {
		if _, err := conn.Write(pb.Delimit(reply)); err != nil || header.Last || fault == HangUpAfterStatus {
			return
		}
		var sizes struct {
			Payload uint32
			Header  uint16
		}
		if binary.Read(in, binary.BigEndian, &sizes) != nil {
			return
		}
		packet, err := readBytes(in, uint64(sizes.Header)+uint64(sizes.Payload)-4)
		if _, headerErr := binary.Decode(packet, binary.LittleEndian, &header); err != nil || headerErr != nil {
			return
		}
		content, reply = packet[len(packet)-int(header.Size):], pb.Marshal(ack{header.Sequence, statusSuccess})
	}
}

func (n *DataNode) store(b *block, content []byte) bool {
	n.cluster.mu.Lock()
	defer n.cluster.mu.Unlock()
	b.data = append(b.data, content...)
	return !slices.ContainsFunc(n.cluster.DataNodes, func(other *DataNode) bool {
		return other.stopped && slices.ContainsFunc(b.Nodes, func(node hdfsrpc.DataNode) bool { return node.UUID == other.id.UUID })
	})
}
