package engine

import (
	"math/bits"
	"unsafe"
)

// twins finds a recent key without reading its strings, if it has the very bits of one that came
// before. The strings of a column's dictionary or of an enum do, as they always lie at one address.
//
// Addresses differ from run to run, so what is known here must never change a result.
type twins[K any] struct {
	// hints has a likely place for each hash of a key's bits.
	hints [1 << hintBits]uint8
	// keys has the latest key of each place. Holding it keeps its strings' addresses from being reused.
	keys [1 << recentBits]twin[K]
	// batch is the input in hand when keys were noted. They are dropped when another comes.
	batch *byte
}

type twin[K any] struct {
	key   K
	known bool
}

const hintBits = 12

// find returns the key's place, if it has a twin. The hint is nil for a type that is not of up to six whole words.
func (t *twins[K]) find(key *K) (place uint8, hint *uint8, held bool) {
	if size := unsafe.Sizeof(*key); size%8 != 0 || size > 6*8 {
		return 0, nil, false
	}
	a, b, c, d, e, f := wordOf(key, 0), wordOf(key, 1), wordOf(key, 2), wordOf(key, 3), wordOf(key, 4), wordOf(key, 5)
	mixed := a ^ bits.RotateLeft64(b, 10) ^ bits.RotateLeft64(c, 20) ^ bits.RotateLeft64(d, 30) ^ bits.RotateLeft64(e, 40) ^ bits.RotateLeft64(f, 50)
	hint = &t.hints[mixed*0x9e3779b97f4a7c15>>(64-hintBits)]
	latest := &t.keys[*hint]
	other := &latest.key
	differing := a ^ wordOf(other, 0) | (b ^ wordOf(other, 1)) | (c ^ wordOf(other, 2)) |
		(d ^ wordOf(other, 3)) | (e ^ wordOf(other, 4)) | (f ^ wordOf(other, 5))
	return *hint, hint, differing == 0 && latest.known
}

func (t *twins[K]) note(hint *uint8, place uint8, key *K, in []byte) {
	if batch := unsafe.SliceData(in); batch != t.batch {
		clear(t.keys[:])
		t.batch = batch
	}
	*hint, t.keys[place] = place, twin[K]{*key, true}
}

// wordOf is inlined, so only the load remains, or nothing.
func wordOf[K any](key *K, i uintptr) uint64 {
	if 8*i >= unsafe.Sizeof(*key) {
		return 0
	}
	return *(*uint64)(unsafe.Add(unsafe.Pointer(key), 8*i))
}
