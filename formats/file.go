package formats

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"
)

// A File is read at any offset, by several goroutines at once if need be. It ends at the size that
// it was listed with: bytes added since are not seen, and a read of bytes that it has lost since
// fails with an error that matches io.ErrUnexpectedEOF.
type File interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// A RandomAccessFS is a [FileSystem] with a way of its own to read at any offset. Call [OpenFile],
// which works with every file system.
type RandomAccessFS interface {
	FileSystem
	// OpenFile opens a file that was listed with the given size. ctx governs the reads too.
	OpenFile(ctx context.Context, path string, size int64) (File, error)
}

// OpenFile opens a file that was listed with the given size, such as a [Split]'s FileSize. If files
// is no [RandomAccessFS], reads are served from its streams, and the first reports a missing file.
func OpenFile(ctx context.Context, files FileSystem, path string, size int64) (File, error) {
	if random, ok := files.(RandomAccessFS); ok {
		return random.OpenFile(ctx, path, size)
	}
	return &streamedFile{ctx: ctx, files: files, path: path, size: size}, nil
}

// maxIdleStreams is how many places in a file, such as columns, can be read on in turn without
// opening a stream again.
const maxIdleStreams = 8

// A streamedFile keeps the streams of its latest reads, for reads that start where those ended.
type streamedFile struct {
	ctx   context.Context
	files FileSystem
	path  string
	size  int64

	mutex  sync.Mutex
	idle   []stream // oldest first
	closed bool
}

type stream struct {
	io.ReadCloser
	offset int64
}

func (f *streamedFile) Size() int64 { return f.size }

func (f *streamedFile) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, &fs.PathError{Op: "read", Path: f.path, Err: fs.ErrInvalid}
	} else if offset >= f.size {
		return 0, io.EOF
	}
	source, err := f.streamAt(offset)
	if err != nil {
		return 0, err
	}
	n, err := io.ReadFull(source, p[:min(int64(len(p)), f.size-offset)])
	if err != nil {
		_ = source.Close() // It was only read.
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = fmt.Errorf("%s had %d bytes when it was listed, and now ends before offset %d: %w", f.path, f.size, offset+int64(n)+1, io.ErrUnexpectedEOF)
		}
		return n, err
	}
	f.keep(stream{source, offset + int64(n)})
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (f *streamedFile) streamAt(offset int64) (io.ReadCloser, error) {
	f.mutex.Lock()
	if i := slices.IndexFunc(f.idle, func(s stream) bool { return s.offset == offset }); i >= 0 {
		defer f.mutex.Unlock()
		found := f.idle[i]
		f.idle = slices.Delete(f.idle, i, i+1)
		return found.ReadCloser, nil
	}
	closed := f.closed
	f.mutex.Unlock()
	if closed {
		return nil, &fs.PathError{Op: "read", Path: f.path, Err: fs.ErrClosed}
	}
	return f.files.Open(f.ctx, f.path, offset)
}

func (f *streamedFile) keep(s stream) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.closed || s.offset == f.size {
		_ = s.Close()
		return
	}
	f.idle = append(f.idle, s)
	if len(f.idle) > maxIdleStreams {
		_ = f.idle[0].Close()
		f.idle = slices.Delete(f.idle, 0, 1)
	}
}

func (f *streamedFile) Close() error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	var errs []error
	for _, s := range f.idle {
		errs = append(errs, s.Close())
	}
	f.idle, f.closed = nil, true
	return errors.Join(errs...)
}
