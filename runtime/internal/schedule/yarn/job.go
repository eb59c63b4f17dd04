package yarn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/engine/sidefile"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
	"github.com/howdah/howdah/runtime/internal/store/commit"
	"github.com/howdah/howdah/runtime/internal/store/scheme"
	"github.com/howdah/howdah/runtime/storage"
)

const (
	quickestPoll, usualPoll = 20 * time.Millisecond, 100 * time.Millisecond
	// After this long in a queue, the user is told why.
	queueNotice = 30 * time.Second
	// YARN reports a kill before the containers have stopped, which takes a NodeManager's heartbeat.
	containerStopTime = 2 * time.Second
)

// A Job is a job on a cluster, which need not be one of Howdah's. It is safe for concurrent use.
type Job struct {
	cluster *Cluster
	id      ids.Job
	// folders is set if this process submitted the job.
	folders *folders
}

// folders are where a job writes.
type folders struct{ staging, output string }

// Job returns the job with the given ID, without asking whether it exists.
func (c *Cluster) Job(id ids.Job) *Job { return &Job{cluster: c, id: id} }

// ID implements [eval.Execution].
func (j *Job) ID() string { return j.id.String() }

func (j *Job) watch() (*watcher, error) {
	s, err := j.cluster.connect(j.folders != nil)
	return &watcher{session: s, id: j.id}, err
}

// Status describes the job, with its counters so far.
func (j *Job) Status(ctx context.Context) (Status, error) {
	w, err := j.watch()
	if err != nil {
		return Status{}, err
	}
	defer w.close()
	status, err := w.look(ctx)
	if err == nil {
		w.addDetails(ctx, &status)
	}
	return status, err
}

// Wait reports progress until the job ends, and returns its last status. It outlives restarts of
// the ApplicationMaster and the ResourceManager. If ctx ends first, the job goes on.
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
	w.addDetails(ctx, &status)
	// If the job ended some time ago, its output folder may be another job's by now.
	if status.State != eval.Succeeded && j.folders != nil && sawItRun {
		if err := w.cleanUp(ctx, *j.folders); err != nil {
			warn.Printf(ctx, "%v", err)
		}
	}
	return status, nil
}

// Kill stops the job, deletes its unfinished output and its staging folder, and returns its last
// status. A job that has ended already, or that succeeds first, is left as it is.
func (j *Job) Kill(ctx context.Context) (Status, error) {
	w, err := j.watch()
	if err != nil {
		return Status{}, err
	}
	defer w.close()
	status, err := w.look(ctx)
	if err != nil || status.State.Ended() {
		return status, err
	}
	written := j.folders
	if written == nil {
		written = j.readFolders(ctx, status.User)
	}
	if status, err = w.stop(ctx, status); err != nil || status.State == eval.Succeeded || written == nil {
		return status, err
	}
	return status, w.cleanUp(ctx, *written)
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

// cleanUp does for a job that did not succeed what its ApplicationMaster may not have lived to do.
func (w *watcher) cleanUp(ctx context.Context, written folders) error {
	if w.report.State > yarnrpc.Finished && w.report.Launched {
		// A container that is still running could make its folder again.
		if err := ipc.Sleep(ctx, min(time.Until(w.report.Finish.Add(containerStopTime)), containerStopTime)); err != nil {
			return err
		}
	}
	committer, err := scheme.Committer(commit.Job{FS: w.fs, Output: written.output})
	if err != nil {
		return err
	}
	err = errors.Join(
		w.fs.RemoveAll(ctx, storage.Join(written.output, commit.SuccessFile)), // A kill can overtake the commit.
		committer.AbortJob(ctx),
		w.fs.RemoveAll(ctx, written.staging),
	)
	if err != nil {
		return fmt.Errorf("%s has stopped, but its files are left: %w", w.id, err)
	}
	return nil
}

// readFolders reads a running job's job.xml. It returns nil if the job is not Howdah's or not the
// caller's to clean up after.
func (j *Job) readFolders(ctx context.Context, user string) *folders {
	if user != j.cluster.user.ShortName() {
		return nil
	}
	area, err := stagingPath(j.cluster.settings, user)
	if err != nil {
		return nil
	}
	dir := storage.Join(area, j.id.String())
	c, err := readJobFile(ctx, j.cluster.fs, storage.Join(dir, jobFile))
	if err != nil || c.Settings()["mapreduce.job.map.class"] != missingClass {
		return nil
	}
	return &folders{staging: dir, output: strings.TrimPrefix(c.Settings()[setting.OutputDir.Key], "file://")}
}

func readJobFile(ctx context.Context, fs storage.FileSystem, path string) (*conf.Configuration, error) {
	local, err := os.CreateTemp("", "howdah-job-*.xml")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.Remove(local.Name()) }()
	c := conf.New()
	return c, cmp.Or(local.Close(), sidefile.Download(ctx, fs, path, local.Name()), c.AddFile(local.Name()))
}
