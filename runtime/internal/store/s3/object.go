package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"sync"

	"github.com/minio/minio-go/v7"

	"github.com/howdah/howdah/runtime/internal/store"
)

// An object is one version of a key. The version and size are known before the first read, or else
// after it. From then on it is safe for concurrent use.
type object struct {
	*bucket
	path, key string
	version   string
	size      int64
	recent    *recentReads
}

func (f *FileSystem) object(ctx context.Context, path string) (*object, error) {
	b, key, err := f.locateObject(ctx, path)
	if err != nil {
		return nil, failure("open", path, err)
	}
	expected := store.Expectation(ctx, path)
	return &object{bucket: b, path: path, key: key, version: expected.Version, size: expected.Size, recent: &f.recent}, nil
}

// fetch fills p from offset on, and goes on from wherever a body breaks off. Only the first read
// of an unknown version can give less, if the object ends.
func (o *object) fetch(ctx context.Context, p []byte, offset int64) (filled int, err error) {
	err = o.retry(ctx, func() error {
		body, err := o.get(ctx, offset+int64(filled), offset+int64(len(p)))
		if err != nil {
			return err
		}
		defer body.Close()
		p = p[:min(int64(len(p)), o.size-offset)]
		n, err := io.ReadFull(body, p[filled:])
		if filled += n; err != nil && n > 0 {
			return advanced{err}
		}
		return err
	})
	if hasStatus(err, http.StatusPreconditionFailed) || o.version != "" && hasStatus(err, http.StatusRequestedRangeNotSatisfiable) {
		err = store.ErrReplaced
	} else if errors.Is(err, fs.ErrNotExist) {
		err = fs.ErrNotExist
	}
	return filled, failure("read", o.path, err)
}

func (o *object) get(ctx context.Context, from, to int64) (io.ReadCloser, error) {
	options := minio.GetObjectOptions{ServerSideEncryption: o.customerKey()}
	options.Set("Range", fmt.Sprintf("bytes=%d-%d", from, to-1))
	if o.version != "" {
		options.Set("If-Match", `"`+o.version+`"`)
	}
	body, info, header, err := o.client.GetObject(ctx, o.name, o.key, options)
	if err != nil {
		return nil, err
	}
	first, last, size := int64(0), info.Size-1, info.Size
	if given := header.Get("Content-Range"); given != "" {
		_, err = fmt.Sscanf(given, "bytes %d-%d/%d", &first, &last, &size)
	}
	switch {
	case o.version != "" && (info.ETag != o.version || err == nil && size != o.size): // Not every store heeds the condition.
		err = final{store.ErrReplaced}
	case err != nil || first != from || size < first || info.ETag == "":
		err = final{fmt.Errorf("%s gave no ETag, or other bytes than were asked for", o.endpoint.Host)}
	case hasClientEncryption(header):
		err = final{errClientEncryption}
	case o.version == "":
		o.version, o.size = info.ETag, size
	}
	if err != nil {
		_ = body.Close()
		return nil, err
	}
	return body, nil
}

var errClientEncryption = errors.New("its writer encrypted it before sending, which is not supported: have the server encrypt it")

func hasClientEncryption(header http.Header) bool {
	return header.Get("X-Amz-Meta-X-Amz-Key-V2") != "" || header.Get("X-Amz-Meta-X-Amz-Key") != ""
}

// A piece is a range that is being fetched.
type piece struct {
	store.Range
	// data and err may be used once done is closed.
	data []byte
	err  error
	done chan struct{}
}

// pieceSize is the most that one request asks for.
const pieceSize = 4 << 20

// largeBuffers hold pieceSize bytes each.
var largeBuffers = sync.Pool{New: func() any { return new([pieceSize]byte) }}

// start fetches a range in the background.
func start(r store.Range, fetch func(p []byte, offset int64) error) *piece {
	p := &piece{Range: r, done: make(chan struct{})}
	if pieceSize/2 < r.Length && r.Length <= pieceSize {
		p.data = largeBuffers.Get().(*[pieceSize]byte)[:r.Length]
	} else {
		p.data = make([]byte, r.Length)
	}
	go func() {
		defer close(p.done)
		p.err = fetch(p.data, r.Offset)
	}()
	return p
}

// release gives back the memory of a piece that is done.
func (p *piece) release() {
	if cap(p.data) == pieceSize {
		largeBuffers.Put((*[pieceSize]byte)(p.data[:pieceSize]))
	}
	p.data = nil
}
