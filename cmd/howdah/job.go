package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/howdah/howdah/runtime/cluster"
	"github.com/howdah/howdah/runtime/job"
)

// jobCommands are the subcommands of "howdah job", with their flags.
type jobCommands struct {
	*globals
	asJSON, all bool
	logOptions  cluster.LogOptions
}

func newJobCommand(g *globals) *cobra.Command {
	j := &jobCommands{globals: g}
	list := j.command("list", "List the MapReduce jobs that have not ended", j.list)
	list.Args = cobra.NoArgs
	list.Flags().BoolVarP(&j.all, "all", "a", false, "also list those that have ended")

	logs := j.command("logs ID", "Print what a job's tasks printed, or with an attempt's ID, what that one did", j.logs)
	logs.Flags().BoolVar(&j.logOptions.Failed, "failed", false, "print only the logs of attempts that failed")
	logs.Flags().BoolVar(&j.logOptions.Master, "master", false, "print the ApplicationMaster's logs instead")
	logs.MarkFlagsMutuallyExclusive("failed", "master")

	root := &cobra.Command{
		Use:   "job",
		Short: "Follow and control jobs on a cluster",
		Long:  "Follow and control jobs on a cluster.\n\nID is a job's, such as job_1700000000000_0001, or that of its YARN application.",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return wrongUsage("want one of list, status, wait, counters, logs and kill")
		},
	}
	root.AddCommand(
		list,
		j.statusCommand("status ID", "Show a job's state and progress", j.status),
		j.statusCommand("wait ID", "Wait for a job to end, and fail unless it succeeded", j.wait),
		j.statusCommand("counters ID", "Print a job's counters: group, name and value", j.counters),
		j.statusCommand("kill ID", "Stop a job, and delete its unfinished output", j.kill),
	)
	for _, command := range root.Commands() {
		command.Flags().BoolVar(&j.asJSON, "json", false, "print JSON")
	}
	root.AddCommand(logs)
	return root
}

// A jobRequest is one command's call on the cluster.
type jobRequest struct {
	client *cluster.Client
	id     string
	out    io.Writer
}

func (j *jobCommands) command(use, short string, run func(context.Context, jobRequest) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: oneArgument, RunE: func(command *cobra.Command, args []string) error {
		return j.request(command, args, run)
	}}
}

func (j *jobCommands) request(command *cobra.Command, args []string, run func(context.Context, jobRequest) error) error {
	c, err := j.configuration()
	if err != nil {
		return err
	}
	client, err := cluster.Open(c)
	if err != nil {
		return err
	}
	defer func() { _ = client.Close() }()
	err = run(command.Context(), jobRequest{client, strings.TrimSpace(strings.Join(args, "")), command.OutOrStdout()})
	if errors.Is(err, cluster.ErrMalformedID) {
		return usageError{err}
	}
	return err
}

// statusCommand makes a command that under --json prints one status, on failure too. The state is
// then empty if it could not be learnt.
func (j *jobCommands) statusCommand(use, short string, run func(context.Context, jobRequest) (cluster.Status, error)) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: oneArgument, RunE: func(command *cobra.Command, args []string) error {
		var status cluster.Status
		err := j.request(command, args, func(ctx context.Context, r jobRequest) (err error) {
			if j.asJSON {
				r.out = io.Discard
			}
			status, err = run(ctx, r)
			return err
		})
		if !j.asJSON {
			return err
		}
		if status.ID == "" {
			status.ID = args[0]
		}
		if err != nil && status.Error == "" {
			status.Error = err.Error()
		}
		if status.Counters == nil {
			status.Counters = job.Counters{}
		}
		return errors.Join(err, printJSON(command.OutOrStdout(), status))
	}}
}

func (j *jobCommands) list(ctx context.Context, r jobRequest) error {
	statuses, err := r.client.List(ctx, cluster.ListOptions{All: j.all})
	if err != nil {
		return err
	} else if j.asJSON {
		return printJSON(r.out, statuses)
	}
	table := tabwriter.NewWriter(r.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tSTATE\tSTARTED\tUSER\tQUEUE\tNAME")
	for _, s := range statuses {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", s.ID, s.State, clockTime(s.Started), oneLine(s.User), oneLine(s.Queue), oneLine(s.Name))
	}
	return table.Flush()
}

func clockTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime)
}

func (j *jobCommands) status(ctx context.Context, r jobRequest) (cluster.Status, error) {
	s, err := r.client.Status(ctx, r.id)
	if err != nil {
		return s, err
	}
	for _, row := range [][2]string{
		{"id", s.ID}, {"name", s.Name}, {"state", string(s.State)},
		{"progress", fmt.Sprintf("map %d%%  reduce %d%%", percent(s.MapProgress), percent(s.ReduceProgress))},
		{"user", s.User}, {"queue", s.Queue}, {"started", clockTime(s.Started)}, {"finished", clockTime(s.Finished)}, {"tracking", s.TrackingURL},
	} {
		if row[1] != "" {
			fmt.Fprintf(r.out, "%-10s%s\n", row[0], oneLine(row[1]))
		}
	}
	if s.Error != "" {
		fmt.Fprintf(r.out, "\n%s\n", printable(s.Error))
	}
	return s, nil
}

func (j *jobCommands) wait(ctx context.Context, r jobRequest) (cluster.Status, error) {
	j.terminal.steps = []job.Progress{{ID: r.id}} // There is no need to announce it, and its number of tasks is not known.
	s, err := r.client.Wait(ctx, r.id, func(s cluster.Status) {
		j.terminal.showProgress(job.Progress{ID: r.id, Map: s.MapProgress, Reduce: s.ReduceProgress, Reduces: 1, TrackingURL: s.TrackingURL})
	})
	j.terminal.clear()
	switch {
	case err != nil && ctx.Err() != nil:
		return s, fmt.Errorf("%w; %s goes on", err, r.id)
	case err != nil:
		return s, err
	case s.State != cluster.Succeeded:
		return s, errors.New(s.Error)
	}
	fmt.Fprintln(j.terminal, s.ID, "succeeded")
	return s, nil
}

func (j *jobCommands) counters(ctx context.Context, r jobRequest) (cluster.Status, error) {
	s, err := r.client.Status(ctx, r.id)
	if err == nil && s.Counters == nil {
		err = fmt.Errorf("no server has counters for %s, whose state is %s", s.ID, s.State)
	}
	for _, group := range slices.Sorted(maps.Keys(s.Counters)) {
		for _, name := range slices.Sorted(maps.Keys(s.Counters[group])) {
			fmt.Fprintf(r.out, "%s\t%s\t%d\n", oneLine(group), oneLine(name), s.Counters[group][name])
		}
	}
	return s, err
}

func (j *jobCommands) kill(ctx context.Context, r jobRequest) (cluster.Status, error) {
	s, err := r.client.Kill(ctx, r.id)
	if err != nil {
		return s, err
	} else if s.State != cluster.Killed {
		return s, fmt.Errorf("%s had ended already: its state is %s", s.ID, s.State)
	}
	fmt.Fprintln(j.terminal, s.ID, "was killed")
	return s, nil
}

func (j *jobCommands) logs(ctx context.Context, r jobRequest) error {
	if r.out == os.Stdout {
		r.out = newTerminal(os.Stdout) // It keeps what tasks printed from driving a terminal.
	}
	return r.client.WriteLogs(ctx, r.out, r.id, j.logOptions)
}
