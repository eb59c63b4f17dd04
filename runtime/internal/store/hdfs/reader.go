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

	"github.com/sethvargo/go-retry"

	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/hadoop/datanode"
	"github.com/howdah/howdah/runtime/internal/hadoop/erasure"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
)

const (
	// windowBlocks is how many blocks are located at once. A task reads little of a huge file.
	windowBlocks = 10
	reportLimit  = 10 * time.Second
)

var errReplaced = errors.New("the file was replaced or cut short while it was being read")

// open reads the bytes of a file as they are stored, from offset to the end. It also returns the
// file's FileEncryptionInfoProto, or nil. Errors of later reads name path.
func (nn *namenode) open(ctx context.Context, path, name string, offset int64) (_ io.ReadCloser, encryption []byte, _ error) {
	r := &reader{ctx: ctx, nn: nn, path: path, name: name, offset: offset}
	if err := r.locate(); err != nil {
		return nil, nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{bufio.NewReaderSize(r, datanode.PacketBytes), r}, r.encryption, nil
}

// A reader goes forward through a file, and knows where one window of its blocks is.
type reader struct {
	ctx        context.Context
	nn         *namenode
	path, name string
	offset     int64

	encryption    []byte
	policy        *erasure.Policy
	window        []hdfsrpc.Block
	end, fileSize int64 // Of the window, and of the file.

	block      hdfsrpc.Block
	current    blockReader // Nil between blocks.
	reading    *reading
	endReading context.CancelCauseFunc
	err        error
}

// A blockReader reads one block or block group.
type blockReader interface {
	// readAt gives at least one verified byte, or an error once it has tried all that it knows of.
	readAt(p []byte, offset int64) (int, error)
	close()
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
		length := l.growing.Length // A group's DataNodes cannot tell, for its parity may be unwritten.
		if l.policy == nil {
			if length, err = r.nn.visibleLength(r.ctx, *l.growing); err != nil {
				return err
			}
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
	r.window, r.end, r.fileSize, r.encryption, r.policy = l.blocks, end, l.fileSize, l.encryption, l.policy
	return nil
}

// continues reports whether the first of the new blocks is one of the old.
func continues(old, fresh []hdfsrpc.Block) bool {
	return len(fresh) > 0 && slices.ContainsFunc(old, func(b hdfsrpc.Block) bool { return b.ID == fresh[0].ID })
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
			if err == nil && r.current == nil {
				err = r.open()
			}
			if err != nil {
				return err
			}
			// In a snapshot, the last block may have grown past the file's end.
			n, err = r.current.readAt(p[:min(int64(len(p)), r.fileSize-r.offset)], r.offset-r.block.Offset)
			stale = true
			return retry.RetryableError(err)
		}))
	}
	if n == 0 {
		r.release()
		return 0, cmp.Or(r.err, io.EOF)
	}
	r.reportDamage()
	if r.offset += int64(n); r.offset == r.block.End() {
		r.release()
	}
	return n, nil
}

// open turns to the block at the offset.
func (r *reader) open() error {
	i := slices.IndexFunc(r.window, func(b hdfsrpc.Block) bool { return b.Offset <= r.offset && r.offset < b.End() })
	if i < 0 {
		return errors.New("the NameNode gave no block for it")
	}
	client, err := r.nn.dataNodes(r.ctx)
	if err != nil {
		return err
	}
	r.block, r.reading = r.window[i], &reading{client: client, silent: &r.nn.transfers.silent}
	r.reading.ctx, r.endReading = r.nn.fileContext(r.ctx)
	if r.policy != nil {
		r.current = newGroupReader(r.reading, r.block, *r.policy)
	} else {
		r.current = newSource(r.reading, r.block)
	}
	return nil
}

// reportDamage has the NameNode replace the replicas that failed their checksums. It waits until good bytes
// came from elsewhere, which shows that the fault is not this machine's.
func (r *reader) reportDamage() {
	damaged := r.reading.damaged
	if len(damaged) == 0 {
		return
	}
	r.reading.damaged = nil
	ctx, cancel := context.WithTimeout(r.ctx, reportLimit)
	defer cancel()
	_, _ = hdfsrpc.ReportBadBlocks.Call(ctx, r.nn, pb.Wrap(damaged)) // If it fails, the DataNode's own scan finds them.
	for _, b := range damaged {
		warn.Printf(r.ctx, "%s: block %d is damaged on the DataNode %s, so other blocks were read", r.path, int64(b.ID), b.Nodes[0].Host)
	}
}

func (r *reader) fail(err error) {
	if err != nil {
		r.err = r.nn.pathError("read", r.path, fmt.Errorf("at offset %d: %w", r.offset, err))
	}
}

func (r *reader) release() {
	if r.current != nil {
		r.current.close()
		r.endReading(fs.ErrClosed)
		r.current = nil
	}
}

func (r *reader) Close() error {
	r.release()
	r.fail(fs.ErrClosed)
	return nil
}
