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
)

// A Graph is a job that is ready to run. It has at least one stage.
type Graph struct {
	Executor Executor
	Stages   []Stage
	Output   Output
	// AtOnce is the most stages that run together. 0 is as 1.
	AtOnce int
}

// A Stage is one MapReduce job of a graph. However many stages read it, it runs once. The methods of
// a graph's stages are called one at a time.
type Stage interface {
	// Needs lists the stages, by index, that must succeed before this one starts.
	Needs() []int
	// Reused returns the stage's status if an earlier run has finished it, so that it need not run.
	Reused() (_ Status, ok bool)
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
	// Stages holds those that have ended, in the graph's order.
	Stages []Ended
	Err    error
}

// Ended is the last status of a stage.
type Ended struct {
	Status
	Index  int
	Reused bool
}

// An Evaluation is one run of a graph. Only Result may be called while another method runs.
type Evaluation struct {
	graph Graph
	// states holds each stage's. One stays Running unless it is known to have stopped.
	states []State
	// unwatched are the stages that have been submitted, and that nothing waits for yet.
	unwatched []*submitted
	// latest is the one that was submitted last.
	latest Execution

	mutex  sync.Mutex
	result Result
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

func (e *Evaluation) noteEnd(ended Ended) {
	e.states[ended.Index] = ended.State
	e.update(func(r *Result) {
		r.Stages = append(slices.Clone(r.Stages), ended)
		slices.SortFunc(r.Stages, func(a, b Ended) int { return a.Index - b.Index })
	})
}

// Start has prepare make the graph, and submits its first stage. ctx bounds only that. If prepare
// fails, any Output that it returns is discarded. Start may be called once.
func (e *Evaluation) Start(ctx context.Context, prepare func(context.Context) (Graph, error)) (err error) {
	if e.graph, err = prepare(ctx); err == nil {
		e.states = slices.Repeat([]State{Define}, len(e.graph.Stages))
		for index, stage := range e.graph.Stages {
			if status, ok := stage.Reused(); ok {
				e.noteEnd(Ended{Status: status, Index: index, Reused: true})
			}
		}
		err = e.submitReady(ctx, 1)
	}
	if err != nil {
		e.end(ctx, err)
	}
	return e.Result().Err
}

// Wait takes a running evaluation to its end, and kills it if ctx ends first. It calls progress on
// its own goroutine.
func (e *Evaluation) Wait(ctx context.Context, progress func(Progress)) {
	if e.Result().State == Running {
		e.end(ctx, e.run(ctx, progress))
	}
}

// run returns once no stage is running. The first failure stops the others.
func (e *Evaluation) run(ctx context.Context, progress func(Progress)) (err error) {
	watching, stopAll := context.WithCancelCause(ctx)
	defer stopAll(nil)
	reports, endings, watched := make(chan Progress), make(chan ending), 0
	for {
		if err == nil {
			err = e.submitReady(ctx, max(1, e.graph.AtOnce))
		}
		if err != nil {
			stopAll(errAnotherFailed)
		}
		for _, s := range e.unwatched {
			watched++
			progress(s.progress(Status{}))
			go func() { endings <- s.await(watching, reports) }()
		}
		if e.unwatched = nil; watched == 0 {
			break
		}
		ended := nextEnding(endings, reports, progress)
		watched--
		// A further error matters only if it tells of a job that was left running.
		if endErr := e.finish(ctx, ended, progress); err == nil {
			err = endErr
		} else if ended.status.State == Running {
			err = errors.Join(err, endErr)
		}
	}
	if err != nil {
		return err
	}
	return e.graph.Output.Publish(context.WithoutCancel(ctx))
}

var errAnotherFailed = errors.New("another step failed")

func nextEnding(endings <-chan ending, reports <-chan Progress, progress func(Progress)) ending {
	for {
		select {
		case report := <-reports:
			progress(report)
		case ended := <-endings:
			return ended
		}
	}
}

func (e *Evaluation) finish(ctx context.Context, ended ending, progress func(Progress)) error {
	e.noteEnd(Ended{Status: ended.status, Index: ended.index})
	if ended.err != nil {
		return ended.err
	}
	progress(ended.progress(ended.status))
	return e.graph.Stages[ended.index].Finish(context.WithoutCancel(ctx), ended.status)
}

// submitReady starts stages that have all they need, in order, until so many are running.
func (e *Evaluation) submitReady(ctx context.Context, atOnce int) error {
	unfinished := func(index int) bool { return e.states[index] != Succeeded }
	running := 0
	for _, state := range e.states {
		if state == Running {
			running++
		}
	}
	for index, stage := range e.graph.Stages {
		if running < atOnce && e.states[index] == Define && !slices.ContainsFunc(stage.Needs(), unfinished) {
			if err := e.submit(ctx, index); err != nil {
				return err
			}
			running++
		}
	}
	if running == 0 && slices.Contains(e.states, Define) {
		return errors.New("no step of the job can start, as each needs the output of another")
	}
	return nil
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
	e.states[index], e.latest = Running, execution
	e.unwatched = append(e.unwatched, &submitted{
		Execution: execution, index: index, stages: len(e.states), maps: len(submission.Maps), reduces: submission.Reduces,
	})
	e.update(func(r *Result) { r.State, r.ID = Running, execution.ID() })
	return nil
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
	if latest, ok := e.latest.(Releaser); ok && !slices.Contains(e.states, Running) {
		latest.Release(context.WithoutCancel(ctx), err)
	}
	e.update(func(r *Result) { r.State, r.Err = state, err })
}
