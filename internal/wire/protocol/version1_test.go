package protocol

import (
	"maps"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/serde"
)

// Both ends take these names from here, so no other test would notice a new one. A job that is
// built already would.
func TestVersion1Names(t *testing.T) {
	for got, want := range map[string]string{
		SettingReducers:     "mapreduce.job.reduces",
		SettingOutputFormat: "howdah.output.format",
		SettingLazyOutput:   "howdah.output.lazy",
		SettingCombineMB:    "howdah.combine.table.mb",
		SettingCombineEvery: "howdah.combine.max.records",
		TaskCounterGroup:    "org.apache.hadoop.mapreduce.TaskCounter",
	} {
		if got != want {
			t.Errorf("%s has become %s", want, got)
		}
	}
	want := formats.Settings{
		"howdah.job.output.key.class": "K", "howdah.job.output.key.schema": "k",
		"howdah.job.output.value.class": "V", "howdah.job.output.value.schema": "v",
	}
	if got := ExpectEncodings(serde.Encoding{Class: "K", Schema: "k"}, serde.Encoding{Class: "V", Schema: "v"}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
