//go:build cluster

package securetest

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	. "github.com/howdah/howdah/internal/test/clustertest/harness"
	"github.com/howdah/howdah/internal/test/diamond"
	"github.com/howdah/howdah/runtime/internal/store/hdfs"
)

// restarts lets one daemon of each kind be down at a time.
var restarts = map[victim]*sync.Mutex{nodeManager: {}, resourceManager: {}, nameNode: {}}

// nodeChanges is odd while a NodeManager is down. Its loss costs every job that is running attempts.
var nodeChanges atomic.Int64

// TestClusterFaults plays HOWDAH_FAULT_ROUNDS rounds, with the seeds from HOWDAH_FAULT_SEED on.
// HOWDAH_FAULT_AT_ONCE of them overlap, so a job also meets the dead daemons of its neighbours.
// It starts no more once the test's time limit is near.
func TestClusterFaults(t *testing.T) {
	number := func(name, fallback string) uint64 {
		n, err := strconv.ParseUint(cmp.Or(os.Getenv(name), fallback), 10, 32)
		Must(t, err)
		return n
	}
	first, count := number("HOWDAH_FAULT_SEED", "0"), number("HOWDAH_FAULT_ROUNDS", "3")
	var rounds errgroup.Group
	rounds.SetLimit(int(max(1, number("HOWDAH_FAULT_AT_ONCE", strconv.Itoa(min(2*runtime.NumCPU(), 6))))))
	start := time.Now()
	outcomes := make([]string, count)
	for i := range count {
		if deadline, ok := t.Deadline(); ok && time.Until(deadline) < 2*time.Minute {
			t.Errorf("only %d of %d rounds fit: raise -timeout", i, count)
			break
		}
		rounds.Go(func() error {
			r, outcome := planRound(first+i), ""
			if !t.Run(fmt.Sprint("seed ", r.seed), func(t *testing.T) { outcome = r.play(t) }) {
				outcome = fmt.Sprint("FAILED with seed ", r.seed)
			}
			if outcome != "" { // Or else -run has left it out.
				outcomes[i] = fmt.Sprintf("%s: %s", r.victim, outcome)
			}
			return nil
		})
	}
	Must(t, rounds.Wait())
	tally := map[string]int{}
	for _, outcome := range outcomes {
		tally[cmp.Or(outcome, "not played")]++
	}
	for _, outcome := range slices.Sorted(maps.Keys(tally)) {
		t.Logf("%3d  %s", tally[outcome], outcome)
	}
	if played := len(outcomes) - tally["not played"]; played > 0 {
		t.Logf("a round took %v of the suite's time", (time.Since(start) / time.Duration(played)).Round(100*time.Millisecond))
	}
}

var oldOutput = map[string]string{"part-r-00007": "an earlier job's", "_SUCCESS": ""}

func asciiWords(seed uint64, lines int) string {
	return strings.NewReplacer("é", "e", "語", "g").Replace(Words(seed, lines))
}

func (r round) prepare(t *testing.T) (job *wordCount, settings []string) {
	if r.isGraph {
		job = newJobOn(t, asciiWords, r.seed, r.stage, r.nth)
		job.program = "graph"
	} else {
		job = newWordCount(t, r.seed, r.stage, r.nth)
	}
	if r.overwrites {
		job.flags = []string{"--overwrite"}
		files := hdfs.New(Hadoop.Settings())
		defer func() { _ = files.Close() }()
		for name, content := range oldOutput {
			Put(t, job.output+"/"+name, content)
		}
		Must(t, files.Chmod(t.Context(), job.output, 0o777)) // The job may be another user's.
	}
	if r.fragile {
		settings = []string{"mapreduce.map.maxattempts=1", "mapreduce.reduce.maxattempts=1", "mapreduce.am.max-attempts=1"}
	}
	if r.encrypts {
		settings = append(settings, "mapreduce.job.encrypted-intermediate-data=true")
	}
	if r.earlyReduces {
		settings = append(settings, "mapreduce.job.reduce.slowstart.completedmaps=0")
	}
	return job, settings
}

// play returns how the round ended.
func (r round) play(t *testing.T) string {
	t.Log(r)
	as := r.login(t)
	job, settings := r.prepare(t)
	// A job waits at its gate while another round has its victim down. Nothing holds a submission.
	if r.stage == submitting {
		restarts[r.victim].Lock()
	}
	nodesBefore := nodeChanges.Load()
	run := job.start(t, as, settings...)
	held, hit := r.strike(t, job, run)
	<-run.Ended
	if code := run.ProcessState.ExitCode(); r.victim == submitter && code != 0 && code != 1 {
		run = as.start(t, "job", "wait", held.job, "--json")
		<-run.Ended
	}

	outcome := "exact answer"
	var result Result
	if run.ProcessState.Success() {
		result = run.Finish(t, 0)
		r.checkAnswer(t, job, result.Report(t))
	} else {
		outcome, result = "clear failure", run.Finish(t, 1)
		lostAttempt := hit && slices.Contains([]victim{plugin, taskHost, master}, r.victim) || nodesBefore%2 == 1 || nodeChanges.Load() != nodesBefore
		if !r.fragile || !lostAttempt {
			t.Error("the job failed, though it had attempts left")
		}
		r.checkFailure(t, job, result.Report(t))
	}
	if !hit {
		outcome += ", but the victim had gone"
	}
	t.Logf("%s: %s\n%s", as.name, outcome, story(result.Stderr))
	return outcome
}

func (r round) checkAnswer(t *testing.T, job *wordCount, report Report) {
	if !r.isGraph {
		WantOutput(t, job.output, job.want)
		if len(report.Counters) > 0 && report.Counter("MAP_INPUT_RECORDS") != mapCount*linesPerMap {
			t.Errorf("got %+v", report)
		}
		return
	}
	got, want := map[string][]string{}, diamond.Want(job.text)
	for name, content := range OutputOf(t, job.output) {
		prefix, _, _ := strings.Cut(name, "-")
		got[prefix] = append(got[prefix], strings.FieldsFunc(content, func(r rune) bool { return r == '\n' })...)
	}
	want["_SUCCESS"] = nil
	if !maps.EqualFunc(got, want, func(got, want []string) bool { return slices.Equal(slices.Sorted(slices.Values(got)), want) }) {
		t.Errorf("the files %q do not hold the graph's answer", slices.Sorted(maps.Keys(OutputOf(t, job.output))))
	}
}

var routine = regexp.MustCompile(`(?m)^(map \d|Follow it|  |\n).*\n?`)

// story leaves out the progress and the counters.
func story(stderr string) string { return routine.ReplaceAllString(stderr, "") }

var namesTheCause = regexp.MustCompile(`attempt_\d+|ApplicationMaster`)

func (r round) checkFailure(t *testing.T, job *wordCount, report Report) {
	if report.State != "FAILED" || !namesTheCause.MatchString(report.Error) || strings.Contains(report.Error, "\tat ") {
		t.Errorf("the failure is not clear: %+v", report)
	}
	if r.overwrites {
		WantOutput(t, job.output, oldOutput)
	} else if Exists(t, job.output) { // An attempt that has outlived its NodeManager can make its folder again.
		files := OutputOf(t, job.output)
		if delete(files, "_temporary/"); len(files) > 0 {
			t.Errorf("the job failed, and left %q", slices.Sorted(maps.Keys(files)))
		}
	}
}

// strike kills the victim at its moment, and reports whether it was there. A daemon is up again on return.
func (r round) strike(t *testing.T, job *wordCount, run *Process) (held arrival, hit bool) {
	held = arrival{release: func() {}}
	if r.stage != submitting {
		if held, hit = job.await(run); !hit {
			return held, false
		}
	}
	defer held.release()
	if turn := restarts[r.victim]; turn != nil {
		if r.stage != submitting {
			turn.Lock()
		}
		defer turn.Unlock()
		return held, r.strikeDaemon(t, held, run)
	}
	r.pause(held)
	switch {
	case r.victim == plugin:
		hit = IsOfJob(held.plugin, held.job) && syscall.Kill(held.plugin, syscall.SIGKILL) == nil
	case r.victim == taskHost:
		hit = IsOfJob(held.host, held.job) && syscall.Kill(held.host, syscall.SIGKILL) == nil
	case r.victim == master && r.gently:
		hit = StopMaster(t, held.job)
	case r.victim == master:
		hit = KillMaster(t, held.job)
	case r.gently:
		hit = run.Process.Signal(syscall.SIGHUP) == nil
	default:
		hit = run.Process.Kill() == nil
	}
	return held, hit
}

func (r round) pause(held arrival) {
	if r.delay > 0 {
		held.release()
		time.Sleep(r.delay)
	}
}

func hasEnded(run *Process) bool {
	select {
	case <-run.Ended:
		return true
	default:
		return false
	}
}

func (r round) strikeDaemon(t *testing.T, held arrival, run *Process) (hit bool) {
	var daemon string
	service := map[victim]string{resourceManager: "yarn", nameNode: "hdfs"}[r.victim]
	if service != "" {
		daemon = Hadoop.Active(t, service)
	} else if daemon = r.nodeWithOutput(t, held.job, run); daemon == "" {
		return false
	} else {
		nodeChanges.Add(1)
		defer nodeChanges.Add(1)
	}
	r.pause(held)
	Hadoop.Kill(t, daemon)
	hit = !hasEnded(run)
	if held.release(); service != "" {
		Hadoop.Failover(t, service)
	}
	Hadoop.Up(t, daemon)
	return hit
}

var nodePattern = regexp.MustCompile(`/(nodemanager\d)/usercache/`)

// nodeWithOutput waits for a map to finish, and names a NodeManager that holds a map's output.
// It returns "" if the run ends first.
func (r round) nodeWithOutput(t *testing.T, id string, run *Process) string {
	var outputs []string
	Eventually(t, "map output", func() bool {
		outputs = OnNodes(t, id, "output/*/file.out.index")
		return len(outputs) > 0 || hasEnded(run)
	})
	if len(outputs) == 0 {
		return ""
	}
	return nodePattern.FindStringSubmatch(outputs[r.node%len(outputs)])[1]
}
