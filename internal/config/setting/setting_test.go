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

func TestWhatJavaPassesOverIsIgnoredWithAWarning(t *testing.T) {
	read := NewReader(Values{
		AwaitNodeRestart.Key: "1", MarkSuccess.Key: "no", TaskTimeout.Key: "${site.timeout}", SortMB.Key: "${x}", VirtualRatio.Key: "${x}",
		ReduceMB.Key: "512", "mapreduce.reduce.resource.memory": "3Gi", "mapreduce.map.resource.vcores": "${x}", BlockSize.Key: "${x}",
	})
	if AwaitNodeRestart.From(read) || !AwaitNodeRestart.Or(true).From(read) || !MarkSuccess.From(read) || TaskTimeout.From(read) != 10*time.Minute ||
		SortMB.From(read) != 256 || VirtualRatio.From(read) != 2.1 || ReduceMB.From(read) != 3072 || MapCores.From(read) != 1 || read.Err() != nil {
		t.Errorf("misread %v, or %v", read.Values, read.Err())
	}
	if BlockSize.Get(read.Values) != "" || Queue.Get(Values{Queue.Key: "${x}"}) != "${x}" {
		t.Error("the wrong texts went without their variables")
	}
	if ignored := Ignored(read.Values); len(ignored) != len(read.Values)-1 || !strings.Contains(ignored[ReduceMB.Key], "resource.memory beats") {
		t.Errorf("got %q", ignored)
	}
	for _, indispensable := range []Parsed[int64]{Reducers, MaxLineLength, CombineMB} {
		if _, err := indispensable.Get(Values{indispensable.Key: "${x}"}); err == nil {
			t.Errorf("%s went without its variable", indispensable)
		}
	}
}

func TestNumbersAtTheEdges(t *testing.T) {
	for text, want := range map[string]int64{"0": 7, "-5": 7, "1": 1} {
		if got, err := MapMB.Or(7).Get(Values{MapMB.Key: text}); got != want || err != nil {
			t.Errorf("a container of %s: got %d, %v", text, got, err)
		}
	}
	for text, want := range map[string]int64{"1": 0, "2": 2, "10000": 10_000, "10001": 10_000} {
		if got, err := SortFactor.Get(Values{SortFactor.Key: text}); got != want || (err != nil) != (want == 0) {
			t.Errorf("a factor of %s: got %d, %v", text, got, err)
		}
	}
	for text, want := range map[string]time.Duration{"-2": 0, "-1": ForEver, "0": time.Millisecond, "2000": 2 * time.Second, "${x}": 15 * time.Minute} {
		if got, err := RMPatience.Get(Values{RMPatience.Key: text}); got != want || (err != nil) != (want == 0) {
			t.Errorf("a wait of %s: got %s, %v", text, got, err)
		}
	}
}

func TestResourceTypes(t *testing.T) {
	const key = "yarn.app.mapreduce.am.resource.memory-mb"
	for text, want := range map[string]int64{
		"3000": 3000, "3 Gi": 3072, "3G": 2861, "0": ContainerMB, "2147483647": 1<<31 - 1, "2147483648": 0, "3g": 0, "1.5Gi": 0, "-1": 0,
	} {
		got, err := MasterMB.Get(Values{key: text, MasterMB.Key: "1"})
		if got != want || want == 0 && (err == nil || !strings.Contains(err.Error(), key)) {
			t.Errorf("%s: got %d, %v", text, got, err)
		}
	}
	if _, err := MasterMB.Get(Values{key: "1", strings.TrimSuffix(key, "-mb"): "2"}); err == nil {
		t.Error("two keys for one resource were accepted")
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
