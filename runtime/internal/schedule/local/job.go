package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/engine/ifile"
	"github.com/howdah/howdah/runtime/internal/engine/scratch"
	"github.com/howdah/howdah/runtime/internal/engine/sorter"
	"github.com/howdah/howdah/runtime/internal/engine/task"
	"github.com/howdah/howdah/runtime/internal/hadoop/counters"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
	"github.com/howdah/howdah/runtime/internal/store/commit"
)

// A job plays the part of Hadoop's application master.
type job struct {
	*Executor
	id                        ids.Job
	settings                  formats.Settings
	committer                 commit.Committer
	dir                       *scratch.Dir
	memory                    *ifile.Memory
	splitOffsets              []int64
	mapWorkers, reduceWorkers int
	stop                      context.CancelCauseFunc

	// mutex guards the attempts, which are nil until they start.
	mutex         sync.Mutex
	maps, reduces []*attempt

	// err is set before done is closed.
	err  error
	done chan struct{}
}

func (j *job) run(ctx context.Context) {
	defer close(j.done)
	defer j.stop(nil)
	j.runTasks(ctx, j.mapWorkers, j.maps, true)
	j.runTasks(ctx, j.reduceWorkers, j.reduces, false)
	var closing sync.WaitGroup
	for _, worker := range j.workers.leave(j) {
		closing.Go(worker.Close)
	}
	closing.Go(j.removeSpills)
	// Once begun, the commit is carried through.
	j.err = context.Cause(ctx)
	if j.err == nil {
		j.err = j.committer.CommitJob(context.WithoutCancel(ctx))
	}
	closing.Wait()
	if j.err != nil {
		j.err = errors.Join(j.err, j.committer.AbortJob(ctx))
	}
	if err := j.dir.Remove(); err != nil {
		warn.Printf(ctx, "%v", err)
	}
}

// removeSpills frees the maps' output on every core, since that takes long for gigabytes.
func (j *job) removeSpills() {
	j.memory.Close()
	var removing errgroup.Group
	removing.SetLimit(j.mapWorkers)
	for _, m := range j.maps {
		for i := 0; m != nil && i < len(m.spills); i++ {
			if path := m.spills[i].Path; path != "" {
				removing.Go(func() error { return os.Remove(path) })
			}
		}
	}
	_ = removing.Wait() // Removing the job's folder tries again, and reports.
}

// runTasks returns when all the tasks have ended. The first that fails stops the job.
func (j *job) runTasks(ctx context.Context, atOnce int, attempts []*attempt, isMap bool) {
	var working sync.WaitGroup
	defer working.Wait()
	j.workers.want(j, atOnce)
	defer j.workers.want(j, 0)
	for number := range attempts {
		worker := j.workers.take(ctx, j)
		if worker == nil {
			return
		}
		a := &attempt{job: j, id: ids.Attempt{Task: ids.Task{Job: j.id, IsMap: isMap, Number: number}}}
		j.mutex.Lock()
		attempts[number] = a
		j.mutex.Unlock()
		working.Go(func() {
			defer j.workers.giveBack(j, worker)
			if err := a.run(ctx, worker); err != nil {
				j.stop(fmt.Errorf("%s: %w", a.id.Task, err))
			}
		})
	}
}

func (j *job) ID() string { return j.id.String() }

func (j *job) Wait(ctx context.Context, progress func(eval.Status)) (eval.Status, error) {
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			progress(j.progress())
		case <-j.done:
			return j.outcome(), nil
		case <-ctx.Done():
			return j.progress(), context.Cause(ctx)
		}
	}
}

func (j *job) Kill(ctx context.Context) (eval.Status, error) {
	j.stop(eval.ErrKilled)
	return j.Wait(ctx, func(eval.Status) {})
}

func (j *job) progress() eval.Status {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	mean := func(attempts []*attempt) (sum float32) {
		for _, a := range attempts {
			if a != nil {
				sum += a.status.Progress
			}
		}
		return sum / float32(max(1, len(attempts)))
	}
	return eval.Status{State: eval.Running, MapProgress: mean(j.maps), ReduceProgress: mean(j.reduces)}
}

func (j *job) outcome() eval.Status {
	status := j.progress()
	status.Counters = counters.Set{}
	switch {
	case errors.Is(j.err, eval.ErrKilled):
		status.State = eval.Killed
		return status
	case j.err != nil:
		status.State, status.Failure = eval.Failed, j.err.Error()
		return status
	}
	status.State, status.MapProgress, status.ReduceProgress = eval.Succeeded, 1, 1
	for _, a := range j.maps {
		status.Counters.AddAll(a.status.Counters)
	}
	for _, a := range j.reduces {
		status.Counters.AddAll(a.status.Counters)
		status.ReduceRecords = append(status.ReduceRecords, a.status.Counters[counters.TaskGroup]["REDUCE_INPUT_RECORDS"])
	}
	status.Counters.Add(counters.JobGroup, "TOTAL_LAUNCHED_MAPS", int64(len(j.maps)))
	status.Counters.Add(counters.JobGroup, "TOTAL_LAUNCHED_REDUCES", int64(len(j.reduces)))
	return status
}

// An attempt is a task's umbilical and shuffle. Reduces read the maps' spills where they lie.
type attempt struct {
	job    *job
	id     ids.Attempt
	status task.Status
	spills []ifile.File
}

func (a *attempt) run(ctx context.Context, worker *task.Worker) error {
	j := a.job
	work := task.Attempt{
		ID: a.id, Settings: j.settings, FS: j.FS, Maps: len(j.maps), WorkDir: j.path(workFolder), SpillDirs: []string{j.dir.Path()},
		SpillMemory: j.memory, HasSpareCore: 2*len(j.maps) <= j.mapWorkers, Worker: worker, Umbilical: a, Shuffle: a,
	}
	if a.id.Task.IsMap {
		work.SplitFile, work.SplitOffset = j.path("job.split"), j.splitOffsets[a.id.Task.Number]
	}
	return task.Run(ctx, work)
}

func (a *attempt) Report(status task.Status) {
	a.job.mutex.Lock()
	defer a.job.mutex.Unlock()
	a.status = status
}

func (*attempt) AwaitCommit(ctx context.Context) error { return context.Cause(ctx) }

func (a *attempt) Publish(_ context.Context, spills []ifile.File, _ sorter.Options) error {
	a.spills = spills
	return nil
}

func (a *attempt) Fetch(context.Context, func(fetched, failed int)) ([][]ifile.Segment, error) {
	segments := make([][]ifile.Segment, len(a.job.maps))
	for number, m := range a.job.maps {
		segments[number] = sorter.Partition(m.spills, a.id.Task.Number)
	}
	return segments, nil
}
