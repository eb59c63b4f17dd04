package plan

import (
	"testing"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/engine/survey"
	"github.com/howdah/howdah/runtime/internal/hadoop/counters"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
	"github.com/howdah/howdah/runtime/internal/schedule/local"
)

func TestReducersFollowTheInputUpToWholeWaves(t *testing.T) {
	capacity := eval.Capacity{Reduces: 3, ReduceBytes: 100}
	for bytes, want := range map[int64]int{
		0: 1, 100: 1, 101: 2, 201: 3, 301: 3, 3 * largestReduce: 3, 3*largestReduce + 1: 6, 1 << 62: setting.MaxReducers,
	} {
		if got := reducersFor(bytes, capacity); got != want {
			t.Errorf("%d bytes get %d reducers, want %d", bytes, got, want)
		}
	}
}

func TestAutoIsSuggestedOnlyWhereItWouldHelp(t *testing.T) {
	type run struct {
		step
		status      eval.Status
		bytes, keys int64
	}
	for name, c := range map[string]struct {
		change func(*run)
		want   int
	}{
		"one slow reducer": {func(*run) {}, 4},
		"a quick one":      {func(r *run) { r.status.ReduceTime-- }, 0},
		"slower maps":      {func(r *run) { r.status.MapTime = r.status.ReduceTime }, 0},
		"two reducers":     {func(r *run) { r.reducers = 2 }, 0},
		"a fixed number":   {func(r *run) { r.FixesReducers = true }, 0},
		"one key":          {func(r *run) { r.keys = 1 }, 0},
		"a small input":    {func(r *run) { r.bytes = 1000 }, 0},
	} {
		r := run{
			step:   step{Step: protocol.Step{Inputs: []protocol.Input{{}}}, plan: &Plan{Executor: &local.Executor{}}, conf: conf.New(), reducers: 1},
			status: eval.Status{MapTime: time.Second, ReduceTime: slowReduce, Counters: counters.Set{}}, bytes: 1 << 30, keys: 2,
		}
		c.change(&r)
		r.conf.Set(setting.LocalReduces.Key, "4")
		r.files = [][]survey.File{{{Splits: []jobsplit.Split{{Split: formats.Split{Length: r.bytes}}}}}}
		r.status.Counters.Add(protocol.TaskCounterGroup, "REDUCE_INPUT_GROUPS", r.keys)
		if r.judgeReducer(t.Context(), r.status); r.wantsReducers != c.want {
			t.Errorf("%s: the suggestion is %d, want %d", name, r.wantsReducers, c.want)
		}
	}
}

func TestStepsThatRanTogetherShareTheLimitOnBadRecords(t *testing.T) {
	s := step{plan: &Plan{skipped: 2}, conf: conf.New()}
	s.conf.Set(setting.MaxBadRecords.Key, "3")
	for skipped, allowed := range []bool{true, true, false} {
		status := eval.Status{Counters: counters.Set{protocol.TaskCounterGroup: {"MAP_SKIPPED_RECORDS": int64(skipped)}}}
		if err := s.checkSkipped(status); (err == nil) != allowed {
			t.Errorf("after %d more: %v", skipped, err)
		}
	}
}
