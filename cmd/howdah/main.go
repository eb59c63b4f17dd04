// Howdah runs MapReduce jobs written in Go, on this machine or on a Hadoop cluster.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/howdah/howdah/internal/gobuild"
	"github.com/howdah/howdah/internal/wire/entry"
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
	command, err := dispatch(gobuild.WithWatcher(ctx, g.announceBuild), newRootCommand(g), args)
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

// dispatch runs the command that args name, and returns it.
func dispatch(ctx context.Context, root *cobra.Command, args []string) (*cobra.Command, error) {
	root.InitDefaultCompletionCmd()
	command, rest, _ := root.Find(args) // Executing it reports the error.
	if completing := len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd); !completing {
		if err := checkDashes(command, rest); err != nil {
			return command, err
		}
	}
	root.SetArgs(args)
	return root.ExecuteContextC(ctx)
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
