package protocol

import (
	"maps"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/serde"
)

// Both ends take these names from here, so no other test would notice a new one. A job that is
// built already would.
func TestVersion1Names(t *testing.T) {
	for got, want := range map[string]string{
		setting.Reducers.Key:       "mapreduce.job.reduces",
		setting.OutputFormat.Key:   "howdah.output.format",
		setting.LazyOutput.Key:     "howdah.output.lazy",
		setting.CombineMB.Key:      "howdah.combine.table.mb",
		setting.CombineRecords.Key: "howdah.combine.max.records",
		TaskCounterGroup:           "org.apache.hadoop.mapreduce.TaskCounter",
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
