//go:build cluster

package clustertest

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/howdah/howdah/internal/test/clustertest/harness"
	"github.com/howdah/howdah/runtime/storage"
)

// A troubledJob is a word count of three maps, each of which meets a line that makes the probe
// misbehave if it has been asked to.
type troubledJob struct {
	input, output, gate string
	want                map[string]string
}

func newTroubledJob(t *testing.T) troubledJob {
	t.Helper()
	dir := hdfsDir(t)
	job := troubledJob{input: dir + "/in", output: dir + "/out", gate: t.TempDir()}
	localDir := t.TempDir()
	for i := range 3 {
		// The maps are numbered from the longest input down.
		text := "first line\ntrouble " + strconv.Itoa(i) + "\n" + words(uint64(i), 3000-500*i)
		put(t, fmt.Sprint(job.input, "/", i), text)
		put(t, fmt.Sprint(localDir, "/in/", i), text)
	}
	howdah(t, 0, "run", probe(), "--local", "-i", localDir+"/in", "-o", localDir+"/out", "-r", "2")
	job.want = outputOf(t, localDir+"/out")
	return job
}

func (j troubledJob) args(more ...string) []string {
	return append([]string{"run", probe(), "-i", j.input, "-o", j.output, "-r", "2", "--json", "-p", "gate=" + j.gate,
		"-D", "mapreduce.input.fileinputformat.split.maxsize=100000"}, more...)
}

func (j troubledJob) awaitWaiting(t *testing.T) {
	t.Helper()
	eventually(t, "a task to reach the gate", func() bool { return exists(t, j.gate+"/waiting") })
}

func (j troubledJob) open(t *testing.T) { put(t, j.gate+"/open", "") }

// wantNothingLeft checks what a job that did not succeed leaves behind.
func (j troubledJob) wantNothingLeft(t *testing.T, id string) {
	t.Helper()
	for _, path := range []string{j.output, storage.Join(stagingArea(t), id)} {
		if exists(t, path) {
			t.Errorf("%s is left, with %v", path, outputOf(t, path))
		}
	}
}

// onlyJob returns the ID of the one job that has not ended.
func onlyJob(t *testing.T) string {
	t.Helper()
	var jobs []harness.Report
	eventually(t, "one job to be running", func() bool {
		must(t, json.Unmarshal([]byte(howdah(t, 0, "job", "list", "--json").Stdout), &jobs))
		return len(jobs) == 1
	})
	return jobs[0].ID
}

func TestClusterRetriesTasksAndRemakesLostOutput(t *testing.T) {
	job := newTroubledJob(t)
	run := start(t, job.args("-p", "panic=m_000000_0$|r_000000_0$", "-p", "crash=m_000001_0$", "-p", "wait=m_000002",
		"-D", "mapreduce.job.reduce.slowstart.completedmaps=1", "-D", "mapreduce.map.speculative=false")...)
	id := onlyJob(t)
	eventually(t, "two maps to finish", func() bool { return len(onNodes(t, id, "output/*/file.out.index")) == 2 })
	must(t, os.Remove(onNodes(t, id, "output/*_m_000000_*/file.out")[0]))
	damaged, err := os.OpenFile(onNodes(t, id, "output/*_m_000001_*/file.out")[0], os.O_WRONLY, 0)
	must(t, err)
	_, err = damaged.WriteAt([]byte("rot"), 100)
	must(t, err)
	must(t, damaged.Close())
	job.open(t)

	report := run.Finish(t, 0).Report(t)
	wantOutput(t, job.output, job.want)
	if report.Counter("NUM_FAILED_MAPS") != 4 || report.Counter("NUM_FAILED_REDUCES") != 1 || report.Counter("MAP_INPUT_RECORDS") != 7506 {
		t.Errorf("got %+v", report)
	}
	wantText(t, howdah(t, 0, "job", "logs", id, "--failed").Stdout, "the probe panics on request")
}

func TestClusterSpeculatesAndCommitsOnce(t *testing.T) {
	job := newTroubledJob(t)
	report := howdah(t, 0, job.args("-p", "dawdle=r_000001_0$", "-D", "mapreduce.task.progress-report.interval=200")...).Report(t)
	wantOutput(t, job.output, job.want)
	if report.Counter("TOTAL_LAUNCHED_REDUCES") < 3 || report.Counter("NUM_FAILED_REDUCES") != 0 {
		t.Errorf("got %+v", report)
	}
}

func TestClusterOutlivesItsMaster(t *testing.T) {
	job := newTroubledJob(t)
	run := start(t, job.args("-p", "wait=r_000001", "-D", "mapreduce.reduce.speculative=false")...)
	job.awaitWaiting(t)
	id := onlyJob(t)
	if !harness.KillMaster(t, id) {
		t.Fatal("found no ApplicationMaster")
	}
	eventually(t, "a second ApplicationMaster", func() bool { return len(onNodes(t, id, "container_*_02_000001")) > 0 })
	job.open(t)
	run.Finish(t, 0)
	wantOutput(t, job.output, job.want)
}

// Under CLUSTER_HA=1, the standbys take over. Otherwise the job waits for each master to come back.
func TestClusterOutlivesRestarts(t *testing.T) {
	if os.Getenv("HOWDAH_TEST_LONG") == "" {
		t.Skip("set HOWDAH_TEST_LONG=1")
	}
	job := newTroubledJob(t)
	run := start(t, job.args("-p", "wait=m_000002", "-D", "mapreduce.map.speculative=false")...)
	job.awaitWaiting(t)
	for _, service := range []string{"yarn", "hdfs"} {
		daemon := harness.Hadoop.Active(t, service)
		harness.Hadoop.Kill(t, daemon)
		if os.Getenv("CLUSTER_HA") == "1" {
			harness.Hadoop.Failover(t, service)
		}
		harness.Hadoop.Up(t, daemon)
	}
	job.open(t)
	run.Finish(t, 0)
	wantOutput(t, job.output, job.want)
}

func TestClusterFailureShowsTheUsersStack(t *testing.T) {
	job := newTroubledJob(t)
	run := howdah(t, 1, job.args("-p", "panic=m_000001")...)
	report := run.Report(t)
	story := []string{"_m_000001_3", "the probe panics on request", job.input + "/1 at offset 11", "trouble 1", "main.misbehave", "probe/main.go:"}
	wantText(t, run.Stderr, story...)
	if report.State != "FAILED" || report.Counter("NUM_FAILED_MAPS") != 4 || strings.Contains(run.Stderr, "org.apache") || strings.Contains(report.Error, "Container") {
		t.Errorf("got %+v and %s", report, run.Stderr)
	}
	job.wantNothingLeft(t, report.ID)
	wantText(t, howdah(t, 1, "job", "wait", report.ID).Stderr, story...)
}

func TestClusterHangShowsTheUsersStack(t *testing.T) {
	job := newTroubledJob(t)
	run := howdah(t, 1, job.args("-p", "hang=m_000001", "-D", "mapreduce.task.timeout=4000", "-D", "mapreduce.task.timeout.check-interval-ms=100",
		"-D", "mapreduce.map.maxattempts=1")...)
	wantText(t, run.Stderr, "mapreduce.task.timeout", "main.misbehave")
}

func TestClusterDamagedInputFailsFast(t *testing.T) {
	dir := hdfsDir(t)
	var whole strings.Builder
	zipper := gzip.NewWriter(&whole)
	_, err := io.WriteString(zipper, strings.Repeat("enough text for the mapper to have started\n", 500_000))
	must(t, errors.Join(err, zipper.Close()))
	input := put(t, dir+"/in.gz", whole.String()[:whole.Len()-100])
	report := howdah(t, 1, "run", probe(), "-i", input, "-o", dir+"/out", "--json", "-p", "print=mapreduce.job.maps").Report(t)
	wantText(t, report.Error, input, "offset")
	if logs := howdah(t, 0, "job", "logs", report.ID).Stdout; strings.Count(logs, "mapreduce.job.maps is") != 1 || exists(t, dir+"/out") {
		t.Errorf("want the mapper to have run once, and no output; got %+v and\n%s", report, logs)
	}
}

func TestClusterKills(t *testing.T) {
	t.Run("SIGTERM to a waiting run", func(t *testing.T) {
		job := newTroubledJob(t)
		run := start(t, job.args("-p", "wait=r_000001")...)
		job.awaitWaiting(t)
		must(t, run.Process.Signal(syscall.SIGTERM))
		id := run.Finish(t, 130).Report(t).ID
		job.wantNothingLeft(t, id)
		if status := howdah(t, 0, "job", "status", id, "--json").Report(t); status.State != "KILLED" {
			t.Errorf("got %+v", status)
		}
	})
	t.Run("job kill before the master runs", func(t *testing.T) {
		job := newTroubledJob(t)
		id := howdah(t, 0, job.args("-p", "wait=.", "--detach")...).Report(t).ID
		howdah(t, 0, "job", "kill", id)
		job.wantNothingLeft(t, id)
		if status := howdah(t, 1, "job", "wait", id, "--json").Report(t); status.State != "KILLED" {
			t.Errorf("got %+v", status)
		}
	})
}

// closedAddress returns an address that this process has just stopped listening on.
func closedAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	return listener.Addr().String()
}

func TestClusterRefusalsNameTheSetting(t *testing.T) {
	dir := hdfsDir(t)
	input := put(t, dir+"/in", "a\n")
	stagedBefore := outputOf(t, stagingArea(t))
	const rmKey = "yarn.resourcemanager.address"
	for _, setting := range []string{
		rmKey + "=" + closedAddress(t),
		rmKey + "=" + harness.Hadoop.Settings()["mapreduce.jobhistory.webapp.address"],
		rmKey + "=" + harness.Hadoop.Settings()["mapreduce.jobhistory.address"],
		"mapreduce.job.queuename=absent",
		"mapreduce.map.memory.mb=99999",
		"mapreduce.reduce.cpu.vcores=99",
		"yarn.app.mapreduce.am.resource.mb=99999",
		"yarn.app.mapreduce.am.staging-dir=" + input,
		"howdah.cluster.platform=plan9/amd64",
	} {
		key, _, _ := strings.Cut(setting, "=")
		options := []string{"-D", "yarn.resourcemanager.ha.enabled=" + strconv.FormatBool(key != rmKey && os.Getenv("CLUSTER_HA") == "1"), "-D", setting}
		wantText(t, howdah(t, 1, slices.Concat([]string{"run", probe(), "-i", input, "-o", dir + "/out"}, options)...).Stderr, key)
		wantText(t, howdah(t, 1, append([]string{"doctor"}, options...)...).Stdout, key)
		if exists(t, dir+"/out") {
			t.Fatalf("%s left the output folder", setting)
		}
	}
	for name := range outputOf(t, stagingArea(t)) {
		if _, old := stagedBefore[name]; !old {
			t.Errorf("%s is left in the staging area", name)
		}
	}

	if os.Getenv("CLUSTER_SECURE") != "1" {
		t.Setenv("HADOOP_USER_NAME", "stranger")
	}
	local := "file://" + put(t, t.TempDir()+"/in", "a\n")
	wantText(t, howdah(t, 1, "run", probe(), "-i", local, "-o", "/denied").Stderr, "/denied", "Permission denied")
}

func TestClusterDoctor(t *testing.T) {
	const servicesKey = "yarn.nodemanager.aux-services"
	if harness.Hadoop.Settings()[servicesKey] == "" { // Run this test alone, with CLUSTER_SET=yarn.nodemanager.aux-services=
		wantText(t, howdah(t, 1, "doctor").Stdout, servicesKey)
		wantText(t, howdah(t, 1, newTroubledJob(t).args()...).Stderr, servicesKey)
		return
	}
	var findings []struct{ Subject, Verdict, Detail string }
	must(t, json.Unmarshal([]byte(howdah(t, 0, "doctor", "--json").Stdout), &findings))
	for _, finding := range findings {
		if finding.Verdict != "ok" {
			t.Errorf("got %+v", finding)
		}
	}
	if len(findings) != 9 {
		t.Errorf("got %+v", findings)
	}
}
