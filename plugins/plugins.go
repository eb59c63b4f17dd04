// Package plugins is the boundary between a task host and a job's process, with both of its ends.
//
// hashicorp/go-plugin starts the process and carries control calls over gRPC. Records cross beside
// it, in batches, through shared memory. Job authors use package sdk and drivers use package
// runtime/job; neither needs more of this package than a [Source], or [Hosted] for a program that
// is both. [Start] and [Serve] take types that only Howdah's own packages can make.
package plugins

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/wire/boundary"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/plugins/internal/process"
	"github.com/howdah/howdah/plugins/internal/remote"
)

// A Source is where a job's plugins come from. sdk.InProcess makes one, and job.InProcess takes it.
type Source boundary.Source

// handle implements boundary.Handle.
type handle struct {
	control protocol.Control
	link    *channel.Link

	process                     *process.Process // nil in process
	inputFormats, outputFormats *remote.Client
	// release lets a plugin in this process free its end of the link.
	release func()
	// supervisor is such a plugin, if it runs programs.
	supervisor boundary.Supervisor
}

// Start starts a plugin in the working folder dir, and sends what it prints to log. The plugin is
// killed when ctx ends. Unless timeout is 0, it bounds what the job does before it serves.
func Start(ctx context.Context, s boundary.Source, dir string, log io.Writer, timeout time.Duration) (*boundary.Plugin, error) {
	link, files, err := channel.New()
	if err != nil {
		return nil, err
	}
	p := &handle{link: link, inputFormats: remote.NewClient(link.InputFormats), outputFormats: remote.NewClient(link.OutputFormats)}
	if s.Program() != nil {
		err = p.connect(s.Program(), files)
	} else {
		options := process.Options{Dir: dir, LinkFiles: files, Log: log, Timeout: timeout}
		if test := s.Test(); test != nil {
			options.Dir, options.Args, options.Env = test.Dir, test.Args, test.Env
		}
		err = p.spawn(ctx, s.Path(), options)
	}
	var description protocol.Description
	if err == nil {
		description, err = p.control.Describe(ctx, protocol.DescribeRequest{Version: protocol.Version})
	}
	switch {
	case err == nil:
		if p.process != nil {
			p.process.RemoveSocket()
		}
		return &boundary.Plugin{Control: p.control, Handle: p, Link: link, Description: description}, nil
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case p.process != nil && p.process.Overdue():
		failure := p.Postmortem(true)
		failure.Message = "if its start is only slow, raise mapreduce.task.timeout"
		err = fmt.Errorf("the job %s did not reach sdk.Serve in time; %w", s.Path(), failure)
	case errors.Is(err, channel.ErrClosed):
		failure := p.Postmortem(false)
		failure.Message += failure.Advice()
		err = fmt.Errorf("the job %s failed before it reached sdk.Serve, which its main function must call: %w", s.Path(), failure)
	}
	p.Close()
	return nil, err
}

func (p *handle) spawn(ctx context.Context, path string, options process.Options) error {
	defer channel.CloseAll(options.LinkFiles)
	absolute, err := filepath.Abs(path)
	if err == nil {
		p.process, err = process.Start(ctx, absolute, options)
	}
	if errors.Is(err, os.ErrPermission) && p.process == nil {
		err = fmt.Errorf("%w; if its folder is mounted noexec, move the binary, or for a package set XDG_CACHE_HOME to another folder", err)
	}
	if err != nil {
		return fmt.Errorf("starting the job %s: %w", path, err)
	}
	p.control = p.process.Control
	go func() {
		// A child of the plugin may have inherited its sockets, so their end does not tell of its death.
		<-p.process.Exited()
		p.link.Hangup()
	}()
	return nil
}

func (p *handle) connect(program boundary.Program, files []*os.File) error {
	link, err := channel.Join(files)
	if err != nil {
		return err
	}
	users := new(sync.WaitGroup)
	users.Add(1) // The host may start a task even after it has hung up.
	p.release = sync.OnceFunc(users.Done)
	serveFormats(link, program, users)
	service := program.Connect(link, boundary.Probe{})
	p.control = detached{Control: service, users: users}
	p.supervisor, _ = service.(boundary.Supervisor)
	go func() {
		users.Wait()
		link.Close()
	}()
	return nil
}

// detached gives each task a goroutine of its own, so that the caller is answered even if user code
// ends it or never returns. users keeps the link's memory mapped for as long as that code runs.
type detached struct {
	protocol.Control
	users *sync.WaitGroup
}

func (c detached) RunTask(ctx context.Context, request protocol.TaskRequest) (protocol.TaskResult, error) {
	type outcome struct {
		result protocol.TaskResult
		err    error
	}
	done := make(chan outcome, 1)
	c.users.Go(func() {
		// This stands if user code ends the goroutine, as t.Fatal does.
		o := outcome{result: protocol.TaskResult{Failure: &protocol.Failure{Message: "user code called runtime.Goexit"}}}
		defer func() { done <- o }()
		o.result, o.err = c.Control.RunTask(ctx, request)
	})
	select {
	case o := <-done:
		return o.result, o.err
	case <-ctx.Done():
		return protocol.TaskResult{}, context.Cause(ctx)
	}
}

func (p *handle) InputFormat(job, name string) formats.InputFormat {
	return remote.Format{Client: p.inputFormats, Job: job, Name: name}
}

func (p *handle) OutputFormat(job, name string) formats.OutputFormat {
	return remote.Format{Client: p.outputFormats, Job: job, Name: name}
}

func (p *handle) PID() int {
	if p.process == nil {
		return 0
	}
	return p.process.PID()
}

func (p *handle) Close() {
	if p.process != nil {
		p.process.Stop()
	}
	if p.supervisor != nil {
		p.link.Hangup()
		p.supervisor.Wait()
	}
	if p.release != nil {
		p.release()
	}
	p.link.Close()
	p.inputFormats.Close()
	p.outputFormats.Close()
}
