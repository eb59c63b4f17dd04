// Howdah runs MapReduce jobs written in Go, on this machine or on a Hadoop cluster.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/howdah/howdah/internal/entry"
	"github.com/howdah/howdah/runtime/cluster"
	"github.com/howdah/howdah/runtime/job"
)

// Exit statuses.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

var errInterrupted = errors.New("interrupted")

func main() {
	cluster.ServeTask(entry.Process{Args: os.Args})
	os.Exit(execute(os.Args[1:]))
}

func execute(args []string) int {
	ctx, stop := interruptible()
	defer stop()
	g := &globals{terminal: newTerminal(os.Stderr)}
	slog.SetDefault(slog.New(warningHandler{g.terminal}))
	root := newRootCommand(g)
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	status := exitFailure
	switch {
	case ctx.Err() != nil:
		status = exitInterrupted
	case !g.started || errors.Is(err, job.ErrSpec) || errors.As(err, new(usageError)):
		status = exitUsage
	}
	if !g.started && command.Name() == "run" && wantsJSON(args) {
		_ = printJSON(os.Stdout, newReport(job.Result{State: job.Failed}, err))
	}
	g.terminal.clear()
	fmt.Fprintf(os.Stderr, "howdah: %s\n", printable(err.Error()))
	if status == exitUsage {
		fmt.Fprintf(os.Stderr, "See '%s --help'.\n", command.CommandPath())
	}
	return status
}

// interruptible returns a context that the first Ctrl-C or SIGTERM ends. A second one ends the
// process, for a user who will not wait for the clean-up.
func interruptible() (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel(errInterrupted)
		<-signals
		os.Exit(exitInterrupted)
	}()
	return ctx, func() { signal.Stop(signals) }
}
