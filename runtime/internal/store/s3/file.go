package s3

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/store"
)

// A file holds at most so many announced reads, and so many bytes in them.
const readsAhead, bytesAhead = 32, 32 << 20

// A file reads an object at any offset, and fetches no more than is read or announced.
type file struct {
	*object
	ctx    context.Context
	cancel context.CancelFunc
	listed int64

	mutex sync.Mutex
	// ahead holds the announced reads that have begun, and announced the rest.
	ahead     []*piece
	announced []store.Range
}

// OpenFile opens an object, which was listed with the given size, for reads at any offset.
func (f *FileSystem) OpenFile(ctx context.Context, path string, size int64) (formats.File, error) {
	o, err := f.object(ctx, path)
	if err != nil {
		return nil, err
	}
	if o.version == "" {
		info, err := f.head(ctx, path)
		if err != nil {
			return nil, err
		}
		o.version, o.size = info.ETag, info.Size
	}
	ctx, cancel := context.WithCancel(ctx)
	return &file{object: o, ctx: ctx, cancel: cancel, listed: size}, nil
}

func (f *file) Size() int64 { return f.listed }

func (f *file) Close() error {
	f.cancel()
	return nil
}

func (f *file) ReadAt(p []byte, offset int64) (n int, err error) {
	r := store.Range{Offset: offset, Length: min(int64(len(p)), f.listed-offset)}
	switch {
	case offset < 0:
		return 0, failure("read", f.path, fs.ErrInvalid)
	case offset >= f.listed:
		return 0, io.EOF
	case offset+r.Length > f.size:
		return 0, failure("read", f.path, fmt.Errorf("it has %d bytes, though %d were listed: %w", f.size, f.listed, io.ErrUnexpectedEOF))
	case r.Length == 0:
		return 0, nil
	}
	if early := f.take(r); early != nil {
		<-early.done
		err = early.err
		copy(p, early.data)
		early.release()
	} else if r.Length <= smallRead {
		err = f.fetchSmall(f.ctx, p[:r.Length], offset)
	} else {
		err = f.fetchInPieces(p[:r.Length], offset)
	}
	if err != nil {
		return 0, err
	} else if r.Length < int64(len(p)) {
		return int(r.Length), io.EOF
	}
	return len(p), nil
}

func (f *file) fetchInPieces(p []byte, offset int64) error {
	group, ctx := errgroup.WithContext(f.ctx)
	group.SetLimit(bytesAhead / pieceSize)
	for at := 0; at < len(p); at += pieceSize {
		group.Go(func() error { return f.fetchOnce(ctx, p[at:min(at+pieceSize, len(p))], offset+int64(at)) })
	}
	return group.Wait()
}

// Prefetch implements [store.Prefetcher].
func (f *file) Prefetch(reads iter.Seq[store.Range]) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.ahead, f.announced = nil, slices.DeleteFunc(slices.Collect(reads), func(r store.Range) bool {
		return r.Offset < 0 || r.Length <= 0 || r.Length > min(bytesAhead, f.size-r.Offset)
	})
	f.fetchAhead()
}

// take returns the piece for a read, if that was announced, and drops those that were passed over.
func (f *file) take(r store.Range) *piece {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	i := slices.IndexFunc(f.ahead, func(p *piece) bool { return p.Range == r })
	if i < 0 {
		return nil
	}
	taken := f.ahead[i]
	f.ahead = slices.Delete(f.ahead, 0, i+1)
	f.fetchAhead()
	return taken
}

func (f *file) fetchAhead() {
	var held int64
	for _, p := range f.ahead {
		held += p.Length
	}
	for len(f.announced) > 0 && len(f.ahead) < readsAhead && held+f.announced[0].Length <= bytesAhead {
		f.ahead, held = append(f.ahead, start(f.announced[0], f.fetchInPieces)), held+f.announced[0].Length
		f.announced = f.announced[1:]
	}
}
