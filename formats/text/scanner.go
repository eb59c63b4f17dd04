package text

import (
	"bytes"
	"io"

	"github.com/howdah/howdah/internal/content"
	"github.com/howdah/howdah/internal/machine/garbage"
)

const (
	// A Text's length takes one byte up to maxOneByteLength, and never over maxLengthBytes.
	maxOneByteLength = 127
	maxLengthBytes   = 5
	// headroom is the least that lies before a line in the buffer: enough to put the lengths of
	// a key and a value in place.
	headroom = 2 * maxLengthBytes
)

// A scanner buffers a stream and finds line endings in it. A position counts the stream's bytes,
// and an index counts the buffer's.
type scanner struct {
	src io.Reader
	// err is what ended src.
	err error
	// delimiter is empty for LF, CR and CRLF.
	delimiter []byte
	// buf[head:] is unread. What lies before head is free for the caller to overwrite.
	buf  []byte
	head int
	// base is the position of index 0.
	base int64
	// cr is the index of the next CR, len(buf) if there is none, or stale if behind the search. So
	// text without CRs costs one search for them per buffer, not per line.
	cr int
}

func (s *scanner) reset(src io.Reader) {
	s.src, s.err, s.buf, s.head, s.base, s.cr = src, nil, s.buf[:headroom], headroom, -headroom, -1
}

func (s *scanner) position(index int) int64 { return s.base + int64(index) }

// find returns the bounds of the first ending at or after index from, which must not fall between
// calls. If the buffer holds none, after is -1, and at is where to go on once it holds more.
func (s *scanner) find(from int) (at, after int) {
	buf := s.buf
	if len(s.delimiter) > 0 {
		if i := bytes.Index(buf[from:], s.delimiter); i >= 0 {
			return from + i, from + i + len(s.delimiter)
		}
		return max(from, len(buf)-len(s.delimiter)+1), -1
	}
	if s.cr < from {
		s.cr = len(buf)
		if i := bytes.IndexByte(buf[from:], '\r'); i >= 0 {
			s.cr = from + i
		}
	}
	if i := bytes.IndexByte(buf[from:s.cr], '\n'); i >= 0 {
		return from + i, from + i + 1
	}
	after = s.cr + 1
	switch {
	case after < len(buf) && buf[after] == '\n':
		return s.cr, after + 1
	case after < len(buf) || after == len(buf) && content.IsEnd(s.err):
		return s.cr, after
	default:
		return s.cr, -1
	}
}

// fill reads once, up to size bytes, after moving the unread ones to the front. It returns the error
// that ended the stream only if an earlier call met it, so that the caller searches once more.
func (s *scanner) fill(size int) error {
	if s.err != nil {
		return s.err
	}
	if s.head > headroom {
		s.buf = s.buf[:headroom+copy(s.buf[headroom:], s.buf[s.head:])]
		s.base += int64(s.head - headroom)
		s.head = headroom
	}
	if len(s.buf) == cap(s.buf) {
		s.buf = append(make([]byte, 0, 2*len(s.buf)), s.buf...)
		garbage.Collect(len(s.buf))
	}
	var n int
	n, s.err = s.src.Read(s.buf[len(s.buf):min(cap(s.buf), len(s.buf)+size)])
	s.buf, s.cr = s.buf[:len(s.buf)+n], -1
	return nil
}

// peek returns the next n unread bytes, or fewer at the end of the stream.
func (s *scanner) peek(n int) ([]byte, error) {
	const readAhead = 4096
	for len(s.buf)-s.head < n {
		if err := s.fill(n + readAhead); content.IsEnd(err) {
			return s.buf[s.head:], nil
		} else if err != nil {
			return nil, err
		}
	}
	return s.buf[s.head:][:n], nil
}

// overlapsItself reports whether two occurrences of delimiter can share bytes, as ++ does in +++.
func overlapsItself(delimiter []byte) bool {
	for i := 1; i < len(delimiter); i++ {
		if bytes.HasPrefix(delimiter, delimiter[i:]) {
			return true
		}
	}
	return false
}
