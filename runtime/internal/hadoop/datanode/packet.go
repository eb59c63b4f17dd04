package datanode

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
)

const (
	// PacketBytes is the most data in a packet that we send.
	PacketBytes = 64 << 10
	// ChunkBytes is what each checksum that we send covers. Only a block's last packet may end inside a chunk.
	ChunkBytes = 512

	sumBytes       = 4
	lengthsBytes   = 6
	headerBytes    = 25
	dataStart      = lengthsBytes + headerBytes + PacketBytes/ChunkBytes*sumBytes
	maxPacketBytes = 16 << 20 // Hadoop's own limit.

	heartbeatSequence = -1
)

var castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

// A Packet holds some bytes of a block, with room before them for what goes on the wire first.
type Packet struct {
	// Data has a capacity of PacketBytes, and may only be resliced within it.
	Data   []byte
	buffer []byte
}

var packets = sync.Pool{New: func() any { return &Packet{buffer: make([]byte, dataStart+PacketBytes)} }}

// NewPacket returns an empty packet, whose spare capacity is not zeroed.
func NewPacket() *Packet {
	p := packets.Get().(*Packet)
	p.Data = p.buffer[dataStart:dataStart]
	return p
}

// Fill appends as much of data as leaves the packet with at most limit bytes, and returns how much that was.
func (p *Packet) Fill(data []byte, limit int) int {
	n := copy(p.Data[len(p.Data):limit], data)
	p.Data = p.Data[:len(p.Data)+n]
	return n
}

// Release gives up a packet that will not be sent.
func (p *Packet) Release() { packets.Put(p) }

// frame returns the packet as it goes on the wire.
func (p *Packet) frame(offset, sequence int64) []byte {
	chunks := (len(p.Data) + ChunkBytes - 1) / ChunkBytes
	frame := p.buffer[dataStart-chunks*sumBytes-headerBytes-lengthsBytes:]
	frame = packetHeader{offset: offset, sequence: sequence, dataBytes: len(p.Data), sumsBytes: chunks * sumBytes}.append(frame[:0])
	table := castagnoli()
	for chunk := range slices.Chunk(p.Data, ChunkBytes) {
		frame = binary.BigEndian.AppendUint32(frame, crc32.Checksum(chunk, table))
	}
	return frame[:len(frame)+len(p.Data)]
}

// A packetHeader is a PacketHeaderProto and the lengths before it. It is coded by hand, since it has
// fixed-size fields and comes with every packet.
type packetHeader struct {
	offset, sequence     int64
	last                 bool
	dataBytes, sumsBytes int
}

const offsetField, sequenceField, lastField, lengthField = 1, 2, 3, 4

func (h packetHeader) append(b []byte) []byte {
	b = binary.BigEndian.AppendUint32(b, uint32(4+h.sumsBytes+h.dataBytes))
	b = binary.BigEndian.AppendUint16(b, headerBytes)
	b = protowire.AppendFixed64(protowire.AppendTag(b, offsetField, protowire.Fixed64Type), uint64(h.offset))
	b = protowire.AppendFixed64(protowire.AppendTag(b, sequenceField, protowire.Fixed64Type), uint64(h.sequence))
	b = protowire.AppendVarint(protowire.AppendTag(b, lastField, protowire.VarintType), protowire.EncodeBool(h.last))
	return protowire.AppendFixed32(protowire.AppendTag(b, lengthField, protowire.Fixed32Type), uint32(h.dataBytes))
}

// readPacketHeader leaves out sequence and last, which tell a reader nothing that the offset does not.
func readPacketHeader(in *bufio.Reader) (h packetHeader, err error) {
	lengths, err := in.Peek(lengthsBytes)
	if err != nil {
		return h, err
	}
	payload := int(binary.BigEndian.Uint32(lengths))
	whole, err := in.Peek(lengthsBytes + int(binary.BigEndian.Uint16(lengths[4:])))
	if err != nil {
		return h, err
	}
	for fields := whole[lengthsBytes:]; len(fields) > 0; {
		number, kind, size := protowire.ConsumeField(fields)
		switch {
		case size < 0:
			return h, errors.New("it sent a malformed packet")
		case number == offsetField && kind == protowire.Fixed64Type:
			h.offset = int64(binary.LittleEndian.Uint64(fields[size-8:]))
		case number == lengthField && kind == protowire.Fixed32Type:
			h.dataBytes = int(binary.LittleEndian.Uint32(fields[size-4:]))
		}
		fields = fields[size:]
	}
	if h.sumsBytes = payload - 4 - h.dataBytes; h.sumsBytes < 0 || payload > maxPacketBytes {
		return h, fmt.Errorf("it sent a packet of %d bytes with %d of data", payload, h.dataBytes)
	}
	_, err = in.Discard(len(whole))
	return h, err
}
