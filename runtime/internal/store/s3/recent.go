package s3

import (
	"context"
	"path"
	"slices"
	"sync"

	"github.com/howdah/howdah/runtime/internal/store"
)

const (
	// recentBytes and mostRecentReads bound all that is remembered, and smallRead one read.
	recentBytes, mostRecentReads, smallRead = 16 << 20, 4096, 1 << 20
	// One part in tailShare of an object holds most footers whole.
	tailShare = 256
)

// recall fills p from a recent read, if it can.
func (o *object) recall(p []byte, offset int64) bool {
	return o.recent.find(objectVersion{o.path, o.version}, p, offset)
}

// fetchOnce is fetch for a known version, and for what need not be remembered.
func (o *object) fetchOnce(ctx context.Context, p []byte, offset int64) (err error) {
	if !o.recall(p, offset) {
		_, err = o.fetch(ctx, p, offset)
	}
	return err
}

// fetchSmall is fetch for a known version, and for what may well be read again.
func (o *object) fetchSmall(ctx context.Context, p []byte, offset int64) error {
	if o.recall(p, offset) {
		return nil
	}
	read := recentRead{offset, make([]byte, len(p))}
	if tail := min(o.size/tailShare, smallRead); offset+int64(len(p)) == o.size && tail > int64(len(p)) {
		read = recentRead{o.size - tail, make([]byte, tail)}
	}
	if _, err := o.fetch(ctx, read.content, read.offset); err != nil {
		return err
	}
	copy(p, read.content[offset-read.offset:])
	o.recent.add(objectVersion{o.path, o.version}, read)
	return nil
}

// Warm implements [store.Warmer].
func (f *FileSystem) Warm(ctx context.Context, file store.Expected) {
	o, err := f.object(store.Expect(ctx, file), file.Path)
	if err != nil || o.version == "" || o.size == 0 {
		return
	}
	if o.size <= smallRead {
		_ = o.fetchSmall(ctx, make([]byte, o.size), 0)
	} else {
		_ = o.fetchHead(ctx, make([]byte, glanceSize), 0)
	}
}

// fetchHead brings the footer along, for a file whose name says that it will be wanted next.
func (o *object) fetchHead(ctx context.Context, p []byte, offset int64) error {
	if suffix := path.Ext(o.key); o.size > glanceSize && (suffix == ".parquet" || suffix == ".orc") {
		var footer sync.WaitGroup
		defer footer.Wait()
		footer.Go(func() { _ = o.fetchSmall(ctx, make([]byte, 1), o.size-1) }) // Its reader will meet any fault.
	}
	return o.fetchSmall(ctx, p, offset)
}

// recentReads spares requests for the head and the footer of a file, which every split reads.
type recentReads struct {
	mutex sync.Mutex
	// reads and order, which has an entry for each read, are oldest first.
	reads map[objectVersion][]recentRead
	order []objectVersion
	size  int
}

type objectVersion struct{ path, version string }

type recentRead struct {
	offset  int64
	content []byte
}

// find fills p, if one read holds all of it.
func (r *recentReads) find(of objectVersion, p []byte, offset int64) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, read := range r.reads[of] {
		if at := offset - read.offset; at >= 0 && at+int64(len(p)) <= int64(len(read.content)) {
			copy(p, read.content[at:])
			return true
		}
	}
	return false
}

func (r *recentReads) add(of objectVersion, read recentRead) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.reads == nil {
		r.reads = map[objectVersion][]recentRead{}
	}
	r.reads[of], r.order, r.size = append(r.reads[of], read), append(r.order, of), r.size+len(read.content)
	for r.size > recentBytes || len(r.order) > mostRecentReads {
		oldest := r.order[0]
		r.size, r.order = r.size-len(r.reads[oldest][0].content), r.order[1:]
		if r.reads[oldest] = slices.Delete(r.reads[oldest], 0, 1); len(r.reads[oldest]) == 0 {
			delete(r.reads, oldest)
		}
	}
}
