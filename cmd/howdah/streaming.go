package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/conf"
	"github.com/howdah/howdah/runtime/job"
)

func newStreamingCommand(g *globals) *cobra.Command {
	command := &cobra.Command{
		Use:   "streaming -input PATH... -output DIR [-mapper COMMAND] [-reducer COMMAND]",
		Short: "Run a Hadoop Streaming job, whose mapper and reducer are any programs",
		Long: `Run a Hadoop Streaming job, whose mapper and reducer are any programs.

This takes the place of "hadoop jar hadoop-streaming.jar", with the same flags. The job runs on the
cluster that $HADOOP_CONF_DIR describes, or else on this machine. Commands pass through no shell.`,
		Example:            "  howdah streaming -files m.py,r.py -input in -output out -mapper m.py -reducer r.py",
		DisableFlagParsing: true,
		RunE: func(command *cobra.Command, args []string) error {
			given, err := parseStreamingFlags(args)
			if err != nil {
				return err
			} else if given.has("help") || given.has("info") {
				return command.Help()
			}
			return runStreaming(warn.To(command.Context(), g.terminal), g, given)
		},
	}
	command.SetHelpFunc(func(command *cobra.Command, _ []string) {
		fmt.Fprintf(command.OutOrStdout(), "%s\n\nUsage:\n  howdah %s\n\nExample:\n%s\n\nFlags:\n%s", command.Long, command.Use, command.Example, streamingUsage())
	})
	return command
}

func runStreaming(ctx context.Context, g *globals, given streamingArgs) error {
	site, spec, err := given.describeJob(ctx, g)
	if err != nil {
		return err
	}
	packed, err := packFolders(&spec)
	defer func() { _ = os.RemoveAll(packed) }()
	if err != nil {
		return err
	}
	log := &hadoopLog{terminal: g.terminal}
	spec.Log, spec.Progress = g.terminal, log.showProgress
	spec.Detach = given.has("background") && isForCluster(site, spec.Settings)
	j := job.New(site, spec)
	if spec.Detach {
		if err := j.Submit(ctx); err != nil {
			return err
		}
		log.announce(j.ID(), "")
		log.print(streamJobLogger, "Job is running in background.")
	} else {
		result, err := j.WaitForCompletion(ctx)
		if log.showResult(result, err); err != nil {
			return err
		}
	}
	log.print(streamJobLogger, "Output directory: %s", oneLine(spec.Output))
	return nil
}

func isForCluster(site *conf.Configuration, overrides map[string]string) bool {
	c := site.Clone()
	for key, value := range overrides {
		c.Set(key, value)
	}
	framework, _ := setting.Framework.Get(c.Settings()) // The job reports a wrong one.
	return job.Runner(framework) == job.YARN
}
