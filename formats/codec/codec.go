// Package codec reads and writes the streams of Hadoop's compression codecs.
//
// Gzip, bzip2 and zstd are their usual file formats, and deflate is zlib. Streams that were joined
// end to end are all read, and zero bytes are an empty stream.
//
// Snappy and LZ4 are raw blocks in Hadoop's own framing, with big-endian sizes and no checksum:
//
//	stream: | block | block | ...
//	block:  | plain size (4) | chunk | chunk | ...   until the chunks add up to the plain size
//	chunk:  | stored size (4) | a raw Snappy or LZ4 block |
//
// Framed Snappy and the frames of the lz4 program are recognised by their magic and read too.
package codec

import (
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
)

// A Codec is one of Hadoop's compression codecs. It is safe for concurrent use. Only this package
// implements it, so it may gain methods.
type Codec interface {
	// Name is the short name, such as "gzip".
	Name() string
	// Class is the Java class name, as settings and file headers hold it.
	Class() string
	// Suffix ends the name of a compressed text file, such as ".gz".
	Suffix() string
	// NewReader decompresses r, through a buffer unless r is an [io.ByteScanner]. A stream that
	// is cut short is an error other than io.EOF. Close does not close r.
	NewReader(r io.Reader) (io.ReadCloser, error)
	// NewWriter compresses to w. Close finishes the stream, and does not close w.
	NewWriter(w io.Writer) (io.WriteCloser, error)
	// Compress appends src to dst as one whole stream.
	Compress(dst, src []byte) ([]byte, error)
	// Decompress appends the content of the whole stream src to dst. More than limit bytes of
	// content are an error that matches [ErrTooLarge].
	Decompress(dst, src []byte, limit int) ([]byte, error)

	sealed()
}

func (*pooledCodec) sealed() {}

// ErrTooLarge reports content past the limit given to [Codec.Decompress].
var ErrTooLarge = errors.New("the decompressed data is too large")

const classPrefix = "org.apache.hadoop.io.compress."

var codecs = []*pooledCodec{
	{name: "gzip", class: "GzipCodec", suffix: ".gz", newDecoder: newGzipDecoder, newEncoder: newGzipEncoder},
	{name: "deflate", class: "DefaultCodec", suffix: ".deflate", newDecoder: newZlibDecoder, newEncoder: newZlibEncoder},
	{name: "bzip2", class: "BZip2Codec", suffix: ".bz2", newDecoder: newBzip2Decoder, newEncoder: newBzip2Encoder},
	{name: "snappy", class: "SnappyCodec", suffix: ".snappy", newDecoder: newSnappyDecoder, newEncoder: newSnappyEncoder, shortcut: appendSnappy},
	{name: "lz4", class: "Lz4Codec", suffix: ".lz4", newDecoder: newLZ4Decoder, newEncoder: newLZ4Encoder},
	{name: "zstd", class: "ZStandardCodec", suffix: ".zst", newDecoder: newZstdDecoder, newEncoder: newZstdEncoder},
}

// unsupported names the compression of files that would otherwise be misread as plain text.
var unsupported = map[string]string{
	".lzo": "LZO", ".lzo_deflate": "LZO", ".xz": "xz", ".lzma": "LZMA", ".zip": "ZIP", ".7z": "7-Zip",
}

func supported() string {
	names := make([]string, len(codecs))
	for i, c := range codecs {
		names[i] = c.name
	}
	return strings.Join(names, ", ")
}

// ByName finds a codec by its name, its suffix without the dot, or its Java class, with or without
// the package and the word Codec. Case does not matter.
func ByName(nameOrClass string) (Codec, error) {
	name := shortName(nameOrClass)
	for _, c := range codecs {
		if name == c.name || name == shortName(c.class) || name == c.suffix[1:] {
			return c, nil
		}
	}
	return nil, fmt.Errorf("the codec %q is not supported: want one of %s", nameOrClass, supported())
}

func shortName(class string) string {
	return strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(class)), classPrefix), "codec")
}

// BySuffix finds the codec that a file's name calls for, or nil if there is none. The suffix of a
// well-known compression that is not supported, such as LZO, is an error.
func BySuffix(file string) (Codec, error) {
	suffix := strings.ToLower(path.Ext(file))
	for _, c := range codecs {
		if suffix == c.suffix {
			return c, nil
		}
	}
	if name, ok := unsupported[suffix]; ok {
		return nil, fmt.Errorf("%s is compressed with %s, which is not supported: want one of %s", file, name, supported())
	}
	return nil, nil
}

// ForOutput returns the codec that mapreduce.output.fileoutputformat.compress.codec names, deflate
// by default, or nil unless mapreduce.output.fileoutputformat.compress is true.
func ForOutput(settings formats.Settings) (Codec, error) {
	if on, err := setting.CompressOutput.Get(settings); err != nil || !on {
		return nil, err
	}
	c, err := ByName(setting.OutputCodec.Get(settings))
	if err != nil {
		return nil, fmt.Errorf("setting %s: %w", setting.OutputCodec, err)
	}
	return c, nil
}
