package hdfs

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	library "github.com/colinmarc/hdfs/v2"
	"github.com/sethvargo/go-retry"

	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
)

const (
	packetBytes = 64 << 10
	// windowBlocks is how many blocks are located at once. A task reads little of a huge file.
	windowBlocks = 10
)

var errReplaced = errors.New("the file was replaced or cut short while it was being read")

// open reads the bytes of a file as they are stored, from offset to the end. It also returns the
// file's FileEncryptionInfoProto, or nil. Errors of later reads name path.
func (nn *namenode) open(ctx context.Context, path, name string, offset int64) (_ io.ReadCloser, encryption []byte, _ error) {
	r := &reader{ctx: ctx, nn: nn, path: path, name: name, offset: offset}
	if err := r.locate(); err != nil {
		return nil, nil, err
	}
	// The library mishandles reads smaller than a checksum chunk.
	return struct {
		io.Reader
		io.Closer
	}{bufio.NewReaderSize(r, packetBytes), r}, r.encryption, nil
}

// A reader shows the library one window of blocks at a time, as if it were the whole file, and
// only ever reads forward: the library's Seek can return the wrong bytes once reading has begun.
type reader struct {
	ctx        context.Context
	nn         *namenode
	path, name string
	offset     int64

	encryption    []byte
	window        []hdfsrpc.Block
	end, fileSize int64 // Of the window, and of the file.

	session *session
	file    *library.FileReader // Nil between windows.
	err     error
}

// locate fetches the window at the offset, with fresh DataNodes and block tokens.
func (r *reader) locate() error {
	defaults, err := r.nn.serverDefaults(r.ctx)
	if err != nil {
		return err
	}
	// Starting a byte early makes each window overlap the last, which shows a changed file.
	l, err := r.nn.layout(r.ctx, r.name, max(r.offset-1, 0), windowBlocks*defaults.BlockSize)
	if err != nil {
		return err
	}
	end := l.fileSize
	if len(l.blocks) > 0 {
		end = l.blocks[len(l.blocks)-1].End()
	}
	if l.growing != nil && end == l.fileSize {
		length, err := r.nn.visibleLength(r.ctx, *l.growing)
		if err != nil {
			return err
		}
		l.includeGrowing(length)
		end = l.fileSize
	}
	switch {
	case len(r.window) > 0 && (l.fileSize < r.fileSize || !continues(r.window, l.blocks)):
		return errReplaced
	case r.offset > l.fileSize:
		return fmt.Errorf("offset %d is past the end, at %d: %w", r.offset, l.fileSize, io.ErrUnexpectedEOF)
	case end <= r.offset && end < l.fileSize:
		return fmt.Errorf("the NameNode gave no block for offset %d", r.offset)
	}
	r.window, r.end, r.fileSize, r.encryption = l.blocks, end, l.fileSize, l.encryption
	return nil
}

// continues reports whether the first of the new blocks is one of the old.
func continues(old, fresh []hdfsrpc.Block) bool {
	return len(fresh) > 0 && slices.ContainsFunc(old, func(b hdfsrpc.Block) bool { return b.ID == fresh[0].ID })
}

func (r *reader) answer(method string, _ []byte) ([]byte, error) {
	switch method {
	case "getFileInfo":
		return pb.Marshal(pb.Wrap(hdfsrpc.Status{Type: hdfsrpc.TypeFile, Size: r.end})), nil
	case "getBlockLocations":
		return pb.Marshal(pb.Wrap(hdfsrpc.Locations{FileSize: r.end, Blocks: r.window, LastComplete: true})), nil
	case "renewLease":
		return nil, nil
	}
	return nil, fmt.Errorf("the HDFS library called %s while reading", method)
}

func (r *reader) Read(p []byte) (n int, err error) {
	if r.err == nil && r.offset < r.fileSize {
		backoff := func(failures uint64) (time.Duration, bool) {
			return time.Duration(failures) * r.nn.site.retryPause, int(failures) == r.nn.site.readRetries || r.nn.closed.Err() != nil
		}
		stale := r.offset == r.end
		r.fail(ipc.Retry(r.ctx, backoff, func() (err error) {
			if stale {
				r.release()
				err = r.locate()
			}
			if err == nil && r.file == nil {
				err = r.open()
			}
			if err != nil {
				return err
			}
			n, err = r.read(p)
			stale = true
			return retry.RetryableError(err)
		}))
	}
	if n == 0 {
		r.release()
		return 0, cmp.Or(r.err, io.EOF)
	}
	r.offset += int64(n)
	return n, nil
}

func (r *reader) open() (err error) {
	if r.session, err = r.nn.newSession(r.ctx, r.answer); err != nil {
		return err
	}
	if r.file, err = r.session.client.Open(r.name); err != nil {
		return err
	}
	_, err = r.file.Seek(r.offset, io.SeekStart)
	return err
}

// read returns bytes whose checksums were verified, or an error.
func (r *reader) read(p []byte) (int, error) {
	r.session.dials = 0
	n, err := r.file.Read(p)
	if err == nil && n > 0 && !r.session.interrupted.Load() {
		return n, nil
	}
	if err == nil || errors.Is(err, io.EOF) {
		// When a connection breaks inside a packet, the library hands over the part that came, unchecked.
		err = errors.New("the connection broke")
	}
	return 0, r.session.explain(err)
}

func (r *reader) fail(err error) {
	if err != nil {
		r.err = r.nn.pathError("read", r.path, fmt.Errorf("at offset %d: %w", r.offset, err))
	}
}

func (r *reader) release() {
	if r.file != nil {
		_ = r.file.Close() // It only closes a socket.
	}
	if r.session != nil {
		r.session.end(fs.ErrClosed)
	}
	r.file, r.session = nil, nil
}

func (r *reader) Close() error {
	r.release()
	r.fail(fs.ErrClosed)
	return nil
}
