package text

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"math"
	"sync"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/content"
)

const (
	readBufferSize = 256 << 10
	utf8Mark       = content.UTF8Mark
	// never is a position or length that no file reaches.
	never = math.MaxInt64
)

var readBuffers = sync.Pool{New: func() any { return new([readBufferSize]byte) }}

// A lineReader reads the lines that belong to one split.
type lineReader struct {
	scanner
	source source
	pooled *[readBufferSize]byte
	// readSize is the most that one read asks for.
	readSize int

	// skipLength is the length, with its ending, from which a line is skipped.
	skipLength int64
	maxRecord  int

	// owner is the position of the byte that decides which split the next line belongs to.
	owner int64
	// offset is the latest line's key.
	offset int64
	// stop is returned in place of any further line.
	stop error
}

func (r *lineReader) open(ctx context.Context, in formats.Input, split formats.Split, bufferSize int) (err error) {
	r.delimiter = []byte(setting.LineDelimiter.Exact(in.Settings))
	if r.maxRecord, err = in.Settings.MaxRecordBytes(); err != nil {
		return err
	}
	if r.skipLength, err = setting.MaxLineLength.Get(in.Settings); err != nil {
		return err
	}
	if r.skipLength >= math.MaxInt32 { // Hadoop's way to say that there is no limit.
		r.skipLength = never
	}
	r.pooled = readBuffers.Get().(*[readBufferSize]byte)
	r.buf, r.readSize = r.pooled[:0:min(readBufferSize, headroom+bufferSize)], bufferSize
	r.offset, r.owner = split.Start, -1
	if split.Start == 0 {
		err = r.openFirst(ctx, in, split)
	} else {
		err = r.openLater(ctx, in, split)
	}
	if err != nil {
		_ = r.Close()
	}
	return err
}

func (r *lineReader) openAt(ctx context.Context, in formats.Input, split formats.Split, from int64) error {
	if err := r.source.close(); err != nil {
		return err
	}
	r.reset(&r.source)
	return r.source.open(ctx, in, split, from)
}

// openFirst finds out early if the file does not even start as its codec's do.
func (r *lineReader) openFirst(ctx context.Context, in formats.Input, split formats.Split) error {
	if err := r.openAt(ctx, in, split, 0); err != nil {
		return err
	}
	_, err := r.peek(1)
	return err
}

// openLater moves to the first line of a split that does not start the file.
//
// Where a delimiter can overlap itself, which occurrences count depends on what came before. So
// reading starts early, and earlier still if need be, at a place that no occurrence straddles. From
// there a search finds just what it would from the start of the file.
func (r *lineReader) openLater(ctx context.Context, in formats.Input, split formats.Split) error {
	var lookBack int64
	if overlapsItself(r.delimiter) {
		lookBack = int64(r.readSize)
	}
	for settled := false; !settled; lookBack *= 4 {
		from := max(0, split.Start-lookBack)
		err := r.openAt(ctx, in, split, from)
		settled = lookBack == 0 || from == 0
		if !settled && err == nil {
			settled, err = r.skipStraddlers()
		}
		if err != nil {
			return err
		}
	}
	for r.owner < r.source.begin {
		if err := r.skipLine(true); content.IsEnd(err) {
			r.stop = err
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// skipStraddlers moves to a place that no occurrence of the delimiter straddles, and reports whether
// there is one by the start of the split.
func (r *lineReader) skipStraddlers() (bool, error) {
	reach := len(r.delimiter) - 1
	for {
		around, err := r.peek(2 * reach)
		if err != nil || r.position(r.head+reach) > r.source.begin {
			return false, err
		}
		i := bytes.Index(around, r.delimiter)
		if i < 0 {
			r.head += min(reach, len(around))
			return true, nil
		}
		r.head += i + 1
	}
}

// pass moves past the ending that find returned.
func (r *lineReader) pass(at, after int) {
	if len(r.delimiter) == 0 {
		at = after - 1
	}
	r.head, r.owner = after, r.position(at)
}

// skipLine moves past the next ending without keeping the line. It returns io.EOF if there is none,
// or with withinSplit if there is none in the split.
func (r *lineReader) skipLine(withinSplit bool) error {
	for {
		at, after := r.find(r.head)
		if after >= 0 {
			r.pass(at, after)
			return nil
		}
		r.head = at
		if withinSplit && r.position(at) >= r.source.end {
			return io.EOF
		}
		if err := r.fill(r.readSize); err != nil {
			r.head = len(r.buf)
			return err
		}
	}
}

// next returns the bounds in buf of the next line, with at least headroom free bytes before it.
func (r *lineReader) next() (start, end int, err error) {
	for r.stop == nil {
		if r.owner >= r.source.end {
			return 0, 0, io.EOF
		}
		position := r.position(r.head)
		r.offset = r.keyOf(r.head)
		end, after := r.find(r.head)
		if after < 0 {
			end, after, r.stop = r.readRest(end)
			if after < 0 {
				continue
			}
		}
		start = r.head
		r.pass(end, after)
		if position == 0 && bytes.HasPrefix(r.buf[start:end], []byte(utf8Mark)) {
			start += len(utf8Mark)
		}
		if after > start && int64(after-start) < r.skipLength {
			return start, end, nil
		}
	}
	return 0, 0, r.stop
}

// keyOf returns the offset of the line that starts at an index.
func (r *lineReader) keyOf(index int) int64 {
	return r.source.split.Start + r.position(index) - r.source.begin
}

// readRest goes on with a search that ran out of buffer at index from. It returns what find would,
// with after -1 if it leaves no line to deliver. With the file's last line it may return io.EOF too.
func (r *lineReader) readRest(from int) (at, after int, err error) {
	for {
		length := from - r.head
		if int64(length-len(utf8Mark)) > min(r.skipLength, int64(r.maxRecord)) {
			return 0, -1, r.dropLongLine()
		}
		if err := r.fill(r.readSize); content.IsEnd(err) {
			return len(r.buf), len(r.buf), err
		} else if err != nil {
			return 0, -1, err
		}
		from, after = r.find(r.head + length)
		if after >= 0 {
			return from, after, nil
		}
	}
}

// dropLongLine skips a line that is too long to deliver if the settings ask for that, and otherwise
// refuses it.
func (r *lineReader) dropLongLine() error {
	if r.skipLength == never {
		return r.refuse()
	}
	start := r.position(r.head)
	err := r.skipLine(false)
	if (err == nil || content.IsEnd(err)) && r.position(r.head)-start < r.skipLength {
		return r.refuse()
	}
	return err
}

// refuse ends the split at the latest line, which is over the limit for a record.
func (r *lineReader) refuse() error {
	r.stop = &formats.DataError{Path: r.source.split.Path, Offset: r.offset, Err: fmt.Errorf(
		"a line is over the limit of %d bytes for a record: raise howdah.record.max.bytes, or set %s to skip long lines",
		r.maxRecord, setting.MaxLineLength)}
	return r.stop
}

func (r *lineReader) Offset() int64 { return r.offset }

func (r *lineReader) Close() error {
	if r.pooled != nil {
		readBuffers.Put(r.pooled)
	}
	r.pooled, r.buf, r.stop = nil, nil, fs.ErrClosed
	return r.source.close()
}
