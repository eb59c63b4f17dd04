package task

import (
	"bytes"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
)

const (
	// sampleMemory bounds the groups that are kept, however much the mappers emit.
	sampleMemory = 128 << 20
	// longestSampledGroup bounds each of them, and so the split points in the job's settings.
	longestSampledGroup = 16 << 10
)

// SplitPoints maps the splits, and returns the points that cut what comes out into even ranges.
// Of the attempt it needs only the settings, file system, working folder and worker.
func SplitPoints(ctx context.Context, attempt Attempt, splits []jobsplit.Split, partitions int) ([][]byte, error) {
	attempt.ID.Task.IsMap = true
	h, err := newHost(attempt)
	if err != nil {
		return nil, err
	}
	h.splits, h.outputDir = splits, ""
	if _, err := h.dropDamaged(ctx); err != nil {
		return nil, err
	}
	var kept *sample
	_, err = h.mapSplits(ctx, func(x *exchange) error {
		kept = &sample{oneIn: 1, random: rand.New(rand.NewPCG(1, 1))}
		x.request.Sampling, x.request.Profile, x.request.Setup.Reducers = true, false, 1
		x.partitions, x.collect = 1, kept.add
		return nil
	})
	if err != nil {
		return nil, err
	}
	return cutEvenly(kept.groups, partitions), nil
}

// A sample keeps each group with the same chance, which it halves whenever it is full. Its seed is
// fixed, so that a job's partitions are the same on every run.
type sample struct {
	groups      [][]byte
	size, oneIn int
	random      *rand.Rand
}

func (s *sample) add(_ int, _, group []byte) error {
	const overhead = 32
	if s.random.IntN(s.oneIn) != 0 {
		return nil
	}
	group = bytes.Clone(group[:min(len(group), longestSampledGroup)])
	s.groups = append(s.groups, group)
	s.size += len(group) + overhead
	if s.size > sampleMemory {
		s.groups = slices.DeleteFunc(s.groups, func([]byte) bool { return s.random.IntN(2) == 0 })
		s.size, s.oneIn = s.size/2, 2*s.oneIn
	}
	return nil
}

// cutEvenly returns at most partitions-1 rising points. A group so common that it overfills one
// range leaves the rest to be shared evenly among those that follow.
func cutEvenly(groups [][]byte, partitions int) (points [][]byte) {
	slices.SortFunc(groups, bytes.Compare)
	for ; partitions > 1 && len(groups) > 0; partitions-- {
		ideal := len(groups) / partitions
		first, _ := slices.BinarySearchFunc(groups, groups[ideal], bytes.Compare)
		after := ideal + 1
		for after < len(groups) && bytes.Equal(groups[after], groups[ideal]) {
			after++
		}
		cut := first
		if first == 0 || after-ideal < ideal-first && after < len(groups) {
			cut = after
		}
		if cut == len(groups) {
			break
		}
		points, groups = append(points, groups[cut]), groups[cut:]
	}
	return points
}
