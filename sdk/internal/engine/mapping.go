package engine

import (
	"sync"

	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/sdk/internal/gate"
)

// mapping is the state of a task whose mapper calls are guarded: what each emits and counts goes to
// a journal, which is replayed once the call has succeeded. A bad record then leaves no trace, just
// as when it crashes the process and the task is run again without it. And concurrent calls take
// effect in input order.
type mapping struct {
	// Guarded says that every record must go through TryRecord. It is set before any emitter is made.
	Guarded bool
	// Concurrency is how many calls of the current mapper may run at once, or 0 if it starts none.
	Concurrency int
	// HasCleanup says that the current mapper can wait for goroutines that outlive its calls.
	HasCleanup bool

	skip []protocol.Position
	// replays has, for each emitter, the function that takes its records from a journal.
	replays []func(key, value []byte)
	// inPlace is the call that the task's own goroutine makes, if inCall is set.
	inPlace call
	inCall  bool
	// started holds the concurrent calls, oldest first, and running those under way, by goroutine.
	started []*call
	running sync.Map
}

// A call is the mapping of one record.
type call struct {
	journal
	record  uint64
	failure *protocol.Failure
	// returned is made when a goroutine is started for the call, and closed by that.
	returned chan struct{}
}

// MapSplit passes each record of the current split to mapper.
func MapSplit[T, K, V any](r *Run, task T, source *Source[K, V], mapper func(T, K, V) error) {
	r.Cursor.Stage = channel.StageMap
	decodeKey, decodeValue := source.Key, source.Value
	for {
		key, value, ok := r.next()
		switch {
		case !ok:
			payload := r.nextMark(protocol.MarkDatums)
			if payload == nil {
				return
			}
			mapDatums(r, task, source, payload, mapper)
		case r.Guarded:
			r.TryRecord(func() { Fail(mapper(task, decodeKey(key), decodeValue(value))) })
		default:
			if err := mapper(task, decodeKey(key), decodeValue(value)); err != nil {
				Fail(err)
			}
		}
	}
}

// TryRecord maps the record that the cursor is on, in a guarded task.
func (r *Run) TryRecord(mapRecord func()) {
	switch {
	case len(r.skip) > 0 && r.skip[0] == protocol.Position{Split: r.Cursor.Split, Record: r.Cursor.Record}:
		r.skip = r.skip[1:]
	case r.Concurrency > 0:
		r.startCall(mapRecord)
	default:
		c := &r.inPlace
		c.reset()
		r.through(r.state, func() { r.inCall = true })
		c.record, c.failure = r.Cursor.Record, Guard(mapRecord)
		r.through(r.state, func() { r.inCall = false })
		r.settle(c)
	}
}

// settle lets a call that has returned take effect. The cursor must be on its record.
func (r *Run) settle(c *call) {
	defer c.closeFile()
	switch {
	case c.failure == nil:
		r.checkSound() // A goroutine that the call started may have failed.
		c.replay(r)
	case r.Broken.Load() != nil:
		panic(r.Broken.Load())
	case !r.Request.SkipBadRecords:
		panic(c.failure)
	case c.fromOthers && r.HasCleanup:
		r.Break(errUnknownRecord)
	default:
		bad := protocol.BadRecord{Position: protocol.Position{Split: r.Cursor.Split, Record: c.record}, Error: c.failure.Error()}
		r.through(r.output, func() {
			r.out = bad.Append(r.out)
			r.flush()
		})
	}
}

// journalOf returns the journal for what a goroutine emits and counts, or nil if that takes effect
// at once. It needs the state gate.
func (r *Run) journalOf(caller gate.Goroutine) *journal {
	if r.inCall {
		return &r.inPlace.journal
	}
	if c := r.callOn(caller); c != nil {
		return &c.journal
	}
	return nil
}

func (r *Run) callOn(goroutine gate.Goroutine) *call {
	if c, ok := r.running.Load(goroutine); ok {
		return c.(*call)
	}
	return nil
}

// callsAhead is how many records are taken on for each that may run, so that one slow call does not
// stop the others.
const callsAhead = 4

// Concurrently returns the mapper to use for the current split. If that starts goroutines,
// AwaitCalls must follow the last record.
func Concurrently[T, K, V any](r *Run, mapper func(T, K, V) error) func(T, K, V) error {
	if r.Concurrency == 0 {
		return mapper
	}
	turns := make(chan struct{}, r.Concurrency)
	return func(task T, key K, value V) error {
		c := r.started[len(r.started)-1]
		turns <- struct{}{}
		c.returned = make(chan struct{})
		go func() {
			r.running.Store(gate.Current(), c)
			defer func() {
				r.running.Delete(gate.Current())
				<-turns
				close(c.returned)
			}()
			c.failure = goexit
			c.failure = Guard(func() { Fail(mapper(task, key, value)) })
		}()
		return nil
	}
}

var goexit = &protocol.Failure{Message: "its goroutine was ended by runtime.Goexit"}

func (r *Run) startCall(decodeAndStart func()) {
	r.settleCalls(callsAhead*r.Concurrency - 1)
	c := &call{record: r.Cursor.Record}
	r.started = append(r.started, c)
	if failure := Guard(decodeAndStart); failure != nil {
		c.failure = failure
	}
}

// AwaitCalls waits for the concurrent calls, and lets them take effect.
func (r *Run) AwaitCalls() { r.settleCalls(0) }

// settleCalls settles the oldest calls, until no more than the given number are left.
func (r *Run) settleCalls(left int) {
	cursor, newest := r.Cursor, r.Cursor.Record
	cursor.Stage = channel.StageMapConcurrent
	for len(r.started) > left {
		c := r.started[0]
		r.started[0], r.started = nil, r.started[1:]
		if c.returned != nil {
			<-c.returned
		}
		cursor.Stage, cursor.Record = channel.StageMap, c.record
		r.settle(c)
		cursor.Stage, cursor.Record = channel.StageMapConcurrent, newest
		r.Progress()
	}
}
