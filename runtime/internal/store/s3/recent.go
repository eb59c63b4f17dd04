package s3

import (
	"context"
	"slices"
	"sync"
)

const (
	// recentBytes and mostRecentReads bound all that is remembered, and smallRead one read.
	recentBytes, mostRecentReads, smallRead = 16 << 20, 4096, 1 << 20
	// One part in tailShare of an object holds most footers whole.
	tailShare = 256
)

// fetchSmall is fetch for a known version, and for what may well be read again.
func (o *object) fetchSmall(ctx context.Context, p []byte, offset int64) error {
	of := objectVersion{o.path, o.version}
	if o.recent.find(of, p, offset) {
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
	o.recent.add(of, read)
	return nil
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
