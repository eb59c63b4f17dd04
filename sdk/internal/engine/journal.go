package engine

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"unsafe"

	"github.com/howdah/howdah/internal/data/aesctr"
	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/sdk/internal/gate"
	"github.com/howdah/howdah/serde"
)

// journalMemory is the size at which a journal's records go to disk.
const journalMemory = 256 << 10

// A journal holds back what one call of a mapper emits and counts.
type journal struct {
	// records are framed, with the number of their emitter as the target. Those before them are in
	// file, in pieces of these sizes.
	records []byte
	file    *aesctr.Spool
	pieces  []int
	counts  []increment
	// fromOthers says that a goroutine other than the task's own has emitted.
	fromOthers bool
}

type increment struct {
	total *int64
	by    int64
}

// reset empties the journal. User code may keep strings cut from records, so that is not reused.
func (j *journal) reset() {
	j.records, j.counts, j.fromOthers = j.records[len(j.records):], j.counts[:0], false
	if cap(j.records) < 1<<10 {
		j.records = make([]byte, 0, 32<<10)
	}
}

func (j *journal) count(total *int64, by int64) {
	for i := range j.counts {
		if j.counts[i].total == total {
			j.counts[i].by += by
			return
		}
	}
	j.counts = append(j.counts, increment{total, by})
}

func (j *journal) spill(dir string) (err error) {
	if j.file == nil {
		if j.file, err = aesctr.NewSpool(dir); err != nil {
			return err
		}
	}
	_, err = j.file.Write(j.records)
	j.pieces, j.records = append(j.pieces, len(j.records)), j.records[:0]
	return err
}

func (j *journal) closeFile() {
	if j.file != nil {
		j.file.Close()
		j.file, j.pieces = nil, nil
	}
}

func (j *journal) replay(r *Run) {
	var replays []func(key, value []byte)
	r.through(r.state, func() {
		replays = r.replays
		for _, c := range j.counts {
			*c.total += c.by
		}
	})
	var offset int64
	for _, size := range j.pieces {
		piece := make([]byte, size)
		if _, err := io.ReadFull(j.file.Section(offset, int64(size)), piece); err != nil {
			r.breakOnDisk(err)
		}
		offset += int64(size)
		replayAll(piece, replays)
	}
	replayAll(j.records, replays)
}

func replayAll(records []byte, replays []func(key, value []byte)) {
	var item frame.Item
	for len(records) > 0 {
		records, _ = item.Cut(records)
		replays[item.Target](item.Key, item.Value)
	}
}

// breakOnDisk is not permanent, as another attempt may find a better disk.
func (r *Run) breakOnDisk(err error) {
	r.breakWith(&protocol.Failure{Message: fmt.Sprintf("holding back a record's output on local disk: %v", err)})
}

var errUnknownRecord = errors.New("a goroutine that the mapper started has emitted, and --skip-bad-records cannot tell for which record; " +
	"emit from the mapper itself, and use Mapped.Concurrent to map several records at once")

// A holder lets the emitters of one pair of types write to journals.
type holder[K, V any] struct {
	run   *Run
	key   keeper[K]
	value keeper[V]
}

func newHolder[K, V any](r *Run) holder[K, V] {
	if !r.Guarded {
		return holder[K, V]{run: r}
	}
	return holder[K, V]{r, newKeeper[K](r), newKeeper[V](r)}
}

// hold wraps an emitter. Once user code has run, it needs the state gate.
func (h holder[K, V]) hold(emit func(K, V)) func(K, V) {
	r := h.run
	if !r.Guarded {
		return emit
	}
	target := len(r.replays)
	r.replays = append(r.replays, func(key, value []byte) { emit(h.key.restore(key), h.value.restore(value)) })
	return func(key K, value V) {
		var j *journal
		r.through(r.state, func() {
			caller := gate.Current()
			j = r.journalOf(caller)
			if j == nil {
				r.checkUnheld(caller)
				return
			}
			out := frame.Begin(j.records, target)
			start := len(out)
			out = h.key.save(out, key)
			middle := len(out)
			r.keep(j, frame.Finish(h.value.save(out, value), start, middle), caller)
		})
		if j == nil {
			emit(key, value)
		}
	}
}

// keep gives a journal its records, with one more.
func (r *Run) keep(j *journal, records []byte, caller gate.Goroutine) {
	j.records = records
	if r.inCall && caller != r.owner {
		j.fromOthers = true
		r.othersEmit.Store(true)
	}
	r.Cursor.Beats++
	if len(records) >= journalMemory {
		if err := j.spill(r.Request.WorkDir); err != nil {
			r.breakOnDisk(err)
		}
	}
}

// checkUnheld refuses a record that may belong to a concurrent call, if that may yet be skipped.
func (r *Run) checkUnheld(caller gate.Goroutine) {
	if caller == r.owner || !r.Request.SkipBadRecords {
		return
	}
	for range r.running.Range {
		r.Break(errUnknownRecord)
	}
}

// A keeper turns values into bytes that only this task reads.
type keeper[T any] struct {
	save    func(dst []byte, value T) []byte
	restore func(src []byte) T
}

// newKeeper gives the two directions a coder each, since they may run at once.
func newKeeper[T any](r *Run) keeper[T] {
	in, out := writer[T](r, "an emitted record"), writer[T](r, "an emitted record")
	switch {
	case in.flat:
		return keeper[T]{
			func(dst []byte, value T) []byte { return append(dst, memoryOf(&value)...) },
			func(src []byte) (value T) {
				copy(memoryOf(&value), src)
				return value
			},
		}
	case in.varying == nil:
		return keeper[T]{in.Append, out.Decode}
	}
	var (
		lock      sync.Mutex
		encodings []serde.Encoding
		readers   []*Coder[T]
	)
	return keeper[T]{
		func(dst []byte, value T) []byte {
			lock.Lock()
			defer lock.Unlock()
			encoding := in.EncodingOf(value)
			number := slices.Index(encodings, encoding)
			if number < 0 {
				number, readers = len(readers), append(readers, Must(NewCoder[T](r.Factory, encoding)))
				encodings = append(encodings, encoding)
			}
			return in.Append(binary.BigEndian.AppendUint32(dst, uint32(number)), value)
		},
		func(src []byte) T {
			lock.Lock()
			defer lock.Unlock()
			return readers[binary.BigEndian.Uint32(src)].Decode(src[4:])
		},
	}
}

func memoryOf[T any](value *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}
