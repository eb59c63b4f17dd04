package yarn

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/engine/sidefile"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
)

func TestEveryFileSystemOfAJobIsFound(t *testing.T) {
	s := &submission{
		session: &session{Cluster: &Cluster{settings: settingsOf("fs.defaultFS=hdfs://default", setting.TokenServers.Key+"=hdfs://listed:9000,file:///")}},
		Submission: eval.Submission{
			Maps:  []jobsplit.Map{{Splits: []jobsplit.Split{{Split: formats.Split{Path: "hdfs://input/a"}}, {Split: formats.Split{Path: "/local"}}}}},
			Files: []sidefile.File{{Path: "hdfs://side/a"}, {Path: "hdfs://input/b"}},
		},
		folders: folders{staging: "hdfs://staging/a", output: "hdfs://output/a"},
	}
	got, err := s.fileSystems([]yarnrpc.LocalFile{{URL: &url.URL{Host: "framework"}}})
	if want := strings.Fields("default framework input listed:9000 output side staging"); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestLogsNeedATokenOnlyIfAggregatedOnHDFS(t *testing.T) {
	const aggregated = "yarn.log-aggregation-enable=true "
	for pairs, want := range map[string]string{
		setting.LogDir.Key + "=hdfs://logs/a": "",
		aggregated:                            "default",
		aggregated + setting.LogDir.Key + "=hdfs://logs/a": "logs",
		aggregated + setting.LogDir.Key + "=s3a://logs/a":  "",
		aggregated + setting.LogDir.Key + "=file:///a":     "",
	} {
		if got := logFileSystem(settingsOf(strings.Fields(pairs + " fs.defaultFS=hdfs://default")...)); got != want {
			t.Errorf("%s: got %q, want %q", pairs, got, want)
		}
	}
}

func TestRenewerGetsSettingsWhoseWholeNameMatches(t *testing.T) {
	site := []string{"dfs.nameservices=a,b", "dfs.nameservices.more=c", "dfs.ha.namenodes.b=x,y"}
	if got, err := renewerSettings(settingsOf(site...)); err != nil || len(got) > 0 {
		t.Errorf("unasked, got %v, %v", got, err)
	}
	got, err := renewerSettings(settingsOf(append(site, setting.RenewerSettings.Key+"=dfs.nameservices|^dfs.ha.namenodes.*$")...))
	if err != nil || !maps.Equal(got, settingsOf(site[0], site[2])) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := renewerSettings(settingsOf(setting.RenewerSettings.Key + "=(")); !strings.Contains(fmt.Sprint(err), setting.RenewerSettings.Key) {
		t.Errorf("got %v", err)
	}
}
