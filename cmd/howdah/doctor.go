package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/howdah/howdah/runtime/cluster"
)

func newDoctorCommand(g *globals) *cobra.Command {
	var asJSON, runsJob bool
	command := &cobra.Command{
		Use:   "doctor [PATH]",
		Short: "Check the cluster and your Kerberos login, and say how to mend each fault",
		Long: `Check that jobs can run on the cluster, and say how to mend each fault. With a PATH, check only
the store that holds it: its mount table, S3 bucket, erasure coding and encryption key.

Under Kerberos the login is the ticket from kinit. To use a keytab, give any command --keytab FILE,
and --principal NAME if the file holds several.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			c, err := g.configuration()
			if err != nil {
				return err
			}
			checks, where := cluster.Diagnose(command.Context(), c), "the cluster"
			switch {
			case len(args) > 0 && runsJob:
				return wrongUsage("--run checks the cluster, so it takes no PATH")
			case len(args) > 0:
				checks, where = cluster.DiagnosePath(command.Context(), c, args[0]), args[0]
			case runsJob:
				checks = cluster.DiagnoseRun(command.Context(), c)
			}
			findings := []cluster.Finding{}
			for finding := range checks {
				if findings = append(findings, finding); finding.Verdict == cluster.Fault {
					err = fmt.Errorf("jobs cannot run on %s until each fault is mended", where)
				}
				if !asJSON {
					fmt.Fprintf(command.OutOrStdout(), "%-9s%-17s%s\n", finding.Verdict, finding.Subject, strings.ReplaceAll(printable(finding.Detail), "\n", "\n"+strings.Repeat(" ", 9+17)))
				}
			}
			if asJSON {
				err = errors.Join(err, printJSON(command.OutOrStdout(), findings))
			}
			return errors.Join(err, context.Cause(command.Context()))
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print the findings as a JSON array")
	command.Flags().BoolVar(&runsJob, "run", false, "end with a tiny job through map, shuffle and reduce")
	return command
}
