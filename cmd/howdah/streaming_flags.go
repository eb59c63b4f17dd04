package main

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/howdah/howdah/internal/data/nearest"
)

// A streamingFlag is one of Hadoop Streaming's, or one of "howdah run" that an error may advise.
// One with no usage is not shown.
type streamingFlag struct {
	// value is empty for a switch, and ends in "..." if several may follow.
	name, value, usage string
}

var streamingFlags = []streamingFlag{
	{"input", "PATH...", "read these files, folders or globs"},
	{"output", "DIR", "write the output here"},
	{"mapper", "COMMAND", "run this for each split"},
	{"combiner", "COMMAND", "run this on each map's sorted output"},
	{"reducer", "COMMAND", "run this for each partition; or NONE, or aggregate"},
	{"numReduceTasks", "N", "use N reducers (default 1)"},
	{"files", "PATH[#NAME],...", "put these files or folders in each task's folder"},
	{"archives", "PATH[#NAME],...", "and these archives, unpacked"},
	{"file", "PATH...", "as -files"},
	{"cacheFile", "URI#NAME...", "as -files, on the default file system"},
	{"cacheArchive", "URI#NAME...", "as -archives, on the default file system"},
	{"cmdenv", "NAME=VALUE", "set a variable for the programs"},
	{"D", "KEY=VALUE", "set this, over the configuration"},
	{"jobconf", "KEY=VALUE", "as -D"},
	{"conf", "FILE", "read more settings from an XML file, or the site's from a folder"},
	{"fs", "URI", "the default file system, or local"},
	{"jt", "HOST:PORT", "the ResourceManager, or local to run on this machine"},
	{"inputformat", "CLASS", "Text, KeyValueText, NLine, SequenceFileAsText or AvroAsText, then InputFormat"},
	{"outputformat", "CLASS", "TextOutputFormat or SequenceFileOutputFormat"},
	{"partitioner", "CLASS", "KeyFieldBasedPartitioner"},
	{"lazyOutput", "", "leave out part files that would be empty"},
	{"background", "", "do not wait for a job on the cluster"},
	{"overwrite", "", "replace the output folder once the job has succeeded"},
	{"recursive", "", "read the folders within an input folder"},
	{"io", "FORM", ""}, {"dfs", "URI", ""}, {"additionalconfspec", "FILE", ""}, {"mapdebug", "SCRIPT", ""}, {"reducedebug", "SCRIPT", ""},
	{"verbose", "", ""}, {"debug", "", ""}, {"help", "", ""}, {"info", "", ""}, {"keytab", "FILE", ""}, {"principal", "NAME", ""},
}

// javaFlags bring in code that needs a JVM.
var javaFlags = []string{"libjars", "inputreader"}

func streamingUsage() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for _, flag := range streamingFlags {
		if flag.usage != "" {
			fmt.Fprintf(table, "  -%s %s\t%s\n", flag.name, flag.value, flag.usage)
		}
	}
	_ = table.Flush() // A strings.Builder cannot fail.
	return text.String()
}

// streamingArgs holds each flag's values, by its name.
type streamingArgs map[string][]string

func (a streamingArgs) has(name string) bool { return len(a[name]) > 0 }

// first returns the value that Hadoop heeds, if a flag is repeated.
func (a streamingArgs) first(name string) string {
	if !a.has(name) {
		return ""
	}
	return a[name][0]
}

// parseStreamingFlags takes the flags in any order, with one dash or two.
func parseStreamingFlags(args []string) (streamingArgs, error) {
	given := streamingArgs{}
	for len(args) > 0 {
		flag, joined, err := findStreamingFlag(args[0])
		if err != nil {
			return nil, err
		}
		args = slices.Concat(joined, args[1:])
		count := 0
		for count < len(args) && flag.value != "" && (count == 0 || flag.takesSeveral()) && (count < len(joined) || !strings.HasPrefix(args[count], "-")) {
			args[count] = withoutQuotes(args[count])
			count++
		}
		switch {
		case flag.value == "":
			given[flag.name] = []string{""}
		case count == 0 || args[0] == "":
			return nil, wrongUsage("-%s needs a value: -%[1]s %s", flag.name, flag.value)
		}
		given[flag.name], args = append(given[flag.name], args[:count]...), args[count:]
	}
	return given, nil
}

// withoutQuotes drops double quotes that enclose a value and are its only ones, as Hadoop's parser does.
func withoutQuotes(value string) string {
	if strings.Count(value, `"`) == 2 && value[0] == '"' && value[len(value)-1] == '"' {
		return value[1 : len(value)-1]
	}
	return value
}

func (f streamingFlag) takesSeveral() bool {
	return strings.HasSuffix(f.value, "...") && !strings.HasSuffix(f.value, ",...")
}

// findStreamingFlag also returns the value that arg holds, as -Dkey=value and -files=a,b do.
func findStreamingFlag(arg string) (flag streamingFlag, joined []string, err error) {
	word, isFlag := strings.CutPrefix(arg, "-")
	if !isFlag {
		return flag, nil, wrongUsage("unexpected argument %q; quote a command that has several words", arg)
	}
	name, value, hasValue := strings.Cut(strings.TrimPrefix(word, "-"), "=")
	switch {
	case name == "h":
		name = "help"
	case len(word) > 1 && word[0] == 'D':
		name, value, hasValue = "D", word[1:], true
	case slices.Contains(javaFlags, name):
		return flag, nil, wrongUsage("-%s is for Java classes, and no task has a JVM", name)
	}
	var names []string
	for _, flag := range streamingFlags {
		if flag.name == name && hasValue {
			return flag, []string{value}, nil
		} else if flag.name == name {
			return flag, nil, nil
		}
		names = append(names, flag.name)
	}
	if meant, isClose := nearest.Name(name, names); isClose {
		return flag, nil, wrongUsage("unknown flag %s; did you mean -%s?", arg, meant)
	}
	return flag, nil, wrongUsage("unknown flag %s", arg)
}
