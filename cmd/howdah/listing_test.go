package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/howdah/howdah/internal/test/compat"
)

func TestCommandListing(t *testing.T) {
	root := newRootCommand(new(globals))
	root.InitDefaultCompletionCmd()
	compat.CheckListing(t, "testdata/commands.txt", describeCommand(root))
}

func describeCommand(command *cobra.Command) []string {
	path := command.CommandPath()
	lines := []string{path}
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		line := fmt.Sprintf("%s --%s %s, default %q", path, flag.Name, flag.Value.Type(), strings.Trim(flag.DefValue, "[]"))
		if lines = append(lines, line); flag.Shorthand != "" {
			lines = append(lines, fmt.Sprintf("%s --%s is also -%s", path, flag.Name, flag.Shorthand))
		}
	})
	for i := 0; i < len(streamingFlags) && command.Name() == "streaming"; i++ {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s -%s %s", path, streamingFlags[i].name, streamingFlags[i].value)))
	}
	for _, child := range command.Commands() {
		lines = append(lines, describeCommand(child)...)
	}
	return lines
}
