package main

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/howdah/howdah/cmd/howdah/internal/scaffold"
)

func newNewCommand(g *globals) *cobra.Command {
	var from string
	command := &cobra.Command{
		Use:     "new DIR",
		Short:   "Start a job module with a mapper, a reducer and a test",
		Example: "  howdah new words\n  howdah new fares --from trips.parquet",
		Args:    oneArgument,
		RunE: func(command *cobra.Command, args []string) (err error) {
			input := "--local -i main.go"
			if command.Flags().Changed("from") {
				input, err = newOverTable(command.Context(), g, args[0], from)
			} else {
				err = scaffold.New(command.Context(), args[0])
			}
			if err == nil {
				fmt.Fprintf(command.ErrOrStderr(), "Made a job in %s. There, try:\n  go test\n  howdah run . %s -o out\n", printable(args[0]), printable(input))
			}
			return err
		},
	}
	command.Flags().StringVar(&from, "from", "", "map the rows of this Parquet, ORC, Avro, CSV or JSON `FILE`, or folder of them")
	return command
}

// newOverTable returns the flags that give the job its input from any folder.
func newOverTable(ctx context.Context, g *globals, dir, path string) (flags string, err error) {
	if path == "" {
		return "", wrongUsage("--from needs a file or a folder")
	}
	tables, err := readTables(ctx, g, []string{path}, "")
	if err != nil {
		return "", err
	}
	if flags = "-i "; isLocal(path) {
		flags = "--local -i "
		if path, err = filepath.Abs(path); err != nil {
			return "", err
		}
	}
	return flags + shellWord(path), scaffold.NewOver(ctx, dir, tables[0].Row)
}

func shellWord(text string) string {
	if regexp.MustCompile(`^[\w/.:=@+-]+$`).MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
