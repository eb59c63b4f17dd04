// Package faultfs makes a chosen operation of a file system fail, so that a test can fail every
// step of some work in turn:
//
//	for n := 1; ; n++ {
//		faulty := faultfs.New(store.Local{}, faultfs.Crash, n)
//		err := work(faulty)
//		// Check what is left.
//		if faulty.Tripped() == "" {
//			break
//		}
//	}
package faultfs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/store"
)

// ErrInjected is the cause of every error that an [FS] makes up.
var ErrInjected = errors.New("injected fault")

// A Fault is a way to go wrong.
type Fault string

const (
	// Fail refuses one operation. A refused write stores half of its bytes.
	Fail Fault = "fail"
	// Crash refuses that operation and all later ones, as if the process had died.
	Crash Fault = "crash"
	// LoseReply does the operation and then reports an error.
	LoseReply Fault = "lose-reply"
)

// An FS counts the calls on a file system, and the reads, writes and closes of its files, apart
// from closing a file that was only read. It is safe for concurrent use.
type FS struct {
	inner store.FileSystem
	fault Fault

	mu      sync.Mutex
	left    int
	tripped string
}

// New returns a file system whose nth operation, counted from 1, has the fault.
func New(inner store.FileSystem, fault Fault, n int) *FS {
	return &FS{inner: inner, fault: fault, left: n}
}

// Tripped names the operation that had the fault, and is empty until there is one.
func (f *FS) Tripped() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.tripped
}

func (f *FS) do(op, path string, operation func() error) error {
	f.mu.Lock()
	f.left--
	faulty := f.left == 0 || f.fault == Crash && f.tripped != ""
	if f.left == 0 {
		f.tripped = op + " " + path
	}
	f.mu.Unlock()
	if !faulty {
		return operation()
	}
	if f.fault == LoseReply {
		_ = operation()
	}
	return &fs.PathError{Op: op, Path: path, Err: ErrInjected}
}

// fetch is do for an operation with a result, which it withholds on a fault.
func fetch[T any](f *FS, op, path string, operation func() (T, error)) (T, error) {
	var result, none T
	err := f.do(op, path, func() (err error) { result, err = operation(); return err })
	if err == nil {
		return result, nil
	}
	if file, ok := any(result).(io.Closer); ok && errors.Is(err, ErrInjected) {
		_ = file.Close()
	}
	return none, err
}

func (f *FS) Stat(ctx context.Context, path string) (formats.FileInfo, error) {
	return fetch(f, "stat", path, func() (formats.FileInfo, error) { return f.inner.Stat(ctx, path) })
}

func (f *FS) List(ctx context.Context, dir string) ([]formats.FileInfo, error) {
	return fetch(f, "list", dir, func() ([]formats.FileInfo, error) { return f.inner.List(ctx, dir) })
}

func (f *FS) Blocks(ctx context.Context, file formats.FileInfo) ([]formats.Block, error) {
	return fetch(f, "blocks", file.Path, func() ([]formats.Block, error) { return f.inner.Blocks(ctx, file) })
}

func (f *FS) Open(ctx context.Context, path string, offset int64) (io.ReadCloser, error) {
	file, err := fetch(f, "open", path, func() (io.ReadCloser, error) { return f.inner.Open(ctx, path, offset) })
	if err != nil {
		return nil, err
	}
	return reader{file, f, path}, nil
}

func (f *FS) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	file, err := fetch(f, "create", path, func() (io.WriteCloser, error) { return f.inner.Create(ctx, path) })
	if err != nil {
		return nil, err
	}
	return &writer{file: file, fs: f, path: path}, nil
}

func (f *FS) MkdirAll(ctx context.Context, path string) error {
	return f.do("mkdir", path, func() error { return f.inner.MkdirAll(ctx, path) })
}

func (f *FS) Rename(ctx context.Context, from, to string) error {
	return f.do("rename", from, func() error { return f.inner.Rename(ctx, from, to) })
}

func (f *FS) Remove(ctx context.Context, path string) error {
	return f.do("remove", path, func() error { return f.inner.Remove(ctx, path) })
}

func (f *FS) RemoveAll(ctx context.Context, path string) error {
	return f.do("remove all", path, func() error { return f.inner.RemoveAll(ctx, path) })
}

type reader struct {
	io.ReadCloser
	fs   *FS
	path string
}

func (r reader) Read(p []byte) (n int, err error) {
	err = r.fs.do("read", r.path, func() (err error) { n, err = r.ReadCloser.Read(p); return err })
	return n, err
}

type writer struct {
	file io.WriteCloser
	fs   *FS
	path string
}

func (w *writer) Write(p []byte) (n int, err error) {
	healthy := w.fs.Tripped() == ""
	err = w.fs.do("write", w.path, func() (err error) { n, err = w.file.Write(p); return err })
	if healthy && errors.Is(err, ErrInjected) && w.fs.fault != LoseReply {
		n, _ = w.file.Write(p[:len(p)/2])
	}
	return n, err
}

// Close frees the file even when it reports a fault.
func (w *writer) Close() error {
	err := w.file.Close()
	return w.fs.do("close", w.path, func() error { return err })
}
