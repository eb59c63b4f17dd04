package yarnrpc_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/howdah/howdah/runtime/internal/hadoop/counters"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarntest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func dial(t *testing.T, service *ipctest.Service) *ipc.Client {
	t.Setenv("HADOOP_USER_NAME", "ann")
	client := must(ipc.NewClient(ipc.Server{Addresses: []string{service.Address}}, must(security.Login(nil)), nil))
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestApplicationFromSubmissionToKill(t *testing.T) {
	ctx, cluster := t.Context(), yarntest.Start(t)
	rm := yarnrpc.ResourceManager{Caller: dial(t, cluster.RM)}
	id := must(rm.NewApplication(ctx)).ID
	if _, err := rm.Report(ctx, id); !ipc.IsClass(err, "ApplicationNotFoundException") {
		t.Errorf("before the submission: %v", err)
	}
	cluster.RM.LoseReply("submitApplication")
	equal(t, rm.Submit(ctx, yarnrpc.Application{ID: id, Name: "count", Queue: "nightly"}), nil)
	equal(t, [2]int{cluster.RM.Calls("submitApplication"), len(cluster.Submitted)}, [2]int{2, 1})
	if r := must(rm.Report(ctx, id)); r.ID != id || r.User != "ann" || r.State != yarnrpc.Accepted || r.Launched || r.Start.IsZero() || !r.Finish.IsZero() {
		t.Errorf("in the queue: %+v", r)
	}
	master := (<-cluster.Submitted).Launch("")
	if r := must(rm.Reports(ctx, false))[0]; r.State != yarnrpc.Running || !r.Launched || r.MasterPort != master.Port {
		t.Errorf("while it runs: %+v", r)
	}
	equal(t, must(rm.Kill(ctx, id, "enough")), true)
	equal(t, len(must(rm.Reports(ctx, false))), 0)
	if r := must(rm.Reports(ctx, true))[0]; r.State != yarnrpc.Killed || r.Diagnostics != "enough" || r.Finish.IsZero() {
		t.Errorf("after the kill: %+v", r)
	}
	equal(t, must(rm.Queues(ctx)), []string{"default", "nightly"})
}

func TestTasksAndAttempts(t *testing.T) {
	ctx, cluster := t.Context(), yarntest.Start(t)
	app := cluster.Add("ann", "count")
	job := yarnrpc.Job{Caller: dial(t, app.Launch("")), ID: app.ID}
	failed, retried, reduce := app.StartAttempt(true, 0, 0, ""), app.StartAttempt(true, 0, 1, ""), app.StartAttempt(false, 0, 0, "")
	set := counters.Set{"group": {"negative": -1, "large": 1 << 40}}
	app.EndAttempt(failed, nil, "boom")
	app.EndAttempt(retried, set, "")
	equal(t, must(job.Counters(ctx)), set)
	equal(t, must(job.Tasks(ctx, true)), []yarnrpc.TaskReport{{ID: failed.Task, Counters: set}})
	equal(t, must(job.Tasks(ctx, false))[0].Running, []ids.Attempt{reduce})
	equal(t, must(job.Endings(ctx)), []yarnrpc.Ending{{Attempt: failed, Failed: true}, {Attempt: retried}})
	report := must(job.Attempt(ctx, failed))
	equal(t, [2]string{report.Diagnostics, report.Container.Name}, [2]string{"boom", "container_1700000000000_0001_01_000002"})
	equal(t, must(job.Attempt(ctx, ids.Attempt{Task: failed.Task, Number: 9})).Container, yarnrpc.Container{})
	equal(t, must(job.Report(ctx)).Masters[0].Container().Name, "container_1700000000000_0001_01_000001")

	history := yarnrpc.Job{Caller: dial(t, cluster.History), ID: app.ID}
	equal(t, must(history.Report(ctx)).State, 0)
	equal(t, job.Kill(ctx), nil)
	equal(t, must(history.Report(ctx)).State, yarnrpc.JobKilled)
}

func TestEndingsComeInPages(t *testing.T) {
	app := yarntest.Start(t).Add("ann", "count")
	master := app.Launch("")
	job, attempt := yarnrpc.Job{Caller: dial(t, master), ID: app.ID}, app.StartAttempt(true, 0, 0, "")
	for range 4998 {
		app.EndAttempt(attempt, nil, "")
	}
	for _, want := range [][2]int{{4999, 1}, {5000, 3}, {5001, 5}} {
		app.EndAttempt(attempt, nil, "")
		equal(t, [2]int{len(must(job.Endings(t.Context()))), master.Calls(string(yarnrpc.GetEndings))}, want)
	}
}

func TestDamagedReply(t *testing.T) {
	cluster := yarntest.Start(t)
	cluster.History.Answer("getCounters", 1, ipctest.Reply{Body: []byte{0x08, 1}})
	if _, err := (yarnrpc.Job{Caller: dial(t, cluster.History)}).Counters(t.Context()); err == nil || !strings.Contains(err.Error(), "getCounters: malformed") {
		t.Errorf("got %v", err)
	}
}

func TestNames(t *testing.T) {
	const attempt = "attempt_1700000000000_12345_r_000003_2"
	equal(t, must(yarnrpc.ParseAttempt(attempt)).String(), attempt)
	job := must(yarnrpc.ParseJob("application_17_0001"))
	equal(t, [2]string{job.String(), yarnrpc.ApplicationName(job)}, [2]string{"job_17_0001", "application_17_0001"})
	afterRestarts := yarnrpc.ContainerID{Master: yarnrpc.MasterID{Application: job, Attempt: 2}, Number: 3<<40 | 4}
	equal(t, afterRestarts.String(), "container_e03_17_0001_02_000004")
	for _, text := range []string{"", "job_local1_0001", "job_17_0001/..", "attempt_17_0001_x_0_0"} {
		_, jobErr := yarnrpc.ParseJob(text)
		if _, err := yarnrpc.ParseAttempt(text); !errors.Is(err, yarnrpc.ErrMalformedID) || !errors.Is(jobErr, yarnrpc.ErrMalformedID) {
			t.Errorf("%q gave %v and %v", text, jobErr, err)
		}
	}
}
