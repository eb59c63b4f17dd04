package job

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/wire/boundary"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/conf"
	"github.com/howdah/howdah/runtime/internal/engine/catalog"
)

// A SplitInfo describes one split of the input.
type SplitInfo struct {
	formats.Split
	// Records is 0 unless they were counted.
	Records int64
}

// Splits returns the splits of the spec's Inputs, longest first, and counts their records if asked.
// Without a Program, the spec has only the stock formats.
func Splits(ctx context.Context, site *conf.Configuration, spec Spec, count bool) (splits []SplitInfo, err error) {
	err = inspect(ctx, site, spec, func(in inspection) error {
		files, err := in.surveyPaths(ctx, in.reader, spec.Inputs)
		if err != nil {
			return err
		}
		for _, file := range files {
			for _, split := range file.splits {
				info := SplitInfo{Split: split.Split}
				if count {
					if info.Records, err = in.reader.count(ctx, split, math.MaxInt64); err != nil {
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

// An inspection reads files as a job would, without running it.
type inspection struct {
	*environment
	plugin *boundary.Plugin
	job    protocol.Job
	reader surveyor
}

// inspect calls look while the job's formats are at hand. It checks no setting for output or for
// the shuffle, so a site that compresses those with a codec we lack can still look at its files.
func inspect(ctx context.Context, site *conf.Configuration, spec Spec, look func(inspection) error) error {
	if spec.Program.kind == noProgram {
		spec.Program = Identity()
	}
	e := newEnvironment(site, spec)
	if err := e.open(ctx); err != nil {
		return err
	}
	defer e.close()
	return e.withPlugin(ctx, func(plugin *boundary.Plugin) error {
		job, err := spec.selectJob(plugin.Description)
		if err != nil {
			return err
		}
		step, input := unnamedInput(job)
		c := e.site.Clone()
		for key, value := range step.Settings {
			c.SetLiteral(key, value)
		}
		spec.apply(c)
		reader := surveyor{
			catalog: catalog.Of(plugin, job),
			in:      formats.Input{FS: e.fs, Settings: c.Settings(), Wants: formats.Wants{Key: true, Value: true}},
			format:  cmp.Or(spec.InputFormat, input.Format, catalog.Auto),
		}
		if err := reader.checkFormat(); err != nil {
			return err
		}
		return look(inspection{environment: e, plugin: plugin, job: job, reader: reader})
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
