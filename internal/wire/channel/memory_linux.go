package channel

import (
	"os"

	"golang.org/x/sys/unix"
)

func newSharedFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("howdah", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "shared memory"), nil
}
