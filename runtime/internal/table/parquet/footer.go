package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/table/parquet/thrift"
)

const (
	maxFooterBytes = 256 << 20
	// maxElements bounds the fields of a schema, at all depths.
	maxElements = 200_000
	// maxTailGuess is the most that is read from a file's end in the hope of finding all its footer.
	maxTailGuess = 64 << 10
)

// A source is a file that is being read.
type source struct {
	formats.File
	path string
}

func (s source) damaged(offset int64, format string, args ...any) error {
	return &formats.DataError{Path: s.path, Offset: offset, Err: fmt.Errorf(format, args...)}
}

// An ioError is a failure of storage, which says nothing about the file's content.
type ioError struct{ error }

func (e ioError) Unwrap() error { return e.error }

func (s source) readFull(buffer []byte, offset int64) error {
	n, err := s.ReadAt(buffer, offset)
	if n == len(buffer) {
		return nil
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return ioError{fmt.Errorf("reading %s at offset %d: %w", s.path, offset, err)}
}

// A footer is a file's metadata. Its row groups are decoded only as they are reached.
type footer struct {
	// offset is where it starts, and so where the row groups must have ended.
	offset   int64
	schema   []element
	writer   writerVersion
	calendar calendarMarks
	// orders has an entry for each leaf, or none.
	orders []uint8

	decoder thrift.Decoder
	groups  thrift.Items
}

func readFooter(file source) (*footer, error) {
	size := file.Size()
	if size < int64(len(magic)+trailerSize) {
		return nil, file.damaged(0, "a Parquet file cannot have only %d bytes: it is cut short", size)
	}
	tail := make([]byte, max(trailerSize, min(size/256, maxTailGuess)))
	if err := file.readFull(tail, size-int64(len(tail))); err != nil {
		return nil, err
	}
	tail, trailer := tail[:len(tail)-trailerSize], tail[len(tail)-trailerSize:]
	end, length := size-trailerSize, int64(binary.LittleEndian.Uint32(trailer))
	switch {
	case string(trailer[4:]) == encryptedMagic:
		return nil, file.damaged(end+4, "%w", errEncrypted)
	case string(trailer[4:]) != magic:
		return nil, file.damaged(end+4, "the file does not end with %s: it is cut short, still being written, or not Parquet", magic)
	case length > end-int64(len(magic)):
		return nil, file.damaged(end, "the Parquet footer claims %d bytes, in a file of %d", length, size)
	case length > maxFooterBytes:
		return nil, file.damaged(end, "the Parquet footer claims %d bytes, and the limit is %d", length, maxFooterBytes)
	}
	// A false size points among the pages, which soon fail to parse. So a long footer is read in
	// growing parts.
	f, data := &footer{offset: end - length}, []byte(nil)
	for part := int64(16 << 20); ; part *= 4 {
		if have := int64(len(data)); length <= int64(len(tail)) {
			data = tail[int64(len(tail))-length:]
		} else {
			data = append(data, make([]byte, min(part, length)-have)...)
			if err := file.readFull(data[have:], f.offset+have); err != nil {
				return nil, err
			}
		}
		d := thrift.NewDecoder(data)
		switch f.decode(&d); {
		case d.Err() == nil:
			f.calendar.findZone()
			return f, nil
		case errors.Is(d.Err(), errEncrypted):
			return nil, file.damaged(f.offset, "%w", errEncrypted)
		case !errors.Is(d.Err(), thrift.ErrShort) || int64(len(data)) == length:
			return nil, f.damaged(file, &d)
		}
	}
}

var errEncrypted = errors.New("the Parquet file is encrypted, which is not supported: rewrite it with a tool that has its keys")

func (f *footer) damaged(file source, d *thrift.Decoder) error {
	return file.damaged(f.offset+int64(d.Position()), "the Parquet footer is damaged: %w", d.Err())
}

func (f *footer) decode(d *thrift.Decoder) {
	*f = footer{offset: f.offset}
	hasGroups := false
	for fields := d.Struct(); fields.Next(d); {
		switch fields.ID {
		case 2:
			for items := d.List(); items.Next(d); {
				if f.schema = append(f.schema, decodeElement(d)); len(f.schema) > maxElements {
					d.Fail(fmt.Errorf("its schema has over %d fields", maxElements))
				}
			}
		case 4:
			f.decoder, hasGroups = *d, true
			f.groups = f.decoder.List()
		case 5:
			for items := d.List(); items.Next(d); {
				f.calendar.note(decodePair(d))
			}
		case 6:
			f.writer = parseWriter(d.Bytes())
		case 7:
			for items := d.List(); items.Next(d); {
				f.orders = append(f.orders, uint8(min(uint64(decodeChoice(d)), orderIEEE+1)))
			}
		case 8:
			d.Fail(errEncrypted)
		}
	}
	if len(f.schema) == 0 || !hasGroups {
		d.Fail(errors.New("it lacks the schema or the list of row groups"))
	}
}

// decodeChoice returns which member a union has.
func decodeChoice(d *thrift.Decoder) (id int64) {
	for fields := d.Struct(); fields.Next(d); {
		id = fields.ID
	}
	return id
}

func decodePair(d *thrift.Decoder) (key, value []byte) {
	for fields := d.Struct(); fields.Next(d); {
		switch fields.ID {
		case 1:
			key = d.Bytes()
		case 2:
			value = d.Bytes()
		}
	}
	return key, value
}

type rowGroup struct {
	rows   int64
	chunks []chunk
}

// A chunk describes one leaf's part of a row group.
type chunk struct {
	physical     physical
	codec        int64
	values       int64
	offset, size int64
	statistics   statistics
}

// nextGroup decodes the next row group, if there is one, into g.
func (f *footer) nextGroup(g *rowGroup, leaves int) bool {
	d := &f.decoder
	if !f.groups.Next(d) {
		return false
	}
	g.rows, g.chunks = -1, g.chunks[:0]
	for fields := d.Struct(); fields.Next(d); {
		switch fields.ID {
		case 1:
			for items := d.List(); items.Next(d); {
				if g.chunks = append(g.chunks, decodeChunk(d)); len(g.chunks) > leaves {
					d.Fail(errors.New("a row group has more columns than the schema"))
				}
			}
		case 3:
			g.rows = d.Int()
		}
	}
	if g.rows != 0 && (g.rows < 0 || len(g.chunks) < max(leaves, 1)) {
		d.Fail(fmt.Errorf("a row group claims %d rows in %d columns, and the schema has %d", g.rows, len(g.chunks), leaves))
	}
	return d.Err() == nil
}

func decodeChunk(d *thrift.Decoder) (c chunk) {
	for fields := d.Struct(); fields.Next(d); {
		switch fields.ID {
		case 1:
			if path := d.Bytes(); len(path) > 0 {
				d.Fail(fmt.Errorf("its columns are in another file, %.100q: read that one", path))
			}
		case 3:
			c.decodeMetadata(d)
		}
	}
	return c
}

func (c *chunk) decodeMetadata(d *thrift.Decoder) {
	var dictionaryOffset int64
	for fields := d.Struct(); fields.Next(d); {
		switch fields.ID {
		case 1:
			c.physical = physical(d.Int())
		case 4:
			c.codec = d.Int()
		case 5:
			c.values = d.Int()
		case 7:
			c.size = d.Int()
		case 9:
			c.offset = d.Int()
		case 11:
			dictionaryOffset = d.Int()
		case 12:
			c.statistics.decode(d)
		}
	}
	// Some writers give 0 for a dictionary that is not there.
	if 0 < dictionaryOffset && dictionaryOffset < c.offset {
		c.offset = dictionaryOffset
	}
}

// extent returns where the group starts and how many bytes it has, both kept within a file's
// first end bytes, so that even a damaged group belongs to some split.
func (g *rowGroup) extent(end int64) (offset, size int64) {
	offset = min(max(g.chunks[0].offset, 0), end)
	for i := range g.chunks {
		size += min(max(g.chunks[i].size, 0), end-offset-size)
	}
	return offset, size
}
