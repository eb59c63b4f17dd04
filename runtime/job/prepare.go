package job

import (
	"context"
	"errors"
	"io"

	internalconf "github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/conf"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
	"github.com/howdah/howdah/runtime/internal/schedule/local"
	"github.com/howdah/howdah/runtime/internal/schedule/plan"
	"github.com/howdah/howdah/runtime/internal/schedule/yarn"
	"github.com/howdah/howdah/runtime/internal/store/commit"
	"github.com/howdah/howdah/runtime/internal/store/s3"
	"github.com/howdah/howdah/runtime/storage"
)

// prepare hands the spec to the planner.
func (j *Job) prepare(ctx context.Context) (_ eval.Graph, err error) {
	if j.plan, err = j.spec.plan(ctx, j.env); err != nil {
		return eval.Graph{}, err
	}
	return j.plan.Prepare(ctx)
}

// plan opens the environment, and picks the executor.
func (s Spec) plan(ctx context.Context, env *plan.Environment) (*plan.Plan, error) {
	framework, err := setting.Framework.Get(env.Settings)
	if err != nil {
		return nil, err
	}
	if err := s.checkValues(); err != nil {
		return nil, err
	}
	output, err := env.Qualify(s.Output)
	if err != nil {
		return nil, err
	}
	if err := s.open(ctx, env); err != nil {
		return nil, err
	}
	if output[0], err = env.ResolveOutput(ctx, output[0]); err != nil {
		return nil, err
	}
	if s.Detach && s3.Has(output[0]) {
		warn.Printf(ctx, "nothing shows in %s until \"howdah job wait\" has published it", output[0])
	}
	p := &plan.Plan{Environment: env, Request: s.request(output[0], Runner(framework))}
	p.Executor = &local.Executor{FS: env.FS, Source: env.Source, Log: env.Log}
	if Runner(framework) == YARN {
		p.Executor = yarn.Executor{FS: env.FS, Binary: s.Program.forNodes}
	}
	return p, nil
}

var commitModes = map[IfExists]commit.Mode{Refuse: commit.Create, Overwrite: commit.Overwrite, ReplaceFolders: commit.ReplaceFolders}

func (s Spec) request(output string, runner Runner) plan.Request {
	return plan.Request{
		Choose: func(description protocol.Description) (protocol.Job, error) {
			job, err := s.selectJob(description)
			if err != nil {
				return job, err
			}
			return job, errors.Join(s.checkAgainst(job), s.checkDetach(job, runner))
		},
		Name: s.Program.name(), IsIdentity: s.Program.kind == identityProgram, InProcess: s.Program.kind == inProcessProgram,
		Paths: s.paths, InputFormat: s.InputFormat, Sample: s.Sample, Files: s.Files, Archives: s.Archives, Reducers: s.Reducers,
		AutoReducers: s.AutoReducers, Resume: s.Resume,
		Output: output, Mode: commitModes[s.IfOutputExists], OutputFormat: s.OutputFormat, Compress: s.Compress, ProfileDir: s.ProfileDir,
	}
}

// environment takes a copy of the site's configuration. [Spec.open] completes it.
func (s Spec) environment(site *conf.Configuration) *plan.Environment {
	env := &plan.Environment{Site: internalconf.New(), Override: s.apply, LocalPaths: s.Runner == Local, Log: io.Discard}
	if site != nil {
		env.Site = (*internalconf.Configuration)(site.Clone())
	}
	if s.Log != nil {
		env.Log = s.Log
	}
	env.Settings = env.Configure(protocol.Step{}).Settings()
	return env
}

// open builds the program if need be, and opens the storage.
func (s Spec) open(ctx context.Context, env *plan.Environment) (err error) {
	if env.Source, err = s.Program.native(ctx, env.Log); err == nil {
		env.FS, err = storage.New(env.Settings)
	}
	return err
}

func closeStorage(env *plan.Environment) {
	if env.FS != nil {
		_ = env.FS.Close() // Every file has been closed and checked by now.
		env.FS = nil
	}
}
