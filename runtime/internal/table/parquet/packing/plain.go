package packing

import (
	"encoding/binary"
	"errors"
)

// ErrShort reports encoded values that end before they should.
var ErrShort = errors.New("the values end too soon")

// A Page is the encoded values of a page. Its methods return them in the PLAIN encoding, but with a
// byte for each boolean.
type Page struct {
	Data []byte
	// Most is the most values that there can be.
	Most int
	// Width is the size of a value, or 0 if each has its own.
	Width int
	// Room returns a buffer of size bytes for the result, or refuses to.
	Room func(size int) ([]byte, error)
}

// CutSized splits off what a little-endian length of four bytes announces.
func CutSized(data []byte) (value, rest []byte, err error) {
	if len(data) < 4 || uint64(binary.LittleEndian.Uint32(data)) > uint64(len(data)-4) {
		return nil, nil, ErrShort
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}

// PlainBooleans decodes a bit for each value.
func (p Page) PlainBooleans() ([]byte, error) {
	plain, err := p.Room(min(p.Most, 8*len(p.Data)))
	for i := range plain {
		plain[i] = p.Data[i>>3] >> (i & 7) & 1
	}
	return plain, err
}

// RunsOfBooleans decodes RLE.
func (p Page) RunsOfBooleans() ([]byte, error) {
	data, _, err := CutSized(p.Data)
	if err != nil {
		return nil, err
	}
	plain, err := p.Room(p.Most)
	runs, n := NewRuns(data, 1), 0
	for values := make([]uint32, 512); n < len(plain); {
		read := runs.Read(values[:min(len(values), len(plain)-n)])
		if read == 0 {
			break
		}
		for _, value := range values[:read] {
			plain[n] = byte(min(value, 1))
			n++
		}
	}
	return plain[:n], err
}

// Streams decodes BYTE_STREAM_SPLIT: the first bytes of all values, then the second, and so on.
func (p Page) Streams() ([]byte, error) {
	count := len(p.Data) / p.Width
	if count*p.Width != len(p.Data) {
		return nil, ErrShort
	}
	plain, err := p.Room(len(p.Data))
	for stream := 0; err == nil && stream < p.Width; stream++ {
		for i, b := range p.Data[stream*count:][:count] {
			plain[i*p.Width+stream] = b
		}
	}
	return plain, err
}

// put stores the value of index i in PLAIN values of 4 or 8 bytes.
func put(plain []byte, i, width int, value uint64) {
	if width == 4 {
		binary.LittleEndian.PutUint32(plain[4*i:], uint32(value))
	} else {
		binary.LittleEndian.PutUint64(plain[8*i:], value)
	}
}
