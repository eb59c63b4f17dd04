//go:build cluster

package securetest

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/howdah/howdah/internal/test/clustertest/harness"
	"github.com/howdah/howdah/runtime/conf"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
	"github.com/howdah/howdah/runtime/internal/store/hdfs"
	"github.com/howdah/howdah/runtime/job"
	"github.com/howdah/howdah/runtime/storage"
)

// TestClusterSecureJobs runs a job under each login. They mostly wait, so they run at once.
func TestClusterSecureJobs(t *testing.T) {
	var jobs sync.WaitGroup
	defer jobs.Wait()
	run := func(name string, test func(*testing.T)) { jobs.Go(func() { t.Run(name, test) }) }

	run("ticket cache, with the wire recorded", func(t *testing.T) {
		nameNode, toNameNode := relayTo(t, nameNodeKey+Hadoop.Active(t, "hdfs"))
		manager, toManager := relayTo(t, managerKey+Hadoop.Active(t, "yarn"))
		const name = "salaries-of-the-board"
		runSecureJob(t, fromCache(t), func() {}, toNameNode, toManager, "mapreduce.job.name="+name)
		wantOnWire(t, nameNode, "part-r-00000", "part-r-00000") // It is created by name, and listed at the commit.
		wantOnWire(t, manager, name, name)
	})
	run("keytab whose ticket expires, with a planted binary", func(t *testing.T) {
		plantBinary(t, "brief")
		manager, toManager := relayTo(t, managerKey+Hadoop.Active(t, "yarn"))
		runSecureJob(t, fromKeytab(t), func() {
			time.Sleep(16 * time.Second)
			logins := func() int { return len(logLines(t, "kdc.log", `AS_REQ.*ISSUE.* brief@`)) }
			before := logins()
			manager.LoseNextReply()
			Eventually(t, "the submitter to log in again", func() bool { return logins() > before })
		}, toManager)
	})
	run("token file", func(t *testing.T) {
		as := fromTokens(t)
		job := runSecureJob(t, as, func() {})
		// The ResourceManager has not cancelled the tokens, which the workflow's next action needs.
		WantText(t, as.start(t, "cat", job.output).Finish(t, 0).Stdout, job.want["part-r-00001"])
	})
	run("proxy user", func(t *testing.T) { runSecureJob(t, asProxy(t), func() {}) })
	run("driver program", testDriver)
	run("several file systems", testSeveralFileSystems)
	run("failure with the umbilical recorded", testFailure)
}

// testDriver logs in through package job, from a keytab and as a proxy user.
func testDriver(t *testing.T) {
	site, err := conf.Load(Hadoop.ConfDir())
	Must(t, err)
	dir := HDFSDir(t)
	spec := job.Spec{
		Program: job.Identity(), Inputs: []string{Put(t, dir+"-in", "k\tv\n")}, InputFormat: "kv", Output: dir + "-out", Reducers: new(0),
		Keytab: Hadoop.Keytab("brief"), Principal: "brief", ProxyUser: "guest", Settings: map[string]string{"howdah.host.binary": Binary("howdah")},
	}
	_, err = job.New(site, spec).WaitForCompletion(t.Context())
	WantText(t, fmt.Sprint(err), "brief@CLUSTER.TEST is not allowed to impersonate guest")

	spec.Keytab, spec.Principal = Hadoop.Keytab("tester"), "tester"
	_, err = job.New(site, spec).WaitForCompletion(t.Context())
	Must(t, err)
	WantOutput(t, spec.Output, map[string]string{"_SUCCESS": "", "part-m-00000": "k\tv\n"})
	wantOwner(t, spec.Output+"/part-m-00000", "guest")
}

func wantOwner(t *testing.T, path, user string) {
	t.Helper()
	if file, err := hdfsAs(t, "hdfs").Status(t.Context(), path); err != nil || file.Owner != user {
		t.Errorf("want a file of %s, got %+v, %v", user, file, err)
	}
}

// runSecureJob checks what must hold under every login, and calls meanwhile while a reduce runs.
func runSecureJob(t *testing.T, as login, meanwhile func(), settings ...string) *wordCount {
	password := rand.Text()
	job := newWordCount(t, 0, reducing, 1)
	run := job.start(t, as, append(settings, "db.password="+password, "mapreduce.reduce.speculative=false")...)
	held, ok := job.await(run)
	if !ok {
		t.Fatalf("no reduce ran: %v", run.Finish(t, 1))
	}
	wantPrivate(t, as.user, held)
	jobFile := Read(t, held.containerFile(t, "job.xml"))
	secrets := append(containerSecrets(t, held), append(as.secrets, security.Secret(password))...)
	wantStatus := func(state string) {
		t.Helper()
		status := as.start(t, "job", "status", held.job, "--json").Finish(t, 0)
		if got := status.Report(t); got.State != state || got.User != as.user || got.Counter("MAP_INPUT_RECORDS") != mapCount*linesPerMap {
			t.Errorf("got %v", status)
		}
	}
	wantStatus("RUNNING") // Only the ApplicationMaster has its counters.
	meanwhile()
	held.release()

	result := run.Finish(t, 0)
	WantOutput(t, job.output, job.want)
	wantStatus("SUCCEEDED") // And now only the history server.
	wantOwner(t, job.output+"/part-r-00000", as.user)
	if len(logLines(t, "nodemanager?.log", "shuffle for "+held.job)) < reduceCount {
		t.Error("the shuffle service, which speaks only TLS, did not serve each reduce")
	}
	taskCalls := logLines(t, "namenode*.log", `cmd=(open\s+src=\S*`+storage.Base(job.input)+`|create\s+src=\S*`+storage.Base(job.output)+`)/`)
	if byToken := strings.Count(strings.Join(taskCalls, "\n"), "(auth:TOKEN)"); byToken < mapCount+reduceCount {
		t.Errorf("tasks logged in by token %d times: %q", byToken, taskCalls)
	}

	texts := logsOf(t, held.job)
	texts["job.xml"], texts["the terminal"] = jobFile, result.Stdout+result.Stderr
	wantNoSecrets(t, texts, secrets)
	return job
}

// logsOf returns the logs of the daemons and of a job's containers, by path.
func logsOf(t *testing.T, id string) map[string]string {
	texts := map[string]string{}
	for _, pattern := range []string{"*.log", "containers?/" + strings.Replace(id, "job", "application", 1) + "/*/*"} {
		paths := logFiles(t, pattern)
		if len(paths) == 0 {
			t.Errorf("no log matches %s", pattern)
		}
		for _, path := range paths {
			texts[path] = Read(t, path)
		}
	}
	return texts
}

// relayTo returns a relay to the address in a setting, and the setting that sends a job through it.
func relayTo(t *testing.T, key string) (*ipctest.Relay, string) {
	relay := ipctest.NewRelay(t, Hadoop.Settings()[key])
	return relay, key + "=" + relay.Address
}

// wantOnWire checks that only privacy hides a name in the requests, and one in the replies.
func wantOnWire(t *testing.T, relay *ipctest.Relay, inRequests, inReplies string) {
	t.Helper()
	want := func(direction string, data []byte, name string) {
		t.Helper()
		if visible := bytes.Contains(data, []byte(name)); len(data) < 500 || visible != (protection != "privacy") {
			t.Errorf("among %d bytes %s under %s, %s is visible: %v", len(data), direction, protection, name, visible)
		}
	}
	sent, received := relay.Recorded()
	want("sent", sent, inRequests)
	want("received", received, inReplies)
}

func stagingOf(user string) string {
	return Hadoop.Settings()["fs.defaultFS"] + "/tmp/hadoop-yarn/staging/" + user + "/.staging"
}

// plantBinary has the administrator put junk where a user's cache would hold the job.
func plantBinary(t *testing.T, user string) {
	binary := Read(t, Binary("paced"))
	entry := fmt.Sprintf("%s/howdah-cache/%x", stagingOf(user), sha256.Sum256([]byte(binary)))
	owner := hdfsAs(t, user)
	Must(t, owner.MkdirAllPerm(t.Context(), storage.Dir(entry), 0o700))
	Must(t, errors.Join(owner.RemoveAll(t.Context(), entry), owner.MkdirAllPerm(t.Context(), entry, 0o700)))
	junk, err := hdfsAs(t, "hdfs").CreateWith(t.Context(), entry+"/job", hdfs.CreateOptions{Perm: 0o644})
	Must(t, err)
	_, err = junk.Write(make([]byte, len(binary)))
	Must(t, errors.Join(err, junk.Close()))
}

// wantPrivate checks a running job's staging folder, and the folders of one of its tasks.
func wantPrivate(t *testing.T, user string, task arrival) {
	t.Helper()
	admin := hdfsAs(t, "hdfs")
	for _, name := range []string{"", "howdah-cache", task.job, task.job + "/job.xml", task.job + "/job.split"} {
		status, err := admin.Status(t.Context(), strings.TrimSuffix(stagingOf(user)+"/"+name, "/"))
		if err != nil || status.Owner != user || status.Perm&0o077 != 0 {
			t.Errorf("got %+v, %v", status, err)
		}
	}
	want := func(path string, forbidden fs.FileMode) {
		if info, err := os.Stat(path); err != nil || info.Mode()&forbidden != 0 {
			t.Errorf("%s: got %v, %v", path, info, err)
		}
	}
	want(task.containerFile(t, "work"), 0o077)
	want(task.containerFile(t, "spills"), 0o077)
	for _, path := range OnNodes(t, task.job, "output/*/*") {
		want(path, 0o027)
	}
}

func containerCredentials(t *testing.T, task arrival) *security.Credentials {
	credentials, err := security.ReadCredentials(task.containerFile(t, "container_tokens"))
	Must(t, err)
	return credentials
}

// containerSecrets returns the passwords and keys that the cluster gave one of the test's tasks.
func containerSecrets(t *testing.T, task arrival) (secrets []security.Secret) {
	credentials := containerCredentials(t, task)
	for _, token := range credentials.Tokens {
		secrets = append(secrets, token.Password)
	}
	return append(secrets, credentials.Secrets["MapReduceShuffleToken"])
}

func wantNoSecrets(t *testing.T, texts map[string]string, secrets []security.Secret) {
	t.Helper()
	for i, secret := range secrets {
		spellings := []string{string(secret), hex.EncodeToString(secret), base64.RawStdEncoding.EncodeToString(secret), fmt.Sprintf("%d", []byte(secret))}
		for place, text := range texts {
			for _, spelling := range spellings {
				if strings.Contains(text, spelling) {
					t.Errorf("%s holds secret %d", place, i)
				}
			}
		}
	}
}

func logFiles(t *testing.T, pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(Hadoop.Dir, "logs", pattern))
	Must(t, err)
	return paths
}

// logLines returns the lines of the cluster's logs that match a regular expression.
func logLines(t *testing.T, files, pattern string) (lines []string) {
	matcher := regexp.MustCompile(pattern)
	for _, path := range logFiles(t, files) {
		for line := range strings.Lines(Read(t, path)) {
			if matcher.MatchString(line) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}
