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
	"fmt"

	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/conf"
	"github.com/howdah/howdah/runtime/internal/hadoop/counters"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
	"github.com/howdah/howdah/runtime/internal/schedule/plan"
)

// A State is where a job is in its life, under Hadoop's names.
type State string

// A job goes from Define to Running, and from either to one of the last three.
const (
	Define    = State(eval.Define)
	Running   = State(eval.Running)
	Succeeded = State(eval.Succeeded)
	Failed    = State(eval.Failed)
	Killed    = State(eval.Killed)
)

// Progress describes a step that is running. Several may be.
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
	// Steps holds those that have ended, in the job's order.
	Steps []StepResult
}

// A StepResult describes one step, which is one MapReduce job.
type StepResult struct {
	ID       string
	Counters Counters
	// ReduceRecords holds how many records each reducer was given, where that is known.
	ReduceRecords []int64
	// Reused says that the ID and the counts are those of an earlier run: see [Spec.Resume].
	Reused bool
	// SuggestedReducers is 0, unless the step spent most of its time in its one reducer, and
	// [Spec.AutoReducers] would have given it so many.
	SuggestedReducers int
}

// A Job is one run of a [Spec]. State and ID may be called from any goroutine.
type Job struct {
	spec       Spec
	env        *plan.Environment
	plan       *plan.Plan
	evaluation *eval.Evaluation
}

// New defines a job. The site's configuration may be nil.
func New(site *conf.Configuration, spec Spec) *Job {
	return &Job{spec: spec, env: spec.environment(site), evaluation: eval.New()}
}

// State returns where the job is in its life.
func (j *Job) State() State { return State(j.evaluation.Result().State) }

// ID returns Hadoop's ID for the step that was submitted last, or "" before Submit.
func (j *Job) ID() string { return j.evaluation.Result().ID }

// Submit checks the whole job, and starts it. ctx bounds only the submission. Unless the spec says
// Detach, call [Job.WaitForCompletion] afterwards.
func (j *Job) Submit(ctx context.Context) error {
	if state := j.State(); state != Define {
		return fmt.Errorf("the job is %s, so it cannot be submitted again", state)
	}
	err := j.evaluation.Start(warn.To(ctx, j.spec.Log), j.prepare)
	if err != nil || j.spec.Detach {
		closeStorage(j.env)
	}
	return err
}

// WaitForCompletion submits the job if need be, and returns when it has ended. The error is nil
// only if it succeeded. If ctx ends first, the job is killed.
func (j *Job) WaitForCompletion(ctx context.Context) (Result, error) {
	if j.spec.Detach {
		result, _ := j.result()
		return result, plan.WrongUsage("a detached job is followed through package runtime/cluster")
	}
	if j.State() == Define {
		_ = j.Submit(ctx) // The result has its error.
	}
	j.evaluation.Wait(warn.To(ctx, j.spec.Log), func(p eval.Progress) {
		if j.spec.Progress != nil {
			j.spec.Progress(Progress(p))
		}
	})
	closeStorage(j.env)
	return j.result()
}

func (j *Job) result() (Result, error) {
	r := j.evaluation.Result()
	result := Result{ID: r.ID, State: State(r.State), Counters: Counters{}}
	for _, stage := range r.Stages {
		counters.Set(result.Counters).AddAll(stage.Counters)
		result.Steps = append(result.Steps, StepResult{
			ID: stage.ID, Counters: Counters(stage.Counters), ReduceRecords: stage.ReduceRecords,
			Reused: stage.Reused, SuggestedReducers: j.plan.SuggestedReducers(stage.Index),
		})
	}
	return result, r.Err
}
