package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestSettingsAreCompleted(t *testing.T) {
	for typed, want := range map[string]string{
		"howdah.output.l":            "howdah.output.lazy=\tLeaves out part files that would be empty\n:6\n",
		"howdah.input.skip":          "howdah.input.skip.damaged.files=\tLeaves out the whole of each damaged file\n:6\n",
		"howdah.par":                 "howdah.param.\tWhat -p NAME=VALUE sets\n:6\n",
		"howdah.job.step":            ":6\n", // Only the submitter sets it.
		"howdah.output.lazy=":        "howdah.output.lazy=true\nhowdah.output.lazy=false\n:4\n",
		"mapreduce.framework.name=y": "mapreduce.framework.name=yarn\n:4\n",
		"mapreduce.job.reduces=":     ":4\n",
	} {
		var got, remarks strings.Builder
		root := newRootCommand(&globals{})
		root.SetOut(&got)
		root.SetErr(&remarks)
		root.SetArgs([]string{cobra.ShellCompRequestCmd, "run", "-D", typed})
		if err := root.Execute(); err != nil || got.String() != want {
			t.Errorf("-D %s: got %q (%v), want %q", typed, &got, err, want)
		}
	}
}
