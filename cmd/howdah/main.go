// Howdah runs MapReduce jobs written in Go, on this machine or on a Hadoop cluster.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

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
	exitHungUp      = 129
	exitInterrupted = 130
)

func main() {
	cluster.ServeTask(entry.Process{Args: os.Args})
	os.Exit(execute(os.Args[1:]))
}

func execute(args []string) int {
	g := &globals{terminal: newTerminal(os.Stderr)}
	ctx, stop := interruptible(&g.lastStep)
	defer stop()
	slog.SetDefault(slog.New(warningHandler{g.terminal}))
	command, err := dispatch(gobuild.WithWatcher(ctx, g.announceBuild), newRootCommand(g), args)
	if err == nil {
		return 0
	}
	status := exitFailure
	switch {
	case errors.Is(context.Cause(ctx), errHungUp):
		status = exitHungUp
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
	if completing := len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd); !completing && !command.DisableFlagParsing {
		if err := checkDashes(command, rest); err != nil {
			return command, err
		}
	}
	root.SetArgs(args)
	return root.ExecuteContextC(ctx)
}
