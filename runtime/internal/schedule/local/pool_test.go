package local

import (
	"testing"

	"github.com/howdah/howdah/runtime/internal/engine/task"
)

func TestJobsShareOneSetOfWorkersOldestFirst(t *testing.T) {
	e := new(Executor)
	p, older, younger := &e.workers, &job{Executor: e, mapWorkers: 2}, &job{Executor: e, mapWorkers: 2}
	p.join(older)
	p.join(younger)
	take := func(j *job, mayRun bool, wantDisplaced *task.Worker, when string) *task.Worker {
		t.Helper()
		worker, displaced, _ := p.tryTake(j)
		if (worker != nil) != mayRun || displaced != wantDisplaced {
			t.Fatalf("%s: got the worker %p in the place of %p", when, worker, displaced)
		}
		return worker
	}
	take(younger, false, nil, "while an older job has tasks")
	first, second := take(older, true, nil, "at first"), take(older, true, nil, "within the limit")
	take(older, false, nil, "at the limit")
	p.want(older, 0)
	take(younger, false, nil, "while another job fills the limit")

	p.giveBack(older, first)
	third := take(younger, true, first, "with another job's worker idle")
	p.giveBack(older, second)
	p.want(older, 2)
	take(younger, false, nil, "once the older job has tasks again")
	if take(older, true, nil, "with its own worker idle") != second {
		t.Error("the job did not get its own worker back")
	}
	p.giveBack(younger, third)
	if left := p.leave(younger); len(left) != 1 || left[0] != third {
		t.Errorf("the job left with %v", left)
	}
}
