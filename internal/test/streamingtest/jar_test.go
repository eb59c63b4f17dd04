//go:build cluster

package streamingtest

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "record the jar's answers")

func absolute(t *testing.T, path string) string {
	path, err := filepath.Abs(path)
	must(t, err)
	return path
}

// writeCommandLines returns the file for RunJobs.java.
func writeCommandLines(t *testing.T, jobs []job, commandLine func(job) []string) string {
	var lines strings.Builder
	for _, j := range jobs {
		fmt.Fprintln(&lines, strings.Join(commandLine(j), "\x00"))
	}
	path := filepath.Join(t.TempDir(), "jobs")
	must(t, os.WriteFile(path, []byte(lines.String()), 0o666))
	return path
}

func wantSameParts(t *testing.T, got, want parts) {
	t.Helper()
	if got, want := slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)); !slices.Equal(got, want) {
		t.Errorf("got the parts %s, and Hadoop %s", got, want)
	}
	for name := range want {
		ours, theirs := strings.SplitAfter(got[name], "\n"), strings.SplitAfter(want[name], "\n")
		for len(ours) > 0 && len(theirs) > 0 && ours[0] == theirs[0] {
			ours, theirs = ours[1:], theirs[1:]
		}
		if len(ours)+len(theirs) > 0 {
			t.Errorf("%s goes on\n%.200q\nand Hadoop's\n%.200q", name, ours[:min(3, len(ours))], theirs[:min(3, len(theirs))])
		}
	}
}

// TestStreamingBesideTheJar uses Hadoop's local job runner.
func TestStreamingBesideTheJar(t *testing.T) {
	dir := makeInputs(t)
	jars := strings.Fields(runIn(t, ".", root+"/testdata/cluster/cluster", "jars"))
	list := writeCommandLines(t, jobs, func(j job) []string { return j.commandLine(dir, filepath.Join(dir, "hadoop", j.name)) })
	printed := runIn(t, dir, "java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8", "-Dhadoop.tmp.dir="+t.TempDir(),
		"-Dlog4j.configuration=file://"+absolute(t, root+"/testdata/bench/log4j.properties"), "-cp", jars[len(jars)-1], absolute(t, "testdata/RunJobs.java"), list)
	if strings.Count(printed, "Status 0\n") != len(jobs) {
		t.Errorf("some jobs failed on Hadoop:\n%s", printed)
	}
	var answers strings.Builder
	for _, j := range jobs {
		t.Run(j.name, func(t *testing.T) {
			want := readParts(t, filepath.Join(dir, "hadoop", j.name))
			fmt.Fprintln(&answers, j.name, want.digest())
			wantSameParts(t, j.runHowdah(t, dir), want)
		})
	}
	if *update {
		must(t, os.WriteFile(answersFile, []byte(answers.String()), 0o666))
	}
}
