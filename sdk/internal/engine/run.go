// Package engine runs one task inside a plugin: it decodes the host's batches, and serializes,
// combines and partitions what user code emits.
//
// Emit returns no error, so that user code stays plain. Whatever goes wrong below it therefore
// unwinds as a panic, through [Abort], and [Guard] turns that back into a value.
package engine

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/internal/data/vint"
	"github.com/howdah/howdah/internal/machine/garbage"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/internal/wire/userstack"
	"github.com/howdah/howdah/serde"
)

// A Run is the state of one task.
type Run struct {
	Request protocol.TaskRequest
	Factory *serde.Factory
	Cursor  *channel.Cursor
	// Split is the one being mapped.
	Split protocol.Split
	// Broken holds the first failure that must end the task, even if its panic is recovered or it
	// happened on another goroutine. The tasks of one link share it.
	Broken *atomic.Pointer[protocol.Failure]

	link *channel.Link
	// in[read:] is what is left of the batch in hand.
	in, out   []byte
	read      int
	ended     bool
	maxRecord int
	sinks     int
	// padded is how many bytes of in have at least 15 more after them.
	padded uintptr
	// lengths is room for those of a key and a value.
	lengths [2][9]byte

	dictionary dictionary
	gates
	reporter
	mapping
}

// NewRun prepares a task. With a nil link, it serves only to check types.
func NewRun(request protocol.TaskRequest, factory *serde.Factory, link *channel.Link) *Run {
	r := &Run{Request: request, Factory: factory, Cursor: new(channel.Cursor), Broken: new(atomic.Pointer[protocol.Failure]), link: link, gates: newGates()}
	r.maxRecord = Must(request.Setup.Settings.MaxRecordBytes())
	r.skip, r.Guarded = request.Skip, request.SkipBadRecords
	if link != nil {
		r.Cursor = link.Cursor
		*r.Cursor = channel.Cursor{}
		r.out = Must(link.Out.Buffer())
	}
	return r
}

// Abort ends the task with an error that no retry can mend.
func Abort(err error) { panic(permanent(err)) }

func permanent(err error) *protocol.Failure {
	return &protocol.Failure{Message: err.Error(), Stack: userstack.Current(), Permanent: true}
}

// Break is like Abort, for a mistake in the job that must not be taken for a bad record.
func (r *Run) Break(err error) { r.breakWith(permanent(err)) }

func (r *Run) breakWith(failure *protocol.Failure) {
	r.Broken.CompareAndSwap(nil, failure)
	panic(r.Broken.Load())
}

// checkSound ends the task if it is broken. No record is to blame.
func (r *Run) checkSound() {
	if failure := r.Broken.Load(); failure != nil {
		r.Cursor.Record = 0
		panic(failure)
	}
}

// Must returns value, or aborts.
func Must[T any](value T, err error) T {
	if err != nil {
		Abort(err)
	}
	return value
}

// Fail ends the task with the error that a user's function returned, if there is one.
func Fail(err error) {
	if err != nil {
		panic(&protocol.Failure{Message: err.Error()})
	}
}

// Guard calls work, and returns how it failed, if it did.
func Guard(work func()) (failure *protocol.Failure) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case *protocol.Failure:
			failure = value
		default:
			failure = &protocol.Failure{Message: fmt.Sprintf("panic: %v", value), Stack: userstack.Current()}
		}
	}()
	work()
	return nil
}

// next returns the next record, or false at a mark or the end.
func (r *Run) next() (key, value []byte, ok bool) {
	if r.read == len(r.in) && !r.receive() {
		return nil, nil, false
	}
	in := r.in[r.read:]
	keySize, valueSize, start := frame.Header(in)
	if keySize < 0 {
		return nil, nil, false
	}
	middle := start + keySize
	end := middle + valueSize
	r.read += end
	r.Cursor.Record++
	return in[start:middle:middle], in[middle:end:end], true
}

// nextMark returns the payload of the next item of the batch in hand, if that is a mark of the kind.
func (r *Run) nextMark(kind int) []byte {
	found, size, start := frame.Header(r.in[r.read:])
	if found != kind {
		return nil
	}
	r.read += start + size
	return r.in[r.read-size : r.read : r.read]
}

// receive takes the next batch onto the heap, where it stays for as long as user code keeps a
// string cut from it. Columns are read where they lie.
func (r *Run) receive() bool {
	if r.ended {
		return false
	}
	r.checkSound()
	r.Progress()
	r.in, r.read, r.padded = nil, 0, 0 // A huge batch must be gone before the next is made.
	batch, err := r.link.In.Next()
	if !protocol.IsColumns(batch) {
		batch, err = r.link.In.Own(batch, err)
	}
	r.ended = errors.Is(err, io.EOF)
	if !r.ended {
		r.in = Must(batch, err)
		r.padded = uintptr(max(len(batch)-15, 0))
	}
	return !r.ended
}

// NextSplit moves to the next split, once the records of the last have all been read.
func (r *Run) NextSplit() bool {
	for r.read < len(r.in) || r.receive() {
		kind, size, start := frame.Header(r.in[r.read:])
		payload := r.in[r.read+start:][:size]
		r.read += start + size
		if kind == protocol.MarkSplit {
			r.Split = Must(protocol.ParseSplit(payload))
			r.Cursor.Split, r.Cursor.Record = r.Cursor.Split+1, 0
			return true
		}
	}
	return false
}

// begin starts an outgoing record. Append its key and value to out, and then call finish.
func (r *Run) begin(target int) (out []byte, start int) {
	out = frame.Begin(r.out, target)
	return out, len(out)
}

// finish fills in the sizes of a record whose key is out[start:middle].
func (r *Run) finish(out []byte, start, middle int) {
	r.out = frame.Finish(out, start, middle)
	r.Cursor.Beats++
	if len(r.out) >= channel.BatchSize {
		r.flush()
	}
}

// writeStrings writes a whole record of two strings, each as a Text except for a bare key.
func (r *Run) writeStrings(target int, key string, bareKey bool, value string) {
	r.checkSize(len(key) + len(value))
	var keyLength []byte
	if !bareKey {
		keyLength = vint.Append(r.lengths[0][:0], int64(len(key)))
	}
	valueLength := vint.Append(r.lengths[1][:0], int64(len(value)))
	r.out = frame.AppendHeader(vint.Append(r.out, int64(target)), len(keyLength)+len(key), len(valueLength)+len(value))
	r.out = append(r.out, keyLength...)
	r.Cursor.Beats++
	if len(key)+len(value) >= channel.BatchSize {
		r.renew(r.link.Out.SendParts(r.out, bytesOf(key), valueLength, bytesOf(value)))
		return
	}
	r.out = append(append(append(r.out, key...), valueLength...), value...)
	if len(r.out) >= channel.BatchSize {
		r.flush()
	}
}

func bytesOf(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// checkSize refuses a record that is over the limit. Lengths written beside a key and a value do
// not count, so that whatever an InputFormat may read can be emitted.
func (r *Run) checkSize(size int) {
	const framing = 32
	if size > r.maxRecord+framing {
		r.refuseSize(size)
	}
}

func (r *Run) refuseSize(size int) {
	Abort(fmt.Errorf("an emitted record of %d bytes is over the limit of %d; raise howdah.record.max.bytes", size, r.maxRecord))
}

func (r *Run) flush() {
	size := len(r.out)
	r.renew(r.link.Out.Send(r.out))
	garbage.Collect(size)
}

// renew starts the next batch, given the result of sending the last.
func (r *Run) renew(err error) {
	if err == nil {
		r.out, err = r.link.Out.Buffer()
	}
	if err != nil {
		r.out = nil
		r.breakWith(&protocol.Failure{Message: err.Error()})
	}
}

// Do runs the task, and sends its last output and counters. However that ends, no goroutine can
// reach the link through this Run afterwards.
func (r *Run) Do(task func()) {
	defer r.closeGates()
	goroutines, created := runtime.NumGoroutine(), goroutinesCreated()
	if failure := Guard(task); failure != nil {
		r.breakWith(failure)
	}
	r.closeGates()
	r.Cursor.Stage = channel.StageIdle
	r.awaitStragglers(goroutines)
	if goroutinesCreated() != created {
		r.letStragglersRun()
	}
	r.checkSound()
	r.send(r.totals())
	Fail(r.link.Out.End())
}
