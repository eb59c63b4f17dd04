//go:build cluster

package clustertest

import (
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/howdah/howdah/internal/test/clustertest/harness"
	"github.com/howdah/howdah/runtime/storage"
)

// startHeld returns once the job's second reduce waits at the gate.
func (j troubledJob) startHeld(t *testing.T, more ...string) (run *harness.Process, id string) {
	t.Helper()
	name := rand.Text()
	run = start(t, j.args(append(more, "-p", "wait=r_000001", "-D", "mapreduce.reduce.speculative=false", "-D", "mapreduce.job.name="+name)...)...)
	j.awaitWaiting(t)
	var jobs []harness.Report
	must(t, json.Unmarshal([]byte(howdah(t, 0, "job", "list", "--json").Stdout), &jobs))
	return run, jobs[slices.IndexFunc(jobs, func(job harness.Report) bool { return job.Name == name })].ID
}

func stateOf(t *testing.T, id string) string {
	t.Helper()
	return howdah(t, 0, "job", "status", id, "--json").Report(t).State
}

// The jobs are detached, so that no submitter can make up for a master.
func TestClusterRecoveryKeepsFinishedTasks(t *testing.T) {
	for name, lose := range map[string]func(*testing.T, string) bool{"SIGKILL": harness.KillMaster, "SIGTERM": harness.StopMaster} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := newTroubledJob(t)
			_, id := job.startHeld(t, "--detach", "-D", "howdah.shuffle.read.local=false")
			firstReduce := strings.Replace(id, "job", "task", 1) + "_r_000000"
			eventually(t, "the first reduce's end", func() bool {
				return strings.Contains(howdah(t, 0, "job", "logs", id, "--master").Stdout, firstReduce+" Task Transitioned from RUNNING to SUCCEEDED")
			})
			time.Sleep(3 * time.Second) // The master notes it for its successor within one.
			if !lose(t, id) {
				t.Fatal("found no ApplicationMaster")
			}
			eventually(t, "a second master's task", func() bool { return len(onNodes(t, id, "container_*_02_*")) > 1 })
			wantText(t, howdah(t, 1, job.args("--overwrite")...).Stderr, id+" is writing there")
			job.open(t)
			report := howdah(t, 0, "job", "wait", id, "--json").Report(t)
			wantOutput(t, job.output, job.want)
			logs := howdah(t, 0, "job", "logs", id, "--master").Stdout
			if again := strings.Count(logs, "_1000 TaskAttempt Transitioned from NEW"); again != 1 || report.Counter("MAP_INPUT_RECORDS") != 7506 {
				t.Errorf("the second master started %d tasks, and ended with %+v", again, report)
			}
		})
	}
}

func TestClusterRecoveryPublishesForASubmitterThatIsGone(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			job, old := newTroubledJob(t), map[string]string{"part-r-00007": "old", "_SUCCESS": ""}
			for name, content := range old {
				put(t, job.output+"/"+name, content)
			}
			run, id := job.startHeld(t, "--overwrite")
			must(t, run.Process.Signal(signal))
			if <-run.Ended; signal == syscall.SIGHUP {
				wantText(t, run.Finish(t, 129).Stderr, "howdah job wait "+id)
			}
			job.open(t)
			eventually(t, "the job's end", func() bool {
				status := howdah(t, 0, "job", "status", id, "--json")
				if state := status.Report(t).State; state != "RUNNING" {
					t.Fatalf("before its output is published, the job is %s", state)
				}
				return strings.Contains(status.Stderr, "will publish")
			})
			wantOutput(t, job.output, old)
			for _, waiter := range []*harness.Process{start(t, "job", "wait", id), start(t, "job", "wait", id)} {
				waiter.Finish(t, 0)
				wantOutput(t, job.output, job.want)
			}
			if beside := outputOf(t, storage.Dir(job.output)); len(beside) != 2 || stateOf(t, id) != "SUCCEEDED" {
				t.Errorf("the job is %s, and leaves %v", stateOf(t, id), beside)
			}
		})
	}
}

func TestClusterRecoveryCleansUpAfterADetachedJob(t *testing.T) {
	neverStarted := func(t *testing.T, job troubledJob) string {
		id := howdah(t, 0, job.args("--detach", "-D", "yarn.app.mapreduce.am.command-opts=-Xmx1k")...).Report(t).ID
		eventually(t, "the job to fail", func() bool { return stateOf(t, id) == "FAILED" })
		return id
	}
	killedByYARN := func(t *testing.T, job troubledJob) string {
		_, id := job.startHeld(t, "--detach")
		harness.Hadoop.Run(t, "yarn", "application", "-kill", strings.Replace(id, "job", "application", 1))
		return id
	}
	t.Run("job wait", func(t *testing.T) {
		t.Parallel()
		job := newTroubledJob(t)
		id := neverStarted(t, job)
		howdah(t, 1, "job", "wait", id)
		job.wantNothingLeft(t, id)
	})
	t.Run("job kill", func(t *testing.T) {
		t.Parallel()
		job := newTroubledJob(t)
		id := killedByYARN(t, job)
		howdah(t, 0, "job", "kill", id)
		job.wantNothingLeft(t, id)
	})
	t.Run("a rerun", func(t *testing.T) {
		t.Parallel()
		job := newTroubledJob(t)
		id := neverStarted(t, job)
		wantText(t, howdah(t, 0, job.args()...).Stderr, id)
		howdah(t, 1, "job", "kill", id) // It must not take the new output for its job's.
		wantOutput(t, job.output, job.want)
		if exists(t, storage.Join(stagingArea(t), id)) {
			t.Error("the staging folder is left")
		}
	})
}
