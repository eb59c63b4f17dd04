package shuffle

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"sync/atomic"

	"github.com/howdah/howdah/runtime/internal/engine/ifile"
)

const copyBufferSize = 256 << 10

var errChecksum = errors.New("the checksum does not match")

// A store keeps fetched segments in memory while they fit its budget, and in files after that. It
// is safe for concurrent use.
type store struct {
	free  atomic.Int64
	dirs  []string
	files atomic.Int64
}

// A diskError is a failure of this machine's disk, for which no map is to blame.
type diskError struct{ error }

func (e diskError) Unwrap() error { return e.error }

// keep reads a segment of the given lengths and checks it.
func (s *store) keep(r io.Reader, segment ifile.Segment) (ifile.Segment, error) {
	if s.free.Add(-segment.StoredLength) < 0 {
		s.free.Add(segment.StoredLength)
		return s.keepOnDisk(r, segment)
	}
	segment.Data = make([]byte, segment.StoredLength)
	_, err := io.ReadFull(r, segment.Data)
	if end := len(segment.Data) - checksumSize; err == nil && crc32.ChecksumIEEE(segment.Data[:end]) != binary.BigEndian.Uint32(segment.Data[end:]) {
		err = errChecksum
	}
	if err != nil {
		s.free.Add(segment.StoredLength)
		return ifile.Segment{}, err
	}
	return segment, nil
}

func (s *store) keepOnDisk(r io.Reader, segment ifile.Segment) (ifile.Segment, error) {
	file, err := os.CreateTemp(s.dirs[s.files.Add(1)%int64(len(s.dirs))], "fetched-")
	if err != nil {
		return ifile.Segment{}, diskError{err}
	}
	err = verify(io.TeeReader(r, diskWriter{file}), segment.StoredLength)
	if closeErr := file.Close(); err == nil && closeErr != nil {
		err = diskError{closeErr}
	}
	if err != nil {
		_ = os.Remove(file.Name()) // The folder goes with the container anyway.
		return ifile.Segment{}, err
	}
	segment.Path = file.Name()
	return segment, nil
}

type diskWriter struct{ file *os.File }

func (w diskWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	if err != nil {
		return n, diskError{err}
	}
	return n, nil
}

// verify reads a stored segment to its end, and compares it with its checksum.
func verify(r io.Reader, storedLength int64) error {
	if storedLength < checksumSize {
		return fmt.Errorf("a segment cannot be %d bytes long", storedLength)
	}
	sum := crc32.NewIEEE()
	if _, err := io.CopyBuffer(sum, io.LimitReader(r, storedLength-checksumSize), make([]byte, min(storedLength, copyBufferSize))); err != nil {
		return err
	}
	// ReadFull would drop a disk error that comes with the last byte.
	stored, err := io.ReadAll(io.LimitReader(r, checksumSize))
	switch {
	case err != nil:
		return err
	case len(stored) < checksumSize:
		return io.ErrUnexpectedEOF
	case binary.BigEndian.Uint32(stored) != sum.Sum32():
		return errChecksum
	}
	return nil
}

// verifyInPlace checks a segment that is in a local file.
func verifyInPlace(segment ifile.Segment) error {
	file, err := os.Open(segment.Path)
	if err != nil {
		return err
	}
	return errors.Join(verify(io.NewSectionReader(file, segment.Offset, segment.StoredLength), segment.StoredLength), file.Close())
}
