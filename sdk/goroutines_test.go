package sdk_test

import (
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/howdah/howdah/sdk"
	"github.com/howdah/howdah/sdk/jobtest"
)

// inParallel calls work on the caller's goroutine and on three more, all at once.
func inParallel(work func()) {
	var all sync.WaitGroup
	for range 3 {
		all.Go(work)
	}
	work()
	all.Wait()
}

func sum(task *sdk.Task[string, int64], key string, values *sdk.Values[int64]) error {
	var total int64
	for n := range values.All() {
		total += n
	}
	task.Emit(key, total)
	return nil
}

func numbers(n int) (lines []string) {
	for i := range n {
		lines = append(lines, strconv.Itoa(i))
	}
	return lines
}

func TestGoroutinesLoseNothing(t *testing.T) {
	const each = 10_000
	extra := sdk.NewOutput[string, int64]("extra")
	mapped := sdk.Map(func(task *sdk.Task[string, int64], _ sdk.Ignored, line string) error {
		inParallel(func() {
			for i := range each {
				task.Emit(line[i%2:][:1], 1)
				task.Counter("test", "emits").Add(1)
				if i%100 == 0 {
					extra.EmitTo(task, strconv.Itoa(i%3), "x", 1)
					extra.Emit(task, "x", 1)
					task.SetStatus(line)
				}
			}
		})
		return nil
	})
	fanOut := func(out *sdk.Combiner[int64], _ string, values *sdk.Values[int64]) error {
		var next sync.Mutex
		inParallel(func() {
			for {
				next.Lock()
				n, ok := values.Next()
				next.Unlock()
				if !ok {
					return
				}
				out.Emit(n)
			}
		})
		return nil
	}
	for name, m := range map[string]*sdk.Mapped[string, int64]{"plain": mapped, "merge": mapped.Merge(add), "combine": mapped.Combine(fanOut)} {
		for _, skip := range []int{0, 1} {
			t.Run(fmt.Sprint(name, skip), func(t *testing.T) {
				result := jobtest.Run(t, sdk.Reduce(m, sum).Uses(extra), jobtest.Lines("ab and some padding", "ab"), jobtest.SkipBadRecords(skip))
				equal(t, result.Output, []count{{Key: "a", Value: 4 * each}, {Key: "b", Value: 4 * each}})
				equal(t, result.Counters["test"]["emits"], 8*each)
				equal(t, taskCounter(result.Counters, "MAP_OUTPUT_RECORDS"), 8*each)
			})
		}
	}
}

func taskCounter(counters map[string]map[string]int64, name string) int64 {
	return counters["org.apache.hadoop.mapreduce.TaskCounter"][name]
}

func TestAHeartbeatMayOutliveItsTask(t *testing.T) {
	var (
		heart sync.WaitGroup
		once  sync.Once
		stop  atomic.Bool
	)
	job := sdk.Reduce(sdk.Map(func(task *sdk.Task[string, int64], _ sdk.Ignored, _ string) error {
		once.Do(func() {
			heart.Go(func() {
				for !stop.Load() {
					task.Progress()
					task.Counter("test", "beats").Add(1)
					runtime.Gosched()
				}
			})
		})
		task.Emit("a", 1)
		return nil
	}), sum)
	equal(t, jobtest.Run(t, job, jobtest.Lines(numbers(100_000)...)).Output, []count{{Key: "a", Value: 100_000}})
	stop.Store(true)
	heart.Wait()
}

func TestAnEmitThatIsLateOrFailsFailsTheJob(t *testing.T) {
	var kept *sdk.Task[string, int64]
	keep := sdk.Map(func(task *sdk.Task[string, int64], _ sdk.Ignored, _ string) error {
		kept = task
		task.Emit("a", 1)
		return nil
	})
	late := func(*sdk.Task[string, int64], string, *sdk.Values[int64]) error {
		inParallel(func() { kept.Emit("late", 1) })
		return nil
	}
	for _, m := range []*sdk.Mapped[string, int64]{keep, keep.Merge(add)} {
		wantError(t, failure(sdk.Reduce(m, late), jobtest.Lines("a")), "emitted after its task had ended", "Mapped.Concurrent")
	}
	tooLarge := calling(func(task *sdk.Task[string, int64]) {
		var other sync.WaitGroup
		other.Go(func() { task.Emit(strings.Repeat("x", 2000), 1) })
		other.Wait()
	})
	wantError(t, failure(tooLarge, jobtest.Lines("a"), jobtest.Setting("howdah.record.max.bytes", "1000")), "is over the limit", "goroutines_test.go")
}

func TestAnEmitThatNobodyWaitsForIsDeliveredOrFailsTheJob(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // So that the task gets to its end first.
	hasty := func(task *sdk.Task[string, int64], _ sdk.Ignored, line string) error {
		go func() {
			for range 3 {
				runtime.Gosched()
			}
			task.Emit(line, 1)
		}()
		return nil
	}
	for _, m := range []*sdk.Mapped[string, int64]{sdk.Map(hasty), sdk.Map(hasty).Concurrent(2)} {
		for range 10 {
			if result, err := jobtest.Try(sdk.MapOnly(m), jobtest.Lines("a")); err != nil {
				wantError(t, err, "emitted after its task had ended")
			} else {
				equal(t, result.Output, []count{{Key: "a", Value: 1}})
			}
		}
	}
}

func TestConcurrentKeepsInputOrder(t *testing.T) {
	const width = 4
	var running, most atomic.Int32
	var returned [10 * width]chan struct{}
	for i := range returned {
		returned[i] = make(chan struct{})
	}
	// The calls of each four return in reverse, which they can do only if all four run at once.
	job := sdk.Reduce(sdk.Map(func(task *sdk.Task[string, int64], _ sdk.Ignored, line string) error {
		n, err := strconv.Atoi(line)
		if now := running.Add(1); now > width {
			most.Store(now)
		}
		if n%width != width-1 {
			<-returned[n+1]
		}
		task.Emit("all", int64(n))
		running.Add(-1)
		close(returned[n])
		return err
	}).Concurrent(width), gather)
	prints(t, jobtest.Run(t, job, jobtest.Lines(numbers(len(returned))...)).Output[0].Value, fmt.Sprint(numbers(len(returned))))
	equal(t, most.Load(), 0)
}

func TestConcurrentBlamesAndSkipsTheRightRecords(t *testing.T) {
	mapped := sdk.Map(func(task *sdk.Task[string, int64], _ sdk.Ignored, line string) error {
		task.Emit("calls", 1)
		task.Counter("test", "calls").Add(1)
		switch line {
		case "17":
			return errors.New("no answer")
		case "18":
			panic("a bug")
		case "19":
			runtime.Goexit()
		}
		return nil
	})
	job, lines := sdk.Collect(mapped.Concurrent(8).Merge(add)), jobtest.Lines(numbers(100)...)
	wantError(t, failure(job, lines), "no answer", `record: "17"`)
	wantError(t, failure(job, jobtest.Lines("1", "18", "2")), "panic: a bug", `record: "18"`, "goroutines_test.go")
	result := jobtest.Run(t, job, lines, jobtest.SkipBadRecords(3))
	equal(t, result.Output, []count{{Key: "calls", Value: 97}})
	equal(t, result.Counters["test"]["calls"], 97)
	equal(t, len(result.BadRecords), 3)
	wantError(t, failure(sdk.Collect(mapped.Concurrent(0)), lines), "want 1 to")
}

type fanningOut struct{}

func (fanningOut) Map(task *sdk.Task[string, int64], _ sdk.Ignored, line string) error {
	inParallel(func() { task.Emit("a", 1) })
	_, err := strconv.Atoi(line)
	return err
}

func (fanningOut) Cleanup(*sdk.Task[string, int64]) error { return nil }

func TestSkippingRefusesEmitsOfUnknownRecords(t *testing.T) {
	lines, skip := jobtest.Lines("1", "x"), jobtest.SkipBadRecords(9)
	equal(t, jobtest.Run(t, sdk.Reduce(sdk.Map(fanningOut{}.Map), sum), lines, skip).Output, []count{{Key: "a", Value: 4}})
	wantError(t, failure(sdk.Collect(sdk.Map(fanningOut{}.Map).Concurrent(2)), lines, skip), "cannot tell for which record")
	wantError(t, failure(sdk.Collect(sdk.MapWith(func() fanningOut { return fanningOut{} })), lines, skip), "cannot tell for which record")
}

func TestAFailedGoroutineEndsAGuardedTaskAtOnce(t *testing.T) {
	var calls atomic.Int32
	job := sdk.Collect(sdk.Map(func(task *sdk.Task[string, int64], key sdk.Ignored, line string) error {
		calls.Add(1)
		return fanningOut{}.Map(task, key, line)
	}).Concurrent(2))
	wantError(t, failure(job, jobtest.Lines(numbers(1000)...), jobtest.SkipBadRecords(1)), "cannot tell for which record")
	if calls.Load() > 20 {
		t.Errorf("the mapper was called %d times", calls.Load())
	}
}

func TestKeptValuesAreRefused(t *testing.T) {
	words := sdk.Map(tokenize)
	// Each job reads the first key's values when it is on the last, over a thousand keys later.
	var kept *sdk.Values[int64]
	keep := func(key string, values *sdk.Values[int64]) error { //nolint:unparam // It ends functions that must return an error.
		if kept == nil {
			kept = values
		} else if key == "999" {
			for range kept.All() {
				t.Error("kept values gave one")
			}
		}
		return nil
	}
	combiner := func(out *sdk.Combiner[int64], key string, values *sdk.Values[int64]) error {
		out.Emit(1)
		return keep(key, values)
	}
	for name, job := range map[string]*sdk.Job[string, int64]{
		"reducer": sdk.Reduce(words, func(_ *sdk.Task[string, int64], key string, values *sdk.Values[int64]) error {
			return keep(key, values)
		}),
		"join":    sdk.Join(words, words, func(_ *sdk.Task[string, int64], key string, _, b *sdk.Values[int64]) error { return keep(key, b) }),
		"join3":   sdk.Join3(words, words, words, func(_ *sdk.Task[string, int64], key string, _, _, c *sdk.Values[int64]) error { return keep(key, c) }),
		"combine": sdk.Reduce(words.SortKeys(sdk.Ascending(itself[string])).Combine(combiner), sum),
		"collect": sdk.Collect(words.Combine(combiner)).Set("howdah.combine.max.records", "0"),
	} {
		t.Run(name, func(t *testing.T) {
			kept = nil
			wantError(t, failure(job, jobtest.Lines(numbers(1200)...)), "values were read after the call", "slices.Collect")
		})
	}
}
