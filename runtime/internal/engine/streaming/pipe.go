package streaming

import (
	"errors"
	"io"
	"os"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// dataPipeSize lets 60 tasks run at once within what Linux allows the pipes of one user.
	dataPipeSize  = 512 << 10
	errorPipeSize = 64 << 10
	// Most programs read and write 4 KiB at a time, and each time would wake us. So after moving less
	// than this share of a pipe, we let it fill or drain for a pause that no such program outruns.
	smallShare = 16
	pause      = time.Millisecond
	// lateLimit is how much may still come out of a pipe after its program has exited.
	lateLimit = 64 << 20
)

// A pipe is our end of one, which serves one goroutine.
type pipe struct {
	file *os.File
	raw  syscall.RawConn
	// small is the size of a transfer that is followed by a pause. It is 0 if the pipe has no room for one.
	small int
}

// newPipe also returns the program's end.
func newPipe(size int, toProgram bool) (p pipe, theirs *os.File, err error) {
	if p.file, theirs, err = os.Pipe(); err != nil {
		return p, nil, err
	}
	if toProgram {
		p.file, theirs = theirs, p.file
	}
	if resizePipe(theirs.Fd(), size) {
		p.small = size / smallShare
	}
	p.raw, err = p.file.SyscallConn()
	return p, theirs, err
}

// write calls moved each time the program has taken some of the data.
func (p *pipe) write(data []byte, moved func()) error {
	for len(data) > 0 {
		var n int
		var failure error
		err := p.raw.Write(func(fd uintptr) bool {
			n, failure = syscall.Write(int(fd), data)
			return !errors.Is(failure, syscall.EAGAIN)
		})
		if errors.Is(failure, syscall.EINTR) {
			continue
		} else if err != nil || failure != nil {
			return errors.Join(err, failure)
		}
		moved()
		if data = data[n:]; len(data) > 0 && n < p.small {
			time.Sleep(pause)
		}
	}
	return nil
}

var errLateFlood = errors.New("the program exited, and left a process that goes on writing; make it wait for its children")

// An outlet reads a program's standard output or error. Its children may hold the pipe open, so
// once it has exited the outlet ends when they have been idle for its patience, in all.
type outlet struct {
	pipe
	// patience is nil until the program has exited.
	patience atomic.Pointer[time.Duration]
	// childrenWork, if set, reports whether they are busy, as sort is long before it writes.
	childrenWork func() bool

	wasSmall bool
	idle     time.Duration
	late     int
	// abandoned says that the pipe was still open when Read gave io.EOF.
	abandoned bool
}

// noteExit says how long to wait for children. It may be called from any goroutine.
func (o *outlet) noteExit(patience time.Duration) {
	o.patience.Store(&patience)
	_ = o.file.SetReadDeadline(time.Now()) // This wakes the reader. It fails only once that has ended.
}

func (o *outlet) Read(buffer []byte) (n int, err error) {
	if o.patience.Load() == nil {
		if o.wasSmall {
			time.Sleep(pause)
		}
		n, err = o.file.Read(buffer)
		if o.wasSmall = n < o.small; !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
	}
	for o.late <= lateLimit {
		var failure error
		err := o.raw.Control(func(fd uintptr) { n, failure = syscall.Read(int(fd), buffer) })
		switch {
		case err != nil:
			return 0, err
		case n > 0:
			o.late += n
			return n, nil
		case failure == nil:
			return 0, io.EOF
		case !errors.Is(failure, syscall.EAGAIN) && !errors.Is(failure, syscall.EINTR):
			return 0, failure
		case o.idle >= *o.patience.Load():
			o.abandoned = true
			return 0, io.EOF
		}
		if o.childrenWork == nil || !o.childrenWork() {
			o.idle += 10 * pause
		}
		time.Sleep(10 * pause)
	}
	return 0, errLateFlood
}
