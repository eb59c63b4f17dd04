package sorter

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/internal/machine/prefetch"
)

// An entry stands for one record while it is sorted.
type entry struct {
	// prefix holds seven bytes of the key, then how many were left from there: 0 to 7, or
	// prefixContinues. So prefixes compare as their keys do, and only if two are equal and
	// continue must the keys be looked at again.
	prefix uint64
	offset uint32
	// tag is the record's partition until the entries are grouped by that, and then its digit.
	tag uint32
}

const (
	prefixBytes     = 7
	prefixContinues = 8
	// smallRange is the size below which an insertion sort beats another pass.
	smallRange = 24
	maxDigit   = 11
	// fewMisses is the number of records below which prefetching them costs more than it saves.
	fewMisses = 6
)

// keyPrefix reads past a short key where there is room, since a loop over its bytes is mispredicted.
func keyPrefix(key []byte) uint64 {
	size := uint64(min(len(key), prefixContinues))
	if cap(key) < 8 {
		key = append(make([]byte, 0, 8), key...)
	}
	return binary.BigEndian.Uint64(key[:8])&^(math.MaxUint64>>(8*size)|0xff) | size
}

// A radixSort sorts entries by their records' keys, most significant bits first. It is stable.
type radixSort struct {
	records []byte
	// counts is a stack of histograms, one for each level of recursion.
	counts []uint32
	ahead  prefetch.Batch
	// finished, if set, is told now and then that all entries before rest are in their places. Where
	// rest starts shows in its capacity.
	finished func(rest []entry)
}

// sort orders entries whose keys agree in their first depth bytes, and whose prefixes start there.
// It uses spare, which is as long.
func (s *radixSort) sort(entries, spare []entry, depth int) {
	if len(entries) <= smallRange {
		insertionSort(entries, entries)
		s.breakTies(entries, spare, depth)
		return
	}
	differing := differingBits(entries)
	if differing == 0 {
		s.breakTies(entries, spare, depth)
		return
	}

	// With too few bits to tell the entries apart, as in row numbers, most prefixes will tie. Reading on
	// past the shared bytes is cheapest now, before the entries are scattered.
	wanted, shared := bits.Len(uint(len(entries))), bits.LeadingZeros64(differing)/8
	if shared > 0 && bits.OnesCount64(differing) <= wanted && byte(differing) == 0 && byte(entries[0].prefix) == prefixContinues {
		depth += shared
		s.reload(entries, depth)
		differing = differingBits(entries)
	}

	digit, width := digitOf(differing, min(wanted, maxDigit))
	base := len(s.counts)
	s.counts = append(s.counts, make([]uint32, 1<<width)...)
	ends := s.counts[base:]
	digit.count(entries, ends)
	var total uint32
	for digit, count := range ends {
		ends[digit], total = total, total+count
	}
	for _, e := range entries {
		at := &ends[e.tag]
		spare[*at] = e
		*at++
	}

	// Neighbouring small buckets are sorted as one stretch, on their way back from spare.
	var stretch, start uint32
	for _, end := range ends {
		if end-start > smallRange {
			s.finishStretch(entries[stretch:start], spare[stretch:start], depth)
			copy(entries[start:end], spare[start:end])
			s.sort(entries[start:end], spare[start:end], depth)
			if stretch = end; s.finished != nil {
				s.finished(entries[end:])
			}
		}
		start = end
	}
	s.finishStretch(entries[stretch:], spare[stretch:], depth)
	s.counts = s.counts[:base]
}

// A digit is put together from three bytes of a prefix, each rotated into place and masked. So it
// leaves out the bits that all letters, or all figures, have in common.
type digit [3]struct {
	rotation int
	mask     uint64
}

// digitOf returns a digit of the highest differing bits, and its width.
func digitOf(differing uint64, most int) (d digit, width int) {
	for i := 0; i < len(d) && differing != 0; i++ {
		top := bits.Len64(differing)
		start := (top - 1) &^ 7
		size := min(top-start-bits.TrailingZeros64(differing>>start), most-width)
		for j := range i {
			d[j].rotation, d[j].mask = d[j].rotation+size, d[j].mask<<size
		}
		d[i].rotation, d[i].mask = size-top, 1<<size-1
		width, differing = width+size, differing&(1<<start-1)
	}
	return d, width
}

// count tags each entry with its digit, and counts those.
func (d *digit) count(entries []entry, counts []uint32) {
	first, second, third := d[0], d[1], d[2]
	for i := range entries {
		prefix := entries[i].prefix
		tag := bits.RotateLeft64(prefix, first.rotation)&first.mask | bits.RotateLeft64(prefix, second.rotation)&second.mask |
			bits.RotateLeft64(prefix, third.rotation)&third.mask
		entries[i].tag = uint32(tag)
		counts[tag]++
	}
}

func (s *radixSort) finishStretch(entries, spare []entry, depth int) {
	insertionSort(entries, spare)
	s.breakTies(entries, spare, depth)
}

func differingBits(entries []entry) (differing uint64) {
	first := entries[0].prefix
	for i := range entries {
		differing |= entries[i].prefix ^ first
	}
	return differing
}

// insertionSort sorts src by prefix into dst, which may be the same slice.
func insertionSort(dst, src []entry) {
	for i := range dst {
		e := src[i]
		at := i
		for ; at > 0 && dst[at-1].prefix > e.prefix; at-- {
			dst[at] = dst[at-1]
		}
		dst[at] = e
	}
}

// breakTies sorts each run of equal prefixes by the rest of its keys.
func (s *radixSort) breakTies(entries, spare []entry, depth int) {
	for start := 0; start+1 < len(entries); {
		end, prefix := start+1, entries[start].prefix
		for end < len(entries) && entries[end].prefix == prefix {
			end++
		}
		if end-start > 1 && byte(prefix) == prefixContinues {
			s.sortTie(entries[start:end], spare[start:end], depth)
		}
		start = end
	}
}

// sortTie passes over all that the keys share, so that a long prefix is read once and needs no deep stack.
func (s *radixSort) sortTie(entries, spare []entry, depth int) {
	depth += prefixBytes
	s.reload(entries, depth)
	if differingBits(entries) == 0 && byte(entries[0].prefix) == prefixContinues {
		depth += s.sharedBytes(entries, depth)
		s.reload(entries, depth)
	}
	if differingBits(entries) != 0 {
		s.sort(entries, spare, depth)
	}
}

// sharedBytes returns for how long all the keys agree from depth on.
func (s *radixSort) sharedBytes(entries []entry, depth int) int {
	shared := s.key(entries[0])[depth:]
	for _, e := range entries[1:] {
		key := s.key(e)[depth:]
		if shared = shared[:min(len(shared), len(key))]; string(shared) == string(key[:len(shared)]) {
			continue
		}
		same := 0
		for shared[same] == key[same] {
			same++
		}
		shared = shared[:same]
	}
	return len(shared)
}

func (s *radixSort) key(e entry) []byte {
	record := s.records[e.offset:]
	keySize, _, start := frame.Header(record)
	return record[start : start+keySize]
}

func (s *radixSort) reload(entries []entry, depth int) {
	base := uintptr(unsafe.Pointer(unsafe.SliceData(s.records)))
	for some := range slices.Chunk(entries, len(s.ahead)) {
		if len(some) >= fewMisses {
			for i := range some {
				s.ahead[i] = base + uintptr(some[i].offset)
			}
			s.ahead.Load(uintptr(depth + 8))
		}
		for i := range some {
			record := s.records[some[i].offset:]
			keySize, _, start := frame.Header(record)
			some[i].prefix = keyPrefix(record[start+depth : start+keySize])
		}
	}
}
