// Package eval runs a job as a graph of stages. It decides what may run, reports progress, stops
// what is running when the caller gives up, and then publishes the output or discards it.
//
// What a stage does is package plan's business, and where it runs is an [Executor]'s.
package eval

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// killTimeout bounds the wait for a stage that has been told to stop.
const killTimeout = 2 * time.Minute

// A Graph is a job that is ready to run. It has at least one stage.
type Graph struct {
	Executor Executor
	Stages   []Stage
	Output   Output
}

// A Stage is one MapReduce job of a graph. However many stages read it, it runs once.
type Stage interface {
	// Needs lists the stages, by index, that must succeed before this one starts.
	Needs() []int
	// Plan makes the stage's tasks. It is called once, when what the stage needs is there.
	Plan(ctx context.Context, executor Executor) (Submission, error)
	// Finish checks and tidies what a job that succeeded has left. An error fails the graph.
	Finish(ctx context.Context, status Status) error
}

// An Output is all that a graph writes. Its methods are called only while no stage runs.
type Output interface {
	// Publish is called once every stage has succeeded.
	Publish(ctx context.Context) error
	// Discard is called after any failure, that of Publish included.
	Discard(ctx context.Context) error
}

// Progress describes a stage that is running. Step counts from 1.
type Progress struct {
	ID            string
	Step, Steps   int
	Map, Reduce   float32
	Maps, Reduces int
	TrackingURL   string
}

// A Result describes an evaluation so far.
type Result struct {
	State State
	// ID is that of the stage that was submitted last.
	ID string
	// Stages holds the last status of each that has ended, in that order.
	Stages []Status
	Err    error
}

// An Evaluation is one run of a graph. Only Result may be called while another method runs.
type Evaluation struct {
	graph Graph
	// states holds each stage's. One stays Running unless it is known to have stopped.
	states []State
	active *submitted

	mutex  sync.Mutex
	result Result
}

// submitted is a stage in the executor's hands.
type submitted struct {
	Execution
	index, maps, reduces int
}

// New returns an evaluation in the state [Define].
func New() *Evaluation { return &Evaluation{result: Result{State: Define}} }

// Result returns what is known so far.
func (e *Evaluation) Result() Result {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.result
}

func (e *Evaluation) update(change func(*Result)) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	change(&e.result)
}

// Start has prepare make the graph, and submits its first stage. ctx bounds only that. If prepare
// fails, any Output that it returns is discarded. Start may be called once.
func (e *Evaluation) Start(ctx context.Context, prepare func(context.Context) (Graph, error)) (err error) {
	if e.graph, err = prepare(ctx); err == nil {
		e.states = slices.Repeat([]State{Define}, len(e.graph.Stages))
		err = e.submitNext(ctx)
	}
	if err != nil {
		e.end(ctx, err)
	}
	return e.Result().Err
}

// Wait takes a running evaluation to its end, one stage at a time, and kills it if ctx ends first.
func (e *Evaluation) Wait(ctx context.Context, progress func(Progress)) {
	if e.Result().State == Running {
		e.end(ctx, e.run(ctx, progress))
	}
}

func (e *Evaluation) run(ctx context.Context, progress func(Progress)) error {
	for {
		if err := e.await(ctx, e.active, progress); err != nil {
			return err
		}
		if !slices.Contains(e.states, Define) {
			return e.graph.Output.Publish(context.WithoutCancel(ctx))
		}
		if err := e.submitNext(ctx); err != nil {
			return err
		}
	}
}

// submitNext starts the first stage that has all it needs.
func (e *Evaluation) submitNext(ctx context.Context) error {
	unfinished := func(index int) bool { return e.states[index] != Succeeded }
	for index, stage := range e.graph.Stages {
		if e.states[index] == Define && !slices.ContainsFunc(stage.Needs(), unfinished) {
			return e.submit(ctx, index)
		}
	}
	return errors.New("no step of the job can start, as each needs the output of another")
}

func (e *Evaluation) submit(ctx context.Context, index int) error {
	submission, err := e.graph.Stages[index].Plan(ctx, e.graph.Executor)
	if err != nil {
		return err
	}
	execution, err := e.graph.Executor.Submit(ctx, submission)
	if err != nil {
		return err
	}
	e.states[index], e.active = Running, &submitted{execution, index, len(submission.Maps), submission.Reduces}
	e.update(func(r *Result) { r.State, r.ID = Running, execution.ID() })
	return nil
}

// await returns once the stage has stopped, which it is made to if ctx ends or it is lost sight of.
func (e *Evaluation) await(ctx context.Context, s *submitted, progress func(Progress)) error {
	report := func(status Status) {
		progress(Progress{
			ID: s.ID(), Step: s.index + 1, Steps: len(e.states), Maps: s.maps, Reduces: s.reduces,
			Map: status.MapProgress, Reduce: status.ReduceProgress, TrackingURL: status.TrackingURL,
		})
	}
	report(Status{})
	status, err := s.Wait(ctx, report)
	if err != nil {
		status, err = stop(ctx, s, err)
	} else {
		err = status.Err()
	}
	status.ID, e.states[s.index] = s.ID(), status.State
	e.update(func(r *Result) { r.Stages = append(r.Stages, status) })
	if err != nil {
		return err
	}
	report(status)
	return e.graph.Stages[s.index].Finish(context.WithoutCancel(ctx), status)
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

// end cleans up after any error, and gives the evaluation its last state.
func (e *Evaluation) end(ctx context.Context, err error) {
	state := Failed
	switch {
	case err == nil:
		state = Succeeded
	case ctx.Err() != nil && (errors.Is(err, ErrKilled) || errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))):
		state, err = Killed, fmt.Errorf("%w: %w", ErrKilled, context.Cause(ctx))
	case errors.Is(err, ErrKilled):
		state = Killed
	}
	// A stage that may still be running needs its folder.
	if err != nil && e.graph.Output != nil && !slices.Contains(e.states, Running) {
		err = errors.Join(err, e.graph.Output.Discard(context.WithoutCancel(ctx)))
	}
	e.update(func(r *Result) { r.State, r.Err = state, err })
}
