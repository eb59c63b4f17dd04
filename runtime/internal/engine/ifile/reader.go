package ifile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"os"

	"github.com/howdah/howdah/internal/data/aesctr"
	"github.com/howdah/howdah/internal/data/frame"
)

// A merge reads many segments at once, so their buffers are smaller than a writer's.
const readBufferSize = 128 << 10

// ErrCorrupt marks a segment whose bytes are not those that were written.
var ErrCorrupt = errors.New("the data is damaged")

// IsEmpty reports whether the segment holds no record.
func (s Segment) IsEmpty() bool { return s.RawLength == int64(len(endMarker)) }

// A Reader reads the records of one segment. The checksum is verified at the end, so nothing made
// from the records may be committed before Next has returned false and Err nil.
type Reader struct {
	// Record is the current record, with its sizes, and Key is its key. Both last until Next. Of a
	// record that is larger than the reader's buffer they hold only the start, until Complete.
	Record, Key []byte
	// Missing counts the bytes that Record lacks, and keyMissing those that Key does.
	Missing, keyMissing int
	// spool, if set, holds what Key lacks.
	spool *aesctr.Spool

	segment  Segment
	file     *os.File
	stored   io.ReaderAt
	sum      hash.Hash32
	summed   io.Reader
	payload  io.Reader
	filtered io.ReadCloser
	// unread is the rest of buffer, and remaining counts the payload's bytes after that.
	buffer, unread []byte
	remaining      int64
	err            error
}

// Open starts to read a segment. The filter may be nil.
func Open(segment Segment, filter Filter) (*Reader, error) {
	r := &Reader{segment: segment, sum: crc32.NewIEEE(), remaining: segment.RawLength}
	if segment.inMemory {
		r.buffer = segment.Data[:0]
		return r, nil
	}
	r.stored = bytes.NewReader(segment.Data)
	if segment.Data == nil {
		file, err := os.Open(segment.Path)
		if err != nil {
			return nil, err
		}
		r.file, r.stored = file, io.NewSectionReader(file, segment.Offset, segment.StoredLength)
	}
	r.summed = io.TeeReader(io.NewSectionReader(r.stored, 0, max(0, segment.StoredLength-checksumSize)), r.sum)
	r.payload = r.summed
	if filter != nil {
		filtered, err := filter.NewReader(r.summed)
		if err != nil {
			r.Close()
			return nil, r.describe(err)
		}
		r.payload, r.filtered = filtered, filtered
	}
	return r, nil
}

// Next moves to the next record, and returns false at the end or on failure. Missing must be 0.
func (r *Reader) Next() bool {
	for {
		keySize, valueSize, start := frame.Header(r.unread)
		end := start + keySize + valueSize
		if start > 0 && frame.Possible(keySize, valueSize) && end <= len(r.unread) {
			r.Record, r.Key, r.unread = r.unread[:end], r.unread[start:start+keySize], r.unread[end:]
			return true
		}
		switch {
		case r.remaining == 0 && string(r.unread) == endMarker:
			r.err = r.describe(r.verify())
			return false
		case !frame.Possible(keySize, valueSize) && start < len(r.unread) || r.remaining <= 0 || int64(end-len(r.unread)) > r.remaining:
			r.err = r.describe(ErrCorrupt)
			return false
		case len(r.unread) == readBufferSize && !r.segment.inMemory:
			r.Record, r.Key, r.unread = r.unread, r.unread[start:min(start+keySize, readBufferSize)], nil
			r.Missing, r.keyMissing = end-readBufferSize, keySize-len(r.Key)
			return true
		}
		if r.err = r.describe(r.fill(end)); r.err != nil {
			return false
		}
	}
}

// Window returns Record and all that has been read after it, unchecked. It lasts until Next.
func (r *Reader) Window() []byte { return r.Record[:len(r.Record)+len(r.unread)] }

// Pass has Next skip that many bytes of whole records, which follow Record in the window.
func (r *Reader) Pass(size int) { r.unread = r.unread[size:] }

// fill reads more, towards a record of the given size.
func (r *Reader) fill(size int) error {
	if r.segment.inMemory {
		r.slide(size)
		return nil
	}
	size = int(min(readBufferSize, int64(len(r.unread))+r.remaining))
	if r.buffer == nil {
		r.buffer = make([]byte, size)
	}
	kept := copy(r.buffer, r.unread)
	n, err := io.ReadFull(r.payload, r.buffer[kept:size])
	r.unread, r.remaining = r.buffer[:kept+n], r.remaining-int64(n)
	return err
}

// slide is fill for a segment in a [Memory], which is read where it lies. The buffer is the part
// of it that has been reached, and not yet given back.
func (r *Reader) slide(size int) {
	more := int(min(int64(max(size, readBufferSize)), r.remaining))
	used := len(r.buffer) - len(r.unread)
	r.buffer, r.remaining = r.buffer[:len(r.buffer)+more], r.remaining-int64(more)
	r.unread = r.buffer[used:]
	r.buffer = r.buffer[giveBack(r.buffer[:used]):]
}

func (r *Reader) verify() error {
	if r.segment.inMemory {
		return nil
	}
	if _, err := io.Copy(io.Discard, r.summed); err != nil {
		return err
	}
	var checksum [checksumSize]byte
	if _, err := r.stored.ReadAt(checksum[:], r.segment.StoredLength-checksumSize); err != nil {
		return err
	}
	if binary.BigEndian.Uint32(checksum[:]) != r.sum.Sum32() {
		return ErrCorrupt
	}
	return nil
}

func (r *Reader) describe(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		err = ErrCorrupt
	}
	if r.file == nil {
		return fmt.Errorf("reading fetched map output: %w", err)
	}
	return fmt.Errorf("reading sorted records from %s at offset %d: %w", r.segment.Path, r.segment.Offset, err)
}

// Err returns why Next returned false, or nil at a sound end.
func (r *Reader) Err() error { return r.err }

// Close releases the file and the filter.
func (r *Reader) Close() {
	r.dropSpool()
	if r.filtered != nil {
		_ = r.filtered.Close()
	}
	if r.file != nil {
		_ = r.file.Close()
	}
}
