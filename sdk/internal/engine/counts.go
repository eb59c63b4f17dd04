package engine

import (
	"encoding/binary"
	"strconv"
	"unsafe"

	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/internal/wire/channel"
)

// A short string with an int64 is the commonest record. Like writeStrings, the functions here are
// not generic, so all that they call is inlined. Each reports false if it has left the record to
// the general path.

// asLong converts a T that is known to be an int64.
func asLong[T any](value T) int64 { return *(*int64)(unsafe.Pointer(&value)) }

// longestNumber is the size of an int64 as a Text.
const longestNumber = 21

// takesShort reports whether a key and any int64 make a short record, which the batch has room for.
func (r *Run) takesShort(target int, key string) bool {
	size := 1 + len(key) + longestNumber
	return target|size < frame.ShortLimit && size <= r.maxRecord && len(r.out) < channel.BatchSize-2*frame.ShortLimit
}

// shuffleCount writes a bare key and a LongWritable.
func (r *Run) shuffleCount(target int, key string, n int64) bool {
	if !r.takesShort(target, key) {
		return false
	}
	at, middle := len(r.out), frame.ShortPrefix+len(key)
	r.out = r.out[:at+middle+8]
	out := r.out[at:]
	frame.PutShort(out, target, len(key), 8)
	binary.BigEndian.PutUint64(out[middle:], uint64(n))
	r.Cursor.Beats++
	copy(out[frame.ShortPrefix:], key)
	return true
}

// printCount writes a key and a number, each as a Text.
func (r *Run) printCount(target int, key string, n int64) bool {
	if !r.takesShort(target, key) {
		return false
	}
	at, middle := len(r.out), frame.ShortPrefix+1+len(key)
	out, digits := r.out[at:at+2*frame.ShortLimit], 1
	if uint64(n) < 10 {
		out[middle+1] = '0' + byte(n)
	} else {
		digits = len(strconv.AppendInt(out[middle+1:middle+1], n, 10))
	}
	frame.PutShort(out, target, 1+len(key), 1+digits)
	out[frame.ShortPrefix], out[middle] = byte(len(key)), byte(digits)
	r.out = r.out[:at+middle+1+digits]
	r.Cursor.Beats++
	copy(out[frame.ShortPrefix+1:middle], key)
	return true
}
