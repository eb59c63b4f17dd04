package setting

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestNoNameIsDeclaredTwice(t *testing.T) {
	seen := map[string]bool{}
	for _, d := range All() {
		for _, name := range append([]string{d.Key}, d.OldNames...) {
			if seen[name] || d.Meaning == "" {
				t.Errorf("%s is declared twice, or has no meaning", name)
			}
			seen[name] = true
		}
	}
}

func TestReaderGivesValuesAndDefaults(t *testing.T) {
	read := NewReader(Values{SortMB.Key: " 0x10\n", SortFactor.Key: " ", MapMB.Key: "-1", TaskTimeout.Key: "-1", CompressionType.Key: "block", ReportInterval.Key: "5"})
	if SortMB.From(read) != 16 || SortFactor.From(read) != 100 || MapMB.Or(7).From(read) != 7 || TaskTimeout.From(read) != 0 ||
		CompressionType.From(read) != "BLOCK" || ReportInterval.From(read) != 5*time.Millisecond || read.Err() != nil {
		t.Errorf("misread %v, or %v", read.Values, read.Err())
	}
}

func TestReaderNamesEachWrongSettingOnce(t *testing.T) {
	read := NewReader(Values{SortMB.Key: "0", LazyOutput.Key: "yes", Framework.Key: "spark"})
	SortMB.From(read)
	SortMB.From(read)
	LazyOutput.From(read)
	Framework.From(read)
	want := `setting mapreduce.task.io.sort.mb is "0": want a whole number from 1 to 2047
setting howdah.output.lazy is "yes": want true or false
setting mapreduce.framework.name is "spark": want local or yarn`
	if err := read.Err(); err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestMisspelt(t *testing.T) {
	for key, nearest := range map[string]string{
		"howdah.combine.tabel.mb": "howdah.combine.table.mb", "howdha.output.lazy": "howdah.output.lazy", "Howdah.Output.Lazy": "howdah.output.lazy",
		"howdah.params.n": "howdah.param.NAME", "howdah.local.memory": "howdah.local.memory.mb",
		"howdah.param.n": "", "howdah.output.lazy": "", "howdah.job.step": "", "mapreduce.job.maps": "", "howdy.partner": "", "my.own": "",
	} {
		warnings := Misspelt(Values{key: "1"})
		if warns := slices.ContainsFunc(warnings, func(w string) bool { return strings.HasSuffix(w, nearest) }); warns != (nearest != "") {
			t.Errorf("%s: got %q, want %q", key, warnings, nearest)
		}
	}
}
