package orc

import (
	"math"

	"github.com/howdah/howdah/internal/data/column"
)

// A lengthReader reads how many bytes or items each value has.
type lengthReader struct {
	lookahead[int64]
	stream *stream
}

func (s *stripe) lengths(n *node) *lengthReader {
	decoder := s.integers(n, lengthStream, false)
	return &lengthReader{lookahead[int64]{decode: decoder.read}, decoder.stream}
}

// total returns the sum of the next lengths, or 0 after a failure. No more may be taken before it has checked them.
func (l *lengthReader) total(count int) int {
	var sum, bits int64
	for _, length := range l.peek(count) {
		sum, bits = sum+length, bits|length
	}
	if uint64(bits) > math.MaxInt32 {
		l.stream.failf("a length is negative or over 2 GiB")
	}
	if l.stream.source.err != nil {
		return 0
	}
	return int(sum)
}

// fillOffsets takes the lengths of a vector's values, and returns their sum.
func (l *lengthReader) fillOffsets(v *column.Vector, present int) int {
	v.Offsets = resize(v.Offsets, v.Len+1)
	ends, end := v.Offsets[1:], uint32(0)
	v.Offsets[0] = 0
	lengths := l.take(present)
	if len(v.Nulls) == 0 {
		for i, length := range lengths {
			end += uint32(length)
			ends[i] = end
		}
		return int(end)
	}
	for i, isNull := range v.Nulls {
		if !isNull {
			end, lengths = end+uint32(lengths[0]), lengths[1:]
		}
		ends[i] = end
	}
	return int(end)
}

func (s *stripe) startStrings(c *columnReader, n *node) {
	if s.encodings[n.id].isDictionary {
		s.startDictionary(c, n)
		return
	}
	lengths, data := s.lengths(n), s.stream(n, dataStream)
	c.content = func(present, _ int) int { return lengths.total(present) }
	c.fill = func(v *column.Vector, present int) {
		v.Data = data.appendTo(v.Data[:0], lengths.fillOffsets(v, present))
	}
}

func (s *stripe) startDictionary(c *columnReader, n *node) {
	dictionary, decoder := s.readDictionary(n), s.integers(n, dataStream, false)
	size, codes := uint64(dictionary.Len), lookahead[int64]{decode: decoder.read}
	if size == 0 { // The column has only nulls, whose code is 0.
		dictionary = &column.Vector{Len: 1, Offsets: []uint32{0, 0}}
	}
	// Whoever takes the batch may copy each value out.
	c.width += len(dictionary.Data) / dictionary.Len
	c.fill = func(v *column.Vector, present int) {
		v.Dictionary, v.Codes = dictionary, resize(v.Codes, v.Len)
		dst := v.Codes[:present]
		for i, code := range codes.take(present) {
			if uint64(code) >= size {
				decoder.stream.failf("it asks for entry %d of a dictionary of %d", uint64(code), size)
				return
			}
			dst[i] = uint32(code)
		}
		spread(v.Codes, present, v.Nulls)
	}
}

// readDictionary goes by steps, so that a false size takes no memory.
func (s *stripe) readDictionary(n *node) *column.Vector {
	const step = 4096
	lengths, data := s.lengths(n), s.stream(n, dictionaryStream)
	dictionary := &column.Vector{Offsets: []uint32{0}}
	for left := s.encodings[n.id].dictionarySize; left > 0; left -= step {
		count := int(min(left, step))
		size := lengths.total(count)
		if s.streams.dictionaryBytes += size + 4*count; !s.source.hold(lengths.stream.chunkOffset, size+4*count) {
			break
		}
		end := uint32(len(dictionary.Data))
		for _, length := range lengths.take(count) {
			end += uint32(length)
			dictionary.Offsets = append(dictionary.Offsets, end)
		}
		dictionary.Data, dictionary.Len = data.appendTo(dictionary.Data, size), dictionary.Len+count
	}
	return dictionary
}
