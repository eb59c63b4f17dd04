package releasetest

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/runtime/internal/hadoop/hdfstest"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarntest"
)

// testStaging has release 1 leave a job in a queue, and today's howdah take over.
func testStaging(t *testing.T, old, today string) {
	if runtime.GOOS != "linux" {
		t.Skip("release 1 would build itself again, for Linux")
	}
	t.Setenv("HADOOP_USER_NAME", "ann")
	hdfs, yarn, dir := hdfstest.Start(t, 1), yarntest.Start(t), t.TempDir()
	hdfs.IgnoresStorage = true // Release 1 names none.
	howdah := func(bin string, args ...string) string {
		args = append(args, "-D", "fs.defaultFS="+hdfs.URL)
		for key, value := range yarn.Settings() {
			args = append(args, "-D", key+"="+value)
		}
		return strings.TrimSpace(run(t, dir, append([]string{bin + "/howdah"}, args...)...))
	}
	run(t, dir, "sh", "-c", "echo to be >in")
	howdah(old, "run", "identity", "--local", "-i", "in", "-o", hdfs.URL+"/in")
	if got := howdah(today, "cat", "/in"); got != "to be" {
		t.Errorf("release 1's output on HDFS reads as %q", got)
	}

	const staging = "/tmp/hadoop-yarn/staging/ann/.staging/"
	submit := []string{"run", old + "/wordcount", "-i", "/in", "-o", "/out", "--detach", "-D", "howdah.host.binary=" + old + "/howdah"}
	id := howdah(old, submit...)
	if len(hdfs.Names(staging+id)) == 0 || len(hdfs.Names("/out")) == 0 {
		t.Fatalf("release 1 left only %q", hdfs.Names("/"))
	}
	howdah(today, "job", "kill", id)
	if left := slices.Concat(hdfs.Names(staging+id), hdfs.Names("/out")); len(left) > 0 {
		t.Errorf("the kill left %q", left)
	}
	uploads := hdfs.NameNode.Calls("rename2")
	if howdah(today, submit...); uploads == 0 || hdfs.NameNode.Calls("rename2") != uploads {
		t.Error("the binaries that release 1 had cached were not used")
	}
}
