package yarn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/howdah/howdah/formats"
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
	// YARN reports a kill before the containers have stopped, which takes a NodeManager's heartbeat.
	containerStopTime = 2 * time.Second
	// A job that its ResourceManager does not know this long after it was staged is not about to be submitted.
	submissionTime = time.Hour
	// The ApplicationMaster leaves this in the staging folder when it has committed the job.
	commitSuccessFile = "COMMIT_SUCCESS"
)

// commitWindow is for how long after its last heartbeat an ApplicationMaster may begin to commit, by
// the default of yarn.app.mapreduce.am.job.committer.commit-window.
var commitWindow = 10 * time.Second

// traces are what one of the user's Howdah jobs has written, in its staging folder and its output.
type traces struct {
	record
	cluster *Cluster
	id      ids.Job
	staging string
	notes   notes

	// The rest is the submitter's alone.
	isOwn, endedElsewhere, released bool
	turn                            *turn
}

func (c *Cluster) newTraces(area string, id ids.Job, r record) *traces {
	return &traces{record: r, cluster: c, id: id, staging: storage.Join(area, id.String()), notes: notesOf(c.fs, area, id)}
}

// areaOf returns "" unless the user is this one, and can stage jobs.
func (c *Cluster) areaOf(user string) string {
	if user != c.user.ShortName() {
		return ""
	}
	area, _ := stagingPath(c.settings, user)
	return area
}

// findTraces returns nil for a job that has left none, is not Howdah's, or is another user's.
func (c *Cluster) findTraces(ctx context.Context, id ids.Job, user string) (*traces, error) {
	area := c.areaOf(user)
	if area == "" {
		return nil, nil
	}
	r, err := notesOf(c.fs, area, id).record(ctx)
	if r == nil && err == nil {
		r, err = c.deriveRecord(ctx, storage.Join(area, id.String(), jobFile))
	}
	if err != nil {
		return nil, fmt.Errorf("looking for what %s has written: %w", id, err)
	} else if r == nil {
		return nil, nil
	}
	return c.newTraces(area, id, *r), nil
}

// deriveRecord reads the job.xml of a job without notes, as release 1's are.
func (c *Cluster) deriveRecord(ctx context.Context, path string) (*record, error) {
	info, err := c.fs.Stat(ctx, path)
	var job *conf.Configuration
	if err == nil {
		job, err = readJobFile(ctx, c.fs, path)
	}
	if isAbsent(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	settings := job.Settings()
	if settings["mapreduce.job.map.class"] != missingClass {
		return nil, nil
	}
	r := &record{Output: strings.TrimPrefix(settings[setting.OutputDir.Key], "file://"), MasterCommits: setting.JobNotes.Get(settings) == "", Staged: info.ModTime}
	r.Ticket, err = commit.TicketOfClaim(ctx, c.fs, r.Output, info.ModTime)
	return r, err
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

func (t *traces) job() commit.Job {
	job := commit.Job{FS: t.cluster.fs, Output: t.Output, OmitSuccess: t.OmitSuccess, Staging: t.staging, ID: t.id, Maps: t.Maps, Reduces: t.Reduces}
	if !t.MasterCommits {
		job.Notes, job.IsHidden = t.notes.dir, t.needsWaiter()
	}
	return job
}

func (t *traces) commit(ctx context.Context) error {
	committer, err := scheme.Committer(t.job())
	if err != nil || t.MasterCommits {
		return err
	}
	return committer.CommitJob(ctx)
}

// abort deletes what the job's tasks wrote. Where the master commits, nothing marks that as the
// job's, so it goes only if the job has just ended: later the folder may be another job's.
func (t *traces) abort(ctx context.Context, justEnded bool) error {
	committer, err := scheme.Committer(t.job())
	switch {
	case err != nil || t.MasterCommits && !justEnded:
		return err
	case t.MasterCommits: // A kill can overtake the commit.
		err = t.cluster.fs.RemoveAll(ctx, storage.Join(t.Output, commit.SuccessFile))
	}
	return errors.Join(err, committer.AbortJob(ctx))
}

func (t *traces) adopt(ctx context.Context) (commit.Destination, error) {
	return scheme.Adopt(ctx, t.cluster.settings, t.job(), t.Ticket)
}

// discard gives up the hold on the output, which the submitter does for itself.
func (t *traces) discard(ctx context.Context) error {
	if t.isOwn || t.Ticket.Path == "" {
		return nil
	}
	destination, err := t.adopt(ctx)
	if err != nil {
		return err
	}
	return destination.Discard(ctx)
}

// erase deletes the traces of a job that did not succeed. The notes go last, so that it can be tried again.
func (t *traces) erase(ctx context.Context, justEnded bool) error {
	err := errors.Join(t.abort(ctx, justEnded), t.discard(ctx))
	if err == nil || t.isOwn {
		err = errors.Join(err, t.cluster.fs.RemoveAll(ctx, t.staging))
	}
	t.released = true
	if err != nil {
		return err
	}
	return t.notes.remove(ctx)
}

// cleanUp does for a job that did not succeed what its ApplicationMaster may not have lived to do.
func (t *traces) cleanUp(ctx context.Context, report yarnrpc.Report, justEnded bool) error {
	if report.State > yarnrpc.Finished && report.Launched {
		// A container that is still running could make its folder again. A master would even put
		// _SUCCESS where the files had been, for it does not look at them.
		pause := containerStopTime
		if begun, err := commit.HasBegunToGather(ctx, t.cluster.fs, t.notes.dir); t.Ticket.Automatic && (begun || err != nil) {
			pause += commitWindow
		}
		if err := ipc.Sleep(ctx, min(time.Until(report.Finish.Add(pause)), pause)); err != nil {
			return err
		}
	}
	if err := t.erase(ctx, justEnded); err != nil {
		return fmt.Errorf("%s has stopped, but its files are left: %w", t.id, err)
	}
	return nil
}

// isUnfinished tells, of a job that no server remembers, one that cannot have succeeded.
func (t *traces) isUnfinished(ctx context.Context) bool {
	files := t.cluster.fs
	if holder, _ := commit.JobIn(ctx, files, t.Output); holder == t.id.String() {
		return true
	}
	_, stagingErr := files.Stat(ctx, t.staging)
	_, successErr := files.Stat(ctx, storage.Join(t.staging, commitSuccessFile))
	return stagingErr == nil && errors.Is(successErr, os.ErrNotExist)
}

// Reclaim implements [eval.Reclaimer], for the user's own jobs.
func (e Executor) Reclaim(ctx context.Context, settings formats.Settings, output string) error {
	c, err := NewCluster(e.FS, settings)
	if err != nil {
		return err
	}
	area := c.areaOf(c.user.ShortName())
	if area == "" {
		return nil
	}
	holder, err := commit.JobIn(ctx, c.fs, output)
	if err != nil {
		return err
	}
	suspects := []string{holder}
	if holder == "" {
		staged, err := c.fs.List(ctx, area)
		if err != nil && !isAbsent(err) {
			return err
		}
		for _, folder := range staged {
			suspects = append(suspects, storage.Base(folder.Path))
		}
	}
	for _, name := range suspects {
		id, err := yarnrpc.ParseJob(name)
		if err != nil {
			continue
		}
		t, _ := c.findTraces(ctx, id, c.user.ShortName()) // A job that is being staged has half a file.
		if t == nil && name == holder {
			t = c.newTraces(area, id, record{Output: output})
		}
		if t != nil && (t.Output == output || name == holder) {
			if err := t.reclaim(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *traces) reclaim(ctx context.Context) error {
	w, err := t.cluster.Job(t.id).watch()
	if err != nil {
		return err
	}
	defer w.close()
	status, err := w.look(ctx)
	switch {
	case err != nil && !w.forgotten:
		return err
	case err != nil: // It may be another cluster's, or about to be submitted.
		if !slices.Equal(t.ResourceManagers, t.cluster.rm.Addresses) || time.Since(t.Staged) < submissionTime || !t.isUnfinished(ctx) {
			return nil
		}
	case !status.State.Ended() || status.State == eval.Succeeded || status.User != t.cluster.user.ShortName():
		return nil
	}
	warn.Printf(ctx, "deleting what %s left in %s, as it has ended without success", t.id, t.Output)
	return t.cleanUp(ctx, w.report, false)
}
