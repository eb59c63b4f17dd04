package avro

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/internal/data/magic"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

// Output writes Avro container files. If the key or the value is a NullWritable, the other is the
// datum. Otherwise the datums are key/value pairs, as from Java's AvroKeyValueOutputFormat. The
// standard Writables become Avro's primitive types.
type Output struct{}

type outputSettings struct {
	codec                      string
	deflateLevel, syncInterval int64
}

func readOutputSettings(settings formats.Settings) (outputSettings, error) {
	read := setting.NewReader(settings)
	name, err := outputCodec(settings)
	read.Note(err)
	return outputSettings{name, setting.AvroDeflateLevel.From(read), setting.AvroBlock.From(read)}, read.Err()
}

// Layout checks the settings. Files end in ".avro", whatever their codec.
func (Output) Layout(settings formats.Settings) (formats.Layout, error) {
	_, err := readOutputSettings(settings)
	return formats.Layout{Extension: ".avro"}, err
}

// Create writes a file's header. If an encoding is empty, as when there was no generic record to
// take a schema from, the file can hold no records and its schema is "null".
func (Output) Create(w io.Writer, out formats.Output) (formats.RecordWriter, error) {
	settings, err := readOutputSettings(out.Settings)
	if err != nil {
		return nil, err
	}
	file := &writer{w: w, syncInterval: int(settings.syncInterval)}
	root, err := file.chooseSchema(out.Key, out.Value)
	if err != nil {
		return nil, err
	}
	if file.compress, err = newCompressor(settings.codec, int(settings.deflateLevel)); err != nil {
		return nil, err
	}
	rand.Read(file.marker[:])
	header := datum.AppendLong([]byte(magic.Avro), 2)
	for _, text := range []string{schemaKey, root.JSON(), codecKey, settings.codec} {
		header = datum.AppendBytes(header, text)
	}
	if _, err := w.Write(append(append(header, 0), file.marker[:]...)); err != nil {
		return nil, err
	}
	return file, nil
}

type writer struct {
	w            io.Writer
	key, value   converter
	compress     compressor
	marker       [syncSize]byte
	syncInterval int

	count                 int64
	plain, stored, framed []byte
}

func (w *writer) chooseSchema(key, value serde.Encoding) (root *schema.Node, err error) {
	if key == (serde.Encoding{}) || value == (serde.Encoding{}) {
		return primitive(schema.Null), nil
	}
	if w.key, err = newConverter(key); err != nil {
		return nil, fmt.Errorf("the output key: %w", err)
	}
	if w.value, err = newConverter(value); err != nil {
		return nil, fmt.Errorf("the output value: %w", err)
	}
	switch {
	case value.Class == writable.NullClass:
		return w.key.node, nil
	case key.Class == writable.NullClass:
		return w.value.node, nil
	}
	root = pairOf(w.key.node, w.value.node)
	if err := schema.CheckNames(root); err != nil {
		return nil, fmt.Errorf("the output key and value cannot share a file: %w", err)
	}
	return root, nil
}

// Write needs no case for a NullWritable, which takes no bytes, nor for a pair, which is its two
// halves end to end.
func (w *writer) Write(key, value []byte) error {
	if w.key.node == nil {
		return errors.New("the Avro file was created without a schema, so it can hold no records")
	}
	plain, err := w.key.appendDatum(w.plain, key)
	if err == nil {
		plain, err = w.value.appendDatum(plain, value)
	}
	if err != nil {
		return err
	}
	w.plain = plain
	w.count++
	if len(w.plain) < w.syncInterval && w.count < datum.MaxEmpty {
		return nil
	}
	return w.flush()
}

func (w *writer) flush() error {
	if w.count == 0 {
		return nil
	}
	var err error
	if w.stored, err = w.compress(w.stored[:0], w.plain); err != nil {
		return err
	}
	w.framed = append(datum.AppendBytes(datum.AppendLong(w.framed[:0], w.count), w.stored), w.marker[:]...)
	w.plain, w.count = w.plain[:0], 0
	_, err = w.w.Write(w.framed)
	return err
}

func (w *writer) Close() error { return w.flush() }
