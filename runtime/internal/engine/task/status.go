package task

import (
	"context"
	"io"
	"iter"
	"strings"
	"sync"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/hadoop/counters"
	"github.com/howdah/howdah/runtime/internal/store"
)

const reportInterval = 100 * time.Millisecond

// A tracker gathers an attempt's status from its goroutines. They call it for each batch, not for
// each record.
type tracker struct {
	mutex  sync.Mutex
	phase  Phase
	host   counters.Set
	plugin protocol.Report
	// The current stage takes the progress from one value to another, as done reaches total.
	from, to    float32
	done, total int64
	// changed says that the attempt has shown life since the last report.
	changed bool
}

func newTracker(isMap bool) *tracker {
	t := &tracker{phase: PhaseShuffle, host: counters.Set{}}
	if isMap {
		t.phase = PhaseMap
	}
	return t
}

func (t *tracker) change(apply func()) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	apply()
	t.changed = true
}

func (t *tracker) advance() { t.change(func() {}) }

func (t *tracker) begin(phase Phase, from, to float32, total int64) {
	t.change(func() { t.phase, t.from, t.to, t.done, t.total = phase, from, to, 0, total })
}

func (t *tracker) reach(done int64) { t.change(func() { t.done = done }) }
func (t *tracker) count(name string, n int64) {
	t.change(func() { t.host.Add(counters.TaskGroup, name, n) })
}
func (t *tracker) hear(report protocol.Report) { t.change(func() { t.plugin = report }) }
func (t *tracker) reset()                      { t.change(func() { t.host, t.plugin = counters.Set{}, protocol.Report{} }) }

// current also reports whether the status is news. A shuffle's always is: it may rightly wait for
// maps, and each fetch has timeouts of its own.
func (t *tracker) current() (status Status, isNews bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	share := min(1, float32(t.done)/float32(max(1, t.total)))
	status = Status{Phase: t.phase, Progress: t.from + (t.to-t.from)*share, Message: t.plugin.Status, Counters: counters.Set{}}
	status.Counters.AddAll(t.host)
	for _, c := range t.plugin.Counters {
		status.Counters.Add(c.Group, c.Name, c.Value)
	}
	isNews, t.changed = t.changed || t.phase == PhaseShuffle, false
	return status, isNews
}

func (t *tracker) final() Status {
	status, _ := t.current()
	status.Progress = 1
	return status
}

// reportTo falls silent while the host is stuck, as on a dead disk, so that the attempt times out.
func (t *tracker) reportTo(umbilical Umbilical) (stop func()) {
	stopping := make(chan struct{})
	var reporter sync.WaitGroup
	reporter.Go(func() {
		ticker := time.NewTicker(reportInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				if status, isNews := t.current(); isNews {
					umbilical.Report(status)
				}
			case <-stopping:
				return
			}
		}
	})
	return func() {
		close(stopping)
		reporter.Wait()
	}
}

// countedFS counts the bytes of input files, and takes them for a map's progress.
type countedFS struct {
	formats.FileSystem
	status *tracker
}

func (t *tracker) counter(path, group, name string, advances bool) func(int) {
	scheme := strings.ToUpper(store.SchemeOf(path)) + "_"
	return func(n int) {
		t.change(func() {
			t.host.Add(group, name, int64(n))
			t.host.Add(counters.FileSystemGroup, scheme+name, int64(n))
			if advances {
				t.done += int64(n)
			}
		})
	}
}

func (fs countedFS) Open(ctx context.Context, path string, offset int64) (io.ReadCloser, error) {
	file, err := fs.FileSystem.Open(ctx, path, offset)
	if err != nil {
		return nil, err
	}
	return countedReader{file, fs.status.counter(path, counters.InputGroup, "BYTES_READ", true)}, nil
}

func (fs countedFS) OpenFile(ctx context.Context, path string, size int64) (formats.File, error) {
	file, err := formats.OpenFile(ctx, fs.FileSystem, path, size)
	if err != nil {
		return nil, err
	}
	return countedFile{file, fs.status.counter(path, counters.InputGroup, "BYTES_READ", true)}, nil
}

// createCounted starts a file of the job's records.
func (h *host) createCounted(ctx context.Context, name string) (io.WriteCloser, error) {
	file, err := h.output.Create(ctx, name)
	if err != nil {
		return nil, err
	}
	return countedWriter{file, h.status.counter(h.outputDir, counters.OutputGroup, "BYTES_WRITTEN", false)}, nil
}

type countedReader struct {
	io.ReadCloser
	count func(int)
}

func (r countedReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	r.count(n)
	return n, err
}

type countedFile struct {
	formats.File
	count func(int)
}

func (f countedFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.File.ReadAt(p, offset)
	f.count(n)
	return n, err
}

// Prefetch implements [store.Prefetcher].
func (f countedFile) Prefetch(reads iter.Seq[store.Range]) { store.Prefetch(f.File, reads) }

type countedWriter struct {
	io.WriteCloser
	count func(int)
}

func (w countedWriter) Write(p []byte) (int, error) {
	n, err := w.WriteCloser.Write(p)
	w.count(n)
	return n, err
}
