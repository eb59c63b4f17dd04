package avro

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/s2"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/formats/codec"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/snappy"
)

// A decompressor returns the content of src, in dst if it needs a buffer. Content of more than
// limit bytes is errTooLarge. A compressor does the reverse. Both may keep state between calls.
type (
	decompressor func(dst, src []byte, limit int) ([]byte, error)
	compressor   func(dst, src []byte) ([]byte, error)
)

var errTooLarge = codec.ErrTooLarge

const codecNames = "null, deflate, snappy, bzip2, xz or zstandard"

// hadoopCodecs are the codecs whose blocks are the same streams as Hadoop's.
var hadoopCodecs = map[string]string{"bzip2": "bzip2", "zstandard": "zstd"}

func newDecompressor(name string) (decompressor, error) {
	switch name {
	case "null":
		return func(_, src []byte, _ int) ([]byte, error) { return src, nil }, nil
	case "snappy":
		return decompressSnappy, nil
	case "xz":
		return decompressXZ, nil
	case "deflate":
		var stored bytes.Reader
		inflater := flate.NewReader(&stored)
		return func(dst, src []byte, limit int) ([]byte, error) {
			stored.Reset(src)
			if err := inflater.(flate.Resetter).Reset(&stored, nil); err != nil {
				return nil, err
			}
			return readAll(dst, inflater, limit, name)
		}, nil
	case "bzip2", "zstandard":
		c, err := codec.ByName(hadoopCodecs[name])
		if err != nil {
			return nil, err
		}
		return c.Decompress, nil
	default:
		return nil, fmt.Errorf("the codec %.40q is not supported: want %s", name, codecNames)
	}
}

func readAll(dst []byte, r io.Reader, limit int, name string) ([]byte, error) {
	content := bytes.NewBuffer(dst)
	if _, err := content.ReadFrom(io.LimitReader(r, int64(limit)+1)); err != nil {
		return nil, fmt.Errorf("damaged %s data: %w", name, err)
	}
	if content.Len() > limit {
		return nil, errTooLarge
	}
	return content.Bytes(), nil
}

// Avro's snappy is one raw block, then the CRC-32 of its content.
func decompressSnappy(dst, src []byte, limit int) ([]byte, error) {
	block := src[:max(0, len(src)-crc32.Size)]
	size, err := snappy.DecodedLen(block)
	if err != nil || size > snappy.MaxRatio*len(block) {
		return nil, errors.New("damaged snappy data: the size that it claims is impossible")
	}
	if size > limit {
		return nil, errTooLarge
	}
	dst = slices.Grow(dst, size)[:size]
	if err := snappy.Decode(dst, block); err != nil {
		return nil, fmt.Errorf("damaged snappy data: %w", err)
	}
	if crc32.ChecksumIEEE(dst) != binary.BigEndian.Uint32(src[len(block):]) {
		return nil, errors.New("damaged snappy data: its checksum does not match")
	}
	return dst, nil
}

func compressSnappy(dst, src []byte) ([]byte, error) {
	size := s2.MaxEncodedLen(len(src))
	block := s2.EncodeSnappy(slices.Grow(dst, size+crc32.Size)[:size], src)
	return binary.BigEndian.AppendUint32(block, crc32.ChecksumIEEE(src)), nil
}

// maxXZDictionary is that of xz's highest level.
const maxXZDictionary = 64 << 20

func decompressXZ(dst, src []byte, limit int) ([]byte, error) {
	if xzDictionaryBytes(src) > maxXZDictionary {
		return nil, fmt.Errorf("the xz data wants a dictionary over the limit of %d bytes", maxXZDictionary)
	}
	r, err := xz.ReaderConfig{DictCap: lzma.MinDictCap}.NewReader(bytes.NewReader(src))
	if err != nil {
		return nil, fmt.Errorf("damaged xz data: %w", err)
	}
	return readAll(dst, r, limit, "xz")
}

// xzDictionaryBytes looks ahead of the library, which allocates whatever a block's header asks
// for. Those headers are aligned to four bytes, and known by their checksums:
//
//	| size/4 - 1 | flags | up to two sizes | 0x21 | 1 | dictionary | padding | CRC-32 |
func xzDictionaryBytes(src []byte) (total int64) {
	for ; len(src) >= 12; src = src[4:] {
		end := 4 * int(src[0])
		if src[1]&0x3f != 0 || end < 8 || end+crc32.Size > len(src) ||
			crc32.ChecksumIEEE(src[:end]) != binary.LittleEndian.Uint32(src[end:]) {
			continue
		}
		rest := src[2:end]
		for _, present := range []byte{0x40, 0x80} {
			if _, size := binary.Uvarint(rest); src[1]&present != 0 && size > 0 {
				rest = rest[size:]
			}
		}
		// The library refuses any other filter, and a size that it cannot decode.
		if at := bytes.IndexByte(rest, 1); at >= 0 && at+1 < len(rest) {
			size, _ := lzma.DecodeDictCap(rest[at+1])
			total += size
		}
	}
	return total
}

func compressXZ(dst, src []byte) ([]byte, error) {
	stored := bytes.NewBuffer(dst)
	w, err := xz.WriterConfig{DictCap: min(max(len(src), lzma.MinDictCap), 8<<20)}.NewWriter(stored)
	if err == nil {
		err = writeAndClose(w, src)
	}
	return stored.Bytes(), err
}

func writeAndClose(w io.WriteCloser, content []byte) error {
	if _, err := w.Write(content); err != nil {
		return err
	}
	return w.Close()
}

func newCompressor(name string, deflateLevel int) (compressor, error) {
	switch name {
	case "null":
		return func(dst, src []byte) ([]byte, error) { return append(dst, src...), nil }, nil
	case "snappy":
		return compressSnappy, nil
	case "xz":
		return compressXZ, nil
	case "deflate":
		deflater, err := flate.NewWriter(nil, deflateLevel)
		return func(dst, src []byte) ([]byte, error) {
			stored := bytes.NewBuffer(dst)
			deflater.Reset(stored)
			err := writeAndClose(deflater, src)
			return stored.Bytes(), err
		}, err
	default:
		c, err := codec.ByName(hadoopCodecs[name])
		if err != nil {
			return nil, err
		}
		return c.Compress, nil
	}
}

// avroNames maps the names of Avro's and Hadoop's codecs to Avro's. As in Java, gzip means deflate.
var avroNames = map[string]string{
	"null": "null", "deflate": "deflate", "gzip": "deflate", "snappy": "snappy", "bzip2": "bzip2",
	"xz": "xz", "zstandard": "zstandard", "zstd": "zstandard",
}

// outputCodec returns Avro's name for the codec that the settings ask for.
func outputCodec(settings formats.Settings) (string, error) {
	key := setting.AvroCodec
	if !key.IsSet(settings) {
		if on, err := setting.CompressOutput.Get(settings); err != nil || !on {
			return "null", err
		}
		key = setting.OutputCodec
	}
	given := key.Get(settings)
	name := strings.ToLower(given)
	if c, err := codec.ByName(given); err == nil {
		name = c.Name()
	}
	if avroNames[name] == "" {
		return "", fmt.Errorf("setting %s: Avro files cannot use the codec %q: want %s", key, given, codecNames)
	}
	return avroNames[name], nil
}
