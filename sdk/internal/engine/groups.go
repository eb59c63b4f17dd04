package engine

import (
	"errors"
	"unsafe"

	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/internal/wire/channel"
)

// Groups walks a reduce's sorted input. It always looks one record ahead.
type Groups struct {
	run          *Run
	plain, sided bool
	// Narrow, if set before the first record, makes a group of only those that sort as equals.
	Narrow bool

	// The record ahead, if more is set. It lies in the batch in hand.
	group, key, value extent
	side              int
	more              bool
	// inGroup says that it belongs to the group being reduced.
	inGroup bool
	// passed has a bit for each side whose values were passed over in this group.
	passed  uint
	records *int64
}

// Groups starts to read the reduce's input. Any of the sides can be asked.
func (s *Shuffle[K, V]) Groups() *Groups {
	return &Groups{run: s.run, plain: s.plain, sided: s.Others > 0, records: s.run.taskCounter("REDUCE_INPUT_RECORDS")}
}

// An extent is part of a batch. Unlike a slice, it can be stored without a word to the collector.
type extent struct{ start, end int }

func (g *Groups) bytes(e extent) []byte { return g.run.in[e.start:e.end:e.end] }

func (g *Groups) advance() {
	r := g.run
	previous := g.bytes(g.group)
	for r.read < len(r.in) || r.receive() {
		keySize, valueSize, header := frame.Header(r.in[r.read:])
		start := r.read + header
		middle := start + keySize
		r.read = middle + valueSize
		r.Cursor.Record++
		g.group, g.key, g.value = extent{start, middle}, extent{start, middle}, extent{middle, r.read}
		if !g.plain && !g.unwrap() {
			continue
		}
		*g.records++
		group := g.bytes(g.group)
		last := len(group) - 1
		g.more = true
		g.inGroup = len(group) == len(previous) && (last < 0 || group[last] == previous[last]) && string(group) == string(previous)
		return
	}
	g.group, g.more, g.inGroup = extent{}, false, false
}

// unwrap finds the parts of a record of the general layout. It takes in a definition, and then reports false.
func (g *Groups) unwrap() (isRecord bool) {
	groupSize, keySize, header := frame.Header(g.bytes(g.value))
	start := g.value.start + header
	if groupSize == definitionMark {
		g.run.receiveDefinition(g.bytes(extent{start, g.value.end}))
		return false
	}
	g.key, g.value.start = extent{start, start + keySize}, start+keySize
	if g.sided {
		g.side = int(g.bytes(g.group)[groupSize])
	}
	if g.sided || !g.Narrow {
		g.group.end = g.group.start + groupSize
	}
	return true
}

// Reduce calls reduce with the first key of each group. Values that it leaves unread are dropped.
func (s *Shuffle[K, V]) Reduce(g *Groups, reduce func(K)) {
	cursor, count := s.run.Cursor, s.run.taskCounter("REDUCE_INPUT_GROUPS")
	cursor.Stage = channel.StageReduce
	for g.advance(); g.more; {
		*count++
		key := g.bytes(g.key)
		if cursor.KeySize = uint64(len(key)); len(key) <= frame.ShortLimit {
			copyShort((*[frame.ShortLimit]byte)(cursor.Key[:]), unsafe.String(unsafe.SliceData(key), len(key)))
		} else {
			copy(cursor.Key[:], key)
		}
		g.inGroup, g.passed = true, 0
		reduce(s.decodeKey(key))
		for g.inGroup {
			g.advance()
		}
	}
}

// EachRecord calls write for every record, with its own key: those of one group may differ.
func (s *Shuffle[K, V]) EachRecord(g *Groups, write func(K, V)) {
	next := s.Reader(g)
	s.Reduce(g, func(key K) {
		for {
			value, _ := next()
			if write(key, value); !g.inGroup {
				return
			}
			key = s.decodeKey(g.bytes(g.key))
		}
	})
}

func (s *Shuffle[K, V]) decodeKey(key []byte) K {
	if !s.plain {
		return s.key.Decode(key)
	}
	text := unsafe.String(unsafe.SliceData(key), len(key))
	return *(*K)(unsafe.Pointer(&text))
}

// KeyText renders a key from the cursor.
func (s *Shuffle[K, V]) KeyText(key []byte) string { return s.key.Text(s.decodeKey(key)) }

// Reader returns the function that gives this side's next value in the current group.
// Were it inlined, nothing in its closure would be.
//
//go:noinline
func (s *Shuffle[K, V]) Reader(g *Groups) func() (V, bool) {
	decode, isText, isLong := s.value.Decode, s.value.isText, s.value.isLong
	return func() (value V, ok bool) {
		if !g.inGroup && g.passed == 0 || g.sided && !g.reach(s.Index) {
			return value, false
		}
		serialized := g.bytes(g.value)
		switch g.advance(); {
		case unsafe.Sizeof(value) == 8 && isLong:
			*(*int64)(unsafe.Pointer(&value)) = briefValue(serialized)
		case unsafe.Sizeof(value) == unsafe.Sizeof("") && isText && isShortText(serialized):
			*(*string)(unsafe.Pointer(&value)) = shortText(serialized)
		default:
			return decode(serialized), true
		}
		return value, true
	}
}

// reach moves on to a side's values, and reports whether any remain.
func (g *Groups) reach(side int) bool {
	if g.passed&(1<<side) != 0 {
		Abort(errors.New("a join's sides arrive in order: collect the earlier side's values before you read the later side"))
	}
	for g.inGroup && g.side < side {
		g.passed |= 1 << g.side
		g.advance()
	}
	return g.inGroup && g.side == side
}
