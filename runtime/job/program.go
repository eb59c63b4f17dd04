package job

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/howdah/howdah/internal/gobuild"
	"github.com/howdah/howdah/internal/wire/boundary"
	"github.com/howdah/howdah/plugins"
	"github.com/howdah/howdah/runtime/internal/engine/identity"
	"github.com/howdah/howdah/runtime/internal/engine/streaming"
	"github.com/howdah/howdah/runtime/internal/schedule/plan"
)

// A Program is the code of a job.
type Program struct {
	kind   programKind
	path   string
	source boundary.Source
}

type programKind int

const (
	noProgram programKind = iota
	binaryProgram
	packageProgram
	identityProgram
	streamingProgram
	inProcessProgram
)

// Binary is a job that is built already. It must run both here and wherever the tasks do.
func Binary(path string) Program { return Program{kind: binaryProgram, path: path} }

// Package is the folder of a job's main package, which is built for each system that needs it.
func Package(dir string) Program { return Program{kind: packageProgram, path: dir} }

// Identity is the job that copies records, and so converts between formats and codecs.
func Identity() Program { return Program{kind: identityProgram, path: "identity"} }

// Streaming is the job that runs other programs as its mapper and reducer. Hadoop Streaming's
// settings describe it, such as stream.map.streamprocessor: see docs/settings.md.
func Streaming() Program { return Program{kind: streamingProgram, path: "streaming"} }

// InProcess is a job that runs inside this program, one task at a time; see sdk.InProcess. It can
// run only locally.
func InProcess(source plugins.Source) Program {
	return Program{kind: inProcessProgram, path: "job", source: boundary.Source(source)}
}

// Find interprets the JOB of the command line: the word "identity", a package's folder or a binary.
func Find(name string) (Program, error) {
	if name == "identity" {
		return Identity(), nil
	}
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return Program{}, fmt.Errorf(`the job must be a binary, a Go package's folder or the word "identity": %w`, err)
	case info.IsDir():
		return Package(name), nil
	case filepath.Ext(name) == ".go":
		return Program{}, fmt.Errorf("%s is a source file; give the folder of its package, %s", name, filepath.Dir(name))
	}
	return Binary(name), nil
}

// String returns the program's path.
func (p Program) String() string { return p.path }

// Usage lists the jobs, named inputs and parameters that the program has, as --help shows them.
func (p Program) Usage(ctx context.Context) (string, error) {
	source, err := p.native(ctx, io.Discard)
	if err != nil {
		return "", err
	}
	plugin, err := plugins.Start(ctx, source, "", io.Discard, 0)
	if err != nil {
		return "", err
	}
	defer plugin.Close()
	return plugin.Description.Usage(), nil
}

func (p Program) name() string {
	if absolute, err := filepath.Abs(p.path); err == nil {
		return filepath.Base(absolute)
	}
	return p.path
}

// native returns the program as it runs on this machine. One that has no process of its own prints to log.
func (p Program) native(ctx context.Context, log io.Writer) (boundary.Source, error) {
	switch p.kind {
	case noProgram:
		return boundary.Source{}, plan.WrongUsage("the spec has no Program")
	case identityProgram:
		return identity.Source(), nil
	case streamingProgram:
		return streaming.Source(log), nil
	case inProcessProgram:
		return p.source, nil
	}
	path, err := p.binary(ctx, gobuild.Native(), false)
	return boundary.Binary(path), err
}

// forNodes returns the binary for a cluster, or "" if the host serves the job itself.
func (p Program) forNodes(ctx context.Context, platform gobuild.Platform) (string, error) {
	switch p.kind {
	case identityProgram, streamingProgram:
		return "", nil
	case inProcessProgram:
		return "", plan.WrongUsage("a job that lives in this process cannot run on YARN; use job.Package or job.Binary")
	}
	return p.binary(ctx, platform, true)
}

func (p Program) binary(ctx context.Context, platform gobuild.Platform, static bool) (path string, err error) {
	if p.kind == packageProgram {
		path, err = gobuild.Cached(ctx, p.path, platform)
	} else {
		path, err = filepath.Abs(p.path)
	}
	if err != nil {
		return "", err
	}
	return path, gobuild.CheckJob(path, platform, static)
}
