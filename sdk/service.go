package sdk

import (
	"bytes"
	"context"
	"fmt"
	"reflect"
	"runtime"
	"runtime/pprof"
	"slices"
	"sync/atomic"

	"github.com/howdah/howdah/internal/wire/boundary"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/sdk/internal/engine"
	"github.com/howdah/howdah/sdk/internal/gate"
	"github.com/howdah/howdah/serde"
)

// A service answers one host.
type service struct {
	program program
	link    *channel.Link
	probe   boundary.Probe
	// broken outlives each task, so that a goroutine that emits too late can fail the next.
	broken atomic.Pointer[protocol.Failure]
}

// guard runs user code in its turn.
func (s *service) guard(work func()) *protocol.Failure {
	s.link.Turn.Lock()
	defer s.link.Turn.Unlock()
	return engine.Guard(work)
}

func (s *service) guardCall(work func()) error {
	if failure := s.guard(work); failure != nil {
		return failure
	}
	return nil
}

// open prepares a task's context. Without a link, it serves only to check the job.
func (s *service) open(request protocol.TaskRequest, link *channel.Link) (*step, *Context) {
	plan := s.program.plan(request.Setup.Job)
	c := &Context{
		run:      engine.NewRun(request, plan.factory(request.Setup.Settings), link),
		attached: map[Attachment]any{},
	}
	step := plan.steps[request.Setup.Step]
	if link != nil {
		c.run.Broken = &s.broken
	}
	if request.IsMap && slices.ContainsFunc(step.inputs(), func(in input) bool { return in.concurrency > 0 }) {
		c.run.Guarded = true
	}
	for _, attachment := range plan.attachments {
		c.attached[attachment] = attachment.open(c)
	}
	return step, c
}

// A mapTask is a step's mappers, ready for one task.
type mapTask struct {
	step  *step
	sides []*openSide
}

func (s *step) openMap(c *Context, probe boundary.Probe) mapTask {
	task := mapTask{step: s}
	for _, side := range s.sides {
		task.sides = append(task.sides, side.open(c, probe))
	}
	return task
}

func (t mapTask) bind(split protocol.Split) (mapSplit func()) {
	side, source := 0, split.Input
	for ; source >= len(t.step.sides[side].inputs); side++ {
		source -= len(t.step.sides[side].inputs)
	}
	return t.sides[side].bind(source, split)
}

func (t mapTask) run(r *engine.Run) {
	for r.NextSplit() {
		t.bind(r.Split)()
	}
	for _, side := range t.sides {
		side.flush()
	}
}

func (s *service) Describe(context.Context, protocol.DescribeRequest) (protocol.Description, error) {
	return s.program.describe()
}

func (s *service) Check(_ context.Context, request protocol.CheckRequest) (result protocol.CheckResult, err error) {
	err = s.guardCall(func() {
		step, c := s.open(protocol.TaskRequest{Setup: request.Setup}, nil)
		task := step.openMap(c, s.probe)
		for _, split := range request.Splits {
			task.bind(split)
		}
		sinks := []describer{task.sides[0].sink}
		if request.Setup.Reducers > 0 {
			sinks[0] = step.openReduce(c).sink
		}
		for _, value := range c.attached {
			if sink, isSink := value.(describer); isSink && request.Setup.IsLastStep {
				sinks = append(sinks, sink)
			}
		}
		for _, sink := range sinks {
			if file, known := sink.Describe(); known {
				result.Outputs = append(result.Outputs, file)
			}
		}
	})
	return result, err
}

func (s *service) RunTask(_ context.Context, request protocol.TaskRequest) (result protocol.TaskResult, err error) {
	var cpu, heap bytes.Buffer
	if request.Profile {
		if err := pprof.StartCPUProfile(&cpu); err != nil {
			return result, fmt.Errorf("profiling the job: %w", err)
		}
	}
	result.Failure = s.guard(func() {
		gate.Reserve(func() {
			step, c := s.open(request, s.link)
			c.run.Do(func() {
				if request.IsMap {
					step.openMap(c, s.probe).run(c.run)
				} else {
					step.openReduce(c).run()
				}
			})
		})
	})
	if request.Profile {
		pprof.StopCPUProfile()
		runtime.GC() // The heap profile is as of the last collection.
		err = pprof.WriteHeapProfile(&heap)
		result.CPUProfile, result.HeapProfile = cpu.Bytes(), heap.Bytes()
	}
	return result, err
}

func (s *service) Render(_ context.Context, request protocol.RenderRequest) (result protocol.RenderResult, err error) {
	err = s.guardCall(func() {
		var render func([]byte) string
		if request.Encoding == (serde.Encoding{}) {
			step, c := s.open(protocol.TaskRequest{Setup: request.Setup}, nil)
			render = step.openReduce(c).keyText
		} else {
			render = s.program.plan(request.Setup.Job).renderer(request)
		}
		for _, value := range request.Values {
			result.Texts = append(result.Texts, render(value))
		}
	})
	return result, err
}

// renderer prints an encoding that is known by its class alone, or else as one of the types that
// the job reads or writes.
func (p *plan) renderer(request protocol.RenderRequest) func([]byte) string {
	candidates := []reflect.Type{nil}
	for _, step := range p.steps {
		for _, in := range step.inputs() {
			candidates = append(candidates, in.key, in.value)
		}
		candidates = append(candidates, step.key, step.value)
	}
	factory := p.factory(request.Setup.Settings)
	var refusals []error
	for _, goType := range candidates {
		codec, err := factory.Codec(serde.Type{Go: goType, Encoding: request.Encoding})
		if refusals = append(refusals, err); err == nil {
			value := codec.New()
			return func(serialized []byte) string {
				engine.Fail(codec.Decode(serialized, value))
				return string(engine.Must(codec.AppendText(nil, value)))
			}
		}
	}
	engine.Abort(refusals[0])
	return nil
}
