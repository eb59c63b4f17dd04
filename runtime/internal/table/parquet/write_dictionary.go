package parquet

import (
	"bytes"
	"hash/maphash"
)

var seed = maphash.MakeSeed()

// A dictionary numbers values in the order in which they first come. Unlike a map's, its memory is
// known, and holds no pointers.
type dictionary struct {
	// Entry i is data[ends[i-1]:ends[i]].
	data []byte
	ends []uint32
	// slots is a hash table of codes, each plus one. It is at most half full.
	slots []uint32
}

func (d *dictionary) entry(code uint32) []byte {
	if code == 0 {
		return d.data[:d.ends[0]]
	}
	return d.data[d.ends[code-1]:d.ends[code]]
}

// slot returns where value is, or would be.
func (d *dictionary) slot(value []byte) *uint32 {
	for i := maphash.Bytes(seed, value); ; i++ {
		slot := &d.slots[i&uint64(len(d.slots)-1)]
		if *slot == 0 || bytes.Equal(d.entry(*slot-1), value) {
			return slot
		}
	}
}

func (d *dictionary) add(value []byte) (code uint32, isNew bool) {
	if 2*len(d.ends) >= len(d.slots) {
		d.slots = make([]uint32, max(16, 4*len(d.slots)))
		for code := range uint32(len(d.ends)) {
			*d.slot(d.entry(code)) = code + 1
		}
	}
	slot := d.slot(value)
	if isNew = *slot == 0; isNew {
		d.data = append(d.data, value...)
		d.ends = append(d.ends, uint32(len(d.data)))
		*slot = uint32(len(d.ends))
	}
	return *slot - 1, isNew
}

func (d *dictionary) memory() int { return cap(d.data) + 4*(cap(d.ends)+len(d.slots)) }
