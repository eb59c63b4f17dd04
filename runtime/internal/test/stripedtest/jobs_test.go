//go:build cluster

package stripedtest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/howdah/howdah/internal/test/clustertest/harness"
	"github.com/howdah/howdah/internal/test/testcluster"
	"github.com/howdah/howdah/runtime/internal/store/hdfs"
)

const (
	policy      = "RS-3-2-1024k"
	codingAdmin = "org.apache.hadoop.hdfs.tools.ECAdmin"
	blockBytes  = 2 << 20
)

func TestMain(m *testing.M) {
	Main(m, testcluster.Options{DataNodes: 5, Secure: true, KMS: "http", Settings: map[string]string{
		"dfs.blocksize": fmt.Sprint(blockBytes), "dfs.namenode.ec.system.default.policy": policy,
		"dfs.heartbeat.interval": "1", "dfs.namenode.redundancy.considerLoad": "false",
		"dfs.data.transfer.protection": "privacy", "dfs.encrypt.data.transfer.cipher.suites": "AES/CTR/NoPadding",
	}}, "github.com/howdah/howdah/sdk/examples/wordcount")
}

func asAdministrator(t *testing.T, args ...string) {
	t.Helper()
	command := Hadoop.Command(append([]string{"java"}, args...)...)
	command.Env = append(command.Env, "CLUSTER_USER=hdfs")
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", args, err, output)
	}
}

func TestClusterStripedJobs(t *testing.T) {
	asAdministrator(t, codingAdmin, "-setPolicy", "-path", "/", "-policy", policy)
	dir, local := HDFSDir(t), t.TempDir()
	var text strings.Builder
	for line := 0; text.Len() < 4*blockBytes-1000; line++ { // More than a group, in and out.
		fmt.Fprintf(&text, "word-%016x-%[1]d common\n", line)
	}
	Put(t, dir+"/in/text", text.String())
	Howdah(t, 0, "run", Binary("wordcount"), "--local", "-i", Put(t, local+"/in", text.String()), "-o", local+"/out", "-r", "1")
	want := OutputOf(t, local+"/out")

	count := func(t *testing.T, output string) {
		job := Howdah(t, 0, "run", Binary("wordcount"), "-i", dir+"/in", "-o", output, "-r", "1", "--json").Report(t)
		if WantOutput(t, output, want); job.Counter("MAP_INPUT_RECORDS") != int64(strings.Count(text.String(), "\n")) || job.Counter("DATA_LOCAL_MAPS") == 0 {
			t.Errorf("got %+v", job)
		}
		part := output + "/part-r-00000"
		WantText(t, Hadoop.Run(t, "java", codingAdmin, "-getPolicy", "-path", part), policy)
		if Hadoop.Run(t, "hdfs", "-cat", part) != want["part-r-00000"] {
			t.Error("Java reads other bytes")
		}
	}
	t.Run("all well", func(t *testing.T) {
		count(t, dir+"/out")
		if got := Hadoop.Run(t, "java", codingAdmin, "-getPolicy", "-path", StagingArea(t)); strings.Contains(got, policy) {
			t.Errorf("jobs are staged under %s", got)
		}
		WantText(t, Howdah(t, 0, "doctor", dir+"/out").Stdout, policy, "gets the 5 DataNodes")
	})
	t.Run("into a zone, with a DataNode down", func(t *testing.T) {
		provider, err := os.ReadFile(filepath.Join(Hadoop.ConfDir(), "kms.provider"))
		Must(t, err)
		Hadoop.Run(t, "java", "org.apache.hadoop.crypto.key.KeyShell", "create", "key", "-provider", strings.TrimSpace(string(provider)))
		Must(t, FS.MkdirAll(t.Context(), dir+"/zone"))
		_, zone := hdfs.Split(dir + "/zone")
		asAdministrator(t, "org.apache.hadoop.hdfs.tools.CryptoAdmin", "-createZone", "-keyName", "key", "-path", zone)
		Hadoop.Kill(t, "datanode1")
		count(t, dir+"/zone/out")
	})
}
