// Package aesctr encrypts files with AES in counter mode, as Hadoop does. Sizes and offsets stay as
// they were, so a file can be read from any byte. It keeps data secret, but detects no change to it.
package aesctr

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"io"
	"math/bits"
)

// IVSize is that of the counter, a big-endian number whose first value is the IV.
const IVSize = aes.BlockSize

// writeBytes is the most that a writer encrypts at once, which fits a processor's cache.
const writeBytes = 128 << 10

// A Cipher is the key and IV of one file. It is safe for concurrent use.
type Cipher struct {
	block cipher.Block
	iv    [IVSize]byte
}

// New takes a key of 16, 24 or 32 bytes. No two files may share both it and the IV.
func New(key, iv []byte) (Cipher, error) {
	if len(iv) != IVSize {
		return Cipher{}, fmt.Errorf("the IV has %d bytes, not %d", len(iv), IVSize)
	}
	block, err := aes.NewCipher(key)
	return Cipher{block, [IVSize]byte(iv)}, err
}

// Random returns a cipher whose key nobody else has.
func Random() Cipher {
	var key [32]byte
	_, _ = rand.Read(key[:])
	return OfKey(key)
}

// OfKey returns a cipher whose IV is zero.
func OfKey(key [32]byte) Cipher {
	block, _ := aes.NewCipher(key[:]) // Only another size fails.
	return Cipher{block: block}
}

// WithIV returns the cipher of another file under the same key.
func (c Cipher) WithIV(iv [IVSize]byte) Cipher { return Cipher{c.block, iv} }

// At returns the stream that encrypts and decrypts the file from an offset on.
func (c Cipher) At(offset int64) cipher.Stream {
	low, carry := bits.Add64(binary.BigEndian.Uint64(c.iv[8:]), uint64(offset)/aes.BlockSize, 0)
	var counter, skipped [aes.BlockSize]byte
	binary.BigEndian.PutUint64(counter[:], binary.BigEndian.Uint64(c.iv[:])+carry)
	binary.BigEndian.PutUint64(counter[8:], low)
	stream := cipher.NewCTR(c.block, counter[:])
	stream.XORKeyStream(skipped[:], skipped[:uint64(offset)%aes.BlockSize])
	return stream
}

// Reader decrypts stored, which starts at that offset in the file.
func (c Cipher) Reader(stored io.Reader, offset int64) io.Reader {
	return cipher.StreamReader{S: c.At(offset), R: stored}
}

// Writer encrypts a file from its start. It holds nothing back, and cannot go on after an error.
func (c Cipher) Writer(stored io.Writer) io.Writer { return &writer{stream: c.At(0), stored: stored} }

// A writer is a cipher.StreamWriter that does not allocate for each call.
type writer struct {
	stream cipher.Stream
	stored io.Writer
	buffer []byte
	err    error
}

func (w *writer) Write(p []byte) (written int, _ error) {
	for written < len(p) && w.err == nil {
		size := min(len(p)-written, writeBytes)
		if len(w.buffer) < size {
			w.buffer = make([]byte, min(max(size, 2*len(w.buffer)), writeBytes))
		}
		w.stream.XORKeyStream(w.buffer, p[written:written+size])
		size, w.err = w.stored.Write(w.buffer[:size])
		written += size
	}
	return written, w.err
}
