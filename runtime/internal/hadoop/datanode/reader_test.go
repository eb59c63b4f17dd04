package datanode

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
)

func block(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func accept(checksum hdfsrpc.Checksum, offset int) []byte {
	return pb.Delimit(pb.Marshal(hdfsrpc.OpReply{Read: &hdfsrpc.ReadStart{Checksum: checksum, Offset: int64(offset)}}))
}

func packet(checksum hdfsrpc.Checksum, offset int, data []byte) []byte {
	var sums []byte
	if table := map[int]*crc32.Table{hdfsrpc.ChecksumCRC32: crc32.IEEETable, hdfsrpc.ChecksumCRC32C: castagnoli()}[checksum.Type]; table != nil {
		for chunk := range slices.Chunk(data, checksum.ChunkBytes) {
			sums = binary.BigEndian.AppendUint32(sums, crc32.Checksum(chunk, table))
		}
	}
	return slices.Concat(packetHeader{offset: int64(offset), dataBytes: len(data), sumsBytes: len(sums)}.append(nil), sums, data)
}

// readFrom reads a range, step bytes at a time, from a DataNode that says just this.
func readFrom(t *testing.T, says []byte, offset, end, step int) (got []byte, _ error) {
	listener := ipctest.NewListener(t, func(conn net.Conn) {
		in := bufio.NewReader(conn)
		if _, err := in.Discard(3); err == nil && readMessage(in, new(hdfsrpc.ReadOp)) == nil {
			_, _ = conn.Write(says)
		}
	})
	defer listener.Stop()
	place := hdfsrpc.Place{DataNode: hdfsrpc.DataNode{NodeID: hdfsrpc.NodeID{IP: "127.0.0.1", Host: "node", TransferPort: listener.Port}}}
	r, err := new(Client).Read(t.Context(), place, hdfsrpc.Access{Block: hdfsrpc.BlockID{Length: int64(end)}}, int64(offset))
	if err != nil {
		return nil, err
	}
	defer r.Close()
	for buffer := make([]byte, step); ; {
		n, err := r.Read(buffer)
		if got = append(got, buffer[:n]...); errors.Is(err, io.EOF) {
			return got, nil
		} else if err != nil {
			return got, err
		}
	}
}

func TestEveryChecksumAndStep(t *testing.T) {
	data := block(10_000)
	for _, checksum := range []hdfsrpc.Checksum{
		{Type: hdfsrpc.ChecksumCRC32C, ChunkBytes: 512}, {Type: hdfsrpc.ChecksumCRC32, ChunkBytes: 1000}, {Type: hdfsrpc.ChecksumNone, ChunkBytes: 1},
	} {
		chunk := checksum.ChunkBytes
		for _, offset := range []int{0, 1, chunk, 2*chunk - 1, len(data) - 1} {
			start := offset - offset%chunk
			says := accept(checksum, start)
			for ; start < len(data); start += 4 * chunk {
				says = append(says, packet(checksum, start, data[start:min(start+4*chunk, len(data))])...)
			}
			for _, step := range []int{1, chunk, chunk + 1, 4*chunk - 1, 20_000} {
				for _, end := range []int{len(data), max(len(data)-3, offset+1)} {
					if got, err := readFrom(t, says, offset, end, step); err != nil || !bytes.Equal(got, data[offset:end]) {
						t.Errorf("%+v from %d to %d by %d: %d bytes, %v", checksum, offset, end, step, len(got), err)
					}
				}
			}
		}
	}
}

func TestWrongAnswers(t *testing.T) {
	data, crc := block(2048), hdfsrpc.Checksum{Type: hdfsrpc.ChecksumCRC32C, ChunkBytes: 512}
	half := slices.Clip(append(accept(crc, 0), packet(crc, 0, data[:1024])...))
	damaged := packet(crc, 1024, data[1024:])
	damaged[len(damaged)-1]++
	for want, says := range map[string][]byte{
		"closed the connection":         half,
		"a message of 2000000 bytes":    binary.AppendUvarint(nil, 2_000_000),
		"refused the block token":       pb.Delimit(pb.Marshal(hdfsrpc.OpReply{Status: hdfsrpc.StatusBadToken})),
		"status 1: a [2Jb":              pb.Delimit(pb.Marshal(hdfsrpc.OpReply{Status: hdfsrpc.StatusError, Message: "a\n\x1b[2Jb"})),
		"with <nil>":                    pb.Delimit(pb.Marshal(hdfsrpc.OpReply{})),
		"ChunkBytes:0":                  accept(hdfsrpc.Checksum{}, 0),
		"Offset:512":                    accept(crc, 512),
		"unknown type 9":                accept(hdfsrpc.Checksum{Type: 9, ChunkBytes: 512}, 0),
		"ends at 1024, before 2048":     append(half, packet(crc, 1024, nil)...),
		"offset:1536":                   append(half, packet(crc, 1536, data[1536:])...),
		"sumsBytes:0":                   append(half, packet(hdfsrpc.Checksum{}, 1024, data[1024:])...),
		"a packet of 1073741828 bytes":  packetHeader{dataBytes: 1 << 30}.append(half),
		"malformed packet":              append(half, 0, 0, 0, 4, 0, 1, 0x09),
		"wrong checksum at offset 1536": append(half, damaged...),
	} {
		got, err := readFrom(t, says, 0, len(data), 4096)
		if _, ok := errors.AsType[*Failure](err); !ok || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "node:") || !bytes.HasPrefix(data[:1024], got) {
			t.Errorf("got %d bytes and %v, want %q", len(got), err, want)
		}
	}
}
