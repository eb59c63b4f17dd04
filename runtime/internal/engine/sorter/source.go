package sorter

import (
	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/runtime/internal/engine/ifile"
)

// A source is one segment of a merge. It finds and codes a few records at a time, so that their
// cache misses overlap, and no match waits for one.
//
// The first of them is the reader's own record. Only that may be incomplete, or have a key that is
// longer than codes reach.
type source struct {
	reader *ifile.Reader
	// window starts with the first of found[:count]. The current one is found[at].
	window    []byte
	at, count int
	// last is as much of the latest key found as codes reach, and a byte more. It is nil at the start.
	last  []byte
	found [32]foundRecord
}

type foundRecord struct {
	// code is against the key before it in the segment.
	code   code
	record span
	key    span
}

type span struct{ start, end uint32 }

// lookAhead is about the most bytes that a source finds at once, which stay cached till their turn.
const lookAhead = 1 << 10

func (s *source) current() *foundRecord { return &s.found[uint(s.at)%uint(len(s.found))] }

func (s *source) record() []byte { return s.window[s.current().record.start:s.current().record.end] }

func (s *source) key() []byte { return s.window[s.current().key.start:s.current().key.end] }

// load reports false at the end of the segment, or on failure.
func (s *source) load() bool {
	if !s.reader.Next() {
		return false
	}
	window, key, at := s.reader.Window(), s.reader.Key, len(s.reader.Record)
	_, _, start := frame.Header(window)
	first := codeAt(key, 0)
	s.found[0] = foundRecord{first, span{0, uint32(at)}, span{uint32(start), uint32(start + len(key))}}
	if s.last != nil {
		s.found[0].code = codeAfter(key, s.last)
	}
	count := 1
	for ; count < len(s.found) && at < lookAhead; count++ {
		keySize, valueSize, header := frame.Header(window[at:])
		start, limit := at+header, at+header+keySize+valueSize
		if header == 0 || !frame.Possible(keySize, valueSize) || limit > min(len(window), codedBytes) {
			break
		}
		previous, previousFirst := key, first
		key = window[start : start+keySize]
		first = codeAt(key, 0)
		code := first
		if first == previousFirst {
			code = codeAfter(key, previous)
		}
		s.found[count], at = foundRecord{code, span{uint32(at), uint32(limit)}, span{uint32(start), uint32(start + keySize)}}, limit
	}
	s.reader.Pass(at - len(s.reader.Record))
	if s.last == nil {
		s.last = []byte{}
	}
	s.window, s.at, s.count, s.last = window, 0, count, append(s.last[:0], key[:min(len(key), codedBytes+1)]...)
	return true
}
