// Package sequencefile reads and writes Hadoop's SequenceFiles, version 6.
//
// Numbers are big-endian. A text is a vint size and that many bytes.
//
//	header: | "SEQ" 6 | key class (text) | value class (text) | compressed (1) | in blocks (1) |
//	        | codec class (text, if compressed) | n (4) | n × (text, text) | sync (16) |
//	marker: | ff ff ff ff | sync (16) |
//
// The body has one of three layouts. In the first two, a marker stands between records now and then.
//
//	NONE:   | key size + value size (4) | key size (4) | key | value | ...
//	RECORD: the same, but each value is a codec stream, and its stored size counts
//	BLOCK:  | marker | records (vint) | key sizes | keys | value sizes | values | ...
//
// Each of a block's four parts is a vint size and a codec stream. The sizes inside are vints.
//
// A marker and the records up to the next one belong to the split that holds the marker's first byte.
// Records before any marker belong to the split that holds the first byte after the header.
package sequencefile

import (
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/content"
	"github.com/howdah/howdah/internal/data/magic"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

const (
	version = magic.SequenceFileVersion

	markerEscape = "\xff\xff\xff\xff"
	markerSize   = len(markerEscape) + 16
	// syncInterval is how far apart Hadoop writes markers, and its smallest split.
	syncInterval = 102400

	writeBufferBytes = 256 << 10
	maxHeaderBytes   = 16 << 20
	// blockAllowance is how much a block may hold, uncompressed, beyond the limit on one record.
	blockAllowance = 128 << 20
)

// ReadMetadata returns the pairs in a file's header. A zero-byte file has none.
func ReadMetadata(ctx context.Context, fs formats.FileSystem, path string) (map[string]string, error) {
	file, err := fs.Stat(ctx, path)
	if err != nil || file.Size == 0 {
		return nil, err
	}
	var src content.Cursor
	defer func() { _ = src.Close() }() // It was only read.
	if err := src.Open(ctx, fs, formats.Split{Path: path, Length: file.Size, FileSize: file.Size}); err != nil {
		return nil, err
	}
	h, err := readHeader(&src)
	if err != nil {
		return nil, err
	}
	return h.metadata, nil
}

type header struct {
	keyClass, valueClass string
	compressed, inBlocks bool
	codecClass           string
	metadata             map[string]string
	marker               [markerSize]byte
}

// number reads size bytes, big-endian.
func number(src *content.Cursor, size int) (n uint32) {
	for _, b := range src.Take(size) {
		n = n<<8 | uint32(b)
	}
	return n
}

func readHeader(src *content.Cursor) (h header, err error) {
	head := src.Take(len(magic.SequenceFile) + 1)
	if !magic.IsSequenceFile(string(head)) {
		return h, src.Fail(0, "not a SequenceFile: it starts with %q", head)
	}
	if v := head[len(magic.SequenceFile)]; v != version {
		return h, src.Fail(0, "a SequenceFile of version %d: only version %d is supported", v, version)
	}
	text := func() string {
		at := src.Offset
		size := src.Varint(writable.VLong)
		if size < 0 || size > maxHeaderBytes-src.Offset {
			_ = src.Fail(at, "a header field claims %d bytes, and the limit on a header is %d MiB", size, maxHeaderBytes>>20)
		}
		return string(src.Take(int(size)))
	}
	h.keyClass, h.valueClass = text(), text()
	h.compressed, h.inBlocks = number(src, 1) != 0, number(src, 1) != 0
	if h.compressed {
		h.codecClass = text()
	}
	at := src.Offset
	pairs := int32(number(src, 4))
	if pairs < 0 {
		return h, src.Fail(at, "the header claims %d metadata pairs", pairs)
	}
	h.metadata = map[string]string{}
	for ; pairs > 0 && src.Err == nil; pairs-- {
		name := text()
		h.metadata[name] = text()
	}
	copy(h.marker[:], markerEscape)
	copy(h.marker[len(markerEscape):], src.Take(markerSize-len(markerEscape)))
	return h, src.Err
}

func (h *header) appendTo(dst []byte) []byte {
	dst = append(append(dst, magic.SequenceFile...), version)
	dst = writable.AppendText(writable.AppendText(dst, h.keyClass), h.valueClass)
	switch {
	case h.inBlocks:
		dst = writable.AppendText(append(dst, 1, 1), h.codecClass)
	case h.compressed:
		dst = writable.AppendText(append(dst, 1, 0), h.codecClass)
	default:
		dst = append(dst, 0, 0)
	}
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(h.metadata)))
	for _, name := range slices.Sorted(maps.Keys(h.metadata)) {
		dst = writable.AppendText(writable.AppendText(dst, name), h.metadata[name])
	}
	return append(dst, h.marker[len(markerEscape):]...)
}

// Java's AvroSequenceFile names a wrapper class in the header, and puts its schema in the metadata.
const avroKeyClass, avroValueClass = "org.apache.avro.mapred.AvroKey", "org.apache.avro.mapred.AvroValue"

var schemaNames = map[string]string{avroKeyClass: "avro.key.schema", avroValueClass: "avro.value.schema"}

func (h *header) encodings() (key, value serde.Encoding, err error) {
	if strings.HasPrefix(h.keyClass, "java.") || strings.HasPrefix(h.valueClass, "java.") {
		return key, value, fmt.Errorf("its keys are %q and its values %q, in Java's own serialization, which only Java can read: rewrite it with Writables or Avro", h.keyClass, h.valueClass)
	}
	if key, err = h.encoding(h.keyClass); err == nil {
		value, err = h.encoding(h.valueClass)
	}
	return key, value, err
}

func (h *header) encoding(class string) (serde.Encoding, error) {
	name, isAvro := schemaNames[class]
	switch {
	case class == "" || strings.ContainsFunc(class, func(r rune) bool { return r <= ' ' }):
		return serde.Encoding{}, fmt.Errorf("the header is damaged: %.100q is not a class name", class)
	case !isAvro && class != serde.AvroClass:
		return serde.Encoding{Class: class}, nil
	case !isAvro || h.metadata[name] == "":
		return serde.Encoding{}, fmt.Errorf("it holds %s, but its metadata has no schema for that: write it with AvroSequenceFileOutputFormat", class)
	}
	return serde.Encoding{Class: serde.AvroClass, Schema: h.metadata[name]}, nil
}

// declare returns the class to write for e, and stores its schema if it has one.
func (h *header) declare(e serde.Encoding, avroClass string) string {
	if e.Class != serde.AvroClass {
		return e.Class
	}
	h.metadata[schemaNames[avroClass]] = e.Schema
	return avroClass
}
