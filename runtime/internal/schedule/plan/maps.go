package plan

import (
	"context"
	"errors"
	"slices"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
)

// planMaps turns the step's splits into tasks. Without reducers each split has its own, since it
// has its own part file.
func (s *step) planMaps(ctx context.Context, executor eval.Executor) ([]jobsplit.Map, error) {
	var splits []jobsplit.Split
	var blockSize int64
	for _, file := range s.sharedOut() {
		splits, blockSize = append(splits, file.Splits...), max(blockSize, file.BlockSize)
	}
	packing, err := s.packing(ctx, executor, blockSize, jobsplit.Map{Splits: splits}.Length())
	if err != nil {
		return nil, err
	}
	maps := jobsplit.Plan(splits, packing)
	for i := range maps {
		maps[i].Splits = s.withPreloads(s.joinSplits(maps[i].Splits))
	}
	return maps, nil
}

// packing says how much of an input of that length each map should read.
func (s *step) packing(ctx context.Context, executor eval.Executor, blockSize, length int64) (jobsplit.Packing, error) {
	settings := s.conf.Settings()
	sizing, err := executor.Sizing(settings)
	if err != nil {
		return jobsplit.Packing{}, err
	}
	least, err := setting.MinMapTasks.Or(int64(sizing.Workers)).Get(settings)
	packing := jobsplit.Packing{Workers: int(least)}
	if err != nil || s.reducers == 0 {
		return packing, err
	}
	combines, size := slices.ContainsFunc(s.Inputs, func(input protocol.Input) bool { return input.Combiner != "" }), blockSize
	if combines {
		size *= sizing.CombinedBlocks
	}
	if size > 0 {
		size = max(size, s.preloadedBytes()*sharePerPreload*sizing.CombinedBlocks)
	}
	packing.Bytes, err = formats.SplitSize(settings, size)
	near, nearErr := formats.SplitSize(settings, blockSize*sizing.NearBlocks)
	if err != nil || !combines || blockSize*sizing.NearBlocks == 0 || near <= packing.Bytes || length/least <= packing.Bytes {
		return packing, errors.Join(err, nearErr)
	}
	capacity, err := executor.Capacity(ctx, settings)
	if setting.MinMapTasks.IsSet(settings) {
		capacity.Maps = max(capacity.Maps, packing.Workers)
	}
	if err == nil && length/int64(capacity.Maps) > packing.Bytes {
		packing.NearBytes, packing.Workers = near, capacity.Maps
	}
	return packing, err
}
