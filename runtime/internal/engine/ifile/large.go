package ifile

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"

	"github.com/howdah/howdah/internal/data/aesctr"
	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/internal/machine/garbage"
)

// A merge has a record in hand from every segment, but needs only the winner's whole. So a large
// record is read in two steps, and many readers can share the memory for the second.

// Complete reads what the current record lacks. The record is then in *buffer, which is replaced
// if it is too small.
func (r *Reader) Complete(buffer *[]byte) error {
	size := len(r.Record) + r.Missing
	if cap(*buffer) < size {
		*buffer = nil
		garbage.Collect(size)
		*buffer = make([]byte, size, size+size/8)
	}
	whole, rest := (*buffer)[:size], r.payload
	if r.spool != nil {
		rest = io.MultiReader(r.spooled(), rest)
	}
	_, err := io.ReadFull(rest, whole[copy(whole, r.Record):])
	r.dropSpool()
	r.Record, r.remaining, r.Missing, r.keyMissing = whole, r.remaining-int64(r.Missing), 0, 0
	r.Key, _, _ = frame.Cut(whole)
	return r.describe(err)
}

// CompareKeys compares the whole keys of two readers' records. If they agree as far as they are in
// memory, the rest is first copied to files beside those that newPath names, since it may be compressed.
func CompareKeys(a, b *Reader, newPath func() string) (int, error) {
	if a.keyMissing|b.keyMissing == 0 {
		return bytes.Compare(a.Key, b.Key), nil
	}
	common := min(len(a.Key), len(b.Key))
	if order := bytes.Compare(a.Key[:common], b.Key[:common]); order != 0 {
		return order, nil
	}
	first, firstErr := a.wholeKey(newPath)
	second, secondErr := b.wholeKey(newPath)
	x, y := make([]byte, readBufferSize), make([]byte, readBufferSize)
	for firstErr == nil && secondErr == nil {
		var n, m int
		n, firstErr = readSome(first, x)
		m, secondErr = readSome(second, y)
		if order := bytes.Compare(x[:n], y[:m]); order != 0 || n == 0 {
			return order, errors.Join(firstErr, secondErr)
		}
	}
	return 0, errors.Join(firstErr, secondErr)
}

// readSome fills p, or reads to the end.
func readSome(r io.Reader, p []byte) (int, error) {
	n, err := io.ReadFull(r, p)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return n, err
}

func (r *Reader) wholeKey(newPath func() string) (_ io.Reader, err error) {
	if r.keyMissing == 0 {
		return bytes.NewReader(r.Key), nil
	}
	if r.spool == nil {
		if r.spool, err = aesctr.NewSpool(filepath.Dir(newPath())); err != nil {
			return nil, err
		}
		_, err = io.CopyN(r.spool, r.payload, int64(r.keyMissing))
		err = r.describe(err)
	}
	return io.MultiReader(bytes.NewReader(r.Key), r.spooled()), err
}

func (r *Reader) spooled() io.Reader { return r.spool.Section(0, int64(r.keyMissing)) }

func (r *Reader) dropSpool() {
	if r.spool != nil {
		r.spool.Close()
		r.spool = nil
	}
}
