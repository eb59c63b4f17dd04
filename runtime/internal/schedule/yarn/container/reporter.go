package container

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/engine/task"
	"github.com/howdah/howdah/runtime/internal/hadoop/counters"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/hadoop/umbilical"
)

// hangGrace is how long a task has to notice that it hangs and to collect the user's stack, before
// the ApplicationMaster's own timeout is left to run.
const hangGrace = time.Minute

// A masterClient is the part of [umbilical.Client] that a running attempt uses.
type masterClient interface {
	Update(ctx context.Context, status umbilical.Status) error
	Ping(ctx context.Context) error
	AwaitCommit(ctx context.Context) error
	MapEvents(ctx context.Context, from int) ([]umbilical.Event, error)
}

// A reporter is the [task.Umbilical] and the [shuffle.Master] of an attempt on YARN.
type reporter struct {
	masterClient
	interval, timeout      time.Duration
	maxCounters, maxGroups int64
	urgent                 chan struct{}
	eventsSeen             int

	mu       sync.Mutex
	status   umbilical.Status
	reported time.Time
}

func newReporter(master masterClient, isMap bool, settings formats.Settings) (*reporter, error) {
	r := &reporter{masterClient: master, urgent: make(chan struct{}, 1), reported: time.Now()}
	r.status.Phase = string(task.PhaseShuffle)
	if isMap {
		r.status.Phase = string(task.PhaseMap)
	}
	read := setting.NewReader(settings)
	r.interval, r.timeout = setting.ReportInterval.From(read), setting.TaskTimeout.From(read)
	r.maxCounters, r.maxGroups = setting.MaxCounters.From(read), setting.MaxCounterGroups.From(read)
	if r.timeout > 0 {
		r.interval = min(r.interval, r.timeout/4)
	}
	return r, read.Err()
}

func (r *reporter) Report(status task.Status) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reported = time.Now()
	if string(status.Phase) != r.status.Phase {
		r.endPhase()
		r.reportSoon()
	}
	r.status.Phase, r.status.Progress, r.status.Message, r.status.Counters = string(status.Phase), status.Progress, status.Message, status.Counters
}

func (r *reporter) endPhase() {
	switch task.Phase(r.status.Phase) {
	case task.PhaseMap:
		r.status.MapEnd = time.Now()
	case task.PhaseShuffle:
		r.status.ShuffleEnd, r.status.SortEnd = time.Now(), time.Now()
	case task.PhaseSort:
		r.status.SortEnd = time.Now()
	}
}

func (r *reporter) reportSoon() {
	select {
	case r.urgent <- struct{}{}:
	default:
	}
}

func (r *reporter) FetchFailed(attempt ids.Attempt) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.status.FailedFetches = append(r.status.FailedFetches, attempt)
	r.reportSoon()
}

func (r *reporter) MapEvents(ctx context.Context) ([]umbilical.Event, error) {
	events, err := r.masterClient.MapEvents(ctx, r.eventsSeen)
	r.eventsSeen += len(events)
	return events, err
}

// heartbeat sends statuses until stop is closed or one fails. It goes on through a hang, so that the
// task's own check, which can show the user's stack, comes before the ApplicationMaster's.
func (r *reporter) heartbeat(ctx context.Context, stop <-chan struct{}) error {
	ticker := time.NewTicker(r.interval)
	defer ticker.Stop()
	for {
		// Nothing is sent at the start: an attempt with no progress yet would look so slow that the
		// ApplicationMaster would start a second one.
		select {
		case <-stop:
			return nil
		case <-ticker.C:
		case <-r.urgent:
		}
		status, silence := r.take()
		var err error
		if r.timeout > 0 && silence > r.timeout+hangGrace {
			err = r.Ping(ctx)
		} else {
			err = r.send(ctx, status)
		}
		if err != nil {
			return err
		}
	}
}

// take returns the latest status, with the failed fetches that have not been sent, and its age.
func (r *reporter) take() (umbilical.Status, time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	status := r.status
	r.status.FailedFetches = nil
	return status, time.Since(r.reported)
}

// finish sends the last status, with more counters.
func (r *reporter) finish(ctx context.Context, more counters.Set) error {
	r.mu.Lock()
	r.endPhase()
	r.mu.Unlock()
	status, _ := r.take()
	more.AddAll(status.Counters)
	status.Counters, status.Progress = more, 1
	return r.send(ctx, status)
}

func (r *reporter) send(ctx context.Context, status umbilical.Status) error {
	// The ApplicationMaster would drop the connection without a word to the user.
	if names, groups := umbilical.CountNamed(status.Counters); int64(names) > r.maxCounters || int64(groups) > r.maxGroups {
		return task.Permanent(fmt.Errorf("the task has %d counters in %d groups, and the ApplicationMaster allows %d in %d: raise %s or %s in the nodes' site files, not in the job",
			names, groups, r.maxCounters, r.maxGroups, setting.MaxCounters, setting.MaxCounterGroups))
	}
	return r.Update(ctx, status)
}
