// Package ifile reads and writes the sorted runs in which Hadoop keeps map output.
//
//	file:    segment...                      one for each partition, empty ones too
//	segment: payload i32(CRC-32 of the payload as stored)
//	payload: record... ff ff                 passed through a [Filter], if there is one
//	record:  as in package frame
package ifile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"github.com/howdah/howdah/internal/data/frame"
)

const (
	bufferSize   = 256 << 10
	checksumSize = 4
	endMarker    = "\xff\xff"
)

// A Writer writes the segments of one file. After a failure every call does nothing, and Close
// returns the error.
type Writer struct {
	// Wrote, if set, is called after each buffer that goes to disk.
	Wrote func()

	// file is nil for a writer in a [Memory], whose buffer has room for all that is to come.
	file      *os.File
	stored    checksummer
	filter    Filter
	filtered  io.WriteCloser
	buffer    []byte
	rawLength int64
	segments  []Segment
	err       error
}

// checksummer counts and sums one segment's stored bytes.
type checksummer struct {
	*bufio.Writer
	sum            uint32
	offset, length int64
}

func (c *checksummer) Write(p []byte) (int, error) {
	c.sum, c.length = crc32.Update(c.sum, crc32.IEEETable, p), c.length+int64(len(p))
	return c.Writer.Write(p)
}

// Create starts a private file. The filter may be nil.
func Create(path string, filter Filter) (*Writer, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	return &Writer{file: file, stored: checksummer{Writer: bufio.NewWriter(file)}, filter: filter, buffer: make([]byte, 0, bufferSize)}, nil
}

// Append adds a whole record, with its sizes, to the current segment.
func (w *Writer) Append(record []byte) {
	if len(record) > cap(w.buffer)-len(w.buffer) {
		w.overflow(record)
		return
	}
	w.buffer = frame.AppendWhole(w.buffer, record)
}

func (w *Writer) overflow(record []byte) {
	w.write(w.buffer)
	if w.buffer = w.buffer[:0]; len(record) > bufferSize {
		w.write(record)
	} else {
		w.buffer = append(w.buffer, record...)
	}
}

func (w *Writer) write(payload []byte) {
	w.rawLength += int64(len(payload))
	if w.err == nil && w.filter != nil && w.filtered == nil {
		w.filtered, w.err = w.filter.NewWriter(&w.stored)
	}
	switch {
	case w.err != nil:
	case w.filtered != nil:
		_, w.err = w.filtered.Write(payload)
	default:
		_, w.err = w.stored.Write(payload)
	}
	if w.Wrote != nil {
		w.Wrote()
	}
}

// Err returns the failure so far, for a caller that wants to stop early.
func (w *Writer) Err() error { return w.err }

// EndSegment closes the current segment. The next record starts another.
func (w *Writer) EndSegment() {
	w.Append([]byte(endMarker))
	if w.file == nil {
		size := len(w.buffer)
		w.segments = append(w.segments, Segment{Data: w.buffer, RawLength: int64(size), StoredLength: int64(size + checksumSize), inMemory: true})
		w.buffer = w.buffer[size:]
		return
	}
	w.write(w.buffer)
	if w.err == nil && w.filtered != nil {
		w.err = w.filtered.Close()
	}
	if w.err == nil {
		_, w.err = w.stored.Write(binary.BigEndian.AppendUint32(nil, w.stored.sum))
	}
	w.segments = append(w.segments, Segment{Path: w.file.Name(), Offset: w.stored.offset, RawLength: w.rawLength, StoredLength: w.stored.length})
	w.stored = checksummer{Writer: w.stored.Writer, offset: w.stored.offset + w.stored.length}
	w.buffer, w.rawLength, w.filtered = w.buffer[:0], 0, nil
}

// Close finishes the file.
func (w *Writer) Close() (File, error) {
	if w.file == nil {
		return File{Segments: w.segments}, nil
	}
	if w.err == nil {
		w.err = w.stored.Flush()
	}
	if err := errors.Join(w.err, w.file.Close()); err != nil {
		return File{}, fmt.Errorf("writing sorted records to local disk: %w", err)
	}
	return File{Path: w.file.Name(), Segments: w.segments}, nil
}
