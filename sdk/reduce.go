package sdk

import (
	"errors"
	"reflect"

	"github.com/howdah/howdah/internal/wire/userstack"
	"github.com/howdah/howdah/sdk/internal/engine"
)

// A Reducer is a reduce function with state. It may also have the methods
//
//	Setup(task *Task[KOut, VOut]) error
//	Cleanup(task *Task[KOut, VOut]) error
//
// which are called before the first key of its partition and after the last.
type Reducer[K, V, KOut, VOut any] interface {
	Reduce(task *Task[KOut, VOut], key K, values *Values[V]) error
}

type reduceFunc[K, V, KOut, VOut any] = func(*Task[KOut, VOut], K, *Values[V]) error

// Reduce calls reducer once for each key, in order, with all of that key's values.
func Reduce[K, V, KOut, VOut any](mapped *Mapped[K, V], reducer func(task *Task[KOut, VOut], key K, values *Values[V]) error) *Job[KOut, VOut] {
	return reduceWith(mapped, userstack.Function(reducer), func() instance[KOut, VOut, reduceFunc[K, V, KOut, VOut]] {
		return instance[KOut, VOut, reduceFunc[K, V, KOut, VOut]]{work: reducer}
	})
}

// ReduceWith is like [Reduce], with a new [Reducer] for each partition.
func ReduceWith[R Reducer[K, V, KOut, VOut], K, V, KOut, VOut any](mapped *Mapped[K, V], newReducer func() R) *Job[KOut, VOut] {
	method, _ := reflect.TypeFor[R]().MethodByName("Reduce")
	job := reduceWith(mapped, userstack.MethodOr(method, newReducer), func() instance[KOut, VOut, reduceFunc[K, V, KOut, VOut]] {
		reducer := newReducer()
		return newInstance[KOut, VOut](reducer, reducer.Reduce)
	})
	job.step.err = errors.Join(job.step.err, checkHooks[R, KOut, VOut]())
	job.step.warnings = misspeltHooks[R, KOut, VOut]()
	return job
}

// step starts the step of which m is the only side.
func (m *Mapped[K, V]) step(reducer string) *step {
	return &step{sides: []side{m.side(m.keys, 0, 1)}, reducer: reducer, totalOrder: m.keys.Total, err: m.err}
}

func reduceWith[K, V, KOut, VOut any](m *Mapped[K, V], function string, create func() instance[KOut, VOut, reduceFunc[K, V, KOut, VOut]]) *Job[KOut, VOut] {
	s := m.step(function)
	s.openReduce = func(c *Context) *openReduce {
		shuffle := m.shuffle(c, m.keys, 0, 1)
		groups := shuffle.Groups()
		values := newLender(c, shuffle.Reader(groups))
		return newOpenReduce(c, shuffle.KeyText, func(task *Task[KOut, VOut]) {
			runInstance(task, create, func(reducer reduceFunc[K, V, KOut, VOut]) {
				shuffle.Reduce(groups, func(key K) {
					if err := reducer(task, key, values.lend()); err != nil {
						engine.Fail(err)
					}
					values.expire()
				})
			})
		})
	}
	return newJob[KOut, VOut](s)
}

// Collect makes a job with no reduce function of its own: the records are written in sorted
// order. A merge function or combiner is applied once more, to all the records that sort as equals,
// so that the result does not depend on how often it ran before.
func Collect[K, V any](mapped *Mapped[K, V]) *Job[K, V] {
	s := mapped.step("")
	s.openReduce = func(c *Context) *openReduce {
		shuffle := mapped.shuffle(c, mapped.keys, 0, 1)
		groups := shuffle.Groups()
		return newOpenReduce(c, shuffle.KeyText, func(task *Task[K, V]) {
			if mapped.combine == nil && mapped.values.Merge == nil {
				shuffle.EachRecord(groups, task.Emit)
				return
			}
			groups.Narrow = true
			shuffle.Reduce(groups, mapped.combineAll(task, shuffle.Reader(groups)))
		})
	}
	return newJob[K, V](s)
}

// combineAll returns the function that combines the current group's values into the task's output.
func (m *Mapped[K, V]) combineAll(task *Task[K, V], next func() (V, bool)) func(K) {
	if m.combine == nil {
		return func(key K) {
			merged, _ := next()
			for value, ok := next(); ok; value, ok = next() {
				merged = m.values.Merge(merged, value)
			}
			task.Emit(key, merged)
		}
	}
	var current K
	out := &Combiner[V]{Context: task.Context, emit: func(value V) { task.Emit(current, value) }}
	values := newLender(task.Context, next)
	return func(key K) {
		current = key
		engine.Fail(m.combine(out, key, values.lend()))
		values.expire()
	}
}

// MapOnly makes a job with no reducers, whatever -r says. Each map writes its own part file.
func MapOnly[K, V any](mapped *Mapped[K, V]) *Job[K, V] {
	job := Collect(mapped).Reducers(0)
	if !mapped.keys.IsDefault() || !mapped.values.IsDefault() || mapped.combine != nil {
		job.step.err = errors.New("a MapOnly job has no shuffle, so it cannot have a combiner, an order or partitions")
	}
	return job
}

// Join calls reducer once for each key that either side has. The first side's values arrive
// first, so make it the small one: collect them, then stream the second. Each side may have its
// own combiner and value order. An order or partitioner for the keys may be set on one side, and
// holds for both.
func Join[K, A, B, KOut, VOut any](first *Mapped[K, A], second *Mapped[K, B],
	reducer func(task *Task[KOut, VOut], key K, first *Values[A], second *Values[B]) error,
) *Job[KOut, VOut] {
	keys, err := sharedKeys(first.keys, second.keys)
	s := &step{
		sides:   []side{first.side(keys, 0, 2), second.side(keys, 1, 2)},
		reducer: userstack.Function(reducer), totalOrder: keys.Total, err: errors.Join(err, first.err, second.err),
	}
	s.openReduce = func(c *Context) *openReduce {
		shuffle := first.shuffle(c, keys, 0, 2)
		groups := shuffle.Groups()
		a := newLender(c, shuffle.Reader(groups))
		b := newLender(c, second.shuffle(c, keys, 1, 2).Reader(groups))
		return newOpenReduce(c, shuffle.KeyText, func(task *Task[KOut, VOut]) {
			shuffle.Reduce(groups, func(key K) {
				engine.Fail(reducer(task, key, a.lend(), b.lend()))
				a.expire()
				b.expire()
			})
		})
	}
	return newJob[KOut, VOut](s)
}

// Join3 is like [Join], with three sides.
func Join3[K, A, B, C, KOut, VOut any](first *Mapped[K, A], second *Mapped[K, B], third *Mapped[K, C],
	reducer func(task *Task[KOut, VOut], key K, first *Values[A], second *Values[B], third *Values[C]) error,
) *Job[KOut, VOut] {
	keys, err := sharedKeys(first.keys, second.keys, third.keys)
	s := &step{
		sides:   []side{first.side(keys, 0, 3), second.side(keys, 1, 3), third.side(keys, 2, 3)},
		reducer: userstack.Function(reducer), totalOrder: keys.Total, err: errors.Join(err, first.err, second.err, third.err),
	}
	s.openReduce = func(context *Context) *openReduce {
		shuffle := first.shuffle(context, keys, 0, 3)
		groups := shuffle.Groups()
		a := newLender(context, shuffle.Reader(groups))
		b := newLender(context, second.shuffle(context, keys, 1, 3).Reader(groups))
		c := newLender(context, third.shuffle(context, keys, 2, 3).Reader(groups))
		return newOpenReduce(context, shuffle.KeyText, func(task *Task[KOut, VOut]) {
			shuffle.Reduce(groups, func(key K) {
				engine.Fail(reducer(task, key, a.lend(), b.lend(), c.lend()))
				a.expire()
				b.expire()
				c.expire()
			})
		})
	}
	return newJob[KOut, VOut](s)
}

func sharedKeys[K any](plans ...engine.KeyPlan[K]) (shared engine.KeyPlan[K], err error) {
	for _, plan := range plans {
		if plan.IsDefault() {
			continue
		}
		if !shared.IsDefault() {
			return shared, errors.New("set the order and partitions of a join's keys on one side only; they hold for all")
		}
		shared = plan
	}
	return shared, nil
}

// An openReduce is a step's reducer, ready for one task.
type openReduce struct {
	run     func()
	sink    describer
	keyText func(key []byte) string
}

func newOpenReduce[K, V any](c *Context, keyText func([]byte) string, drive func(*Task[K, V])) *openReduce {
	sink := engine.NewSink[K, V](c.run, "")
	return &openReduce{sink: sink, keyText: keyText, run: func() {
		drive(&Task[K, V]{Context: c, emit: sink.Emit, emitTo: sink.EmitTo})
		sink.Close()
	}}
}
