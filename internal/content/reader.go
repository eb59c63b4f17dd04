package content

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/formats/codec"
	"github.com/howdah/howdah/internal/data/magic"
)

// A Reader reads a file from its start, through whatever hides its content.
type Reader struct {
	io.Reader
	// Codec is nil unless the file is compressed as a whole.
	Codec codec.Codec
	// IsDecoded says that the text is stored in another encoding than UTF-8.
	IsDecoded bool

	head   string
	file   *File
	stream *decompressed
}

// Open reads a file that was listed with the given size, and decompresses it if its first bytes
// or, failing that, its suffix call for a codec. A container's suffix tells only of its blocks.
func Open(ctx context.Context, files formats.FileSystem, path string, size int64) (*Reader, error) {
	file, err := OpenAt(ctx, files, path, 0, size)
	if err != nil {
		return nil, err
	}
	r := &Reader{file: file}
	err = r.readFrom(file)
	if err == nil {
		err = r.decompress()
	}
	if err != nil {
		_ = r.Close()
		return nil, err
	}
	return r, nil
}

// Head returns the first [magic.HeadSize] bytes that Read gives, or fewer if the content ends or
// is damaged before.
func (r *Reader) Head() string { return r.head }

// IsVerbatim reports whether the content is the file's own bytes, which [OpenAt] reads in parts.
func (r *Reader) IsVerbatim() bool { return r.Codec == nil && !r.IsDecoded }

// readFrom looks ahead in a source that repeats its error. Damage is left for Read to report in its turn.
func (r *Reader) readFrom(source io.Reader) error {
	var head [magic.HeadSize]byte
	n, _ := io.ReadFull(source, head[:])
	r.head = string(head[:n])
	r.Reader = io.MultiReader(strings.NewReader(r.head), source)
	return r.file.err
}

func (r *Reader) decompress() (err error) {
	r.Codec, err = codecOf(r.file.path, r.head)
	if r.Codec == nil {
		return err
	}
	buffer := compressedBuffers.Get().(*bufio.Reader)
	counted := &countingReader{Reader: r.Reader}
	buffer.Reset(counted)
	plain, err := r.Codec.NewReader(buffer)
	if err != nil {
		return err
	}
	r.stream = &decompressed{plain, r.Codec.Name(), r.file, counted, buffer}
	if err := r.readFrom(r.stream); err != nil || magic.CompressionSuffix(r.head) == "" {
		return err
	}
	return &formats.DataError{Path: r.file.path, Err: fmt.Errorf("it is compressed twice: undo the outer %s first", r.Codec.Name())}
}

func codecOf(path, head string) (codec.Codec, error) {
	if magic.MayBeContainer(head) {
		return nil, nil
	}
	suffix := magic.CompressionSuffix(head)
	if suffix == "" {
		return codec.BySuffix(path)
	}
	c, err := codec.BySuffix(suffix)
	if err != nil { // It starts with the name that it was given.
		return nil, errors.New(path + strings.TrimPrefix(err.Error(), suffix))
	}
	return c, nil
}

// Close may be called more than once.
func (r *Reader) Close() (err error) {
	if r.stream != nil {
		err = r.stream.Close()
		r.stream.buffer.Reset(nil)
		compressedBuffers.Put(r.stream.buffer)
		r.stream = nil
	}
	return errors.Join(err, r.file.Close())
}

var compressedBuffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 64<<10) }}

// decompressed gives a codec's errors their place in the file.
type decompressed struct {
	io.ReadCloser
	codec   string
	file    *File
	counted *countingReader
	buffer  *bufio.Reader
}

func (d *decompressed) Read(p []byte) (int, error) {
	n, err := d.ReadCloser.Read(p)
	return n, d.file.Explain(err, d.codec, d.counted.bytes-int64(d.buffer.Buffered()))
}

type countingReader struct {
	io.Reader
	bytes int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.bytes += int64(n)
	return n, err
}

// Cut is [formats.Cut] for a container, but leaves whole one that is compressed as a whole.
func Cut(ctx context.Context, in formats.Input, file formats.FileInfo, minSize int64) ([]formats.Split, error) {
	open := func() (*Reader, error) { return Open(ctx, in.FS, file.Path, file.Size) }
	return cutIf(ctx, in, file, minSize, open, (*Reader).IsVerbatim)
}

// cutIf opens only a file that is large enough to be cut.
func cutIf(ctx context.Context, in formats.Input, file formats.FileInfo, minSize int64, open func() (*Reader, error), canCut func(*Reader) bool) ([]formats.Split, error) {
	size, err := formats.SplitSize(in.Settings, file.BlockSize)
	if err != nil {
		return nil, err
	}
	if file.Size > max(size, minSize) {
		r, err := open()
		if err != nil {
			return nil, err
		}
		_ = r.Close() // It was only read.
		if !canCut(r) {
			return formats.Whole(ctx, in, file)
		}
	}
	return formats.Cut(ctx, in, file, minSize)
}

// IsWhole reports whether a split is all of its file.
func IsWhole(split formats.Split) bool { return split.Start == 0 && split.Length >= split.FileSize }

// CheckSplit refuses a part of a file that can only be read from its start to its end.
func (r *Reader) CheckSplit(split formats.Split) error {
	switch {
	case IsWhole(split) || r.IsVerbatim():
		return nil
	case r.Codec == nil:
		return fmt.Errorf("%s cannot be read in parts, since it is not in UTF-8", split.Path)
	}
	return fmt.Errorf("%s cannot be read in parts, since it is compressed with %s", split.Path, r.Codec.Name())
}
