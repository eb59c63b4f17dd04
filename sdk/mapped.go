package sdk

import (
	"errors"
	"fmt"
	"slices"

	"github.com/howdah/howdah/sdk/internal/engine"
)

// Ignored is the type of a key or value that a mapper has no use for. It fits any input.
type Ignored struct{}

// A Mapper is a map function with state. It may also have the methods
//
//	Setup(task *Task[K, V]) error
//	Cleanup(task *Task[K, V]) error
//
// which are called before the first record of its split and after the last.
type Mapper[KIn, VIn, K, V any] interface {
	Map(task *Task[K, V], key KIn, value VIn) error
}

// Mapped is the output of one or more mappers, on its way to a reducer.
type Mapped[K, V any] struct {
	sources []source[K, V]
	keys    engine.KeyPlan[K]
	values  engine.ValuePlan[K, V]
	combine func(*Combiner[V], K, *Values[V]) error
	err     error
}

// Map calls mapper for each input record. For text, the key is the line's offset, an int64, and
// the value is the line.
func Map[KIn, VIn, K, V any](mapper func(task *Task[K, V], key KIn, value VIn) error) *Mapped[K, V] {
	return &Mapped[K, V]{sources: []source[K, V]{functionSource(mapper)}}
}

// MapWith is like [Map], with a new [Mapper] for each split.
func MapWith[M Mapper[KIn, VIn, K, V], KIn, VIn, K, V any](newMapper func() M) *Mapped[K, V] {
	return &Mapped[K, V]{sources: []source[K, V]{typeSource(newMapper)}, err: checkHooks[M, K, V]()}
}

// Identity passes each input record on as it is.
func Identity[K, V any]() *Mapped[K, V] {
	return Map(func(task *Task[K, V], key K, value V) error {
		task.Emit(key, value)
		return nil
	})
}

// Then continues a chain: it maps the output of an earlier job, which is kept only until the
// chain has ended.
func Then[KIn, VIn, K, V any](earlier *Job[KIn, VIn], mapper func(task *Task[K, V], key KIn, value VIn) error) *Mapped[K, V] {
	return Map(mapper).withSources(func(s *source[K, V]) { s.earlier = earlier.step })
}

// ThenWith is like [Then], with a new [Mapper] for each split.
func ThenWith[M Mapper[KIn, VIn, K, V], KIn, VIn, K, V any](earlier *Job[KIn, VIn], newMapper func() M) *Mapped[K, V] {
	return MapWith(newMapper).withSources(func(s *source[K, V]) { s.earlier = earlier.step })
}

// Union sends the output of several mappers to one reducer, in the order given. Set the merge
// function, the order and the partitions on the union, not on its parts.
func Union[K, V any](parts ...*Mapped[K, V]) *Mapped[K, V] {
	union := &Mapped[K, V]{}
	if len(parts) == 0 {
		union.err = errors.New("a Union needs at least one part")
	}
	for _, part := range parts {
		union.sources = append(union.sources, part.sources...)
		union.err = errors.Join(union.err, part.err)
		if !part.keys.IsDefault() || !part.values.IsDefault() || part.combine != nil {
			union.err = errors.New("a part of a Union has its own combiner, order or partitions; set them on the Union")
		}
	}
	return union
}

func (m *Mapped[K, V]) with(change func(*Mapped[K, V])) *Mapped[K, V] {
	changed := *m
	change(&changed)
	return &changed
}

func (m *Mapped[K, V]) withSources(change func(*source[K, V])) *Mapped[K, V] {
	return m.with(func(m *Mapped[K, V]) {
		m.sources = slices.Clone(m.sources)
		for i := range m.sources {
			if !m.sources[i].preloaded {
				change(&m.sources[i])
			}
		}
	})
}

// From reads the files given with --named-input NAME=PATH, and not those given with -i.
func (m *Mapped[K, V]) From(name string) *Mapped[K, V] {
	return m.withSources(func(s *source[K, V]) { s.name = name })
}

// InputFormat reads the files as "text", "kv", "sequencefile", "avro", "parquet", "orc", "csv", "json"
// or a format that the job registers. Without it, each file's first bytes and name decide. For the
// files given with -i, --input-format overrides it.
func (m *Mapped[K, V]) InputFormat(name string) *Mapped[K, V] {
	return m.withSources(func(s *source[K, V]) { s.format = name })
}

// Concurrent calls the mapper for up to n records at once in each task, for a mapper that waits on
// a network. The job's output is what it would be without: each call's records and counts are held
// back until the calls before it have returned. The mapper must be safe for concurrent use. Setup
// and Cleanup run alone.
func (m *Mapped[K, V]) Concurrent(n int) *Mapped[K, V] {
	const most = 10_000
	if n < 1 || n > most {
		return m.with(func(m *Mapped[K, V]) {
			m.err = fmt.Errorf("the number given to Concurrent is %d: want 1 to %d", n, most)
		})
	}
	return m.withSources(func(s *source[K, V]) { s.concurrency = n })
}

// Merge combines two values of one key into one, in a hash table, before anything is serialized.
// It is the fastest way to aggregate. The function must be associative and commutative, since it
// may be applied to any of a key's values or to none. It may change and return a.
func (m *Mapped[K, V]) Merge(merge func(a, b V) V) *Mapped[K, V] {
	return m.with(func(m *Mapped[K, V]) { m.values.Merge, m.combine = merge, nil })
}

// Combine is the general form of [Mapped.Merge], which it replaces: the combiner turns some of a
// key's values into any number of others.
func (m *Mapped[K, V]) Combine(combiner func(out *Combiner[V], key K, values *Values[V]) error) *Mapped[K, V] {
	return m.with(func(m *Mapped[K, V]) { m.values.Merge, m.combine = nil, combiner })
}

// PartitionBy chooses each key's reducer, from 0 to partitions-1, in the place of Hadoop's hash.
func (m *Mapped[K, V]) PartitionBy(partition func(key K, partitions int) int) *Mapped[K, V] {
	return m.with(func(m *Mapped[K, V]) { m.keys.Partition, m.keys.Total = partition, false })
}

// TotalOrder partitions by ranges of keys, found by mapping a sample of the input, so that the
// part files are in order when read one after another. It replaces [Mapped.PartitionBy].
func (m *Mapped[K, V]) TotalOrder() *Mapped[K, V] {
	return m.with(func(m *Mapped[K, V]) { m.keys.Partition, m.keys.Total = nil, true })
}

// SortKeys replaces the keys' natural order. Keys that the orders cannot tell apart are one group
// if they share a partition, as in Java.
func (m *Mapped[K, V]) SortKeys(first Order[K], more ...Order[K]) *Mapped[K, V] {
	return m.with(func(m *Mapped[K, V]) { m.keys.Sort = unwrapOrders(first, more) })
}

// GroupKeys gives the reducer, in one call, the values of all keys that the orders cannot tell
// apart, together with the first such key. Groups are sorted and partitioned by these orders; within
// a group, values follow the order of their keys.
func (m *Mapped[K, V]) GroupKeys(first Order[K], more ...Order[K]) *Mapped[K, V] {
	return m.with(func(m *Mapped[K, V]) { m.keys.Group = unwrapOrders(first, more) })
}

// SortValues sorts each key's values: a secondary sort. Values that the orders cannot tell apart
// stay in input order, and only such values are ever combined.
func (m *Mapped[K, V]) SortValues(first Order[V], more ...Order[V]) *Mapped[K, V] {
	return m.with(func(m *Mapped[K, V]) { m.values.Sort = unwrapOrders(first, more) })
}

// An Order sorts values of type T by one field. The field may have any type that can be a key.
type Order[T any] struct{ order engine.Order[T] }

// Ascending sorts by the field, least first.
func Ascending[T, F any](field func(T) F) Order[T] { return Order[T]{engine.By(field, false)} }

// Descending sorts by the field, greatest first.
func Descending[T, F any](field func(T) F) Order[T] { return Order[T]{engine.By(field, true)} }

func unwrapOrders[T any](first Order[T], more []Order[T]) []engine.Order[T] {
	orders := []engine.Order[T]{first.order}
	for _, o := range more {
		orders = append(orders, o.order)
	}
	return orders
}
