package container

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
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

// Size returns the setting that sizes a map's or a reduce's container.
func Size(isMap bool) setting.Resource {
	if isMap {
		return setting.MapMB
	}
	return setting.ReduceMB
}

// fetchMemory returns how many bytes of map output a reduce may keep in memory. Half of the
// container stands for the heap of a Java task, and the other half is the job's own.
func fetchMemory(settings formats.Settings) (int64, error) {
	share, err := setting.FetchMemoryShare.Get(settings)
	if err != nil {
		return 0, err
	} else if !(0 <= share && share <= 1) {
		return 0, setting.FetchMemoryShare.Refuse(settings, "a number from 0 to 1")
	}
	megabytes, err := setting.ReduceMB.Get(settings)
	return int64(share * float64(megabytes<<20) / 2), err
}
