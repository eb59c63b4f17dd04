package orc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/anchore/go-lzo"
	"github.com/dsnet/compress/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// The kinds of compression, as a postscript numbers them.
const (
	uncompressed = iota
	zlibCompression
	snappyCompression
	lzoCompression
	lz4Compression
	zstdCompression
	brotliCompression
)

// A decompressor puts a chunk's bytes at the start of dst, and returns their number. If they do not
// fit, it fails or returns at least the length of dst.
type decompressor func(dst, chunk []byte) (int, error)

var errLargeChunk = errors.New("it is larger than the postscript allows")

var sharedZstd = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

func newDecompressor(kind uint64) (decompressor, error) {
	switch kind {
	case zlibCompression:
		return newInflater(), nil
	case snappyCompression:
		return decodeSnappy, nil
	case lzoCompression:
		return func(dst, chunk []byte) (int, error) { return lzo.Decompress(chunk, dst) }, nil
	case lz4Compression:
		return func(dst, chunk []byte) (int, error) { return lz4.UncompressBlock(chunk, dst) }, nil
	case zstdCompression:
		decoder, err := sharedZstd()
		return func(dst, chunk []byte) (int, error) {
			plain, err := decoder.DecodeAll(chunk, dst[:0:len(dst)])
			return into(dst, plain), err
		}, err
	case brotliCompression:
		return decodeBrotli, nil
	}
	return nil, fmt.Errorf("the ORC file has the unknown compression %d", kind)
}

// into makes sure that dst starts with plain, which a library may have put elsewhere.
func into(dst, plain []byte) int {
	if len(plain) > 0 && &plain[0] != &dst[0] {
		copy(dst, plain)
	}
	return len(plain)
}

func decodeSnappy(dst, chunk []byte) (int, error) {
	if size, err := s2.DecodedLen(chunk); err == nil && size > len(dst) {
		return 0, errLargeChunk
	}
	plain, err := s2.Decode(dst, chunk)
	return len(plain), err
}

// ORC's zlib is raw deflate.
func newInflater() decompressor {
	var stored bytes.Reader
	inflater := flate.NewReader(&stored)
	return func(dst, chunk []byte) (int, error) {
		stored.Reset(chunk)
		if err := inflater.(flate.Resetter).Reset(&stored, nil); err != nil {
			return 0, err
		}
		return readUpTo(dst, inflater)
	}
}

func decodeBrotli(dst, chunk []byte) (int, error) {
	r, err := brotli.NewReader(bytes.NewReader(chunk), nil)
	if err != nil {
		return 0, err
	}
	return readUpTo(dst, r)
}

// readUpTo, unlike io.ReadFull, tells a stream that has ended from one that is cut.
func readUpTo(dst []byte, r io.Reader) (size int, err error) {
	for err == nil && size < len(dst) {
		var n int
		n, err = r.Read(dst[size:])
		size += n
	}
	if errors.Is(err, io.EOF) {
		return size, nil
	}
	return size, err
}
