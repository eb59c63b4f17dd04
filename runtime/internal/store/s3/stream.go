package s3

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"

	"github.com/howdah/howdah/runtime/internal/store"
)

const (
	// glanceSize is the first that is fetched where a reader may want only a header, or the end of a record.
	glanceSize = 64 << 10
	// piecesAhead is how many requests a stream has under way.
	piecesAhead = 4
)

// A stream reads an object in order. Within the split that is expected it fetches whole pieces,
// several at once. Elsewhere it fetches ahead only as much as its reader has already taken there.
type stream struct {
	*object
	ctx    context.Context
	cancel context.CancelFunc
	// splitEnd is where the reader is expected to stop, or else where it began.
	splitEnd int64
	// offset is that of the next byte to return, and asked that of the first not yet asked for.
	offset, asked int64
	pieces        []*piece
	err           error
}

// Open reads an object from offset to its end, all of one version.
func (f *FileSystem) Open(ctx context.Context, path string, offset int64) (io.ReadCloser, error) {
	o, err := f.object(ctx, path)
	if err != nil {
		return nil, err
	} else if offset < 0 {
		return nil, failure("open", path, fs.ErrInvalid)
	}
	s := &stream{object: o, splitEnd: offset, offset: offset, asked: offset}
	// The reader of a split may start a little before it.
	if expected := store.Expectation(ctx, path); expected.Start-glanceSize <= offset && offset < expected.End {
		s.splitEnd = expected.End
	}
	if o.version == "" {
		if err := s.learnVersion(ctx, f); err != nil {
			return nil, err
		}
	}
	if offset > o.size {
		return nil, failure("open", path, fmt.Errorf("offset %d is past the end, at %d: %w", offset, o.size, io.ErrUnexpectedEOF))
	}
	s.ctx, s.cancel = context.WithCancel(ctx)
	return s, nil
}

func (s *stream) learnVersion(ctx context.Context, f *FileSystem) error {
	glance := make([]byte, glanceSize)
	n, err := s.fetch(ctx, glance, s.offset)
	if hasStatus(err, http.StatusRequestedRangeNotSatisfiable) {
		info, err := f.head(ctx, s.path)
		s.version, s.size = info.ETag, info.Size
		return err
	}
	first := &piece{Range: store.Range{Offset: s.offset, Length: int64(n)}, data: glance[:n], done: make(chan struct{})}
	close(first.done)
	s.pieces, s.asked = []*piece{first}, s.offset+int64(n)
	return err
}

func (s *stream) Read(p []byte) (int, error) {
	if s.err != nil {
		return 0, s.err
	} else if s.offset == s.size {
		return 0, io.EOF
	}
	s.askAhead()
	first := s.pieces[0]
	if <-first.done; first.err != nil {
		s.err = first.err
		return 0, s.err
	}
	n := copy(p, first.data[s.offset-first.Offset:])
	if s.offset += int64(n); s.offset == first.Offset+first.Length {
		first.release()
		s.pieces[0], s.pieces = nil, s.pieces[1:]
	}
	return n, nil
}

func (s *stream) askAhead() {
	if s.offset < glanceSize && s.asked <= glanceSize && (s.asked == 0 || len(s.pieces) > 0) {
		// Every reader looks at the head, if only for a magic number.
		if s.asked == 0 {
			s.ask(glanceSize, s.fetchHead)
		}
		return
	}
	horizon := max(s.splitEnd+glanceSize, s.offset+2*(s.offset-s.splitEnd))
	for len(s.pieces) < piecesAhead && s.asked < s.size && (len(s.pieces) == 0 || horizon-s.asked >= min(pieceSize, max(glanceSize, s.offset-s.splitEnd))) {
		s.ask(min(pieceSize, max(glanceSize, horizon-s.asked)), s.fetchOnce)
	}
}

func (s *stream) ask(length int64, fetch func(context.Context, []byte, int64) error) {
	r := store.Range{Offset: s.asked, Length: min(length, s.size-s.asked)}
	s.pieces = append(s.pieces, start(r, func(p []byte, offset int64) error { return fetch(s.ctx, p, offset) }))
	s.asked += r.Length
}

func (s *stream) Close() error {
	s.cancel()
	s.pieces, s.err = nil, failure("read", s.path, fs.ErrClosed)
	return nil
}
