package avro

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/howdah/howdah/formats"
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
	return formats.Cut(ctx, in, file, 1)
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
		source: source{path: split.Path, size: split.FileSize},
		ctx:    ctx, fs: in.FS, start: split.Start, end: split.Start + split.Length,
		maxRecord: maxRecord, maxBlock: max(minBlockLimit, maxRecord+maxSyncInterval),
	}
	if split.FileSize == 0 {
		r.err = io.EOF
		return r, nil
	}
	if r.readHeader(in.Wants); r.err != nil {
		_ = r.Close()
		return nil, r.err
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
	source
	ctx                 context.Context
	fs                  formats.FileSystem
	start, end          int64
	maxRecord, maxBlock int

	key, value  half
	emptyDatums bool
	marker      []byte
	decompress  decompressor
	positioned  bool

	stored, plain, trailer []byte
	datums                 datum.Reader
	// left counts the datums of the current block that are still to come.
	left int64
}

func (r *reader) readHeader(wants formats.Wants) {
	r.open(r.ctx, r.fs, 0)
	h := r.header()
	if r.err != nil {
		return
	}
	l, err := layoutOf(h.schema)
	if err == nil {
		r.decompress, err = newDecompressor(h.codec)
	}
	if err != nil {
		r.damaged(err)
		return
	}
	r.marker, r.emptyDatums = h.marker, l.root.Empty
	null := half{encoding: serde.Encoding{Class: writable.NullClass}}
	switch {
	case l.root.Kind == schema.Null && r.offset == r.size:
		// Output writes this when it had no record to learn a schema from. It suits every job.
	case wants.Key && wants.Value && isPair(l.root):
		r.key, r.value = l.key, l.value
	case wants.Key && !wants.Value:
		r.key, r.value = l.whole, null
	default:
		r.key, r.value = null, l.whole
	}
}

func (r *reader) Encodings() (key, value serde.Encoding) { return r.key.encoding, r.value.encoding }

func (r *reader) Offset() int64 { return r.place }

func (r *reader) NextKeyValue() (key, value []byte, err error) {
	for r.left == 0 && r.err == nil {
		r.nextBlock()
	}
	if r.err != nil {
		return nil, nil, r.err
	}
	if r.key.skipper != nil {
		key = r.key.skipper.Take(&r.datums)
	}
	if r.value.skipper != nil {
		value = r.value.skipper.Take(&r.datums)
	}
	r.left--
	if err := r.datums.Err(); err != nil {
		r.damaged(err)
	} else if size := len(key) + len(value); size > r.maxRecord {
		r.damaged(fmt.Errorf("a record of %d bytes is over howdah.record.max.bytes, which is %d", size, r.maxRecord))
	}
	if r.err != nil {
		return nil, nil, r.err
	}
	r.datums.NextDatum()
	return key, value, nil
}

// position moves to the split's first block, and reports whether it has one. The search never
// starts within the metadata, which may hold the marker too.
func (r *reader) position() bool {
	if r.positioned = true; r.start <= r.offset-syncSize {
		return true
	}
	if r.start >= r.size {
		return false
	}
	r.place = r.start
	r.open(r.ctx, r.fs, r.start)
	return r.skipPast(r.marker, r.end)
}

// nextBlock loads a block or sets err, which is io.EOF after the split's last.
func (r *reader) nextBlock() {
	if r.datums.Finish() != nil {
		r.damaged(errors.New("the block has more bytes than its datums take"))
	}
	if r.err == nil {
		r.err = r.ctx.Err()
	}
	if r.err != nil || !r.positioned && !r.position() || r.offset >= r.size || r.offset-syncSize >= r.end {
		if r.err == nil {
			r.err = io.EOF
		}
		return
	}
	r.place = r.offset
	count, size := r.long(), r.long()
	if size > int64(r.maxBlock) {
		r.damaged(r.blockTooLarge())
	}
	r.stored = r.read(r.stored, size)
	if r.trailer = r.read(r.trailer, syncSize); !bytes.Equal(r.trailer, r.marker) {
		r.damaged(errors.New("the block does not end with the file's sync marker"))
	}
	if r.err != nil {
		return
	}
	var err error
	r.plain, err = r.decompress(r.plain[:0], r.stored, r.maxBlock)
	switch {
	case errors.Is(err, errTooLarge):
		r.damaged(r.blockTooLarge())
	case err != nil:
		r.damaged(err)
	case r.emptyDatums && count > datum.MaxEmpty:
		r.damaged(fmt.Errorf("the block has more than the limit of %d datums that take no bytes", datum.MaxEmpty))
	case count < 0 || !r.emptyDatums && count > int64(len(r.plain)):
		r.damaged(fmt.Errorf("the block claims %d datums in %d bytes", count, len(r.plain)))
	}
	r.datums.Reset(r.plain)
	r.left = count
}

func (r *reader) blockTooLarge() error {
	return fmt.Errorf("the block is over the limit of %d bytes, which grows with howdah.record.max.bytes", r.maxBlock)
}
