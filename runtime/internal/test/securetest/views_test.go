//go:build cluster

package securetest

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/howdah/howdah/internal/test/clustertest/harness"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

// TestClusterViews runs a job whose fs.defaultFS is a view. Relays to the NameNode stand for more namespaces.
func TestClusterViews(t *testing.T) {
	const overload = "org.apache.hadoop.fs.viewfs.ViewFileSystemOverloadScheme"
	for name, settings := range map[string][]string{
		"viewfs": {"fs.defaultFS=viewfs://testcluster"},
		"overload": {"fs.defaultFS=hdfs://testcluster", "fs.hdfs.impl=" + overload,
			"fs.viewfs.overload.scheme.target.hdfs.impl=org.apache.hadoop.hdfs.DistributedFileSystem"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testView(t, settings)
		})
	}
}

func testView(t *testing.T, settings []string) {
	nameNode := Hadoop.Settings()[nameNodeKey+Hadoop.Active(t, "hdfs")]
	input, output, unused := ipctest.NewRelay(t, nameNode), ipctest.NewRelay(t, nameNode), ipctest.NewRelay(t, nameNode)
	job, side := newWordCount(t, 0, reducing, 1), Put(t, HDFSDir(t)+"/side.txt", "side")
	Put(t, job.output+"/_SUCCESS", "")
	for point, target := range map[string]string{
		"link./logs/today": strings.Replace(job.input, "testcluster", input.Address, 1),
		"link./results":    strings.Replace(job.output, "testcluster", output.Address, 1),
		"link./side.txt":   side,
		"link./unused":     "hdfs://" + unused.Address + "/",
		"linkFallback":     "hdfs://testcluster/",
	} {
		settings = append(settings, fmt.Sprintf("fs.viewfs.mounttable.testcluster.%s=%s", point, target))
	}
	var flags []string
	for _, setting := range settings {
		flags = append(flags, "-D", setting)
	}
	viewed := *job
	viewed.input, viewed.output = "/logs/*", "/results"
	run := viewed.start(t, login{flags: []string{"--overwrite", "--file", strings.TrimPrefix(settings[0], "fs.defaultFS=") + "/side.txt"}}, settings...)
	held, ok := job.await(run)
	if !ok {
		t.Fatalf("no reduce ran: %v", run.Finish(t, 1))
	}
	credentials := containerCredentials(t, held)
	for service, want := range map[string]bool{"ha-hdfs:testcluster": true, input.Address: true, output.Address: true, unused.Address: false} {
		if got := credentials.Find(security.HDFSTokenKind, service) != nil; got != want {
			t.Errorf("the task has a token for %s: %t", service, got)
		}
	}
	if got := Read(t, held.containerFile(t, "work/side.txt")); got != "side" {
		t.Errorf("the side file holds %q", got)
	}
	held.release()
	run.Finish(t, 0)
	WantOutput(t, job.output, job.want)
	if got := Hadoop.Run(t, append(append([]string{"hdfs"}, flags...), "-cat", "/results/part-r-00000")...); got != job.want["part-r-00000"] {
		t.Errorf("through the view, Hadoop reads %.200q", got)
	}
	Eventually(t, "the staging folder is deleted", func() bool { return !Exists(t, StagingArea(t)+"/"+held.job) })
	WantText(t, login{}.start(t, append([]string{"doctor"}, flags...)...).Finish(t, 0).Stdout, "mount table")
}
