//go:build cluster

package securetest

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/howdah/howdah/internal/test/clustertest/harness"
	"github.com/howdah/howdah/internal/test/testcluster"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
)

var protection = cmp.Or(os.Getenv("HOWDAH_TEST_PROTECTION"), "privacy")

func TestMain(m *testing.M) {
	Main(m, testcluster.Options{Nodes: 2, Secure: true, HA: true, ShuffleTLS: true, Settings: map[string]string{
		"hadoop.rpc.protection":        protection,
		"dfs.data.transfer.protection": protection,
		// Between themselves, the Java processes would otherwise seal blocks with 3DES, at a few MB a second.
		"dfs.encrypt.data.transfer.cipher.suites": "AES/CTR/NoPadding",

		// Both nodes share one machine, where a reduce would otherwise not ask the shuffle service.
		"howdah.shuffle.read.local":           "false",
		"yarn.nodemanager.resource.memory-mb": "24576",
		"mapreduce.shuffle.max.connections":   fmt.Sprint(shuffleConnections),
		// A job may be submitted in the middle of a failover.
		"yarn.resourcemanager.connect.max-wait.ms": "180000",

		// The rest makes Hadoop notice and mend a fault in seconds, not minutes.
		"dfs.heartbeat.interval":                                           "1",
		"dfs.client.failover.sleep.max.millis":                             "1000",
		"dfs.client.failover.max.attempts":                                 "300",
		"dfs.client.retry.max.attempts":                                    "300",
		"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms":          "250",
		"yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms": "2000",
		"yarn.resourcemanager.am.max-attempts":                             "4",
		"yarn.am.liveness-monitor.expiry-interval-ms":                      "45000",
		"yarn.nm.liveness-monitor.expiry-interval-ms":                      "15000",
		"yarn.client.nodemanager-connect.retry-interval-ms":                "500",
		"mapreduce.am.max-attempts":                                        "4",
		"mapreduce.reduce.shuffle.connect.timeout":                         "30000",
		"mapreduce.task.timeout":                                           "60000",
		"mapreduce.task.stuck.timeout-ms":                                  "60000",
		"mapreduce.task.timeout.check-interval-ms":                         "2000",
		"yarn.app.mapreduce.am.job.node-blacklisting.enable":               "false",
		"yarn.app.mapreduce.am.admin-command-opts":                         "-Xverify:none",
	}}, "./testdata/paced", "./testdata/graph")
}

const mapCount, reduceCount, linesPerMap = 3, 2, 1000

// A wordCount is a run of testdata/paced, or of another program that reads words.
type wordCount struct {
	program, text string
	flags         []string
	input, output string
	want          map[string]string
	gate          string
	held          chan arrival
}

// A stage is a point in a task's work, as testdata/paced names it.
type stage string

const (
	mapping  stage = "mapping"
	mapped   stage = "mapped"
	reducing stage = "reducing"
	reduced  stage = "reduced"
)

// An arrival is an attempt that waits at a stage until it is released.
type arrival struct {
	job          string
	plugin, host int
	release      func()
}

// newWordCount writes the input of a job, which will hold the nth attempt to reach a stage.
func newWordCount(t *testing.T, seed uint64, at stage, nth int) *wordCount {
	t.Helper()
	return newJobOn(t, Words, seed, at, nth)
}

func newJobOn(t *testing.T, words func(seed uint64, lines int) string, seed uint64, at stage, nth int) *wordCount {
	t.Helper()
	dir := HDFSDir(t)
	job := &wordCount{program: "paced", input: dir + "-in", output: dir + "-out", held: make(chan arrival, 1)}
	for i := range uint64(mapCount) {
		text := words(seed*mapCount+i, linesPerMap)
		Put(t, fmt.Sprint(job.input, "/", i), text)
		job.text += text
	}
	job.want = countWords(job.text)

	var arrivals atomic.Int64
	job.gate = ipctest.Listen(t, func(conn net.Conn) {
		var reached stage
		var name string
		a := arrival{release: func() { conn.Close() }}
		if _, err := fmt.Fscanln(conn, &reached, &name, &a.plugin, &a.host); err != nil || reached != at || arrivals.Add(1) != int64(nth) {
			return
		}
		attempt, err := yarnrpc.ParseAttempt(name)
		if err != nil {
			t.Error(err)
		}
		a.job = attempt.Task.Job.String()
		job.held <- a
		<-t.Context().Done()
	})
	return job
}

// countWords returns the files that Hadoop's word count would write.
func countWords(text string) map[string]string {
	counts := map[string]int{}
	for word := range strings.FieldsSeq(text) {
		counts[word]++
	}
	var parts [reduceCount]strings.Builder
	for _, word := range slices.Sorted(maps.Keys(counts)) {
		hash := int32(1)
		for _, b := range []byte(word) {
			hash = 31*hash + int32(int8(b))
		}
		fmt.Fprintf(&parts[hash&math.MaxInt32%reduceCount], "%s\t%d\n", word, counts[word])
	}
	files := map[string]string{"_SUCCESS": ""}
	for i := range parts {
		files[fmt.Sprintf("part-r-%05d", i)] = parts[i].String()
	}
	return files
}

func (j *wordCount) start(t *testing.T, as login, settings ...string) *Process {
	t.Helper()
	args := []string{"run", Binary(j.program), "-i", j.input, "-o", j.output, "-r", fmt.Sprint(reduceCount), "-p", "gate=" + j.gate, "--json"}
	for _, setting := range settings {
		args = append(args, "-D", setting)
	}
	return as.start(t, append(args, j.flags...)...)
}

// await returns the attempt that is held, or false if the run ends first.
func (j *wordCount) await(run *Process) (arrival, bool) {
	select {
	case a := <-j.held:
		return a, true
	case <-run.Ended:
		return arrival{}, false
	}
}

// containerFile returns the path of a file in the attempt's container.
func (a arrival) containerFile(t *testing.T, name string) string {
	workDir, err := os.Readlink(fmt.Sprintf("/proc/%d/cwd", a.host))
	Must(t, err)
	return filepath.Join(workDir, "..", name)
}
