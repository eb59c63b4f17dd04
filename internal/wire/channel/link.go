package channel

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The files of a link, in the order in which the plugin inherits them.
const (
	memoryFile = iota
	toPluginSocket
	toHostSocket
	inputFormatSocket
	outputFormatSocket
	// FileCount is the number of files in a link.
	FileCount
)

// The shared memory holds the cursor, then the ring to the plugin, then the ring to the host.
const (
	cursorSize = 4096
	memorySize = cursorSize + 2*ringSize
)

// A Link is one process's end of all that joins a host and a plugin, apart from gRPC. Its streams
// are independent: a format in the plugin is served while the mapper waits in Emit.
type Link struct {
	In     *Receiver
	Out    *Sender
	Cursor *Cursor
	// InputFormats and OutputFormats carry calls to the formats that live in the plugin.
	InputFormats, OutputFormats io.ReadWriter
	// Turn is held in the plugin by whichever goroutine runs user code. In and Out give it up
	// while they wait, so there they may be used only with it held.
	Turn sync.Mutex

	memory  []byte
	sockets []*os.File
	waiting atomic.Int32
	moves   atomic.Uint64
	// yielders counts the goroutines of a task that wait. Turn is free while there are any.
	yielders     int
	yieldersLock sync.Mutex
}

// New returns the host's end of a new link, and the files for [Join].
func New() (*Link, []*os.File, error) {
	memory, err := newSharedFile()
	if err != nil {
		return nil, nil, fmt.Errorf("making shared memory: %w", err)
	}
	link, files := &Link{}, []*os.File{memory}
	err = memory.Truncate(memorySize)
	for err == nil && len(files) < FileCount {
		var pair [2]int
		if pair, err = socketPair(); err == nil {
			files = append(files, os.NewFile(uintptr(pair[1]), "plugin socket"))
			err = link.adopt(pair[0])
		}
	}
	if err == nil {
		err = link.open(memory, false)
	}
	if err != nil {
		link.Close()
		CloseAll(files)
		return nil, nil, fmt.Errorf("making the link to the plugin: %w", err)
	}
	return link, files, nil
}

// Join returns the plugin's end of a link. It takes over the files.
func Join(files []*os.File) (*Link, error) {
	defer CloseAll(files)
	link := &Link{}
	for _, file := range files[toPluginSocket:] {
		fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
		if err == nil {
			err = link.adopt(fd)
		}
		if err != nil {
			link.Close()
			return nil, fmt.Errorf("joining the host: %w", err)
		}
	}
	if err := link.open(files[memoryFile], true); err != nil {
		link.Close()
		return nil, fmt.Errorf("joining the host: %w", err)
	}
	return link, nil
}

// CloseAll closes files that hold no unwritten data.
func CloseAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

func socketPair() ([2]int, error) {
	// macOS has no SOCK_CLOEXEC, so hold off forks until the flag is set.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(pair[0])
		unix.CloseOnExec(pair[1])
	}
	return pair, err
}

// adopt makes the socket non-blocking, so that Close wakes whoever waits on it.
func (l *Link) adopt(fd int) error {
	err := unix.SetNonblock(fd, true)
	l.sockets = append(l.sockets, os.NewFile(uintptr(fd), "plugin link"))
	return err
}

func (l *Link) open(memory *os.File, inPlugin bool) (err error) {
	l.memory, err = unix.Mmap(int(memory.Fd()), 0, memorySize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return err
	}
	l.Cursor = (*Cursor)(unsafe.Pointer(&l.memory[0]))
	socket := func(file int, yields bool) io.ReadWriter {
		return &watchedSocket{link: l, file: l.sockets[file-toPluginSocket], yields: yields}
	}
	in := ring{socket: socket(toHostSocket, inPlugin), memory: l.memory[cursorSize+ringSize:]}
	out := ring{socket: socket(toPluginSocket, inPlugin), memory: l.memory[cursorSize:][:ringSize]}
	if inPlugin {
		in, out = out, in
	}
	l.In, l.Out = &Receiver{ring: in}, &Sender{ring: out}
	l.InputFormats, l.OutputFormats = socket(inputFormatSocket, false), socket(outputFormatSocket, false)
	return nil
}

// Activity returns how many goroutines wait on the link now, and a number that grows with traffic.
func (l *Link) Activity() (waiting int, moves uint64) { return int(l.waiting.Load()), l.moves.Load() }

// Hangup fails every present and future wait on the link, at both ends.
func (l *Link) Hangup() { CloseAll(l.sockets) }

// Close hangs up and frees the shared memory. No goroutine may still use a batch or the cursor.
func (l *Link) Close() {
	l.Hangup()
	if l.memory != nil {
		_ = unix.Munmap(l.memory) // It fails only for memory that is not mapped.
		l.memory = nil
	}
}

func (l *Link) yield() {
	l.yieldersLock.Lock()
	defer l.yieldersLock.Unlock()
	l.yielders++
	if l.yielders == 1 {
		l.Turn.Unlock()
	}
}

func (l *Link) resume() {
	l.yieldersLock.Lock()
	defer l.yieldersLock.Unlock()
	l.yielders--
	if l.yielders == 0 {
		l.Turn.Lock()
	}
}

type watchedSocket struct {
	link   *Link
	file   *os.File
	yields bool
}

func (s *watchedSocket) Read(p []byte) (int, error)  { return s.wait(s.file.Read, p) }
func (s *watchedSocket) Write(p []byte) (int, error) { return s.wait(s.file.Write, p) }

func (s *watchedSocket) wait(transfer func([]byte) (int, error), p []byte) (int, error) {
	if s.yields {
		s.link.yield()
		defer s.link.resume()
	}
	s.link.waiting.Add(1)
	n, err := transfer(p)
	s.link.waiting.Add(-1)
	s.link.moves.Add(1)
	if err != nil {
		return n, errors.Join(ErrClosed, err)
	}
	return n, nil
}
