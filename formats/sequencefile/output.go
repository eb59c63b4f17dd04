package sequencefile

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/formats/codec"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

// Output writes SequenceFiles. Beside those of [codec.ForOutput], its settings are:
//
//	mapreduce.output.fileoutputformat.compress.type   NONE, RECORD (the default) or BLOCK
//	io.seqfile.compress.blocksize                     bytes in a block before compression (1000000)
//	howdah.sequencefile.metadata.NAME                 the value of the metadata pair NAME
//
// Avro keys and values are written as Java's AvroSequenceFile writes them.
type Output struct{}

// unknown stands in for both encodings of a file that has no records to learn them from, since Java
// needs some class. Input reports such a file as it does one of zero bytes.
var unknown = serde.Encoding{Class: writable.NullClass}

type options struct {
	codec      codec.Codec // nil for NONE
	blockBytes int         // 0 unless BLOCK
	maxRecord  int
}

func readOptions(settings formats.Settings) (o options, err error) {
	if o.maxRecord, err = settings.MaxRecordBytes(); err != nil {
		return o, err
	}
	if o.codec, err = codec.ForOutput(settings); err != nil || o.codec == nil {
		return o, err
	}
	read := setting.NewReader(settings)
	switch setting.CompressionType.From(read) {
	case "NONE":
		o.codec = nil
	case "BLOCK":
		o.blockBytes = int(setting.SequenceFileBlock.From(read))
	}
	return o, read.Err()
}

// Layout implements [formats.OutputFormat]. As in Hadoop, the files have no extension.
func (Output) Layout(settings formats.Settings) (formats.Layout, error) {
	_, err := readOptions(settings)
	return formats.Layout{}, err
}

// Create implements [formats.OutputFormat]. With an empty encoding, the file can hold no records.
func (Output) Create(w io.Writer, out formats.Output) (formats.RecordWriter, error) {
	o, err := readOptions(out.Settings)
	if err != nil {
		return nil, err
	}
	h := header{compressed: o.codec != nil, inBlocks: o.blockBytes > 0, metadata: map[string]string{}}
	if h.compressed {
		h.codecClass = o.codec.Class()
	}
	for key, value := range out.Settings {
		if name, ok := strings.CutPrefix(key, setting.SequenceFileMetadata.Key); ok {
			h.metadata[name] = value
		}
	}
	untyped := out.Key.Class == "" || out.Value.Class == ""
	if untyped {
		out.Key, out.Value = unknown, unknown
	}
	h.keyClass, h.valueClass = h.declare(out.Key, avroKeyClass), h.declare(out.Value, avroValueClass)
	if _, _, err := h.encodings(); err != nil {
		return nil, fmt.Errorf("cannot write a SequenceFile of %s and %s: %w", out.Key, out.Value, err)
	}
	_, _ = rand.Read(h.marker[copy(h.marker[:], markerEscape):]) // It never fails.
	head := h.appendTo(nil)
	if len(head) > maxHeaderBytes {
		return nil, fmt.Errorf("a SequenceFile's header of %d bytes is over the limit of %d MiB", len(head), maxHeaderBytes>>20)
	}
	if _, err := w.Write(head); err != nil {
		return nil, err
	}
	switch {
	case untyped:
		return untypedWriter{}, nil
	case h.inBlocks:
		return &blockWriter{w: w, options: o, marker: h.marker[:], filling: newPendingBlock()}, nil
	default:
		return &recordWriter{w: w, options: o, marker: h.marker[:], sinceMarker: len(head)}, nil
	}
}

func (o *options) tooLarge(size int) error {
	return fmt.Errorf("a record of %d bytes is over the limit of %d (howdah.record.max.bytes)", size, o.maxRecord)
}

type untypedWriter struct{}

func (untypedWriter) Write(_, _ []byte) error {
	return errors.New("a SequenceFile needs the classes of its keys and values before its first record")
}

func (untypedWriter) Close() error { return nil }

// A recordWriter writes NONE and RECORD.
type recordWriter struct {
	options
	w           io.Writer
	marker      []byte
	sinceMarker int
	buffer      []byte
	err         error
}

func (w *recordWriter) Write(key, value []byte) error {
	if w.err != nil {
		return w.err
	}
	if size := len(key) + len(value); size > w.maxRecord {
		return w.tooLarge(size)
	}
	if w.sinceMarker >= syncInterval {
		w.buffer, w.sinceMarker = append(w.buffer, w.marker...), 0
	}
	start := len(w.buffer)
	w.buffer = append(binary.BigEndian.AppendUint64(w.buffer, uint64(len(key))), key...)
	if w.codec == nil {
		w.buffer = append(w.buffer, value...)
	} else if w.buffer, w.err = w.codec.Compress(w.buffer, value); w.err != nil {
		return w.err
	}
	size := len(w.buffer) - start
	binary.BigEndian.PutUint32(w.buffer[start:], uint32(size-8))
	w.sinceMarker += size
	if len(w.buffer) >= writeBufferBytes {
		return w.flush()
	}
	return nil
}

func (w *recordWriter) flush() error {
	if w.err == nil && len(w.buffer) > 0 {
		_, w.err = w.w.Write(w.buffer)
		w.buffer = w.buffer[:0]
	}
	return w.err
}

func (w *recordWriter) Close() error { return w.flush() }
