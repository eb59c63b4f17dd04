package eval

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/engine/sidefile"
	"github.com/howdah/howdah/runtime/internal/hadoop/counters"
	"github.com/howdah/howdah/runtime/internal/store/commit"
)

// An Executor is a place where stages run, each as one MapReduce job.
type Executor interface {
	// Sizing says what size of task suits this place, under a stage's settings.
	Sizing(settings formats.Settings) (Sizing, error)
	// Capacity says how much this place can run at once, under a stage's settings. It may ask a server.
	Capacity(ctx context.Context, settings formats.Settings) (Capacity, error)
	// Submit starts a job. ctx bounds only the submission. After an error nothing of it is left.
	Submit(ctx context.Context, job Submission) (Execution, error)
}

// Sizing is what the planning of map tasks needs to know of an executor.
type Sizing struct {
	// Workers is how many maps should have work at once.
	Workers int
	// CombinedBlocks is how many blocks a map with a combiner may read.
	CombinedBlocks int64
	// NearBlocks, if set, is how many it may read if they lie on one host, as far as that leaves work
	// for all of [Capacity.Maps].
	NearBlocks int64
}

// Capacity is what the choice of tasks, and of stages to run together, needs to know of an executor.
type Capacity struct {
	// Jobs, Maps and Reduces are how many of each can run at once, and at least 1.
	Jobs, Maps, Reduces int
	// ReduceBytes is how much input is worth the start of another reduce.
	ReduceBytes int64
}

// A Submission is a job that has been checked and split.
type Submission struct {
	// Conf is all that tasks need, including mapreduce.job.reduces and the qualified
	// mapreduce.output.fileoutputformat.outputdir. The executor may add to it.
	Conf *conf.Configuration
	// Maps are the map tasks, by number. There may be none.
	Maps    []jobsplit.Map
	Reduces int
	Files   []sidefile.File
	// IsEarlier marks a job after which the graph has more to run. The last has a Ticket instead,
	// with which a cluster's other clients can publish the output if this process dies.
	IsEarlier bool
	Ticket    commit.Ticket
}

// A Reclaimer is an [Executor] whose jobs outlive their submitters.
type Reclaimer interface {
	// Reclaim frees an output of the claims of jobs that have ended without success.
	Reclaim(ctx context.Context, settings formats.Settings, output string) error
}

// A Releaser is an [Execution] for which other processes may be waiting too.
type Releaser interface {
	// Release says that the output of the last stage has been published, or why not.
	Release(ctx context.Context, failure error)
}

// An Execution is a submitted job.
type Execution interface {
	ID() string
	// Wait reports progress until the job ends, and returns its last status. A job that failed
	// or was killed is a status, not an error. If ctx ends first, the job goes on.
	Wait(ctx context.Context, progress func(Status)) (Status, error)
	// Kill stops the job, and then returns its last status, which may lack the counters.
	Kill(ctx context.Context) (Status, error)
}

// A State is where a stage, or a whole graph, is in its life, under Hadoop's names.
type State string

// Define is before submission, and Prep is the wait in a cluster's queue.
const (
	Define    State = "DEFINE"
	Prep      State = "PREP"
	Running   State = "RUNNING"
	Succeeded State = "SUCCEEDED"
	Failed    State = "FAILED"
	Killed    State = "KILLED"
)

// Ended reports whether the state is final.
func (s State) Ended() bool { return s == Succeeded || s == Failed || s == Killed }

// Status describes a job at one moment.
type Status struct {
	ID                          string
	State                       State
	MapProgress, ReduceProgress float32
	// Only a cluster knows these.
	Name, User, Queue, TrackingURL string
	Start, Finish                  time.Time
	// Failure explains a failed job: for a task's failure, all that the task said. For a killed
	// job it is the reason, if one is known.
	Failure string
	// Published says that another process has published the output of the graph that this job ends.
	Published bool
	// Counters and ReduceRecords are set when the job has ended. ReduceRecords holds each
	// reduce's REDUCE_INPUT_RECORDS, by partition.
	Counters      counters.Set
	ReduceRecords []int64
	// MapTime is how long the evaluator waited for the maps, and ReduceTime how long after them.
	MapTime, ReduceTime time.Duration
}

// ErrKilled matches the error of a job that was told to stop, here or by somebody else.
var ErrKilled = errors.New("the job was killed")

// Err explains a job that has ended, and is nil if it succeeded.
func (s Status) Err() error {
	switch {
	case s.State == Succeeded:
		return nil
	case s.State != Killed:
		return errors.New(s.Failure)
	case s.Failure == "":
		return ErrKilled
	}
	return fmt.Errorf("%w: %s", ErrKilled, s.Failure)
}
