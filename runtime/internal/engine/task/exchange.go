package task

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
)

// An exchange is one pass of records through the plugin. The feeder, the plugin and the drain all
// work at once.
type exchange struct {
	request protocol.TaskRequest
	feed    func(ctx context.Context, out *channel.Sender) error
	// collect takes the records for the first partitions targets, and outputs takes the rest.
	// collectMany, if set, takes as many as it likes in collect's place, as [sorter.Sorter.AddBatch] does.
	partitions  int
	collectMany func(batch []byte) (rest []byte, size int)
	collect     func(partition int, record, key []byte) error
	// stopCollecting, if set, is called after a failure, and returns once nothing more is being spilled.
	stopCollecting func()
	outputs        *outputs
}

var errHung = errors.New("the plugin does not advance")

// errGarbled is what the host sees of a job whose goroutines write over each other's records.
var errGarbled = errors.New("the job's output is garbled; a task may be used by only one goroutine at a time")

// run returns a *pluginFailure if the fault was the plugin's. After any error the plugin is gone.
func (h *host) run(ctx context.Context, x exchange) (result protocol.TaskResult, err error) {
	plugin := h.step.Plugin
	*plugin.Link.Cursor = channel.Cursor{} // The plugin may have died since its last task.
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var (
		all    sync.WaitGroup
		active atomic.Int32
	)
	start := func(movesRecords bool, work func() error) {
		if movesRecords {
			active.Add(1)
		}
		all.Go(func() {
			if err := work(); err != nil {
				stop(err)
			}
			if movesRecords {
				active.Add(-1)
			}
		})
	}
	start(true, func() error {
		if err := x.feed(ctx, plugin.Link.Out); err != nil {
			return err
		}
		return plugin.Link.Out.End()
	})
	start(true, func() error {
		if err := h.drain(plugin.Link.In, x); err != nil || x.outputs == nil {
			return err
		}
		return x.outputs.close()
	})
	start(false, func() (err error) {
		if result, err = plugin.RunTask(ctx, x.request); err == nil && result.Failure != nil {
			return result.Failure
		}
		return err
	})
	finished := make(chan struct{})
	go func() {
		all.Wait()
		close(finished)
	}()

	if h.watch(ctx, plugin.Link, &active, finished) {
		stop(errHung)
	}
	if err = context.Cause(ctx); err == nil {
		return result, nil
	}
	err = h.examine(err)
	plugin.Link.Hangup()
	<-finished
	if x.stopCollecting != nil {
		x.stopCollecting()
	}
	if x.outputs != nil {
		x.outputs.abandon()
	}
	h.Worker.dropPlugin()
	return protocol.TaskResult{}, err
}

// watch waits for the exchange to end, and reports whether it had to give up. The plugin is hung
// if the cursor has not moved and the host has done nothing but wait for it, for the whole timeout.
func (h *host) watch(ctx context.Context, link *channel.Link, active *atomic.Int32, finished <-chan struct{}) (hung bool) {
	var ticks <-chan time.Time
	const looks = 20
	if h.options.Timeout > 0 {
		ticker := time.NewTicker(max(time.Millisecond, h.options.Timeout/looks))
		defer ticker.Stop()
		ticks = ticker.C
	}
	var last [3]uint64
	for idle := 0; idle < looks; {
		select {
		case <-finished:
			return false
		case <-ctx.Done():
			return false
		case <-ticks:
		}
		waiting, moves := link.Activity()
		now := [3]uint64{moves, atomic.LoadUint64(&link.Cursor.Record), atomic.LoadUint64(&link.Cursor.Beats)}
		if now != last {
			h.status.advance()
		}
		idle++
		if now != last || waiting < int(active.Load()) {
			idle, last = 0, now
		}
	}
	return true
}

// drain takes in all that the plugin sends for this task.
func (h *host) drain(in *channel.Receiver, x exchange) error {
	for {
		batch, err := in.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		var collected int64
		if err == nil {
			collected, err = h.takeBatch(batch, &x)
		}
		if err != nil {
			return err
		}
		if x.partitions > 0 {
			h.status.count("MAP_OUTPUT_BYTES", collected)
		}
	}
}

// takeBatch returns the size of the keys and values that were collected.
func (h *host) takeBatch(batch []byte, x *exchange) (collected int64, err error) {
	var item frame.Item
	for err == nil {
		rest, size := x.takeMany(batch)
		collected += int64(size)
		if len(rest) == 0 {
			break
		}
		var whole bool
		batch, whole = item.Cut(rest)
		switch sink := item.Target - x.partitions; {
		case !whole:
			err = errGarbled
		case item.Target < 0:
			err = h.takeMark(item.Target, item.Value, x.outputs)
		case sink < 0:
			collected += int64(len(item.Key) + len(item.Value))
			err = x.collect(item.Target, item.Record, item.Key)
		case x.outputs != nil && sink < len(x.outputs.files):
			err = x.outputs.write(sink, item.Key, item.Value)
		default:
			err = errGarbled
		}
	}
	return collected, err
}

// takeMany offers the short records that start a batch to whatever can take them in one call. It
// returns the rest, and the size of those that were collected.
func (x *exchange) takeMany(batch []byte) (rest []byte, size int) {
	target, _, _, short := frame.Short(batch)
	switch sink := target - x.partitions; {
	case !short:
	case sink < 0 && x.collectMany != nil:
		return x.collectMany(batch)
	case sink >= 0 && x.outputs != nil && sink < len(x.outputs.files) && x.outputs.files[sink].bulk != nil:
		return x.outputs.files[sink].bulk.WriteRecords(batch, byte(target)), 0
	}
	return batch, 0
}

func (h *host) takeMark(kind int, payload []byte, outputs *outputs) error {
	switch kind {
	case protocol.MarkSink:
		sink, err := protocol.ParseSink(payload)
		if err != nil {
			return err
		}
		return outputs.add(sink)
	case protocol.MarkReport:
		report, err := protocol.ParseReport(payload)
		if err != nil {
			return err
		}
		h.status.hear(report)
		return h.checkCounters(report)
	case protocol.MarkBadRecord:
		bad, err := protocol.ParseBadRecord(payload)
		if err != nil {
			return err
		}
		return h.bad.add(bad, h.options.MaxBadRecords)
	}
	return nil
}

func (h *host) checkCounters(report protocol.Report) error {
	var own int64
	for _, c := range report.Counters {
		if c.Group != protocol.TaskCounterGroup {
			own++
		}
	}
	if own > h.options.MaxCounters {
		return Permanent(fmt.Errorf("the task has %d counters, and %s allows %d", own, setting.MaxCounters, h.options.MaxCounters))
	}
	return nil
}
