package streaming

import (
	"iter"
	"slices"

	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/runtime/internal/engine/sorter"
)

// A combiner is a [collector] that gathers a map's output. As in Hadoop, each time its buffer is full
// and at the end, it runs the job's combiner once for each partition that has records, in their order.
type combiner struct {
	task *task
	next *shuffler
	// layout is a copy, since a program's output reaches next on another goroutine.
	layout
	buffer  sorter.Buffer
	sorted  *sorter.Sorter
	record  []byte
	records int64
}

func (t *task) startCombiner(next *shuffler) (c *combiner, err error) {
	c = &combiner{task: t, next: next, layout: t.newLayout()}
	c.sorted, err = sorter.New(&c.buffer, t.reducers, sorter.Options{BufferSize: t.combineBytes})
	return c, err
}

func (c *combiner) collect(key, value []byte) error {
	c.records++
	c.record = c.appendRecord(c.record[:0], key, key, value)
	partition := c.partitionOf(key)
	if !c.sorted.Fits(c.record) {
		if err := c.drain(); err != nil {
			return err
		}
		if !c.sorted.Fits(c.record) {
			return c.combine(partition, slices.Values([][]byte{c.record}))
		}
	}
	sortKey, _, _ := frame.Cut(c.record)
	return c.sorted.Add(partition, c.record, sortKey)
}

func (c *combiner) drain() error {
	records := c.records
	c.task.report.count("MAP_OUTPUT_RECORDS", &records)
	c.task.report.count("COMBINE_INPUT_RECORDS", &c.records)
	return c.sorted.Drain(c.combine)
}

func (c *combiner) combine(partition int, records iter.Seq[[]byte]) error {
	t := c.task
	t.link.Cursor.Stage = channel.StageCombine
	output := &combined{next: c.next, partition: partition}
	if t.sortsCombinedAsMapped() {
		output.asMapped = &t.mapper.output
	}
	combining, err := t.start(t.combiner, output, true)
	if err != nil {
		return err
	}
	defer combining.abort()
	for record := range records {
		key, value, _ := c.cutRecord(record)
		if err := combining.collect(key, value); err != nil {
			return err
		}
	}
	if err := combining.finish(); err != nil {
		return err
	}
	t.link.Cursor.Stage = workingStage
	return nil
}

// combined is the [collector] of a combiner's output, which stays in its partition whatever its keys.
type combined struct {
	next      *shuffler
	partition int
	// asMapped, if set, finds the key to sort by.
	asMapped *cutter
	line     []byte
}

func (c *combined) collect(key, value []byte) error {
	sortBy := key
	if c.asMapped != nil {
		c.line = append(append(append(c.line[:0], key...), c.asMapped.separator...), value...)
		sortBy, _ = c.asMapped.cut(c.line)
	}
	return c.next.send(c.partition, sortBy, key, value)
}
