package yarn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
	"github.com/howdah/howdah/runtime/storage"
)

const (
	quickestPoll, usualPoll = 20 * time.Millisecond, 100 * time.Millisecond
	// After this long in a queue, the user is told why.
	queueNotice = 30 * time.Second
)

// A Job is a job on a cluster, which need not be one of Howdah's. It is safe for concurrent use,
// unless this process submitted it.
type Job struct {
	cluster *Cluster
	id      ids.Job
	// own is set if this process submitted the job.
	own *traces
}

// Job returns the job with the given ID, without asking whether it exists.
func (c *Cluster) Job(id ids.Job) *Job { return &Job{cluster: c, id: id} }

// ID implements [eval.Execution].
func (j *Job) ID() string { return j.id.String() }

func (j *Job) watch() (*watcher, error) {
	s, err := j.cluster.connect(j.own != nil)
	return &watcher{session: s, id: j.id}, err
}

// traces may return nil.
func (j *Job) traces(ctx context.Context, user string) (*traces, error) {
	if j.own != nil {
		return j.own, nil
	}
	return j.cluster.findTraces(ctx, j.id, user)
}

// Status describes the job, with its counters so far. It is running until its output is published.
func (j *Job) Status(ctx context.Context) (Status, error) {
	w, err := j.watch()
	if err != nil {
		return Status{}, err
	}
	defer w.close()
	status, err := w.look(ctx)
	if err != nil {
		return status, err
	}
	w.addDetails(ctx, &status)
	return j.cluster.describe(ctx, j.id, status)
}

// describe is [traces.describe] for any job.
func (c *Cluster) describe(ctx context.Context, id ids.Job, status Status) (Status, error) {
	if status.State != eval.Succeeded {
		return status, nil
	}
	t, err := c.findTraces(ctx, id, status.User)
	if t == nil {
		return status, err
	}
	return t.describe(ctx, status)
}

// describeAll corrects statuses in place. It looks only into jobs that have notes.
func (c *Cluster) describeAll(ctx context.Context, statuses []Status) error {
	area := c.areaOf(c.user.ShortName())
	if area == "" {
		return nil
	}
	entries, err := c.fs.List(ctx, storage.Join(area, notesDir))
	if isAbsent(err) {
		return nil
	}
	noted := map[string]bool{}
	for _, entry := range entries {
		noted[storage.Base(entry.Path)] = true
	}
	for i := 0; i < len(statuses) && err == nil; i++ {
		if id, parseErr := yarnrpc.ParseJob(statuses[i].ID); parseErr == nil && noted[statuses[i].ID] {
			statuses[i], err = c.describe(ctx, id, statuses[i])
		}
	}
	return err
}

// Wait reports progress until the job ends, and returns its last status. It outlives restarts of
// the ApplicationMaster and the ResourceManager. If ctx ends first, the job goes on.
//
// It cleans up after a job of the user's that did not succeed. If the job did, and its submitter is
// gone, it publishes the output.
func (j *Job) Wait(ctx context.Context, progress func(Status)) (Status, error) {
	w, err := j.watch()
	if err != nil {
		return Status{}, err
	}
	defer w.close()
	start, lastAdvance := time.Now(), time.Now()
	var status Status
	var sawItRun, explained bool
	for {
		next, err := w.look(ctx)
		if err != nil {
			return status, err
		}
		if next.MapProgress != status.MapProgress || next.ReduceProgress != status.ReduceProgress {
			lastAdvance = time.Now()
		}
		status = next
		if status.State.Ended() {
			break
		}
		sawItRun = true
		progress(status)
		if status.State == eval.Prep && !explained && time.Since(lastAdvance) > queueNotice {
			explained = true
			warn.Printf(ctx, "waiting for the cluster to start %s: %s", j.id, w.report.Diagnostics)
		}
		pause := max(usualPoll, time.Since(start)/100)
		if status.MapProgress == 1 && (status.ReduceProgress == 1 || status.ReduceProgress == 0) { // perhaps only the commit is left
			pause = min(pause, quickestPoll+time.Since(lastAdvance)/20)
		}
		if err := ipc.Sleep(ctx, min(pause, j.cluster.slowestPoll)); err != nil {
			return status, err
		}
	}
	return j.conclude(ctx, w, status, sawItRun)
}

func (j *Job) conclude(ctx context.Context, w *watcher, status Status, justEnded bool) (_ Status, err error) {
	succeeded := status.State == eval.Succeeded
	if succeeded && j.own != nil {
		if status, err = j.own.claimEnding(ctx, status); err != nil {
			return status, err
		}
	}
	w.addDetails(ctx, &status)
	t, err := j.traces(ctx, status.User)
	switch {
	case !succeeded:
		if t != nil {
			err = t.cleanUp(ctx, w.report, justEnded)
		}
		if err != nil {
			warn.Printf(ctx, "%v", err)
		}
		return status, nil
	case t == nil:
		return status, err
	case t.isOwn:
		return t.commitAsSubmitter(ctx, status), nil
	}
	return t.finish(ctx, status, justEnded)
}

// Release implements [eval.Releaser].
func (j *Job) Release(ctx context.Context, failure error) { j.own.release(ctx, failure) }

// Kill stops the job, and returns its last status. Unless the job has succeeded, it deletes its
// unfinished output and its staging folder, even if it ended long ago. An output that is still
// unpublished, with its submitter gone, is unfinished.
func (j *Job) Kill(ctx context.Context) (Status, error) {
	w, err := j.watch()
	if err != nil {
		return Status{}, err
	}
	defer w.close()
	status, err := w.look(ctx)
	if err != nil && w.forgotten {
		return status, errors.Join(err, j.eraseForgotten(ctx))
	} else if err != nil {
		return status, err
	}
	wasRunning := !status.State.Ended()
	t, findErr := j.traces(ctx, status.User) // The ApplicationMaster deletes job.xml as it ends.
	if status, err = w.stop(ctx, status); err != nil || t == nil {
		return status, cmp.Or(err, findErr)
	}
	switch {
	case status.State != eval.Succeeded:
		return status, t.cleanUp(ctx, w.report, wasRunning)
	case t.isOwn:
		return status, nil
	}
	return t.withhold(ctx, status)
}

func (j *Job) eraseForgotten(ctx context.Context) error {
	t, err := j.traces(ctx, j.cluster.user.ShortName())
	if t == nil || !t.isUnfinished(ctx) {
		return err
	}
	warn.Printf(ctx, "deleting what %s left in %s", j.id, t.Output)
	return t.erase(ctx, false)
}

// stop first lets the ApplicationMaster end the job, for it then leaves a history.
func (w *watcher) stop(ctx context.Context, status Status) (_ Status, err error) {
	deadline := time.Now()
	if !status.State.Ended() && w.source != nil {
		killCtx, cancel := context.WithTimeout(ctx, w.killPatience)
		defer cancel()
		if w.source.Kill(killCtx) == nil {
			deadline = deadline.Add(w.killPatience)
		}
	}
	for !status.State.Ended() {
		if time.Now().After(deadline) {
			if _, err := w.rm.Kill(ctx, w.id, "Killed with howdah by "+w.user.ShortName()+"."); err != nil {
				return status, fmt.Errorf("killing %s: %w", w.id, err)
			}
			w.dropMaster()
		}
		if err = ipc.Sleep(ctx, 2*quickestPoll); err == nil {
			status, err = w.look(ctx)
		}
		if err != nil {
			return status, err
		}
	}
	return status, nil
}
