package parquet

import (
	"fmt"

	"github.com/howdah/howdah/internal/config/setting"
)

// shared is what the columns of one reader have in common.
type shared struct {
	file source
	// These are for what a column is done with before the next one is read.
	largePage      []byte
	dictionaryPage reservation
	// held is the memory in all columns' pages and dictionaries, and must stay within allowed.
	held, allowed int
	// longRow is the size so far of a row that goes on past what had been looked at.
	longRow, maxRow int
}

// allow sets the memory for a row group, whose selected chunks have stored bytes. It is ample for
// any data that compresses plausibly, and keeps a small file from expanding without bound.
func (s *shared) allow(stored int64) {
	s.allowed = 2*max(s.maxRow, int(setting.MaxRecordBytes.Default)) + 16*int(stored)
}

// A reservation is a buffer that counts as held.
type reservation struct {
	bytes []byte
	size  int
}

// reserve changes the size of a reservation. It leaves it to the caller to grow the buffer.
func (s *shared) reserve(r *reservation, size int) error {
	const maxSize = 1<<31 - 1
	if s.held+size-r.size > s.allowed || size > maxSize {
		return fmt.Errorf("the page claims to expand to %d bytes, and %d are allowed for all columns together: if the file is sound, raise %s",
			size, s.allowed, setting.MaxRecordBytes)
	}
	if cap(r.bytes) > max(4*size, trustedSize) {
		r.bytes = nil
	}
	s.held, r.size = s.held+size-r.size, size
	return nil
}

func (s *shared) errLongRow() error {
	return fmt.Errorf("a row has over %d bytes: raise %s", s.maxRow, setting.MaxRecordBytes)
}
