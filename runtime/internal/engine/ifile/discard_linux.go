package ifile

import (
	"os"

	"golang.org/x/sys/unix"
)

func punchHole(file *os.File, offset, size int64) {
	// Where the file system has no holes, the bytes go when the file does.
	_ = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, size)
}
