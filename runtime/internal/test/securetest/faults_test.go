//go:build cluster

package securetest

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	. "github.com/howdah/howdah/internal/test/clustertest/harness"
)

// A victim is the process that a round kills.
type victim string

const (
	nodeManager     victim = "NodeManager"
	resourceManager victim = "ResourceManager"
	nameNode        victim = "NameNode"
	plugin          victim = "plugin"
	taskHost        victim = "task host"
	master          victim = "ApplicationMaster"
)

// submitting is the stage before any task's.
const submitting stage = "submitting"

// Rounds overlap, because they mostly wait. So a job also meets the dead daemons of its neighbours.
const roundsAtOnce = 3

// restarts lets one daemon of each kind be down at a time.
var restarts = map[victim]*sync.Mutex{nodeManager: {}, resourceManager: {}, nameNode: {}}

// A round is one job and one kill, all chosen by a seed.
type round struct {
	seed   uint64
	victim victim
	// The kill comes this long after the nth attempt has passed the stage or, if 0, while it is there.
	stage stage
	nth   int
	delay time.Duration
	// fragile jobs get one attempt at everything, so that failing is tested too.
	fragile, earlyReduces bool
	login                 func(*testing.T) login
	node                  int
}

func planRound(seed uint64) round {
	random := rand.New(rand.NewPCG(seed, 7))
	victims := []victim{nodeManager, resourceManager, nameNode, plugin, taskHost, master}
	r := round{seed: seed, victim: victims[seed%6], fragile: random.IntN(4) == 0, earlyReduces: random.IntN(2) == 0, node: random.IntN(mapCount)}
	r.login = []func(*testing.T) login{fromCache, fromKeytab, fromTokens, asProxy}[random.IntN(4)]
	stages := []stage{mapping, mapped, reducing, reduced}
	switch r.victim {
	case resourceManager, nameNode:
		stages = append(stages, submitting)
	case nodeManager:
		stages = append(stages, mapping, mapped) // Before the shuffle, its output is still needed.
	case master:
		stages = append(stages, reduced)
	}
	r.stage, r.nth = stages[random.IntN(len(stages))], 1+random.IntN(reduceCount)
	if r.stage == mapping || r.stage == mapped {
		r.nth = 1 + random.IntN(mapCount)
	}
	longest := 500 * time.Millisecond
	switch ending := r.stage == mapped || r.stage == reduced; {
	case ending && r.victim == plugin:
		longest = 0
	case ending && r.victim == taskHost:
		longest = 10 * time.Millisecond
	case r.stage == reduced: // Aim at the job's commit.
		r.nth = reduceCount
	}
	r.delay = time.Duration(random.Float64() * float64(longest))
	return r
}

// TestClusterFaults plays HOWDAH_FAULT_ROUNDS rounds, with the seeds from HOWDAH_FAULT_SEED on.
// It starts no more once the test's time limit is near.
func TestClusterFaults(t *testing.T) {
	number := func(name, fallback string) uint64 {
		n, err := strconv.ParseUint(cmp.Or(os.Getenv(name), fallback), 10, 32)
		Must(t, err)
		return n
	}
	first, count := number("HOWDAH_FAULT_SEED", "0"), number("HOWDAH_FAULT_ROUNDS", "3")
	var rounds errgroup.Group
	rounds.SetLimit(roundsAtOnce)
	outcomes := make([]string, count)
	for i := range count {
		if deadline, ok := t.Deadline(); ok && time.Until(deadline) < 2*time.Minute {
			t.Errorf("only %d of %d rounds fit: raise -timeout", i, count)
			break
		}
		rounds.Go(func() error {
			r, outcome := planRound(first+i), ""
			if !t.Run(fmt.Sprint("seed ", r.seed), func(t *testing.T) { outcome = r.play(t) }) {
				outcome = "WRONG"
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
}

// play returns how the round ended.
func (r round) play(t *testing.T) string {
	if turn := restarts[r.victim]; turn != nil {
		turn.Lock()
		defer turn.Unlock()
	}
	var settings []string
	if r.fragile {
		settings = []string{"mapreduce.map.maxattempts=1", "mapreduce.reduce.maxattempts=1", "mapreduce.am.max-attempts=1"}
	}
	if r.earlyReduces {
		settings = append(settings, "mapreduce.job.reduce.slowstart.completedmaps=0")
	}
	job, as := newWordCount(t, r.seed, r.stage, r.nth), r.login(t)
	run := job.start(t, as, settings...)
	hit := r.strike(t, job, run)

	<-run.Ended
	outcome := "exact answer"
	var result Result
	if run.ProcessState.Success() {
		result = run.Finish(t, 0)
		WantOutput(t, job.output, job.want)
		if report := result.Report(t); len(report.Counters) > 0 && report.Counter("MAP_INPUT_RECORDS") != mapCount*linesPerMap {
			t.Errorf("got %+v", report)
		}
	} else {
		outcome, result = "clear failure", run.Finish(t, 1)
		r.checkFailure(t, job, result.Report(t))
	}
	if !hit {
		outcome += ", but the victim had gone"
	}
	t.Logf("%s killed %v after %s %d; %s, fragile %t, early reduces %t: %s\n%s",
		r.victim, r.delay.Round(time.Millisecond), r.stage, r.nth, as.name, r.fragile, r.earlyReduces, outcome, story(result.Stderr))
	return outcome
}

var routine = regexp.MustCompile(`(?m)^(map \d|Follow it|  |\n).*\n?`)

// story leaves out the progress and the counters.
func story(stderr string) string { return routine.ReplaceAllString(stderr, "") }

var namesTheCause = regexp.MustCompile(`attempt_\d+|ApplicationMaster`)

func (r round) checkFailure(t *testing.T, job *wordCount, report Report) {
	// Hadoop cannot take up a job's commit that was cut short, or whose files a lost
	// ApplicationMaster has deleted. All else must be outlived.
	if !r.fragile && !strings.Contains(report.Error, "commit") {
		t.Error("the job failed, though it had attempts left")
	}
	if report.State != "FAILED" || !namesTheCause.MatchString(report.Error) || strings.Contains(report.Error, "\tat ") {
		t.Errorf("the failure is not clear: %+v", report)
	}
	if Exists(t, job.output+"/_SUCCESS") {
		t.Error("the job failed, and left _SUCCESS")
	}
}

// strike kills the victim at its moment, and reports whether it was there. A daemon is up again on return.
func (r round) strike(t *testing.T, job *wordCount, run *Process) (hit bool) {
	held := arrival{release: func() {}}
	if r.stage != submitting {
		if held, hit = job.await(run); !hit {
			return false
		}
	}
	var daemon string
	service := map[victim]string{resourceManager: "yarn", nameNode: "hdfs"}[r.victim]
	if service != "" {
		daemon = Hadoop.Active(t, service)
	} else if r.victim == nodeManager {
		daemon = r.nodeWithOutput(t, held.job)
	}
	if r.delay > 0 {
		held.release()
		time.Sleep(r.delay)
	}
	defer held.release()
	switch r.victim {
	case plugin:
		return IsOfJob(held.plugin, held.job) && syscall.Kill(held.plugin, syscall.SIGKILL) == nil
	case taskHost:
		return IsOfJob(held.host, held.job) && syscall.Kill(held.host, syscall.SIGKILL) == nil
	case master:
		if r.seed/6%2 == 1 {
			return StopMaster(t, held.job)
		}
		return KillMaster(t, held.job)
	}
	Hadoop.Kill(t, daemon)
	select {
	case <-run.Ended:
		hit = false
	default:
		hit = true
	}
	if held.release(); service != "" {
		Hadoop.Failover(t, service)
	}
	Hadoop.Up(t, daemon)
	return hit
}

var nodePattern = regexp.MustCompile(`/(nodemanager\d)/usercache/`)

// nodeWithOutput waits for a map to finish, and names a NodeManager that holds a map's output.
func (r round) nodeWithOutput(t *testing.T, id string) string {
	var outputs []string
	Eventually(t, "map output", func() bool {
		outputs = OnNodes(t, id, "output/*/file.out.index")
		return len(outputs) > 0
	})
	return nodePattern.FindStringSubmatch(outputs[r.node%len(outputs)])[1]
}
