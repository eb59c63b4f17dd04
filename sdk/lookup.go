package sdk

import (
	"fmt"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/internal/wire/userstack"
	"github.com/howdah/howdah/sdk/internal/engine"
)

// Lookup is like [Map], but in the place of a key it gives the mapper the whole output of an earlier
// job: a join for which nothing is shuffled. Each task holds that output in memory, so it must fit
// howdah.lookup.max.mb. It must not repeat a key, and the mapper must not change what its values point to.
func Lookup[LK comparable, LV, VIn, K, V any](earlier *Job[LK, LV], mapper func(task *Task[K, V], found *Index[LK, LV], value VIn) error) *Mapped[K, V] {
	name := userstack.Function(mapper)
	loading := lookupSource(name, 0, func(task *Task[K, V], found *Index[LK, LV]) mapFunc[LK, LV, K, V] {
		weigh, limitMB := engine.Weigher[LK, LV](), engine.Must(setting.LookupMB.Get(task.Settings()))
		return func(_ *Task[K, V], key LK, value LV) error {
			if task.lookupBytes += int64(indexOverhead + weigh(key, value)); task.lookupBytes > limitMB<<20 || found.count == mostIndexKeys {
				task.refuseLookup(limitMB, found.count)
			}
			found.add(key, value)
			return nil
		}
	})
	loading.earlier, loading.preloaded = earlier.step, true
	mapping := lookupSource(name, 1, func(task *Task[K, V], found *Index[LK, LV]) mapFunc[Ignored, VIn, K, V] {
		if key := found.seal(task.Progress); key != nil {
			task.run.Break(fmt.Errorf("the output that sdk.Lookup reads has the key %v twice; merge it first, or use sdk.Join", *key))
		}
		return func(task *Task[K, V], _ Ignored, value VIn) error { return mapper(task, found, value) }
	})
	return &Mapped[K, V]{sources: []source[K, V]{loading, mapping}}
}

func (c *Context) refuseLookup(limitMB int64, keys int) {
	c.run.Cursor.Record = 0 // No record is to blame.
	c.run.Break(fmt.Errorf("the output that sdk.Lookup reads does not fit in the %d MiB of %s, which is full after %d keys; "+
		"keep fewer rows or fields in the earlier job, use sdk.Join, or raise that setting (and on YARN %s with it)",
		limitMB, setting.LookupMB, keys, setting.MapMB))
}

// lookupSource makes the first or second of two neighbouring sources, which share an index in each task.
func lookupSource[LK comparable, LV, KIn, VIn, K, V any](name string, place int, mapper func(*Task[K, V], *Index[LK, LV]) mapFunc[KIn, VIn, K, V]) source[K, V] {
	s := newSource[KIn, VIn, K, V](name, nil)
	s.bind = func(task *Task[K, V], split protocol.Split) func() {
		found, made := task.lookups[split.Input-place].(*Index[LK, LV])
		if !made {
			found = new(Index[LK, LV])
			task.lookups = withEntry(task.lookups, split.Input-place, any(found))
		}
		return newSource(name, func() instance[K, V, mapFunc[KIn, VIn, K, V]] {
			return instance[K, V, mapFunc[KIn, VIn, K, V]]{work: mapper(task, found)}
		}).bind(task, split)
	}
	return s
}
