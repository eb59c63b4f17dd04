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
	ids     recentIDs
	entries [1 << recentBits]recentKey[K, V]
	twins   twins[K]
	// batch is the input that the keys' strings may point into. They must not hold on to an older one.
	batch *byte
	// Of the latest records that were tried, so many missed. pause counts those that are not to be tried.
	tried, missed, pause int
	next                 func(K, V)
}

type recentKey[K, V any] struct {
	key   K
	value V
}

// recentIDs has zero for a vacant place. A key has a home and, so that two may share that, the place beside it.
type recentIDs [1 << recentBits]table.Short

// find returns a key's id, which is zero if it has none, and the place that holds it or else should.
func (ids *recentIDs) find(fields packing, key unsafe.Pointer) (id table.Short, place uint8, held bool) {
	id, fits := fields.packShort(key)
	if !fits {
		return table.Short{}, 0, false
	}
	home := uint8(hashShort(id) >> (64 - recentBits))
	var aside uint8
	if ids[home].Low^id.Low|(ids[home].High^id.High) != 0 {
		aside = 1
	}
	switch place = home ^ aside; {
	case ids[place] == id:
		return id, place, true
	case ids[home].High != 0 && ids[place].High == 0:
		return id, place, false
	}
	return id, home, false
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
	g, cursor := c.gate, r.Cursor
	finish := func() {
		recent.flush()
		c.finish()
	}
	return func(key K, value V) {
		if !g.OnOwner() {
			emit(key, value)
			return
		}
		if recent.pause > 0 {
			recent.pause--
			emit(key, value)
			return
		}
		var id table.Short
		place, hint, held := recent.twins.find(&key)
		if !held {
			if id, place, held = recent.ids.find(fields, unsafe.Pointer(&key)); held && hint != nil {
				recent.twins.note(hint, place, &key, r.in)
			}
		}
		entry := &recent.entries[place]
		recent.tried++
		if held && g.Claim() {
			interrupted := cursor.Stage
			cursor.Stage = channel.StageCombine
			entry.value = merge(entry.value, value)
			cursor.Stage = interrupted
			cursor.Beats++
			c.uncounted++
			g.Leave()
			return
		}
		if held { // Another goroutine has come to the gate.
			g.Leave()
			id = recent.ids[place]
		}
		if batch := unsafe.SliceData(r.in); batch != recent.batch {
			recent.flush()
			recent.batch = batch
		}
		if id.High == 0 {
			emit(key, value)
		} else {
			recent.evict(int(place))
			recent.ids[place], entry.key, entry.value = id, key, value
		}
		recent.miss()
	}, finish
}

func (r *recentKeys[K, V]) evict(place int) {
	if entry := &r.entries[place]; r.ids[place].High != 0 {
		key := entry.key
		r.ids[place], entry.key, r.twins.keys[place] = table.Short{}, *new(K), twin[K]{}
		r.next(key, entry.value)
	}
}

func (r *recentKeys[K, V]) flush() {
	for place := range r.ids {
		r.evict(place)
	}
	r.twins.batch = nil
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
