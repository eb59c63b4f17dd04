// Package table is the hash table that combines map output before it is serialized.
//
// A large table misses the cache on most probes. So additions go in small batches: when one is
// full its slots are prefetched, and it is merged in only when the next is full too. Keys of up to
// 15 bytes lie in the slot itself, and compare as two words.
//
// Generic code is compiled in the job's own package, where this package's plain functions are not
// inlined. That is why the hot paths here are spelled out.
package table

import (
	"encoding/binary"
	"hash/maphash"
	"iter"
	"math/bits"
	"math/rand/v2"
	"unsafe"

	"github.com/howdah/howdah/internal/machine/hugepage"
	"github.com/howdah/howdah/internal/machine/prefetch"
)

const (
	// BatchSize is the most additions between two calls to Step.
	BatchSize = len(prefetch.Batch{})

	longestInline = 15
	// longestWaiting bounds the memory of a batch: a longer key ends it at once.
	longestWaiting = 4096
	firstSlots     = 1 << 10
	// longKey marks the high word of a key that lies in an arena.
	longKey = 0xff << 56
	// spread is an odd multiplier that moves the hash's entropy into its top bits.
	spread = 0x9e3779b97f4a7c15
)

// For an inline key, low and high hold its bytes, with its length plus one in the top byte. For a
// long key, low is its hash and high is longKey plus its offset. An empty slot has high == 0.
type slot[V any] struct {
	low, high uint64
	value     V
}

type batch[V any] struct {
	added [BatchSize]slot[V]
	// homes holds the number of each one's first slot, once the batch is full.
	homes [BatchSize]uint64
	count int
	arena []byte
}

// A Table merges the values of equal keys, each new one into the one it holds.
type Table[V any] struct {
	// Detour, while it is set, takes every addition in the table's place.
	Detour func(key string, value V)

	merge func(held, added V) V
	// inline is the length up to which keys are stored in their slots.
	inline int
	slots  []slot[V]
	shift  uint
	used   int
	// arena holds each long key after its four-byte length, in order of arrival.
	arena []byte

	filling, waiting *batch[V]

	lowSeed, highSeed uint64
	seed              maphash.Seed
}

// New returns an empty table. If ordered is set, All yields keys in order of arrival.
func New[V any](merge func(held, added V) V, ordered bool) *Table[V] {
	t := &Table[V]{
		merge: merge, inline: longestInline, filling: new(batch[V]), waiting: new(batch[V]),
		lowSeed: rand.Uint64(), highSeed: rand.Uint64(), seed: maphash.MakeSeed(),
	}
	if ordered {
		t.inline = 0
	}
	t.resize(firstSlots)
	return t
}

// Adder returns the function that adds a copy of key, with value. It counts each addition in
// beats, and calls full, which must call Step, after at most batchSize of them.
func (t *Table[V]) Adder(batchSize int, beats *uint64, full func()) func(key string, value V) {
	return func(key string, value V) {
		if t.Detour != nil {
			t.Detour(key, value)
			return
		}
		*beats++
		b := t.filling
		i := uint(b.count) % uint(BatchSize)
		b.count++
		start := unsafe.Pointer(unsafe.StringData(key))
		const smallestPage = 4096
		if mayOverread && uint(len(key)-1) < uint(t.inline) && uintptr(start)%smallestPage <= smallestPage-16 {
			words, mask := (*[2]uint64)(start), &masks[len(key)&15]
			low, high := words[0]&mask[0], words[1]&mask[1]|mask[2]
			b.added[i] = slot[V]{low, high, value}
			if b.count == batchSize {
				full()
			}
			return
		}
		b.added[i] = t.prepare(b, key, value)
		if b.count == batchSize || len(key) > longestWaiting {
			full()
		}
	}
}

func (t *Table[V]) prepare(b *batch[V], key string, value V) slot[V] {
	if t.inline > 0 && len(key) <= t.inline {
		low, high := inlineWords(key)
		return slot[V]{low, high, value}
	}
	added := slot[V]{maphash.String(t.seed, key), longKey | uint64(len(b.arena)), value}
	b.arena = appendKey(b.arena, key)
	return added
}

func inlineWords(key string) (low, high uint64) {
	padded := [16]byte{15: byte(len(key) + 1)}
	copy(padded[:], key)
	return binary.LittleEndian.Uint64(padded[:8]), binary.LittleEndian.Uint64(padded[8:])
}

func inlineKey(buffer *[16]byte, low, high uint64) string {
	binary.LittleEndian.PutUint64(buffer[:8], low)
	binary.LittleEndian.PutUint64(buffer[8:], high)
	return unsafe.String(&buffer[0], int(buffer[15])-1)
}

// masks keeps the first n bytes of two little-endian words, and then gives the top byte for n.
var masks = func() (m [16][4]uint64) {
	for n := range m {
		m[n] = [4]uint64{1<<(8*min(n, 8)) - 1, 1<<(8*max(n-8, 0)) - 1, uint64(n+1) << 56}
	}
	return m
}()

// locate finds each addition's first slot, and starts to load it.
func (t *Table[V]) locate(b *batch[V]) {
	base, shift := uintptr(unsafe.Pointer(unsafe.SliceData(t.slots))), t.shift&63
	lowSeed, highSeed := t.lowSeed, t.highSeed
	var addresses prefetch.Batch
	for i := range &b.added {
		hash := b.added[i].low
		if high := b.added[i].high; high < longKey {
			upper, lower := bits.Mul64(hash^lowSeed, high^highSeed)
			hash = (upper ^ lower) * spread
		}
		b.homes[i], addresses[i] = hash>>shift, base+uintptr(hash>>shift)*unsafe.Sizeof(b.added[i])
	}
	addresses.Load(min(2*unsafe.Sizeof(b.added[0]), 64) - 1)
}

func appendKey(arena []byte, key string) []byte {
	return append(binary.LittleEndian.AppendUint32(arena, uint32(len(key))), key...)
}

func keyAt(arena []byte, high uint64) string {
	entry := arena[high&^longKey:]
	key := entry[4:][:binary.LittleEndian.Uint32(entry)]
	return unsafe.String(unsafe.SliceData(key), len(key))
}

// Step ends the batch being filled, merges in the one before it, and returns the size of the
// first. A second call straight afterwards leaves nothing waiting.
func (t *Table[V]) Step() int {
	if t.crowded() {
		t.resize(t.nextSize())
		t.locate(t.waiting)
	}
	b, fresh := t.waiting, t.filling
	t.waiting, t.filling = fresh, b
	t.locate(fresh)

	for i := range min(b.count, BatchSize) {
		added, home := &b.added[i], &t.slots[b.homes[i]]
		if (home.low^added.low)|(home.high^added.high) == 0 && added.high < longKey {
			home.value = t.merge(home.value, added.value)
		} else {
			t.probe(b.homes[i], b, added)
		}
	}
	b.count, b.arena = 0, b.arena[:0]
	return fresh.count
}

// probe adds a key that is not in its first slot. If it finds the key, it moves it there, so that
// frequent keys take one look.
func (t *Table[V]) probe(first uint64, b *batch[V], added *slot[V]) {
	for at := first; ; at = (at + 1) & uint64(len(t.slots)-1) {
		s := &t.slots[at]
		if s.low == added.low && (s.high == added.high && s.high < longKey || t.sameLongKey(s.high, b, added.high)) {
			s.value = t.merge(s.value, added.value)
			t.slots[first], *s = *s, t.slots[first]
			return
		}
		if s.high == 0 {
			t.insert(s, b, added)
			return
		}
	}
}

func (t *Table[V]) sameLongKey(held uint64, b *batch[V], added uint64) bool {
	return held >= longKey && added >= longKey && keyAt(t.arena, held) == keyAt(b.arena, added)
}

func (t *Table[V]) insert(s *slot[V], b *batch[V], added *slot[V]) {
	*s = *added
	t.used++
	if added.high >= longKey {
		s.high = longKey | uint64(len(t.arena))
		t.arena = appendKey(t.arena, keyAt(b.arena, added.high))
	}
}

func (t *Table[V]) crowded() bool { return 2*(t.used+BatchSize) > len(t.slots) }

// nextSize grows fast while the table is small, since each step moves every key.
func (t *Table[V]) nextSize() int {
	if len(t.slots) < 1<<20 {
		return 4 * len(t.slots)
	}
	return 2 * len(t.slots)
}

func (t *Table[V]) resize(size int) {
	old := t.slots
	t.slots, t.shift = make([]slot[V], size), uint(64-bits.TrailingZeros(uint(size)))
	hugepage.Advise(t.slots)
	for i := range old {
		s := &old[i]
		if s.high == 0 {
			continue
		}
		hash := s.low
		if s.high < longKey {
			upper, lower := bits.Mul64(hash^t.lowSeed, s.high^t.highSeed)
			hash = (upper ^ lower) * spread
		}
		at := int(hash >> t.shift)
		for t.slots[at].high != 0 {
			at = (at + 1) & (size - 1)
		}
		t.slots[at] = *s
	}
}

// Len returns the number of keys, not counting additions that wait.
func (t *Table[V]) Len() int { return t.used }

// Size returns the bytes that the table would take after one more Step.
func (t *Table[V]) Size() int {
	slots := len(t.slots)
	if t.crowded() {
		slots += t.nextSize()
	}
	return slots*int(unsafe.Sizeof(t.slots[0])) + len(t.arena)
}

// All yields each key and its value. A key is valid only until the next.
func (t *Table[V]) All() iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		var inline [16]byte
		for i := range t.slots {
			s := &t.slots[i]
			if s.high == 0 || s.high >= longKey {
				continue
			}
			if !yield(inlineKey(&inline, s.low, s.high), s.value) {
				return
			}
		}
		for offset := 0; offset < len(t.arena); {
			high := longKey | uint64(offset)
			key := keyAt(t.arena, high)
			at := int(maphash.String(t.seed, key) >> t.shift)
			for t.slots[at].high != high {
				at = (at + 1) & (len(t.slots) - 1)
			}
			if !yield(key, t.slots[at].value) {
				return
			}
			offset += 4 + len(key)
		}
	}
}

// Clear removes every key, and keeps the memory.
func (t *Table[V]) Clear() {
	clear(t.slots)
	t.used, t.arena = 0, t.arena[:0]
}
