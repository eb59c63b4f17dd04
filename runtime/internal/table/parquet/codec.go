package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/dsnet/compress/brotli"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/howdah/howdah/formats/codec"
)

const (
	// maxBlockRatio is the most by which LZ4 can shrink data. Snappy's is less.
	maxBlockRatio = 255
	// trustedSize is what any page may claim before it has been decompressed.
	trustedSize = 4 << 20
)

var errFalseSize = errors.New("it does not decompress to its stated size")

// zstdPages decodes into the room that it is given, and no further.
var zstdPages = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

func checkCodec(id int64) error {
	switch {
	case id == codecLZO:
		return errors.New("it is compressed with LZO, which is not supported: rewrite the file with another codec")
	case id < codecNone || id > codecLZ4Raw:
		return fmt.Errorf("its codec, number %d, is unknown", id)
	}
	return nil
}

// decompress appends the size bytes that stored holds. If that size is unlikely, memory is taken
// only as the data proves it.
func decompress(id int64, dst, stored []byte, size int) (out []byte, err error) {
	start, likely := len(dst), size <= max(trustedSize, maxBlockRatio*len(stored))
	if likely {
		// The spare bytes let streams find their end, and zstd copy in whole words.
		dst = slices.Grow(dst, size+64)
	}
	switch {
	case id == codecNone:
		out = append(dst, stored...)
	case id == codecBrotli:
		out, err = decompressBrotli(dst, stored, size)
	case id == codecGzip:
		out, err = decompressStream("gzip", dst, stored, size)
	case id == codecZstd && !likely:
		out, err = decompressStream("zstd", dst, stored, size)
	case id == codecZstd:
		out, err = decompressZstd(dst, stored)
	case !likely:
		return nil, errFalseSize
	default:
		out = dst[:start+size]
		err = decompressBlock(id, out[start:len(out):len(out)], stored)
	}
	if err == nil && len(out) != start+size {
		err = errFalseSize
	}
	return out, err
}

func decompressBrotli(dst, stored []byte, size int) ([]byte, error) {
	stream, err := brotli.NewReader(bytes.NewReader(stored), nil)
	if err != nil {
		return nil, err
	}
	out := bytes.NewBuffer(dst)
	_, err = out.ReadFrom(io.LimitReader(stream, int64(size)+1))
	return out.Bytes(), err
}

func decompressStream(name string, dst, stored []byte, size int) ([]byte, error) {
	c, err := codec.ByName(name)
	if err != nil {
		return nil, err
	}
	return c.Decompress(dst, stored, size)
}

func decompressZstd(dst, stored []byte) ([]byte, error) {
	decoder, err := zstdPages()
	if err != nil {
		return nil, err
	}
	return decoder.DecodeAll(stored, dst)
}

// decompressBlock fills dst exactly.
func decompressBlock(id int64, dst, stored []byte) error {
	if id == codecSnappy {
		if size, err := s2.DecodedLen(stored); err != nil || size != len(dst) {
			return errFalseSize
		}
		_, err := s2.Decode(dst, stored)
		return err
	}
	// Under the codec LZ4, Java writes Hadoop's framing, and others have written one raw block.
	if id == codecLZ4 && decompressHadoopLZ4(dst, stored) == nil {
		return nil
	}
	n, err := lz4.UncompressBlock(stored, dst)
	if err == nil && n != len(dst) {
		return errFalseSize
	}
	return err
}

func decompressHadoopLZ4(dst, stored []byte) error {
	for left := 0; len(stored) >= 4; {
		size := int(binary.BigEndian.Uint32(stored))
		if stored = stored[4:]; left == 0 {
			left = size
			continue
		}
		if size > len(stored) || left > len(dst) {
			return errFalseSize
		}
		n, err := lz4.UncompressBlock(stored[:size], dst[:left])
		if err != nil {
			return err
		}
		dst, stored, left = dst[n:], stored[size:], left-n
	}
	if len(dst)+len(stored) > 0 {
		return errFalseSize
	}
	return nil
}
