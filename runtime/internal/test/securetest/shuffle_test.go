//go:build cluster

package securetest

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/howdah/howdah/internal/test/clustertest/harness"
)

// shuffleConnections is the most that a node's shuffle service takes at once.
const shuffleConnections = 8

var shufflePortPattern = regexp.MustCompile(`(?i)shuffle listening on port (\d+)`)

// A full ShuffleHandler answers 429 as soon as it accepts.
func TestClusterBusyShuffleCostsNoMap(t *testing.T) {
	logs, err := filepath.Glob(Hadoop.Dir + "/logs/nodemanager?.log")
	Must(t, err)
	job := newWordCount(t, 0, mapped, mapCount)
	run := job.start(t, fromCache(t))
	held, ok := job.await(run)
	if !ok {
		t.Fatalf("no map ran: %v", run.Finish(t, 1))
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(Read(t, Hadoop.ConfDir()+"/shuffle.pem")))
	var idle []net.Conn // A node drops one that has not shaken hands within ten seconds.
	for _, log := range logs {
		for range shuffleConnections {
			conn, err := tls.Dial("tcp", "localhost:"+shufflePortPattern.FindStringSubmatch(Read(t, log))[1], &tls.Config{RootCAs: roots})
			Must(t, err)
			defer func() { _ = conn.Close() }()
			idle = append(idle, conn)
		}
	}
	held.release()
	// That many take each reduce longer than a fault may last before a map is blamed.
	Eventually(t, "the nodes to turn fetches away", func() bool {
		refusals := 0
		for _, log := range logs {
			refusals += strings.Count(Read(t, log), "the max allowed shuffle connections")
		}
		return refusals > 8*reduceCount*len(logs)
	})
	for _, conn := range idle {
		Must(t, conn.Close())
	}
	report := run.Finish(t, 0).Report(t)
	WantOutput(t, job.output, job.want)
	if report.Counter("FAILED_SHUFFLE") > 0 || report.Counter("NUM_FAILED_MAPS") > 0 {
		t.Errorf("got %+v", report)
	}
}
