//go:build cluster

package clustertest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/test/clustertest/harness"
)

func property(name, value string) string {
	return "<property><name>" + name + "</name><value>" + value + "</value></property>"
}

func finalProperty(name, value string) string {
	return strings.Replace(property(name, value), "</value>", "</value><final>true</final>", 1)
}

// siteWith returns a copy of the cluster's configuration folder, with more in its mapred-site.xml.
func siteWith(t *testing.T, doctype string, properties ...string) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(harness.Hadoop.ConfDir())))
	path := filepath.Join(dir, "mapred-site.xml")
	text := doctype + strings.Replace(read(t, path), "</configuration>", strings.Join(properties, "\n")+"</configuration>", 1)
	must(t, os.WriteFile(path, []byte(text), 0o644))
	return dir
}

// nodesWith returns the flag that gives a job's master and tasks other site files than the client's.
func nodesWith(t *testing.T, properties ...string) string {
	return "-Dyarn.application.classpath=" + siteWith(t, "", properties...) + ",$HADOOP_COMMON_HOME/share/hadoop/common/*"
}

// tinyJob returns the arguments for a probe of one line.
func tinyJob(t *testing.T, more ...string) []string {
	dir := hdfsDir(t)
	return append([]string{"run", probe(), "-i", put(t, dir+"/in", "trouble\n"), "-o", dir + "/out", "--json", "-Dmapreduce.map.maxattempts=1"}, more...)
}

func TestClusterVendorsSite(t *testing.T) {
	client := siteWith(t, `<!DOCTYPE configuration [<!ENTITY stack "/usr/hdp/${hdp.version}">]>`,
		property("mapreduce.reduce.shuffle.fetch.retry.enabled", "1"), property("mapreduce.task.timeout", "${site.timeout}"),
		property("mapreduce.map.memory.mb", "0"), property("mapreduce.reduce.memory.mb", "0"),
		property("mapreduce.reduce.resource.memory-mb", "3Gi"), property("yarn.app.mapreduce.am.resource.memory-mb", "1Gi"),
		property("mapreduce.map.failures.maxpercent", "5"), property("mapreduce.map.java.opts", "-Dlib=${site.lib}"),
		property("mapreduce.application.classpath", "&stack;/lib/*"), property("mapreduce.admin.user.env", "LD_LIBRARY_PATH=&stack;/lib/native"))
	args := tinyJob(t, "--conf", client, "-Dboth=job", "-Dfixed=job", "-p", "print=node both fixed mapreduce.application.classpath",
		nodesWith(t, property("node", "1"), property("both", "node"), finalProperty("fixed", "node")))
	wantText(t, howdah(t, 1, "doctor", "--conf", client).Stdout, "mapreduce.application.classpath", "-D hdp.version=")
	wantText(t, howdah(t, 1, args...).Stderr, "mapreduce.application.classpath", "-D hdp.version=")

	report := harness.StartWith(t, []string{"HADOOP_OPTS=-Dhdp.version=3.1"}, args...).Finish(t, 0).Report(t)
	if report.Counter("MB_MILLIS_MAPS") != 2048*report.Counter("MILLIS_MAPS") || report.Counter("MB_MILLIS_REDUCES") != 3072*report.Counter("MILLIS_REDUCES") {
		t.Errorf("got %+v", report)
	}
	wantText(t, howdah(t, 0, "job", "logs", report.ID).Stdout, `node is "1"`, `both is "job"`, `fixed is "node"`, `classpath is "/usr/hdp/3.1/lib/*"`)
}

func TestClusterNodesCannotExcuseAFailedTask(t *testing.T) {
	const key = "mapreduce.map.failures.maxpercent"
	wantText(t, howdah(t, 1, tinyJob(t, "-r", "0", "-p", "panic=_m_", nodesWith(t, property(key, "100")))...).Stderr, "the probe panics on request")
	wantText(t, howdah(t, 1, tinyJob(t, nodesWith(t, finalProperty(key, "50")))...).Stderr, "the nodes mark "+key+" final")
}

func TestClusterLimitsCountersAsTheMasterDoes(t *testing.T) {
	const key = "mapreduce.job.counters.max"
	wantText(t, howdah(t, 1, tinyJob(t, "-D"+key+"=500", nodesWith(t, property(key, "1")))...).Stderr, "the ApplicationMaster allows 1 in 50", key)
}

func TestClusterExplainsWhatNeverStarted(t *testing.T) {
	t.Run("a label", func(t *testing.T) {
		said := howdah(t, 1, tinyJob(t, "-Dmapreduce.job.am.node-label-expression=gpu")...).Stderr
		if wantText(t, said, "mapreduce.job.am.node-label-expression"); strings.Contains(said, "Lower") {
			t.Error(said)
		}
	})
	t.Run("a task", func(t *testing.T) {
		report := howdah(t, 1, tinyJob(t, "-Dmapreduce.admin.user.env=A=/usr/hdp/${hdp.version}")...).Report(t)
		wantText(t, report.Error, "bad substitution", "-D hdp.version=")
		wantText(t, howdah(t, 0, "job", "logs", report.ID).Stdout, "prelaunch.err <==", "bad substitution")
	})
	t.Run("a master", func(t *testing.T) {
		id := howdah(t, 1, tinyJob(t, "-Dyarn.application.classpath=/absent", "-Dmapreduce.application.classpath=/absent")...).Report(t).ID
		logs := howdah(t, 0, "job", "logs", id, "--master").Stdout
		wantText(t, logs, "diagnostics <==", "main class", "HADOOP_MAPRED_HOME")
		if os.Getenv("CLUSTER_SECURE") != "1" {
			wantText(t, logs, "==> ApplicationMaster 2 stderr <==")
		}
	})
}

func TestClusterLogsWithoutAKilledAttempts(t *testing.T) {
	job := newTroubledJob(t)
	id := howdah(t, 0, job.args("-p", "dawdle=r_000001_0$", "-D", "mapreduce.task.progress-report.interval=200")...).Report(t).ID
	scripts, err := filepath.Glob(filepath.Join(harness.Hadoop.Dir, "logs/containers?", strings.Replace(id, "job", "application", 1), "*/launch_container.sh"))
	must(t, err)
	removeLogs := func(attempt string) {
		i := slices.IndexFunc(scripts, func(path string) bool { return exists(t, path) && strings.Contains(read(t, path), attempt) })
		if i < 0 {
			t.Fatalf("none of %q starts %s", scripts, attempt)
		}
		must(t, os.RemoveAll(filepath.Dir(scripts[i])))
	}
	removeLogs("_r_000001_0")
	howdah(t, 0, "job", "logs", id)
	removeLogs("_m_000000_0")
	wantText(t, howdah(t, 1, "job", "logs", id).Stderr, "_m_000000_0")
}

func TestClusterDoctorRunsAJob(t *testing.T) {
	type finding struct{ Subject, Verdict, Detail string }
	lastFinding := func(status int, more ...string) finding {
		var findings []finding
		said := harness.StartWith(t, []string{"PATH=/absent"}, append([]string{"doctor", "--run", "--json"}, more...)...).Finish(t, status)
		must(t, json.Unmarshal([]byte(said.Stdout), &findings))
		return findings[len(findings)-1]
	}
	site := siteWith(t, "", property("mapreduce.output.fileoutputformat.compress", "true"), property("mapreduce.map.output.compress", "true"))
	if found := lastFinding(0, "--conf", site); found.Subject != "job" || found.Verdict != "ok" {
		t.Errorf("got %+v", found)
	}
	found := lastFinding(1, "-Dmapreduce.reduce.maxattempts=1", nodesWith(t, finalProperty("mapreduce.reduce.env", "A=1")))
	wantText(t, found.Subject+" "+found.Verdict+": "+found.Detail, "job fault: ", "JAVA_HOME")
	for name := range outputOf(t, stagingArea(t)) {
		if strings.Contains(name, "doctor") {
			t.Errorf("%s is left", name)
		}
	}
}
