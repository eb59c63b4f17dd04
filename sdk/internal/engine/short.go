package engine

import (
	"encoding/binary"
	"strconv"
	"unsafe"

	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/internal/data/vint"
	"github.com/howdah/howdah/internal/wire/channel"
)

// A shortcut writes the commonest records: a short string, with another or with an int64. It is not
// generic, so what it calls is inlined. It serves only the task's own goroutine.
type shortcut struct {
	run     *Run
	records *int64
	// lengthSize is 0 for a shuffle's bare keys, and 1 for a sink's Texts.
	lengthSize uint8
	// target is a sink's, and is negative till that is open.
	target int
	// A shuffle has a partitioner, or else hashes its keys.
	partitioner func(key string, group []byte) int
	partitions  divisor
	// printsNumbers makes a sink's int64 a Text, and not a LongWritable.
	printsNumbers bool
	longest       int
}

const (
	// longestShort is the longest string that, with its length, has a short size in a frame.
	longestShort = frame.ShortLimit - 2
	// shortRoom is more than is written for one record, with what copyShort adds.
	shortRoom = 4 * frame.ShortLimit
)

// withShortcut puts s in front of a gated emitter, if it takes those types.
func withShortcut[K, V any](s *shortcut, key *Coder[K], value *Coder[V], general func(K, V)) func(K, V) {
	s.longest = min(longestShort, s.run.maxRecord/2)
	switch {
	case !key.isText || s.run.Request.Sampling:
		return general
	case value.isText:
		return any(s.strings(any(general).(func(string, string)))).(func(K, V))
	case value.isLong:
		return any(s.numbers(any(general).(func(string, int64)))).(func(K, V))
	}
	return general
}

// strings, like numbers, must not be inlined, or nothing in its closure would be.
//
//go:noinline
func (s *shortcut) strings(general func(string, string)) func(string, string) {
	return func(key, value string) {
		if len(value) <= s.longest {
			if out := s.begin(key, 1+len(value)); out != nil {
				out[0] = byte(len(value))
				copyShort((*[frame.ShortLimit]byte)(out[1:]), value)
				s.run.output.Leave()
				return
			}
		}
		general(key, value)
	}
}

//go:noinline
func (s *shortcut) numbers(general func(string, int64)) func(string, int64) {
	return func(key string, n int64) {
		var out *valueRoom
		switch {
		case s.lengthSize == 0:
			if out = s.begin(key, int(numberSize(zigzag(n)))); out != nil {
				binary.LittleEndian.PutUint64(out[:], zigzag(n))
			}
		case !s.printsNumbers:
			if out = s.begin(key, 8); out != nil {
				binary.BigEndian.PutUint64(out[:], uint64(n))
			}
		case uint64(n) < 10:
			if out = s.begin(key, 2); out != nil {
				out[0], out[1] = 1, '0'+byte(n)
			}
		default:
			digits := strconv.AppendInt(make([]byte, 0, 20), n, 10)
			if out = s.begin(key, 1+len(digits)); out != nil {
				out[0] = byte(copy(out[1:], digits))
			}
		}
		if out == nil {
			general(key, n)
			return
		}
		s.run.output.Leave()
	}
}

type valueRoom [frame.ShortLimit + 1]byte

// begin enters the output gate, and writes all of a record but its value. It returns nil, having
// done nothing, if the record must take the general way.
func (s *shortcut) begin(key string, valueSize int) *valueRoom {
	r := s.run
	if len(key) > s.longest || !r.output.TryEnter() {
		return nil
	}
	target := s.target
	switch {
	case target < 0 || len(r.out) >= channel.BatchSize-shortRoom:
		r.output.Leave()
		return nil
	case s.partitioner != nil:
		target = s.partitioner(key, bytesOf(key))
	case s.partitions.n > 1:
		target = textPartition(key, s.partitions)
	}
	*s.records++
	r.Cursor.Beats++
	out := (*[shortRoom]byte)(r.out[len(r.out):cap(r.out)])
	sizes := uint8(frame.ShortTarget)
	if out[0] = byte(target); target >= frame.ShortLimit {
		sizes = uint8(len(vint.Append(out[:0], int64(target))))
	}
	start := sizes + 2 + s.lengthSize
	end := start + uint8(len(key))
	out[start-1], out[sizes], out[sizes+1] = byte(len(key)), byte(len(key))+s.lengthSize, byte(valueSize)
	r.out = r.out[:len(r.out)+int(end)+valueSize]
	copyShort((*[frame.ShortLimit]byte)(out[start:]), key)
	return (*valueRoom)(out[end:])
}

// copyShort has no branch on the length of a text of up to 32 bytes. It copies that many, if they
// share the text's page of memory.
//
//go:nocheckptr
//go:norace
func copyShort(dst *[frame.ShortLimit]byte, text string) {
	from := (*[2][16]byte)(unsafe.Pointer(unsafe.StringData(text)))
	if uint(len(text)-1) >= 32 || uintptr(unsafe.Pointer(from))%leastPage > leastPage-32 {
		copy(dst[:], text)
		return
	}
	to := (*[2][16]byte)(unsafe.Pointer(dst))
	to[0] = from[0]
	to[1] = from[1]
}
