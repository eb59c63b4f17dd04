package main

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/conf"
	"github.com/howdah/howdah/runtime/job"
)

// describeJob turns the flags into settings, as Hadoop's StreamJob does.
func (a streamingArgs) describeJob(ctx context.Context, g *globals) (site *conf.Configuration, spec job.Spec, err error) {
	for _, name := range []string{"input", "output"} {
		if !a.has(name) {
			return nil, spec, wrongUsage("the job needs -%s", name)
		}
	}
	spec = job.Spec{Program: job.Streaming(), Output: a.first("output"), Files: a.sideFiles("files"), Archives: a.sideFiles("archives")}
	if site, spec.Settings, err = a.configure(g); err != nil {
		return nil, spec, err
	}
	if jars := spec.Settings["tmpjars"]; jars != "" {
		return nil, spec, wrongUsage("tmpjars is %s, and no task has a JVM", jars)
	}
	for _, list := range a["input"] {
		spec.Inputs = append(spec.Inputs, splitPaths(list)...)
	}
	spec.Settings["mapreduce.input.fileinputformat.inputdir"] = strings.Join(spec.Inputs, ",")
	spec.Files = withoutRepeats(append(spec.Files, a["file"]...))
	if a.has("overwrite") {
		spec.IfOutputExists = job.Overwrite
	}
	a.setOptions(spec.Settings)
	a.setCommands(&spec)
	for _, name := range []string{"mapdebug", "reducedebug"} {
		if a.has(name) {
			warn.Printf(ctx, "-%s has no effect, as on Hadoop's YARN", name)
		}
	}
	for _, assignment := range a["cmdenv"] {
		if slices.ContainsFunc(strings.Fields(assignment), func(word string) bool { return !strings.Contains(word, "=") }) {
			warn.Printf(ctx, "-cmdenv %q: as in Hadoop, a space ends the value, and a word with no = is dropped", assignment)
		}
	}
	return site, spec, nil
}

// configure reads the site's files, and returns the settings that go over them.
func (a streamingArgs) configure(g *globals) (site *conf.Configuration, settings map[string]string, err error) {
	g.keytab, g.principal = a.first("keytab"), a.first("principal")
	if fs := cmp.Or(a.first("dfs"), a.first("fs")); fs == "local" {
		g.defines = append(g.defines, setting.DefaultFS.Key+"=file:///")
	} else if strings.Contains(fs, "/") {
		g.defines = append(g.defines, setting.DefaultFS.Key+"="+fs)
	} else if fs != "" {
		g.defines = append(g.defines, setting.DefaultFS.Key+"=hdfs://"+fs)
	}
	if jt := a.first("jt"); strings.EqualFold(jt, "local") {
		g.defines = append(g.defines, setting.Framework.Key+"=local")
	} else if jt != "" {
		g.defines = append(g.defines, setting.RMAddress.Key+"="+jt)
	}
	g.defines = slices.Concat(g.defines, a["D"], a["jobconf"])
	var files []string
	for _, name := range slices.Concat(a["conf"], a["additionalconfspec"]) {
		if info, err := os.Stat(name); err == nil && info.IsDir() {
			g.confDir = name
		} else {
			files = append(files, name)
		}
	}
	site, settings, err = g.site()
	for i := 0; i < len(files) && err == nil; i++ {
		err = site.AddFile(files[i])
	}
	return site, settings, err
}

// setOptions sets what the flags other than the commands stand for.
func (a streamingArgs) setOptions(settings map[string]string) {
	// StreamJob always sets the formats, so those of the site or of -D do not count.
	settings[setting.InputFormatClass.Key], settings[setting.OutputFormatClass.Key] = a.first("inputformat"), a.first("outputformat")
	settings[setting.StreamEnvironment.Key] = strings.Join(append([]string{"HADOOP_ROOT_LOGGER="}, a["cmdenv"]...), " ")
	for key, value := range map[string]string{
		setting.PartitionerClass.Key: a.first("partitioner"),
		setting.Reducers.Key:         a.first("numReduceTasks"),
		setting.SideFiles.Key:        strings.Join(a["cacheFile"], ","),
		setting.SideArchives.Key:     strings.Join(a["cacheArchive"], ","),
		setting.StreamMap.Input.Key:  a.first("io"), setting.StreamMap.Output.Key: a.first("io"),
		setting.StreamReduce.Input.Key: a.first("io"), setting.StreamReduce.Output.Key: a.first("io"),
	} {
		if value != "" {
			settings[key] = value
		}
	}
	for flag, key := range map[string]string{"lazyOutput": setting.LazyOutput.Key, "recursive": setting.Recursive.Key} {
		if a.has(flag) {
			settings[key] = "true"
		}
	}
	// An empty value does not outlast Hadoop's job.xml.
	if settings[setting.TextSeparator.Key] == "" {
		delete(settings, setting.TextSeparator.Key)
	}
}

// javaClass also matches a program such as count.Rscript, which is told apart by being shipped.
var javaClass = regexp.MustCompile(`^(?:(?:[A-Za-z_]\w*\.)+[A-Z][\w$]*[a-z][\w$]*|(?:[a-z]\w*\.){2,}[A-Z][A-Z\d]+|Identity(?:Mapper|Reducer))$`)

func (a streamingArgs) setCommands(spec *job.Spec) {
	shipped := slices.Concat(spec.Files, a["cacheFile"])
	set := func(text string, command, class setting.Text) {
		isShipped := slices.ContainsFunc(shipped, func(file string) bool { return path.Base(file) == text || strings.HasSuffix(file, "#"+text) })
		if javaClass.MatchString(text) && !isShipped {
			spec.Settings[class.Key], spec.Settings[command.Key] = text, ""
		} else if text != "" {
			spec.Settings[command.Key] = url.QueryEscape(a.withShippedProgram(text))
		}
	}
	set(a.first("mapper"), setting.StreamMapper, setting.MapperClass)
	switch reducer := a.first("reducer"); {
	case reducer == "NONE":
		spec.Settings[setting.Reducers.Key] = "0"
	case strings.EqualFold(reducer, "aggregate"):
		const aggregator = "org.apache.hadoop.mapred.lib.aggregate.ValueAggregator"
		set(aggregator+"Combiner", setting.StreamCombiner, setting.CombinerClass)
		set(aggregator+"Reducer", setting.StreamReducer, setting.ReducerClass)
	default:
		set(a.first("combiner"), setting.StreamCombiner, setting.CombinerClass)
		set(reducer, setting.StreamReducer, setting.ReducerClass)
	}
}

// withShippedProgram drops the folder from a command's first word, if -file ships that program.
func (a streamingArgs) withShippedProgram(command string) string {
	program, _, _ := strings.Cut(command, " ")
	named, err := os.Stat(program)
	for _, file := range a["file"] {
		if shipped, shippedErr := os.Stat(file); err == nil && shippedErr == nil && os.SameFile(named, shipped) {
			return filepath.Base(file) + command[len(program):]
		}
	}
	return command
}

// sideFiles returns the paths in a flag's lists of URIs.
func (a streamingArgs) sideFiles(flag string) (paths []string) {
	for _, list := range a[flag] {
		for uri := range strings.FieldsFuncSeq(list, func(c rune) bool { return c == ',' }) {
			if unescaped, err := url.PathUnescape(uri); err == nil {
				uri = unescaped
			}
			paths = append(paths, uri)
		}
	}
	return withoutRepeats(paths)
}

// withoutRepeats serves those who ship one script twice, as the mapper and as the reducer.
func withoutRepeats(paths []string) (distinct []string) {
	for _, next := range paths {
		if !slices.ContainsFunc(distinct, func(earlier string) bool { return path.Clean(earlier) == path.Clean(next) }) {
			distinct = append(distinct, next)
		}
	}
	return distinct
}

// splitPaths cuts at the commas that are outside a glob's braces.
func splitPaths(list string) (paths []string) {
	var depth, start int
	for i, c := range list + "," {
		switch {
		case c == '{':
			depth++
		case c == '}':
			depth--
		case c == ',' && (depth <= 0 || i == len(list)):
			if i > start {
				paths = append(paths, list[start:i])
			}
			start = i + 1
		}
	}
	return paths
}
