package plan

import (
	"context"
	"strconv"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/wire/boundary"
	"github.com/howdah/howdah/runtime/internal/engine/task"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
)

// Needs implements [eval.Stage].
func (s *step) Needs() (steps []int) {
	for _, input := range s.Inputs {
		if input.Step > 0 {
			steps = append(steps, input.Step-1)
		}
	}
	return steps
}

// output returns the folder in which the step commits.
func (s *step) output() string {
	if s.isLast {
		return s.plan.destination.Dir()
	}
	return s.dir
}

// Plan implements [eval.Stage].
func (s *step) Plan(ctx context.Context, executor eval.Executor) (eval.Submission, error) {
	err := s.surveyEarlierSteps(ctx)
	if err == nil {
		err = s.chooseReducers(ctx)
	}
	if err == nil && s.TotalOrder && s.reducers > 1 {
		err = s.findSplitPoints(ctx)
	}
	if err == nil {
		err = s.placeOutput(ctx)
	}
	if err != nil {
		return eval.Submission{}, err
	}
	maps, err := s.planMaps(ctx, executor)
	s.maps = len(maps)
	s.conf.Set(setting.SkippedEarlier.Key, strconv.FormatInt(s.plan.skipped, 10))
	s.conf.Set(setting.MapRanks.Key, task.FormatRanks(maps))
	s.conf.SetLiteral(setting.OutputDir.Key, s.output())
	submission := eval.Submission{Conf: s.conf, Maps: maps, Reduces: s.reducers, Files: s.plan.sideFiles, IsEarlier: !s.isLast}
	if s.isLast {
		submission.Ticket = s.plan.destination.Ticket()
	}
	return submission, err
}

func (s *step) surveyEarlierSteps(ctx context.Context) error {
	if len(s.Needs()) == 0 {
		return nil
	}
	return s.plan.WithPlugin(ctx, func(plugin *boundary.Plugin) error {
		opened, err := task.OpenStep(plugin, s.conf.Settings())
		for i, input := range s.Inputs {
			if err == nil && input.Step > 0 {
				s.files[i], err = s.plan.steps[input.Step-1].surveyOutput(ctx, s.surveyor(opened, i))
			}
		}
		return err
	})
}
