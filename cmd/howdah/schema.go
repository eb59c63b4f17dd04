package main

import (
	"github.com/spf13/cobra"

	"github.com/howdah/howdah/cmd/howdah/internal/schemagen"
)

func newSchemaCommand() *cobra.Command {
	var dir, packageName string
	gen := &cobra.Command{
		Use:   "gen -o DIR --package NAME PATH...",
		Short: "Turn .avsc files and folders into Go types",
		Long: `Turn .avsc files and folders into Go types.

The paths may come in any order, and a type defined in one file can be used in the others. Each
record, enum and fixed gets a file NAME_avro.go in DIR.`,
		Example: "  howdah schema gen -o shop --package shop schemas/",
		Args:    someArguments,
		RunE: func(_ *cobra.Command, paths []string) error {
			if err := schemagen.CheckPackageName(packageName); err != nil {
				return wrongUsage("--package: %w", err)
			}
			files, err := schemagen.Generate(paths, packageName)
			if err != nil {
				return err
			}
			return schemagen.Write(dir, files)
		},
	}
	gen.Flags().StringVarP(&dir, "output", "o", "", "write the Go files to `DIR`")
	gen.Flags().StringVar(&packageName, "package", "", "the Go package's `NAME`")
	_ = gen.MarkFlagRequired("output")
	_ = gen.MarkFlagRequired("package")
	command := &cobra.Command{
		Use:   "schema",
		Short: "Work with Avro schemas",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return wrongUsage("schema needs a subcommand: gen") },
	}
	command.AddCommand(gen)
	return command
}
