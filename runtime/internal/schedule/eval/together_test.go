package eval_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/howdah/howdah/runtime/internal/schedule/eval"
)

// A timed stage takes so many seconds of a test's made-up time, half of them in its maps.
type timed struct {
	needs                     []int
	seconds                   time.Duration
	fails, reused, unkillable bool

	*schedule
	index int
}

// A schedule notes at which second each stage starts or is killed, and the output's end.
type schedule struct {
	eval.Executor
	stages []*timed
	start  time.Time
	events chan string
}

func (s *schedule) note(event string) error {
	s.events <- fmt.Sprint(int(time.Since(s.start).Seconds()), "s ", event)
	return nil
}

func (s *schedule) Publish(context.Context) error { return s.note("publish") }
func (s *schedule) Discard(context.Context) error { return s.note("discard") }

func (s *schedule) Submit(_ context.Context, job eval.Submission) (eval.Execution, error) {
	return s.stages[job.Reduces], s.note(fmt.Sprint("start ", job.Reduces))
}

func (s *timed) ID() string                              { return fmt.Sprint("job", s.index) }
func (s *timed) Needs() []int                            { return s.needs }
func (*timed) Finish(context.Context, eval.Status) error { return nil }
func (s *timed) Reused() (eval.Status, bool)             { return eval.Status{State: eval.Succeeded}, s.reused }

func (s *timed) Plan(context.Context, eval.Executor) (eval.Submission, error) {
	return eval.Submission{Reduces: s.index}, nil
}

func (s *timed) Wait(ctx context.Context, progress func(eval.Status)) (eval.Status, error) {
	for _, mapped := range []float32{0.9, 1} {
		select {
		case <-ctx.Done():
			return eval.Status{}, context.Cause(ctx)
		case <-time.After(s.seconds * time.Second / 2):
			progress(eval.Status{State: eval.Running, MapProgress: mapped})
		}
	}
	if s.fails {
		return eval.Status{State: eval.Failed, Failure: "no good"}, nil
	}
	return eval.Status{State: eval.Succeeded}, nil
}

func (s *timed) Kill(context.Context) (eval.Status, error) {
	if s.unkillable {
		return eval.Status{}, errors.New("no answer")
	}
	return eval.Status{State: eval.Killed}, s.note(fmt.Sprint("kill ", s.index))
}

func TestIndependentStagesRunTogether(t *testing.T) {
	for name, c := range map[string]struct {
		atOnce      int
		change      func(stages []*timed)
		events, err string
	}{
		"together":  {2, nil, "0s start 0, 1s start 1, 1s start 2, 4s start 3, 5s publish", "<nil>"},
		"in turn":   {1, nil, "0s start 0, 1s start 1, 4s start 2, 6s start 3, 7s publish", "<nil>"},
		"resumed":   {2, func(s []*timed) { s[0].reused, s[1].reused = true, true }, "0s start 2, 2s start 3, 3s publish", "<nil>"},
		"one fails": {2, func(s []*timed) { s[2].fails = true }, "0s start 0, 1s start 1, 1s start 2, 3s kill 1, 3s discard", "no good"},
		"one fails, and the other goes on": {2, func(s []*timed) { s[2].fails, s[1].unkillable = true, true }, "0s start 0, 1s start 1, 1s start 2",
			"no good\nanother step failed; job1 may still be running, as it could not be killed: no answer"},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := &schedule{start: time.Now(), events: make(chan string, 10), stages: []*timed{
				{seconds: 1}, {needs: []int{0}, seconds: 3}, {needs: []int{0}, seconds: 2}, {needs: []int{1, 2}, seconds: 1},
			}}
			graph := eval.Graph{Executor: s, Output: s, AtOnce: c.atOnce}
			for index, stage := range s.stages {
				stage.schedule, stage.index, graph.Stages = s, index, append(graph.Stages, stage)
			}
			if c.change != nil {
				c.change(s.stages)
			}
			e := eval.New()
			_ = e.Start(t.Context(), func(context.Context) (eval.Graph, error) { return graph, nil }) // The result has its error.
			e.Wait(t.Context(), func(eval.Progress) {})
			close(s.events)
			var events []string
			for event := range s.events {
				events = append(events, event)
			}
			result := e.Result()
			if got := strings.Join(events, ", "); got != c.events || fmt.Sprint(result.Err) != c.err {
				t.Errorf("%s: got %s with %q", name, got, result.Err)
			}
			if !slices.IsSortedFunc(result.Stages, func(a, b eval.Ended) int { return a.Index - b.Index }) {
				t.Errorf("%s: the stages are out of order: %+v", name, result.Stages)
			}
			if third := result.Stages[2]; third.MapTime != time.Second || third.ReduceTime != time.Second {
				t.Errorf("%s: a stage of two even halves took %v and %v", name, third.MapTime, third.ReduceTime)
			}
		})
	}
}
