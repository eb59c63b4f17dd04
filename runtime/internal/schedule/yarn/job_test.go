package yarn_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/hadoop/counters"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
	"github.com/howdah/howdah/runtime/internal/schedule/yarn"
)

func records(n int64) counters.Set {
	return counters.Set{counters.TaskGroup: {"REDUCE_INPUT_RECORDS": n}}
}

func TestWaitOutlivesTheMaster(t *testing.T) {
	s := newSite(t)
	job, app := s.submit()
	last, seen := s.follow(job,
		func() { app.Launch("") },
		func() { app.Advance(0.5, 0) },
		app.LoseMaster,
		func() { app.Launch("") },
		func() {
			app.EndAttempt(app.StartAttempt(false, 1, 0, ""), records(7), "")
			app.EndAttempt(app.StartAttempt(false, 0, 0, ""), records(3), "")
			app.Finish(yarnrpc.JobSucceeded, "")
			app.LoseMaster() // So only the history server has the counters.
		})
	var states []eval.State
	for _, status := range seen {
		states = append(states, status.State)
	}
	if !slices.Equal(states, []eval.State{eval.Prep, eval.Running, eval.Running, eval.Prep, eval.Running}) || seen[2].MapProgress != 0.5 {
		t.Errorf("saw %+v", seen)
	}
	if last.State != eval.Succeeded || !slices.Equal(last.ReduceRecords, []int64{3, 7}) || last.Counters[counters.TaskGroup]["REDUCE_INPUT_RECORDS"] != 10 {
		t.Errorf("ended with %+v", last)
	}
}

func TestWaitOutlivesTheResourceManagersSilence(t *testing.T) {
	s := newSite(t)
	job, app := s.submit()
	last, _ := s.follow(job, func() {
		s.RM.Answer(ipctest.AnyMethod, 2, ipctest.Reply{HangUp: true})
		app.Finish(yarnrpc.JobSucceeded, "")
	})
	if last.State != eval.Succeeded {
		t.Errorf("ended with %+v", last)
	}
}

// A master calls its job running until it has heard that the ResourceManager knows of the end.
func TestAFailedJobKeepsItsCountersIfHistoryTellsOfItFirst(t *testing.T) {
	s := newSite(t)
	job, app := s.submit()
	ipctest.Handle(app.Launch(""), yarnrpc.GetJobReport, func(ipctest.Call, pb.Only[yarnrpc.JobID]) (pb.Only[yarnrpc.JobReport], error) {
		return pb.Wrap(yarnrpc.JobReport{State: yarnrpc.JobRunning}), nil
	})
	ipctest.Handle(s.History, yarnrpc.GetCounters, func(ipctest.Call, pb.Only[yarnrpc.JobID]) (none pb.Only[yarnrpc.Counters], _ error) {
		return none, nil
	})
	last, _ := s.follow(job, func() {
		app.EndAttempt(app.StartAttempt(false, 0, 0, ""), records(3), "")
		app.Finish(yarnrpc.JobFailed, "")
	})
	if last.State != eval.Failed || last.Counters[counters.TaskGroup]["REDUCE_INPUT_RECORDS"] != 3 {
		t.Errorf("ended with %+v", last)
	}
}

func TestFailedJobIsExplainedAndCleanedUp(t *testing.T) {
	for _, want := range []string{"the last report", "yarn.app.mapreduce.am.resource.mb", "yarn.resourcemanager.recovery.enabled"} {
		t.Run(want, func(t *testing.T) {
			s := newSite(t)
			job, app := s.submit()
			app.Launch("")
			s.put("/out/_temporary/1/part")
			last, _ := s.follow(job, map[string]func(){
				"the last report": func() {
					app.EndAttempt(app.StartAttempt(true, 0, 0, ""), nil, "the first report")
					app.EndAttempt(app.StartAttempt(true, 0, 1, ""), nil, "the last report")
					app.EndAttempt(app.StartAttempt(true, 1, 2, ""), nil, "another task's report")
					app.Finish(yarnrpc.JobFailed, "Task failed "+ids.Task{Job: app.ID, IsMap: true}.String())
				},
				"yarn.app.mapreduce.am.resource.mb":     func() { app.Fail("Container is running 1B beyond the 'PHYSICAL' memory limit.") },
				"yarn.resourcemanager.recovery.enabled": app.Forget,
			}[want])
			wantText(t, last.State, "FAILED")
			wantText(t, last.Failure, want)
			s.wantNoTrace()
		})
	}
}

func TestKill(t *testing.T) {
	for name, c := range map[string]struct {
		launch bool
		fault  *ipctest.Reply
		reason string
	}{
		"in the queue":             {false, nil, "Killed with howdah by ann"},
		"by its master":            {true, nil, "received from ann"},
		"with a master that dies":  {true, &ipctest.Reply{HangUp: true}, "Killed with howdah by ann"},
		"with a master that idles": {true, &ipctest.Reply{}, "Killed with howdah by ann"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "yarn.app.mapreduce.am.hard-kill-timeout-ms", "100")
			_, app := s.submit()
			if c.launch {
				if master := app.Launch(""); c.fault != nil {
					master.Answer(string(yarnrpc.KillJob), 1, *c.fault)
				}
			}
			s.put("/out/_temporary/1/part")
			status := must(s.client().Job(app.ID).Kill(t.Context()))
			wantText(t, status.State, "KILLED")
			wantText(t, status.Failure, c.reason)
			s.wantNoTrace()
		})
	}
}

func TestKillLeavesAJobThatSucceedsFirst(t *testing.T) {
	s := newSite(t)
	job, app := s.submit()
	s.put("/out/_SUCCESS")
	app.Launch("").Intercept(string(yarnrpc.KillJob), 1, func(ipctest.Call, func() ipctest.Reply) ipctest.Reply {
		app.Finish(yarnrpc.JobSucceeded, "")
		return ipctest.Reply{}
	})
	if status := must(job.Kill(t.Context())); status.State != eval.Succeeded || len(s.hdfs.Names("/out")) != 1 {
		t.Errorf("got %+v, and the output %q", status, s.hdfs.Names("/out"))
	}
}

func TestStatusAndList(t *testing.T) {
	s := newSite(t)
	ctx, client := t.Context(), s.client()
	old, running := s.Add("bob", "old"), s.Add("ann", "running")
	old.Finish(yarnrpc.JobSucceeded, "")
	running.Launch("").Answer(ipctest.AnyMethod, ipctest.Always, ipctest.Reply{HangUp: true})
	running.Advance(1, 0)
	if all, active := must(client.List(ctx, true)), must(client.List(ctx, false)); len(all) != 2 || all[0].Name != "old" || len(active) != 1 {
		t.Errorf("listed %+v, of which %+v have not ended", all, active)
	}
	var log strings.Builder
	if status := must(client.Job(running.ID).Status(warn.To(ctx, &log))); status.State != eval.Running || status.MapProgress < 0.99 {
		t.Errorf("with a master that cannot be reached: %+v", status)
	}
	wantText(t, log.String(), "counters", "not available")
	old.Forget()
	if status := must(client.Job(old.ID).Status(ctx)); status.State != eval.Succeeded || status.User != "bob" {
		t.Errorf("from the history server: %+v", status)
	}
	if _, err := client.Job(ids.Job{Cluster: "1", Number: 1}).Status(ctx); !errors.Is(err, yarn.ErrUnknownJob) {
		t.Errorf("an unknown job gave %v", err)
	}
}

func TestLogs(t *testing.T) {
	s := newSite(t)
	app := s.Add("ann", "job")
	app.Launch("of the master")
	failed, running := app.StartAttempt(true, 0, 0, "of the failure"), app.StartAttempt(true, 0, 1, "of the retry")
	app.EndAttempt(failed, nil, "boom")
	first, second := "==> "+failed.String()+" stderr <==\nof the failure\n", "==> "+running.String()+" stderr <==\nof the retry\n"
	for choice, want := range map[yarn.LogChoice]string{
		{}: first + second, {Failed: true}: first, {Attempt: &running}: second, {Master: true}: "==> ApplicationMaster 1 syslog <==\nof the master\n",
	} {
		var out strings.Builder
		if err := s.client().Job(app.ID).WriteLogs(t.Context(), &out, choice); err != nil || out.String() != want {
			t.Errorf("%+v gave %q, %v", choice, &out, err)
		}
	}
	app.Fail("gone")
	wantText(t, s.client().Job(app.ID).WriteLogs(t.Context(), nil, yarn.LogChoice{}), "yarn logs -applicationId")
}
