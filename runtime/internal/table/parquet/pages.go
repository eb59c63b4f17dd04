package parquet

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math"

	"github.com/howdah/howdah/runtime/internal/table/parquet/thrift"
)

// maxPageHeader leaves room for the statistics of long strings, which some writers do not cut.
const maxPageHeader = 64 << 20

type pageHeader struct {
	kind, size, storedSize int64
	hasChecksum            bool
	checksum               uint32

	values, encoding int64
	// A page of version 1 has its levels inside what is compressed, and names their encodings.
	definitionEncoding, repetitionEncoding int64
	// One of version 2 has them in front, and gives their sizes.
	definitionSize, repetitionSize int64
	uncompressed                   bool
}

func (h *pageHeader) decode(d *thrift.Decoder) {
	*h = pageHeader{kind: -1, size: -1, storedSize: -1, values: -1}
	for fields := d.Struct(); fields.Next(d); {
		switch fields.ID {
		case 1:
			h.kind = d.Int()
		case 2:
			h.size = d.Int()
		case 3:
			h.storedSize = d.Int()
		case 4:
			h.hasChecksum, h.checksum = true, uint32(d.Int())
		case 5, 7:
			h.decodeNumbers(d, []*int64{1: &h.values, 2: &h.encoding, 3: &h.definitionEncoding, 4: &h.repetitionEncoding})
		case 8:
			h.decodeNumbers(d, []*int64{1: &h.values, 4: &h.encoding, 5: &h.definitionSize, 6: &h.repetitionSize})
		}
	}
	if !h.isKnown() {
		h.values = 0
	}
	for _, n := range [...]int64{h.kind, h.size, h.storedSize, h.values, h.definitionSize, h.repetitionSize} {
		if n < 0 || n > math.MaxInt32 || h.definitionSize+h.repetitionSize > min(h.size, h.storedSize) {
			d.Fail(errors.New("a size or count is missing or impossible"))
		}
	}
}

func (h *pageHeader) decodeNumbers(d *thrift.Decoder, byID []*int64) {
	const isCompressed = 7
	for fields := d.Struct(); fields.Next(d); {
		if id := fields.ID; id == isCompressed {
			h.uncompressed = !d.Bool()
		} else if 0 < id && id < int64(len(byID)) && byID[id] != nil {
			*byID[id] = d.Int()
		}
	}
}

func (h *pageHeader) isKnown() bool {
	return h.kind == dataPage || h.kind == dataPageV2 || h.kind == dictionaryPage
}

// A pageReader reads the pages of one chunk, in order.
type pageReader struct {
	*shared
	codec int64
	// window holds the bytes that have been read from offset on. They come readAhead at a time,
	// up to end. Only what is needed is read between there and limit.
	window, buffer                []byte
	offset, end, limit, readAhead int64
	// borrowed says that the window lies in the buffer that all columns share.
	borrowed bool

	// header is that of the latest page, which starts at pageOffset.
	header     pageHeader
	pageOffset int64
	plain      reservation
}

// fill makes the window at least n bytes long, which must lie before the limit.
func (p *pageReader) fill(n int64) error {
	have := len(p.window)
	if n <= int64(have) {
		return nil
	}
	n = max(n, min(p.readAhead, p.end-p.offset))
	// What outgrows the column's share is decompressed at once, so all columns can use one buffer.
	buffer := &p.buffer
	if p.borrowed = n > p.readAhead; p.borrowed {
		buffer = &p.largePage
	}
	*buffer = append((*buffer)[:0], p.window...)
	err := p.file.readFull(extend(buffer, int(n)-have), p.offset+int64(have))
	p.window = *buffer
	return err
}

func (p *pageReader) consume(n int64) []byte {
	taken := p.window[:n]
	p.window, p.offset = p.window[n:], p.offset+n
	return taken
}

func (p *pageReader) readHeader() error {
	p.pageOffset = p.offset
	for want := int64(1); ; want = 4*int64(len(p.window)) + 1 {
		if err := p.fill(min(want, p.limit-p.offset)); err != nil {
			return err
		}
		d := thrift.NewDecoder(p.window)
		p.header.decode(&d)
		switch have := int64(len(p.window)); {
		case d.Err() == nil:
			p.consume(int64(d.Position()))
			return nil
		case have == 0:
			return errors.New("its pages end before all its values have come")
		case !errors.Is(d.Err(), thrift.ErrShort), have >= min(p.limit-p.offset, maxPageHeader):
			return fmt.Errorf("the page's header is damaged: %w", d.Err())
		}
	}
}

// next returns the content of the next page, valid until the next call.
func (p *pageReader) next() ([]byte, error) {
	if err := p.readHeader(); err != nil {
		return nil, err
	}
	h := &p.header
	if h.storedSize > p.limit-p.offset {
		return nil, fmt.Errorf("the page claims %d bytes, and only %d remain of its column", h.storedSize, p.limit-p.offset)
	}
	plain := &p.plain
	if h.kind == dictionaryPage {
		plain = &p.dictionaryPage
	}
	if err := p.reserve(plain, int(max(h.size, h.storedSize))); err != nil {
		return nil, err
	}
	if err := p.fill(h.storedSize); err != nil {
		return nil, err
	}
	stored := p.consume(h.storedSize)
	if p.borrowed {
		p.window, p.borrowed = nil, false
	}
	if h.hasChecksum && crc32.ChecksumIEEE(stored) != h.checksum {
		return nil, fmt.Errorf("the page's checksum is %08x, but its bytes give %08x", h.checksum, crc32.ChecksumIEEE(stored))
	}
	if !h.isKnown() {
		return nil, nil
	}
	codec, levels := p.codec, h.definitionSize+h.repetitionSize
	// Arrow once marked all its pages of version 2 as uncompressed. Java stores no values as no bytes.
	if h.size == h.storedSize && (h.uncompressed || h.size == levels) {
		codec = codecNone
	}
	var err error
	plain.bytes, err = decompress(codec, append(plain.bytes[:0], stored[:levels]...), stored[levels:], int(h.size-levels))
	if err != nil {
		return nil, fmt.Errorf("the page is damaged: %w", err)
	}
	return plain.bytes, nil
}
