package textin

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/content"
)

// A File is a text file. Its offsets count bytes of UTF-8, after any decompression.
type File struct {
	Context context.Context
	formats.Input
	Path string
	Size int64
}

// Fault returns the error for bad data.
func (f File) Fault(offset int64, err error) error {
	return &formats.DataError{Path: f.Path, Offset: offset, Err: err}
}

// A Window shows a stretch of a file.
type Window struct {
	// Text starts at Offset. AtEnd says that nothing follows it.
	Text   []byte
	Offset int64
	AtEnd  bool

	source io.ReadCloser
	buffer []byte
}

const windowBytes = 256 << 10

// HeadBytes is how much of a file shows how it is laid out, and how it spells numbers and dates.
const HeadBytes = 64 << 10

// Head returns the file's first n bytes, less any byte order mark, and whether it can be read in parts.
func (f File) Head(n int) (head *Window, isVerbatim bool, err error) {
	r, err := content.OpenText(f.Context, f.Input, f.Path, f.Size)
	if err != nil {
		return nil, false, err
	}
	defer r.Close() //nolint:errcheck // It was only read.
	text, err := io.ReadAll(io.LimitReader(r, int64(n)))
	head = &Window{Text: text, AtEnd: len(text) < n}
	if bytes.HasPrefix(text, []byte(content.UTF8Mark)) {
		head.Advance(len(content.UTF8Mark))
	}
	return head, r.IsVerbatim(), err
}

// Open returns an empty window at an offset, which must be near the start unless the file is verbatim.
func (f File) Open(offset int64, isVerbatim bool) (*Window, error) {
	w := &Window{Offset: offset, buffer: make([]byte, min(windowBytes, max(f.Size-offset+1, 4<<10)))}
	if isVerbatim {
		stored, err := content.OpenAt(f.Context, f.FS, f.Path, offset, f.Size)
		w.source = stored
		return w, err
	}
	r, err := content.OpenText(f.Context, f.Input, f.Path, f.Size)
	if err != nil {
		return nil, err
	}
	if _, err := io.CopyN(io.Discard, r, offset); err != nil {
		_ = r.Close()
		return nil, fmt.Errorf("reading %s: %w", f.Path, err)
	}
	w.source = r
	return w, nil
}

// Advance drops the first n bytes.
func (w *Window) Advance(n int) { w.Text, w.Offset = w.Text[n:], w.Offset+int64(n) }

// Extend reads at least as much again as Text holds, so that a long row costs no more than it is
// long. It moves Text.
func (w *Window) Extend() error {
	if 2*len(w.Text) > len(w.buffer) {
		w.buffer = make([]byte, 2*max(len(w.Text), len(w.buffer)))
	}
	have := copy(w.buffer, w.Text)
	var err error
	for have < len(w.buffer) && err == nil {
		var n int
		n, err = w.source.Read(w.buffer[have:])
		have += n
	}
	if w.Text, w.AtEnd = w.buffer[:have], content.IsEnd(err); w.AtEnd {
		return nil
	}
	return err
}

// Close may be called on nil.
func (w *Window) Close() error {
	if w == nil || w.source == nil {
		return nil
	}
	return w.source.Close()
}
