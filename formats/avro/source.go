package avro

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/magic"
)

const bufferSize = 64 << 10

var errCut = errors.New("the file ends early")

// A source reads a file of known size. After the first failure every read returns zero.
type source struct {
	path         string
	size, offset int64
	// place is the offset that a DataError reports: the start of the header or of a block.
	place    int64
	file     io.ReadCloser
	buffered *bufio.Reader
	err      error
}

func (s *source) open(ctx context.Context, fs formats.FileSystem, offset int64) {
	s.err = s.Close()
	if s.err != nil {
		return
	}
	file, err := fs.Open(ctx, s.path, offset)
	if s.err = err; err != nil {
		return
	}
	if s.buffered == nil {
		s.buffered = bufio.NewReaderSize(nil, bufferSize)
	}
	s.file, s.offset = file, offset
	s.buffered.Reset(file)
}

func (s *source) Close() error {
	file := s.file
	if s.file = nil; file == nil {
		return nil
	}
	return file.Close()
}

// damaged records a fault in the data, unless an earlier failure stands.
func (s *source) damaged(err error) {
	if s.err == nil {
		s.err = &formats.DataError{Path: s.path, Offset: s.place, Err: err}
	}
}

// failed records the error of a read. Only io.EOF itself is the file's fault: a broken connection
// may say io.ErrUnexpectedEOF, and is worth a retry.
func (s *source) failed(err error) {
	if err == io.EOF { //nolint:errorlint // A wrapped io.EOF comes from a connection.
		s.damaged(errCut)
	} else if err != nil && s.err == nil {
		s.err = fmt.Errorf("reading %s at offset %d: %w", s.path, s.offset, err)
	}
}

// read returns the next n bytes in buffer, which it grows only if the file has that many.
func (s *source) read(buffer []byte, n int64) []byte {
	if n < 0 {
		s.damaged(errors.New("a size is negative"))
	} else if n > s.size-s.offset {
		s.damaged(fmt.Errorf("%w: it has %d more bytes, not %d", errCut, s.size-s.offset, n))
	}
	if s.err != nil {
		return buffer[:0]
	}
	buffer = slices.Grow(buffer[:0], int(n))[:n]
	for rest := buffer; len(rest) > 0; {
		got, err := s.buffered.Read(rest)
		rest, s.offset = rest[got:], s.offset+int64(got)
		if err != nil && len(rest) > 0 {
			s.failed(err)
			return buffer[:0]
		}
	}
	return buffer
}

// ReadByte serves binary.ReadVarint.
func (s *source) ReadByte() (byte, error) {
	if s.offset >= s.size {
		s.damaged(errCut)
	}
	if s.err != nil {
		return 0, s.err
	}
	b, err := s.buffered.ReadByte()
	s.failed(err)
	s.offset++
	return b, s.err
}

func (s *source) long() int64 {
	n, err := binary.ReadVarint(s)
	if err != nil {
		s.damaged(errors.New("a count or size has too many digits"))
		return 0
	}
	return n
}

// skipPast moves beyond the next marker, and reports whether there is one that starts before end.
func (s *source) skipPast(marker []byte, end int64) bool {
	for end = min(end+syncSize-1, s.size); end-s.offset >= syncSize && s.err == nil; {
		window, err := s.buffered.Peek(int(min(end-s.offset, bufferSize)))
		if s.failed(err); s.err != nil {
			break
		}
		at, passed := bytes.Index(window, marker), len(window)-(syncSize-1)
		if at >= 0 {
			passed = at + syncSize
		}
		_, _ = s.buffered.Discard(passed) // These bytes are in the buffer.
		if s.offset += int64(passed); at >= 0 {
			return true
		}
	}
	return false
}

// maxHeader bounds a file's metadata.
const maxHeader = 64 << 20

type header struct {
	schema, codec string
	marker        []byte
}

func (s *source) header() header {
	if string(s.read(nil, int64(len(magic.Avro)))) != magic.Avro {
		s.damaged(errors.New("it is not an Avro container file"))
	}
	h := header{codec: "null"}
	var buffer []byte
	next := func() []byte {
		size := s.long()
		if size > maxHeader-s.offset {
			s.damaged(fmt.Errorf("the header is over the limit of %d bytes", maxHeader))
		}
		buffer = s.read(buffer, size)
		return buffer
	}
	for count := s.long(); count != 0; count = s.long() {
		entries := uint64(count)
		if count < 0 {
			entries = -entries
			s.long()
		}
		for ; entries > 0 && s.err == nil; entries-- {
			switch string(next()) {
			case schemaKey:
				h.schema = string(next())
			case codecKey:
				h.codec = string(next())
			default:
				next()
			}
		}
	}
	if h.marker = s.read(nil, syncSize); h.schema == "" {
		s.damaged(errors.New("the header has no schema"))
	}
	return h
}
