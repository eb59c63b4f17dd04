// Package table is the hash table that combines map output before it is serialized.
//
// A large table misses the cache on most probes. So additions go in small batches: when one is
// full its slots are prefetched, and it is merged in only when the next is full too. Keys of up to
// 15 bytes lie in the slot itself, and compare as two words.
package table

import (
	"hash/maphash"
	"iter"
	"math/rand/v2"
	"unsafe"

	"github.com/howdah/howdah/internal/machine/hugepage"
	"github.com/howdah/howdah/internal/machine/prefetch"
)

const (
	// BatchSize is the most additions between two calls to Step.
	BatchSize = len(prefetch.Batch{})

	// longestWaiting bounds the memory of a batch: a longer key ends it at once.
	longestWaiting = 4096
	firstSlots     = 1 << 10
	// longKey marks the high word of a key that lies in an arena.
	longKey = 1 << 63
	// inBatch is set too while that is a batch's arena, so that it equals no high word in the table.
	inBatch = 1 << 62
)

// For a short key, low and high are those of its [Short]. For a long key, low is its hash and high
// is longKey plus its offset. An empty slot has high == 0.
type slot[V any] struct {
	low, high uint64
	value     V
}

type batch[V any] struct {
	added [BatchSize]slot[V]
	// homes holds the address of each one's first slot, once the batch is full.
	homes prefetch.Batch
	count int
	arena []byte
}

// A Table merges the values of equal keys, each new one into the one it holds.
type Table[V any] struct {
	// Overflow, while it is set, takes the additions whose keys the table does not hold. The key is
	// valid only during the call.
	Overflow func(key string, value V)

	merge func(held, added V) V
	Options
	slots []slot[V]
	used  int
	// arena holds each long key after its four-byte length, in order of arrival.
	arena []byte

	filling, waiting *batch[V]
	// text holds a short key while it is handed out.
	text [16]byte

	lowSeed, highSeed uint64
	seed              maphash.Seed
}

// Options are fixed for a table's life.
type Options struct {
	// Ordered makes All yield keys in order of arrival. It rules out AddShort.
	Ordered bool
	// Batch is how many additions make a batch, at most [BatchSize].
	Batch int
	// Beats is increased for each merge, however slow a batch of them is.
	Beats *uint64
}

// New returns an empty table.
func New[V any](merge func(held, added V) V, options Options) *Table[V] {
	t := &Table[V]{
		merge: merge, Options: options, filling: new(batch[V]), waiting: new(batch[V]),
		lowSeed: rand.Uint64(), highSeed: rand.Uint64(), seed: maphash.MakeSeed(),
	}
	t.resize(firstSlots)
	return t
}

// Add adds a copy of key, with value. If it reports that the batch is full, Step must follow.
func (t *Table[V]) Add(key string, value V) (full bool) {
	if len(key) <= LongestShort && !t.Ordered {
		return t.AddShort(MakeShort(key), value)
	}
	b := t.filling
	inArena := Short{maphash.String(t.seed, key), longKey | inBatch | uint64(len(b.arena))}
	b.arena = appendKey(b.arena, key)
	return t.AddShort(inArena, value) || len(key) > longestWaiting
}

// AddShort is Add for a short key.
func (t *Table[V]) AddShort(key Short, value V) (full bool) {
	b := t.filling
	added := &b.added[uint(b.count)%uint(BatchSize)]
	added.low, added.high, added.value = key.Low, key.High, value
	b.count++
	return b.count == t.Batch
}

// locate finds each addition's first slot, and starts to load it.
func (t *Table[V]) locate(b *batch[V]) {
	base, mask := uintptr(unsafe.Pointer(unsafe.SliceData(t.slots))), uint64(len(t.slots)-1)
	lowSeed, highSeed := t.lowSeed, t.highSeed
	added, homes := &b.added, &b.homes
	for i := range BatchSize {
		hash := added[i].low
		if high := added[i].high; int64(high) >= 0 {
			hash = Mix(hash^lowSeed, high^highSeed)
		}
		homes[i] = base + uintptr(hash>>32&mask)*unsafe.Sizeof(added[0])
	}
	homes.Load(min(2*unsafe.Sizeof(added[0]), 64) - 1)
}

// Step ends the batch being filled, merges in the one before it, and returns the size of the
// first. A second call straight afterwards leaves nothing waiting. The caller must keep the table
// from filling up: see Grow and Packed.
func (t *Table[V]) Step() int {
	b, fresh := t.waiting, t.filling
	t.waiting, t.filling = fresh, b
	t.locate(fresh)

	base := unsafe.Pointer(unsafe.SliceData(t.slots))
	for i := range min(b.count, BatchSize) {
		*t.Beats++
		offset := b.homes[i] - uintptr(base)
		added, home := &b.added[i], (*slot[V])(unsafe.Add(base, offset))
		if home.low == added.low && home.high == added.high {
			home.value = t.merge(home.value, added.value)
		} else {
			t.probe(uint64(offset/unsafe.Sizeof(*home)), b, added)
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
		if s.low == added.low && (s.high == added.high || t.sameLongKey(s.high, b, added.high)) {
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
	if t.Overflow != nil {
		if added.high >= longKey {
			t.Overflow(keyAt(b.arena, added.high), added.value)
		} else {
			t.Overflow(shortText(&t.text, added.low, added.high), added.value)
		}
		return
	}
	*s = *added
	t.used++
	if added.high >= longKey {
		s.high = longKey | uint64(len(t.arena))
		t.arena = appendKey(t.arena, keyAt(b.arena, added.high))
	}
}

// Grow makes more slots if half are in use, as far as they fit in that many bytes.
func (t *Table[V]) Grow(limit int) {
	if 2*t.used < len(t.slots) {
		return
	}
	factor := 2
	if len(t.slots) < 1<<20 && 4*t.SlotBytes() <= limit {
		factor = 4 // Each step moves every key, so a small table takes few.
	}
	if factor*t.SlotBytes() <= limit {
		t.resize(factor * len(t.slots))
		t.locate(t.waiting)
	}
}

// Packed reports that more keys would make probes slow. There is still room for two batches.
func (t *Table[V]) Packed() bool { return 8*t.used >= 5*len(t.slots) }

func (t *Table[V]) resize(size int) {
	old := t.slots
	t.slots = make([]slot[V], size)
	hugepage.Advise(t.slots)
	for i := range old {
		s := &old[i]
		if s.high == 0 {
			continue
		}
		hash := s.low
		if s.high < longKey {
			hash = Mix(hash^t.lowSeed, s.high^t.highSeed)
		}
		at := int(hash>>32) & (size - 1)
		for t.slots[at].high != 0 {
			at = (at + 1) & (size - 1)
		}
		t.slots[at] = *s
	}
}

// Len returns the number of keys, not counting additions that wait.
func (t *Table[V]) Len() int { return t.used }

// SlotBytes returns the size of the slots, which Clear keeps.
func (t *Table[V]) SlotBytes() int { return len(t.slots) * int(unsafe.Sizeof(t.slots[0])) }

// KeyBytes returns the size of the keys that lie outside their slots.
func (t *Table[V]) KeyBytes() int { return len(t.arena) }

// All yields each key and the place of its value. A key is valid only until the next.
func (t *Table[V]) All() iter.Seq2[string, *V] {
	return func(yield func(string, *V) bool) {
		for i := range t.slots {
			s := &t.slots[i]
			if s.high == 0 || s.high >= longKey {
				continue
			}
			if !yield(shortText(&t.text, s.low, s.high), &s.value) {
				return
			}
		}
		for offset := 0; offset < len(t.arena); {
			high := longKey | uint64(offset)
			key := keyAt(t.arena, high)
			at := int(maphash.String(t.seed, key)>>32) & (len(t.slots) - 1)
			for t.slots[at].high != high {
				at = (at + 1) & (len(t.slots) - 1)
			}
			if !yield(key, &t.slots[at].value) {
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
