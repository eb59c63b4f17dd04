package engine

import (
	"fmt"
	"strings"
	"time"

	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/sdk/internal/gate"
)

const reportInterval = 200 * time.Millisecond

// mostCounters bounds a task's memory. The host applies the job's own, lower limit.
const mostCounters = 10_000

type counterName struct{ group, name string }

// A reporter is behind the state gate, except for the task's standard counters. Those are
// increased behind the output gate, or by the goroutine that reports.
type reporter struct {
	counters   map[counterName]*int64
	status     string
	lastReport time.Time
}

// Counter returns the place of a counter's total.
func (r *Run) Counter(group, name string) (total *int64) {
	r.through(r.state, func() {
		total = r.counters[counterName{group, name}]
		if total == nil && len(r.counters) < mostCounters {
			if r.counters == nil {
				r.counters = map[counterName]*int64{}
			}
			total = new(int64)
			r.counters[counterName{strings.Clone(group), strings.Clone(name)}] = total
		}
		if total == nil {
			r.Break(fmt.Errorf("the task has made %d counters; counters are for a few totals, so emit these as records", mostCounters))
		}
	})
	return total
}

func (r *Run) taskCounter(name string) *int64 { return r.Counter(protocol.TaskCounterGroup, name) }

// Increment adds to a user's counter.
func (r *Run) Increment(total *int64, by int64) {
	if !r.Guarded && r.state.TryEnter() {
		*total += by
		r.Cursor.Beats++
		r.state.Leave()
		return
	}
	r.through(r.state, func() {
		r.Cursor.Beats++
		if j := r.journalOf(gate.Current()); j != nil {
			j.count(total, by)
		} else {
			*total += by
		}
	})
}

// SetStatus sets the text that Hadoop's pages show for the task.
func (r *Run) SetStatus(status string) {
	r.through(r.state, func() { r.status = status })
	r.Progress()
}

// Progress tells the host that the task is alive. On the task's own goroutine, it also sends the
// counters now and then.
func (r *Run) Progress() {
	running := r.through(r.state, func() { r.Cursor.Beats++ })
	if running && gate.Current() == r.owner && time.Since(r.lastReport) >= reportInterval {
		r.output.IfFree(func() {
			var report protocol.Report
			r.through(r.state, func() { report = r.totals() })
			r.send(report)
		})
	}
}

func (r *Run) totals() protocol.Report {
	report := protocol.Report{Status: r.status}
	for id, total := range r.counters {
		report.Counters = append(report.Counters, protocol.Counter{Group: id.group, Name: id.name, Value: *total})
	}
	return report
}

func (r *Run) send(report protocol.Report) {
	r.out, r.lastReport = report.Append(r.out), time.Now()
	r.flush()
}
