package aesctr

import (
	"errors"
	"io"
	"os"
)

// A Spool is a temporary file that has no name, under a key that never leaves this process.
// Writes go to its end.
type Spool struct {
	io.Writer
	file   *os.File
	cipher Cipher
}

// NewSpool makes a spool on the disk that holds dir.
func NewSpool(dir string) (*Spool, error) {
	file, err := os.CreateTemp(dir, ".spool-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	cipher := Random()
	return &Spool{Writer: cipher.Writer(file), file: file, cipher: cipher}, nil
}

// Section reads a part of what was written.
func (s *Spool) Section(offset, size int64) io.Reader {
	return s.cipher.Reader(io.NewSectionReader(s.file, offset, size), offset)
}

// Close frees the disk space. Nothing can be lost by that, so there is no error.
func (s *Spool) Close() { _ = s.file.Close() }
