// Package process runs a job binary as a child, under hashicorp/go-plugin.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"

	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/plugins/internal/rpc"
)

const (
	// leastStartTimeout lets a sound job start on a busy machine, however short its tasks' timeout.
	leastStartTimeout = 10 * time.Second
	// graceTime is how long a process that is ending may take before it is killed.
	graceTime = 3 * time.Second
	// longestSocketParent leaves room for go-plugin's names within a socket address's 103 bytes.
	longestSocketParent = 60
)

// A Process is a running job binary.
type Process struct {
	Control protocol.Control

	client    *plugin.Client
	command   *exec.Cmd
	output    *output
	socketDir string
	handshake *os.File
	lifeline  *os.File
	exited    chan struct{}
	overdue   atomic.Bool
}

// Options say how a binary is run.
type Options struct {
	Dir string
	// Env adds to this process's environment.
	Args, Env []string
	LinkFiles []*os.File
	// Log takes all that the process prints.
	Log io.Writer
	// Timeout bounds the job's init functions and whatever main does before Serve, unless it is 0.
	Timeout time.Duration
}

// Start runs the binary. If the process began but did not connect, the error is channel.ErrClosed
// and the Process can say why.
func Start(ctx context.Context, path string, options Options) (*Process, error) {
	p := &Process{command: exec.Command(path, options.Args...), output: &output{log: options.Log}, exited: make(chan struct{})}
	p.command.Dir = options.Dir
	// In a group of its own, the job can be ended with all that it started, and a signal meant
	// for the host is not taken for the job's failure.
	p.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.command.Stdout, p.command.Stderr = p.output, p.output
	// A grandchild that holds the output open must not keep us waiting.
	p.command.WaitDelay = 200 * time.Millisecond

	connecting, stopClock := context.WithCancel(ctx)
	defer stopClock()
	p.client = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  rpc.Handshake,
		VersionedPlugins: rpc.Plugins(nil),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		Logger:           hclog.NewNullLogger(),
		StartTimeout:     math.MaxInt64, // Its own timeout would kill the job without asking for its stack.
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: socketParent()},
		// The socket's name is gone after the first call, so the connection must never lapse.
		GRPCDialOptions: []grpc.DialOption{grpc.WithIdleTimeout(0)},
		SyncStdout:      p.output,
		SyncStderr:      p.output,
		RunnerFunc: func(_ hclog.Logger, template *exec.Cmd, socketDir string) (runner.Runner, error) {
			p.command.Env, p.socketDir = append(template.Env, options.Env...), socketDir
			return &childRunner{Process: p, ctx: ctx, connecting: connecting, options: options}, nil
		},
	})
	connection, err := p.client.Client()
	var dispensed any
	if err == nil {
		dispensed, err = connection.Dispense(rpc.PluginName)
	}
	switch {
	case err == nil:
		p.Control = dispensed.(protocol.Control)
		return p, nil
	case p.socketDir == "":
		return nil, fmt.Errorf("using the temporary folder; set TMPDIR to another: %w", err)
	case p.command.Process == nil:
		p.RemoveSocket()
		return nil, err
	case strings.Contains(err.Error(), "incompatible API version"):
		p.Stop()
		return nil, fmt.Errorf("it speaks a newer plugin protocol than this howdah; upgrade howdah (%w)", err)
	default:
		return p, errors.Join(channel.ErrClosed, err)
	}
}

// socketParent returns the temporary folder, if a path in it fits a socket's address and the
// handshake, which is one line of fields between bars.
func socketParent() string {
	dir, err := filepath.Abs(os.TempDir())
	if err != nil || len(dir) > longestSocketParent || strings.ContainsAny(dir, "|\n") {
		return "/tmp"
	}
	return dir
}

// Overdue reports whether the process was ended because it took too long to connect.
func (p *Process) Overdue() bool { return p.overdue.Load() }

// RemoveSocket unlinks the gRPC socket. Do so once connected: then not even SIGKILL leaves it behind.
func (p *Process) RemoveSocket() { _ = os.RemoveAll(p.socketDir) }

// PID returns the process's ID.
func (p *Process) PID() int { return p.command.Process.Pid }

// Exited is closed when the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Postmortem waits for the process to end, and returns how it did and the last that it printed.
// With dump set, it first makes the process print every goroutine's stack and exit.
func (p *Process) Postmortem(dump bool) (*os.ProcessState, string) {
	if dump {
		p.askForStacks()
	}
	p.awaitExit()
	p.Stop()
	return p.command.ProcessState, p.output.recent()
}

func (p *Process) askForStacks() {
	p.output.startCrashReport()
	_ = p.command.Process.Signal(syscall.SIGQUIT)
}

func (p *Process) awaitExit() {
	select {
	case <-p.exited:
	case <-time.After(graceTime):
		_ = p.command.Process.Kill()
	}
}

// Stop ends the process and waits for it. A plugin keeps nothing that needs saving, so it is
// simply killed, which also works when it is frozen.
func (p *Process) Stop() {
	_ = p.command.Process.Kill()
	<-p.exited
	p.client.Kill()
	channel.CloseAll([]*os.File{p.handshake, p.lifeline})
	p.RemoveSocket()
}

// childRunner shows go-plugin a private pipe as the child's standard output, so that nothing
// which user code prints can be taken for the handshake.
type childRunner struct {
	*Process
	// ctx bounds the process's life, and connecting ends with its start.
	ctx, connecting context.Context
	options         Options
}

func (r *childRunner) Start(context.Context) error {
	handshake, childHandshake, err := os.Pipe()
	if err != nil {
		return err
	}
	childLifeline, lifeline, err := os.Pipe()
	if err != nil {
		channel.CloseAll([]*os.File{handshake, childHandshake})
		return err
	}
	defer channel.CloseAll([]*os.File{childHandshake, childLifeline})
	r.command.ExtraFiles = append([]*os.File{childHandshake, childLifeline}, r.options.LinkFiles...)
	if err := r.command.Start(); err != nil {
		channel.CloseAll([]*os.File{handshake, lifeline})
		return err
	}
	r.handshake, r.lifeline = handshake, lifeline
	keepRunning := context.AfterFunc(r.ctx, func() { _ = r.command.Process.Kill() })
	go func() {
		_ = r.command.Wait() // ProcessState has the outcome.
		keepRunning()
		_ = syscall.Kill(-r.PID(), syscall.SIGKILL)
		_ = handshake.Close()
		close(r.exited)
	}()
	if r.options.Timeout > 0 {
		go r.watchStart()
	}
	return nil
}

func (r *childRunner) watchStart() {
	select {
	case <-r.connecting.Done():
	case <-time.After(max(r.options.Timeout, leastStartTimeout)):
		r.overdue.Store(true)
		r.askForStacks()
		r.awaitExit()
	}
}

func (r *childRunner) Wait(context.Context) error {
	<-r.exited
	return nil
}

// Kill lets a process that is already ending finish, so that its own exit status is kept.
func (r *childRunner) Kill(context.Context) error {
	r.awaitExit()
	return nil
}

func (r *childRunner) ID() string {
	if r.command.Process == nil {
		return ""
	}
	return strconv.Itoa(r.PID())
}

func (r *childRunner) Stdout() io.ReadCloser         { return r.handshake }
func (*childRunner) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }
func (r *childRunner) Name() string                  { return r.command.Path }
func (*childRunner) Diagnose(context.Context) string { return "" }

func (*childRunner) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (*childRunner) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}
