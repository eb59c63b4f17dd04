package jobtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/howdah/howdah/internal/wire/boundary"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/plugins"
)

// On a cluster each task has a process of its own. A job is a closure, so the only way to have it in
// another process is to run the test again there, as far as the same call of Check. That copy of the
// test then serves one task, and is killed.
//
// A copy may come to hold another job, if the test loops over a map, draws random numbers or relies
// on an earlier test. So a difference is reported only if it comes again, and each copy, running the
// job all by itself, then writes just what this process did.

// patience is how long a copy may take to reach the call.
var patience = 5 * time.Second

// mostRepeats bounds the calls on one job in one test that are run apart, as a copy has to make all
// the earlier ones.
const mostRepeats = 4

// A call names one call of Check, alike in each run of the test binary.
type call struct {
	Test, Functions string
	// Earlier counts the test's calls with the same functions before this one.
	Earlier int
}

var calls = struct {
	sync.Mutex
	made map[call]int
}{made: map[call]int{}}

func nextCall(t testing.TB, job protocol.Job) call {
	first := call{Test: t.Name()}
	for _, step := range job.Steps {
		for _, in := range step.Inputs {
			first.Functions += in.Mapper + in.Combiner
		}
		first.Functions += step.Reducer
	}
	t.Cleanup(func() { // Under -count the test starts again.
		calls.Lock()
		defer calls.Unlock()
		delete(calls.made, first)
	})
	calls.Lock()
	defer calls.Unlock()
	next := first
	next.Earlier = calls.made[first]
	calls.made[first]++
	return next
}

// An errand is what a copy of the test is started for.
type errand struct {
	Call call
	// Dir has a file doubt-PID for each copy that has not reached the call or has another job, and
	// the file "confirmed" once any copy has shown that it has the same.
	Dir string
	// Digest, if set, is that of the output by which a copy can tell.
	Digest   string
	Patience time.Duration

	giveUp *time.Timer
}

// startDir is where the test binary began. ownErrand is nil unless this process is a copy.
var (
	startDir, _ = os.Getwd()
	ownErrand   = takeErrand()
)

func takeErrand() *errand {
	e := new(errand)
	if json.Unmarshal([]byte(os.Getenv(boundary.TestCallVariable)), e) != nil {
		return nil
	}
	_ = os.Unsetenv(boundary.TestCallVariable) // The programs that the test starts are no copies.
	e.giveUp = time.AfterFunc(e.Patience, func() { os.Exit(1) })
	mustCreate(e.doubtFile())
	return e
}

func (e *errand) doubtFile() string     { return filepath.Join(e.Dir, fmt.Sprint("doubt-", os.Getpid())) }
func (e *errand) confirmedFile() string { return filepath.Join(e.Dir, "confirmed") }

func (e *errand) isInDoubt() bool {
	doubts, _ := fs.Glob(os.DirFS(e.Dir), "doubt-*")
	return len(doubts) > 0
}

func (e *errand) isConfirmed() bool {
	_, err := os.Stat(e.confirmedFile())
	return err == nil && !e.isInDoubt()
}

func mustCreate(path string) {
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		panic(err)
	}
}

// serve makes this copy the job's plugin. It does not return: the test's clean-up, and TestMain's,
// might remove what the first process still needs.
func (e *errand) serve(b *bench) {
	e.giveUp.Stop()
	_ = os.Remove(e.doubtFile())
	h := b.harness(apart(false))
	if e.Digest != "" {
		h.afterTask = func() {
			mustCreate(e.doubtFile())
			_, _ = b.capture(variation{}) // This one may suffer from what the task has left behind.
			if alone, err := b.capture(variation{}); err == nil && digest(alone.lines()) == e.Digest {
				mustCreate(e.confirmedFile())
				_ = os.Remove(e.doubtFile())
			}
		}
	}
	_ = plugins.Serve(h) // The host reports a plugin that has gone.
	os.Exit(1)
}

func apart(hasReducers bool) variation {
	v := variation{
		name: "when each task has a process of its own, as on a cluster", pieces: 4,
		advice: "Tasks share no memory. Look for a package variable, or one in a closure, that carries something from task to task; emit it instead.",
	}
	if hasReducers {
		v.reducers = 2
	}
	return v
}

var errNoCopy = errors.New("a second run of this test does not come to the same job and input within " + patience.String())

// runApart returns the fault that shows when tasks share no memory, or else why it could not look.
func (b *bench) runApart(c call, first *outcome) (fault, obstacle error) {
	if !testing.Testing() || !strings.HasPrefix(c.Test, "Test") || c.Earlier >= mostRepeats {
		return nil, fmt.Errorf("that is done only for the first %d checks of a job in each test or subtest", mostRepeats)
	}
	binary, err := os.Executable()
	if err != nil {
		return nil, err
	}
	e := errand{Call: c, Patience: patience}
	if e.Dir, err = os.MkdirTemp("", "jobtest"); err != nil {
		return nil, err
	}
	defer discard(e.Dir)
	want, v := first.lines(), apart(first.mayHaveReducers())
	for _, e.Digest = range []string{"", digest(want)} {
		v.source = boundary.TestBinary(binary, e.testRun())
		if fault = b.compare(want, v); fault == nil || e.isInDoubt() {
			break
		}
	}
	if fault != nil && !e.isConfirmed() {
		return nil, errNoCopy
	}
	return fault, nil
}

// testRun starts only the errand's test, with the flags that are not the testing package's own.
func (e *errand) testRun() *boundary.TestRun {
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(e.Call.Test), "/", "$/^") + "$"
	args := []string{"-test.run=" + pattern, fmt.Sprint("-test.short=", testing.Short())}
	for _, arg := range os.Args[1:] {
		if !strings.HasPrefix(strings.TrimLeft(arg, "-"), "test.") {
			args = append(args, arg)
		}
	}
	encoded, _ := json.Marshal(e) // It has only strings and numbers.
	env := []string{boundary.TestCallVariable + "=" + string(encoded), "TMPDIR=" + e.Dir, "GOTMPDIR=" + e.Dir}
	return &boundary.TestRun{Dir: startDir, Args: args, Env: env}
}
