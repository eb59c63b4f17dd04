package task

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/wire/boundary"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/plugins"
	"github.com/howdah/howdah/runtime/internal/engine/catalog"
	"github.com/howdah/howdah/runtime/internal/engine/sorter"
)

// A Worker holds what outlasts a task: the plugin's process and the sort buffer. It serves one
// attempt at a time.
type Worker struct {
	source boundary.Source
	log    io.Writer
	plugin *boundary.Plugin
	buffer sorter.Buffer
	// timeout is that of the latest attempt.
	timeout time.Duration
}

// NewWorker returns a worker whose plugins print to log.
func NewWorker(source boundary.Source, log io.Writer) *Worker {
	return &Worker{source: source, log: log}
}

// Plugin returns the running plugin, or starts one in dir that lasts no longer than ctx.
func (w *Worker) Plugin(ctx context.Context, dir string) (plugin *boundary.Plugin, err error) {
	if w.plugin == nil {
		w.plugin, err = plugins.Start(ctx, w.source, dir, w.log, w.timeout)
	}
	return w.plugin, err
}

func (w *Worker) dropPlugin() {
	if w.plugin != nil {
		w.plugin.Close()
		w.plugin = nil
	}
}

// Close ends the plugin and frees the buffer.
func (w *Worker) Close() {
	w.dropPlugin()
	w.buffer.Release()
}

// A Step is the part of a plugin's jobs that some settings select, with its formats.
type Step struct {
	protocol.Step
	Plugin  *boundary.Plugin
	Setup   protocol.Setup
	Catalog catalog.Catalog
	// Writers holds the format of each output, by name.
	Writers map[string]catalog.Output
	isLast  bool
	// final are the settings of the job's last step, under which every step writes its named outputs.
	final formats.Settings
	// endsInTable says that the last step's main output is a table.
	endsInTable bool
}

// OpenStep finds the step that [setting.PluginJob] and [setting.Step] name.
func OpenStep(plugin *boundary.Plugin, settings formats.Settings) (*Step, error) {
	jobs := plugin.Description.Jobs
	index := slices.IndexFunc(jobs, func(job protocol.Job) bool { return job.Name == settings[setting.PluginJob.Key] })
	number, err := setting.Step.Get(settings)
	if err != nil || index < 0 || int(number) >= len(jobs[index].Steps) {
		return nil, Permanent(fmt.Errorf("the job's binary has no step %d of a job %q; its main must describe the same jobs each time it starts", number+1, settings[setting.PluginJob.Key]))
	}
	reducers, err := setting.Reducers.Get(settings)
	if err != nil {
		return nil, err
	}
	job := jobs[index]
	s := &Step{Step: job.Steps[number], Plugin: plugin, Catalog: catalog.Of(plugin, job), Setup: protocol.Setup{
		Job: job.Name, Step: int(number), IsLastStep: true,
		Settings: settings, Reducers: int(reducers), TextOutputs: map[string]bool{},
	}}
	if err := s.findWriters(job); err != nil {
		return nil, err
	}
	for name, output := range s.Writers {
		s.Setup.TextOutputs[name] = output.Text
	}
	return s, nil
}
