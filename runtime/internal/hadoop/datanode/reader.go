package datanode

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
)

// ErrChecksum is in the Failure of a replica whose bytes are damaged.
var ErrChecksum = errors.New("wrong checksum")

// A Reader gives a replica's bytes, each only after its checksum was verified. After an error it can only be closed.
type Reader struct {
	*conn
	table      *crc32.Table // Nil if the replica has no checksums.
	chunkBytes int

	offset, end int64 // In the block, of the next byte to give and of the last one's end.
	received    int64 // The offset of the next byte on the wire.
	inPacket    int   // How much of the packet's data is still on the wire.

	sums, sumsBuffer   []byte // For that data.
	ready, chunkBuffer []byte // The verified rest of a chunk that was wanted only in part.
}

// Read reads a block from offset to its Length, which must be greater.
func (c *Client) Read(ctx context.Context, place hdfsrpc.Place, access hdfsrpc.Access, offset int64) (*Reader, error) {
	request := hdfsrpc.ReadOp{OpHeader: hdfsrpc.OpHeader{Access: access, Client: c.Name}, Offset: offset, Length: access.Block.Length - offset}
	conn, reply, err := c.begin(ctx, operation{hdfsrpc.OpRead, pb.Marshal(request), access.Token, []hdfsrpc.Place{place}, c.ReadTimeout})
	if err != nil {
		return nil, err
	}
	r := &Reader{conn: conn, offset: offset, end: access.Block.Length}
	if err := r.start(reply.Read); err != nil {
		conn.close()
		return nil, conn.blame(err)
	}
	return r, nil
}

func (r *Reader) start(from *hdfsrpc.ReadStart) error {
	if from == nil || from.Offset < 0 || from.Offset > r.offset || from.Checksum.ChunkBytes <= 0 || from.Checksum.ChunkBytes > maxPacketBytes {
		return fmt.Errorf("it answered a read from offset %d with %+v", r.offset, from)
	}
	r.received, r.chunkBytes = from.Offset, from.Checksum.ChunkBytes
	switch from.Checksum.Type {
	case hdfsrpc.ChecksumCRC32C:
		r.table = castagnoli()
	case hdfsrpc.ChecksumCRC32:
		r.table = crc32.IEEETable
	case hdfsrpc.ChecksumNone:
	default:
		return fmt.Errorf("its checksums are of the unknown type %d", from.Checksum.Type)
	}
	return nil
}

// Read gives at least one byte or an error, never both. It may use all of p as scratch space.
func (r *Reader) Read(p []byte) (n int, err error) {
	if r.offset == r.end {
		return 0, io.EOF
	}
	if n, err = r.read(p[:min(int64(len(p)), r.end-r.offset)]); err != nil {
		err = r.blame(err)
		if failure, ok := errors.AsType[*Failure](err); ok {
			failure.Answered = errors.Is(err, ErrChecksum)
		}
		return 0, err
	}
	if r.offset += int64(n); r.offset == r.end {
		r.sayDone()
	}
	return n, nil
}

func (r *Reader) read(p []byte) (int, error) {
	for len(r.ready) == 0 {
		if r.inPacket == 0 {
			if err := r.nextPacket(); err != nil {
				return 0, err
			}
		}
		direct := r.inPacket
		if len(p) < direct {
			direct = len(p) - len(p)%r.chunkBytes
		}
		if direct > 0 && r.received == r.offset {
			return direct, r.receive(p[:direct])
		}
		size, unwanted := min(r.chunkBytes, r.inPacket), r.offset-r.received
		r.chunkBuffer = slices.Grow(r.chunkBuffer[:0], size)[:size]
		if err := r.receive(r.chunkBuffer); err != nil {
			return 0, err
		}
		r.ready = r.chunkBuffer[min(unwanted, int64(size)):]
	}
	n := copy(p, r.ready)
	r.ready = r.ready[n:]
	return n, nil
}

func (r *Reader) nextPacket() error {
	header, err := readPacketHeader(r.in)
	if err != nil {
		return err
	}
	wantSums := 0
	if r.table != nil {
		wantSums = (header.dataBytes + r.chunkBytes - 1) / r.chunkBytes * sumBytes
	}
	switch {
	case header.dataBytes == 0:
		return fmt.Errorf("its replica ends at %d, before %d", r.received, r.end)
	case header.offset != r.received || header.sumsBytes != wantSums:
		return fmt.Errorf("at offset %d it sent the packet %+v", r.received, header)
	}
	r.sumsBuffer = slices.Grow(r.sumsBuffer[:0], wantSums)[:wantSums]
	r.sums, r.inPacket = r.sumsBuffer, header.dataBytes
	_, err = io.ReadFull(r.in, r.sums)
	return err
}

// receive fills p with whole chunks of the packet.
func (r *Reader) receive(p []byte) error {
	if _, err := io.ReadFull(r.in, p); err != nil {
		return err
	}
	for start := 0; start < len(p) && r.table != nil; start += r.chunkBytes {
		if crc32.Checksum(p[start:min(start+r.chunkBytes, len(p))], r.table) != binary.BigEndian.Uint32(r.sums) {
			return fmt.Errorf("%w at offset %d of the block", ErrChecksum, r.received+int64(start))
		}
		r.sums = r.sums[sumBytes:]
	}
	r.received += int64(len(p))
	r.inPacket -= len(p)
	return nil
}

// sayDone takes the empty packet and answers it. A DataNode counts a network error if we only hang up.
func (r *Reader) sayDone() {
	if r.inPacket > 0 {
		return
	}
	if _, err := readPacketHeader(r.in); err == nil {
		_, _ = r.out.Write(pb.Delimit(pb.Marshal(pb.Wrap(hdfsrpc.StatusChecksumOK)))) // We have all that we came for.
	}
}

// Close ends the connection.
func (r *Reader) Close() { r.close() }
