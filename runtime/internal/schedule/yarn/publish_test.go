package yarn_test

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarntest"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
	"github.com/howdah/howdah/runtime/internal/schedule/yarn"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/internal/store/commit"
	"github.com/howdah/howdah/runtime/internal/store/scheme"
)

const outputKey = "mapreduce.output.fileoutputformat.outputdir"

// A run is a submitter's hold on /out, and its job.
type run struct {
	*site
	ctx         context.Context
	destination commit.Destination
	job         eval.Execution
	app         *yarntest.App
}

func (s *site) prepare(mode commit.Mode) (commit.Destination, error) {
	return scheme.Prepare(s.t.Context(), s.settings, commit.Target{FS: s.fs, Path: s.hdfs.URL + "/out", Mode: mode})
}

func (s *site) start(mode commit.Mode) *run {
	r := &run{site: s, ctx: warn.To(s.t.Context(), io.Discard), destination: must(s.prepare(mode))}
	s.t.Cleanup(func() { _ = r.destination.Discard(r.ctx) })
	s.settings[outputKey] = r.destination.Dir()
	r.job, r.app = must(s.try(r.ctx, eval.Submission{Ticket: r.destination.Ticket()})), <-s.Submitted
	return r
}

func (r *run) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// reduce launches the job, and does as its one reduce would.
func (r *run) reduce() {
	r.app.Launch("")
	job := commit.Job{FS: r.fs, Output: r.destination.Dir(), Notes: r.hdfs.URL + stagingArea + "/howdah-jobs/" + r.job.ID(), ID: r.app.ID, Reduces: 1}
	attempt := must(scheme.Committer(job)).Attempt(ids.Attempt{Task: ids.Task{Job: r.app.ID}})
	r.check(errors.Join(must(attempt.Create(r.ctx, "part-r-00000")).Close(), attempt.Commit(r.ctx, func(context.Context) error { return nil })))
}

// succeed does as the job's reduce and its master would.
func (r *run) succeed() *run {
	r.reduce()
	dir := r.destination.Dir()
	r.check(errors.Join(
		r.fs.RemoveAll(r.ctx, dir+"/_temporary"), store.WriteFile(r.ctx, r.fs, dir+"/_SUCCESS", nil), r.fs.RemoveAll(r.ctx, r.hdfs.URL+stagingArea+"/"+r.job.ID())))
	r.app.Finish(yarnrpc.JobSucceeded, "")
	return r
}

func (r *run) other() *yarn.Job { return r.client().Job(r.app.ID) }

func (r *run) wait(job eval.Execution) (eval.Status, error) {
	return job.Wait(r.ctx, func(eval.Status) {})
}

// wantState asks in each way that changes nothing.
func (r *run) wantState(want eval.State) {
	r.t.Helper()
	if status, all := must(r.other().Status(r.ctx)), must(r.client().List(r.ctx, true)); status.State != want || all[0].State != want {
		r.t.Errorf("the job is %s, and is listed as %s; want %s", status.State, all[0].State, want)
	}
}

func (r *run) wantPart(name string) {
	r.t.Helper()
	parts := slices.DeleteFunc(r.hdfs.Names("/"), func(name string) bool { return !strings.HasPrefix(name, "/out/part") })
	if !slices.Equal(parts, []string{"/out/" + name}) {
		r.t.Errorf("the output holds %q, want %s", parts, name)
	}
}

func newOverwrite(t *testing.T, grace time.Duration) *run {
	yarn.Shorten(t, grace, 300*time.Millisecond)
	s := newSite(t)
	s.put("/out/part-r-00007")
	return s.start(commit.Overwrite).succeed()
}

func TestTheNextWaiterPublishes(t *testing.T) {
	r := newOverwrite(t, 0)
	r.wantState(eval.Running)
	r.wantPart("part-r-00007")
	for range 2 {
		wantText(t, must(r.wait(r.other())).State, "SUCCEEDED")
		r.wantPart("part-r-00000")
	}
	r.wantState(eval.Succeeded)
	if status := must(r.wait(r.job)); status.State != eval.Succeeded || !status.Published {
		t.Errorf("a submitter that was only slow got %+v", status)
	}
}

func TestAWaiterLeavesThePublishingToALiveSubmitter(t *testing.T) {
	for _, failure := range []error{nil, errors.New("the swap failed")} {
		r := newOverwrite(t, time.Hour)
		answer := make(chan eval.Status)
		go func() { answer <- must(r.wait(r.other())) }()
		if status := must(r.wait(r.job)); status.State != eval.Succeeded || status.Published {
			t.Errorf("the submitter got %+v", status)
		}
		select {
		case status := <-answer:
			t.Fatalf("before the output was published, the other got %+v", status)
		case <-time.After(time.Second): // well past the patience for a silent holder
		}
		r.wantState(eval.Running)
		r.job.(eval.Releaser).Release(r.ctx, failure)
		if status := <-answer; (status.State == eval.Succeeded) != (failure == nil) || failure != nil && status.Failure != failure.Error() {
			t.Errorf("after the submitter's %v, the other got %+v", failure, status)
		}
	}
}

func TestAWaiterTakesOverFromOneThatDiedPublishing(t *testing.T) {
	r := newOverwrite(t, time.Hour)
	turn := r.hdfs.URL + stagingArea + "/howdah-jobs/" + r.job.ID() + "/turn/"
	r.check(r.fs.Rename(r.ctx, turn+"free", turn+"dead"))
	wantText(t, must(r.wait(r.other())).State, "SUCCEEDED")
	r.wantPart("part-r-00000")
}

func TestAnOutputThatCannotBePublishedIsAFailureFromThenOn(t *testing.T) {
	r := newOverwrite(t, 0)
	r.check(r.fs.RemoveAll(r.ctx, r.hdfs.URL+"/.out.howdah"))
	wantText(t, must(r.wait(r.other())).Failure, "run the job again")
	r.wantState(eval.Failed)
	r.wantPart("part-r-00007")
}

func TestKillWithholdsAnUnpublishedOutput(t *testing.T) {
	r := newOverwrite(t, 0)
	wantText(t, must(r.other().Kill(r.ctx)).State, "KILLED")
	wantText(t, must(r.wait(r.other())).State, "KILLED")
	if r.wantPart("part-r-00007"); len(r.hdfs.Names("/.out.howdah")) > 0 {
		t.Errorf("%q is left", r.hdfs.Names("/.out.howdah"))
	}
}

func TestAnEarlierStepSucceedsOnlyIfItsSubmitterGoesOn(t *testing.T) {
	yarn.Shorten(t, 0, time.Hour)
	s := newSite(t)
	r := &run{site: s, ctx: t.Context(), destination: must(s.prepare(commit.Create))}
	r.job, r.app = must(s.try(r.ctx, eval.Submission{IsEarlier: true})), <-s.Submitted
	wantText(t, must(r.succeed().wait(r.other())).Failure, "--resume")
	r.wantState(eval.Failed)
	wantText(t, must(r.wait(r.job)).State, "SUCCEEDED")
	r.wantState(eval.Succeeded)
}

func TestASuccessWithoutEveryTaskIsTakenBack(t *testing.T) {
	r := newSite(t).start(commit.Create)
	r.put("/out/_SUCCESS")
	r.app.Finish(yarnrpc.JobSucceeded, "")
	wantText(t, must(r.wait(r.job)).Failure, "before every task had committed")
	if r.wantState(eval.Failed); len(r.hdfs.Names("/out")) > 0 {
		t.Errorf("%q is left", r.hdfs.Names("/out"))
	}
}

func (r *run) reclaim() error {
	return yarn.Executor{FS: r.fs}.Reclaim(r.ctx, r.settings, r.hdfs.URL+"/out")
}

// asRelease1 leaves only what that would have: a claim, and a staging folder.
func (r *run) asRelease1() {
	jobFile := r.hdfs.URL + stagingArea + "/" + r.job.ID() + "/job.xml"
	xml := strings.ReplaceAll(string(must(store.ReadFile(r.ctx, r.fs, jobFile))), "howdah.job.notes", "other")
	for _, path := range []string{jobFile, r.hdfs.URL + stagingArea + "/howdah-jobs", r.hdfs.URL + "/out/_" + r.job.ID()} {
		r.check(r.fs.RemoveAll(r.ctx, path))
	}
	r.check(store.WriteFile(r.ctx, r.fs, jobFile, []byte(xml)))
}

func TestADetachedJobThatHasEndedIsCleanedUp(t *testing.T) {
	for way, clean := range map[string]func(*run) error{
		"job wait": func(r *run) error { _, err := r.wait(r.other()); return err },
		"job kill": func(r *run) error { _, err := r.other().Kill(r.ctx); return err },
		"a rerun":  (*run).reclaim,
	} {
		for _, release := range []string{"today's", "release 1's"} {
			t.Run(way+" on "+release, func(t *testing.T) {
				r := newSite(t).start(commit.Create)
				if release != "today's" {
					r.asRelease1()
				}
				r.check(r.reclaim())
				if _, err := r.prepare(commit.Overwrite); !errors.Is(err, commit.ErrClaimed) {
					t.Fatalf("while the job is in its queue, another got %v", err)
				}
				r.app.Fail("no master")
				r.check(clean(r))
				r.wantNoTrace()
				r.check(must(r.prepare(commit.Create)).Discard(r.ctx))
			})
		}
	}
}

func TestALateCleanUpSparesTheNextJob(t *testing.T) {
	for _, isRelease1 := range []bool{false, true} {
		old := newSite(t).start(commit.Create)
		if isRelease1 {
			old.asRelease1()
		}
		old.app.Fail("no master")
		old.check(old.fs.RemoveAll(old.ctx, old.hdfs.URL+"/out"))
		time.Sleep(2 * time.Millisecond) // HDFS counts in milliseconds.
		old.start(commit.Create)
		before := old.hdfs.Names("/out")
		must(old.other().Kill(old.ctx))
		if after := old.hdfs.Names("/out"); !slices.Equal(before, after) || len(old.hdfs.Names(stagingArea+"/"+old.job.ID())) > 0 {
			t.Errorf("of %q, %q is left", before, after)
		}
	}
}

func TestAForgottenJobIsCleanedUpOnlyIfItCannotHaveSucceeded(t *testing.T) {
	r := newSite(t).start(commit.Create)
	r.app.Forget()
	if r.check(r.reclaim()); len(r.hdfs.Names("/out")) == 0 {
		t.Error("a job that may be on its way to the ResourceManager lost its claim")
	}
	_, err := r.other().Kill(r.ctx)
	if r.wantNoTrace(); !errors.Is(err, yarn.ErrUnknownJob) {
		t.Errorf("got %v", err)
	}

	r = r.start(commit.Create)
	notes := r.hdfs.URL + stagingArea + "/howdah-jobs/" + r.job.ID() + "/record"
	record := strings.Replace(string(must(store.ReadFile(r.ctx, r.fs, notes))), `"Staged":"2`, `"Staged":"1`, 1)
	r.app.Forget()
	r.check(errors.Join(r.fs.RemoveAll(r.ctx, notes), store.WriteFile(r.ctx, r.fs, notes, []byte(record)), r.reclaim()))
	r.wantNoTrace()

	r = r.start(commit.Create).succeed()
	r.app.Forget()
	r.settings["mapreduce.jobhistory.address"] = r.settings["yarn.resourcemanager.address"] // which is none
	_, _ = r.other().Kill(r.ctx)
	r.wantPart("part-r-00000")
}

func TestAHostOfRelease1LeavesTheCommitToTheMaster(t *testing.T) {
	for host, want := range map[string][]string{firstHost: {"algorithm.version</name><value>1<", "recovery.enable</name><value>false<"}, hostBinary: {"algorithm.version</name><value>2<"}} {
		r := newSite(t, "howdah.host.binary", host).start(commit.Create)
		xml := must(store.ReadFile(r.ctx, r.fs, r.hdfs.URL+stagingArea+"/"+r.job.ID()+"/job.xml"))
		wantText(t, strings.Join(strings.Fields(string(xml)), ""), want...)
	}
}

func TestASiteCannotMakeTheMasterLeaveTheClaim(t *testing.T) {
	r := newSite(t, "mapreduce.fileoutputcommitter.cleanup.skipped", "true").start(commit.Create)
	xml := must(store.ReadFile(r.ctx, r.fs, r.hdfs.URL+stagingArea+"/"+r.job.ID()+"/job.xml"))
	wantText(t, strings.Join(strings.Fields(string(xml)), ""), "cleanup.skipped</name><value>false<")
}

func TestALateAttemptsFileDoesNotStopThePublishing(t *testing.T) {
	r := newOverwrite(t, 0)
	r.check(store.WriteFile(r.ctx, r.fs, r.destination.Dir()+"/_temporary/1/_temporary/attempt/part-r-00000", nil))
	wantText(t, must(r.wait(r.other())).State, "SUCCEEDED")
	r.wantPart("part-r-00000")
}

func TestGatheredFilesStayWhileAKilledMasterMayMarkThem(t *testing.T) {
	r, usual := newSite(t).start(commit.Create), *yarn.CommitWindow
	defer func() { *yarn.CommitWindow = usual }()
	r.reduce()
	r.app.Fail("killed")
	*yarn.CommitWindow = time.Hour
	impatient, cancel := context.WithTimeout(r.ctx, time.Second)
	defer cancel()
	if _, err := r.other().Kill(impatient); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("within the window, got %v", err)
	}
	r.wantPart("part-r-00000")
	*yarn.CommitWindow = usual
	must(r.other().Kill(r.ctx))
	r.wantNoTrace()
}
