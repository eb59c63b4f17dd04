package jobtest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/wire/boundary"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/plugins"
	"github.com/howdah/howdah/runtime/job"
	"github.com/howdah/howdah/sdk"
	"github.com/howdah/howdah/serde"
)

// A bench is a job with its input laid out in a folder, ready to run any number of times.
type bench struct {
	dir     string
	files   int
	program boundary.Program
	job     protocol.Job
	factory *serde.Factory
	spec    job.Spec
	inputs  []Input
	values  valueFormat
	// patterns are the inputs that are real files.
	patterns []string
	// magnitudes is set while Check varies the job.
	magnitudes *magnitudes
}

func newBench(runnable sdk.Runnable, dir string, options []Option) (*bench, error) {
	b := &bench{
		dir: dir, program: boundary.Source(sdk.InProcess(runnable)).Program(),
		values: valueFormat{files: map[string]valueFile{}, inputs: map[string]bool{}},
		spec: job.Spec{
			Runner: job.Local, Log: os.Stderr, NamedInputs: map[string][]string{}, Params: map[string]string{},
			Settings: map[string]string{setting.LocalDir.Key: dir},
		},
	}
	description, err := b.program.Connect(nil, boundary.Probe{}).Describe(context.Background(), protocol.DescribeRequest{Version: protocol.Version})
	if err != nil {
		return nil, err
	}
	b.job = description.Jobs[0]
	for _, option := range options {
		if err := option.apply(b); err != nil {
			return nil, err
		}
	}
	settings := formats.Settings{}
	maps.Copy(settings, b.job.Steps[len(b.job.Steps)-1].Settings)
	maps.Copy(settings, b.spec.Settings)
	b.factory = b.program.Factory(b.job.Name, settings)
	for _, in := range b.inputs {
		if err := b.addInput(in); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func (b *bench) addInput(in Input) (err error) {
	var paths []string
	if in.serialize != nil {
		paths, err = b.addValues(in.serialize)
	} else {
		paths, err = in.paths(b)
		b.patterns = append(b.patterns, paths...)
	}
	if in.name == "" {
		b.spec.Inputs = append(b.spec.Inputs, paths...)
	} else {
		b.spec.NamedInputs[in.name] = append(b.spec.NamedInputs[in.name], paths...)
	}
	return err
}

// addValues makes the file that stands for some Go values, with a byte for each.
func (b *bench) addValues(serialize serializer) ([]string, error) {
	file, err := serialize(b.factory)
	if err != nil {
		return nil, fmt.Errorf("serializing the input: %w", err)
	}
	path, err := b.writeFile("values", strings.Repeat(".", len(file.records)))
	b.values.files[filepath.Base(path)] = file
	return []string{path}, err
}

func (b *bench) writeFile(kind, content string) (path string, err error) {
	b.files++
	path = filepath.Join(b.dir, fmt.Sprint(kind, b.files))
	return path, os.WriteFile(path, []byte(content), 0o600)
}

func (b *bench) run(source boundary.Source, spec job.Spec, output string) (job.Result, error) {
	spec.Program, spec.Output = job.InProcess(plugins.Source(source)), output
	return job.New(nil, spec).WaitForCompletion(context.Background())
}

func (b *bench) harness(v variation) harness {
	h := harness{Program: b.program, values: b.values, captures: true, probe: boundary.Probe{Fold: v.fold, Twice: v.twice}}
	if h.values.pieces = v.pieces; b.magnitudes != nil {
		h.probe.Emitted = b.magnitudes.note
	}
	return h
}

// capture runs the job, and reads back all that it wrote.
func (b *bench) capture(v variation) (*outcome, error) {
	spec := b.spec
	spec.OutputFormat, spec.Compress, spec.Settings = capturingFormat, "none", maps.Clone(spec.Settings)
	if err := v.apply(b, &spec); err != nil {
		return nil, err
	}
	output := filepath.Join(b.dir, "output")
	defer discard(output)
	result, err := b.run(cmp.Or(v.source, boundary.InProcess(b.harness(v))), spec, output)
	if err != nil {
		return nil, err
	}
	o := &outcome{Result: result, job: b.job, factory: b.factory}
	return o, o.read(output)
}

// discard removes a temporary folder. What it cannot remove changes no result.
func discard(dir string) { _ = os.RemoveAll(dir) }

// capturingFormat holds records of any encoding.
const capturingFormat = "sequencefile"

// A harness is the job as the host sees it: with formats that carry Go values in and out.
type harness struct {
	boundary.Program
	values   valueFormat
	captures bool
	probe    boundary.Probe
	// afterTask may be nil.
	afterTask func()
}

func (h harness) InputFormat(job, name string) formats.InputFormat {
	if name == valueFormatName {
		return h.values
	}
	return h.Program.InputFormat(job, name)
}

func (h harness) Connect(link *channel.Link, _ boundary.Probe) protocol.Control {
	return harnessControl{h.Program.Connect(link, h.probe), h}
}

type harnessControl struct {
	protocol.Control
	harness harness
}

func (c harnessControl) Describe(ctx context.Context, request protocol.DescribeRequest) (protocol.Description, error) {
	description, err := c.Control.Describe(ctx, request)
	if err != nil {
		return description, err
	}
	described := &description.Jobs[0]
	described.InputFormats = append(slices.Clip(described.InputFormats), valueFormatName)
	for _, step := range described.Steps {
		for i, input := range step.Inputs {
			if input.Step == 0 && c.harness.values.inputs[input.Name] {
				step.Inputs[i].Format = valueFormatName
			}
		}
		for i := 0; i < len(step.Outputs) && c.harness.captures; i++ {
			step.Outputs[i].Format = capturingFormat
		}
	}
	return description, nil
}

func (c harnessControl) RunTask(ctx context.Context, request protocol.TaskRequest) (protocol.TaskResult, error) {
	if c.harness.afterTask != nil {
		defer c.harness.afterTask()
	}
	return c.Control.RunTask(ctx, request)
}
