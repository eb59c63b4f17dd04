package streaming

import (
	"strings"
	"sync"

	"github.com/howdah/howdah/internal/wire/protocol"
)

// mostCounters bounds a task's memory. The host applies the job's own, lower limit.
const mostCounters = 10_000

// A report gathers a task's status and counters from its goroutines.
type report struct {
	mutex  sync.Mutex
	status string
	// totals is indexed by group, comma and name.
	totals  map[string]*int64
	changed bool
}

func (r *report) setStatus(status string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.status, r.changed = status, true
}

func (r *report) add(counter []byte, amount int64) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	total := r.totals[string(counter)]
	if total == nil {
		if total = new(int64); len(r.totals) < mostCounters {
			r.totals[string(counter)] = total
		}
	}
	*total += amount
	r.changed = true
}

// count moves a tally to one of Hadoop's standard counters.
func (r *report) count(name string, tally *int64) {
	r.add([]byte(protocol.TaskCounterGroup+","+name), *tally)
	*tally = 0
}

// news returns the mark with all totals, or nil if the last one still holds. To the host, any
// mark is a sign of life.
func (r *report) news() []byte {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if !r.changed {
		return nil
	}
	r.changed = false
	mark := protocol.Report{Status: r.status}
	for counter, total := range r.totals {
		group, name, _ := strings.Cut(counter, ",")
		mark.Counters = append(mark.Counters, protocol.Counter{Group: group, Name: name, Value: *total})
	}
	return mark.Append(nil)
}
