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

	// The record ahead, if more is set.
	group, key, value []byte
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

func (g *Groups) advance() {
	sortKey, value, ok := g.run.next()
	group, key := sortKey, sortKey
	for ok && !g.plain {
		groupSize, keySize, start := frame.Header(value)
		if groupSize != definitionMark {
			group, key, value = sortKey[:groupSize], value[start:][:keySize], value[start+keySize:]
			if g.sided {
				g.side = int(sortKey[groupSize])
			} else if g.Narrow {
				group = sortKey
			}
			break
		}
		g.run.receiveDefinition(value[start:])
		sortKey, value, ok = g.run.next()
	}
	if ok {
		*g.records++
	}
	g.inGroup = ok && string(group) == string(g.group)
	g.group, g.key, g.value, g.more = group, key, value, ok
}

// Reduce calls reduce with the first key of each group. Values that it leaves unread are dropped.
func (s *Shuffle[K, V]) Reduce(g *Groups, reduce func(K)) {
	cursor, count := s.run.Cursor, s.run.taskCounter("REDUCE_INPUT_GROUPS")
	cursor.Stage = channel.StageReduce
	for g.advance(); g.more; {
		*count++
		cursor.KeySize = uint64(len(g.key))
		copy(cursor.Key[:], g.key)
		g.inGroup, g.passed = true, 0
		reduce(s.decodeKey(g.key))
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
			key = s.decodeKey(g.key)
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
func (s *Shuffle[K, V]) Reader(g *Groups) func() (V, bool) {
	decode := s.value.Decode
	return func() (value V, ok bool) {
		if !g.inGroup && g.passed == 0 || g.sided && !g.reach(s.Index) {
			return value, false
		}
		serialized := g.value
		g.advance()
		return decode(serialized), true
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
