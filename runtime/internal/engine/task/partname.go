package task

import (
	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
)

// PartStem returns what comes before the task's number in the name of a part file. Streaming has
// the names of Hadoop's older API.
func PartStem(settings formats.Settings, isMap bool) string {
	if setting.IsStreaming.IsSet(settings) {
		return "part-"
	}
	return setting.OutputBaseName.Get(settings) + "-" + ids.Task{IsMap: isMap}.Letter() + "-"
}
