package sorter

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/machine/hugepage"
)

// A Buffer is memory to sort in. It lies outside the Go heap, so that it does not make the
// collector put off its work, and it can serve one task after another without being touched afresh.
// The zero value is ready for use.
type Buffer struct{ memory []byte }

func (b *Buffer) reserve(size int) ([]byte, error) {
	if len(b.memory) == size {
		return b.memory, nil
	}
	b.Release()
	memory, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, fmt.Errorf("reserving %d MiB to sort in; lower %s: %w", size>>20, setting.SortMB, err)
	}
	// A small job touches only the two ends, and should not pay for clearing whole huge pages there.
	if margin := 2 << 20; size > 4*margin {
		hugepage.Advise(memory[margin : size-margin])
	}
	b.memory = memory
	return memory, nil
}

// Release gives the memory back to the system.
func (b *Buffer) Release() {
	if b.memory != nil {
		_ = unix.Munmap(b.memory) // It fails only for memory that is not mapped.
		b.memory = nil
	}
}
