package parquet

import (
	"fmt"
	"strings"

	"github.com/klauspost/compress/s2"
	"github.com/pierrec/lz4/v4"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/formats/codec"
	"github.com/howdah/howdah/internal/config/setting"
)

type compressor struct {
	codec int
	// compress may use the memory of dst, which is empty.
	compress func(dst, plain []byte) ([]byte, error)
}

// chooseCompressor ignores a cluster's mapreduce.output.fileoutputformat.compress of false, which
// is meant for text.
func chooseCompressor(settings formats.Settings) (compressor, error) {
	name := setting.ParquetCodec.Get(settings)
	if on, err := setting.CompressOutput.Get(settings); err != nil {
		return compressor{}, err
	} else if on && !setting.ParquetCodec.IsSet(settings) {
		name = setting.OutputCodec.Or(name).Get(settings)
	}
	if c, err := codec.ByName(name); err == nil {
		name = c.Name()
	}
	switch strings.ToLower(name) {
	case "none", "uncompressed":
		return compressor{codecNone, func(dst, plain []byte) ([]byte, error) { return append(dst, plain...), nil }}, nil
	case "snappy":
		return compressor{codecSnappy, func(dst, plain []byte) ([]byte, error) { return s2.EncodeSnappy(dst, plain), nil }}, nil
	case "lz4", "lz4_raw":
		return compressor{codecLZ4Raw, func(dst, plain []byte) ([]byte, error) {
			n, err := lz4.CompressBlock(plain, extend(&dst, lz4.CompressBlockBound(len(plain))), nil)
			return dst[:n], err
		}}, nil
	case "gzip", "deflate":
		return streamCompressor(codecGzip, "gzip")
	case "zstd":
		return streamCompressor(codecZstd, "zstd")
	}
	return compressor{}, fmt.Errorf("a Parquet file cannot be compressed with %q: want snappy, zstd, gzip, lz4 or none", name)
}

func streamCompressor(id int, name string) (compressor, error) {
	c, err := codec.ByName(name)
	if err != nil {
		return compressor{}, err
	}
	return compressor{id, c.Compress}, nil
}
