//go:build cluster

package clustertest

import (
	"os"
	"testing"

	"github.com/howdah/howdah/internal/test/clustertest/harness"
	"github.com/howdah/howdah/internal/test/testcluster"
)

func TestMain(m *testing.M) {
	chosen := func(name string) bool { return os.Getenv(name) == "1" }
	harness.Main(m, testcluster.Options{
		Nodes: 2, Secure: chosen("CLUSTER_SECURE"), HA: chosen("CLUSTER_HA"), ShuffleTLS: chosen("CLUSTER_SHUFFLE_TLS"),
		Settings: map[string]string{
			// Containers are handed out on these heartbeats, so the default of a second is most of a small job.
			"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": "200",

			"yarn.resourcemanager.recovery.enabled":          "true",
			"yarn.resourcemanager.fs.state-store.uri":        "file://${hadoop.tmp.dir}/rmstore",
			"yarn.resourcemanager.connect.retry-interval.ms": "1000",
		},
	}, "./testdata/probe", "./testdata/ledger", "./testdata/diamond", "../../../sdk/examples/fixedlength", "../../../sdk/examples/jsonlines", "../../../sdk/examples/tpch")
}

// Short names for what nearly every line of a test uses.
var (
	howdah, start, must, eventually = harness.Howdah, harness.Start, harness.Must, harness.Eventually
	put, read, exists, words        = harness.Put, harness.Read, harness.Exists, harness.Words
	wantText, wantOutput, outputOf  = harness.WantText, harness.WantOutput, harness.OutputOf
	hdfsDir, stagingArea, onNodes   = harness.HDFSDir, harness.StagingArea, harness.OnNodes
)

// probe is the job in testdata/probe.
func probe() string { return harness.Binary("probe") }
