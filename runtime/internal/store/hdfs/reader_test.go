package hdfs

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
)

var fakeContent = bytes.Repeat([]byte("0123456789abcdef"), 256)

// fakeBlockStream is a DataNode's answer to a read of fakeContent: a status, then one packet.
func fakeBlockStream() (status, packet []byte) {
	const crc32c = 2
	checksum := pb.Builder{}.Int(1, crc32c).Int(2, checksumChunkBytes)
	status = pb.AppendDelimited(nil, pb.Builder{}.Int(1, 0).Message(4, pb.Builder{}.Message(1, checksum).Int(2, 0)))
	var header []byte
	for field := range protowire.Number(2) { // The offset and the sequence number.
		header = protowire.AppendFixed64(protowire.AppendTag(header, field+1, protowire.Fixed64Type), 0)
	}
	header = protowire.AppendFixed32(protowire.AppendTag(pb.Builder(header).Bool(3, true), 4, protowire.Fixed32Type), uint32(len(fakeContent)))
	packet = append(binary.BigEndian.AppendUint16(make([]byte, 4), uint16(len(header))), header...)
	for chunk := range slices.Chunk(fakeContent, checksumChunkBytes) {
		packet = binary.BigEndian.AppendUint32(packet, crc32.Checksum(chunk, crc32.MakeTable(crc32.Castagnoli)))
	}
	return status, append(packet, fakeContent...)
}

func fakeNamenode(t *testing.T, datanode string) string {
	port := int64(netip.MustParseAddrPort(datanode).Port())
	node := pb.Builder{}.String(nodeIP, "127.0.0.1").String(nodeHost, "localhost").String(3, "").Int(nodeTransferPort, port).Int(5, 0).Int(nodeRPCPort, 0)
	size := int64(len(fakeContent))
	located := pb.Builder{}.Message(1, pb.Builder{}.String(1, "pool").Int(2, 1).Int(3, 1).Int(4, size)).Int(2, 0).
		Message(3, pb.Builder{}.Message(1, node)).Bool(4, false).Message(5, pb.Builder{}.String(1, "").String(2, "").String(3, "").String(4, ""))
	return ipctest.Serve(t, func(call ipctest.Call) ipctest.Reply {
		if call.Method == "getServerDefaults" {
			return ipctest.Reply{Body: pb.Builder{}.Message(1, pb.Builder{}.Int(1, 1<<20).Int(2, 512).Int(3, 1).Int(4, 1).Int(5, 1))}
		}
		return ipctest.Reply{Body: pb.Builder{}.Message(1, pb.Builder{}.Int(1, size).Message(2, located).Bool(5, true))}
	})
}

func TestReadFromFaultyDataNode(t *testing.T) {
	status, packet := fakeBlockStream()
	damagedAndCut := slices.Clone(packet[:len(packet)-100])
	damagedAndCut[1000]++
	faults := map[string]func(net.Conn){
		"hangs up at once":       func(net.Conn) {},
		"hangs up before a byte": func(conn net.Conn) { _, _ = conn.Write(status) },
		"damages and cuts":       func(conn net.Conn) { _, _ = conn.Write(slices.Concat(status, damagedAndCut)) },
		"stalls":                 func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) },
	}
	for name, fault := range faults {
		for _, recovers := range []bool{true, false} {
			t.Run(name, func(t *testing.T) {
				ipctest.CheckLeaks(t)
				var connections atomic.Int32
				datanode := ipctest.Listen(t, func(conn net.Conn) {
					_, _ = conn.Read(make([]byte, 1024))
					if connections.Add(1) > 1 && recovers {
						_, _ = conn.Write(slices.Concat(status, packet))
					} else {
						fault(conn)
					}
				})
				files := New(formats.Settings{"dfs.client.socket-timeout": "300", "dfs.client.retry.window.base": "1"})
				defer func() { _ = files.Close() }()
				path := Scheme + fakeNamenode(t, datanode) + "/file"
				r, err := files.Open(t.Context(), path, 0)
				if err != nil {
					t.Fatal(err)
				}
				defer r.Close()
				got, err := io.ReadAll(r)
				if recovers && (err != nil || !bytes.Equal(got, fakeContent)) {
					t.Errorf("read %d bytes, %v; want the whole file", len(got), err)
				}
				if !recovers && (err == nil || len(got) > 0 || !strings.Contains(err.Error(), path+": at offset 0")) {
					t.Errorf("read %d bytes, %v; want an error with the file and offset", len(got), err)
				}
			})
		}
	}
}
