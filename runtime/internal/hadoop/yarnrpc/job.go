package yarnrpc

import (
	"context"
	"net"
	"strconv"
	"time"

	"github.com/howdah/howdah/runtime/internal/hadoop/counters"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
)

// The calls that [MasterProtocol] and [HistoryProtocol] share.
const (
	GetJobReport     pb.Method[pb.Only[JobID], pb.Only[JobReport]]          = "getJobReport"
	GetCounters      pb.Method[pb.Only[JobID], pb.Only[Counters]]           = "getCounters"
	KillJob          pb.Method[pb.Only[JobID], pb.Empty]                    = "killJob"
	GetTaskReports   pb.Method[TasksRequest, pb.Only[[]TaskMessage]]        = "getTaskReports"
	GetEndings       pb.Method[EndingsRequest, pb.Only[[]EndingMessage]]    = "getTaskAttemptCompletionEvents"
	GetAttemptReport pb.Method[pb.Only[AttemptID], pb.Only[AttemptMessage]] = "getTaskAttemptReport"
)

// Job makes those calls about one job.
type Job struct {
	pb.Caller
	ID ids.Job
}

// A JobState is MapReduce's view of a job. It is 0 if the history server does not know the job.
type JobState int

// The states in the order in which they come.
const (
	JobNew JobState = iota + 1
	JobInited
	JobRunning
	JobSucceeded
	JobFailed
	JobKilled
	JobError
)

// A JobReport describes a job.
type JobReport struct {
	State          JobState  `pb:"2"`
	MapProgress    float32   `pb:"3"`
	ReduceProgress float32   `pb:"4"`
	Start          time.Time `pb:"7"`
	Finish         time.Time `pb:"8"`
	User           string    `pb:"9"`
	Name           string    `pb:"10"`
	Diagnostics    string    `pb:"12"`
	// Masters are the job's ApplicationMasters, oldest first.
	Masters []Master `pb:"14"`
}

// A Master is one try at running a job.
type Master struct {
	ContainerID ContainerID `pb:"3"`
	Host        string      `pb:"4"`
	WebPort     int         `pb:"6"`
}

// Container says where it ran.
func (m Master) Container() Container { return newContainer(m.ContainerID, m.Host, m.WebPort) }

// A Container is where something ran. Its name is empty if it never started.
type Container struct {
	Name string
	// WebAddress is the host and port of its NodeManager's web pages.
	WebAddress string
}

func newContainer(id ContainerID, host string, webPort int) Container {
	if host == "" || webPort <= 0 {
		return Container{}
	}
	return Container{id.String(), net.JoinHostPort(host, strconv.Itoa(webPort))}
}

func (j Job) id() JobID { return JobID{j.ID, j.ID.Number} }

// Report describes the job.
func (j Job) Report(ctx context.Context) (JobReport, error) {
	report, err := GetJobReport.Call(ctx, j, pb.Wrap(j.id()))
	return report.Value, err
}

// Counters are a counters.Set as it is sent.
type Counters struct {
	Groups []Entry[string, CounterGroup] `pb:"1"`
}

// A CounterGroup holds counters by name.
type CounterGroup struct {
	Counters []Entry[string, Counter] `pb:"3"`
}

// A Counter is a count.
type Counter struct {
	Count int64 `pb:"3"`
}

func (c Counters) set() counters.Set {
	set := counters.Set{}
	for _, group := range c.Groups {
		for _, counter := range group.Value.Counters {
			set.Add(group.Key, counter.Key, counter.Value.Count)
		}
	}
	return set
}

// Counters returns the job's counters so far.
func (j Job) Counters(ctx context.Context) (counters.Set, error) {
	reply, err := GetCounters.Call(ctx, j, pb.Wrap(j.id()))
	if err != nil {
		return nil, err
	}
	return reply.Value.set(), nil
}

// Kill asks the ApplicationMaster to stop the tasks and abort the job.
func (j Job) Kill(ctx context.Context) error {
	_, err := KillJob.Call(ctx, j, pb.Wrap(j.id()))
	return err
}

// A TaskReport describes a task.
type TaskReport struct {
	ID       ids.Task
	Counters counters.Set
	Running  []ids.Attempt
}

// A TasksRequest asks for the maps or the reduces.
type TasksRequest struct {
	Job  JobID `pb:"1"`
	Type int   `pb:"2"`
}

// A TaskMessage is a TaskReport as it is sent.
type TaskMessage struct {
	ID       TaskID      `pb:"1"`
	Counters Counters    `pb:"6"`
	Running  []AttemptID `pb:"7"`
}

// Tasks describes every map, or every reduce.
func (j Job) Tasks(ctx context.Context, isMap bool) (reports []TaskReport, err error) {
	reply, err := GetTaskReports.Call(ctx, j, TasksRequest{j.id(), taskType(isMap)})
	for _, task := range reply.Value {
		report := TaskReport{ID: task.ID.task(), Counters: task.Counters.set()}
		for _, id := range task.Running {
			report.Running = append(report.Running, id.attempt())
		}
		reports = append(reports, report)
	}
	return reports, err
}

// An Ending is the end of an attempt.
type Ending struct {
	Attempt        ids.Attempt
	Failed, Killed bool
}

// An EndingsRequest asks for a page of endings.
type EndingsRequest struct {
	Job  JobID `pb:"1"`
	From int   `pb:"2"`
	Most int   `pb:"3"`
}

// An EndingMessage is an Ending as it is sent.
type EndingMessage struct {
	Attempt AttemptID `pb:"1"`
	Status  int       `pb:"2"`
}

// Endings lists the attempts that have ended, oldest first. A map whose output was lost ends twice.
func (j Job) Endings(ctx context.Context) (all []Ending, err error) {
	const page, failed, killed, taskFailed = 5000, 1, 2, 5
	for {
		some, err := GetEndings.Call(ctx, j, EndingsRequest{j.id(), len(all), page})
		for _, e := range some.Value {
			all = append(all, Ending{e.Attempt.attempt(), e.Status == failed || e.Status == taskFailed, e.Status == killed})
		}
		if err != nil || len(some.Value) < page {
			return all, err
		}
	}
}

// An AttemptReport describes an attempt.
type AttemptReport struct {
	Diagnostics string
	Container   Container
}

// An AttemptMessage is an AttemptReport as it is sent.
type AttemptMessage struct {
	Diagnostics string      `pb:"7"`
	Host        string      `pb:"12"`
	WebPort     int         `pb:"14"`
	ContainerID ContainerID `pb:"15"`
}

// Attempt describes one attempt.
func (j Job) Attempt(ctx context.Context, attempt ids.Attempt) (AttemptReport, error) {
	reply, err := GetAttemptReport.Call(ctx, j, pb.Wrap(NewAttemptID(attempt)))
	m := reply.Value
	return AttemptReport{m.Diagnostics, newContainer(m.ContainerID, m.Host, m.WebPort)}, err
}
