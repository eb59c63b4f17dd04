package codec

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	library "github.com/golang/snappy"

	"github.com/howdah/howdah/internal/data/snappy"
)

const (
	snappyChunkBytes = javaChunkBytes - javaChunkBytes/6 - 32
	// snappyFrameMagic would be a negative block size in Hadoop's framing.
	snappyFrameMagic = "\xff\x06\x00\x00"
)

func newSnappyDecoder() (decoder, error) { return &blockReader{chunks: new(snappyChunks)}, nil }

func newSnappyEncoder() (encoder, error) {
	encode := func(dst, plain []byte) (int, error) { return len(library.Encode(dst, plain)), nil }
	return &blockWriter{chunkBytes: snappyChunkBytes, bound: library.MaxEncodedLen, encode: encode}, nil
}

type snappyChunks struct{ framed *library.Reader }

func (*snappyChunks) decode(buffer, chunk []byte, limit int) ([]byte, error) {
	size, err := snappy.DecodedLen(chunk)
	if err != nil {
		return nil, err
	}
	limit = min(limit, snappy.MaxRatio*len(chunk))
	if size > limit {
		return nil, fmt.Errorf("a chunk claims to hold %d bytes where at most %d fit", size, limit)
	}
	buffer = slices.Grow(buffer[:0], size)[:size]
	return buffer, snappy.Decode(buffer, chunk)
}

// appendSnappy decodes Hadoop's framing from memory to memory, with no copy between.
func appendSnappy(dst, src []byte, limit int) (_ []byte, ok bool) {
	for owed := 0; len(src) > 0 || owed > 0; {
		if len(src) < 4 {
			return nil, false
		}
		size := int(int32(binary.BigEndian.Uint32(src)))
		if src = src[4:]; size < 0 {
			return nil, false
		}
		if owed == 0 {
			owed = size
			continue
		}
		if size > min(len(src), maxChunkBytes) {
			return nil, false
		}
		plain, err := snappy.DecodedLen(src[:size])
		if err != nil || plain > min(owed, limit, maxChunkBytes, snappy.MaxRatio*size) {
			return nil, false
		}
		dst = slices.Grow(dst, plain)[:len(dst)+plain]
		if snappy.Decode(dst[len(dst)-plain:], src[:size]) != nil {
			return nil, false
		}
		src, owed, limit = src[size:], owed-plain, limit-plain
	}
	return dst, true
}

func (c *snappyChunks) frames(magic []byte, rest source) io.Reader {
	if string(magic) != snappyFrameMagic {
		return nil
	}
	if c.framed == nil {
		c.framed = library.NewReader(nil)
	}
	c.framed.Reset(rejoin(magic, rest))
	return c.framed
}
