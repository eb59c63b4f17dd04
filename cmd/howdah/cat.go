package main

import (
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/howdah/howdah/runtime/job"
)

func newCatCommand(g *globals) *cobra.Command {
	var input inputFlags
	var selection job.Selection
	command := &cobra.Command{
		Use:   "cat PATH...",
		Short: "Print each record of data files as one line",
		Long: `Print each record of data files as one line.

A line of text is printed as it is, a Parquet or ORC row as plain JSON, an Avro datum in Avro's JSON,
and a SequenceFile's record as key, tab and value, spelled as in Java. With --columns, the rows of
Avro, CSV and JSON files are plain JSON too. A PATH is a file, a folder or a glob.`,
		Example: "  howdah cat counts | head\n  howdah cat trips.parquet --columns fare,tip --limit 10\n  howdah cat --job ./events 'hdfs:///events/2024-*'",
		Args:    someArguments,
		RunE: func(command *cobra.Command, paths []string) error {
			if command.Flags().Changed("limit") && selection.Limit < 1 {
				return wrongUsage("--limit needs a number of records above 0")
			} else if command.Flags().Changed("columns") && len(selection.Columns) == 0 {
				return wrongUsage("--columns needs the name of a column")
			}
			site, spec, err := input.spec(g, paths)
			if err != nil {
				return err
			}
			out := command.OutOrStdout()
			if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
				out = screen{file}
			}
			return selection.Print(command.Context(), site, spec, out)
		},
	}
	input.register(command)
	command.Flags().StringSliceVar(&selection.Columns, "columns", nil, "print only the columns with these `NAMES`, separated by commas")
	command.Flags().Int64Var(&selection.Limit, "limit", 0, "stop after `N` records")
	return command
}

// A screen takes whole lines of data, and keeps them from driving the terminal.
type screen struct{ terminal io.Writer }

func (s screen) Write(lines []byte) (int, error) {
	_, err := io.WriteString(s.terminal, printable(string(lines)))
	return len(lines), err
}
