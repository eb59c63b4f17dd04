package plan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strconv"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/engine/scratch"
	"github.com/howdah/howdah/runtime/internal/engine/sidefile"
	"github.com/howdah/howdah/runtime/internal/engine/task"
)

// The sample is taken at many spots, spread evenly over the input's bytes, so that it is fair
// even if the input is sorted already.
const (
	leastSampleSpots    = 256
	spotsPerPartition   = 16
	leastSampleRecords  = 100_000
	recordsPerPartition = 400
)

// findSplitPoints maps a sample of the step's input, here in the submitter, and passes the
// partitions' boundaries on to the tasks.
func (s *step) findSplitPoints(ctx context.Context) (err error) {
	p, settings := s.plan, s.conf.Settings()
	dir, err := scratch.New(scratch.Root(settings), "sample")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dir.Remove()) }()
	workDir := filepath.Join(dir.Path(), "work")
	if err := sidefile.Place(ctx, p.FS, p.sideFiles, workDir); err != nil {
		return err
	}
	worker := task.NewWorker(p.Source, p.Log)
	defer worker.Close()
	plugin, err := worker.Plugin(ctx, workDir)
	if err != nil {
		return err
	}
	opened, err := task.OpenStep(plugin, settings)
	if err != nil {
		return explainCrash(ctx, plugin, err)
	}
	splits, err := s.sampleSplits(ctx, opened)
	if err != nil {
		return explainCrash(ctx, plugin, err)
	}
	points, err := task.SplitPoints(ctx, task.Attempt{Settings: settings, FS: p.FS, WorkDir: workDir, Worker: worker}, splits, s.reducers)
	if err != nil {
		return fmt.Errorf("sampling the input for a total order: %w", err)
	}
	s.conf.Set(setting.SplitPoints.Key, task.FormatSplitPoints(points))
	return nil
}

// sampleSplits cuts the input finely, picks evenly among the pieces, and limits each to its share
// of the sample's records.
func (s *step) sampleSplits(ctx context.Context, opened *task.Step) ([]jobsplit.Split, error) {
	files := s.sharedOut()
	var total int64
	for _, file := range files {
		total += jobsplit.Map{Splits: file.Splits}.Length()
	}
	spots := int64(max(leastSampleSpots, spotsPerPartition*s.reducers))
	perSpot := int64(max(leastSampleRecords, recordsPerPartition*s.reducers)) / spots
	spacing := max(1, total/spots)
	fine := maps.Clone(opened.Setup.Settings)
	fine[setting.MaxSplitSize.Key] = strconv.FormatInt(spacing, 10)
	delete(fine, setting.MinSplitSize.Key)

	var chosen []jobsplit.Split
	var passed int64
	for _, file := range files {
		pieces := file.Splits
		if s.plan.Sample > 0 {
			chosen = append(chosen, pieces...)
			continue
		}
		if file.Size > spacing {
			var err error
			file.Surveyor.Catalog = opened.Catalog
			if pieces, err = file.Split(ctx, fine); err != nil {
				return nil, err
			}
		}
		for _, piece := range pieces {
			// A piece stands for as many spots as fall within it.
			within := (passed+piece.Length)/spacing - passed/spacing
			passed += piece.Length
			if within > 0 {
				piece.Limit = max(1, perSpot*max(piece.Length, spacing)/spacing)
				chosen = append(chosen, piece)
			}
		}
	}
	return s.withPreloads(chosen), nil
}
