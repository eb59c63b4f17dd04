package job

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/engine/scratch"
	"github.com/howdah/howdah/runtime/internal/engine/task"
	"github.com/howdah/howdah/runtime/internal/schedule/local"
	"github.com/howdah/howdah/runtime/internal/schedule/runner"
)

// The sample is taken at many places, spread evenly over the input's bytes, so that it is fair
// even if the input is sorted already.
const (
	leastSamplePlaces   = 256
	placesPerPartition  = 16
	leastSampleRecords  = 100_000
	recordsPerPartition = 400
)

// findSplitPoints maps a sample of the step's input, here in the submitter, and passes the
// partitions' boundaries on to the tasks.
func (e *environment) findSplitPoints(ctx context.Context, s *step, sideFiles []runner.SideFile) (err error) {
	settings := s.conf.Settings()
	dir, err := scratch.New(local.ScratchRoot(settings), "sample")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dir.Remove()) }()
	workDir := filepath.Join(dir.Path(), "work")
	if err := local.PlaceSideFiles(ctx, e.fs, sideFiles, workDir); err != nil {
		return err
	}
	worker := task.NewWorker(e.source, e.spec.Log)
	defer worker.Close()
	plugin, err := worker.Plugin(ctx, workDir)
	if err != nil {
		return err
	}
	opened, err := task.OpenStep(plugin, settings)
	if err != nil {
		return explainCrash(ctx, plugin, err)
	}
	splits, err := e.sampleSplits(ctx, s, opened)
	if err != nil {
		return explainCrash(ctx, plugin, err)
	}
	points, err := task.SplitPoints(ctx, task.Attempt{Settings: settings, FS: e.fs, WorkDir: workDir, Worker: worker}, splits, s.reducers)
	if err != nil {
		return fmt.Errorf("sampling the input for a total order: %w", err)
	}
	s.conf.Set(task.SettingSplitPoints, task.FormatSplitPoints(points))
	return nil
}

// sampleSplits cuts the input finely, picks evenly among the pieces, and limits each to its share
// of the sample's records.
func (e *environment) sampleSplits(ctx context.Context, s *step, opened *task.Step) ([]jobsplit.Split, error) {
	files := slices.Concat(s.files...)
	var total int64
	for _, file := range files {
		total += jobsplit.Map{Splits: file.splits}.Length()
	}
	places := int64(max(leastSamplePlaces, placesPerPartition*s.reducers))
	perPlace := int64(max(leastSampleRecords, recordsPerPartition*s.reducers)) / places
	spacing := max(1, total/places)
	fine := maps.Clone(opened.Setup.Settings)
	fine["mapreduce.input.fileinputformat.split.maxsize"] = strconv.FormatInt(spacing, 10)
	delete(fine, "mapreduce.input.fileinputformat.split.minsize")

	var chosen []jobsplit.Split
	var passed int64
	for _, file := range files {
		pieces := file.splits
		if e.spec.Sample > 0 {
			chosen = append(chosen, pieces...)
			continue
		}
		if file.Size > spacing {
			var err error
			file.surveyor.catalog = opened.Catalog
			if pieces, err = file.split(ctx, fine); err != nil {
				return nil, err
			}
		}
		for _, piece := range pieces {
			// A piece stands for as many places as fall within it.
			within := (passed+piece.Length)/spacing - passed/spacing
			if passed += piece.Length; within > 0 {
				piece.Limit = max(1, perPlace*max(piece.Length, spacing)/spacing)
				chosen = append(chosen, piece)
			}
		}
	}
	return chosen, nil
}
