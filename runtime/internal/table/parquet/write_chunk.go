package parquet

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"

	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table/parquet/packing"
	"github.com/howdah/howdah/runtime/internal/table/parquet/thrift"
)

// These are Java's defaults. They are checked after each batch, so that a page holds whole rows.
const (
	pageBytes       = 1 << 20
	pageEntries     = 20_000
	dictionaryBytes = 1 << 20
)

// maxUnique is how many values may come without a repeat before a dictionary is given up as too slow
// for what it could save.
const maxUnique = 2000

// A chunkWriter gathers a leaf's pages until their row group ends. It starts with a dictionary, and
// goes on with PLAIN if that grows too large, or saves nothing on the first page.
type chunkWriter struct {
	element
	typ    *column.Type
	width  int
	levels levels
	path   []string
	value  []byte
	chunkState
}

type chunkState struct {
	// The open page has codes, or else values. As PLAIN, the codes would take codedSize bytes.
	repetitions, definitions []uint8
	codes                    []uint32
	values                   []byte
	codedSize                int

	dictionary dictionary
	isPlain    bool
	bounds     bounds

	// pages are finished, with their headers. If any has codes, finish puts the dictionary first.
	pages                                 [][]byte
	hasCodedPage                          bool
	entries                               int64
	plainSize, storedSize, dictionarySize int64
}

// size estimates the bytes of the chunk, were it finished now.
func (c *chunkWriter) size() int {
	return int(c.storedSize) + len(c.dictionary.data) + len(c.values) + len(c.codes)
}

func (c *chunkWriter) memory() int {
	return int(c.storedSize) + c.dictionary.memory() + cap(c.values) + 4*cap(c.codes) + cap(c.repetitions) + cap(c.definitions)
}

func (c *chunkWriter) add(v *column.Vector, in *entries, pages *pageWriter) error {
	c.isPlain = c.isPlain || c.physical == physicalBool
	c.repetitions, c.definitions = append(c.repetitions, in.repetitions...), append(c.definitions, in.definitions...)
	for _, place := range in.places {
		if place == undefined {
			c.bounds.nulls++
			continue
		}
		if v.IsNull(int(place)) {
			return errNullKey
		}
		value, err := c.plainValue(v, int(place))
		if err == nil && c.addValue(value) {
			err = c.observe(value)
		}
		if err != nil {
			return err
		}
	}
	if !c.hasCodedPage && len(c.codes) >= maxUnique && len(c.codes) == len(c.dictionary.ends) {
		c.judgeDictionary()
	}
	isFull := !c.isPlain && len(c.dictionary.data) >= dictionaryBytes
	if !isFull && len(c.definitions) < pageEntries && len(c.values) < pageBytes {
		return nil
	}
	err := c.endPage(pages)
	if isFull {
		c.isPlain, c.dictionary.slots, c.codes = true, nil, nil
	}
	return err
}

// addValue reports whether the value may be new to the chunk.
func (c *chunkWriter) addValue(value []byte) bool {
	if c.isPlain {
		c.values = c.appendValue(c.values, value)
		return true
	}
	code, isNew := c.dictionary.add(value)
	c.codes, c.codedSize = append(c.codes, code), c.codedSize+len(value)
	return isNew
}

func (c *chunkWriter) appendValue(dst, value []byte) []byte {
	if c.physical == physicalBytes {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(len(value)))
	}
	return append(dst, value...)
}

func (c *chunkWriter) codeWidth() int { return max(1, bits.Len(uint(len(c.dictionary.ends)-1))) }

// judgeDictionary turns the first page's codes into values, if that is no larger.
func (c *chunkWriter) judgeDictionary() {
	saved := c.codedSize - len(c.dictionary.data)
	if c.physical == physicalBytes {
		saved += 4 * (len(c.codes) - len(c.dictionary.ends))
	}
	if saved <= len(c.codes)*c.codeWidth()/8 {
		for _, code := range c.codes {
			c.values = c.appendValue(c.values, c.dictionary.entry(code))
		}
		c.isPlain, c.dictionary, c.codes = true, dictionary{}, nil
	}
}

func appendLevels(dst []byte, levels []uint8, most uint32) []byte {
	if most == 0 {
		return dst
	}
	start := len(dst) + 4
	dst = packing.AppendRuns(append(dst, 0, 0, 0, 0), levels, bits.Len32(most))
	binary.LittleEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}

func (c *chunkWriter) endPage(pages *pageWriter) error {
	count := len(c.definitions)
	if count == 0 {
		return nil
	}
	if len(c.codes) > 0 && !c.hasCodedPage {
		c.judgeDictionary()
	}
	data := appendLevels(appendLevels(pages.plain[:0], c.repetitions, c.levels.repetition), c.definitions, c.levels.present)
	encoding := encodingPlain
	switch {
	case len(c.codes) > 0:
		encoding, c.hasCodedPage = encodingDictionary, true
		data = packing.AppendRuns(append(data, byte(c.codeWidth())), c.codes, c.codeWidth())
	case c.physical == physicalBool:
		data = packing.AppendBits(data, c.values, 1)
	default:
		data = append(data, c.values...)
	}
	c.repetitions, c.definitions, c.codes, c.values, c.codedSize = c.repetitions[:0], c.definitions[:0], c.codes[:0], c.values[:0], 0
	c.entries += int64(count)
	return c.addPage(pages, len(c.pages), dataPage, data, count, encoding)
}

// A pageWriter has the buffers in which all of a file's pages are made.
type pageWriter struct {
	compressor
	plain, stored []byte
	header        thrift.Encoder
}

func (c *chunkWriter) addPage(p *pageWriter, index, kind int, plain []byte, count, encoding int) (err error) {
	p.plain = plain
	if p.stored, err = p.compress(p.stored[:0], plain); err != nil {
		return err
	}
	e := &p.header
	e.Data = e.Data[:0]
	e.Begin(thrift.Item)
	e.Int32(1, kind)
	e.Int32(2, len(plain))
	e.Int32(3, len(p.stored))
	e.Int32(4, int(crc32.ChecksumIEEE(p.stored)))
	e.Begin(5 + kind)
	e.Int32(1, count)
	e.Int32(2, encoding)
	if kind == dataPage {
		e.Int32(3, encodingRuns)
		e.Int32(4, encodingRuns)
	}
	e.End()
	e.End()
	c.pages = slices.Insert(c.pages, index, slices.Concat(e.Data, p.stored))
	c.plainSize, c.storedSize = c.plainSize+int64(len(e.Data)+len(plain)), c.storedSize+int64(len(e.Data)+len(p.stored))
	return nil
}

// finish returns all the pages.
func (c *chunkWriter) finish(pages *pageWriter) ([][]byte, error) {
	if err := c.endPage(pages); err != nil || !c.hasCodedPage {
		return c.pages, err
	}
	data, before := pages.plain[:0], c.storedSize
	for code := range uint32(len(c.dictionary.ends)) {
		data = c.appendValue(data, c.dictionary.entry(code))
	}
	err := c.addPage(pages, 0, dictionaryPage, data, len(c.dictionary.ends), encodingPlain)
	c.dictionarySize = c.storedSize - before
	return c.pages, err
}

// describe writes the footer's entry for the finished chunk.
func (c *chunkWriter) describe(e *thrift.Encoder, offset int64, codec int) {
	e.Begin(thrift.Item)
	e.Int64(2, 0)
	e.Begin(3)
	e.Int32(1, int(c.physical))
	encodings := []int{encodingPlain, encodingRuns}
	if c.hasCodedPage {
		encodings = append(encodings, encodingDictionary)
	}
	e.List(2, thrift.Int32, len(encodings))
	for _, encoding := range encodings {
		e.Int32(thrift.Item, encoding)
	}
	e.List(3, thrift.Binary, len(c.path))
	for _, name := range c.path {
		e.String(thrift.Item, name)
	}
	e.Int32(4, codec)
	e.Int64(5, c.entries)
	e.Int64(6, c.plainSize)
	e.Int64(7, c.storedSize)
	e.Int64(9, offset+c.dictionarySize)
	if c.hasCodedPage {
		e.Int64(11, offset)
	}
	e.Begin(12)
	c.encodeStatistics(e)
	e.End()
	e.End()
	e.End()
}
