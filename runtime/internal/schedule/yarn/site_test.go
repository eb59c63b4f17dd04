package yarn_test

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/gobuild"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfstest"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarntest"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
	"github.com/howdah/howdah/runtime/internal/schedule/yarn"
	"github.com/howdah/howdah/runtime/storage"
)

// firstHost passes for a host of release 1.
var hostBinary, firstHost string

func TestMain(m *testing.M) {
	dir := must(os.MkdirTemp("", "howdah-host-"))
	defer func() { _ = os.RemoveAll(dir) }()
	hostBinary = filepath.Join(dir, "howdah")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", hostBinary, "./testdata/host")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux")
	if output, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, output))
	}
	firstHost = hostBinary + "-1"
	if err := os.WriteFile(firstHost, bytes.ReplaceAll(must(os.ReadFile(hostBinary)), []byte("howdah.job.notes"), []byte("howdah.job.other")), 0o700); err != nil {
		panic(err)
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const stagingArea = "/tmp/hadoop-yarn/staging/ann/.staging"

// A site is a fake HDFS and a fake YARN, as the user ann sees them.
type site struct {
	*yarntest.Cluster
	t        *testing.T
	hdfs     *hdfstest.Cluster
	settings formats.Settings
	fs       *storage.Storage
}

func newSite(t *testing.T, pairs ...string) *site {
	ipctest.CheckLeaks(t)
	t.Setenv("HADOOP_USER_NAME", "ann")
	s := &site{Cluster: yarntest.Start(t), t: t, hdfs: hdfstest.Start(t, 1)}
	s.settings = formats.Settings{
		"howdah.host.binary": hostBinary, "howdah.cluster.platform": "linux/" + runtime.GOARCH,
		"mapreduce.job.reduces": "1", "mapreduce.output.fileoutputformat.outputdir": s.hdfs.URL + "/out",
	}
	maps.Copy(s.settings, s.Settings())
	maps.Copy(s.settings, s.hdfs.Settings())
	for pair := range slices.Chunk(pairs, 2) {
		s.settings[pair[0]] = pair[1]
	}
	s.fs = must(storage.New(s.settings))
	t.Cleanup(func() { _ = s.fs.Close() })
	return s
}

func (s *site) conf() *conf.Configuration {
	c := conf.New()
	for key, value := range s.settings {
		c.Set(key, value)
	}
	return c
}

// client returns the view of a process that has submitted nothing.
func (s *site) client() *yarn.Cluster { return must(yarn.NewCluster(s.fs, s.settings)) }

// try submits an identity job.
func (s *site) try(ctx context.Context, job eval.Submission) (eval.Execution, error) {
	job.Conf, job.Reduces = s.conf(), 1
	job.Maps = []jobsplit.Map{{Splits: []jobsplit.Split{{}}}}
	identity := func(context.Context, gobuild.Platform) (string, error) { return "", nil }
	return yarn.Executor{FS: s.fs, Binary: identity}.Submit(ctx, job)
}

// submit starts a job that its master commits, so that a fake one can end it with no task run.
func (s *site) submit() (eval.Execution, *yarntest.App) {
	if s.settings["howdah.host.binary"] == hostBinary {
		s.settings["howdah.host.binary"] = firstHost
	}
	return must(s.try(s.t.Context(), eval.Submission{})), <-s.Submitted
}

// follow waits for a job, and takes the next step each time that it has been looked at.
func (s *site) follow(job eval.Execution, steps ...func()) (last eval.Status, seen []eval.Status) {
	last = must(job.Wait(s.t.Context(), func(status eval.Status) {
		if len(seen) < len(steps) {
			steps[len(seen)]()
		}
		seen = append(seen, status)
	}))
	return last, seen
}

func (s *site) put(name string) {
	if err := must(s.fs.Create(s.t.Context(), s.hdfs.URL+name)).Close(); err != nil {
		s.t.Fatal(err)
	}
}

// wantNoTrace checks that no job has a staging folder or unfinished output.
func (s *site) wantNoTrace() {
	s.t.Helper()
	for _, name := range s.hdfs.Names("/") {
		if strings.HasPrefix(name, stagingArea+"/job_") || strings.HasPrefix(name, "/out/") {
			s.t.Errorf("%s is left", name)
		}
	}
}

func wantText(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("want %q in: %v", part, got)
		}
	}
}
