package orc

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/howdah/howdah/formats"
)

const (
	// maxSectionBytes limits a footer, and the statistics of all stripes.
	maxSectionBytes = 64 << 20
	// maxHeldBytes limits the dictionaries and decompressed chunks that a reader holds at once.
	maxHeldBytes = 512 << 20
)

// A source is an open file, which remembers its first failure. Whatever decodes it goes on after
// one with any values, ends soon, and leaves the check to the reader.
type source struct {
	file formats.File
	path string
	err  error

	// decompress is nil if the file is not compressed. No chunk holds more than chunkBytes.
	decompress decompressor
	chunkBytes int
	scratch    []byte
	held       int
}

func (s *source) failf(offset int64, format string, args ...any) {
	if s.err == nil {
		s.err = &formats.DataError{Path: s.path, Offset: offset, Err: fmt.Errorf(format, args...)}
	}
}

func (s *source) readAt(p []byte, offset int64) {
	if s.err != nil || len(p) == 0 {
		return
	}
	switch n, err := s.file.ReadAt(p, offset); {
	case n == len(p):
	case errors.Is(err, io.EOF):
		s.failf(offset+int64(n), "the ORC file is cut short")
	default:
		s.err = err
	}
}

// hold accounts for memory whose size the file decides, and reports whether it may be taken.
func (s *source) hold(offset int64, size int) bool {
	if s.held += size; s.held > maxHeldBytes {
		s.failf(offset, "the stripe's dictionaries and chunks take over %d MiB: read fewer columns, or write smaller stripes", maxHeldBytes>>20)
	}
	return s.err == nil
}

// section returns a part of the file that holds one message. inHand is its bytes, if they have been read.
func (s *source) section(name string, offset, length int64, inHand []byte) []byte {
	in := stream{source: s, name: name, next: offset + int64(len(inHand)), end: offset + length, stored: inHand}
	in.window = int(min(length, windowBytes))
	in.need(maxSectionBytes + 1)
	if len(in.data) > maxSectionBytes {
		s.failf(offset, "%s is larger than %d MiB", name, maxSectionBytes>>20)
	}
	if s.held -= cap(in.plain); s.err != nil {
		return nil
	}
	return in.data
}

// A field is one field of a protocol buffer message. It has a value or bytes, by its wire type.
type field struct {
	number protowire.Number
	value  uint64
	bytes  []byte
}

// size returns a length or count, lowered so that a few can be added without overflow.
func (f field) size() int64 { return int64(min(f.value, math.MaxInt64/8)) }

// fields yields the fields of a message that lies in the section at offset. Unlike a decoder that
// fills structs, it lets the caller refuse a list before the list has taken memory.
func (s *source) fields(offset int64, message []byte) iter.Seq[field] {
	return func(yield func(field) bool) {
		for len(message) > 0 && s.err == nil {
			number, wireType, size := protowire.ConsumeField(message)
			if size < 0 {
				s.failf(offset, "the ORC metadata is damaged: a message does not parse")
				return
			}
			_, _, tagSize := protowire.ConsumeTag(message)
			f, body := field{number: number}, message[tagSize:size]
			switch wireType {
			case protowire.VarintType:
				f.value, _ = protowire.ConsumeVarint(body)
			case protowire.Fixed64Type:
				f.value, _ = protowire.ConsumeFixed64(body)
			case protowire.BytesType:
				f.bytes, _ = protowire.ConsumeBytes(body)
			}
			if message = message[size:]; !yield(f) {
				return
			}
		}
	}
}

// A record holds the last occurrence of each of a small message's fields, by number.
type record [13]field

func (r *record) has(number int) bool { return r[number].number != 0 }

func (s *source) record(offset int64, message []byte) (r record) {
	for f := range s.fields(offset, message) {
		if int(f.number) < len(r) {
			r[f.number] = f
		}
	}
	return r
}

// appendNumbers appends the items of a repeated field, packed or not, up to a total of limit.
func (f field) appendNumbers(list []uint64, limit int) []uint64 {
	if f.bytes == nil && len(list) < limit {
		return append(list, f.value)
	}
	for rest := f.bytes; len(list) < limit; {
		number, size := protowire.ConsumeVarint(rest)
		if size < 0 {
			break
		}
		list, rest = append(list, number), rest[size:]
	}
	return list
}
