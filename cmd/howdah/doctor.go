package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/howdah/howdah/runtime/cluster"
)

func newDoctorCommand(g *globals) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check the cluster and your Kerberos login, and say how to mend each fault",
		Long: `Check that jobs can run on the cluster, and say how to mend each fault.

Under Kerberos the login is the ticket from kinit. To use a keytab, give any command --keytab FILE,
and --principal NAME if the file holds several.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			c, err := g.configuration()
			if err != nil {
				return err
			}
			findings := []cluster.Finding{}
			for finding := range cluster.Diagnose(command.Context(), c) {
				if findings = append(findings, finding); finding.Verdict == cluster.Fault {
					err = errors.New("jobs cannot run on the cluster until each fault is mended")
				}
				if !asJSON {
					fmt.Fprintf(command.OutOrStdout(), "%-9s%-17s%s\n", finding.Verdict, finding.Subject, printable(finding.Detail))
				}
			}
			if asJSON {
				err = errors.Join(err, printJSON(command.OutOrStdout(), findings))
			}
			return errors.Join(err, context.Cause(command.Context()))
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print the findings as a JSON array")
	return command
}
