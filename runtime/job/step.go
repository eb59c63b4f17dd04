package job

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/wire/boundary"
	"github.com/howdah/howdah/internal/wire/param"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/engine/catalog"
	"github.com/howdah/howdah/runtime/internal/engine/identity"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/engine/task"
	"github.com/howdah/howdah/runtime/internal/schedule/local"
)

// A step is one MapReduce job of a chain, with its configuration and its input.
type step struct {
	protocol.Step
	conf     *conf.Configuration
	reducers int
	// hasParts says that the main output's types are known, so that even an empty part has a file.
	hasParts bool
	// files holds each input's files. Those that an earlier step writes are added once it has run.
	files [][]inputFile
}

// configure layers a step's settings: the site's, the job's own, the spec's, and then those that
// the job cannot do without.
func (e *environment) configure(job protocol.Job, number int) (*step, error) {
	s := &step{Step: job.Steps[number], conf: e.site.Clone()}
	c, isLast := s.conf, number == len(job.Steps)-1
	for key, value := range s.Settings {
		c.SetLiteral(key, value)
	}
	e.spec.apply(c)
	for _, declared := range job.Params {
		if _, err := param.Value(declared, c.Settings()); err != nil {
			return nil, specError{err}
		}
	}
	reducers, err := c.Settings().Int(protocol.SettingReducers, 1, 0, protocol.MaxReducers)
	if err != nil {
		return nil, err
	}
	switch s.reducers = int(reducers); {
	case s.FixesReducers:
		if e.spec.Reducers != nil && *e.spec.Reducers != s.Reducers && len(job.Steps) == 1 {
			e.warn("the job fixes its number of reducers at %d, so -r has no effect", s.Reducers)
		}
		s.reducers = s.Reducers
	case !isLast:
		s.reducers = max(1, s.reducers)
	}
	if s.reducers == 0 && s.NeedsReducers {
		return nil, wrongUsage("a join needs at least one reducer")
	}
	c.Set(protocol.SettingReducers, strconv.Itoa(s.reducers))
	c.SetLiteral(task.SettingJob, job.Name)
	c.Set(task.SettingStep, strconv.Itoa(number))
	c.Set("howdah.job.identity", strconv.FormatBool(e.spec.Program.kind == identityProgram))

	const nameKey = "mapreduce.job.name"
	name := c.Settings().String(nameKey, cmp.Or(job.Name, e.spec.Program.name()))
	if len(job.Steps) > 1 {
		name = fmt.Sprintf("%s (step %d of %d)", name, number+1, len(job.Steps))
	}
	c.SetLiteral(nameKey, name)
	if !isLast {
		c.Set(protocol.SettingOutputFormat, catalog.SequenceFile)
		c.Set(protocol.SettingLazyOutput, "false") // So that checkParts can tell if a part is lost.
		c.Unset("mapreduce.output.basename")
		compress(c, "snappy")
	}
	if e.spec.Program.kind == inProcessProgram {
		// User code is promised one goroutine at a time in each process.
		c.Set("mapreduce.local.map.tasks.maximum", "1")
		c.Set("mapreduce.local.reduce.tasks.maximum", "1")
	}
	_, err = task.ReadOptions(c.Settings())
	return s, err
}

func (e *environment) surveyor(opened *task.Step, index int) surveyor {
	input := opened.Inputs[index]
	format := cmp.Or(input.Format, catalog.Auto)
	switch {
	case input.Step > 0:
		format = catalog.SequenceFile
	case input.Name == "":
		format = cmp.Or(e.spec.InputFormat, format)
	}
	in := formats.Input{FS: e.fs, Settings: opened.Setup.Settings, Wants: input.Wants}
	return surveyor{catalog: opened.Catalog, in: in, index: index, format: format}
}

// surveyPaths looks into the paths that the user gave for one input.
func (e *environment) surveyPaths(ctx context.Context, s surveyor, paths []string) (all []inputFile, err error) {
	for _, path := range paths {
		pattern, err := e.qualify(path)
		if err != nil {
			return nil, err
		}
		files, err := s.survey(ctx, pattern)
		if err == nil && e.spec.Sample > 0 {
			files, err = firstRecords(ctx, files, e.spec.Sample)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, files...)
	}
	e.warnOfEmptyContainers(all)
	return all, nil
}

// check surveys the step's own input, and finds every fault that can be found before a task runs.
func (e *environment) check(ctx context.Context, plugin *boundary.Plugin, s *step) error {
	opened, err := task.OpenStep(plugin, s.conf.Settings())
	if err != nil && e.spec.namesUnknownCodec() {
		return wrongUsage("--compress: %w", err)
	} else if err != nil {
		return err
	}
	s.files = make([][]inputFile, len(s.Inputs))
	for i, input := range s.Inputs {
		if input.Step > 0 {
			continue
		}
		if s.files[i], err = e.surveyPaths(ctx, e.surveyor(opened, i), e.spec.paths(input.Name)); err != nil {
			return err
		}
	}
	files := slices.Concat(s.files...)
	if e.spec.Program.kind == identityProgram {
		onlyLines := !slices.ContainsFunc(files, func(f inputFile) bool { return f.format != catalog.Text && f.Size > 0 })
		if err := identity.Configure(s.conf, opened.Setup, distinctSplits(files), onlyLines); err != nil {
			return err
		}
		opened.Setup.Settings = s.conf.Settings()
	}
	checked, err := plugin.Check(ctx, protocol.CheckRequest{Setup: opened.Setup, Splits: distinctSplits(files)})
	if err != nil {
		return err
	}
	for _, sink := range checked.Outputs {
		s.hasParts = s.hasParts || sink.Output == ""
		settings := opened.Setup.Settings
		writer, err := opened.Writers[sink.Output].Create(io.Discard, formats.Output{
			Settings: settings, Key: sink.Key, Value: sink.Value, Factory: catalog.Factory(settings),
		})
		if err == nil {
			err = writer.Close()
		}
		if err != nil {
			return fmt.Errorf("the output format cannot write %s and %s: %w", sink.Key, sink.Value, err)
		}
	}
	return nil
}

// combinedBlocks is how many blocks a local map with a combiner may read. The more it reads, the
// more it combines, and here tasks are neither retried nor moved to their data.
const combinedBlocks = 4

// planMaps turns the step's splits into tasks. Without reducers each split has its own, since it
// has its own part file.
func (s *step) planMaps(runner Runner) ([]jobsplit.Map, error) {
	settings := s.conf.Settings()
	workers, _, err := local.Workers(settings)
	if err != nil {
		return nil, err
	}
	if runner == YARN {
		workers = 8
	}
	least, err := settings.Int("howdah.pack.min.tasks", int64(workers), 1, 1<<30)
	if err != nil {
		return nil, err
	}
	var splits []jobsplit.Split
	var blockSize int64
	for _, file := range slices.Concat(s.files...) {
		splits, blockSize = append(splits, file.splits...), max(blockSize, file.BlockSize)
	}
	var packTo int64
	if runner != YARN && slices.ContainsFunc(s.Inputs, func(input protocol.Input) bool { return input.Combiner != "" }) {
		blockSize *= combinedBlocks
	}
	if s.reducers > 0 && len(splits) > 0 {
		if packTo, err = formats.SplitSize(settings, blockSize); err != nil {
			return nil, err
		}
	}
	return jobsplit.Plan(splits, packTo, int(least)), nil
}
