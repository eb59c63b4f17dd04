package parquet

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table/parquet/packing"
)

// A chunkReader keeps its place among the entries of a chunk. An entry is a pair of levels, with a
// value if it is fully defined.
type chunkReader struct {
	*leaf
	pageReader
	// levelsOnly is set if the values are not needed.
	levelsOnly bool
	// unread counts the entries in pages to come, and left those of this page that are not yet taken.
	unread int64
	left   int

	repetitionRuns, definitionRuns packing.Runs
	// The page's values are codes if it is coded, and else PLAIN.
	coded  bool
	codes  packing.Runs
	values []byte

	// A dictionary of numbers is never passed on, so each chunk can use the same memory for it.
	dictionary               *column.Vector
	numbers                  column.Vector
	dictionaryRoom, expanded reservation
	lastString               []byte
}

func (c *chunkReader) start(chunk *chunk, limit, readAhead int64) {
	c.codec, c.offset, c.end, c.limit, c.readAhead = chunk.codec, chunk.offset, chunk.offset+chunk.size, limit, readAhead
	c.window, c.pageOffset, c.unread, c.left, c.dictionary = nil, chunk.offset, chunk.values, 0, nil
	for _, r := range [...]*reservation{&c.plain, &c.dictionaryRoom, &c.expanded} {
		c.held, r.size = c.held-r.size, 0
	}
}

// advance moves on to a page with entries left, unless the chunk has none.
func (c *chunkReader) advance() error {
	for c.left == 0 && c.unread > 0 {
		data, err := c.next()
		switch {
		case err != nil:
		case c.header.kind == dictionaryPage:
			err = c.readDictionary(data)
		case c.header.values > c.unread:
			err = fmt.Errorf("the page claims %d values, and only %d remain of its column", c.header.values, c.unread)
		case c.header.values > 0:
			err = c.beginPage(data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *chunkReader) readDictionary(data []byte) (err error) {
	count, encoding := int(c.header.values), c.header.encoding
	switch {
	case c.levelsOnly:
		return nil
	case c.dictionary != nil:
		return errors.New("it has a second dictionary")
	case encoding != encodingPlain && encoding != encodingOldDictionary:
		return fmt.Errorf("its dictionary cannot have the encoding %d", encoding)
	case c.physical == physicalBool:
		if data, err = c.page(data, count).PlainBooleans(); err != nil {
			return err
		}
	}
	if err := c.reserve(&c.dictionaryRoom, len(data)+8*min(count, len(data))); err != nil {
		return err
	}
	if c.dictionary = &c.numbers; c.typ.HasBytes() {
		c.dictionary = &column.Vector{Offsets: []uint32{0}, Data: make([]byte, 0, len(data))}
	}
	c.dictionary.Reset()
	c.dictionary.Len = count
	_, err = c.appendPlain(c.dictionary, data, count)
	return err
}

func (c *chunkReader) beginPage(data []byte) (err error) {
	h := &c.header
	c.left, c.unread = int(h.values), c.unread-h.values
	if c.repetitionRuns, data, err = c.cutLevels(data, c.repetition, h.repetitionEncoding, h.repetitionSize); err != nil {
		return err
	}
	if c.definitionRuns, data, err = c.cutLevels(data, c.present, h.definitionEncoding, h.definitionSize); err != nil {
		return err
	}
	c.coded, c.values = false, nil
	switch {
	case c.levelsOnly, len(data) == 0: // A page of nulls need not have even the header of its encoding.
	case h.encoding != encodingDictionary && h.encoding != encodingOldDictionary:
		c.values, err = c.toPlain(c.page(data, c.left))
	case c.dictionary == nil:
		err = errors.New("the page refers to a dictionary, and there is none")
	case data[0] > 32:
		err = fmt.Errorf("the page's codes cannot have %d bits", data[0])
	default:
		c.coded, c.codes = true, packing.NewRuns(data[1:], int(data[0]))
	}
	return err
}

func (c *chunkReader) cutLevels(data []byte, most uint32, encoding, size int64) (runs packing.Runs, rest []byte, err error) {
	switch width := bits.Len32(most); {
	case c.header.kind == dataPageV2:
		return packing.NewRuns(data[:size], width), data[size:], nil
	case most == 0:
		return runs, data, nil
	case encoding == encodingRuns:
		data, rest, err = packing.CutSized(data)
		return packing.NewRuns(data, width), rest, err
	case encoding == encodingOldLevels:
		return packing.OldLevels(data, width, c.left)
	}
	return runs, nil, fmt.Errorf("the page's levels cannot have the encoding %d", encoding)
}

func (c *chunkReader) page(data []byte, most int) packing.Page {
	return packing.Page{Data: data, Most: most, Width: c.width, Room: func(size int) ([]byte, error) {
		if err := c.reserve(&c.expanded, size); err != nil {
			return nil, err
		}
		c.expanded.bytes = c.expanded.bytes[:0]
		return extend(&c.expanded.bytes, size), nil
	}}
}

func (c *chunkReader) toPlain(page packing.Page) ([]byte, error) {
	switch encoding, physical := c.header.encoding, c.physical; {
	case encoding == encodingPlain && physical == physicalBool:
		return page.PlainBooleans()
	case encoding == encodingPlain:
		return page.Data, nil
	case encoding == encodingRuns && physical == physicalBool:
		return page.RunsOfBooleans()
	case encoding == encodingDeltas && (physical == physicalInt32 || physical == physicalInt64):
		return page.Deltas()
	case encoding == encodingDeltaLengths && physical >= physicalBytes:
		return page.DeltaLengths()
	case encoding == encodingDeltaStrings && physical >= physicalBytes:
		return page.DeltaStrings(&c.lastString)
	case encoding == encodingStreams && physical != physicalBool && physical != physicalBytes:
		return page.Streams()
	case encoding == encodingALP && (physical == physicalFloat || physical == physicalDouble):
		return page.ALP()
	}
	return nil, fmt.Errorf("the page's encoding, number %d, is unknown or not for a %s", c.header.encoding, c.typ)
}

// entrySize estimates the memory that each entry left in the page will take.
func (c *chunkReader) entrySize() int {
	switch {
	case !c.typ.HasBytes():
		return 8
	case c.coded:
		return 8 + len(c.dictionary.Data)/max(c.dictionary.Len, 1)
	}
	return 8 + len(c.values)/c.left
}
