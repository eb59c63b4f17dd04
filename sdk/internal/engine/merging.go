package engine

import (
	"unsafe"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/sdk/internal/table"
)

// A route is where one side's records go, around its combiner or from it.
type route[K, V any] struct {
	identity[K, V]
	run            *Run
	sides          int
	direct, output func(K, V)
}

// combining puts the side's merge function or combiner, if it has one, in front of write.
func (s *Shuffle[K, V]) combining(write func(*int64) func(K, V)) (emit func(K, V), flush func()) {
	r := s.run
	direct := write(r.taskCounter("MAP_OUTPUT_RECORDS"))
	if Must(setting.CombineRecords.Get(r.Request.Setup.Settings)) == 0 || s.Values.Merge == nil && s.Values.Combine == nil {
		return direct, func() {}
	}
	route := route[K, V]{s.identity(), r, s.Others + 1, direct, write(r.taskCounter("COMBINE_OUTPUT_RECORDS"))}
	var value V
	switch {
	case s.Values.Merge == nil:
		return s.listing(route)
	case !s.value.flat || unsafe.Sizeof(value) > largestInSlot:
		return s.mergingBoxed(route)
	}
	return s.merging(route)
}

// largestInSlot is the size above which a value would waste too much in the slots that stay empty.
const largestInSlot = 112

// merging keeps small values without pointers in the table itself.
func (s *Shuffle[K, V]) merging(route route[K, V]) (emit func(K, V), flush func()) {
	c := newCombiner(route, s.Values.Merge)
	c.pass = func(id string, value V) { route.output(route.keyOf(id), value) }
	c.mayFreeze = !route.ordered
	general := func(key K, value V) {
		if id := route.of(key, value); c.bypasses(id) {
			route.direct(key, value)
		} else {
			c.add(id, value)
		}
	}
	emit = gated(s.run, c.gate, general)
	switch {
	case route.ordered:
	case s.key.isText && s.Values.Sort == nil:
		emit = any(mergingWords(c, any(emit).(func(string, V)), any(route.direct).(func(string, V)))).(func(K, V))
	case route.fields != nil:
		emit = mergingFields(c, route.fields, emit)
	}
	return mergingRecent(s, route, c, emit)
}

// mergingWords takes short strings from Emit straight to the table. It is word count's inner loop,
// so count the instructions before and after a change. Were it inlined, nothing in its closures would be.
//
//go:noinline
func mergingWords[V any](c *combiner[V], general, direct func(string, V)) func(string, V) {
	c.otherWords = func(key string, value V) {
		if !c.gate.TryEnter() {
			general(key, value)
			return
		}
		if c.bypasses(key) {
			direct(key, value)
		} else {
			c.add(key, value)
		}
		c.gate.Leave()
	}
	return func(key string, value V) {
		g := c.gate
		if !g.OnOwner() {
			c.otherWords(key, value)
			return
		}
		// Only a word that was cut from the batch in hand is known to have bytes after it.
		start := unsafe.Pointer(unsafe.StringData(key))
		if !g.Claim() || c.bypass > 0 || len(key) > table.LongestShort ||
			uintptr(start)-uintptr(unsafe.Pointer(unsafe.SliceData(c.run.in))) >= c.run.padded {
			g.Leave()
			c.otherWords(key, value)
			return
		}
		c.run.Cursor.Beats++
		if c.table.AddShort(table.CutShort((*[16]byte)(start), len(key)), value) {
			c.stepAndLeave()
			return
		}
		g.Leave()
	}
}

// mergingFields does the same for keys whose packed fields are short.
//
//go:noinline
func mergingFields[K, V any](c *combiner[V], fields packing, general func(K, V)) func(K, V) {
	return func(key K, value V) {
		id, fits := fields.packShort(unsafe.Pointer(&key))
		if g := c.gate; fits && g.TryEnter() {
			if c.bypass == 0 {
				c.run.Cursor.Beats++
				if c.table.AddShort(id, value) {
					c.step()
				}
				g.Leave()
				return
			}
			g.Leave()
		}
		general(key, value)
	}
}

// stepAndLeave spares its caller from keeping anything across the call.
//
//go:noinline
func (c *combiner[S]) stepAndLeave() {
	c.step()
	c.gate.Leave()
}

// mergingBoxed keeps values outside the table, and counts their memory.
func (s *Shuffle[K, V]) mergingBoxed(route route[K, V]) (emit func(K, V), flush func()) {
	var (
		c     *combiner[*V]
		spare []*V
	)
	merge, boxSize := s.Values.Merge, int(unsafe.Sizeof(*new(V)))
	recycle := func(box *V) {
		c.heap -= boxSize
		if len(spare) < 2*table.BatchSize {
			spare = append(spare, box)
		}
	}
	c = newCombiner(route, func(held, added *V) *V {
		*held = merge(*held, *added)
		if !s.value.flat {
			*added = *new(V)
		}
		recycle(added)
		return held
	})
	c.pass = func(id string, box *V) {
		route.output(route.keyOf(id), *box)
		if s.value.flat {
			recycle(box)
		}
	}
	// The caller may change what the value points to, and that may pin a batch.
	detach := func(*V) int { return 0 }
	c.mayFreeze = s.value.flat && !route.ordered
	if !s.value.flat {
		detach = newDetacher(shuffled[V](s.run, "the map output value"))
		c.measure = func(box *V) int { return boxSize + detach(box) }
	}
	return mergingRecent(s, route, c, gated(s.run, c.gate, func(key K, value V) {
		id := route.of(key, value)
		if c.bypasses(id) {
			route.direct(key, value)
			return
		}
		if len(spare) == 0 {
			spare = append(spare, new(V))
		}
		box := spare[len(spare)-1]
		*box, spare = value, spare[:len(spare)-1]
		c.heap += boxSize + detach(box)
		c.add(id, box)
	}))
}
