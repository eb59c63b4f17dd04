package streaming

import (
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/storage"
)

// longestVariable is the most that Linux takes for one name and its value.
const longestVariable = 128<<10 - 1

// environment returns that of a task's programs. For a reducer, split is the zero value.
func (t *task) environment(split protocol.Split) []string {
	settings := maps.Clone(t.settings)
	maps.DeleteFunc(settings, func(key, _ string) bool { return strings.HasPrefix(key, "howdah.job.") })
	attempt := t.request.Attempt
	id := strings.TrimPrefix(attempt[:strings.LastIndex(attempt, "_")], "attempt_")
	maps.Copy(settings, map[string]string{
		"mapreduce.task.attempt.id": attempt,
		"mapreduce.task.id":         "task_" + id,
		setting.JobID.Key:           "job_" + id[:strings.LastIndex(id, "_")-len("_m")],
		"mapreduce.task.ismap":      strconv.FormatBool(t.request.IsMap),
		"mapreduce.task.partition":  strconv.Itoa(t.request.Partition),
		setting.OutputDir.Key:       asURI(settings[setting.OutputDir.Key]),
	})
	if t.request.IsMap {
		settings["mapreduce.map.input.file"] = asURI(split.Path)
		settings["mapreduce.map.input.start"] = strconv.FormatInt(split.Start, 10)
		settings["mapreduce.map.input.length"] = strconv.FormatInt(split.Length, 10)
	}
	for old, current := range conf.OldNames() {
		if value, isSet := settings[current]; isSet {
			settings[old] = value
		}
	}

	variables := os.Environ()
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		value := settings[key]
		if t.truncate >= 0 && len(value) > t.truncate {
			characters := []rune(value)
			value = string(characters[:min(len(characters), t.truncate)])
		}
		// No program could start with one that is left out here.
		if variable := variableName(key) + "=" + value; len(variable) <= longestVariable && !strings.Contains(value, "\x00") {
			variables = append(variables, variable)
		}
	}
	for word := range strings.SplitSeq(setting.StreamEnvironment.Exact(t.settings), " ") {
		if strings.Contains(word, "=") {
			variables = append(variables, word)
		}
	}
	return append(variables, "PWD="+t.folder.work(), "TMPDIR="+t.folder.temporary(), t.reaper.mark)
}

func variableName(key string) string {
	return strings.Map(func(c rune) rune {
		if '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' {
			return c
		}
		return '_'
	}, key)
}

// asURI spells a qualified path as Hadoop does.
func asURI(path string) string {
	if storage.IsLocal(path) {
		return "file:" + path
	}
	return path
}
