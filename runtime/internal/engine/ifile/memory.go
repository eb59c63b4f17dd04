package ifile

import (
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/howdah/howdah/internal/machine/hugepage"
)

// A Memory holds segments that would otherwise go to disk, outside the Go heap. Each can be read
// only once, because reading gives its pages back to the system. It is safe for concurrent use.
type Memory struct {
	region []byte
	taken  atomic.Int64
	// shared counts what this and other memories hold, which together is no more than the region's size.
	shared *atomic.Int64
}

// NewMemory reserves size bytes, which cost nothing until they are written.
func NewMemory(size int) (*Memory, error) { return NewSharedMemory(size, new(atomic.Int64)) }

// NewSharedMemory is like [NewMemory], but what the others with that count hold is taken off its size.
func NewSharedMemory(size int, shared *atomic.Int64) (*Memory, error) {
	if size == 0 {
		return &Memory{shared: shared}, nil
	}
	region, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return nil, err
	}
	// A small job should not pay for clearing a whole huge page.
	hugepage.Advise(region[min(size, hugepage.Size):])
	return &Memory{region: region, shared: shared}, nil
}

// Size returns the number of bytes that were reserved.
func (m *Memory) Size() int { return len(m.region) }

// Free returns the number of bytes that no writer has taken.
func (m *Memory) Free() int { return len(m.region) - int(m.taken.Load()) }

// Create returns a writer for records of that many bytes in all, or nil if there is no room for them.
func (m *Memory) Create(recordBytes, segments int) *Writer {
	size := int64(recordBytes + segments*len(endMarker))
	for {
		held := m.shared.Load()
		if held+size > int64(len(m.region)) {
			return nil
		}
		if m.shared.CompareAndSwap(held, held+size) {
			start := m.taken.Add(size) - size
			return &Writer{buffer: m.region[start : start : start+size]}
		}
	}
}

// Close frees the memory. No segment in it may still be in use.
func (m *Memory) Close() {
	if m.region != nil {
		_ = unix.Munmap(m.region) // It fails only for memory that is not mapped.
		m.region = nil
		m.shared.Add(-m.taken.Load())
	}
}

// giveBack frees the whole huge pages within used, and returns how far into it they reach.
func giveBack(used []byte) int {
	start := int(-uintptr(unsafe.Pointer(unsafe.SliceData(used))) % hugepage.Size)
	if len(used) < start+hugepage.Size {
		return 0
	}
	end := len(used) - (len(used)-start)%hugepage.Size
	_ = unix.Madvise(used[start:end], unix.MADV_DONTNEED) // Otherwise they go when the job ends.
	return end
}
