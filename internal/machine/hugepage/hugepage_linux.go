package hugepage

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

func advise(memory []byte) {
	skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(memory))) % uintptr(os.Getpagesize()))
	_ = unix.Madvise(memory[skip:], unix.MADV_HUGEPAGE) // Only a hint: some kernels lack them.
}
