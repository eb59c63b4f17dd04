package engine

import (
	"unsafe"

	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/sdk/internal/table"
)

// recentKeys merges in place, in front of a combiner's table, while the same few keys keep coming:
// as when rows fall into a handful of groups, or are stored in order of their key. The table then
// sees little but distinct keys, and can step aside. Only the task's own goroutine uses it.
type recentKeys[K, V any] struct {
	entries [1 << recentBits]recentKey[K, V]
	// batch is the input that the keys' strings may point into. They must not hold on to an older one.
	batch *byte
	// Of the latest records that were tried, so many missed. pause counts those that are not to be tried.
	tried, missed, pause int
	next                 func(K, V)
}

// A recentKey is vacant if its id is zero.
type recentKey[K, V any] struct {
	id    table.Short
	key   K
	value V
}

const (
	recentBits = 8
	// If more than three quarters of recentWindow records miss, the next recentPause are not tried.
	recentWindow, recentPause = 1 << 10, 1 << 16
)

// mergingRecent puts recentKeys in front of emit, if the keys and values suit it.
func mergingRecent[K, V, S any](s *Shuffle[K, V], route route[K, V], c *combiner[S], emit func(K, V)) (_ func(K, V), flush func()) {
	var key K
	packs := route.fields != nil || unsafe.Sizeof(key) == 0 && s.Values.Sort == nil
	if !packs || route.ordered || !s.value.flat || unsafe.Sizeof(*new(V)) > 1<<10 || c.maxRecords < 1<<31 {
		return emit, c.finish
	}
	recent, merge, fields, r := &recentKeys[K, V]{next: emit}, s.Values.Merge, route.fields, s.run
	finish := func() {
		recent.flush()
		c.finish()
	}
	return func(key K, value V) {
		if !c.gate.OnOwner() {
			emit(key, value)
			return
		}
		if recent.pause > 0 {
			recent.pause--
			emit(key, value)
			return
		}
		id, fits := fields.packShort(unsafe.Pointer(&key))
		// A key has a home and, so that two may share that, the place beside it.
		home := hashShort(id) >> (64 - recentBits)
		var aside uint64
		if held := recent.entries[home].id; held.Low^id.Low|(held.High^id.High) != 0 {
			aside = 1
		}
		entry := &recent.entries[home^aside]
		recent.tried++
		if fits && entry.id == id && c.gate.TryEnter() {
			cursor := r.Cursor
			interrupted := cursor.Stage
			cursor.Stage = channel.StageCombine
			entry.value = merge(entry.value, value)
			cursor.Stage = interrupted
			cursor.Beats++
			c.uncounted++
			c.gate.Leave()
			return
		}
		if batch := unsafe.SliceData(r.in); batch != recent.batch {
			recent.flush()
			recent.batch = batch
		}
		if !fits {
			emit(key, value)
		} else {
			if entry.id != id && entry.id != (table.Short{}) {
				entry = &recent.entries[home]
			}
			recent.evict(entry)
			entry.id, entry.key, entry.value = id, key, value
		}
		recent.miss()
	}, finish
}

func (r *recentKeys[K, V]) evict(entry *recentKey[K, V]) {
	if entry.id != (table.Short{}) {
		key := entry.key
		entry.id, entry.key = table.Short{}, *new(K)
		r.next(key, entry.value)
	}
}

func (r *recentKeys[K, V]) flush() {
	for i := range r.entries {
		r.evict(&r.entries[i])
	}
}

func (r *recentKeys[K, V]) miss() {
	if r.missed++; r.tried < recentWindow {
		return
	}
	if r.missed > r.tried-r.tried/4 {
		r.flush()
		r.pause = recentPause
	}
	r.tried, r.missed = 0, 0
}
