package container

import (
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/serde/writable"
)

// What the submitter has the NodeManager put in each task's container.
const (
	// JavaHome is the value of JAVA_HOME. The NodeManager turns {{PWD}} into the working folder.
	JavaHome = "{{PWD}}/howdah"
	HostLink = "howdah/bin/java"
	JobLink  = "howdah/job"
)

// The names of the job's secrets, which travel in its token file.
const (
	ShuffleSecret  = "MapReduceShuffleToken"
	SettingsSecret = "howdah.settings"
)

// Settings that the submitter fills in for the container.
const (
	// SideFilesKey lists the names of the job's side files, in the form of [JoinNames].
	SideFilesKey  = "howdah.job.side.names"
	JobDirKey     = "mapreduce.job.dir"
	OutputKey     = "mapreduce.output.fileoutputformat.outputdir"
	SortMemoryKey = "mapreduce.task.io.sort.mb"
)

// SideFileLink is where the NodeManager puts a side file. It writes links into a shell script
// without quoting them fully, so the names that users choose are linked by the task itself.
func SideFileLink(index int) string { return "howdah/side/" + strconv.Itoa(index) }

// JoinNames makes a list in which any character may occur.
func JoinNames(names []string) string {
	escaped := make([]string, len(names))
	for i, name := range names {
		escaped[i] = url.QueryEscape(name)
	}
	return strings.Join(escaped, ",")
}

// EncodeSettings packs the settings that are too secret for job.xml.
func EncodeSettings(settings formats.Settings) []byte {
	var packed []byte
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		packed = writable.AppendText(writable.AppendText(packed, key), settings[key])
	}
	return packed
}

func decodeSettings(packed []byte) (formats.Settings, error) {
	settings := formats.Settings{}
	d := writable.NewDecoder(packed)
	for d.Len() > 0 {
		key := d.Text()
		settings[key] = d.Text()
	}
	return settings, d.Err()
}

// MemoryKey names the setting that sizes a map's or a reduce's container.
func MemoryKey(isMap bool) string {
	if isMap {
		return "mapreduce.map.memory.mb"
	}
	return "mapreduce.reduce.memory.mb"
}

// fetchMemory returns how many bytes of map output a reduce may keep in memory. Half of the
// container stands for the heap of a Java task, and the other half is the job's own.
func fetchMemory(settings formats.Settings) (int64, error) {
	const shareKey = "mapreduce.reduce.shuffle.input.buffer.percent"
	share, err := settings.Float(shareKey, 0.7)
	if err != nil {
		return 0, err
	} else if !(0 <= share && share <= 1) {
		return 0, fmt.Errorf("setting %s is %v: want a number from 0 to 1", shareKey, share)
	}
	megabytes, err := settings.Int(MemoryKey(false), 1024, 1, math.MaxInt32)
	return int64(share * float64(megabytes<<20) / 2), err
}
