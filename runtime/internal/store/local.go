package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/howdah/howdah/formats"
)

const localBlockSize = 128 << 20

// Local is this machine's file system, which storage.Local describes.
type Local struct{}

var errIrregular = errors.New("it is a pipe, socket or device: save the data to a regular file first")

// Stat describes a file or folder, following symbolic links.
func (Local) Stat(_ context.Context, path string) (formats.FileInfo, error) {
	info, err := statAt(unix.AT_FDCWD, path, path)
	if errors.Is(err, unix.ENOTDIR) {
		err = unix.ENOENT
	}
	return info, pathError("stat", path, err)
}

func statAt(dirFD int, name, path string) (formats.FileInfo, error) {
	var stat unix.Stat_t
	if err := uninterrupted(func() error { return unix.Fstatat(dirFD, name, &stat, 0) }); err != nil {
		return formats.FileInfo{}, err
	}
	info := formats.FileInfo{Path: path, BlockSize: localBlockSize, ModTime: time.Unix(stat.Mtim.Unix())}
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		info.IsDir = true
	case unix.S_IFREG:
		info.Size = stat.Size
	default:
		return formats.FileInfo{}, errIrregular
	}
	return info, nil
}

// List describes a folder's children, sorted by name.
func (Local) List(ctx context.Context, dir string) ([]formats.FileInfo, error) {
	folder, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = folder.Close() }()
	names, err := folder.Readdirnames(-1)
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	fd := int(folder.Fd())
	children := make([]formats.FileInfo, 0, len(names))
	for _, name := range names {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		path := Join(dir, name)
		info, err := statAt(fd, name, path)
		if err != nil {
			var link unix.Stat_t
			if errors.Is(unix.Fstatat(fd, name, &link, unix.AT_SYMLINK_NOFOLLOW), unix.ENOENT) {
				continue // Deleted since the folder was read.
			}
			info = formats.FileInfo{Path: path, Size: 1, BlockSize: localBlockSize}
		}
		children = append(children, info)
	}
	return children, nil
}

// Blocks returns nothing: a local file is equally near to every task.
func (Local) Blocks(context.Context, formats.FileInfo) ([]formats.Block, error) { return nil, nil }

// Open reads a regular file from offset to its end.
func (Local) Open(_ context.Context, path string, offset int64) (io.ReadCloser, error) {
	file, err := openRegular(path, offset)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// OpenFile opens a regular file, which was listed with the given size, for reads at any offset.
func (Local) OpenFile(_ context.Context, path string, size int64) (formats.File, error) {
	file, err := openRegular(path, 0)
	if err != nil {
		return nil, err
	}
	return localFile{io.NewSectionReader(file, 0, size), file}, nil
}

type localFile struct {
	*io.SectionReader
	file *os.File
}

func (f localFile) Close() error { return f.file.Close() }

func (f localFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.SectionReader.ReadAt(p, offset)
	if end := offset + int64(n); errors.Is(err, io.EOF) && end < f.Size() {
		err = pathError("read", f.file.Name(), fmt.Errorf("offset %d is past the end, though %d bytes were listed: %w", end, f.Size(), io.ErrUnexpectedEOF))
	}
	return n, err
}

func openRegular(path string, offset int64) (*os.File, error) {
	// Without O_NONBLOCK, opening a pipe waits for a writer.
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if err := seekRegular(file, offset); err != nil {
		_ = file.Close()
		return nil, pathError("open", path, err)
	}
	return file, nil
}

func seekRegular(file *os.File, offset int64) error {
	switch info, err := file.Stat(); {
	case err != nil:
		return err
	case info.IsDir():
		return unix.EISDIR
	case !info.Mode().IsRegular():
		return errIrregular
	case offset > info.Size():
		return fmt.Errorf("offset %d is past the end, at %d: %w", offset, info.Size(), io.ErrUnexpectedEOF)
	case offset == 0:
		return nil
	}
	_, err := file.Seek(offset, io.SeekStart)
	return err
}

// Create makes a file and any missing parents, and fails if the file exists.
func (l Local) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	file, err := os.OpenFile(path, flags, 0o666)
	if errors.Is(err, fs.ErrNotExist) {
		if err = l.MkdirAll(ctx, Dir(path)); err == nil {
			file, err = os.OpenFile(path, flags, 0o666)
		}
	}
	if err != nil {
		return nil, err
	}
	return file, nil
}

// MkdirAll makes a folder and any missing parents.
func (Local) MkdirAll(_ context.Context, path string) error { return os.MkdirAll(path, 0o777) }

// Rename moves from to exactly the name to, replacing a file or an empty folder of that name.
func (Local) Rename(_ context.Context, from, to string) error {
	// os.Rename will not replace a folder, even an empty one.
	if err := uninterrupted(func() error { return unix.Rename(from, to) }); err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return nil
}

// Remove deletes a file or an empty folder.
func (Local) Remove(_ context.Context, path string) error { return os.Remove(path) }

// RemoveAll deletes a file or a whole tree. It removes symbolic links, not what they point to.
func (Local) RemoveAll(_ context.Context, path string) error { return os.RemoveAll(path) }

// uninterrupted repeats a system call that a signal cut short, as happens on NFS and FUSE.
func uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}
