// Package plan turns a request to run a job into the stages and the output of an [eval.Graph].
//
// [Plan.Prepare] does what can be done before any task runs. The rest, such as splitting an
// earlier step's output, waits until the evaluator asks for that stage.
package plan

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/internal/wire/boundary"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/engine/catalog"
	"github.com/howdah/howdah/runtime/internal/engine/scratch"
	"github.com/howdah/howdah/runtime/internal/engine/sidefile"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/internal/store/commit"
	"github.com/howdah/howdah/runtime/internal/store/s3"
	"github.com/howdah/howdah/runtime/internal/store/scheme"
)

// A Request says what to run. Where a field has no comment, see job.Spec.
type Request struct {
	// Choose picks the job among the program's, and checks that the request suits it.
	Choose func(protocol.Description) (protocol.Job, error)
	// Name is for a job that has none of its own.
	Name string
	// IsIdentity and InProcess mark the two programs that are no binary.
	IsIdentity, InProcess bool
	// Paths gives those of an input, by its name.
	Paths func(input string) []string
	// Output is qualified.
	Output string
	Mode   commit.Mode

	InputFormat, OutputFormat, Compress string
	Reducers                            *int
	AutoReducers, Resume                bool
	Files, Archives                     []string
	Sample                              int64
	ProfileDir                          string
}

// A Plan is a job's steps, and the [eval.Output] that they write.
type Plan struct {
	*Environment
	Request

	Executor eval.Executor

	steps       []*step
	sideFiles   []sidefile.File
	destination commit.Destination
	// skipped counts the bad records of the steps that have ended.
	skipped int64
	// hasRead says that one of them had a record of input.
	hasRead bool
	// published says that another process has published the output.
	published bool
	// earlier holds the output of the steps before the last. It is nil if there are none.
	earlier *commit.Steps
	// sweeping deletes the steps of failed runs, while a job without any of its own goes on.
	sweeping sync.WaitGroup
}

// Prepare finds every fault that can be found before a task runs, and claims the output without
// harming it. After an error, call Discard.
func (p *Plan) Prepare(ctx context.Context) (graph eval.Graph, err error) {
	graph = eval.Graph{Executor: p.Executor, Output: p}
	// The job may read the output that it replaces, so first undo a swap that a dead run left
	// half done. A new output is claimed last, as it could lie within an input.
	order := []func(context.Context) error{p.claim, p.check}
	if p.Mode == commit.Create && s3.Has(p.Output) {
		order = []func(context.Context) error{p.checkWhileClaiming}
	} else if p.Mode == commit.Create {
		slices.Reverse(order)
	}
	for _, do := range append(order, p.checkInputsExist, p.openEarlier) {
		if err := do(ctx); err != nil {
			return graph, err
		}
	}
	for _, s := range p.steps {
		graph.Stages = append(graph.Stages, s)
	}
	if p.ProfileDir != "" {
		if err := os.MkdirAll(p.ProfileDir, 0o777); err != nil {
			return graph, err
		}
	}
	graph.AtOnce, err = p.stepsAtOnce(ctx)
	return graph, err
}

// target is staged for a job of several steps, so that all their outputs appear together.
func (p *Plan) target() commit.Target {
	return commit.Target{FS: p.FS, Path: p.Output, Mode: p.Mode, Staged: len(p.steps) > 1 || p.Mode != commit.Create}
}

func (p *Plan) claim(ctx context.Context) (err error) {
	if err := scratch.Sweep(scratch.Root(p.Settings)); err != nil {
		warn.Printf(ctx, "cannot remove what an earlier run left: %v", err)
	}
	p.destination, err = scheme.Prepare(ctx, p.Settings, p.target())
	if cluster, ok := p.Executor.(eval.Reclaimer); ok && errors.Is(err, commit.ErrClaimed) {
		if reclaimErr := cluster.Reclaim(ctx, p.Settings, p.Output); reclaimErr != nil {
			return errors.Join(err, reclaimErr)
		}
		p.destination, err = scheme.Prepare(ctx, p.Settings, p.target())
	}
	return err
}

func (p *Plan) last() *step { return p.steps[len(p.steps)-1] }

func (p *Plan) check(ctx context.Context) (err error) {
	if p.sideFiles, err = p.findSideFiles(ctx); err != nil {
		return err
	}
	if err := p.WithPlugin(ctx, func(plugin *boundary.Plugin) error { return p.checkSteps(ctx, plugin) }); err != nil {
		return err
	}
	for _, warning := range security.Warnings(p.Settings) {
		warn.Printf(ctx, "%s", warning)
	}
	return nil
}

func (p *Plan) checkSteps(ctx context.Context, plugin *boundary.Plugin) error {
	job, err := p.Choose(plugin.Description)
	if err != nil {
		return err
	}
	if _, err := catalog.Of(plugin, job).Output(p.OutputFormat); err != nil && p.OutputFormat != "" {
		return WrongUsage("%w", err)
	}
	warned := map[string]bool{}
	for number, described := range job.Steps {
		for _, warning := range described.Warnings {
			warn.Printf(ctx, "%s", warning)
		}
		s := &step{Step: described, plan: p, number: number, isLast: number == len(job.Steps)-1, conf: p.Configure(described)}
		for _, warning := range s.conf.Warnings() {
			if !warned[warning] {
				warned[warning] = true
				warn.Printf(ctx, "%s", warning)
			}
		}
		if err := s.configure(ctx, job); err != nil {
			return err
		}
		if err := s.check(ctx, plugin); err != nil {
			return err
		}
		p.steps = append(p.steps, s)
	}
	return nil
}

// Publish implements [eval.Output].
func (p *Plan) Publish(ctx context.Context) error {
	defer p.sweeping.Wait()
	losesData := !p.hasRead && !p.published && p.Mode != commit.Create && p.hasGoodOutput(ctx)
	var err error
	if p.published {
		_ = p.destination.Discard(ctx) // Only our hold is left.
	} else {
		err = p.destination.Publish(ctx)
	}
	if err == nil && p.earlier != nil {
		p.earlier.Close(ctx, false)
	}
	if err == nil && losesData {
		warn.Printf(ctx, "the input had no records, and its result has replaced an earlier job's in %s", p.Output)
	}
	return err
}

// hasGoodOutput reports whether a job has succeeded in the output, and left data that this run replaces.
func (p *Plan) hasGoodOutput(ctx context.Context) bool {
	files, _ := p.FS.List(ctx, p.Output) // Publish reports what is wrong with it.
	isMarked := slices.ContainsFunc(files, func(f formats.FileInfo) bool { return store.Base(f.Path) == commit.SuccessFile })
	return isMarked && slices.ContainsFunc(files, func(f formats.FileInfo) bool {
		return !strings.ContainsAny(store.Base(f.Path)[:1], "_.") && (!f.IsDir && f.Size > 0 || f.IsDir && p.Mode == commit.Overwrite)
	})
}

// Discard implements [eval.Output].
func (p *Plan) Discard(ctx context.Context) error {
	defer p.sweeping.Wait()
	if p.destination == nil {
		return nil
	}
	defer p.shelveEarlier(ctx)
	return p.destination.Discard(ctx)
}

// ErrUsage matches the errors of [WrongUsage].
var ErrUsage = errors.New("wrong usage")

// WrongUsage describes a request that lacks something, or does not suit its job.
func WrongUsage(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

type usageError struct{ error }

func (usageError) Is(target error) bool { return target == ErrUsage }

func (e usageError) Unwrap() error { return e.error }
