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

// Job makes the calls about one job that [MasterProtocol] and [HistoryProtocol] share.
type Job struct {
	Caller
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
	State                       JobState
	User, Name                  string
	MapProgress, ReduceProgress float32
	Start, Finish               time.Time
	Diagnostics                 string
	// Masters are the containers of the job's ApplicationMasters, oldest first.
	Masters []Container
}

// A Container is where something ran. Its name is empty if it never started.
type Container struct {
	Name string
	// WebAddress is the host and port of its NodeManager's web pages.
	WebAddress string
}

func decodeContainer(id pb.Message, host string, webPort int64) Container {
	if host == "" || webPort <= 0 {
		return Container{}
	}
	return Container{decodeContainerID(id), net.JoinHostPort(host, strconv.FormatInt(webPort, 10))}
}

func (j Job) request() pb.Builder { return pb.Builder{}.Message(1, encodeJobID(j.ID)) }

// Report describes the job.
func (j Job) Report(ctx context.Context) (JobReport, error) {
	return call(ctx, j, "getJobReport", j.request(), func(reply pb.Message) JobReport {
		m := reply.Message(1)
		report := JobReport{
			State: JobState(m.Int(2)), MapProgress: m.Float(3), ReduceProgress: m.Float(4),
			Start: decodeTime(m.Int(7)), Finish: decodeTime(m.Int(8)), User: m.String(9), Name: m.String(10), Diagnostics: m.String(12),
		}
		for _, master := range m.Messages(14) {
			report.Masters = append(report.Masters, decodeContainer(master.Message(3), master.String(4), master.Int(6)))
		}
		return report
	})
}

func decodeCounters(m pb.Message) counters.Set {
	set := counters.Set{}
	for _, group := range m.Messages(1) {
		for _, counter := range group.Message(2).Messages(3) {
			set.Add(group.String(1), counter.String(1), counter.Message(2).Int(3))
		}
	}
	return set
}

// Counters returns the job's counters so far.
func (j Job) Counters(ctx context.Context) (counters.Set, error) {
	return call(ctx, j, "getCounters", j.request(), func(reply pb.Message) counters.Set { return decodeCounters(reply.Message(1)) })
}

// Kill asks the ApplicationMaster to stop the tasks and abort the job.
func (j Job) Kill(ctx context.Context) error {
	_, err := j.Call(ctx, "killJob", j.request())
	return err
}

// A TaskReport describes a task.
type TaskReport struct {
	ID       ids.Task
	Counters counters.Set
	Running  []ids.Attempt
}

// Tasks describes every map, or every reduce.
func (j Job) Tasks(ctx context.Context, isMap bool) ([]TaskReport, error) {
	return list(ctx, j, "getTaskReports", j.request().Int(2, taskType(isMap)), func(m pb.Message) TaskReport {
		report := TaskReport{ID: decodeTaskID(m.Message(1)), Counters: decodeCounters(m.Message(6))}
		for _, attempt := range m.Messages(7) {
			report.Running = append(report.Running, decodeAttemptID(attempt))
		}
		return report
	})
}

// An Ending is the end of an attempt.
type Ending struct {
	Attempt ids.Attempt
	Failed  bool
}

// Endings lists the attempts that have ended, oldest first. A map whose output was lost ends twice.
func (j Job) Endings(ctx context.Context) ([]Ending, error) {
	const page, failed, taskFailed = 5000, 1, 5
	var all []Ending
	for {
		some, err := list(ctx, j, "getTaskAttemptCompletionEvents", j.request().Int(2, int64(len(all))).Int(3, page), func(m pb.Message) Ending {
			return Ending{Attempt: decodeAttemptID(m.Message(1)), Failed: m.Int(2) == failed || m.Int(2) == taskFailed}
		})
		if all = append(all, some...); err != nil || len(some) < page {
			return all, err
		}
	}
}

// An AttemptReport describes an attempt.
type AttemptReport struct {
	Diagnostics string
	Container   Container
}

// Attempt describes one attempt.
func (j Job) Attempt(ctx context.Context, attempt ids.Attempt) (AttemptReport, error) {
	return call(ctx, j, "getTaskAttemptReport", pb.Builder{}.Message(1, encodeAttemptID(attempt)), func(reply pb.Message) AttemptReport {
		m := reply.Message(1)
		return AttemptReport{Diagnostics: m.String(7), Container: decodeContainer(m.Message(15), m.String(12), m.Int(14))}
	})
}
