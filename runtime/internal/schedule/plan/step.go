package plan

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/formats/codec"
	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/internal/wire/boundary"
	"github.com/howdah/howdah/internal/wire/param"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/engine/catalog"
	"github.com/howdah/howdah/runtime/internal/engine/identity"
	"github.com/howdah/howdah/runtime/internal/engine/streaming"
	"github.com/howdah/howdah/runtime/internal/engine/survey"
	"github.com/howdah/howdah/runtime/internal/engine/task"
	"github.com/howdah/howdah/runtime/internal/table"
)

// A step is one MapReduce job of a plan, with its configuration and its input.
type step struct {
	protocol.Step
	plan *Plan
	// number counts from 0, whereas an input's Step counts from 1.
	number         int
	isLast         bool
	conf           *conf.Configuration
	maps, reducers int
	// hasParts says that the main output's types are known, so that even an empty part has a file.
	hasParts bool
	// emptyPart is the content of such a file, if the output is a table.
	emptyPart *bytes.Buffer
	// files holds each input's files. Those that an earlier step writes are added once it has run.
	files [][]survey.File

	// dir is the folder of a step before the last, once it is planned or reused.
	dir string
	// origin is what such a step is made from, and record what it left, once it has finished.
	origin origin
	record *record
	reused bool
	// wantsReducers is what -r auto would choose, if the step's one reducer was its slow part.
	wantsReducers int
}

// configure adds the settings that the job cannot do without.
func (s *step) configure(ctx context.Context, job protocol.Job) error {
	p, c := s.plan, s.conf
	if !s.isLast {
		s.makeIntermediate(job.Steps[len(job.Steps)-1])
	}
	for _, declared := range job.Params {
		if _, err := param.Value(declared, c.Settings()); err != nil {
			return WrongUsage("%w", err)
		}
	}
	reducers, err := setting.Reducers.Get(c.Settings())
	if err != nil {
		return err
	}
	s.reducers = int(reducers)
	switch {
	case s.FixesReducers:
		if (p.AutoReducers || p.Reducers != nil && *p.Reducers != s.Reducers) && len(job.Steps) == 1 {
			warn.Printf(ctx, "the job fixes its number of reducers at %d, so -r has no effect", s.Reducers)
		}
		s.reducers = s.Reducers
	case p.AutoReducers:
		s.reducers = 1 // Until the size of its input is known.
	case !s.isLast:
		s.reducers = max(1, s.reducers)
	}
	if s.reducers == 0 && s.NeedsReducers {
		return WrongUsage("a join needs at least one reducer")
	}
	c.Set(setting.Reducers.Key, strconv.Itoa(s.reducers))
	c.SetLiteral(setting.PluginJob.Key, job.Name)
	c.Set(setting.Step.Key, strconv.Itoa(s.number))
	c.Set(setting.IsIdentity.Key, strconv.FormatBool(p.IsIdentity))

	name := setting.JobName.Or(cmp.Or(job.Name, p.Name)).Get(c.Settings())
	if len(job.Steps) > 1 {
		name = fmt.Sprintf("%s (step %d of %d)", name, s.number+1, len(job.Steps))
	}
	c.SetLiteral(setting.JobName.Key, name)
	if p.InProcess {
		// User code is promised one goroutine at a time in each process.
		c.Set(setting.LocalMaps.Key, "1")
		c.Set(setting.LocalReduces.Key, "1")
	}
	_, err = task.ReadOptions(c.Settings())
	return cmp.Or(err, s.configureStreaming())
}

// makeIntermediate sets the step's main output up for other steps, and its named ones as the last step has them.
func (s *step) makeIntermediate(last protocol.Step) {
	c := s.conf
	c.Set(setting.OutputFormat.Key, catalog.SequenceFile)
	c.Set(setting.LazyOutput.Key, "false") // So that checkParts can tell if a part is lost.
	c.Unset(setting.OutputBaseName.Key)
	Compress(c, "snappy")
	if len(last.Outputs) == 0 {
		return
	}
	for key, value := range task.FinalSettings(c.Settings(), s.plan.Configure(last).Settings()) {
		c.SetLiteral(key, value)
	}
}

// Compress sets the output's codec, by its name or "none".
func Compress(c *conf.Configuration, name string) {
	c.Set(setting.CompressOutput.Key, strconv.FormatBool(name != "none"))
	c.SetLiteral(setting.ParquetCodec.Key, name)
	if name != "none" {
		c.SetLiteral(setting.OutputCodec.Key, name)
		c.SetDefault(setting.CompressionType.Key, "BLOCK")
	}
}

func (s *step) surveyor(opened *task.Step, index int) survey.Surveyor {
	input := opened.Inputs[index]
	format := cmp.Or(input.Format, catalog.Auto)
	switch {
	case input.Step > 0:
		format = catalog.SequenceFile
	case s.isStreaming():
		format = cmp.Or(s.plan.InputFormat, streaming.InputFormat(opened.Setup.Settings))
	case input.Name == "":
		format = cmp.Or(s.plan.InputFormat, format)
	}
	if s.plan.IsIdentity {
		input.Rows.NeedsRows = identity.WritesTable(opened.Setup.Settings)
	}
	in := formats.Input{FS: s.plan.FS, Settings: opened.Setup.Settings, Wants: input.Wants}
	return survey.Surveyor{Catalog: opened.Catalog, In: in, Query: table.Query{Rows: input.Rows}, Index: index, Format: format, Output: s.plan.Output, IsIntermediate: input.Step > 0}
}

// warnOfRowsAsLines serves the identity job, which has always copied any text to Avro as lines.
func (s *step) warnOfRowsAsLines(ctx context.Context, opened *task.Step, files []survey.File) {
	if s.plan.InputFormat != "" || setting.OutputFormat.Get(opened.Setup.Settings) != catalog.Avro {
		return
	}
	for _, file := range files {
		if format := opened.Catalog.ResolveText(file.Path, protocol.Rows{NeedsRows: true}); file.Format == catalog.Text && format != catalog.Text {
			warn.Printf(ctx, "%s is copied as lines; for its columns, give --input-format %s", file.Path, format)
			return
		}
	}
}

// check surveys the step's own input, and finds every fault that can be found before a task runs.
func (s *step) check(ctx context.Context, plugin *boundary.Plugin) error {
	p := s.plan
	opened, err := task.OpenStep(plugin, s.conf.Settings())
	if err != nil && isUnknownCodec(p.Compress) {
		return WrongUsage("--compress: %w", err)
	} else if err != nil {
		return err
	}
	s.files = make([][]survey.File, len(s.Inputs))
	for i, input := range s.Inputs {
		if input.Step > 0 {
			continue
		}
		surveyor := s.surveyor(opened, i)
		if err := surveyor.CheckFormat(); err != nil {
			return WrongUsage("%w", err)
		}
		patterns, err := p.Qualify(p.Paths(input.Name)...)
		if err != nil {
			return err
		}
		if s.files[i], err = surveyor.SurveyEach(ctx, patterns, p.Sample); err != nil {
			return err
		}
	}
	if err := s.recutForStreaming(ctx); err != nil {
		return err
	}
	files := slices.Concat(s.files...)
	if p.IsIdentity {
		s.warnOfRowsAsLines(ctx, opened, files)
		onlyLines := !slices.ContainsFunc(files, func(f survey.File) bool { return f.Format != catalog.Text && f.Size > 0 })
		if err := identity.Configure(s.conf, opened.Setup, survey.Distinct(files), onlyLines); err != nil {
			return err
		}
		opened.Setup.Settings = s.conf.Settings()
	}
	checked, err := plugin.Check(ctx, protocol.CheckRequest{Setup: opened.Setup, Splits: survey.Distinct(files)})
	if err != nil {
		return err
	}
	for _, sink := range checked.Outputs {
		s.hasParts = s.hasParts || sink.Output == ""
		trial := io.Discard
		if sink.Output == "" && opened.Writers[""].IsTable() {
			s.emptyPart = new(bytes.Buffer)
			trial = s.emptyPart
		}
		writer, err := opened.Writers[sink.Output].Create(trial, opened.Describe(sink))
		if err == nil {
			err = writer.Close()
		}
		if err != nil {
			return fmt.Errorf("the output format cannot write %s and %s: %w", sink.Key, sink.Value, err)
		}
	}
	return nil
}

// isUnknownCodec is no fault in itself, since a format may have codecs of its own, as Avro has xz.
func isUnknownCodec(name string) bool {
	_, err := codec.ByName(name)
	return err != nil && name != "" && name != "none"
}
