// Package yarnrpc holds the calls that a client makes to YARN's ResourceManager, to a MapReduce
// ApplicationMaster and to the job history server. Field numbers are those of Hadoop's
// yarn_protos.proto, yarn_service_protos.proto, mr_protos.proto and mr_service_protos.proto.
package yarnrpc

import (
	"context"
	"time"

	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
)

// The names under which Hadoop's servers offer these calls.
const (
	ResourceManagerProtocol = "org.apache.hadoop.yarn.api.ApplicationClientProtocolPB"
	MasterProtocol          = "org.apache.hadoop.mapreduce.v2.api.MRClientProtocolPB"
	HistoryProtocol         = "org.apache.hadoop.mapreduce.v2.api.HSClientProtocolPB"
)

const applicationType = "MAPREDUCE"

// A Caller makes one protobuf call.
type Caller interface {
	Call(ctx context.Context, method string, request pb.Builder) (pb.Message, error)
}

// call makes a call and decodes its reply.
func call[T any](ctx context.Context, server Caller, method string, request pb.Builder, decode func(pb.Message) T) (T, error) {
	reply, err := server.Call(ctx, method, request)
	if err != nil {
		var none T
		return none, err
	}
	result := decode(reply)
	return result, reply.Err()
}

// list makes a call whose reply is one repeated field.
func list[T any](ctx context.Context, server Caller, method string, request pb.Builder, decode func(pb.Message) T) ([]T, error) {
	return call(ctx, server, method, request, func(reply pb.Message) (all []T) {
		for _, item := range reply.Messages(1) {
			all = append(all, decode(item))
		}
		return all
	})
}

// ResourceManager makes the calls of [ResourceManagerProtocol].
type ResourceManager struct{ Caller }

// Resource is the size of a container.
type Resource struct{ MemoryMB, Cores int64 }

func decodeResource(m pb.Message) Resource { return Resource{m.Int(1), m.Int(2)} }

// A NewApplication is an unused ID, and the largest container that the cluster grants.
type NewApplication struct {
	ID      ids.Job
	Largest Resource
}

// NewApplication reserves an ID.
func (rm ResourceManager) NewApplication(ctx context.Context) (NewApplication, error) {
	return call(ctx, rm, "getNewApplication", nil, func(reply pb.Message) NewApplication {
		return NewApplication{decodeApplicationID(reply.Message(1)), decodeResource(reply.Message(2))}
	})
}

// Submit starts an application. Repeating it is harmless.
func (rm ResourceManager) Submit(ctx context.Context, application Application) error {
	_, err := rm.Call(ctx, "submitApplication", pb.Builder{}.Message(1, application.encode()))
	return err
}

// Kill asks for an application's end, and reports whether it has come.
func (rm ResourceManager) Kill(ctx context.Context, job ids.Job, reason string) (bool, error) {
	request := pb.Builder{}.Message(1, encodeApplicationID(job)).String(2, reason)
	return call(ctx, rm, "forceKillApplication", request, func(reply pb.Message) bool { return reply.Bool(1) })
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
	ID                ids.Job
	User, Queue, Name string
	State             ApplicationState
	Outcome           Outcome
	Progress          float32
	Diagnostics       string
	TrackingURL       string
	Start, Finish     time.Time
	// Launched says that an ApplicationMaster has been started.
	Launched bool
	// MasterHost and MasterPort are set while the state is Running. So is MasterToken, an
	// encoded token, under Kerberos.
	MasterHost  string
	MasterPort  int
	MasterToken []byte
}

func decodeTime(millis int64) time.Time {
	if millis <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis)
}

func decodeReport(m pb.Message) Report {
	return Report{
		ID: decodeApplicationID(m.Message(1)), User: m.String(2), Queue: m.String(3), Name: m.String(4),
		MasterHost: m.String(5), MasterPort: int(m.Int(6)), MasterToken: m.Bytes(7),
		State: ApplicationState(m.Int(8)), TrackingURL: m.String(9), Diagnostics: m.String(10),
		Start: decodeTime(m.Int(11)), Finish: decodeTime(m.Int(12)), Outcome: Outcome(m.Int(13)),
		Progress: m.Float(17), Launched: m.Int(27) > 0,
	}
}

// Report describes one application.
func (rm ResourceManager) Report(ctx context.Context, job ids.Job) (Report, error) {
	request := pb.Builder{}.Message(1, encodeApplicationID(job))
	return call(ctx, rm, "getApplicationReport", request, func(reply pb.Message) Report { return decodeReport(reply.Message(1)) })
}

// Reports describes the MapReduce applications that have not ended, or all that YARN remembers.
func (rm ResourceManager) Reports(ctx context.Context, all bool) ([]Report, error) {
	request := pb.Builder{}.String(1, applicationType)
	for state := New; state <= Running && !all; state++ {
		request = request.Int(2, int64(state))
	}
	return list(ctx, rm, "getApplications", request, decodeReport)
}

// A Node is a running NodeManager.
type Node struct {
	Host, WebAddress string
	Capacity         Resource
}

// Nodes lists the running NodeManagers.
func (rm ResourceManager) Nodes(ctx context.Context) ([]Node, error) {
	const running = 2
	return list(ctx, rm, "getClusterNodes", pb.Builder{}.Int(1, running), func(m pb.Message) Node {
		return Node{Host: m.Message(1).String(1), WebAddress: m.String(2), Capacity: decodeResource(m.Message(5))}
	})
}

// Queues lists the names of the scheduler's queues.
func (rm ResourceManager) Queues(ctx context.Context) ([]string, error) {
	return list(ctx, rm, "getQueueUserAcls", nil, func(m pb.Message) string { return m.String(1) })
}
