package job

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/internal/wire/boundary"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/conf"
	"github.com/howdah/howdah/runtime/internal/engine/cat"
	"github.com/howdah/howdah/runtime/internal/engine/catalog"
	"github.com/howdah/howdah/runtime/internal/engine/survey"
	"github.com/howdah/howdah/runtime/internal/schedule/plan"
	"github.com/howdah/howdah/runtime/internal/table"
)

// PrintPlan checks the job as [Job.Submit] does, and writes its steps, inputs, splits and reducers
// to w, for people to read. It runs no task and leaves the output alone, so Submit may yet refuse that.
func PrintPlan(ctx context.Context, site *conf.Configuration, spec Spec, w io.Writer) error {
	ctx, env := warn.To(ctx, spec.Log), spec.environment(site)
	defer closeStorage(env)
	p, err := spec.plan(ctx, env)
	if err != nil {
		return err
	}
	return p.Print(ctx, w)
}

// A SplitInfo describes one split of the input.
type SplitInfo struct {
	formats.Split
	// Records is 0 unless they were counted.
	Records int64
}

// Splits returns the splits of the spec's Inputs, longest first, and counts their records if asked.
// Without a Program, the spec has only the stock formats.
func Splits(ctx context.Context, site *conf.Configuration, spec Spec, count bool) (splits []SplitInfo, err error) {
	err = inspect(ctx, site, spec, func(ctx context.Context, source cat.Source, patterns []string) error {
		files, err := source.Surveyor.SurveyEach(ctx, patterns, spec.Sample)
		if err != nil {
			return err
		}
		for _, file := range files {
			for _, split := range file.Splits {
				info := SplitInfo{Split: split.Split}
				if count {
					if info.Records, err = source.Surveyor.Count(ctx, split); err != nil {
						return err
					}
				}
				splits = append(splits, info)
			}
		}
		return nil
	})
	slices.SortStableFunc(splits, func(a, b SplitInfo) int { return cmp.Compare(b.Length, a.Length) })
	return splits, err
}

// Print writes each record of the spec's Inputs to w as one line, as "howdah cat" does:
//
//	text           the line's bytes
//	Avro           the datum in Avro's JSON encoding
//	Parquet, ORC   the row as a plain JSON object
//	SequenceFile   key, tab and value, each as Java's toString has it
//	any other      key, tab and value, as in text output
//
// With a Program, that job's own formats and serializations are used too. If a file is damaged,
// the records before the damage are written.
func Print(ctx context.Context, site *conf.Configuration, spec Spec, w io.Writer) error {
	return Selection{}.Print(ctx, site, spec, w)
}

// A Selection is the part of some files to print.
type Selection struct {
	// Columns, if any, are printed as a plain JSON object, also from Avro, CSV and JSON files.
	Columns []string
	// Limit, if above 0, is the most records to print.
	Limit int64
}

// Print is the function [Print], for the selected part.
func (s Selection) Print(ctx context.Context, site *conf.Configuration, spec Spec, w io.Writer) error {
	return inspect(ctx, site, spec, func(ctx context.Context, source cat.Source, patterns []string) error {
		source.Columns, source.Limit = s.Columns, max(0, s.Limit)
		return cat.Print(ctx, source, patterns, w)
	})
}

// RowSchema returns the Avro schema of a record with every column of the spec's Inputs, those of
// name=value folders included. The types in CSV and JSON are guessed from the first rows.
func RowSchema(ctx context.Context, site *conf.Configuration, spec Spec) (schema string, err error) {
	err = inspect(ctx, site, spec, func(ctx context.Context, source cat.Source, patterns []string) error {
		root, err := source.Surveyor.RowSchema(ctx, patterns)
		if err == nil {
			schema = root.JSON()
		}
		return err
	})
	return schema, err
}

// inspect calls look while the job's formats are at hand. It checks no setting for output or for
// the shuffle, so a site that compresses those with a codec we lack can still look at its files.
func inspect(ctx context.Context, site *conf.Configuration, spec Spec, look func(ctx context.Context, source cat.Source, patterns []string) error) error {
	if spec.Program.kind == noProgram {
		spec.Program = Identity()
	}
	ctx, env := warn.To(ctx, spec.Log), spec.environment(site)
	if err := spec.open(ctx, env); err != nil {
		return err
	}
	defer closeStorage(env)
	return env.WithPlugin(ctx, func(plugin *boundary.Plugin) error {
		job, err := spec.selectJob(plugin.Description)
		if err != nil {
			return err
		}
		step, input := unnamedInput(job)
		source := cat.Source{Job: job, Surveyor: survey.Surveyor{
			Catalog: catalog.Of(plugin, job),
			In:      formats.Input{FS: env.FS, Settings: env.Configure(step).Settings(), Wants: formats.Wants{Key: true, Value: true}},
			Query:   table.Query{AsStored: true},
			Format:  cmp.Or(spec.InputFormat, input.Format, catalog.Auto),
		}}
		if spec.Program.kind != identityProgram {
			source.Plugin = plugin
		}
		if err := source.Surveyor.CheckFormat(); err != nil {
			return plan.WrongUsage("%w", err)
		}
		patterns, err := env.Qualify(spec.Inputs...)
		if err != nil {
			return err
		}
		return look(ctx, source, patterns)
	})
}

// unnamedInput finds the input that reads a spec's Inputs. Without one, the first step stands in.
func unnamedInput(job protocol.Job) (protocol.Step, protocol.Input) {
	for _, step := range job.Steps {
		for _, input := range step.Inputs {
			if input.Name == "" && input.Step == 0 {
				return step, input
			}
		}
	}
	return job.Steps[0], protocol.Input{}
}
