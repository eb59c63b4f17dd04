// Package frame lays out records, in the batches between host and plugin and in an IFile.
//
// A batch is a run of whole items. Numbers are Hadoop's vints.
//
//	to the plugin: record | mark
//	to the host:   target record | mark
//	record:        keySize valueSize key value
//	mark:          kind size payload        (kind < 0)
//
// Nearly every record is short: each of its numbers takes one byte. The functions for those are
// small enough to be inlined.
package frame

import (
	"slices"
	"unsafe"

	"github.com/howdah/howdah/internal/data/vint"
)

const (
	// ShortLimit is the least size or target that takes more than one byte.
	ShortLimit = 128
	// ShortTarget is the size of a short record's target, and ShortPrefix that of all before its key.
	ShortTarget, ShortPrefix = 1, 3
)

// Append appends a record.
func Append[K, V ~string | ~[]byte](batch []byte, key K, value V) []byte {
	if len(key)|len(value) < ShortLimit {
		batch = AppendShortHeader(batch, len(key), len(value))
	} else {
		batch = AppendHeader(batch, len(key), len(value))
	}
	return append(append(batch, key...), value...)
}

// SmallRecord is the size up to which [AppendWhole] copies a fixed number of bytes.
const SmallRecord = 48

// AppendWhole is append(batch, record...), but may read and write a little past their ends, within
// their capacities. That spares a small record the call and the mispredicted branches of a copy.
func AppendWhole(batch, record []byte) []byte {
	if len(record) > SmallRecord || min(cap(record), cap(batch)-len(batch)) < SmallRecord {
		return append(batch, record...)
	}
	from, to := (*[3][16]byte)(unsafe.Pointer(unsafe.SliceData(record))), (*[3][16]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(batch)), len(batch)))
	to[0] = from[0]
	to[1] = from[1]
	to[2] = from[2]
	return batch[:len(batch)+len(record)]
}

// AppendHeader appends the two numbers that start a record or a mark.
func AppendHeader(batch []byte, first, second int) []byte {
	return vint.Append(vint.Append(batch, int64(first)), int64(second))
}

// AppendShortHeader is [AppendHeader] for sizes below [ShortLimit].
func AppendShortHeader(batch []byte, keySize, valueSize int) []byte {
	return append(batch, byte(keySize), byte(valueSize))
}

// AppendMark appends a mark.
func AppendMark(batch []byte, kind int, payload []byte) []byte {
	return append(AppendHeader(batch, kind, len(payload)), payload...)
}

// Begin starts a record whose sizes are not known yet. Append its key and value, and call [Finish].
func Begin(batch []byte, target int) []byte { return begin(batch, target, beginWide) }

// begin, like finish and header, takes wide as a parameter only because that lets the compiler
// inline its caller.
func begin(batch []byte, target int, wide func([]byte, int) []byte) []byte {
	if target < ShortLimit {
		return append(batch, byte(target), 0, 0)
	}
	return wide(batch, target)
}

func beginWide(batch []byte, target int) []byte {
	return append(vint.Append(batch, int64(target)), 0, 0)
}

// Finish fills in the sizes of the last record, whose key is batch[start:middle]. Its start is
// where [Begin] ended.
func Finish(batch []byte, start, middle int) []byte { return finish(batch, start, middle, finishWide) }

func finish(batch []byte, start, middle int, wide func([]byte, int, int) []byte) []byte {
	if len(batch)-start < ShortLimit {
		batch[start-2], batch[start-1] = byte(middle-start), byte(len(batch)-middle)
		return batch
	}
	return wide(batch, start, middle)
}

func finishWide(batch []byte, start, middle int) []byte {
	var room [18]byte
	sizes := AppendHeader(room[:0], middle-start, len(batch)-middle)
	if len(sizes) == 2 {
		copy(batch[start-2:], sizes)
		return batch
	}
	return slices.Replace(batch, start-2, start, sizes...)
}

// Short reads the [ShortPrefix] bytes of a short record. It reports false if the batch starts with anything else. The
// caller must check that the key and value are there.
func Short(batch []byte) (target, keySize, valueSize int, ok bool) {
	if len(batch) < ShortPrefix {
		return 0, 0, 0, false
	}
	target, keySize, valueSize = int(batch[0]), int(batch[1]), int(batch[2])
	return target, keySize, valueSize, target|keySize|valueSize < ShortLimit
}

// Cut splits off the record that starts a batch, which must be sound.
func Cut(batch []byte) (key, value, rest []byte) {
	keySize, valueSize, start := Header(batch)
	middle, end := start+keySize, start+keySize+valueSize
	return batch[start:middle], batch[middle:end], batch[end:]
}

// An Item is a record with its target, or a mark.
type Item struct {
	// Target is a mark's kind if it is negative. Value is then its payload.
	Target int
	// Record holds Key and Value, after their sizes.
	Record, Key, Value []byte
}

// Cut sets the item to the one that starts a batch to the host. It reports false if there is no whole one.
func (i *Item) Cut(batch []byte) (rest []byte, ok bool) {
	target, size := vint.Read(batch)
	record := batch[size:]
	keySize, valueSize, start := Header(record)
	if target < 0 {
		record, keySize = batch, 0
		_, valueSize, start = Header(batch)
	}
	middle, end := start+keySize, start+keySize+valueSize
	if size == 0 || start == 0 || !Possible(keySize, valueSize) || end > len(record) {
		return nil, false
	}
	i.Target, i.Record, i.Key, i.Value = int(target), record[:end], record[start:middle:middle], record[middle:end:end]
	return record[end:], true
}

// Possible reports whether a record can have these sizes.
func Possible(keySize, valueSize int) bool { return uint(keySize|valueSize) < 1<<31 }

// Header reads the two numbers that start a record or a mark, and returns their size, which is 0
// if src is too short.
func Header(src []byte) (first, second, size int) {
	first, second, size = header(src, wideHeader)
	return
}

func header(src []byte, wide func([]byte) (int, int, int)) (first, second, size int) {
	if len(src) >= 2 && src[0]|src[1] < ShortLimit {
		return int(src[0]), int(src[1]), 2
	}
	first, second, size = wide(src)
	return
}

func wideHeader(src []byte) (first, second, size int) {
	a, n := vint.Read(src)
	b, m := vint.Read(src[n:])
	if m == 0 || n == 0 {
		return 0, 0, 0
	}
	return int(a), int(b), n + m
}
