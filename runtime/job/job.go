// Package job submits Howdah jobs and follows them. It is "howdah run" as a library, for driver
// programs that start jobs themselves:
//
//	result, err := job.New(site, job.Spec{
//		Program: job.Package("./wordcount"),
//		Inputs:  []string{"/books"},
//		Output:  "/counts",
//	}).WaitForCompletion(ctx)
package job

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/howdah/howdah/runtime/conf"
	"github.com/howdah/howdah/runtime/internal/hadoop/counters"
	"github.com/howdah/howdah/runtime/internal/schedule/runner"
)

// A State is where a job is in its life, under Hadoop's names.
type State string

// A job goes from Define to Running, and from either to one of the last three.
const (
	Define    State = "DEFINE"
	Running   State = "RUNNING"
	Succeeded State = "SUCCEEDED"
	Failed    State = "FAILED"
	Killed    State = "KILLED"
)

// Progress describes the step that is running.
type Progress struct {
	// ID is the step's job ID. Step counts from 1.
	ID          string
	Step, Steps int
	// Map and Reduce run from 0 to 1.
	Map, Reduce   float32
	Maps, Reduces int
	TrackingURL   string
}

// Counters maps group to name to value, under Hadoop's own names.
type Counters map[string]map[string]int64

// A Result says how a job ended.
type Result struct {
	// ID is that of the last step that was submitted, if any was.
	ID    string
	State State
	// Counters are summed over the steps.
	Counters Counters
	Steps    []StepResult
}

// A StepResult describes one MapReduce job of a chain.
type StepResult struct {
	ID       string
	Counters Counters
	// ReduceRecords holds how many records each reducer was given, where that is known.
	ReduceRecords []int64
}

// A Job is one run of a [Spec]. State and ID may be called from any goroutine.
type Job struct {
	chain chain
	err   error

	mutex  sync.Mutex
	result Result
}

// New defines a job. The site's configuration may be nil.
func New(site *conf.Configuration, spec Spec) *Job {
	return &Job{chain: chain{environment: newEnvironment(site, spec)}, result: Result{State: Define, Counters: Counters{}}}
}

// State returns where the job is in its life.
func (j *Job) State() State { return j.snapshot().State }

// ID returns Hadoop's ID for the step that was submitted last, or "" before Submit.
func (j *Job) ID() string { return j.snapshot().ID }

func (j *Job) snapshot() Result {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return j.result
}

func (j *Job) update(change func(*Result)) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	change(&j.result)
}

// Submit checks the whole job, and starts it. ctx bounds only the submission. Unless the spec says
// Detach, call [Job.WaitForCompletion] afterwards.
func (j *Job) Submit(ctx context.Context) error {
	if state := j.State(); state != Define {
		return fmt.Errorf("the job is %s, so it cannot be submitted again", state)
	}
	err := j.chain.prepare(ctx)
	if err == nil {
		err = j.startStep(ctx)
	}
	if err != nil {
		return j.finish(ctx, err)
	}
	if j.chain.spec.Detach {
		j.chain.close()
	}
	return nil
}

func (j *Job) startStep(ctx context.Context) error {
	err := j.chain.startStep(ctx)
	if err == nil {
		j.update(func(r *Result) { r.State, r.ID = Running, j.chain.running.ID() })
	}
	return err
}

// WaitForCompletion submits the job if need be, and returns when it has ended. The error is nil
// only if it succeeded. If ctx ends first, the job is killed.
func (j *Job) WaitForCompletion(ctx context.Context) (Result, error) {
	if j.chain.spec.Detach {
		return j.snapshot(), wrongUsage("a detached job is followed through package runtime/cluster")
	}
	if j.State() == Define {
		_ = j.Submit(ctx) // It is kept in j.err.
	}
	if j.State() == Running {
		_ = j.finish(ctx, j.runSteps(ctx))
	}
	return j.snapshot(), j.err
}

var errKilled = errors.New("the job was killed")

func (j *Job) runSteps(ctx context.Context) error {
	for {
		status, err := j.chain.awaitStep(ctx)
		j.update(func(r *Result) {
			counters.Set(r.Counters).AddAll(status.Counters)
			r.Steps = append(r.Steps, StepResult{ID: r.ID, Counters: Counters(status.Counters), ReduceRecords: status.ReduceRecords})
		})
		switch {
		case err != nil:
			return err
		case status.State == runner.StateKilled && status.Failure != "" && status.Failure != errKilled.Error():
			return fmt.Errorf("%w: %s", errKilled, status.Failure)
		case status.State == runner.StateKilled:
			return errKilled
		case status.State != runner.StateSucceeded:
			return errors.New(status.Failure)
		case j.chain.started == len(j.chain.steps):
			return j.chain.publish(context.WithoutCancel(ctx))
		}
		if err := j.startStep(ctx); err != nil {
			return err
		}
	}
}

func (j *Job) finish(ctx context.Context, err error) error {
	state := Succeeded
	switch {
	case err == nil:
	case errors.Is(err, errKilled):
		state = Killed
	case ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))):
		state, err = Killed, errKilled
	default:
		state = Failed
	}
	if state == Killed && ctx.Err() != nil {
		err = fmt.Errorf("%w: %w", errKilled, context.Cause(ctx))
	}
	j.err = errors.Join(err, j.chain.discard(ctx))
	j.chain.close()
	j.update(func(r *Result) { r.State = state })
	return j.err
}
