// Package yarn runs jobs on a YARN cluster, and follows and controls them there.
//
// Hadoop's own MRAppMaster schedules, retries and commits each job. This package stages the job so
// that the ApplicationMaster starts howdah in each task's container: see package container.
package yarn

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
	"github.com/howdah/howdah/runtime/storage"
)

// A Cluster is one user's view of a cluster. It is safe for concurrent use. Each operation opens
// and closes its own connections, so there is nothing to close.
type Cluster struct {
	fs       *storage.Storage
	settings formats.Settings
	user     *security.Identity
	rm       ipc.Server
	// slowestPoll bounds the time between two looks at a running job.
	slowestPoll time.Duration
	// killPatience is how long an ApplicationMaster gets to stop its job before YARN stops both.
	killPatience time.Duration
}

// NewCluster checks the settings and logs in, but contacts no server.
func NewCluster(fs *storage.Storage, settings formats.Settings) (*Cluster, error) {
	read := setting.NewReader(settings)
	c := &Cluster{
		fs: fs, settings: settings,
		slowestPoll:  setting.SlowestPoll.From(read),
		killPatience: setting.KillPatience.From(read),
	}
	var err error
	if c.rm, err = resourceManagerServer(settings); err != nil {
		return nil, err
	}
	c.rm.Patience = setting.RMPatience.From(read)
	c.user, err = security.Login(settings)
	return c, cmp.Or(read.Err(), err)
}

// A session holds the connections of one operation. It is for one goroutine.
type session struct {
	*Cluster
	rm      yarnrpc.ResourceManager
	clients []*ipc.Client
}

// connect starts a session. A ResourceManager that is known to exist is waited for from the start,
// and so is any that the site wants to wait for without end.
func (c *Cluster) connect(known bool) (*session, error) {
	s, server := &session{Cluster: c}, c.rm
	server.Known = known || server.Patience == setting.ForEver
	client, err := s.open(server)
	s.rm = yarnrpc.ResourceManager{Caller: client}
	return s, err
}

func (s *session) open(server ipc.Server) (*ipc.Client, error) {
	client, err := ipc.NewClient(server, s.user, s.settings)
	if err == nil {
		s.clients = append(s.clients, client)
	}
	return client, err
}

func (s *session) close() {
	for _, client := range s.clients {
		_ = client.Close()
	}
}

// Status describes a job on a cluster.
type Status = eval.Status

// List describes the MapReduce jobs that have not ended, or all that YARN remembers, oldest first.
// It asks no ApplicationMaster, so it gives no counters and only rough progress.
func (c *Cluster) List(ctx context.Context, all bool) ([]Status, error) {
	s, err := c.connect(false)
	if err != nil {
		return nil, err
	}
	defer s.close()
	reports, err := s.rm.Reports(ctx, all)
	slices.SortFunc(reports, func(a, b yarnrpc.Report) int { return cmp.Or(a.Start.Compare(b.Start), a.ID.Number-b.ID.Number) })
	var statuses []Status
	for _, report := range reports {
		statuses = append(statuses, statusOf(report))
	}
	if err != nil || !all {
		return statuses, err
	}
	return statuses, c.describeAll(ctx, statuses)
}

// statusOf is as much as the ResourceManager knows.
func statusOf(report yarnrpc.Report) Status {
	status := Status{ID: report.ID.String(), Name: report.Name, User: report.User, Queue: report.Queue, Start: report.Start, Finish: report.Finish}
	if report.TrackingURL != "N/A" {
		status.TrackingURL = report.TrackingURL
	}
	switch {
	case report.State < yarnrpc.Running:
		status.State = eval.Prep
	case report.State == yarnrpc.Running:
		// Of the one figure, setup counts for 0.05, and maps and reduces for 0.45 each.
		status.State = eval.Running
		status.MapProgress = min(max((report.Progress-0.05)/0.45, 0), 1)
		status.ReduceProgress = min(max((report.Progress-0.5)/0.45, 0), 1)
	case report.State == yarnrpc.Finished && report.Outcome == yarnrpc.OutcomeSucceeded:
		status.State, status.MapProgress, status.ReduceProgress = eval.Succeeded, 1, 1
	case report.State == yarnrpc.Killed || report.Outcome == yarnrpc.OutcomeKilled:
		status.State, status.Failure = eval.Killed, explain(report.Diagnostics, setting.MasterMB.Key)
	default:
		status.State, status.Failure = eval.Failed, cmp.Or(explain(report.Diagnostics, setting.MasterMB.Key), "the job failed")
	}
	return status
}
