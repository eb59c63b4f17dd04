package ifile

import (
	"crypto/rand"
	"io"

	"github.com/howdah/howdah/internal/data/aesctr"
)

// A Filter stands between a segment's records and its stored payload. A codec.Codec is one. Closing
// what it returns does not close what it was given.
type Filter interface {
	NewReader(stored io.Reader) (io.ReadCloser, error)
	NewWriter(stored io.Writer) (io.WriteCloser, error)
}

// Encrypt returns a filter that encrypts what compression, which may be nil, makes of the records.
//
//	payload: IV ciphertext
//
// The checksum covers the ciphertext, so a segment is fetched, checked and stored without the key.
func Encrypt(compression Filter, key aesctr.Cipher) Filter { return encryption{compression, key} }

type encryption struct {
	compression Filter
	key         aesctr.Cipher
}

func (e encryption) NewReader(stored io.Reader) (io.ReadCloser, error) {
	var iv [aesctr.IVSize]byte
	if _, err := io.ReadFull(stored, iv[:]); err != nil {
		return nil, err
	}
	plain := e.key.WithIV(iv).Reader(stored, 0)
	if e.compression == nil {
		return io.NopCloser(plain), nil
	}
	return e.compression.NewReader(plain)
}

func (e encryption) NewWriter(stored io.Writer) (io.WriteCloser, error) {
	var iv [aesctr.IVSize]byte
	_, _ = rand.Read(iv[:])
	if _, err := stored.Write(iv[:]); err != nil {
		return nil, err
	}
	plain := e.key.WithIV(iv).Writer(stored)
	if e.compression == nil {
		return unbuffered{plain}, nil
	}
	return e.compression.NewWriter(plain)
}

type unbuffered struct{ io.Writer }

func (unbuffered) Close() error { return nil }
