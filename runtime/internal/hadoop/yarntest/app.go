package yarntest

import (
	"cmp"
	"slices"
	"time"

	"github.com/howdah/howdah/runtime/internal/hadoop/counters"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
)

// An App is an application. It stays in its queue until the test moves it on.
type App struct {
	yarnrpc.Submission
	cluster *Cluster

	// These are under the cluster's lock.
	report     yarnrpc.Report
	job        yarnrpc.JobReport
	forgotten  bool
	master     *ipctest.Service
	containers int64
	attempts   []*attempt
	endings    []yarnrpc.EndingMessage
}

type attempt struct {
	yarnrpc.AttemptMessage
	id       yarnrpc.AttemptID
	ended    bool
	counters counters.Set
}

func (a *App) lock() (unlock func()) {
	a.cluster.mu.Lock()
	return a.cluster.mu.Unlock
}

func (a *App) newContainer(master int, file, log string) yarnrpc.ContainerID {
	a.containers++
	id := yarnrpc.ContainerID{Master: yarnrpc.MasterID{Application: a.ID, Attempt: master}, Number: a.containers}
	a.cluster.logs[id.String()+"/"+file] = log
	return id
}

// Launch starts an ApplicationMaster with the given syslog. It knows of no earlier one's tasks.
func (a *App) Launch(syslog string) *ipctest.Service {
	master := ipctest.NewService(a.cluster.t, &a.cluster.mu)
	serveJobs(master, func(ids.Job) *App { return a })
	ipctest.Handle(master, yarnrpc.KillJob, func(call ipctest.Call, _ pb.Only[yarnrpc.JobID]) (pb.Empty, error) {
		a.finish(yarnrpc.JobKilled, "Kill job "+a.ID.String()+" received from "+call.User)
		return pb.Empty{}, nil
	})
	defer a.lock()()
	a.master, a.attempts, a.endings = master, nil, nil
	a.report.State, a.report.Launched, a.report.MasterHost, a.report.MasterPort = yarnrpc.Running, true, host, master.Port
	a.job.State, a.job.MapProgress, a.job.ReduceProgress = yarnrpc.JobRunning, 0, 0
	container := a.newContainer(len(a.job.Masters)+1, "syslog", syslog)
	a.job.Masters = append(a.job.Masters, yarnrpc.Master{ContainerID: container, Host: host, WebPort: a.cluster.webPort})
	return master
}

// LoseMaster kills the ApplicationMaster. An application that has not ended waits for another.
func (a *App) LoseMaster() {
	defer a.lock()()
	if a.master.Stop(); a.report.State == yarnrpc.Running {
		a.report.State, a.report.MasterHost, a.report.MasterPort = yarnrpc.Accepted, "N/A", -1
	}
}

// Forget drops the application from the ResourceManager, as a restart without recovery does.
func (a *App) Forget() {
	defer a.lock()()
	a.forgotten = true
	if a.master != nil {
		a.master.Stop()
	}
}

// Advance sets the progress.
func (a *App) Advance(maps, reduces float32) {
	defer a.lock()()
	a.job.MapProgress, a.job.ReduceProgress, a.report.Progress = maps, reduces, 0.05+0.45*(maps+reduces)
}

// StartAttempt starts an attempt that writes to its standard error.
func (a *App) StartAttempt(isMap bool, task, number int, stderr string) ids.Attempt {
	defer a.lock()()
	id := ids.Attempt{Task: ids.Task{Job: a.ID, IsMap: isMap, Number: task}, Number: number}
	report := yarnrpc.AttemptMessage{Host: host, WebPort: a.cluster.webPort, ContainerID: a.newContainer(len(a.job.Masters), "stderr", stderr)}
	a.attempts = append(a.attempts, &attempt{AttemptMessage: report, id: yarnrpc.NewAttemptID(id)})
	return id
}

// EndAttempt ends an attempt with its counters or, if failure is not empty, with that.
func (a *App) EndAttempt(id ids.Attempt, set counters.Set, failure string) {
	const failed, succeeded = 1, 3
	defer a.lock()()
	ending := yarnrpc.EndingMessage{Attempt: yarnrpc.NewAttemptID(id), Status: succeeded}
	if failure != "" {
		ending.Status = failed
	}
	found := a.attempt(ending.Attempt)
	found.ended, found.counters, found.Diagnostics = true, set, failure
	a.endings = append(a.endings, ending)
}

// KillAttempt ends an attempt as the ApplicationMaster ends one that it no longer needs.
func (a *App) KillAttempt(id ids.Attempt) {
	const killed = 2
	defer a.lock()()
	a.attempt(yarnrpc.NewAttemptID(id)).ended = true
	a.endings = append(a.endings, yarnrpc.EndingMessage{Attempt: yarnrpc.NewAttemptID(id), Status: killed})
}

// DropLog takes an attempt's log from its node.
func (a *App) DropLog(id ids.Attempt) {
	defer a.lock()()
	delete(a.cluster.logs, a.attempt(yarnrpc.NewAttemptID(id)).ContainerID.String()+"/stderr")
}

func (a *App) attempt(id yarnrpc.AttemptID) *attempt {
	if i := slices.IndexFunc(a.attempts, func(other *attempt) bool { return other.id == id }); i >= 0 {
		return a.attempts[i]
	}
	return new(attempt)
}

// Finish has the ApplicationMaster end the job and hand it to the history server. It goes on answering.
func (a *App) Finish(state yarnrpc.JobState, diagnostics string) {
	defer a.lock()()
	a.finish(state, diagnostics)
}

func (a *App) finish(state yarnrpc.JobState, diagnostics string) {
	const outcomeFailed = 2
	outcomes := map[yarnrpc.JobState]yarnrpc.Outcome{yarnrpc.JobSucceeded: yarnrpc.OutcomeSucceeded, yarnrpc.JobKilled: yarnrpc.OutcomeKilled}
	a.job.State, a.job.Diagnostics, a.job.Finish = state, diagnostics, time.Now()
	a.report.State, a.report.Outcome, a.report.Diagnostics, a.report.Finish = yarnrpc.Finished, cmp.Or(outcomes[state], outcomeFailed), diagnostics, a.job.Finish
}

// Fail has the ResourceManager give up on the application, which leaves no history.
func (a *App) Fail(diagnostics string) {
	defer a.lock()()
	a.end(yarnrpc.Failed, diagnostics)
}

func (a *App) end(state yarnrpc.ApplicationState, diagnostics string) {
	if a.master != nil {
		a.master.Stop()
	}
	// The end is dated back, as no container is left for a client to wait for.
	a.report.State, a.report.Diagnostics, a.report.Finish = state, diagnostics, time.Now().Add(-time.Minute)
}
