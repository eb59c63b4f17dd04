package sequencefile

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/formats/codec"
	"github.com/howdah/howdah/internal/content"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

// Input reads SequenceFiles. A record may hold howdah.record.max.bytes, and a block 128 MiB more.
//
// The format has no trailer, so a file that was cut exactly between records or blocks looks whole.
type Input struct{}

// Splits implements [formats.InputFormat]. As in Hadoop, the split size is at least 102400 bytes.
func (Input) Splits(ctx context.Context, in formats.Input, file formats.FileInfo) ([]formats.Split, error) {
	return content.Cut(ctx, in, file, syncInterval)
}

// Open implements [formats.InputFormat].
func (Input) Open(ctx context.Context, in formats.Input, split formats.Split) (formats.RecordReader, error) {
	limit, err := in.Settings.MaxRecordBytes()
	if err != nil {
		return nil, err
	}
	r := &reader{start: split.Start, end: content.EndOf(split), maxRecord: limit}
	if err := r.readHeader(ctx, in.FS, split); err != nil {
		_ = r.Close()
		return nil, err
	}
	return r, nil
}

type reader struct {
	src        content.Cursor // Its Err, which may be io.EOF, ends the reading.
	start, end int64
	maxRecord  int

	header     header
	key, value serde.Encoding
	codec      codec.Codec // nil unless the file is compressed

	started bool
	offset  int64
	plain   []byte // the decompressed value or block
	block   block
}

// A block holds the records that are left of the current one.
type block struct {
	records      int64
	keys, values column
}

type column struct{ sizes, data []byte }

func (r *reader) readHeader(ctx context.Context, files formats.FileSystem, split formats.Split) (err error) {
	if err := r.src.Open(ctx, files, split); err != nil || r.src.AtEnd() {
		return r.src.Err
	}
	if r.header, err = readHeader(&r.src); err != nil {
		return err
	}
	r.key, r.value, err = r.header.encodings()
	if err == nil && r.header.compressed {
		r.codec, err = codec.ByName(r.header.codecClass)
	}
	switch {
	case err != nil:
		return r.src.Fail(0, "%w", err)
	case r.header.inBlocks && !r.header.compressed:
		return r.src.Fail(0, "the header is damaged: it has blocks but no codec")
	case r.key == unknown && r.value == unknown && r.src.AtEnd():
		r.key, r.value = serde.Encoding{}, serde.Encoding{}
	}
	return nil
}

func (r *reader) Encodings() (key, value serde.Encoding) { return r.key, r.value }

func (r *reader) Offset() int64 { return r.offset }

func (r *reader) Close() error {
	r.block.records = 0
	_ = r.src.Stop(fs.ErrClosed)
	return r.src.Close()
}

func (r *reader) NextKeyValue() (key, value []byte, err error) {
	if !r.started {
		r.started = true
		r.seekFirst()
	}
	if r.header.inBlocks {
		return r.nextInBlock()
	}
	return r.nextRecord()
}

func (r *reader) seekFirst() {
	owned := r.src.Offset < r.end
	if r.start > r.src.Offset {
		owned = r.src.Find(r.header.marker[:], r.start, r.end)
	}
	if !owned {
		_ = r.src.Stop(io.EOF)
	}
}

// passMarker reads a marker, and ends the split if it belongs to a later one. Checking that marker
// too matters: the later split would search past a damaged one and so drop its records.
func (r *reader) passMarker() error {
	at := r.src.Offset
	if !bytes.Equal(r.src.Take(markerSize), r.header.marker[:]) {
		return r.src.Fail(at, "the file is damaged: the sync marker here does not match the header's")
	}
	if at >= r.end {
		return r.src.Stop(io.EOF)
	}
	return nil
}

func (r *reader) nextRecord() (key, value []byte, err error) {
	const prefixSize = 8
	src := &r.src
	for {
		if len(src.Unread) < prefixSize {
			if src.AtEnd() {
				return nil, nil, src.Stop(io.EOF)
			}
			if err := src.Fill(prefixSize); err != nil {
				return nil, nil, err
			}
		}
		if string(src.Unread[:len(markerEscape)]) != markerEscape {
			break
		}
		if err := r.passMarker(); err != nil {
			return nil, nil, err
		}
	}
	r.offset = src.Offset
	size, keySize := int(int32(binary.BigEndian.Uint32(src.Unread))), int(int32(binary.BigEndian.Uint32(src.Unread[4:])))
	if keySize < 0 || keySize > size {
		return nil, nil, src.Fail(r.offset, "the file is damaged: a record of %d bytes claims a key of %d", size, keySize)
	}
	if size > r.maxRecord && (r.codec == nil || keySize > r.maxRecord || size > storedLimit(r.maxRecord)) {
		return nil, nil, r.recordTooLarge()
	}
	record := src.Take(prefixSize + size)
	if record == nil {
		return nil, nil, src.Err
	}
	key, value = record[prefixSize:prefixSize+keySize:prefixSize+keySize], record[prefixSize+keySize:]
	if r.codec == nil {
		return key, value, nil
	}
	r.plain, err = r.codec.Decompress(r.plain[:0], value, r.maxRecord-keySize)
	switch {
	case errors.Is(err, codec.ErrTooLarge):
		return nil, nil, r.recordTooLarge()
	case err != nil:
		return nil, nil, src.Fail(r.offset, "%w", err)
	}
	return key, r.plain, nil
}

// storedLimit allows for data that grows when it is compressed.
func storedLimit(plainBytes int) int { return plainBytes + plainBytes/4 + 1024 }

func (r *reader) recordTooLarge() error {
	return r.src.Fail(r.offset, "a record is damaged, or over the limit of %d bytes (howdah.record.max.bytes)", r.maxRecord)
}

func (r *reader) nextInBlock() (key, value []byte, err error) {
	b := &r.block
	for b.records == 0 {
		if err := r.readBlock(); err != nil {
			return nil, nil, err
		}
	}
	b.records--
	key, hasKey := b.keys.next()
	value, hasValue := b.values.next()
	if !hasKey || !hasValue {
		b.records = 0
		return nil, nil, r.blockDisagrees()
	}
	if len(key)+len(value) > r.maxRecord {
		b.records = 0
		return nil, nil, r.recordTooLarge()
	}
	return key, value, nil
}

func (c *column) next() (item []byte, ok bool) {
	size, width := writable.VLong(c.sizes)
	if width == 0 || uint64(size) > uint64(len(c.data)) {
		return nil, false
	}
	item, c.sizes, c.data = c.data[:size:size], c.sizes[width:], c.data[size:]
	return item, true
}

func (r *reader) blockDisagrees() error {
	return r.src.Fail(r.offset, "the block is damaged: its count, sizes and data disagree")
}

func (r *reader) readBlock() error {
	src, b := &r.src, &r.block
	if b.size() > 0 {
		return r.blockDisagrees()
	}
	if src.AtEnd() {
		return src.Stop(io.EOF)
	}
	at := src.Offset
	if err := r.passMarker(); err != nil {
		return err
	}
	r.offset = at
	records := src.Varint(writable.VLong)
	var ends [4]int
	r.plain = r.plain[:0]
	for i := range ends {
		if err := r.readPart(); err != nil {
			return err
		}
		ends[i] = len(r.plain)
	}
	if records < 0 {
		return r.blockDisagrees()
	}
	*b = block{
		records: records,
		keys:    column{sizes: r.plain[:ends[0]], data: r.plain[ends[0]:ends[1]]},
		values:  column{sizes: r.plain[ends[1]:ends[2]], data: r.plain[ends[2]:]},
	}
	return nil
}

// readPart appends one of a block's four parts to r.plain.
func (r *reader) readPart() error {
	limit := r.maxRecord + blockAllowance
	err := codec.ErrTooLarge
	if size := r.src.Varint(writable.VLong); uint64(size) <= uint64(storedLimit(limit)) {
		stored := r.src.Take(int(size))
		if r.src.Err != nil {
			return r.src.Err
		}
		r.plain, err = r.codec.Decompress(r.plain, stored, limit-len(r.plain))
	}
	switch {
	case errors.Is(err, codec.ErrTooLarge):
		return r.src.Fail(r.offset, "a block is damaged, or over the limit of %d bytes (howdah.record.max.bytes and %d MiB more)", limit, blockAllowance>>20)
	case err != nil:
		return r.src.Fail(r.offset, "%w", err)
	}
	return nil
}
