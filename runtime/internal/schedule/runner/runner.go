// Package runner is the seam between the submitter and the places where a job can run.
package runner

import (
	"context"

	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/hadoop/counters"
)

// A Runner starts MapReduce jobs. Each step of a chain is a job of its own.
type Runner interface {
	// Submit stages the job and starts it. ctx bounds only the submission.
	Submit(ctx context.Context, job Submission) (Running, error)
}

// A Submission is a job that has been checked and split.
type Submission struct {
	// Conf is all that tasks need, including mapreduce.job.reduces and the qualified
	// mapreduce.output.fileoutputformat.outputdir. The runner may add to it.
	Conf *conf.Configuration
	// Maps are the map tasks, by number. There may be none.
	Maps []jobsplit.Map
	// Files are the job's side files and archives.
	Files []SideFile
}

// A SideFile appears under Name in each task's working folder.
type SideFile struct {
	// Path is qualified, and may be local or on HDFS.
	Path string
	Name string
	// Archive says to unpack the file, by its suffix, into a folder called Name.
	Archive bool
}

// Running is a submitted job.
type Running interface {
	ID() string
	// Wait reports progress until the job ends, and returns its last status. A job that failed
	// or was killed is a status, not an error. If ctx ends first, the job goes on.
	Wait(ctx context.Context, progress func(Status)) (Status, error)
	// Kill stops the job, and returns once it has stopped.
	Kill(ctx context.Context) error
}

// A State is one of Hadoop's job states.
type State string

// The states of a submitted job.
const (
	StatePrep      State = "PREP"
	StateRunning   State = "RUNNING"
	StateSucceeded State = "SUCCEEDED"
	StateFailed    State = "FAILED"
	StateKilled    State = "KILLED"
)

// Status describes a job at one moment.
type Status struct {
	State                       State
	MapProgress, ReduceProgress float32
	TrackingURL                 string
	// Failure explains a failed or killed job: for a task's failure, all that the task said.
	Failure string
	// Counters and ReduceRecords are set when the job has ended. ReduceRecords holds each
	// reduce's REDUCE_INPUT_RECORDS, by partition.
	Counters      counters.Set
	ReduceRecords []int64
}
