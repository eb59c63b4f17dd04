package eval

import (
	"context"
	"fmt"
	"time"
)

// killTimeout bounds the wait for a stage that has been told to stop.
const killTimeout = 2 * time.Minute

// submitted is a stage in the executor's hands.
type submitted struct {
	Execution
	index, stages, maps, reduces int
}

// An ending is a stage's last status, with the error unless it succeeded.
type ending struct {
	*submitted
	status Status
	err    error
}

func (s *submitted) progress(status Status) Progress {
	return Progress{
		ID: s.ID(), Step: s.index + 1, Steps: s.stages, Maps: s.maps, Reduces: s.reduces,
		Map: status.MapProgress, Reduce: status.ReduceProgress, TrackingURL: status.TrackingURL,
	}
}

// await returns once the stage has stopped, which it is made to if ctx ends or it is lost sight of.
func (s *submitted) await(ctx context.Context, reports chan<- Progress) ending {
	start := time.Now()
	mapped := start
	status, err := s.Wait(ctx, func(status Status) {
		if status.State == Prep {
			start = time.Now()
		}
		if status.MapProgress < 1 {
			mapped = time.Now()
		}
		reports <- s.progress(status)
	})
	if err != nil {
		status, err = stop(ctx, s, err)
	} else {
		err = status.Err()
	}
	status.ID, status.MapTime, status.ReduceTime = s.ID(), mapped.Sub(start), time.Since(mapped)
	return ending{s, status, err}
}

// stop kills a job for the given cause, which it returns unless the job succeeded first.
func stop(ctx context.Context, job Execution, cause error) (Status, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), killTimeout)
	defer cancel()
	status, err := job.Kill(ctx)
	if err != nil {
		return Status{State: Running}, fmt.Errorf("%v; %s may still be running, as it could not be killed: %v", cause, job.ID(), err) //nolint:errorlint // It is neither.
	}
	if status.State == Succeeded {
		return job.Wait(ctx, func(Status) {}) // for its counters
	}
	return Status{State: Killed}, cause
}
