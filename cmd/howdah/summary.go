package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/job"
)

const (
	inputCounters  = "org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter"
	outputCounters = "org.apache.hadoop.mapreduce.lib.output.FileOutputFormatCounter"
)

// printSummary shows the few counters that tell whether a job did what was meant. --json has them all.
func printSummary(w io.Writer, result job.Result, output string, took time.Duration) {
	var text strings.Builder
	where, skippedTo := " The output is in "+oneLine(output), "saved in the output's folder _bad_records"
	if output == stdioPath {
		where, skippedTo = "", "shown above"
	}
	fmt.Fprintf(&text, "Succeeded in %s.%s\n", took.Round(10*time.Millisecond), where)
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for i, step := range result.Steps {
		if step.Reused {
			fmt.Fprintf(table, "Step %d, reused from %s\n", i+1, step.ID)
		} else if len(result.Steps) > 1 {
			fmt.Fprintf(table, "Step %d\n", i+1)
		}
		printStep(table, step, skippedTo)
	}
	_ = table.Flush() // A strings.Builder cannot fail.
	fmt.Fprint(w, text.String())
}

func printStep(table io.Writer, step job.StepResult, skippedTo string) {
	row := func(name, format string, args ...any) {
		fmt.Fprintf(table, "  %s\t%s\n", name, fmt.Sprintf(format, args...))
	}
	tasks, found := step.Counters[protocol.TaskCounterGroup]
	if !found {
		return
	}
	records := func(name string) string { return plural(tasks[name], "record") }
	size := func(bytes int64) string { return humanize.IBytes(uint64(max(0, bytes))) }
	read := size(step.Counters[inputCounters]["BYTES_READ"])
	if skipped := step.Counters[inputCounters]["BYTES_SKIPPED"]; skipped > 0 {
		read += ", and passed over " + size(skipped)
	}
	row("read", "%s, %s", records("MAP_INPUT_RECORDS"), read)
	if tasks["MAP_SKIPPED_RECORDS"] > 0 {
		row("skipped", "%s, %s", records("MAP_SKIPPED_RECORDS"), skippedTo)
	}
	written := "MAP_OUTPUT_RECORDS"
	if _, reduced := tasks["REDUCE_SHUFFLE_BYTES"]; reduced {
		written = "REDUCE_OUTPUT_RECORDS"
		row("mapped to", "%s", records("MAP_OUTPUT_RECORDS"))
		row("shuffled", "%s, %s, %s", records("REDUCE_INPUT_RECORDS"), plural(tasks["REDUCE_INPUT_GROUPS"], "key"), size(tasks["REDUCE_SHUFFLE_BYTES"]))
	}
	row("wrote", "%s, %s", records(written), size(step.Counters[outputCounters]["BYTES_WRITTEN"]))
	if skew := describeSkew(step.ReduceRecords); skew != "" {
		row("skew", "%s", skew)
	}
	if step.SuggestedReducers > 0 {
		row("slow", "one reducer took most of the time; -r auto would use %d", step.SuggestedReducers)
	}
	for _, group := range slices.Sorted(maps.Keys(step.Counters)) {
		if strings.HasPrefix(group, "org.apache.hadoop.") || group == "Shuffle Errors" {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(step.Counters[group])) {
			row(oneLine(group+"/"+name), "%s", humanize.Comma(step.Counters[group][name]))
		}
	}
}

// describeSkew points out a reducer that had far more to do than the others.
func describeSkew(records []int64) string {
	const tooFewToMatter, factor = 1000, 3
	if len(records) < 2 {
		return ""
	}
	var total int64
	for _, n := range records {
		total += n
	}
	most := slices.Max(records)
	others := float64(total-most) / float64(len(records)-1)
	if most < tooFewToMatter || float64(most) < factor*others {
		return ""
	}
	return fmt.Sprintf("reducer %d had %d%% of the records, against a share of %.3g%%; look for a hot key, or add a merge function",
		slices.Index(records, most), 100*most/total, 100/float64(len(records)))
}

func plural(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return humanize.Comma(n) + " " + noun + "s"
}
