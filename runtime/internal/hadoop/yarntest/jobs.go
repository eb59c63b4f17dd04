package yarntest

import (
	"cmp"
	"slices"

	"github.com/howdah/howdah/runtime/internal/hadoop/counters"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
)

// serveJobs adds the calls that an ApplicationMaster and the history server share. Find returns nil
// for a job that the server does not know, which is then described as empty.
func serveJobs(s *ipctest.Service, find func(ids.Job) *App) {
	app := func(id yarnrpc.JobID) *App { return cmp.Or(find(id.Application), new(App)) }
	ipctest.Handle(s, yarnrpc.GetJobReport, func(_ ipctest.Call, id pb.Only[yarnrpc.JobID]) (pb.Only[yarnrpc.JobReport], error) {
		return pb.Wrap(app(id.Value).job), nil
	})
	ipctest.Handle(s, yarnrpc.GetCounters, func(_ ipctest.Call, id pb.Only[yarnrpc.JobID]) (sum pb.Only[yarnrpc.Counters], _ error) {
		for _, attempt := range app(id.Value).attempts {
			addCounters(&sum.Value, attempt.counters)
		}
		return sum, nil
	})
	ipctest.Handle(s, yarnrpc.GetTaskReports, func(_ ipctest.Call, r yarnrpc.TasksRequest) (pb.Only[[]yarnrpc.TaskMessage], error) {
		return pb.Wrap(app(r.Job).tasks(r.Type)), nil
	})
	ipctest.Handle(s, yarnrpc.GetEndings, func(_ ipctest.Call, r yarnrpc.EndingsRequest) (pb.Only[[]yarnrpc.EndingMessage], error) {
		all := app(r.Job).endings
		return pb.Wrap(all[min(r.From, len(all)):min(r.From+r.Most, len(all))]), nil
	})
	ipctest.Handle(s, yarnrpc.GetAttemptReport, func(_ ipctest.Call, id pb.Only[yarnrpc.AttemptID]) (pb.Only[yarnrpc.AttemptMessage], error) {
		return pb.Wrap(app(id.Value.Task.Job).attempt(id.Value).AttemptMessage), nil
	})
}

func (a *App) tasks(taskType int) (tasks []yarnrpc.TaskMessage) {
	for _, attempt := range a.attempts {
		if attempt.id.Task.Type != taskType {
			continue
		}
		i := slices.IndexFunc(tasks, func(task yarnrpc.TaskMessage) bool { return task.ID == attempt.id.Task })
		if i < 0 {
			i, tasks = len(tasks), append(tasks, yarnrpc.TaskMessage{ID: attempt.id.Task})
		}
		if addCounters(&tasks[i].Counters, attempt.counters); !attempt.ended {
			tasks[i].Running = append(tasks[i].Running, attempt.id)
		}
	}
	return tasks
}

// addCounters leaves it to the client to add up counters of the same name.
func addCounters(sum *yarnrpc.Counters, set counters.Set) {
	for groupName, counts := range set {
		var group yarnrpc.CounterGroup
		for name, count := range counts {
			group.Counters = append(group.Counters, yarnrpc.Entry[string, yarnrpc.Counter]{Key: name, Value: yarnrpc.Counter{Count: count}})
		}
		sum.Groups = append(sum.Groups, yarnrpc.Entry[string, yarnrpc.CounterGroup]{Key: groupName, Value: group})
	}
}
