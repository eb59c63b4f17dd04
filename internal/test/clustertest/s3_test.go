//go:build cluster

package clustertest

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/test/clustertest/harness"
	"github.com/howdah/howdah/internal/test/s3test"
)

// bucket gives the keys only to the submitter's environment, which no container inherits.
func bucket(t *testing.T) *s3test.Folder {
	folder := s3test.Start(t)
	t.Setenv("AWS_ACCESS_KEY_ID", s3test.AccessKey)
	t.Setenv("AWS_SECRET_ACCESS_KEY", s3test.SecretKey)
	folder.Put("in/a b+é", words(1, 3000)+"trouble\n")
	return folder
}

// wantLikeLocal compares an output in the bucket with a local run's, and looks for leftovers.
func wantLikeLocal(t *testing.T, folder *s3test.Folder, name string, job ...string) {
	t.Helper()
	local := filepath.Join(t.TempDir(), "out")
	howdah(t, 0, append([]string{"run", "--local", "-i", folder.URL + "/in", "-o", local}, job...)...)
	want, got := outputOf(t, local), folder.Names(name+"/")
	for _, file := range got {
		if content, ok := want[file]; !ok || folder.Get(name+"/"+file) != content {
			t.Errorf("%s/%s is not the local run's", name, file)
		}
	}
	if len(got) != len(want) || len(folder.Uploads()) > 0 {
		t.Errorf("%s has %q, not %d files; the uploads %q are left", name, got, len(want), folder.Uploads())
	}
}

func TestClusterS3CommitsOnceAndKeepsItsSecrets(t *testing.T) {
	folder := bucket(t)
	folder.Put("side", "from the bucket")
	folder.Put("out/_SUCCESS", "")
	folder.Put("out/part-r-00007", "old")
	folder.Inject(s3test.Flaky)
	job := howdah(t, 0, "run", probe(), "--yarn", "--json", "-i", folder.URL+"/in", "-o", strings.Replace(folder.URL, "s3a:", "s3:", 1)+"/out", "--overwrite",
		"-r", "2", "--file", folder.URL+"/side", "-p", "read=side", "-p", "crash=r_000001_0", "-D", "fs.s3a.retry.interval=5ms").Report(t)
	folder.Inject(nil)
	if job.Counter("NUM_FAILED_REDUCES") != 1 || job.Counter("S3A_BYTES_READ") == 0 || job.Counter("S3_BYTES_WRITTEN") == 0 {
		t.Errorf("the counters are %v", job.Counters)
	}
	wantLikeLocal(t, folder, "out", probe(), "-r", "2")
	wantText(t, howdah(t, 0, "job", "logs", job.ID).Stdout, `side holds "from the bucket"`)

	// HDFS keeps job.xml and the history as they are, in the DataNode's files.
	var sawSettings bool
	for _, dir := range []string{"logs", "data"} {
		must(t, filepath.WalkDir(filepath.Join(harness.Hadoop.Dir, dir), func(path string, entry fs.DirEntry, err error) error {
			if info, _ := os.Lstat(path); err != nil || info == nil || !info.Mode().IsRegular() || info.Size() > 8<<20 || strings.HasSuffix(entry.Name(), "tokens") {
				return nil //nolint:nilerr // Containers come and go.
			}
			content, _ := os.ReadFile(path)
			sawSettings = sawSettings || strings.Contains(string(content), "<value>5ms<")
			// The ResourceManager's store of applications holds each one's credentials.
			if !strings.Contains(path, "/rmstore/") && (strings.Contains(string(content), s3test.SecretKey) || strings.Contains(string(content), s3test.AccessKey)) {
				t.Errorf("%s holds a key", path)
			}
			return nil
		}))
	}
	if !sawSettings {
		t.Error("the job's settings were not among the files")
	}
}

func TestClusterS3PublishesADetachedJobOnWait(t *testing.T) {
	folder := bucket(t)
	id := strings.TrimSpace(howdah(t, 0, "run", probe(), "--yarn", "--detach", "-i", folder.URL+"/in", "-o", folder.URL+"/out", "-r", "1").Stdout)
	eventually(t, "the tasks", func() bool { return strings.Contains(howdah(t, 0, "job", "status", id).Stderr, "will publish") })
	if shown := slices.DeleteFunc(folder.Names("out/"), func(name string) bool { return strings.HasPrefix(name, "_temporary/") }); len(shown) > 0 {
		t.Errorf("%q show early", shown)
	}
	folder.Inject(s3test.When(s3test.IsCompletion, s3test.Throttle))
	wantText(t, howdah(t, 1, "job", "wait", id, "-D", "fs.s3a.retry.throttle.limit=0").Stderr, "SlowDown")
	folder.Inject(nil)
	howdah(t, 0, "job", "wait", id)
	howdah(t, 0, "job", "wait", id)
	wantLikeLocal(t, folder, "out", probe(), "-r", "1")
}

func TestClusterS3AbortsTheUploadsOfAKilledJob(t *testing.T) {
	folder := bucket(t)
	id := strings.TrimSpace(howdah(t, 0, "run", probe(), "--yarn", "--detach", "-i", folder.URL+"/in", "-o", folder.URL+"/out", "-r", "2", "-p", "dawdle=r_000001").Stdout)
	eventually(t, "a task's commit", func() bool {
		return slices.ContainsFunc(folder.Names("out/"), func(name string) bool { return strings.Contains(name, "/tasks/") })
	})
	howdah(t, 0, "job", "kill", id)
	if left := append(folder.Names("out/"), folder.Uploads()...); len(left) > 0 {
		t.Errorf("%q are left", left)
	}
}

func TestClusterS3RefusesAnObjectThatWasReplaced(t *testing.T) {
	folder := bucket(t)
	id := strings.TrimSpace(howdah(t, 0, "run", probe(), "--yarn", "--detach", "-i", folder.URL+"/in", "-o", folder.URL+"/out", "-r", "0").Stdout)
	folder.Put("in/a b+é", strings.ToUpper(folder.Get("in/a b+é"))) // The master takes seconds to start.
	wantText(t, howdah(t, 1, "job", "wait", id).Stderr, "in/a b+é", "replaced after it was listed")
	if left := append(folder.Names("out/"), folder.Uploads()...); len(left) > 0 {
		t.Errorf("%q are left", left)
	}
}

func TestClusterS3RunsAGraph(t *testing.T) {
	folder := bucket(t)
	folder.Put("in/a b+é", "ace bed cab\nbed cab dab\n")
	dir := "dir=" + t.TempDir()
	howdah(t, 0, "run", harness.Binary("diamond"), "--yarn", "-i", folder.URL+"/in", "-o", folder.URL+"/out", "-r", "1", "-p", dir)
	wantLikeLocal(t, folder, "out", harness.Binary("diamond"), "-r", "1", "-p", dir)
	if left := folder.Names("."); len(left) > 0 {
		t.Errorf("%q are left", left)
	}
}

func TestClusterS3IsReadByHadoopAWS(t *testing.T) {
	folder := bucket(t)
	if !folder.IsReal {
		t.Skip("it needs the server of testdata/s3/server")
	}
	hadoop := func(args ...string) {
		t.Helper()
		if output, err := exec.Command("../../../testdata/s3/server", append([]string{"hadoop"}, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("hadoop fs %s: %v\n%s", args, err, output)
		}
	}
	dir := t.TempDir()
	text := words(2, 500_000) // It fills more than one part.
	put(t, dir+"/in/a b+%é", text)
	put(t, dir+"/in/empty", "")
	must(t, os.Mkdir(dir+"/in/marker", 0o700))
	hadoop("-put", dir+"/in", folder.URL+"/java")
	howdah(t, 0, "run", "identity", "--local", "--recursive", "-i", folder.URL+"/java", "-o", folder.URL+"/out/a b+%é", "-r", "0")
	// SeaweedFS shows the emptied _temporary for some seconds, and a copy of the whole folder would stumble as it goes.
	must(t, os.Mkdir(dir+"/back", 0o700))
	hadoop("-get", folder.URL+"/out/a b+%é/{part-*,_SUCCESS}", dir+"/back")
	wantOutput(t, dir+"/back", map[string]string{"_SUCCESS": "", "part-m-00000": text, "part-m-00001": ""})
}
