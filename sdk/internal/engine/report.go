package engine

import (
	"time"

	"github.com/howdah/howdah/internal/wire/protocol"
)

const reportInterval = 200 * time.Millisecond

type counterName struct{ group, name string }

type reporter struct {
	counters   map[counterName]*int64
	status     string
	lastReport time.Time
}

// Counter returns the place of a counter's total.
func (r *Run) Counter(group, name string) *int64 {
	total := r.counters[counterName{group, name}]
	if total == nil {
		if r.counters == nil {
			r.counters = map[counterName]*int64{}
		}
		total = new(int64)
		r.counters[counterName{group, name}] = total
	}
	return total
}

func (r *Run) taskCounter(name string) *int64 { return r.Counter(protocol.TaskCounterGroup, name) }

// SetStatus sets the text that Hadoop's pages show for the task.
func (r *Run) SetStatus(status string) {
	r.status = status
	r.Progress()
}

// Progress tells the host that the task is alive, and now and then sends it the counters.
func (r *Run) Progress() {
	r.Cursor.Beats++
	if time.Since(r.lastReport) >= reportInterval {
		r.report()
	}
}

func (r *Run) report() {
	report := protocol.Report{Status: r.status}
	for id, total := range r.counters {
		report.Counters = append(report.Counters, protocol.Counter{Group: id.group, Name: id.name, Value: *total})
	}
	r.out, r.lastReport = report.Append(r.out), time.Now()
	r.flush()
}
