package plan

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
)

const (
	// largestReduce bounds the input that one reduce has to hold on its node's disk.
	largestReduce = 8 << 30
	// slowReduce is the least time in a lone reducer that is worth a word.
	slowReduce = 3 * time.Second
)

// stepsAtOnce asks the executor only if the steps are more than a chain.
func (p *Plan) stepsAtOnce(ctx context.Context) (int, error) {
	settings := p.last().conf.Settings()
	most, err := setting.StepsAtOnce.Get(settings)
	isChain := !slices.ContainsFunc(p.steps[1:], func(s *step) bool { return !slices.Contains(s.Needs(), s.number-1) })
	if err != nil || isChain || most == 1 {
		return 1, err
	}
	capacity, err := p.Executor.Capacity(ctx, settings)
	return min(int(most), capacity.Jobs), err
}

// reducersFor gives a reducer to each share of the input, as far as can run at once. Only a huge
// input gets more, in whole waves.
func reducersFor(bytes int64, capacity eval.Capacity) int {
	shares := func(size int64) int64 { return max(0, bytes-1)/size + 1 }
	wave := int64(capacity.Reduces)
	return int(min(shares(capacity.ReduceBytes), wave*shares(wave*largestReduce), setting.MaxReducers))
}

func (s *step) choosesReducers() bool { return s.plan.AutoReducers && !s.FixesReducers }

func (s *step) autoReducers(ctx context.Context) (int, error) {
	capacity, err := s.plan.Executor.Capacity(ctx, s.conf.Settings())
	if err != nil {
		return 0, err
	}
	var bytes int64
	for _, file := range s.sharedOut() {
		bytes += jobsplit.Map{Splits: file.Splits}.Length()
	}
	return reducersFor(bytes, capacity), nil
}

func (s *step) chooseReducers(ctx context.Context) (err error) {
	if s.choosesReducers() {
		s.reducers, err = s.autoReducers(ctx)
		s.conf.Set(setting.Reducers.Key, strconv.Itoa(s.reducers))
	}
	return err
}

// judgeReducer notes if the step was held up by one reducer, whose keys more could have shared.
func (s *step) judgeReducer(ctx context.Context, status eval.Status) {
	wasSlow := status.ReduceTime >= slowReduce && status.ReduceTime > status.MapTime
	if !wasSlow || s.reducers != 1 || s.FixesReducers || status.Counters[protocol.TaskCounterGroup]["REDUCE_INPUT_GROUPS"] < 2 {
		return
	}
	if reducers, err := s.autoReducers(ctx); err == nil && reducers > 1 { // Advice is not worth an error.
		s.wantsReducers = reducers
	}
}

// SuggestedReducers returns job.StepResult's field of that name for a step, counted from 0.
func (p *Plan) SuggestedReducers(number int) int { return p.steps[number].wantsReducers }
