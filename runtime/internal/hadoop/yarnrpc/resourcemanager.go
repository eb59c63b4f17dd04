// Package yarnrpc holds the calls that a client makes to YARN's ResourceManager, to a MapReduce
// ApplicationMaster and to the job history server. Field numbers are those of Hadoop's
// yarn_protos.proto, yarn_service_protos.proto, mr_protos.proto and mr_service_protos.proto.
package yarnrpc

import (
	"context"
	"time"

	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

// The names under which Hadoop's servers offer these calls.
const (
	ResourceManagerProtocol = "org.apache.hadoop.yarn.api.ApplicationClientProtocolPB"
	MasterProtocol          = "org.apache.hadoop.mapreduce.v2.api.MRClientProtocolPB"
	HistoryProtocol         = "org.apache.hadoop.mapreduce.v2.api.HSClientProtocolPB"
)

const applicationType = "MAPREDUCE"

// The calls of [ResourceManagerProtocol].
const (
	GetNewApplication    pb.Method[pb.Empty, NewApplication]             = "getNewApplication"
	SubmitApplication    pb.Method[pb.Only[Submission], pb.Empty]        = "submitApplication"
	KillApplication      pb.Method[KillRequest, pb.Only[bool]]           = "forceKillApplication"
	GetApplicationReport pb.Method[pb.Only[ids.Job], pb.Only[Report]]    = "getApplicationReport"
	GetApplications      pb.Method[ListRequest, pb.Only[[]Report]]       = "getApplications"
	GetClusterNodes      pb.Method[pb.Only[int], pb.Only[[]Node]]        = "getClusterNodes"
	GetQueues            pb.Method[pb.Empty, pb.Only[[]pb.Only[string]]] = "getQueueUserAcls"
)

// ResourceManager makes the calls of [ResourceManagerProtocol].
type ResourceManager struct{ pb.Caller }

// Resource is the size of a container.
type Resource struct {
	MemoryMB int64 `pb:"1"`
	Cores    int64 `pb:"2"`
}

// A NewApplication is an unused ID, and the largest container that the cluster grants.
type NewApplication struct {
	ID      ids.Job  `pb:"1"`
	Largest Resource `pb:"2"`
}

// NewApplication reserves an ID.
func (rm ResourceManager) NewApplication(ctx context.Context) (NewApplication, error) {
	return GetNewApplication.Call(ctx, rm, pb.Empty{})
}

// Submit starts an application. Repeating it is harmless.
func (rm ResourceManager) Submit(ctx context.Context, application Application) error {
	_, err := SubmitApplication.Call(ctx, rm, pb.Wrap(application.submission()))
	return err
}

// A KillRequest gives the reason for a kill.
type KillRequest struct {
	ID     ids.Job `pb:"1"`
	Reason string  `pb:"2"`
}

// Kill asks for an application's end, and reports whether it has come.
func (rm ResourceManager) Kill(ctx context.Context, job ids.Job, reason string) (bool, error) {
	done, err := KillApplication.Call(ctx, rm, KillRequest{job, reason})
	return done.Value, err
}

// An ApplicationState is YARN's view of an application.
type ApplicationState int

// The states in the order in which they come. Finished is not success: see [Report.Outcome].
const (
	New ApplicationState = iota + 1
	NewSaving
	Submitted
	Accepted
	Running
	Finished
	Failed
	Killed
)

// An Outcome is what an application said of itself when it ended.
type Outcome int

// The outcomes that a MapReduce job can have, besides failure.
const (
	OutcomeSucceeded Outcome = 1
	OutcomeKilled    Outcome = 3
)

// A Report describes an application.
type Report struct {
	ID    ids.Job `pb:"1"`
	User  string  `pb:"2"`
	Queue string  `pb:"3"`
	Name  string  `pb:"4"`
	// MasterHost and MasterPort are set while the state is Running. So is MasterToken, under Kerberos.
	MasterHost  string           `pb:"5"`
	MasterPort  int              `pb:"6"`
	MasterToken security.Token   `pb:"7,optional"`
	State       ApplicationState `pb:"8"`
	TrackingURL string           `pb:"9"`
	Diagnostics string           `pb:"10"`
	Start       time.Time        `pb:"11"`
	Finish      time.Time        `pb:"12"`
	Outcome     Outcome          `pb:"13"`
	Progress    float32          `pb:"17"`
	// Launched says that an ApplicationMaster has been started. It is sent as the time, or 0.
	Launched bool `pb:"27"`
}

// Report describes one application.
func (rm ResourceManager) Report(ctx context.Context, job ids.Job) (Report, error) {
	report, err := GetApplicationReport.Call(ctx, rm, pb.Wrap(job))
	return report.Value, err
}

// A ListRequest picks the applications of a type that are in one of the states, or in any.
type ListRequest struct {
	Type   string             `pb:"1"`
	States []ApplicationState `pb:"2"`
}

// Reports describes the MapReduce applications that have not ended, or all that YARN remembers.
func (rm ResourceManager) Reports(ctx context.Context, all bool) ([]Report, error) {
	request := ListRequest{Type: applicationType}
	if !all {
		request.States = []ApplicationState{New, NewSaving, Submitted, Accepted, Running}
	}
	reports, err := GetApplications.Call(ctx, rm, request)
	return reports.Value, err
}

// A Node is a running NodeManager.
type Node struct {
	NodeID     `pb:"1"`
	WebAddress string   `pb:"2"`
	Capacity   Resource `pb:"5"`
}

// A NodeID says where a Node is.
type NodeID struct {
	Host string `pb:"1"`
}

// Nodes lists the running NodeManagers.
func (rm ResourceManager) Nodes(ctx context.Context) ([]Node, error) {
	const running = 2
	nodes, err := GetClusterNodes.Call(ctx, rm, pb.Wrap(running))
	return nodes.Value, err
}

// Queues lists the names of the scheduler's queues.
func (rm ResourceManager) Queues(ctx context.Context) (names []string, err error) {
	queues, err := GetQueues.Call(ctx, rm, pb.Empty{})
	for _, queue := range queues.Value {
		names = append(names, queue.Value)
	}
	return names, err
}
