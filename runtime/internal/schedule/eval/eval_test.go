package eval_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
)

var errInterrupted = errors.New("interrupted")

// A script is an executor, an output and the stages of a graph. It notes each call that it gets,
// such as "submit 0", and acts on it as its fields say.
type script struct {
	needs [][]int
	// failing are the calls that return an error, and interrupting the one that ends the context.
	failing      string
	interrupting string
	// endings holds the last status of the stages that do not succeed.
	endings map[int]eval.Status

	cancel context.CancelCauseFunc
	calls  []string
}

func (s *script) call(ctx context.Context, name string) error {
	s.calls = append(s.calls, name)
	if name == s.interrupting {
		s.cancel(errInterrupted)
	}
	if strings.Contains(s.failing, name) {
		return errors.New("cannot " + name)
	}
	return ctx.Err()
}

func (s *script) prepare(ctx context.Context) (eval.Graph, error) {
	graph := eval.Graph{Executor: s, Output: s}
	for index := range s.needs {
		graph.Stages = append(graph.Stages, &stage{script: s, index: index})
	}
	return graph, s.call(ctx, "prepare")
}

func (s *script) Publish(ctx context.Context) error          { return s.call(ctx, "publish") }
func (s *script) Discard(ctx context.Context) error          { return s.call(ctx, "discard") }
func (*script) Sizing(formats.Settings) (eval.Sizing, error) { return eval.Sizing{}, nil }

func (*script) Capacity(context.Context, formats.Settings) (eval.Capacity, error) {
	return eval.Capacity{}, nil
}

func (s *script) Submit(ctx context.Context, job eval.Submission) (eval.Execution, error) {
	execution := &stage{script: s, index: job.Reduces}
	return execution, execution.do(ctx, "submit")
}

// A stage has as many reduces as its index, by which the executor knows it.
type stage struct {
	*script
	index  int
	killed bool
}

func (s *stage) do(ctx context.Context, verb string) error {
	return s.call(ctx, fmt.Sprint(verb, " ", s.index))
}

func (s *stage) ID() string   { return fmt.Sprint("job", s.index) }
func (s *stage) Needs() []int { return s.needs[s.index] }

func (*stage) Reused() (eval.Status, bool) { return eval.Status{}, false }

func (s *stage) Plan(ctx context.Context, _ eval.Executor) (eval.Submission, error) {
	return eval.Submission{Maps: make([]jobsplit.Map, 3), Reduces: s.index}, s.do(ctx, "plan")
}

func (s *stage) Finish(ctx context.Context, _ eval.Status) error {
	return s.do(ctx, "finish")
}

func (s *stage) Kill(ctx context.Context) (eval.Status, error) {
	s.killed = true
	status, _ := s.Wait(ctx, nil)
	return status, s.do(ctx, "kill")
}

func (s *stage) Wait(ctx context.Context, progress func(eval.Status)) (eval.Status, error) {
	if !s.killed {
		progress(eval.Status{State: eval.Running, MapProgress: 0.5, TrackingURL: "url"})
		if err := s.do(ctx, "wait"); err != nil {
			return eval.Status{}, err
		}
	}
	if ending, ok := s.endings[s.index]; ok {
		return ending, nil
	}
	return eval.Status{State: eval.Succeeded, MapProgress: 1, ReduceProgress: 1}, nil
}

func (s *script) run(t *testing.T, progress func(eval.Progress)) eval.Result {
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	s.cancel = cancel
	e := eval.New()
	if err := e.Start(ctx, s.prepare); (err == nil) != (e.Result().State == eval.Running) {
		t.Errorf("Start returned %v, and the state is %s", err, e.Result().State)
	}
	e.Wait(ctx, progress)
	e.Wait(ctx, progress) // It must do nothing more.
	return e.Result()
}

func TestEachWayToEnd(t *testing.T) {
	const (
		first  = "prepare, plan 0, submit 0, wait 0, "
		second = first + "finish 0, plan 1, submit 1, wait 1, "
	)
	killed := map[int]eval.Status{0: {State: eval.Killed}}
	for name, c := range map[string]struct {
		script
		state       eval.State
		want, calls string
	}{
		"success":          {script{}, eval.Succeeded, "<nil>", second + "finish 1, publish"},
		"prepare fails":    {script{failing: "prepare"}, eval.Failed, "cannot prepare", "prepare, discard"},
		"plan fails":       {script{failing: "plan 1"}, eval.Failed, "cannot plan 1", first + "finish 0, plan 1, discard"},
		"submit fails":     {script{failing: "submit 0"}, eval.Failed, "cannot submit 0", "prepare, plan 0, submit 0, discard"},
		"finish fails":     {script{failing: "finish 0"}, eval.Failed, "cannot finish 0", first + "finish 0, discard"},
		"clean-up fails":   {script{failing: "publish, discard"}, eval.Failed, "cannot publish\ncannot discard", second + "finish 1, publish, discard"},
		"a task fails":     {script{endings: map[int]eval.Status{0: {State: eval.Failed, Failure: "no good"}}}, eval.Failed, "no good", first + "discard"},
		"killed elsewhere": {script{endings: killed}, eval.Killed, "the job was killed", first + "discard"},
		"killed for a reason": {script{endings: map[int]eval.Status{1: {State: eval.Killed, Failure: "by the scheduler"}}},
			eval.Killed, "the job was killed: by the scheduler", second + "discard"},
		"a failure that reads like a kill": {script{endings: map[int]eval.Status{0: {State: eval.Failed, Failure: "the job was killed"}}},
			eval.Failed, "the job was killed", first + "discard"},
		"lost sight of":               {script{failing: "wait 0", endings: killed}, eval.Failed, "cannot wait 0", first + "kill 0, discard"},
		"interrupted while preparing": {script{interrupting: "prepare"}, eval.Killed, "the job was killed: interrupted", "prepare, discard"},
		"interrupted while running": {script{interrupting: "wait 0", endings: killed},
			eval.Killed, "the job was killed: interrupted", first + "kill 0, discard"},
		"interrupted as a stage succeeds": {script{interrupting: "wait 0"},
			eval.Killed, "the job was killed: interrupted", first + "kill 0, finish 0, plan 1, discard"},
		"interrupted as the last succeeds": {script{interrupting: "wait 1"}, eval.Succeeded, "<nil>", second + "kill 1, finish 1, publish"},
		"cannot be killed, so keeps its folder": {script{interrupting: "wait 0", failing: "kill 0"},
			eval.Failed, "context canceled; job0 may still be running, as it could not be killed: cannot kill 0", first + "kill 0"},
	} {
		t.Run(name, func(t *testing.T) {
			c.needs = [][]int{nil, {0}}
			result := c.run(t, func(eval.Progress) {})
			if result.State != c.state || fmt.Sprint(result.Err) != c.want || errors.Is(result.Err, eval.ErrKilled) != (c.state == eval.Killed) {
				t.Errorf("got %s with %q, want %s with %q", result.State, result.Err, c.state, c.want)
			}
			if got := strings.Join(c.script.calls, ", "); got != c.calls {
				t.Errorf("the calls were\n%s, want\n%s", got, c.calls)
			}
		})
	}
}

func TestAStageRunsOnceAndAfterThoseItNeeds(t *testing.T) {
	for name, c := range map[string]struct {
		needs [][]int
		state eval.State
		order string
	}{
		"diamond":   {[][]int{nil, {0}, {0}, {1, 2}}, eval.Succeeded, "job0 job1 job2 job3"},
		"backwards": {[][]int{{1, 2}, {2}, nil}, eval.Succeeded, "job2 job1 job0"},
		"cycle":     {[][]int{nil, {2}, {1}}, eval.Failed, "job0"},
	} {
		var order []string
		result := (&script{needs: c.needs}).run(t, func(p eval.Progress) { order = slices.Compact(append(order, p.ID)) })
		if result.State != c.state || strings.Join(order, " ") != c.order || !strings.HasSuffix(c.order, result.ID) {
			t.Errorf("%s: got %+v, want %s after %s", name, result, c.state, c.order)
		}
	}
}

func TestProgressRunsFromNothingToAllInEachStage(t *testing.T) {
	var got []string
	(&script{needs: [][]int{nil, {0}}}).run(t, func(p eval.Progress) { got = append(got, fmt.Sprint(p)) })
	const want = "{job0 1 2 0 0 3 0 }{job0 1 2 0.5 0 3 0 url}{job0 1 2 1 1 3 0 }{job1 2 2 0 0 3 1 }{job1 2 2 0.5 0 3 1 url}{job1 2 2 1 1 3 1 }"
	if strings.Join(got, "") != want {
		t.Errorf("got %v", got)
	}
}
