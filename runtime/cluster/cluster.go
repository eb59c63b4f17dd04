// Package cluster follows and controls MapReduce jobs on a YARN cluster, whoever submitted them.
// Package job submits them.
package cluster

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/howdah/howdah/runtime/conf"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
	"github.com/howdah/howdah/runtime/internal/schedule/yarn"
	"github.com/howdah/howdah/runtime/storage"
)

var (
	// ErrUnknownJob matches the error for a job that the cluster does not remember.
	ErrUnknownJob = yarn.ErrUnknownJob
	// ErrMalformedID matches the error for text that is not the ID of a cluster job.
	ErrMalformedID = yarnrpc.ErrMalformedID
)

// A Client is one user's view of a cluster. It is safe for concurrent use. Its methods take a job's
// ID, such as job_1700000000000_0001, or that of its YARN application.
type Client struct {
	fs      *storage.Storage
	cluster *yarn.Cluster
}

// Open returns a client for the cluster that c describes, without contacting it. The caller must
// close the client.
func Open(c *conf.Configuration) (*Client, error) {
	settings := c.Settings()
	fs, err := storage.New(settings)
	if err != nil {
		return nil, err
	}
	cluster, err := yarn.NewCluster(fs, settings)
	if err != nil {
		_ = fs.Close()
		return nil, err
	}
	return &Client{fs, cluster}, nil
}

// Close ends the client's connections. Jobs go on.
func (c *Client) Close() error { return c.fs.Close() }

// A State is one of Hadoop's job states.
type State string

// A job waits in its queue, runs, and ends in one of three ways.
const (
	Prep      = State(eval.Prep)
	Running   = State(eval.Running)
	Succeeded = State(eval.Succeeded)
	Failed    = State(eval.Failed)
	Killed    = State(eval.Killed)
)

// Status describes a job at one moment.
type Status struct {
	ID    string `json:"id"`
	State State  `json:"state"`
	// Error explains a job that failed or was killed: for a task's failure, all that the task said.
	Error string `json:"error"`
	Name  string `json:"name"`
	User  string `json:"user"`
	// Queue and TrackingURL are empty once only the history server remembers the job.
	Queue       string `json:"queue"`
	TrackingURL string `json:"tracking_url"`
	// MapProgress and ReduceProgress run from 0 to 1.
	MapProgress    float32   `json:"map_progress"`
	ReduceProgress float32   `json:"reduce_progress"`
	Started        time.Time `json:"started,omitzero"`
	Finished       time.Time `json:"finished,omitzero"`
	// Counters maps group to name to value, under Hadoop's names. It is nil if no server has them.
	Counters map[string]map[string]int64 `json:"counters"`
}

func export(s eval.Status, err error) (Status, error) {
	if err != nil {
		return Status{}, err
	}
	if s.State == eval.Killed {
		s.Failure = cmp.Or(s.Failure, eval.ErrKilled.Error())
	}
	return Status{
		ID: s.ID, State: State(s.State), Error: s.Failure, Name: s.Name, User: s.User, Queue: s.Queue, TrackingURL: s.TrackingURL,
		MapProgress: s.MapProgress, ReduceProgress: s.ReduceProgress, Started: s.Start, Finished: s.Finish, Counters: s.Counters,
	}, nil
}

// ListOptions choose among the cluster's jobs. The zero value chooses those that have not ended.
type ListOptions struct {
	// All chooses every job that YARN remembers.
	All bool
}

// List describes jobs, oldest first. It gives no counters, and of a failure only what YARN knows.
func (c *Client) List(ctx context.Context, options ListOptions) ([]Status, error) {
	found, err := c.cluster.List(ctx, options.All)
	if err != nil {
		return nil, err
	}
	statuses := make([]Status, len(found))
	for i, status := range found {
		statuses[i], _ = export(status, nil)
	}
	return statuses, nil
}

// Status describes a job, with its counters so far. A Howdah job of the caller's is running until
// its output is published.
func (c *Client) Status(ctx context.Context, id string) (Status, error) {
	job, err := yarnrpc.ParseJob(id)
	if err != nil {
		return Status{}, err
	}
	return export(c.cluster.Job(job).Status(ctx))
}

// Wait returns a job's last status once it has ended. Until then it calls progress, if that is not
// nil, with statuses that have no counters. A job that failed or was killed is a status, not an
// error. If ctx ends first, the job goes on.
//
// For a Howdah job of the caller's, it does what a submitter that is gone has left undone: it
// publishes the output, or cleans up after a failure.
func (c *Client) Wait(ctx context.Context, id string, progress func(Status)) (Status, error) {
	job, err := yarnrpc.ParseJob(id)
	if err != nil {
		return Status{}, err
	}
	return export(c.cluster.Job(job).Wait(ctx, func(s eval.Status) {
		if status, _ := export(s, nil); progress != nil {
			progress(status)
		}
	}))
}

// Kill stops a job and returns its last status, without counters. If it is a Howdah job of the
// caller's, its unfinished or unpublished output is deleted, even if it has ended already.
func (c *Client) Kill(ctx context.Context, id string) (Status, error) {
	job, err := yarnrpc.ParseJob(id)
	if err != nil {
		return Status{}, err
	}
	return export(c.cluster.Job(job).Kill(ctx))
}

// LogOptions choose among a job's logs. The zero value chooses those of every task attempt.
type LogOptions struct {
	// Failed chooses only the attempts that failed.
	Failed bool
	// Master chooses the logs of the ApplicationMaster instead.
	Master bool
}

// WriteLogs writes what a job's tasks printed, each log under a heading. id may also be that of one
// attempt, such as attempt_1700000000000_0001_m_000000_0.
func (c *Client) WriteLogs(ctx context.Context, w io.Writer, id string, options LogOptions) error {
	choice := yarn.LogChoice{Failed: options.Failed, Master: options.Master}
	if attempt, err := yarnrpc.ParseAttempt(id); err == nil {
		choice.Attempt, id = &attempt, attempt.Task.Job.String()
	}
	job, err := yarnrpc.ParseJob(id)
	if err != nil {
		return err
	}
	return c.cluster.Job(job).WriteLogs(ctx, w, choice)
}
