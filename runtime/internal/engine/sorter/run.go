package sorter

import (
	"slices"
	"unsafe"

	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/internal/machine/prefetch"
	"github.com/howdah/howdah/runtime/internal/engine/ifile"
)

const entrySize = int(unsafe.Sizeof(entry{}))

// A run is the records in one buffer.
//
// They fill it from the bottom and their entries from the top, so that any mix of sizes uses all of
// it. The gap that is kept between them is the sort's spare space.
type run struct {
	memory []byte
	// entries is memory again. Those in use are entries[first:], newest first.
	entries     []entry
	first, used int
	// counts holds the number of records in each partition.
	counts []uint32
}

func newRun(buffer *Buffer, partitions, size int) (run, error) {
	memory, err := buffer.reserve(size)
	if err != nil {
		return run{}, err
	}
	entries := unsafe.Slice((*entry)(unsafe.Pointer(&memory[0])), len(memory)/entrySize)
	return run{memory: memory, entries: entries, first: len(entries), counts: make([]uint32, partitions)}, nil
}

// capacity is the size of the memory, up to the end of the last whole entry.
func (r *run) capacity() int { return len(r.entries) * entrySize }

// group orders the entries by partition, and leaves in counts where each ends. added is then spare.
func (r *run) group() (grouped, added []entry) {
	added = r.entries[r.first:]
	grouped = r.entries[r.first-len(added) : r.first]
	ends := r.counts
	var total uint32
	for partition, count := range ends {
		ends[partition], total = total, total+count
	}
	for i := len(added) - 1; i >= 0; i-- {
		at := &ends[added[i].tag]
		grouped[*at] = added[i]
		*at++
	}
	return grouped, added
}

func (r *run) empty() {
	r.first, r.used = len(r.entries), 0
	clear(r.counts)
}

// sortAndWrite writes entries soon after they are sorted, while they and the keys that were looked at are cached.
func (r *run) sortAndWrite(w *ifile.Writer, radix *radixSort, entries, spare []entry, averageSize int) {
	const least = 1 << 10
	entries = slices.Clip(entries)
	unwritten := entries
	radix.finished = func(rest []entry) {
		if ready := len(unwritten) - cap(rest); ready >= least {
			r.write(w, unwritten[:ready], averageSize)
			unwritten = unwritten[ready:]
		}
	}
	radix.sort(entries, spare, 0)
	r.write(w, unwritten, averageSize)
}

// write copies out the records in sorted order. Nearly each is a cache miss, so the next few are
// fetched while these are copied.
func (r *run) write(w *ifile.Writer, entries []entry, averageSize int) {
	const cacheLine = 64
	var ahead prefetch.Batch
	base := uintptr(unsafe.Pointer(&r.memory[0]))
	for len(entries) > 0 && w.Err() == nil {
		some := entries[:min(len(ahead), len(entries))]
		entries = entries[len(some):]
		for i := range min(len(ahead), len(entries)) {
			ahead[i] = base + uintptr(entries[i].offset)
		}
		ahead.Load(uintptr(min(max(averageSize, frame.SmallRecord-1), cacheLine)))
		if averageSize > cacheLine {
			for i := range ahead {
				ahead[i] += uintptr(min(averageSize, 2*cacheLine))
			}
			ahead.Load(uintptr(min(max(averageSize-2*cacheLine, 0), cacheLine)))
		}
		for i := range some {
			record := r.memory[some[i].offset:]
			keySize, valueSize, start := frame.Header(record)
			w.Append(record[:start+keySize+valueSize])
		}
	}
}
