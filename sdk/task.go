package sdk

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/sdk/internal/engine"
)

// A Task takes the keys and values that a mapper or reducer emits. Any goroutine may use it until
// that function returns, or until Cleanup does. Records that goroutines emit at once are all
// delivered, in no fixed order: [Mapped.Concurrent] keeps the order.
type Task[K, V any] struct {
	*Context
	emit   func(K, V)
	emitTo func(string, K, V)
}

// Emit outputs one record. If that fails, the task fails.
func (t *Task[K, V]) Emit(key K, value V) { t.emit(key, value) }

// EmitTo outputs one record to a folder below the output folder, such as "day=2026-01-01". Each
// task writes one file in each folder that it uses, however its records interleave. It serves
// reducers, and the mappers of a job without any. Build folders from data with [Folder].
func (t *Task[K, V]) EmitTo(folder string, key K, value V) { t.emitTo(folder, key, value) }

// A Combiner takes the values that a combiner emits. They keep the key that they were given with.
type Combiner[V any] struct {
	*Context
	emit func(V)
}

// Emit outputs one value.
func (c *Combiner[V]) Emit(value V) { c.emit(value) }

// A Scope is a [Task], a [Combiner] or their [Context].
type Scope interface{ context() *Context }

// A Context gives user code the job's settings, counters and files. Any goroutine may use it.
type Context struct {
	run *engine.Run
	// attached holds the value of each declared Param and the sink of each declared Output.
	attached map[Attachment]any
	// lookups holds the Index of each Lookup, by the number of the input that fills it.
	lookups map[int]any
	// lookupBytes is about how much memory they take together.
	lookupBytes int64
}

func (c *Context) context() *Context { return c }

// Settings returns the job's configuration.
func (c *Context) Settings() formats.Settings { return c.run.Request.Setup.Settings }

// InputFile returns the path of the file being mapped. In a reducer it is empty.
func (c *Context) InputFile() string { return c.run.Split.Path }

// Partition returns the task's number, which is the one in its part file's name.
func (c *Context) Partition() int { return c.run.Request.Partition }

// Attempt returns Hadoop's ID for this attempt at the task.
func (c *Context) Attempt() string { return c.run.Request.Attempt }

// SetStatus sets the text that Hadoop's web pages show for the task.
func (c *Context) SetStatus(status string) { c.run.SetStatus(status) }

// Progress says that the task is alive. A task that neither reads, emits, counts nor calls this
// for mapreduce.task.timeout is stopped.
func (c *Context) Progress() { c.run.Progress() }

// SideFile returns the local path of a file given with --file, or of the folder that an archive
// given with --archive was unpacked into. If there is none of that name, the task ends.
func (c *Context) SideFile(name string) string {
	path := filepath.Join(c.run.Request.WorkDir, name)
	if _, err := os.Stat(path); err != nil || !filepath.IsLocal(name) {
		c.run.Break(fmt.Errorf("the job needs the side file %q; pass it with --file PATH#%s", name, name))
	}
	return path
}

// Counter returns the counter of that group and name. Keep it, rather than ask for each record.
func (c *Context) Counter(group, name string) *Counter {
	return &Counter{run: c.run, total: c.run.Counter(group, name)}
}

// A Counter is summed over all of a job's successful tasks.
type Counter struct {
	run   *engine.Run
	total *int64
}

// Add increases the counter by n.
func (c *Counter) Add(n int64) { c.run.Increment(c.total, n) }

// Values are those of one key. They stream from disk, so they can be read only once, and only
// until the reducer returns, by one goroutine at a time.
//
// This is a concrete type and not an iter.Seq so that the compiler can inline a loop over it.
// Through a function value, the loop's body and variables would be allocated for every key.
type Values[V any] struct {
	// next holds the function that gives the values, and then the one to call once they have expired.
	next    *[2]func() (V, bool)
	expired uint8
	done    bool
}

// Next returns the next value, or false if none is left.
func (v *Values[V]) Next() (V, bool) { return v.next[v.expired&1]() }

// All returns an iterator over the values that are left.
func (v *Values[V]) All() iter.Seq[V] {
	return func(yield func(V) bool) {
		if v.done {
			refuseSecondPass()
		}
		for {
			value, ok := v.next[v.expired&1]()
			if !ok {
				v.done = true
				return
			}
			if !yield(value) {
				return
			}
		}
	}
}

// A lender gives each key a [Values] of its own, so that one that is kept can be told from the
// next key's. It makes them many at a time, and stores no pointer for each, which the collector would have to hear of.
type lender[V any] struct {
	fresh, made []Values[V]
	current     int
}

func newLender[V any](c *Context, next func() (V, bool)) *lender[V] {
	expired := func() (none V, ok bool) {
		c.run.Break(errors.New("a key's values were read after the call that was given them had returned; keep them with slices.Collect"))
		return none, false
	}
	return &lender[V]{fresh: slices.Repeat([]Values[V]{{next: &[2]func() (V, bool){next, expired}}}, 256)}
}

// lend must be followed by expire.
func (l *lender[V]) lend() *Values[V] {
	if l.current == len(l.made) {
		l.made, l.current = slices.Clone(l.fresh), 0
	}
	return &l.made[l.current]
}

func (l *lender[V]) expire() {
	l.made[l.current].expired, l.made[l.current].done = 1, false
	l.current++
}

func refuseSecondPass() {
	engine.Abort(errors.New("a key's values can be read only once; keep them with slices.Collect to read them again"))
}
