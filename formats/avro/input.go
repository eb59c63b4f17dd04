package avro

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync/atomic"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/content"
	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

// Input reads Avro container files. Where a datum goes depends on what the caller wants:
//
//	key and value, of a file of key/value pairs   the pair's key    the pair's value
//	the key alone                                 the datum         NullWritable
//	anything else                                 NullWritable      the datum
type Input struct{}

// Splits cuts a file as Hadoop does.
func (Input) Splits(ctx context.Context, in formats.Input, file formats.FileInfo) ([]formats.Split, error) {
	return content.Cut(ctx, in, file, 1)
}

// A block may hold minBlockLimit bytes, or the largest record after the largest sync interval.
const (
	minBlockLimit   = 256 << 20
	maxSyncInterval = 64 << 20
)

// Open reads the file's header.
func (Input) Open(ctx context.Context, in formats.Input, split formats.Split) (formats.RecordReader, error) {
	maxRecord, err := in.Settings.MaxRecordBytes()
	if err != nil {
		return nil, err
	}
	r := &reader{
		start: split.Start, end: content.EndOf(split),
		maxRecord: maxRecord, maxBlock: max(minBlockLimit, maxRecord+maxSyncInterval),
	}
	if err := r.readHeader(ctx, in, split); err != nil {
		_ = r.Close()
		return nil, err
	}
	return r, nil
}

// A half is the key or the value of the records. Its skipper is nil if it is a NullWritable.
type half struct {
	encoding serde.Encoding
	skipper  *datum.Skipper
}

func halfOf(n *schema.Node) half {
	return half{serde.Encoding{Class: serde.AvroClass, Schema: n.JSON()}, new(datum.Skippers).For(n)}
}

// A layout is what a file's schema says about its records. Key and value are set for pairs only.
type layout struct {
	text              string
	root              *schema.Node
	whole, key, value half
}

// lastLayout spares a job's many files of one schema all but one parse.
var lastLayout atomic.Pointer[layout]

func layoutOf(text string) (*layout, error) {
	if l := lastLayout.Load(); l != nil && l.text == text {
		return l, nil
	}
	root, err := schema.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("the header's schema: %w", err)
	}
	l := &layout{text: text, root: root, whole: halfOf(root)}
	if isPair(root) {
		l.key, l.value = halfOf(root.Fields[0].Type), halfOf(root.Fields[1].Type)
	}
	lastLayout.Store(l)
	return l, nil
}

type reader struct {
	src                 content.Cursor // Its Err, which may be io.EOF, ends the reading.
	start, end          int64
	maxRecord, maxBlock int

	calendar
	key, value  half
	emptyDatums bool
	marker      []byte
	decompress  decompressor
	started     bool

	// blockOffset is where the current block starts.
	blockOffset int64
	plain       []byte
	datums      datum.Reader
	// left counts the datums of the current block that are still to come.
	left int64
}

func (r *reader) readHeader(ctx context.Context, in formats.Input, split formats.Split) error {
	if err := r.src.Open(ctx, in.FS, split); err != nil || r.src.AtEnd() {
		return r.src.Err
	}
	h, err := readHeader(&r.src)
	if err != nil {
		return err
	}
	l, err := layoutOf(h.schema)
	if err == nil {
		r.decompress, err = newDecompressor(h.codec)
	}
	if err != nil {
		return r.damaged(err)
	}
	r.marker, r.emptyDatums, r.calendar = h.marker, l.root.Empty, h.calendar
	null := half{encoding: serde.Encoding{Class: writable.NullClass}}
	switch wants := in.Wants; {
	case l.root.Kind == schema.Null && r.src.AtEnd():
		// Output writes this when it had no record to learn a schema from. It suits every job.
	case wants.Key && wants.Value && isPair(l.root):
		r.key, r.value = l.key, l.value
	case wants.Key && !wants.Value:
		r.key, r.value = l.whole, null
	default:
		r.key, r.value = null, l.whole
	}
	return r.src.Err
}

// damaged records a fault in the current block, unless an earlier failure stands, and returns the first.
func (r *reader) damaged(err error) error {
	r.left = 0
	return r.src.Fail(r.blockOffset, "%w", err)
}

func (r *reader) Close() error {
	r.left = 0
	_ = r.src.Stop(fs.ErrClosed)
	return r.src.Close()
}

func (r *reader) Encodings() (key, value serde.Encoding) { return r.key.encoding, r.value.encoding }

func (r *reader) Offset() int64 { return r.blockOffset }

func (r *reader) NextKeyValue() (key, value []byte, err error) {
	for r.left == 0 {
		if err := r.nextBlock(); err != nil {
			return nil, nil, err
		}
	}
	if r.key.skipper != nil {
		key = r.key.skipper.Take(&r.datums)
	}
	if r.value.skipper != nil {
		value = r.value.skipper.Take(&r.datums)
	}
	r.left--
	if err := r.datums.Err(); err != nil {
		return nil, nil, r.damaged(err)
	} else if size := len(key) + len(value); size > r.maxRecord {
		return nil, nil, r.damaged(fmt.Errorf("a record of %d bytes is over howdah.record.max.bytes, which is %d", size, r.maxRecord))
	}
	r.datums.NextDatum()
	return key, value, nil
}

// NextDatums returns what is left of a block, unchecked, if its datums are the values and none can
// be too large. It leaves ends and errors to NextKeyValue.
func (r *reader) NextDatums(size int) (datums []byte, count int) {
	if r.key.skipper != nil || r.emptyDatums || r.left == 0 && r.nextBlock() != nil {
		return nil, 0
	}
	if datums = r.plain[r.datums.Offset():]; r.left == 0 || len(datums) > min(size, r.maxRecord) {
		return nil, 0
	}
	r.datums.SkipRest()
	count, r.left = int(r.left), 0
	return datums, count
}

// seekFirst moves to the split's first block. The search never starts within the metadata, which
// may hold the marker too.
func (r *reader) seekFirst() {
	if r.start == 0 || r.start <= r.src.Offset-syncSize {
		return
	}
	found := r.src.Find(r.marker, max(r.start, r.src.Offset), r.end)
	if !found {
		_ = r.src.Stop(io.EOF)
	}
	r.src.Take(syncSize)
}

// nextBlock loads a block, or returns io.EOF after the split's last.
func (r *reader) nextBlock() error {
	if r.datums.Finish() != nil {
		return r.damaged(errors.New("the block has more bytes than its datums take"))
	}
	if !r.started {
		r.started = true
		r.seekFirst()
	}
	if r.src.Offset-syncSize >= r.end || r.src.AtEnd() {
		return r.src.Stop(io.EOF)
	}
	r.blockOffset = r.src.Offset
	count, size := r.src.Varint(binary.Varint), r.src.Varint(binary.Varint)
	if size < 0 {
		return r.damaged(errors.New("a size is negative"))
	} else if size > int64(r.maxBlock) {
		return r.damaged(r.blockTooLarge())
	}
	stored, marked := bytes.CutSuffix(r.src.Take(int(size)+syncSize), r.marker)
	if !marked {
		return r.damaged(errors.New("the block does not end with the file's sync marker"))
	}
	var err error
	r.plain, err = r.decompress(r.plain[:0], stored, r.maxBlock)
	switch {
	case errors.Is(err, errTooLarge):
		return r.damaged(r.blockTooLarge())
	case err != nil:
		return r.damaged(err)
	case r.emptyDatums && count > datum.MaxEmpty:
		return r.damaged(fmt.Errorf("the block has more than the limit of %d datums that take no bytes", datum.MaxEmpty))
	case count < 0 || !r.emptyDatums && count > int64(len(r.plain)):
		return r.damaged(fmt.Errorf("the block claims %d datums in %d bytes", count, len(r.plain)))
	}
	r.datums.Reset(r.plain)
	r.left = count
	return nil
}

func (r *reader) blockTooLarge() error {
	return fmt.Errorf("the block is over the limit of %d bytes, which grows with howdah.record.max.bytes", r.maxBlock)
}
