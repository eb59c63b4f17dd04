package container

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/config/setting"
)

// writeSite writes a file of "key=value" pairs, of which those that end in "!" are final.
func writeSite(t *testing.T, path string, pairs ...string) string {
	text := "<configuration>"
	for _, pair := range pairs {
		pair, isFinal := strings.CutSuffix(pair, "!")
		key, value, _ := strings.Cut(pair, "=")
		text += "<property><name>" + key + "</name><value>" + value + "</value>"
		if isFinal {
			text += "<final>true</final>"
		}
		text += "</property>"
	}
	if err := os.WriteFile(path, []byte(text+"</configuration>"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestJobLiesOverTheNodesSite(t *testing.T) {
	first, second := t.TempDir(), t.TempDir()
	writeSite(t, filepath.Join(first, "core-site.xml"), "node=1", "both=node", "fixed=node!", "barred=!", "disk=/d1")
	writeSite(t, filepath.Join(second, "core-site.xml"), "hidden=1")
	writeSite(t, filepath.Join(second, "mapred-site.xml"), "mapred.output.compress=true", "mapred.compress.map.output=true!", "howdah.param.p=node!",
		"mapreduce.job.counters.groups.max=70", "kept=0!")
	job := writeSite(t, filepath.Join(t.TempDir(), "job.xml"), "both=job", "fixed=job", "barred=job", "path=${disk}/x", "howdah.param.p=job",
		"mapreduce.job.counters.max=500", "howdah.job.required=kept,both", "kept=0")

	site := loadNodeSite(first+"/*:/absent:"+first+":"+second, t.Output())
	settings, err := loadSettings(site, job, nil)
	if err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]string{
		"node": "1", "both": "job", "fixed": "node", "barred": "", "hidden": "", "path": "/d1/x", "howdah.param.p": "job",
		setting.CompressOutput.Key: "", setting.CompressSpills.Key: "true",
	} {
		if settings[key] != want {
			t.Errorf("%s is %q, want %q", key, settings[key], want)
		}
	}
	if r, err := newReporter(nil, true, site.limitCounters(settings)); err != nil || r.maxCounters != 120 || r.maxGroups != 70 {
		t.Errorf("got the limits %d and %d, %v", r.maxCounters, r.maxGroups, err)
	}

	writeSite(t, filepath.Join(second, "mapred-site.xml"), "kept=5!")
	if _, err := loadSettings(loadNodeSite(second, t.Output()), job, nil); err == nil || !strings.Contains(err.Error(), "the nodes mark kept final") {
		t.Errorf("got %v", err)
	}
}

func TestTasksGoOnWithoutASiteFileThatOnlyJavaCanRead(t *testing.T) {
	dir := t.TempDir()
	writeSite(t, filepath.Join(dir, "core-site.xml"), "a=1")
	writeSite(t, filepath.Join(dir, "mapred-site.xml"), `b=<include href="jar://site.xml"/>`)
	var log strings.Builder
	site := loadNodeSite(dir, &log)
	limits := site.limitCounters(map[string]string{setting.MaxCounters.Key: "500"})
	if a, _ := site.Get("a"); a != "1" || !strings.Contains(log.String(), "mapred-site.xml") || limits[setting.MaxCounters.Key] != "500" {
		t.Errorf("got %q, %v and %q", a, limits, &log)
	}
}
