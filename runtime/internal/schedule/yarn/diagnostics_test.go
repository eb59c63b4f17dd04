package yarn

import (
	"bufio"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
)

func TestAttemptsAreExplained(t *testing.T) {
	const id, at = "attempt_1_0001_r_000000_3", "[2026-01-02 03:04:05.678]"
	const ownReport = id + " failed: boom\n\nmain.f()\n\tat (home)\nmain.f()\nContainer"
	attempt, err := yarnrpc.ParseAttempt(id)
	if err != nil {
		t.Fatal(err)
	}
	for diagnostics, want := range map[string]string{
		"Error: " + ownReport + "\n": ownReport,
		"Error: " + ownReport + "\n" + at + "Container killed by the ApplicationMaster.\n" + at + "Container killed on request. Exit code is 143\n": ownReport,

		at + "Container [pid=1] is running 5B beyond the 'PHYSICAL' memory limit. Killing container.\nDump of the process-tree for c :\n\t|- PID PPID\n\n" +
			at + "Container killed on request. Exit code is 143\n" + at + "Container exited with a non-zero exit code 143. \n": id +
			" failed: Container [pid=1] is running 5B beyond the 'PHYSICAL' memory limit. Killing container.\nRaise mapreduce.reduce.memory.mb.",

		at + "Exception from container-launch.\nContainer id: c\nExit code: 1\n\n" + strings.Repeat(at+"Container exited with a non-zero exit code 1. Error file: prelaunch.err.\n"+
			"Last 4096 bytes of prelaunch.err :\nLast 4096 bytes of stderr :\nhowdah: no such protocol\n\n", 2): id +
			" failed: Container exited with a non-zero exit code 1.\nhowdah: no such protocol",

		"Error: java.lang.ClassNotFoundException: Class " + missingClass + " not found\n\tat a.B.c(B.java:1)\n\t... 8 more\n": id +
			" failed: Error: java.lang.ClassNotFoundException: Class " + missingClass + " not found\nThe cluster overrode the task's JAVA_HOME",
	} {
		if got := explainAttempt(attempt, diagnostics); got != want && !strings.HasPrefix(got, want+", by which") {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestTokensThatCannotBeRenewedAreExplained(t *testing.T) {
	for _, diagnostics := range []string{"Failed to renew token: Kind: HDFS_DELEGATION_TOKEN, Service: ha-hdfs:other", "java.net.UnknownHostException: other"} {
		if got := explain(diagnostics, setting.MasterMB.Key); !strings.HasPrefix(got, diagnostics) || !strings.Contains(got, setting.RenewerSettings.Key) {
			t.Errorf("got %s", got)
		}
	}
}

func TestACommitCutShortIsExplained(t *testing.T) {
	got := explain("Job commit from a prior MRAppMaster attempt is potentially in progress. Preventing multiple commit executions", setting.MasterMB.Key)
	if !strings.Contains(got, "The ApplicationMaster died") || !strings.Contains(got, "run the job again") {
		t.Errorf("got %s", got)
	}
}

func TestSitesFaultsGetOneRemedyEach(t *testing.T) {
	for diagnostics, want := range map[string]string{
		"Invalid resource request, node label not enabled but request contains label expression":                                 setting.NodeLabel.Key,
		"Invalid resource request, queue=a doesn't have permission to access all labels in resource request.":                    setting.NodeLabel.Key,
		"Invalid label resource request, cluster do not contain , label= gpu":                                                    setting.NodeLabel.Key,
		"Invalid resource request! Cannot allocate containers as requested resource is greater than maximum allowed allocation.": "Lower " + setting.MasterMB.Key,
		"/c/launch_container.sh: line 33: $PWD:${HOME}:/usr/hdp/${hdp.version}/lib/*: bad substitution":                          "-D hdp.version=",
		"/bin/bash: line 1: /nm/container_1_0001_01_000002/howdah/bin/java: Permission denied":                                   "noexec",
	} {
		if got := strings.Split(explain(diagnostics, setting.MasterMB.Key), "\n"); len(got) != 2 || !strings.Contains(got[1], want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLogHeaders(t *testing.T) {
	r := bufio.NewReader(strings.NewReader("Container: c on n\n====\nLogType:stderr\nLogLength:12\nLogContents:\nLogLength:1\n"))
	if length, err := readLogHeader(r); length != 12 || err != nil || r.Buffered() != 12 {
		t.Errorf("got %d, %v, before %d bytes", length, err, r.Buffered())
	}
	if _, err := readLogHeader(bufio.NewReader(strings.NewReader("Can not find logs for container\n"))); err == nil {
		t.Error("a page without a log was taken for one")
	}
}
