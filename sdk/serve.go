package sdk

import (
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/wire/boundary"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/plugins"
	"github.com/howdah/howdah/serde"
)

// Serve offers one or more jobs to the howdah that started this program, and does not return.
// Several jobs need names: see [Job.Named]. Started by hand, the program says how to run it.
func Serve(job Runnable, more ...Runnable) {
	p := newProgram(job, more)
	if !plugins.Hosted() {
		os.Exit(p.explain())
	}
	// Batches are garbage almost at once. With next to nothing else on the heap, the collector
	// would run every few of them; these bytes, which are never touched, space it out.
	ballast := make([]byte, 16<<20)
	err := plugins.Serve(p)
	runtime.KeepAlive(ballast)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// InProcess returns the jobs as a plugin that runs inside the calling program, where a debugger
// can reach them. A driver can pass it to runtime/job for local runs.
func InProcess(job Runnable, more ...Runnable) plugins.Source {
	return plugins.Source(boundary.InProcess(newProgram(job, more)))
}

// A program is the jobs of one binary.
type program []*plan

func newProgram(first Runnable, more []Runnable) (p program) {
	for _, job := range append([]Runnable{first}, more...) {
		p = append(p, newPlan(job.lastStep()))
	}
	return p
}

func (p program) plan(name string) *plan {
	return p[slices.IndexFunc(p, func(job *plan) bool { return job.name == name })]
}

func (p program) describe() (description protocol.Description, err error) {
	for _, plan := range p {
		if len(p) > 1 && (plan.name == "" || p.plan(plan.name) != plan) {
			return description, fmt.Errorf("each of the %d jobs passed to sdk.Serve needs a name of its own; see Job.Named", len(p))
		}
		job, err := plan.describe()
		if err != nil {
			return description, fmt.Errorf("the job is not well defined: %w", err)
		}
		description.Jobs = append(description.Jobs, job)
	}
	return description, nil
}

// explain tells someone who started the binary by hand what to do, and returns the exit status.
func (p program) explain() int {
	description, err := p.describe()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	out, status := os.Stderr, 2
	if slices.Contains(os.Args[1:], "--help") || slices.Contains(os.Args[1:], "-h") {
		out, status = os.Stdout, 0
	}
	fmt.Fprintf(out, "This is a Howdah job. Run it with:\n\n  howdah run %s -i INPUT -o OUTPUT\n%s", os.Args[0], description.Usage())
	return status
}

func (p program) InputFormat(job, name string) formats.InputFormat {
	return p.plan(job).inputFormats[name]
}

func (p program) OutputFormat(job, name string) formats.OutputFormat {
	return p.plan(job).outputFormats[name]
}

func (p program) Factory(job string, settings formats.Settings) *serde.Factory {
	return p.plan(job).factory(settings)
}

func (p program) Connect(link *channel.Link, probe boundary.Probe) protocol.Control {
	return &service{program: p, link: link, probe: probe}
}
