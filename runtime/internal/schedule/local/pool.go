package local

import (
	"context"
	"slices"
	"sync"

	"github.com/howdah/howdah/runtime/internal/engine/task"
)

// A pool shares workers among jobs, so that together they run no more tasks, and hold no more plugins
// and sort buffers, than one would. The oldest job that has a task to run goes first: it is the
// nearest to freeing its map output, and few workers have to change jobs.
type pool struct {
	mutex sync.Mutex
	// members are the jobs, oldest first.
	members []*member
	busy    int
	// changed is closed when a job that waits should look again. It is nil while none does.
	changed chan struct{}
}

type member struct {
	job *job
	// limit is how many tasks, of all jobs, may run with this one's next. It is 0 while it has none.
	limit int
	idle  []*task.Worker
}

func (p *pool) change(j *job, do func(*member)) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	do(p.find(j))
	p.wake()
}

func (p *pool) find(j *job) *member {
	return p.members[slices.IndexFunc(p.members, func(m *member) bool { return m.job == j })]
}

func (p *pool) join(j *job) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.members = append(p.members, &member{job: j, limit: j.mapWorkers})
}

// leave returns the job's workers, for the caller to close.
func (p *pool) leave(j *job) (idle []*task.Worker) {
	p.change(j, func(m *member) {
		idle = m.idle
		p.members = slices.DeleteFunc(p.members, func(other *member) bool { return other == m })
	})
	return idle
}

// want sets the job's limit. While that is above 0, the job must be calling take.
func (p *pool) want(j *job, limit int) { p.change(j, func(m *member) { m.limit = limit }) }

func (p *pool) giveBack(j *job, worker *task.Worker) {
	p.change(j, func(m *member) { m.idle, p.busy = append(m.idle, worker), p.busy-1 })
}

// take waits for the job's turn, and returns nil if ctx ends first.
func (p *pool) take(ctx context.Context, j *job) *task.Worker {
	for ctx.Err() == nil {
		worker, displaced, changed := p.tryTake(j)
		if displaced != nil {
			displaced.Close()
		}
		if worker != nil {
			return worker
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return nil
}

// tryTake returns a worker, and perhaps another job's idle one that must make room for it. Or else
// it returns a channel to wait on.
func (p *pool) tryTake(j *job) (worker, displaced *task.Worker, changed <-chan struct{}) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	m := p.find(j)
	if next := slices.IndexFunc(p.members, func(m *member) bool { return p.busy < m.limit }); next < 0 || p.members[next] != m {
		if p.changed == nil {
			p.changed = make(chan struct{})
		}
		return nil, nil, p.changed
	}
	p.busy++
	p.wake() // A job with a higher limit may be next now.
	if len(m.idle) > 0 {
		return m.pop(), nil, nil
	}
	alive, youngest := p.busy, m
	for _, other := range p.members {
		if len(other.idle) > 0 {
			alive, youngest = alive+len(other.idle), other
		}
	}
	if alive > m.limit {
		displaced = youngest.pop()
	}
	return task.NewWorker(j.Source, j.Log), displaced, nil
}

func (p *pool) wake() {
	if p.changed != nil {
		close(p.changed)
		p.changed = nil
	}
}

func (m *member) pop() (worker *task.Worker) {
	last := len(m.idle) - 1
	worker, m.idle = m.idle[last], m.idle[:last]
	return worker
}
