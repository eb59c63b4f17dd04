package main

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/howdah/howdah/cmd/howdah/internal/schemagen"
	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/runtime/job"
)

func newSchemaCommand(g *globals) *cobra.Command {
	var dir, packageName, format string
	gen := &cobra.Command{
		Use:   "gen [-o DIR --package NAME] PATH...",
		Short: "Turn data files and .avsc files into Go types",
		Long: `Turn data files and .avsc files into Go types.

A Parquet, ORC, Avro, CSV or JSON file, or a folder of them, gives a struct that reads its rows.
Without -o it is printed. In .avsc files and their folders, which may come in any order and use each
other's types, each record, enum and fixed gives a type. Each goes to a file NAME_avro.go in DIR.`,
		Example: "  howdah schema gen trips.parquet\n  howdah schema gen -o shop --package shop schemas/",
		Args:    someArguments,
		RunE: func(command *cobra.Command, paths []string) error {
			schemas, data := schemagen.Sort(paths)
			flags := command.Flags()
			if len(schemas) > 0 && !flags.Changed("output") || flags.Changed("output") && !flags.Changed("package") {
				return wrongUsage("schema gen needs both -o DIR and --package NAME, unless it is to print the struct for a data file")
			}
			if !flags.Changed("package") {
				packageName = "main"
			}
			if err := schemagen.CheckPackageName(packageName); err != nil {
				return wrongUsage("--package: %w", err)
			}
			tables, err := readTables(command.Context(), g, data, format)
			if err != nil {
				return err
			}
			if !flags.Changed("output") {
				return schemagen.Print(command.OutOrStdout(), packageName, tables)
			}
			files, err := schemagen.Generate(schemas, packageName, tables...)
			if err != nil {
				return err
			}
			return schemagen.Write(dir, files)
		},
	}
	gen.Flags().StringVarP(&dir, "output", "o", "", "write the Go files to `DIR`")
	gen.Flags().StringVar(&packageName, "package", "", "the Go package's `NAME` (default: main, without -o)")
	gen.Flags().StringVar(&format, "input-format", "", "read the data files as `FORMAT`, csv or json, whatever their names")
	completeWords(gen, "input-format", "csv", "json")
	command := &cobra.Command{
		Use:   "schema",
		Short: "Turn schemas and data files into Go types",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return wrongUsage("schema needs a subcommand: gen") },
	}
	command.AddCommand(gen)
	return command
}

// readTables returns the rows of data files. Paths that give the same name are parts of one table.
func readTables(ctx context.Context, g *globals, paths []string, format string) (tables []schemagen.Table, err error) {
	parts := map[string][]string{}
	for _, path := range paths {
		if isLocal(path) {
			if path, err = filepath.Abs(path); err != nil {
				return nil, err
			}
		}
		name := schemagen.TableName(path)
		parts[name] = append(parts[name], path)
	}
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		input := inputFlags{format: format, local: isLocal(parts[name][0])}
		site, spec, err := input.spec(g, parts[name])
		if err != nil {
			return nil, err
		}
		text, err := job.RowSchema(ctx, site, spec)
		if err != nil {
			return nil, err
		}
		row, err := schema.Parse(text)
		if err != nil {
			return nil, err
		}
		tables = append(tables, schemagen.Table{Name: name, Row: row})
	}
	return tables, nil
}

// isLocal reports whether a path or a glob names something on this machine. If not, it is on the default file system.
func isLocal(path string) bool {
	_, err := os.Stat(path)
	matches, _ := filepath.Glob(path)
	return err == nil || len(matches) > 0
}
