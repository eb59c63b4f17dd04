package content

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"

	"github.com/howdah/howdah/formats"
)

// The buffer starts small, for callers that want only the header, and doubles with each read.
const firstBufferBytes, usualBufferBytes = 4 << 10, 256 << 10

// A Cursor reads a container through a buffer, and hands out pieces of that buffer. After the first
// failure every read returns nothing, so one check of Err after several reads is enough.
//
// In a file that is compressed as a whole, offsets count decompressed bytes.
type Cursor struct {
	// Unread is the part of the buffer that starts at Offset. Callers change none of these three.
	Unread []byte
	Offset int64
	Err    error

	ctx   context.Context
	files formats.FileSystem
	path  string
	// size is unknownSize until the end of a compressed file is reached.
	size   int64
	source io.ReadCloser // at the end of Unread
	buffer []byte
}

const unknownSize = math.MaxInt64

// Open puts a zero Cursor at the start of a split's file, and returns Err.
func (c *Cursor) Open(ctx context.Context, files formats.FileSystem, split formats.Split) error {
	c.ctx, c.files, c.path, c.size = ctx, files, split.Path, split.FileSize
	if c.size == 0 {
		return nil
	}
	r, err := Open(ctx, files, c.path, c.size)
	if err != nil {
		return c.Stop(err)
	}
	c.source = r
	if !r.IsVerbatim() {
		c.size = unknownSize
	}
	return c.Stop(r.CheckSplit(split))
}

// EndOf returns the offset at which a split ends, which is never for one that is its whole file.
func EndOf(split formats.Split) int64 {
	if IsWhole(split) {
		return math.MaxInt64
	}
	return split.Start + split.Length
}

// Fail records bad data, unless an earlier failure stands, and returns the first failure.
func (c *Cursor) Fail(offset int64, format string, args ...any) error {
	return c.Stop(&formats.DataError{Path: c.path, Offset: offset, Err: fmt.Errorf(format, args...)})
}

// Stop is like [Cursor.Fail] for any error, such as io.EOF. A nil one changes nothing.
func (c *Cursor) Stop(err error) error {
	if c.Err == nil && err != nil {
		c.Unread, c.Err = nil, err
	}
	return c.Err
}

// AtEnd reports whether there is nothing more to read, which is so after a failure too.
func (c *Cursor) AtEnd() bool {
	if c.size == unknownSize {
		c.read(1)
	}
	return c.Err != nil || c.Offset >= c.size
}

// Fill makes at least n bytes unread, and returns Err.
func (c *Cursor) Fill(n int) error {
	if int64(n) <= c.size-c.Offset {
		c.read(n)
	}
	if n < 0 {
		return c.Fail(c.Offset, "the file is damaged: a size is negative")
	} else if len(c.Unread) < n {
		return c.Fail(c.Offset, "the file is cut short or damaged: %d bytes are needed, but it ends at %d", n, c.size)
	}
	return c.Err
}

// read stops early at the end. The buffer grows as bytes arrive, not by what a file claims.
func (c *Cursor) read(n int) {
	for c.Err == nil && len(c.Unread) < n && int64(len(c.Unread)) < c.size-c.Offset {
		have, remaining := len(c.Unread), c.size-c.Offset
		if have == len(c.buffer) || len(c.buffer) < usualBufferBytes && int64(len(c.buffer)) < remaining {
			c.buffer = make([]byte, max(firstBufferBytes, min(2*len(c.buffer), n+n/4+usualBufferBytes)))
		}
		copy(c.buffer, c.Unread)
		// Reading little more than is needed keeps the copy above small.
		end := int(min(int64(len(c.buffer)), int64(n)+usualBufferBytes, remaining))
		var err error
		for have < min(n, end) && err == nil {
			var got int
			got, err = c.source.Read(c.buffer[have:end])
			have += got
		}
		c.Unread = c.buffer[:have]
		if IsEnd(err) {
			c.size = c.Offset + int64(have)
		} else if have < n { // Otherwise the source repeats its error once these bytes are used.
			_ = c.Stop(err)
		}
	}
}

// Take returns the next n bytes, valid until the next read.
func (c *Cursor) Take(n int) []byte {
	if uint(n) > uint(len(c.Unread)) {
		if err := c.Fill(n); err != nil {
			return nil
		}
	}
	piece := c.Unread[:n:n]
	c.Unread = c.Unread[n:]
	c.Offset += int64(n)
	return piece
}

// Varint reads a number with parse, which returns a size of 0 while it lacks bytes, and a negative
// one for a number that is too long.
func (c *Cursor) Varint(parse func([]byte) (n int64, size int)) int64 {
	for c.Err == nil {
		switch n, size := parse(c.Unread); {
		case size > 0:
			c.Take(size)
			return n
		case size < 0:
			_ = c.Fail(c.Offset, "a count or size has too many digits")
		default:
			_ = c.Fill(len(c.Unread) + 1)
		}
	}
	return 0
}

// Find moves to the first marker that starts at or after from, or else to end or beyond. from must
// not lie behind. It reports whether the marker starts before end.
func (c *Cursor) Find(marker []byte, from, end int64) bool {
	c.skipTo(from)
	for c.Err == nil && c.Offset < end && c.size-c.Offset >= int64(len(marker)) {
		if err := c.Fill(len(marker)); err != nil {
			break
		}
		if i := bytes.Index(c.Unread, marker); i >= 0 {
			c.Take(i)
			return c.Offset < end
		}
		c.Take(len(c.Unread) - len(marker) + 1)
	}
	return false
}

func (c *Cursor) skipTo(offset int64) {
	if ahead := offset - c.Offset; ahead <= int64(len(c.Unread)) {
		c.Take(int(ahead))
		return
	}
	_ = c.Close() // It was only read.
	file, err := OpenAt(c.ctx, c.files, c.path, offset, c.size)
	if err != nil {
		_ = c.Stop(err)
		return
	}
	c.source, c.Unread, c.Offset = file, nil, offset
}

// Close may be called more than once.
func (c *Cursor) Close() error {
	if c.source == nil {
		return nil
	}
	return c.source.Close()
}
