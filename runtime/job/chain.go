package job

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/howdah/howdah/internal/wire/boundary"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/engine/catalog"
	"github.com/howdah/howdah/runtime/internal/engine/scratch"
	"github.com/howdah/howdah/runtime/internal/engine/task"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
	"github.com/howdah/howdah/runtime/internal/schedule/local"
	"github.com/howdah/howdah/runtime/internal/schedule/runner"
	"github.com/howdah/howdah/runtime/internal/schedule/yarn"
	"github.com/howdah/howdah/runtime/internal/store/commit"
	"github.com/howdah/howdah/runtime/storage"
)

// killTimeout bounds the wait for a job that has been told to stop.
const killTimeout = 2 * time.Minute

// A chain takes a job's steps, which may be only one, through the runner one after another.
type chain struct {
	*environment
	place       Runner
	runner      runner.Runner
	steps       []*step
	sideFiles   []runner.SideFile
	destination *commit.Destination

	started  int
	running  runner.Running
	progress Progress
	// skipped counts the bad records of the steps that have ended.
	skipped int64
	// earlyBadRecords is the folder of those that reached the output before the last step succeeded.
	earlyBadRecords string
	// lost is set if a step may still be running, so that its folder must be left alone.
	lost bool
}

// prepare finds every fault that can be found before a task runs, and harms no output meanwhile.
func (c *chain) prepare(ctx context.Context) error {
	if c.place = Runner(c.settings.String(settingFramework, string(Local))); c.place != Local && c.place != YARN {
		return fmt.Errorf("setting %s is %q: want local or yarn", settingFramework, c.place)
	}
	if err := c.spec.checkValues(); err != nil {
		return err
	}
	output, err := c.qualify(c.spec.Output)
	if err == nil {
		err = c.open(ctx)
	}
	if err == nil && c.spec.IfOutputExists != Refuse {
		// The job may read the output that it replaces, so first undo a swap that a dead run left
		// half done. A new output is claimed last, as it could lie within an input.
		err = c.claim(ctx, output)
	}
	if err == nil {
		c.sideFiles, err = c.environment.sideFiles(ctx)
	}
	if err == nil {
		err = c.withPlugin(ctx, func(plugin *boundary.Plugin) error { return c.checkSteps(ctx, plugin) })
	}
	if err == nil && c.spec.ProfileDir != "" {
		err = os.MkdirAll(c.spec.ProfileDir, 0o777)
	}
	if err != nil {
		return err
	}
	c.runner = local.Runner{FS: c.fs, Source: c.source, Log: c.spec.Log}
	if c.place == YARN {
		c.runner = yarn.NewRunner(c.fs, c.spec.Program.forNodes)
	}
	for _, warning := range security.Warnings(c.settings) {
		c.warn("%s", warning)
	}
	if c.destination != nil {
		return nil
	}
	return c.claim(ctx, output)
}

func (c *chain) claim(ctx context.Context, output string) (err error) {
	if err := scratch.Sweep(local.ScratchRoot(c.settings)); err != nil {
		c.warn("cannot remove what an earlier run left: %v", err)
	}
	modes := map[IfExists]commit.Mode{Refuse: commit.Create, Overwrite: commit.Overwrite, ReplaceFolders: commit.ReplaceFolders}
	c.destination, err = commit.Prepare(ctx, c.fs, output, modes[c.spec.IfOutputExists])
	return err
}

func (c *chain) checkSteps(ctx context.Context, plugin *boundary.Plugin) error {
	job, err := c.spec.selectJob(plugin.Description)
	if err != nil {
		return err
	}
	if err := errors.Join(c.spec.checkAgainst(job), c.spec.checkDetach(job, c.place)); err != nil {
		return err
	}
	if _, err := catalog.Of(plugin, job).Output(c.spec.OutputFormat); err != nil && c.spec.OutputFormat != "" {
		return specError{err}
	}
	for number := range job.Steps {
		s, err := c.configure(job, number)
		if err == nil {
			err = c.check(ctx, plugin, s)
		}
		if err != nil {
			return err
		}
		c.steps = append(c.steps, s)
	}
	return nil
}

// outputOf returns the folder in which a step, counted from 1, commits.
func (c *chain) outputOf(step int) string {
	if step == len(c.steps) {
		return c.destination.Dir()
	}
	return c.destination.StepDir(step)
}

func (c *chain) startStep(ctx context.Context) error {
	s := c.steps[c.started]
	if err := c.surveyEarlierSteps(ctx, s); err != nil {
		return err
	}
	if s.TotalOrder && s.reducers > 1 {
		if err := c.findSplitPoints(ctx, s, c.sideFiles); err != nil {
			return err
		}
	}
	maps, err := s.planMaps(c.place)
	if err != nil {
		return err
	}
	s.conf.Set(task.SettingSkippedEarlier, strconv.FormatInt(c.skipped, 10))
	s.conf.Set(task.SettingRanks, task.FormatRanks(maps))
	s.conf.SetLiteral(task.SettingOutputDir, c.outputOf(c.started+1))
	if c.running, err = c.runner.Submit(ctx, runner.Submission{Conf: s.conf, Maps: maps, Files: c.sideFiles}); err != nil {
		return err
	}
	c.started++
	c.progress = Progress{ID: c.running.ID(), Step: c.started, Steps: len(c.steps), Maps: len(maps), Reduces: s.reducers}
	return nil
}

func (c *chain) surveyEarlierSteps(ctx context.Context, s *step) error {
	for i, input := range s.Inputs {
		if input.Step == 0 {
			continue
		}
		err := c.withPlugin(ctx, func(plugin *boundary.Plugin) error {
			opened, err := task.OpenStep(plugin, s.conf.Settings())
			if err == nil {
				s.files[i], err = c.surveyor(opened, i).survey(ctx, c.outputOf(input.Step))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// awaitStep returns once the step has stopped, which it is made to if ctx ends or it is lost sight of.
func (c *chain) awaitStep(ctx context.Context) (runner.Status, error) {
	report := func(status runner.Status) {
		c.progress.Map, c.progress.Reduce, c.progress.TrackingURL = status.MapProgress, status.ReduceProgress, status.TrackingURL
		if c.spec.Progress != nil {
			c.spec.Progress(c.progress)
		}
	}
	report(runner.Status{})
	status, err := c.running.Wait(ctx, report)
	if err != nil {
		stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), killTimeout)
		defer cancel()
		if killErr := c.running.Kill(stopping); killErr != nil {
			c.lost = true
			return status, fmt.Errorf("%v; %s may still be running, as it could not be killed: %v", err, c.running.ID(), killErr) //nolint:errorlint // It is neither.
		}
		// It may have succeeded before the kill reached it.
		if last, lastErr := c.running.Wait(stopping, func(runner.Status) {}); lastErr == nil && last.State == runner.StateSucceeded {
			status, err = last, nil
		}
	}
	if err != nil || status.State != runner.StateSucceeded {
		return status, err
	}
	report(status)
	err = c.steps[c.started-1].checkParts(context.WithoutCancel(ctx), c.fs, c.outputOf(c.started), c.progress.Maps)
	if err != nil {
		return status, fmt.Errorf("%s: %w", c.running.ID(), err)
	}
	c.skipped += status.Counters[protocol.TaskCounterGroup]["MAP_SKIPPED_RECORDS"]
	return status, c.gatherExtras(context.WithoutCancel(ctx))
}

// gatherExtras takes the profiles out of the step's output, and moves the bad records of a step
// whose output will not last to that of the last step.
func (c *chain) gatherExtras(ctx context.Context) error {
	output := c.outputOf(c.started)
	if c.spec.ProfileDir != "" {
		dir := storage.Join(output, task.ProfileDir)
		err := c.eachFile(ctx, dir, func(path string) error {
			return local.Download(ctx, c.fs, path, filepath.Join(c.spec.ProfileDir, storage.Base(path)))
		})
		if err := errors.Join(err, c.fs.RemoveAll(ctx, dir)); err != nil {
			c.warn("cannot gather the profiles: %v", err)
		}
	}
	if c.started == len(c.steps) {
		c.earlyBadRecords = ""
		return nil
	}
	kept := storage.Join(c.destination.Dir(), commit.BadRecordsDir)
	return c.eachFile(ctx, storage.Join(output, commit.BadRecordsDir), func(path string) error {
		c.earlyBadRecords = kept
		if err := c.fs.MkdirAll(ctx, kept); err != nil {
			return err
		}
		return c.fs.Rename(ctx, path, storage.Join(kept, storage.Base(path)))
	})
}

func (c *chain) eachFile(ctx context.Context, dir string, visit func(path string) error) error {
	files, err := c.fs.List(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for i := 0; i < len(files) && err == nil; i++ {
		err = visit(files[i].Path)
	}
	return err
}

func (c *chain) publish(ctx context.Context) error { return c.destination.Publish(ctx) }

// discard removes all that the run made, unless it has been published.
func (c *chain) discard(ctx context.Context) (err error) {
	if c.destination == nil || c.lost {
		return nil
	}
	if c.earlyBadRecords != "" {
		err = c.fs.RemoveAll(context.WithoutCancel(ctx), c.earlyBadRecords)
	}
	return errors.Join(err, c.destination.Discard(ctx))
}
