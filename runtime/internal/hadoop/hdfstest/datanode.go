package hdfstest

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"slices"
	"testing"

	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
)

// A Fault is what goes wrong with the transfer of a block. In a pipeline only the first DataNode's
// applies, except for Refuse.
type Fault int

// The faults.
const (
	HangUp Fault = iota + 1
	HangUpAfterStatus
	Stall
	// Refuse answers a request with an error.
	Refuse
	// HangUpMidway comes after the first packet, and HangUpAtEnd instead of acknowledging the last.
	HangUpMidway
	HangUpAtEnd
	// Restart is announced to a writer after the first packet.
	Restart
	// Damage changes a byte of the first packet that is read, and DamageAndCut also hangs up before its end.
	Damage
	DamageAndCut
)

// A DataNode stores replicas. It checks tokens, generations, checksums and types of storage.
type DataNode struct {
	cluster  *Cluster
	id       hdfsrpc.NodeID
	listener *ipctest.Listener

	// These are under the cluster's lock.
	replicas             map[uint64]*replica
	stopped              bool
	fault                Fault
	times                int
	requests, heartbeats int
}

type replica struct {
	data       []byte
	generation uint64
	finished   bool
}

func (c *Cluster) startDataNode(t testing.TB) *DataNode {
	n := &DataNode{cluster: c, replicas: map[uint64]*replica{}}
	n.listener = ipctest.NewListener(t, n.transfer)
	rpc := ipctest.NewService(t, &c.mu)
	ipctest.Handle(rpc, hdfsrpc.GetReplicaVisibleLength, func(_ ipctest.Call, id pb.Only[hdfsrpc.BlockID]) (reply pb.Only[int64], _ error) {
		if r := n.replicas[id.Value.ID]; r != nil {
			reply.Value = int64(len(r.data))
		}
		return reply, nil
	})
	n.id = hdfsrpc.NodeID{IP: "127.0.0.1", Host: "localhost", UUID: n.listener.Address, TransferPort: n.listener.Port, RPCPort: rpc.Port}
	return n
}

// place gives the DataNodes SSD, ARCHIVE and DISK in turn, so that every test depends on the right types.
func (n *DataNode) place() hdfsrpc.Place {
	storageType := 1 + (slices.Index(n.cluster.DataNodes, n)+1)%3
	return hdfsrpc.Place{DataNode: hdfsrpc.DataNode{NodeID: n.id}, StorageType: storageType, StorageID: "disk of " + n.id.UUID}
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

// Requests returns how many operations the DataNode was asked to take part in.
func (n *DataNode) Requests() int {
	n.cluster.mu.Lock()
	defer n.cluster.mu.Unlock()
	return n.requests
}

// Heartbeats returns how many packets writers have sent only to keep a pipeline open.
func (n *DataNode) Heartbeats() int {
	n.cluster.mu.Lock()
	defer n.cluster.mu.Unlock()
	return n.heartbeats
}

func (n *DataNode) takeRequest() (fault Fault) {
	if n.requests++; n.times != 0 {
		fault, n.times = n.fault, n.times-1
	}
	return fault
}

const chunkBytes, packetBytes = 512, 64 << 10

// A packetHeader is a message whose fields have fixed sizes, each after its tag.
type packetHeader struct {
	OffsetTag   byte
	Offset      int64
	SequenceTag byte
	Sequence    int64
	LastTag     byte
	Last        bool
	SizeTag     byte
	Size        int32
}

func readBytes(r io.Reader, size uint64) ([]byte, error) {
	data := make([]byte, size)
	_, err := io.ReadFull(r, data)
	return data, err
}

// A session is one connection to a DataNode.
type session struct {
	*DataNode
	conn    net.Conn
	in      *bufio.Reader
	request []byte
	fault   Fault
}

func answer[T any](s *session, message T) bool {
	_, err := s.conn.Write(pb.Delimit(pb.Marshal(message)))
	return err == nil
}

func (n *DataNode) transfer(conn net.Conn) {
	s := &session{DataNode: n, conn: conn, in: bufio.NewReader(conn)}
	start, err := readBytes(s.in, 3)
	if err != nil || start[1] != hdfsrpc.TransferVersion { // As from a client that starts with SASL.
		return
	}
	size, _ := binary.ReadUvarint(s.in)
	var op pb.Only[hdfsrpc.OpHeader]
	if s.request, err = readBytes(s.in, size); err != nil || pb.Unmarshal(s.request, &op) != nil {
		return
	}
	n.cluster.mu.Lock()
	s.fault = n.takeRequest()
	n.cluster.mu.Unlock()
	switch {
	case s.fault == HangUp:
	case s.fault == Stall:
		_, _ = io.Copy(io.Discard, s.in)
	case s.fault == Refuse:
		err = errors.New("no space left")
	case op.Value.Token.Kind != tokenFor(op.Value.Block.ID).Kind:
		answer(s, hdfsrpc.OpReply{Status: hdfsrpc.StatusBadToken})
	case start[2] == hdfsrpc.OpWrite:
		err = s.receive()
	case start[2] == hdfsrpc.OpCopy:
		err = s.copy()
	default:
		err = s.send()
	}
	if err != nil {
		reply := hdfsrpc.OpReply{Status: hdfsrpc.StatusError, Message: err.Error()}
		if link, ok := errors.AsType[badLink](err); ok {
			reply.BadLink = string(link)
		}
		answer(s, reply)
	}
}

type badLink string

func (l badLink) Error() string { return "cannot write to " + string(l) }

// find returns a copy of a replica that is at least as new and as long as a block.
func (n *DataNode) find(id hdfsrpc.BlockID) (replica, error) {
	n.cluster.mu.Lock()
	defer n.cluster.mu.Unlock()
	r := n.replicas[id.ID]
	if r == nil || r.generation < id.Generation || int64(len(r.data)) < id.Length {
		return replica{}, fmt.Errorf("no replica of %+v", id)
	}
	return replica{data: slices.Clip(r.data), generation: r.generation}, nil
}

func (s *session) send() error {
	var request hdfsrpc.ReadOp
	if err := pb.Unmarshal(s.request, &request); err != nil {
		return err
	}
	r, err := s.find(request.Block)
	if err != nil {
		return err
	}
	offset := request.Offset - request.Offset%chunkBytes
	end := min((request.Offset+request.Length+chunkBytes-1)/chunkBytes*chunkBytes, int64(len(r.data)))
	answer(s, hdfsrpc.OpReply{Read: &hdfsrpc.ReadStart{Checksum: hdfsrpc.Checksum{Type: hdfsrpc.ChecksumCRC32C, ChunkBytes: chunkBytes}, Offset: offset}})
	for sequence, last := int64(0), s.fault == HangUpAfterStatus; !last; sequence++ {
		content := r.data[offset:min(offset+packetBytes, end)]
		last = len(content) == 0
		packet := encodePacket(packetHeader{0x09, offset, 0x11, sequence, 0x18, last, 0x25, int32(len(content))}, content)
		if s.fault >= Damage && sequence == 0 {
			packet[len(packet)-len(content)/2-1]++
		}
		if s.fault == DamageAndCut {
			packet = packet[:len(packet)-1]
		}
		_, err := s.conn.Write(packet)
		last = last || err != nil || s.fault == DamageAndCut || s.fault == HangUpMidway
		offset += int64(len(content))
	}
	return nil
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

func readPacket(in io.Reader) (header packetHeader, content []byte, ok bool) {
	var sizes struct {
		Payload uint32
		Header  uint16
	}
	if binary.Read(in, binary.BigEndian, &sizes) != nil {
		return header, nil, false
	}
	packet, err := readBytes(in, uint64(sizes.Header)+uint64(sizes.Payload)-4)
	if _, headerErr := binary.Decode(packet, binary.LittleEndian, &header); err != nil || headerErr != nil {
		return header, nil, false
	}
	sums, content := packet[sizes.Header:len(packet)-int(header.Size)], packet[len(packet)-int(header.Size):]
	return header, content, bytes.Equal(sums, checksums(content))
}

// reach returns a DataNode further down a pipeline.
func (c *Cluster) reach(target hdfsrpc.DataNode) (*DataNode, error) {
	node := c.node(target.NodeID)
	if node.stopped || node.fault == Refuse && node.takeRequest() == Refuse {
		return nil, badLink(node.listener.Address)
	}
	return node, nil
}

func (s *session) copy() error {
	var request hdfsrpc.CopyOp
	if err := pb.Unmarshal(s.request, &request); err != nil {
		return err
	}
	r, err := s.find(request.Block)
	if err != nil {
		return err
	}
	s.cluster.mu.Lock()
	defer s.cluster.mu.Unlock()
	target, err := s.cluster.reach(request.Targets[0])
	if err == nil {
		target.replicas[request.Block.ID] = &r
		answer(s, hdfsrpc.OpReply{})
	}
	return err
}

// setUp makes or recovers the replica on each DataNode of a pipeline.
func (s *session) setUp(request hdfsrpc.WriteOp) (pipeline []*DataNode, _ error) {
	s.cluster.mu.Lock()
	defer s.cluster.mu.Unlock()
	pipeline = []*DataNode{s.DataNode}
	for _, target := range request.Targets {
		node, err := s.cluster.reach(target)
		if err != nil {
			return nil, err
		}
		pipeline = append(pipeline, node)
	}
	types, ids := append([]int{request.StorageType}, request.TargetStorageTypes...), append([]string{request.StorageID}, request.TargetStorageIDs...)
	for i, node := range pipeline {
		old := node.replicas[request.Block.ID]
		switch place := node.place(); {
		case !s.cluster.IgnoresStorage && (i >= min(len(types), len(ids)) || types[i] != place.StorageType || ids[i] != place.StorageID):
			return nil, fmt.Errorf("the token is not valid for the storage %v %q", types, ids)
		case request.Stage == hdfsrpc.StageCreate && old == nil:
			old = new(replica)
		case request.Stage == hdfsrpc.StageCreate, old == nil, old.finished && request.Stage != hdfsrpc.StageClose,
			old.generation < request.Block.Generation, old.generation > request.Generation,
			int64(len(old.data)) < request.Acked, int64(len(old.data)) > request.Sent:
			return nil, badLink(node.listener.Address)
		}
		node.replicas[request.Block.ID] = &replica{old.data, max(request.Generation, request.Block.Generation), request.Stage == hdfsrpc.StageClose}
	}
	return pipeline, nil
}

// receive stands for the whole pipeline.
func (s *session) receive() error {
	var request hdfsrpc.WriteOp
	if err := pb.Unmarshal(s.request, &request); err != nil {
		return err
	}
	pipeline, err := s.setUp(request)
	if err != nil {
		return err
	}
	id := hdfsrpc.BlockID{ID: request.Block.ID, Generation: max(request.Generation, request.Block.Generation)}
	for going := answer(s, hdfsrpc.OpReply{}) && s.fault != HangUpAfterStatus && request.Stage != hdfsrpc.StageClose; going; {
		header, content, ok := readPacket(s.in)
		if !ok {
			break
		}
		ack := hdfsrpc.Ack{Sequence: header.Sequence, Statuses: s.store(pipeline, id, header, content)}
		if s.fault == Restart && header.Sequence == 1 {
			ack = hdfsrpc.Ack{Sequence: -2, Statuses: []int{hdfsrpc.StatusRestarting}}
		}
		if s.fault == HangUpAtEnd && header.Last || s.fault == HangUpMidway && header.Sequence == 1 {
			break
		}
		going = answer(s, ack) && !header.Last && slices.Max(ack.Statuses) == hdfsrpc.StatusSuccess
	}
	// To close with bytes unread would reset the connection, and the writer might miss our last words.
	if s.conn.(*net.TCPConn).CloseWrite() == nil {
		_, _ = io.Copy(io.Discard, s.in)
	}
	return nil
}

// store passes a packet down a pipeline, as far as the first DataNode that fails.
func (s *session) store(pipeline []*DataNode, id hdfsrpc.BlockID, header packetHeader, content []byte) (statuses []int) {
	s.cluster.mu.Lock()
	defer s.cluster.mu.Unlock()
	if header.Sequence < 0 {
		s.heartbeats++
	}
	for _, node := range pipeline {
		r := node.replicas[id.ID]
		have := int64(len(r.data)) - header.Offset
		if node.stopped || r.generation != id.Generation || have < 0 || len(content) > 0 && header.Offset%chunkBytes != 0 {
			return append(statuses, hdfsrpc.StatusError)
		}
		r.data, r.finished = append(r.data, content[min(have, int64(len(content))):]...), header.Last
		statuses = append(statuses, hdfsrpc.StatusSuccess)
	}
	return statuses
}
