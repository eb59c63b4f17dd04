package codec

import (
	"fmt"
	"io"
	"slices"

	"github.com/golang/snappy"
)

const (
	snappyChunkBytes = javaChunkBytes - javaChunkBytes/6 - 32
	// snappyMaxRatio holds because the densest element copies 64 bytes and takes 3.
	snappyMaxRatio = 22
	// snappyFrameMagic would be a negative block size in Hadoop's framing.
	snappyFrameMagic = "\xff\x06\x00\x00"
)

func newSnappyDecoder() (decoder, error) { return &blockReader{chunks: new(snappyChunks)}, nil }

func newSnappyEncoder() (encoder, error) {
	encode := func(dst, plain []byte) (int, error) { return len(snappy.Encode(dst, plain)), nil }
	return &blockWriter{chunkBytes: snappyChunkBytes, bound: snappy.MaxEncodedLen, encode: encode}, nil
}

type snappyChunks struct{ framed *snappy.Reader }

func (*snappyChunks) decode(buffer, chunk []byte, limit int) ([]byte, error) {
	size, err := snappy.DecodedLen(chunk)
	if err != nil {
		return nil, err
	}
	limit = min(limit, snappyMaxRatio*len(chunk))
	if size > limit {
		return nil, fmt.Errorf("a chunk claims to hold %d bytes where at most %d fit", size, limit)
	}
	return snappy.Decode(slices.Grow(buffer[:0], size)[:size], chunk)
}

func (c *snappyChunks) frames(magic []byte, rest source) io.Reader {
	if string(magic) != snappyFrameMagic {
		return nil
	}
	if c.framed == nil {
		c.framed = snappy.NewReader(nil)
	}
	c.framed.Reset(rejoin(magic, rest))
	return c.framed
}
