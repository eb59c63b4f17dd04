package sdk

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/avro"
	"github.com/howdah/howdah/serde/writable"
)

// A plan is a job with all the steps that lead to it, each after those that it reads.
type plan struct {
	name           string
	steps          []*step
	attachments    []Attachment
	inputFormats   map[string]formats.InputFormat
	outputFormats  map[string]formats.OutputFormat
	serializations []serde.Serialization
}

func newPlan(last *step) *plan {
	p := &plan{name: last.name, inputFormats: map[string]formats.InputFormat{}, outputFormats: map[string]formats.OutputFormat{}}
	p.add(last)
	return p
}

func (p *plan) add(s *step) {
	if slices.Contains(p.steps, s) {
		return
	}
	for _, in := range s.inputs() {
		if in.earlier != nil {
			p.add(in.earlier)
		}
	}
	p.steps = append(p.steps, s)
	attachments := slices.Clone(s.attachments)
	for _, in := range s.inputs() {
		for _, b := range in.bounds {
			attachments = append(attachments, b.params...)
		}
	}
	for _, attachment := range attachments {
		if !slices.Contains(p.attachments, attachment) {
			p.attachments = append(p.attachments, attachment)
		}
	}
	maps.Copy(p.inputFormats, s.inputFormats)
	maps.Copy(p.outputFormats, s.outputFormats)
	p.serializations = append(p.serializations, s.serializations...)
}

func (s *step) inputs() (all []input) {
	for _, side := range s.sides {
		all = append(all, side.inputs...)
	}
	return all
}

func (p *plan) factory(settings formats.Settings) *serde.Factory {
	known := slices.Concat(p.serializations, []serde.Serialization{writable.Serialization{}, avro.Serialization{}})
	return serde.NewFactory(setting.Serializations.Items(settings), known...)
}

func (p *plan) describe() (protocol.Job, error) {
	job := protocol.Job{
		Name:         p.name,
		InputFormats: slices.Sorted(maps.Keys(p.inputFormats)), OutputFormats: slices.Sorted(maps.Keys(p.outputFormats)),
	}
	for _, s := range p.steps {
		if s.err != nil {
			return job, s.err
		}
		described := protocol.Step{Reducer: s.reducer, NeedsReducers: len(s.sides) > 1, TotalOrder: s.totalOrder, Settings: s.settings}
		if s.reducers != nil {
			described.Reducers, described.FixesReducers = *s.reducers, true
		}
		described.Warnings = slices.Clone(s.warnings)
		for _, in := range s.inputs() {
			described.Warnings = append(described.Warnings, in.warnings...)
			described.Inputs = append(described.Inputs, protocol.Input{
				Name: in.name, Step: slices.Index(p.steps, in.earlier) + 1, Format: in.format, Wants: in.wants(), Rows: p.rows(in),
				Preloaded: in.preloaded, Mapper: in.mapper, Combiner: in.combiner,
			})
		}
		described.Warnings = slices.Compact(slices.Sorted(slices.Values(described.Warnings)))
		job.Steps = append(job.Steps, described)
	}
	for _, attachment := range p.attachments {
		attachment.describe(&job)
	}
	return job, checkNames(job)
}

var (
	outputName = regexp.MustCompile(`^[A-Za-z0-9]+$`)
	paramName  = regexp.MustCompile(`^[\w.-]+$`)
)

func checkNames(job protocol.Job) (err error) {
	outputs, params := map[string]bool{"part": true}, map[string]bool{}
	for _, output := range job.Steps[len(job.Steps)-1].Outputs {
		if !outputName.MatchString(output.Name) || outputs[output.Name] {
			err = errors.Join(err, fmt.Errorf(`the output name %q must be unique, hold only letters and digits, and not be "part"`, output.Name))
		}
		outputs[output.Name] = true
	}
	for _, param := range job.Params {
		if !paramName.MatchString(param.Name) || params[param.Name] {
			err = errors.Join(err, fmt.Errorf("the parameter name %q must be unique, and hold only letters, digits, _, . and -", param.Name))
		}
		params[param.Name] = true
	}
	return err
}
