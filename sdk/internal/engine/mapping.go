package engine

import (
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
)

// skipper holds back a record's output until its mapper has returned. A bad record then leaves no
// trace, just as when it crashes the process and the task is run again without it.
type skipper struct {
	skip    []protocol.Position
	holding bool
	held    []func()
	undo    []increment
}

type increment struct {
	total *int64
	by    int64
}

// Increment adds to a user's counter.
func (r *Run) Increment(total *int64, by int64) {
	*total += by
	r.Cursor.Beats++
	if r.holding {
		r.undo = append(r.undo, increment{total, by})
	}
}

// Hold wraps an emitter so that it takes part in the skipping of bad records.
func Hold[K, V any](r *Run, key *Coder[K], value *Coder[V], emit func(K, V)) func(K, V) {
	if !r.Request.SkipBadRecords {
		return emit
	}
	return func(k K, v V) {
		if !r.holding {
			emit(k, v)
			return
		}
		k, v = key.Copy(k), value.Copy(v)
		r.Cursor.Beats++
		r.held = append(r.held, func() { emit(k, v) })
	}
}

// MapSplit passes each record of the current split to mapper.
func MapSplit[T, K, V any](r *Run, task T, decodeKey func([]byte) K, decodeValue func([]byte) V, mapper func(T, K, V) error) {
	r.Cursor.Stage = channel.StageMap
	for {
		key, value, ok := r.next()
		switch {
		case !ok:
			return
		case r.Request.SkipBadRecords:
			r.tryRecord(func() { Fail(mapper(task, decodeKey(key), decodeValue(value))) })
		default:
			if err := mapper(task, decodeKey(key), decodeValue(value)); err != nil {
				Fail(err)
			}
		}
	}
}

func (r *Run) tryRecord(mapRecord func()) {
	here := protocol.Position{Split: r.Cursor.Split, Record: r.Cursor.Record}
	if len(r.skip) > 0 && r.skip[0] == here {
		r.skip = r.skip[1:]
		return
	}
	r.holding, r.held, r.undo = true, r.held[:0], r.undo[:0]
	failure := Guard(mapRecord)
	r.holding = false
	switch {
	case failure == nil:
		for _, emit := range r.held {
			emit()
		}
		return
	case r.broken != nil:
		panic(r.broken)
	}
	for _, u := range r.undo {
		*u.total -= u.by
	}
	r.out = protocol.BadRecord{Position: here, Error: failure.Error()}.Append(r.out)
	r.flush()
}
