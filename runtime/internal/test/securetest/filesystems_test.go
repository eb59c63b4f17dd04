//go:build cluster

package securetest

import (
	"bytes"
	"encoding/base64"
	"strings"
	"testing"

	. "github.com/howdah/howdah/internal/test/clustertest/harness"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

// testSeveralFileSystems gives the input, the output, a side file and the logs an HDFS each. All are
// relays to one NameNode, which would take any of its tokens, so the test looks at which one is shown.
func testSeveralFileSystems(t *testing.T) {
	nameNode := Hadoop.Settings()[nameNodeKey+Hadoop.Active(t, "hdfs")]
	input, output, side, logs := ipctest.NewRelay(t, nameNode), ipctest.NewRelay(t, nameNode), ipctest.NewRelay(t, nameNode), ipctest.NewRelay(t, nameNode)
	on := func(authority, path string) string {
		return strings.Replace(path, "hdfs://testcluster/", "hdfs://"+authority+"/", 1)
	}
	job := newWordCount(t, 0, reducing, 1)
	moved := *job
	moved.input, moved.output = on(input.Address, job.input), on("other", job.output)
	as := login{flags: []string{"--file", on(side.Address, Put(t, HDFSDir(t)+"/side.txt", "side"))}}
	settings := []string{
		"dfs.nameservices=testcluster,other", "dfs.ha.namenodes.other=only", "dfs.namenode.rpc-address.other.only=" + output.Address,
		"dfs.client.failover.proxy.provider.other=" + Hadoop.Settings()["dfs.client.failover.proxy.provider.testcluster"],
		"yarn.log-aggregation-enable=true", "yarn.nodemanager.remote-app-log-dir=hdfs://" + logs.Address + "/logs",
	}

	const sendKey = "mapreduce.job.send-token-conf"
	WantText(t, moved.start(t, as, settings...).Finish(t, 1).Stderr, "ha-hdfs:other", sendKey)

	run := moved.start(t, as, append(settings, sendKey+`=dfs.nameservices|dfs.(ha|namenode|client.failover).*|hadoop.rpc.protection`)...)
	held, ok := job.await(run)
	if !ok {
		t.Fatalf("no reduce ran: %v", run.Finish(t, 1))
	}
	credentials := containerCredentials(t, held)
	if got := Read(t, held.containerFile(t, "work/side.txt")); got != "side" {
		t.Errorf("the side file holds %q", got)
	}
	held.release()
	run.Finish(t, 0)
	WantOutput(t, job.output, job.want)

	used := map[string]*ipctest.Relay{input.Address: input, "ha-hdfs:other": output, side.Address: side}
	for _, service := range []string{"ha-hdfs:testcluster", input.Address, "ha-hdfs:other", side.Address, logs.Address} {
		token := credentials.Find(security.HDFSTokenKind, service)
		if token == nil {
			t.Errorf("the task has no token for %s", service)
			continue
		}
		for owner, relay := range used {
			sent, _ := relay.Recorded() // DIGEST-MD5 sends the identifier in clear, as the user's name.
			if shown := bytes.Contains(sent, base64.StdEncoding.AppendEncode(nil, token.Identifier)); shown != (owner == service) {
				t.Errorf("the token for %s was shown to %s: %t", service, owner, shown)
			}
		}
		if len(logLines(t, "resourcemanager*.log", "Renewed delegation-token.*Service: "+service+",")) == 0 {
			t.Errorf("the ResourceManager did not renew the token for %s", service)
		}
	}
}
