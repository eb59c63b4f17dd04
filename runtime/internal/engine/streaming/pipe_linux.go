package streaming

import "golang.org/x/sys/unix"

// resizePipe reports false if the user's pipes hold too much already.
func resizePipe(fd uintptr, size int) bool {
	_, err := unix.FcntlInt(fd, unix.F_SETPIPE_SZ, size)
	return err == nil
}
