package engine

import (
	"math"
	"strings"
	"unsafe"

	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/sdk/internal/table"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

// A table whose keys hardly repeat costs more than it saves, so it steps aside for a while: early
// if almost no key has repeated, and otherwise when it fills with mostly single ones.
const (
	earlyVerdictKeys = 128 << 10
	longestBypass    = 64 << 20
)

// A combiner gathers values of type S by key, and decides when they are passed on.
type combiner[S any] struct {
	run   *Run
	table *table.Table[S]
	add   func(id string, value S)
	// pass sends on what the table holds for one key. The id is valid only during the call.
	pass func(id string, gathered S)
	// heap counts the bytes that the table's values point to. release forgets them.
	heap    int
	release func()
	// bypass is how many more records go past the table. detour, if set, takes them.
	bypass, lastBypass int
	detour             func(id string, value S)

	budget, maxRecords, seen int
	inputs, emittedTotal     *int64
}

func newCombiner[S any](r *Run, merge func(a, b S) S, ordered bool, maxRecords, sides int) *combiner[S] {
	megabytes := Must(r.Request.Setup.Settings.Int(protocol.SettingCombineMB, 128, 1, 2047))
	c := &combiner[S]{
		run: r, table: table.New(merge, ordered), release: func() {}, budget: int(megabytes) << 20 / sides, maxRecords: maxRecords,
		inputs: r.taskCounter("COMBINE_INPUT_RECORDS"), emittedTotal: r.taskCounter("MAP_OUTPUT_RECORDS"),
	}
	c.add = c.table.Adder(min(table.BatchSize, maxRecords), &r.Cursor.Beats, func() { c.step(false) })
	return c
}

// admits reports whether the next record should go through the table.
func (c *combiner[S]) admits() bool {
	if c.heap > c.budget {
		c.step(false)
	}
	if c.bypass == 0 {
		return true
	}
	if c.bypass--; c.bypass == 0 {
		c.table.Detour = nil
	}
	return false
}

func (c *combiner[S]) step(last bool) {
	cursor := c.run.Cursor
	interrupted := cursor.Stage
	cursor.Stage = channel.StageCombine
	added := c.table.Step()
	c.seen += added
	*c.inputs += int64(added)
	*c.emittedTotal += int64(added)

	keys := c.table.Len()
	full := c.table.Size()+c.heap > c.budget
	useless := keys >= earlyVerdictKeys && keys > c.seen-c.seen/50 || full && keys > c.seen-c.seen/4
	if useless {
		c.lastBypass = min(max(16*c.seen, 2*c.lastBypass), longestBypass)
		c.bypass, c.table.Detour = c.lastBypass, c.detour
	}
	if last || full || useless || c.seen >= c.maxRecords {
		c.table.Step()
		for id, gathered := range c.table.All() {
			c.pass(id, gathered)
		}
		if !last {
			c.table.Clear()
		}
		c.seen, c.heap = 0, 0
		c.release()
	}
	cursor.Stage = interrupted
}

// combining puts the side's merge function or combiner, if it has one, in front of write.
func (s *Shuffle[K, V]) combining(write func(K, V)) (emit func(K, V), flush func()) {
	r := s.run
	emitted := r.taskCounter("MAP_OUTPUT_RECORDS")
	direct := func(key K, value V) {
		*emitted++
		write(key, value)
	}
	maxRecords := int(Must(r.Request.Setup.Settings.Int(protocol.SettingCombineEvery, math.MaxInt, 0, math.MaxInt)))
	if maxRecords == 0 || s.Values.Merge == nil && s.Values.Combine == nil {
		return direct, func() {}
	}
	combined := r.taskCounter("COMBINE_OUTPUT_RECORDS")
	output := func(key K, value V) {
		*combined++
		write(key, value)
	}
	if s.Values.Merge != nil {
		return s.merging(direct, output, maxRecords)
	}
	return s.listing(direct, output, maxRecords)
}

// identity returns how to name the records that may be combined, and how to get their key back:
// those with the same key and, as in Java, the same place in a secondary sort. Where distinct keys
// may sort as equals, ordered is set, since the first of them to arrive must stay the first.
func (s *Shuffle[K, V]) identity() (identify func(K, V) string, keyOf func(id string) K, ordered bool) {
	if s.plain {
		shownToUser := s.Keys.Partition != nil || s.Values.Combine != nil
		return func(key K, _ V) string { return asString(key) }, func(id string) K {
			if shownToUser {
				id = strings.Clone(id)
			}
			return *(*K)(unsafe.Pointer(&id))
		}, false
	}
	valueOrder := joinOrders(s.run, s.Values.Sort)
	var id []byte
	identify = func(key K, value V) string {
		id = valueOrder.Append(fillLength(s.key.Append(append(id[:0], 0), key), 0), value)
		return unsafe.String(&id[0], len(id))
	}
	keyOf = func(id string) K {
		d := writable.NewDecoder([]byte(id))
		return s.key.Decode(d.Bytes(int(d.VInt())))
	}
	return identify, keyOf, s.Keys.Sort != nil || !ordersEveryByte(s.key.Codec.Encoding())
}

// ordersEveryByte reports whether keys of the encoding are known to sort as equals only if they
// are the same. A user's own Writable may compare only some of its fields, and so may Avro.
func ordersEveryByte(encoding serde.Encoding) bool {
	if encoding.Class == serde.AvroClass {
		return !strings.Contains(encoding.Schema, `"ignore"`)
	}
	return strings.HasPrefix(encoding.Class, "org.apache.hadoop.io.")
}

func (s *Shuffle[K, V]) merging(direct, output func(K, V), maxRecords int) (emit func(K, V), flush func()) {
	identify, keyOf, ordered := s.identity()
	c := newCombiner(s.run, s.Values.Merge, ordered, maxRecords, s.Others+1)
	c.pass = func(id string, value V) { output(keyOf(id), value) }
	flush = func() { c.step(true) }
	if add, isString := any(c.add).(func(K, V)); isString && s.plain && s.value.flat {
		// The commonest case needs no preparing, so Emit goes straight to the table.
		c.detour = func(id string, value V) {
			c.admits()
			direct(*(*K)(unsafe.Pointer(&id)), value)
		}
		return add, flush
	}
	return func(key K, value V) {
		if !c.admits() {
			direct(key, value)
			return
		}
		if !s.value.flat {
			// The caller may change the value, and it may pin a batch.
			serialized := s.value.Append(nil, value)
			value = s.value.Decode(serialized)
			c.heap += 2 * len(serialized)
		}
		c.add(identify(key, value), value)
	}, flush
}

// A chain is one key's values, as the first and last of their links.
type chain struct{ first, last int32 }

// A link's value ends at end in the arena, and starts where that of the link before it ends.
type link struct {
	end  int
	next int32
}

// noteKey tells the host which key the combiner is about to be given.
func (s *Shuffle[K, V]) noteKey(id string) {
	key := unsafe.Slice(unsafe.StringData(id), len(id))
	if !s.plain {
		size, start := writable.VLong(key)
		key = key[start:][:size]
	}
	cursor := s.run.Cursor
	cursor.Stage, cursor.KeySize = channel.StageCombineKey, uint64(len(key))
	copy(cursor.Key[:], key)
}

// listing keeps each key's serialized values, and gives them to the combiner when the table is emptied.
func (s *Shuffle[K, V]) listing(direct, output func(K, V), maxRecords int) (emit func(K, V), flush func()) {
	var (
		arena []byte
		links = []link{{}}
		key   K
		at    int32
	)
	identify, keyOf, ordered := s.identity()
	c := newCombiner(s.run, func(held, added chain) chain {
		links[held.last].next = added.first
		return chain{held.first, added.last}
	}, ordered, maxRecords, s.Others+1)
	// User code may keep strings that point into the arena, so it is never reused.
	c.release = func() { arena, links = nil, links[:1] }

	next := func() (value V, ok bool) {
		if at == 0 {
			return value, false
		}
		serialized := arena[links[at-1].end:links[at].end]
		at = links[at].next
		return s.value.Decode(serialized), true
	}
	combine := s.Values.Combine(func(value V) { output(key, value) })
	c.pass = func(id string, values chain) {
		s.noteKey(id)
		key, at = keyOf(id), values.first
		if s.key.flat || s.plain {
			combine(key, next)
		} else {
			combine(keyOf(id), next) // A copy, so that the combiner cannot change the key.
		}
	}
	return func(key K, value V) {
		if !c.admits() {
			direct(key, value)
			return
		}
		before := len(arena)
		arena = s.value.Append(arena, value)
		c.heap += 2 * (len(arena) - before + int(unsafe.Sizeof(link{})))
		links = append(links, link{end: len(arena)})
		newest := int32(len(links) - 1)
		c.add(identify(key, value), chain{newest, newest})
	}, func() { c.step(true) }
}
