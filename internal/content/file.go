// Package content turns the bytes of an input file into what a format parses.
//
//	File     the bytes as stored, from any offset up to the listed size
//	Reader   a whole File, decompressed and, if it is text, in UTF-8
//	Cursor   either of them through a buffer, for formats that take sized pieces
//
// Their errors are io.EOF itself at the end, a *formats.DataError for a fault of the file's, or
// else a failure to read, which is worth a retry.
package content

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/howdah/howdah/formats"
)

// IsEnd reports a clean end. An error that only wraps io.EOF, as from a broken connection, is not one.
func IsEnd(err error) bool { return err == io.EOF } //nolint:errorlint // See above.

// A File reads exactly the bytes that were there when it was listed, so that every split and every
// attempt agrees on where a growing file ends.
type File struct {
	ctx          context.Context
	stream       io.ReadCloser // nil if there was nothing to read
	path         string
	offset, size int64
	err          error
}

// OpenAt reads a file, which was listed with the given size, from an offset.
func OpenAt(ctx context.Context, files formats.FileSystem, path string, offset, size int64) (*File, error) {
	f := &File{ctx: ctx, path: path, offset: offset, size: size}
	if offset >= size {
		return f, nil
	}
	stream, err := files.Open(ctx, path, offset)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		// A broken connection gives this error too.
		if now, statErr := files.Stat(ctx, path); statErr == nil && now.Size < size {
			err = f.shrunk(now.Size)
		}
	}
	if err != nil {
		return nil, err
	}
	f.stream = stream
	return f, nil
}

func (f *File) shrunk(offset int64) error {
	return &formats.DataError{Path: f.path, Offset: offset, Err: fmt.Errorf(
		"the file had %d bytes when it was listed, and is shorter now: %w", f.size, io.ErrUnexpectedEOF)}
}

func (f *File) Read(p []byte) (int, error) {
	if f.offset >= f.size {
		return 0, io.EOF
	}
	if f.err == nil {
		f.err = f.ctx.Err()
	}
	if f.err != nil {
		return 0, f.err
	}
	n, err := f.stream.Read(p[:min(int64(len(p)), f.size-f.offset)])
	f.offset += int64(n)
	switch {
	case f.offset == f.size:
		return n, io.EOF
	case IsEnd(err):
		f.err = f.shrunk(f.offset)
	case errors.Is(err, io.EOF):
		// Not wrapped, lest a caller take it for the end of the records.
		f.err = fmt.Errorf("reading %s at offset %d: %s", f.path, f.offset, err.Error())
	case err != nil:
		f.err = fmt.Errorf("reading %s at offset %d: %w", f.path, f.offset, err)
	}
	return n, f.err
}

// Explain tells the error of a decompressor that reads from f, and has reached offset, from a
// failure to read the file.
func (f *File) Explain(err error, codec string, offset int64) error {
	switch {
	case err == nil:
		return nil
	case f.err != nil:
		return f.err
	case IsEnd(err):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = fmt.Errorf("the %s data is cut short: %w", codec, err)
	default:
		err = fmt.Errorf("damaged %s data: %w", codec, err)
	}
	return &formats.DataError{Path: f.path, Offset: offset, Err: err}
}

// Close may be called more than once.
func (f *File) Close() error {
	stream := f.stream
	f.stream, f.offset = nil, f.size
	if stream == nil {
		return nil
	}
	return stream.Close()
}
