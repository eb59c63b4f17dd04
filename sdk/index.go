package sdk

import (
	"hash/maphash"
	"iter"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"unsafe"

	"github.com/howdah/howdah/internal/machine/hugepage"
	"github.com/howdah/howdah/sdk/internal/table"
)

// An Index holds the output that a [Lookup] reads. Any goroutine may use it.
//
// Most of a join's rows find nothing, which in a large Go map costs a cache miss each. Here a small
// filter answers for nearly all of them, and a bitmap for all, where the keys are close integers.
type Index[K comparable, V any] struct {
	// pages hold the entries in order of arrival, so that none is moved as they grow in number.
	pages [][]indexEntry[K, V]
	count int
	// seal makes either the bitmap, or else the filter and the slots.
	sealed bool
	bitmap table.Bitmap
	// Each key sets three bits in one word of filter. A slot holds the low half of a key's hash above
	// its entry's number plus one, or else 0.
	filter, slots []uint64

	keyIsInteger bool
	integerSeed  uint64
	seed         maphash.Seed
}

type indexEntry[K comparable, V any] struct {
	key   K
	value V
}

const (
	indexPage = 1 << 10
	// indexOverhead is what the filter and the slots take for each key, in bytes, and the most that a bitmap may.
	indexOverhead = 2 + 12
	mostIndexKeys = 1<<32 - 1
)

// Get returns the key's value, and whether there is one. Keys match as with ==.
func (x *Index[K, V]) Get(key K) (value V, found bool) {
	if entry := x.find(key); entry != nil {
		return entry.value, true
	}
	return value, false
}

// All returns an iterator over the keys and values, in the order of the earlier job's output.
func (x *Index[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for number := range x.count {
			if entry := x.entry(number); !yield(entry.key, entry.value) {
				return
			}
		}
	}
}

func (x *Index[K, V]) add(key K, value V) {
	if x.count == 0 { // The first page grows, so that a few large values take little.
		x.pages = append(x.pages, nil)
	} else if x.count%indexPage == 0 {
		x.pages = append(x.pages, make([]indexEntry[K, V], 0, indexPage))
	}
	page := &x.pages[x.count/indexPage]
	*page = append(*page, indexEntry[K, V]{key, value})
	x.count++
}

func (x *Index[K, V]) entry(number int) *indexEntry[K, V] {
	return &x.pages[uint(number)/indexPage][uint(number)%indexPage]
}

// seal makes the keys findable, once all are added. It returns one that came twice, if any did.
func (x *Index[K, V]) seal(progress func()) (repeated *K) {
	if x.sealed {
		return nil
	}
	kind := reflect.TypeFor[K]().Kind()
	x.sealed, x.keyIsInteger = true, reflect.Int <= kind && kind <= reflect.Uint64
	keys := func(yield func(int, *K) bool) {
		for number := 0; number < x.count && yield(number, &x.entry(number).key); number++ {
			if number%(1<<20) == 0 {
				progress()
			}
		}
	}
	if x.keyIsInteger {
		var made bool
		if x.bitmap, made = table.NewBitmap(indexOverhead, func(yield func(int64) bool) {
			keys(func(_ int, key *K) bool { return yield(integerOf(*key)) })
		}); made {
			return nil
		}
	}
	x.integerSeed, x.seed = rand.Uint64(), maphash.MakeSeed()
	x.filter, x.slots = make([]uint64, x.count/4+1), make([]uint64, x.count+x.count/2+1)
	hugepage.Advise(x.filter)
	hugepage.Advise(x.slots)
	for number, key := range keys {
		hash, word := x.hash(*key)
		slot, held := x.probe(*key, hash)
		if held != nil {
			return key
		}
		*slot = hash<<32 | uint64(number+1)
		x.filter[word] |= filterBits(hash)
	}
	return nil
}

// integerOf gives each integer key its own number. Those of any other type get nonsense.
func integerOf[K any](key K) int64 {
	switch p := unsafe.Pointer(&key); unsafe.Sizeof(key) {
	case 8:
		return *(*int64)(p)
	case 4:
		return int64(*(*int32)(p))
	case 2:
		return int64(*(*int16)(p))
	case 1:
		return int64(*(*int8)(p))
	}
	return 0
}

// hash also returns the key's word in the filter. Neighbouring numbers share one, since a table is
// often stored in the order of its key.
func (x *Index[K, V]) hash(key K) (hash uint64, word int) {
	if x.keyIsInteger {
		const odd = 0xe7037ed1a0b428db
		n := uint64(integerOf(key))
		hash = table.Mix(n^x.integerSeed, odd)
		return hash ^ hash>>32, scaled(table.Mix(n>>6^x.integerSeed, odd), len(x.filter))
	}
	hash = maphash.Comparable(x.seed, key)
	return hash, scaled(hash, len(x.filter))
}

func (x *Index[K, V]) find(key K) *indexEntry[K, V] {
	if x.slots != nil {
		return x.findByHash(key)
	}
	if x.count == 0 || !x.bitmap.Has(integerOf(key)) {
		return nil
	}
	return x.entry(x.bitmap.Number(integerOf(key)))
}

func (x *Index[K, V]) findByHash(key K) *indexEntry[K, V] {
	hash, word := x.hash(key)
	if filterBits(hash)&^x.filter[word] != 0 {
		return nil
	}
	_, entry := x.probe(key, hash)
	return entry
}

// probe returns the key's entry, or else the slot that it should have.
func (x *Index[K, V]) probe(key K, hash uint64) (vacant *uint64, held *indexEntry[K, V]) {
	for at := scaled(hash, len(x.slots)); ; at++ {
		if at == len(x.slots) {
			at = 0
		}
		slot := x.slots[at]
		if slot == 0 {
			return &x.slots[at], nil
		}
		if uint32(slot>>32) == uint32(hash) {
			if entry := x.entry(int(uint32(slot) - 1)); entry.key == key {
				return nil, entry
			}
		}
	}
}

// scaled picks one of n places by a hash's high bits.
func scaled(hash uint64, n int) int {
	place, _ := bits.Mul64(hash, uint64(n))
	return int(place)
}

func filterBits(hash uint64) uint64 { return 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) }
