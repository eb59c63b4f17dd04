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
	got, err := s.fileSystems(t.Context(), []yarnrpc.LocalFile{{URL: &url.URL{Host: "framework"}}})
	if want := strings.Fields("default framework input listed:9000 output side staging"); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestOnlyTheNamespacesThatAJobTouchesInAViewAreFound(t *testing.T) {
	site := []string{"fs.defaultFS=viewfs://all", setting.TokenServers.Key + "=/listed"}
	for point, namespace := range map[string]string{
		"/in": "input", "/user": "homes", "/tmp/hadoop-yarn/staging/history": "history", "/listed/a": "a", "/listed/b": "b", "/other": "unused",
	} {
		site = append(site, "fs.viewfs.mounttable.all.link."+point+"=hdfs://"+namespace+"/")
	}
	s := &submission{
		session:    &session{Cluster: &Cluster{settings: settingsOf(site...)}},
		Submission: eval.Submission{Maps: []jobsplit.Map{{Splits: []jobsplit.Split{{Split: formats.Split{Path: "viewfs://all/in/a"}}}}}},
		folders:    folders{staging: "hdfs://staging/a", output: "hdfs://output/a"},
	}
	got, err := s.fileSystems(t.Context(), nil)
	if want := strings.Fields("a b history homes input output staging"); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestHadoopIsGivenNoPathThatItWouldResolveAgain(t *testing.T) {
	cluster := &Cluster{settings: settingsOf("fs.hdfs.impl=org.apache.hadoop.hdfs.ViewDistributedFileSystem",
		"fs.viewfs.mounttable.all.link./same=hdfs://all/same", "fs.viewfs.mounttable.all.link./data=hdfs://all/data/v2")}
	if got, err := cluster.resolveForHadoop(t.Context(), "viewfs://all/same/a"); got != "hdfs://all/same/a" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := cluster.resolveForHadoop(t.Context(), "viewfs://all/data/a"); !strings.Contains(fmt.Sprint(err), "hides hdfs://all/data/v2/a") {
		t.Errorf("got %q, %v", got, err)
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
		cluster := &Cluster{settings: settingsOf(strings.Fields(pairs + " fs.defaultFS=hdfs://default")...)}
		if got := cluster.logFileSystem(t.Context()); got != want {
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
