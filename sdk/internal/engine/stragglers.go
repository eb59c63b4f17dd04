package engine

import (
	"regexp"
	"runtime"
	"runtime/metrics"
	"strings"
	"time"
)

// awaitStragglers gives goroutines that nobody waited for about a second to show themselves by a
// late emit, which would otherwise race with the task's success. Some, such as those of idle
// connections, never end, so only a task in which other goroutines have emitted waits at all.
func (r *Run) awaitStragglers(goroutinesBefore int) {
	for range 1000 {
		if !r.othersEmit.Load() || r.Broken.Load() != nil || runtime.NumGoroutine() <= goroutinesBefore {
			return
		}
		r.Cursor.Beats++
		time.Sleep(time.Millisecond)
	}
}

func goroutinesCreated() uint64 {
	created := []metrics.Sample{{Name: "/sched/goroutines-created:goroutines"}}
	metrics.Read(created)
	return created[0].Value.Uint64()
}

// letStragglersRun is for goroutines that have not yet emitted, and may not even have begun. It
// waits until they have ended or are blocked, or for about a quarter of a second.
func (r *Run) letStragglersRun() {
	const mostStacks = 4 << 20
	stacks := make([]byte, 64<<10)
	for pause := 250 * time.Microsecond; pause < 250*time.Millisecond; pause *= 2 {
		runtime.Gosched()
		if r.Broken.Load() != nil {
			return
		}
		size := runtime.Stack(stacks, true)
		for size == len(stacks) && size < mostStacks {
			stacks = make([]byte, 8*size)
			size = runtime.Stack(stacks, true)
		}
		if !hasStraggler(string(stacks[:size])) {
			return
		}
		time.Sleep(pause)
	}
}

var unblocked = regexp.MustCompile(`^\[(runnable|running|preempted|copystack|GC assist)`)

// hasStraggler reports whether a goroutine could run that may descend from the first of the stacks.
// Of one whose creator has ended, that is taken to be so.
func hasStraggler(stacks string) bool {
	var first string
	var ready []string
	creators := map[string]string{}
	for stack := range strings.SplitSeq(stacks, "\n\n") {
		id, state, _ := strings.Cut(strings.TrimPrefix(stack, "goroutine "), " ")
		_, creator, _ := strings.Cut(stack, " in goroutine ")
		creators[id], _, _ = strings.Cut(creator, "\n")
		if first == "" {
			first = id
		} else if creator != "" && unblocked.MatchString(state[max(strings.IndexByte(state, '['), 0):]) {
			ready = append(ready, id)
		}
	}
	for _, id := range ready {
		_, creatorLives := creators[creators[id]]
		for id != "" && id != first {
			id = creators[id]
		}
		if id == first || !creatorLives {
			return true
		}
	}
	return false
}
