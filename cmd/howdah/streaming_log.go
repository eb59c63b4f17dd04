package main

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/job"
)

// Hadoop's names for the sources of its lines.
const (
	jobLogger       = "mapreduce.Job"
	streamJobLogger = "streaming.StreamJob"
)

// A hadoopLog tells of a job in the words of Hadoop's client, which mrjob and people's scripts read.
type hadoopLog struct {
	terminal          *terminal
	id, url, progress string
	shown             time.Time
}

func (l *hadoopLog) print(logger, format string, args ...any) {
	l.terminal.clear()
	fmt.Fprintf(l.terminal, "%s INFO %s: %s\n", time.Now().Format("2006-01-02 15:04:05,000"), logger, fmt.Sprintf(format, args...))
}

func (l *hadoopLog) announce(id, url string) {
	if l.id == "" && id != "" {
		if l.id = id; !strings.HasPrefix(id, "job_local") {
			l.print("impl.YarnClientImpl", "Submitted application %s", strings.Replace(id, "job", "application", 1))
		}
		l.print(jobLogger, "Running job: %s", id)
	}
	if l.url == "" && url != "" {
		l.url = url
		l.print(jobLogger, "The url to track the job: %s", oneLine(url))
	}
}

func (l *hadoopLog) showProgress(p job.Progress) {
	l.announce(p.ID, p.TrackingURL)
	text := fmt.Sprintf(" map %d%% reduce %d%%", percent(p.Map), percent(p.Reduce))
	if text != l.progress && time.Since(l.shown) >= plainInterval {
		l.progress, l.shown = text, time.Now()
		l.print(jobLogger, "%s", text)
	}
}

var attemptID = regexp.MustCompile(`attempt_\d+_\d+_[mr]_\d+_\d+`)

// showResult leaves the text of a failure to be printed next, where mrjob looks for the cause.
func (l *hadoopLog) showResult(result job.Result, failure error) {
	if l.announce(result.ID, ""); result.ID == "" {
		return
	}
	if failure == nil {
		l.print(jobLogger, "Job %s completed successfully", result.ID)
	} else {
		l.print(jobLogger, "Job %s failed with state %s", result.ID, result.State)
	}
	if len(result.Counters) > 0 {
		l.print(jobLogger, "%s", describeCounters(result.Counters))
	}
	if failure == nil {
		return
	}
	if attempt := attemptID.FindString(failure.Error()); attempt != "" {
		l.print(jobLogger, "Task Id : %s, Status : FAILED", attempt)
	} else {
		l.print(streamJobLogger, "Job not successful!")
	}
}

func describeCounters(counters job.Counters) string {
	var lines strings.Builder
	count := 0
	groups := slices.Sorted(maps.Keys(counters))
	// The user's own groups come last, where they are seen.
	slices.SortStableFunc(groups, func(a, b string) int { return cmp.Compare(counterGroupTitles[b], counterGroupTitles[a]) })
	for _, group := range groups {
		title, isStock := counterGroupTitles[group]
		fmt.Fprintf(&lines, "\n\t%s", cmp.Or(title, oneLine(group)))
		for _, name := range slices.Sorted(maps.Keys(counters[group])) {
			title := oneLine(name)
			if isStock {
				title = counterTitle(name)
			}
			fmt.Fprintf(&lines, "\n\t\t%s=%d", title, counters[group][name])
			count++
		}
	}
	return fmt.Sprintf("Counters: %d%s", count, lines.String())
}

var counterGroupTitles = map[string]string{
	protocol.TaskCounterGroup:                       "Map-Reduce Framework",
	inputCounters:                                   "File Input Format Counters ",
	outputCounters:                                  "File Output Format Counters ",
	"org.apache.hadoop.mapreduce.JobCounter":        "Job Counters ",
	"org.apache.hadoop.mapreduce.FileSystemCounter": "File System Counters",
}

// counterTitles holds those of Hadoop's that do not follow from the counter's name.
var counterTitles = map[string]string{
	"BYTES_READ": "Bytes Read", "BYTES_WRITTEN": "Bytes Written", "SPLIT_RAW_BYTES": "Input split bytes", "SPILLED_RECORDS": "Spilled Records",
	"SHUFFLED_MAPS": "Shuffled Maps ", "FAILED_SHUFFLE": "Failed Shuffles", "MERGED_MAP_OUTPUTS": "Merged Map outputs",
	"CPU_MILLISECONDS": "CPU time spent (ms)", "PHYSICAL_MEMORY_BYTES": "Physical memory (bytes) snapshot",
	"TOTAL_LAUNCHED_MAPS": "Launched map tasks", "TOTAL_LAUNCHED_REDUCES": "Launched reduce tasks",
	"NUM_FAILED_MAPS": "Failed map tasks", "NUM_FAILED_REDUCES": "Failed reduce tasks",
	"NUM_KILLED_MAPS": "Killed map tasks", "NUM_KILLED_REDUCES": "Killed reduce tasks",
	"DATA_LOCAL_MAPS": "Data-local map tasks", "RACK_LOCAL_MAPS": "Rack-local map tasks", "OTHER_LOCAL_MAPS": "Other local map tasks",
	"MILLIS_MAPS": "Total time spent by all map tasks (ms)", "MILLIS_REDUCES": "Total time spent by all reduce tasks (ms)",
	"SLOTS_MILLIS_MAPS": "Total time spent by all maps in occupied slots (ms)", "SLOTS_MILLIS_REDUCES": "Total time spent by all reduces in occupied slots (ms)",
	"MB_MILLIS_MAPS": "Total megabyte-milliseconds taken by all map tasks", "MB_MILLIS_REDUCES": "Total megabyte-milliseconds taken by all reduce tasks",
	"VCORES_MILLIS_MAPS": "Total vcore-milliseconds taken by all map tasks", "VCORES_MILLIS_REDUCES": "Total vcore-milliseconds taken by all reduce tasks",
}

func counterTitle(name string) string {
	if title, found := counterTitles[name]; found || name == "" {
		return title
	}
	if scheme, verb, found := strings.Cut(name, "_BYTES_"); found && (verb == "READ" || verb == "WRITTEN") {
		return scheme + ": Number of bytes " + strings.ToLower(verb)
	}
	return oneLine(name[:1] + strings.ToLower(strings.ReplaceAll(name[1:], "_", " ")))
}
