package engine

import (
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/machine/garbage"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/sdk/internal/gate"
	"github.com/howdah/howdah/sdk/internal/table"
)

// A combiner gathers values of type S by key, and decides when they are passed on. One key more
// must never cost much more than one key:
//
//   - A full table is frozen, where that keeps the order: it goes on merging the keys that it holds,
//     and lets the others through. It is emptied once a fresh start would do better.
//   - A table whose keys hardly repeat costs more than it saves, so records bypass it for a while.
//     That is judged early, and a sample of the keys that go by calls the table back if they do repeat.
type combiner[S any] struct {
	run   *Run
	gate  *gate.Gate
	table *table.Table[S]
	// pass sends on what was gathered for one key. The id is valid only during the call.
	pass      func(id string, gathered S)
	mayFreeze bool
	// otherWords takes the string keys that [mergingWords] does not.
	otherWords func(key string, value S)
	// heap counts the bytes that the table's values point to. release, if set, forgets them. measure
	// is set if heap also counts what merging has dropped, and gives one value's share afresh.
	heap    int
	release func()
	measure func(S) int

	budget, maxRecords int
	// seen counts the records since the table was empty, and seenWhenFrozen those that filled it.
	// missed counts those that it has let through since.
	seen, seenWhenFrozen, missed int
	// bypass is how many more records go past the table. They are sampled if judgedEarly is set.
	bypass, lastBypass int
	judgedEarly        bool
	sample             keySample
	// patient rules out an early verdict until the table is emptied.
	patient bool

	// uncounted records are yet to be added to these two counters.
	uncounted       int
	inputs, emitted *int64
}

const (
	earlyVerdictKeys = 128 << 10
	longestBypass    = 64 << 20
)

func newCombiner[K, V, S any](route route[K, V], merge func(a, b S) S) *combiner[S] {
	r := route.run
	c := &combiner[S]{
		run: r, gate: gate.New(),
		budget:     int(Must(setting.CombineMB.Get(r.Request.Setup.Settings))) << 20 / route.sides,
		maxRecords: int(Must(setting.CombineRecords.Get(r.Request.Setup.Settings))),
		inputs:     r.taskCounter("COMBINE_INPUT_RECORDS"), emitted: r.taskCounter("MAP_OUTPUT_RECORDS"),
	}
	c.table = table.New(merge, table.Options{Ordered: route.ordered, Batch: min(table.BatchSize, c.maxRecords), Beats: &r.Cursor.Beats})
	r.tables = append(r.tables, c.gate)
	return c
}

// bypasses reports whether the next record should go past the table, and notes that it has.
func (c *combiner[S]) bypasses(id string) bool {
	if len(id) >= garbage.Huge { // The table would hold three copies.
		if c.table.Ordered {
			c.step()
			c.empty()
		}
		return true
	}
	if c.bypass == 0 {
		return false
	}
	c.bypass--
	if c.judgedEarly && c.sample.add(id) {
		c.bypass, c.lastBypass, c.patient = 0, 0, true
	}
	return true
}

func (c *combiner[S]) add(id string, value S) {
	c.run.Cursor.Beats++
	if c.table.Add(id, value) || c.heap > c.budget {
		c.step()
	}
}

// step ends a batch of additions.
func (c *combiner[S]) step() {
	cursor := c.run.Cursor
	interrupted := cursor.Stage
	cursor.Stage = channel.StageCombine
	added := c.table.Step()
	c.seen, c.uncounted = c.seen+added, c.uncounted+added
	if c.uncounted >= 4096 {
		c.count()
	}
	switch {
	case c.seen >= c.maxRecords:
		c.empty()
	case c.table.Overflow != nil:
		c.reviewFrozen()
	default:
		c.reviewFilling()
	}
	cursor.Stage = interrupted
}

func (c *combiner[S]) reviewFilling() {
	if keys := c.table.Len(); !c.patient && keys >= earlyVerdictKeys && keys > c.seen-c.seen/50 {
		c.stepAside(true) // Before the table grows for nothing.
		return
	}
	// Emptying clears all the slots, so they must leave room for a fair share of records.
	outside := c.table.KeyBytes() + c.heap
	c.table.Grow(min(c.budget-c.budget/4, c.budget-outside-outside/2))
	keys, room := c.table.Len(), c.budget-c.table.SlotBytes()
	if c.measure != nil && outside > room && keys < c.seen/2 {
		c.table.Step()
		c.heap = 0
		for _, value := range c.table.All() {
			c.heap += c.measure(*value)
			c.run.Cursor.Beats++
		}
		outside, room = c.table.KeyBytes()+c.heap, room/2 // Or the next measuring would come too soon.
	}
	switch full := c.table.Packed() || outside > room; {
	case full && c.mayFreeze:
		c.seenWhenFrozen, c.missed = c.seen, 0
		c.table.Overflow = func(id string, value S) {
			c.missed++
			c.pass(id, value)
		}
	case full && keys > c.seen-c.seen/4:
		c.stepAside(false)
	case full:
		c.empty()
	}
}

func (c *combiner[S]) reviewFrozen() {
	keys, since := c.table.Len(), c.seen-c.seenWhenFrozen
	switch {
	case c.missed > 4*keys && c.missed > since-since/8 && keys > c.seenWhenFrozen-c.seenWhenFrozen/4:
		c.stepAside(false)
	case c.missed > 4*keys:
		c.empty()
	case c.missed > keys/8 && float64(c.missed)/float64(since) > 1.125*float64(keys)/float64(c.seenWhenFrozen):
		c.empty() // More records come out now than did while it filled: the keys have moved on.
	}
}

func (c *combiner[S]) stepAside(early bool) {
	c.lastBypass = min(max(16*c.seen, 2*c.lastBypass), longestBypass)
	c.bypass, c.judgedEarly = c.lastBypass, early
	c.empty()
}

func (c *combiner[S]) empty() {
	c.passAll()
	c.table.Clear()
	c.table.Overflow, c.seen, c.heap, c.patient = nil, 0, 0, false
	if c.release != nil {
		c.release()
	}
}

func (c *combiner[S]) passAll() {
	c.table.Step()
	for id, gathered := range c.table.All() {
		c.pass(id, *gathered)
	}
}

func (c *combiner[S]) count() {
	c.run.through(c.run.output, func() {
		*c.inputs += int64(c.uncounted)
		*c.emitted += int64(c.uncounted)
	})
	c.uncounted = 0
}

// finish passes on what is left, after the task's last record.
func (c *combiner[S]) finish() {
	c.gate.Close()
	c.run.Cursor.Stage = channel.StageCombine
	c.uncounted += c.table.Step()
	c.passAll()
	c.count()
}

// A keySample remembers one key in 256, by its fingerprint.
type keySample struct {
	known           map[uint64]struct{}
	taken, repeated int
}

// add reports, now and then, whether a fair part of the latest keys had come before.
func (s *keySample) add(id string) (repeats bool) {
	const window, mostKnown = 128, 64 << 10
	fingerprint := table.Fingerprint(id)
	if fingerprint>>56 != 0 {
		return false
	}
	if s.known == nil || len(s.known) == mostKnown {
		s.known = map[uint64]struct{}{}
	}
	if _, known := s.known[fingerprint]; known {
		s.repeated++
	}
	s.known[fingerprint] = struct{}{}
	s.taken++
	if s.taken == window {
		repeats = s.repeated >= window/4
		s.taken, s.repeated = 0, 0
	}
	return repeats
}
