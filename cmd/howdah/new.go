package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/howdah/howdah/cmd/howdah/internal/scaffold"
)

func newNewCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "new DIR",
		Short: "Start a job module with a mapper, a reducer and a test",
		Args:  oneArgument,
		RunE: func(command *cobra.Command, args []string) error {
			if err := scaffold.New(command.Context(), args[0]); err != nil {
				return err
			}
			fmt.Fprintf(command.ErrOrStderr(), "Made a job in %s. There, try:\n  go test\n  howdah run . --local -i main.go -o out\n", printable(args[0]))
			return nil
		},
	}
}
