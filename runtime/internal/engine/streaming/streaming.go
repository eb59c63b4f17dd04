// Package streaming is the job behind "howdah streaming": its mapper, combiner and reducer are
// programs that read and write lines, as in Hadoop Streaming, and under the same settings.
//
// The host serves it from its own process, and sees only a plugin:
//
//	map:    batches -> lines -> mapper -> lines -> (sort -> combiner ->) partition and sort key -> batches
//	reduce: batches -> lines -> reducer -> lines -> batches
//
// One goroutine writes to a program while others read from it, so neither end waits for the other.
package streaming

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/wire/boundary"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/engine/catalog"
	"github.com/howdah/howdah/serde"
)

// Source returns the job. What its programs print on standard error goes to log, which must be safe
// for concurrent use.
func Source(log io.Writer) boundary.Source { return boundary.InProcess(job{log}) }

type job struct{ log io.Writer }

func (job) InputFormat(string, string) formats.InputFormat   { return nil }
func (job) OutputFormat(string, string) formats.OutputFormat { return nil }

func (job) Factory(_ string, settings formats.Settings) *serde.Factory {
	return catalog.Factory(settings)
}

func (j job) Connect(link *channel.Link, _ boundary.Probe) protocol.Control {
	return &service{link: link, log: j.log}
}

// A service answers one host, and is its [boundary.Supervisor].
type service struct {
	link *channel.Link
	log  io.Writer
	// busy is held while a task runs.
	busy sync.Mutex
	// awaited is the program on which the task depends at the moment, if any.
	awaited atomic.Pointer[program]
}

func (*service) Describe(context.Context, protocol.DescribeRequest) (protocol.Description, error) {
	step := protocol.Step{
		Inputs: []protocol.Input{{Wants: formats.Wants{Value: true}}},
		// Programs make unique names from their task's number, so splits do not share a task.
		Settings: map[string]string{setting.IsStreaming.Key: "true", setting.MinMapTasks.Key: "1000000000"},
	}
	return protocol.Description{Jobs: []protocol.Job{{Name: "streaming", Steps: []protocol.Step{step}}}}, nil
}

func (*service) Check(_ context.Context, request protocol.CheckRequest) (result protocol.CheckResult, err error) {
	o, err := readOptions(request.Setup.Settings)
	if err != nil {
		return result, err
	}
	for _, split := range request.Splits {
		if _, err := o.newReading(split, request.Setup.TextOutputs[""]); err != nil {
			return result, err
		}
	}
	return protocol.CheckResult{Outputs: []protocol.Sink{o.sink()}}, nil
}

func (s *service) RunTask(ctx context.Context, request protocol.TaskRequest) (result protocol.TaskResult, _ error) {
	s.busy.Lock()
	defer s.busy.Unlock()
	s.link.Turn.Lock()
	defer s.link.Turn.Unlock()
	s.awaited.Store(nil)
	if err := s.run(ctx, request); err != nil {
		if result.Failure, _ = errors.AsType[*protocol.Failure](err); result.Failure == nil {
			result.Failure = &protocol.Failure{Message: err.Error()}
		}
	}
	return result, nil
}

func (*service) Render(context.Context, protocol.RenderRequest) (protocol.RenderResult, error) {
	return protocol.RenderResult{}, errors.ErrUnsupported
}

func (s *service) Awaited() string {
	if p := s.awaited.Load(); p != nil {
		return p.evidence()
	}
	return ""
}

func (s *service) Wait() {
	s.busy.Lock()
	defer s.busy.Unlock()
	s.awaited.Store(nil)
}

// permanent marks an error that every attempt would meet.
func permanent(err error) error { return &protocol.Failure{Message: err.Error(), Permanent: true} }
