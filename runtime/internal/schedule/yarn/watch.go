package yarn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/hadoop/counters"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
)

// ErrUnknownJob matches the error for a job that no server remembers.
var ErrUnknownJob = errors.New("neither the ResourceManager nor the job history server knows it")

const (
	// While the ApplicationMaster answers, the ResourceManager is asked only this often.
	reportLifetime = 2 * time.Second
	// An ApplicationMaster that a firewall hides must not hold up every look at its job.
	masterRetryPause = 5 * time.Second
	masterTimeout    = 15 * time.Second
	detailTimeout    = time.Minute
)

// A watcher finds out about one job from whichever server knows most. The ApplicationMaster knows
// all until a few seconds after the job's end, and the history server from that end on. The
// ResourceManager says where to ask, and alone knows of an ApplicationMaster that failed.
type watcher struct {
	*session
	id ids.Job

	report     yarnrpc.Report
	reportedAt time.Time
	// existed says that the ResourceManager has known the job, and forgotten that it does not now.
	existed, forgotten bool

	master        *ipc.Client
	failedAddress string
	failedAt      time.Time
	history       *ipc.Client

	// source is the server that gave job, or nil with the reason in sourceErr.
	source    *yarnrpc.Job
	sourceErr error
	job       yarnrpc.JobReport
}

// look returns the job's status, without the details that [watcher.addDetails] gives.
func (w *watcher) look(ctx context.Context) (Status, error) {
	if w.master != nil && time.Since(w.reportedAt) < reportLifetime {
		w.askMaster(ctx)
		if w.source != nil {
			return w.status(), nil
		}
	}
	if err := w.askResourceManager(ctx); err != nil {
		return Status{}, err
	}
	switch {
	case w.report.State == yarnrpc.Running:
		w.connectMaster()
		w.askMaster(ctx)
	case w.report.State == yarnrpc.Finished:
		w.askMaster(ctx)
		if w.source == nil || w.job.State <= yarnrpc.JobRunning {
			w.askHistory(ctx)
		}
	case w.forgotten:
		w.askHistory(ctx)
	default:
		w.dropMaster()
		w.source, w.sourceErr = nil, errors.New("it has no ApplicationMaster")
	}
	if ctx.Err() != nil {
		return Status{}, context.Cause(ctx)
	}
	switch {
	case !w.forgotten || w.source != nil:
	case !errors.Is(w.sourceErr, errNoHistory):
		return Status{}, fmt.Errorf("the ResourceManager does not know %s, and %w", w.id, w.sourceErr)
	case !w.existed:
		return Status{}, fmt.Errorf("%s: %w", w.id, ErrUnknownJob)
	default:
		w.report = yarnrpc.Report{ID: w.id, State: yarnrpc.Failed, Launched: true, Finish: time.Now(),
			Diagnostics: "the job was lost: the ResourceManager has restarted without yarn.resourcemanager.recovery.enabled"}
	}
	return w.status(), nil
}

func (w *watcher) askResourceManager(ctx context.Context) error {
	report, err := w.rm.Report(ctx, w.id)
	w.forgotten = ipc.IsClass(err, "ApplicationNotFoundException")
	if w.forgotten {
		report, err = yarnrpc.Report{ID: w.id}, nil
	}
	if err != nil {
		return err
	}
	if report.State == yarnrpc.Running && (report.MasterHost != w.report.MasterHost || report.MasterPort != w.report.MasterPort) {
		w.dropMaster()
	}
	w.report, w.reportedAt, w.existed = report, time.Now(), w.existed || !w.forgotten
	return nil
}

func (w *watcher) connectMaster() {
	if w.master != nil {
		return
	}
	server := masterServer(w.report)
	switch {
	case w.report.MasterPort <= 0:
		w.sourceErr = errors.New("the ResourceManager does not say where its ApplicationMaster is")
	case server.Addresses[0] != w.failedAddress || time.Since(w.failedAt) > masterRetryPause:
		w.failedAddress = server.Addresses[0]
		w.master, w.sourceErr = ipc.NewClient(server, w.user, w.settings)
	}
}

func (w *watcher) dropMaster() {
	if w.master != nil {
		_ = w.master.Close()
		w.master, w.failedAt = nil, time.Now()
	}
}

func (w *watcher) close() {
	w.dropMaster()
	w.session.close()
}

func (w *watcher) askMaster(ctx context.Context) {
	w.source = nil
	if w.master != nil {
		w.ask(ctx, w.master, masterTimeout)
	}
	if w.source == nil {
		w.dropMaster()
	}
}

var errNoHistory = errors.New("the job history server does not know it")

func (w *watcher) askHistory(ctx context.Context) {
	w.source = nil
	if w.history == nil {
		w.history, w.sourceErr = w.open(historyServer(w.settings))
	}
	if w.history != nil {
		w.ask(ctx, w.history, detailTimeout)
	}
}

// ask makes the server the source, if it knows the job.
func (w *watcher) ask(ctx context.Context, server *ipc.Client, timeout time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	source := yarnrpc.Job{Caller: server, ID: w.id}
	w.job, w.sourceErr = source.Report(ctx)
	if w.sourceErr == nil && w.job.State == 0 {
		w.sourceErr = errNoHistory
	}
	if w.sourceErr == nil {
		w.source = &source
	}
}

func (w *watcher) status() Status {
	status := statusOf(w.report)
	if w.source == nil {
		return status
	}
	status.Name, status.User = cmp.Or(status.Name, w.job.Name), cmp.Or(status.User, w.job.User)
	status.Start, status.Finish = cmp.Or(status.Start, w.job.Start), cmp.Or(status.Finish, w.job.Finish)
	status.MapProgress, status.ReduceProgress = w.job.MapProgress, w.job.ReduceProgress
	diagnostics := explain(w.job.Diagnostics, setting.MasterMB.Key)
	switch w.job.State {
	case yarnrpc.JobNew, yarnrpc.JobInited, yarnrpc.JobRunning:
		status.State, status.Finish = eval.Running, time.Time{}
	case yarnrpc.JobSucceeded:
		status.State, status.Failure, status.MapProgress, status.ReduceProgress = eval.Succeeded, "", 1, 1
	case yarnrpc.JobKilled:
		status.State, status.Failure = eval.Killed, cmp.Or(diagnostics, status.Failure)
	default:
		status.State, status.Failure = eval.Failed, cmp.Or(diagnostics, status.Failure, "the job failed")
	}
	return status
}

// addDetails adds the counters, and to a job that has ended what its tasks said. The state stands
// even if no server can give them.
func (w *watcher) addDetails(ctx context.Context, status *Status) {
	ctx, cancel := context.WithTimeout(ctx, detailTimeout)
	defer cancel()
	err := w.sourceErr
	if w.source != nil {
		err = w.readDetails(ctx, status)
		if err != nil && status.State.Ended() && w.source.Caller != w.history {
			w.askHistory(ctx)
			if w.source != nil {
				err = w.readDetails(ctx, status)
			}
		}
	}
	if err != nil && (w.report.State == yarnrpc.Running || w.report.State == yarnrpc.Finished) {
		warn.Printf(ctx, "the counters and task reports of %s are not available: %v", w.id, err)
	}
}

func (w *watcher) readDetails(ctx context.Context, status *Status) (err error) {
	if status.State == eval.Failed {
		failure, err := w.taskFailure(ctx)
		if err != nil {
			return err
		}
		status.Failure = cmp.Or(failure, status.Failure)
	}
	status.Counters, err = w.source.Counters(ctx)
	if err == nil && len(status.Counters) == 0 && w.master != nil {
		// History keeps no counters of a job that did not succeed, and can be first to know of its end.
		status.Counters, _ = yarnrpc.Job{Caller: w.master, ID: w.id}.Counters(ctx)
	}
	if err != nil || status.State != eval.Succeeded {
		return err
	}
	reduces, err := w.source.Tasks(ctx, false)
	slices.SortFunc(reduces, func(a, b yarnrpc.TaskReport) int { return a.ID.Number - b.ID.Number })
	for _, reduce := range reduces {
		status.ReduceRecords = append(status.ReduceRecords, reduce.Counters[counters.TaskGroup]["REDUCE_INPUT_RECORDS"])
	}
	return err
}

var failedTaskPattern = regexp.MustCompile(`Task failed (task_\w+)`)

// taskFailure explains the last attempt of the task that failed the job, if one did.
func (w *watcher) taskFailure(ctx context.Context) (string, error) {
	match := failedTaskPattern.FindStringSubmatch(w.job.Diagnostics)
	if match == nil {
		return "", nil
	}
	endings, err := w.source.Endings(ctx)
	endings = slices.DeleteFunc(endings, func(e yarnrpc.Ending) bool { return !e.Failed || e.Attempt.Task.String() != match[1] })
	if err != nil || len(endings) == 0 {
		return "", err
	}
	last := slices.MaxFunc(endings, func(a, b yarnrpc.Ending) int { return a.Attempt.Number - b.Attempt.Number }).Attempt
	attempt, err := w.source.Attempt(ctx, last)
	return explainAttempt(last, attempt.Diagnostics), err
}
