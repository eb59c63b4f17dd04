package engine

import (
	"unsafe"

	"github.com/howdah/howdah/internal/wire/channel"
)

// A chain is one key's values, as the first and last of their links.
type chain struct{ first, last int32 }

// A link's value ends at end in the arena, and starts where that of the link before it ends.
type link struct {
	end  int
	next int32
}

// listing keeps each key's serialized values, and gives them to the combiner when the table is emptied.
func (s *Shuffle[K, V]) listing(route route[K, V]) (emit func(K, V), flush func()) {
	var (
		arena []byte
		links = []link{{}}
		key   K
		at    int32
		noted []byte
	)
	c := newCombiner(route, func(held, added chain) chain {
		links[held.last].next = added.first
		return chain{held.first, added.last}
	})
	// User code may keep strings that point into the arena, so it is never reused.
	c.release = func() { arena, links = nil, links[:1] }

	cursor := s.run.Cursor
	keyCoder, valueCoder := shuffled[K](s.run, "the map output key"), shuffled[V](s.run, "the map output value")
	combine := s.Values.Combine(func(value V) { route.output(key, value) }, func() (value V, ok bool) {
		cursor.Beats++
		if at == 0 {
			return value, false
		}
		serialized := arena[links[at-1].end:links[at].end]
		at = links[at].next
		return valueCoder.Decode(serialized), true
	})
	c.pass = func(id string, values chain) {
		key, at = route.keyOf(id), values.first
		if s.plain {
			noted = append(noted[:0], id...)
		} else {
			noted = keyCoder.Append(noted[:0], key)
		}
		cursor.Stage, cursor.KeySize = channel.StageCombineKey, uint64(len(noted))
		copy(cursor.Key[:], noted)
		cursor.Beats++
		if s.key.flat || s.key.isText || route.fields != nil {
			combine(key)
		} else {
			combine(route.keyOf(id)) // A copy, so that the combiner cannot change the key.
		}
	}
	return gated(s.run, c.gate, func(key K, value V) {
		id := route.of(key, value)
		if c.bypasses(id) {
			route.direct(key, value)
			return
		}
		before := len(arena)
		arena = valueCoder.Append(arena, value)
		c.heap += 2 * (len(arena) - before + int(unsafe.Sizeof(link{})))
		links = append(links, link{end: len(arena)})
		newest := int32(len(links) - 1)
		c.add(id, chain{newest, newest})
	}), c.finish
}
