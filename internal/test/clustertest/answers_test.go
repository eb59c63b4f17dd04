//go:build cluster

package clustertest

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/test/clustertest/harness"
	"github.com/howdah/howdah/runtime/storage"
)

// awkward is text that XML, a shell, a URI or Hadoop's variables could each take for more.
const awkward = `a "b" 'c' $HOME ${x} <d> & e,f%20;` + "`g`"

// javaOutput runs one of Hadoop's examples on a local file, and returns what it wrote.
func javaOutput(t *testing.T, input string, example string, args ...string) map[string]string {
	t.Helper()
	output := filepath.Join(t.TempDir(), "java")
	local := []string{"examples", example, "-Dmapreduce.framework.name=local", "-Dfs.defaultFS=file:///", "-Dmapreduce.client.completion.pollinterval=50",
		"-Dmapreduce.jobtracker.staging.root.dir=" + t.TempDir()}
	harness.Hadoop.Run(t, slices.Concat(local, args, []string{input, output})...)
	return outputOf(t, output)
}

// webPage returns a page of the server whose address a setting holds.
func webPage(t *testing.T, addressKey, path string) string {
	t.Helper()
	settings := harness.Hadoop.Settings()
	response, err := http.Get("http://" + settings.String(addressKey+"."+harness.Hadoop.Active(t, "yarn"), settings[addressKey]) + path)
	must(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	must(t, err)
	return string(page)
}

// zipped returns an archive of one file.
func zipped(t *testing.T, name, content string) string {
	t.Helper()
	var archive strings.Builder
	zipper := zip.NewWriter(&archive)
	entry, err := zipper.Create(name)
	must(t, err)
	_, err = io.WriteString(entry, content)
	must(t, errors.Join(err, zipper.Close()))
	return archive.String()
}

func TestClusterWordCount(t *testing.T) {
	dir, localDir := hdfsDir(t), t.TempDir()
	text := words(1, 30_000)
	localInput := put(t, filepath.Join(localDir, "in"), text)
	put(t, dir+"/in/"+awkward, text)
	output := dir + "/" + awkward + " #out"

	run := howdah(t, 0, "run", probe(), "-i", dir+"/in", "-o", output, "-r", "3", "--json",
		"-D", fmt.Sprint("mapreduce.input.fileinputformat.split.maxsize=", len(text)/3+1),
		// On a busy machine, a speculative attempt can be killed before it has a log.
		"-D", "mapreduce.map.speculative=false", "-D", "mapreduce.reduce.speculative=false",
		"-D", "mapreduce.job.name="+awkward, "-D", "mapreduce.job.tags=nightly", "-D", "note="+awkward, "-D", "db.password=hunter2", "-p", "print=note db.password",
		"--file", put(t, filepath.Join(localDir, "side"), "local")+"#"+awkward,
		"--file", put(t, dir+"/side/"+awkward, "remote")+"#job.xml",
		"--file", put(t, dir+"/"+awkward+"/plain", "in place"),
		"--archive", put(t, filepath.Join(localDir, "a b.zip"), zipped(t, "inner.txt", "zipped"))+"#unpacked",
		"-p", "read="+awkward+"|job.xml|plain|unpacked/inner.txt")
	job := run.Report(t)

	want := javaOutput(t, localInput, "wordcount", "-Dmapreduce.job.reduces=3")
	wantOutput(t, output, want)
	howdah(t, 0, "run", probe(), "--local", "-i", localInput, "-o", localDir+"/out", "-r", "3")
	wantOutput(t, localDir+"/out", want)

	if job.State != "SUCCEEDED" || job.Counter("MAP_INPUT_RECORDS") != 30_000 || job.Counter("tasks") != 6 || job.Counter("JVMs") != 0 || job.Counter("HDFS_BYTES_WRITTEN") == 0 {
		t.Errorf("got %+v", job)
	}
	application := strings.Replace(job.ID, "job", "application", 1)
	wantText(t, run.Stderr, application)
	eventually(t, "the staging folder to go", func() bool { return !exists(t, storage.Join(stagingArea(t), job.ID)) })

	t.Run("Hadoop shows it", func(t *testing.T) {
		wantText(t, harness.Hadoop.Run(t, "mapred", "job", "-status", job.ID), "SUCCEEDED", "Map input records=30000", "tasks=6")
		wantText(t, webPage(t, "yarn.resourcemanager.webapp.address", "/ws/v1/cluster/apps/"+application), `"finalStatus":"SUCCEEDED"`, `"applicationTags":"nightly"`)
		const history = "mapreduce.jobhistory.webapp.address"
		wantText(t, webPage(t, history, "/ws/v1/history/mapreduce/jobs/"+job.ID+"/counters"), `"name":"MAP_INPUT_RECORDS","totalCounterValue":30000`)
		if page := webPage(t, history, "/ws/v1/history/mapreduce/jobs/"+job.ID+"/conf"); strings.Contains(page, "db.password\",\"value") || strings.Contains(page, "hunter2") {
			t.Error("job.xml holds the password")
		}
	})
	t.Run("howdah job shows it", func(t *testing.T) {
		status := howdah(t, 0, "job", "status", job.ID, "--json").Report(t)
		if status.Name != awkward || status.State != "SUCCEEDED" || status.Counter("tasks") != 6 {
			t.Errorf("got %+v", status)
		}
		wantText(t, howdah(t, 0, "job", "counters", application).Stdout, "MAP_INPUT_RECORDS", "30000")
		wantText(t, howdah(t, 0, "job", "list", "--all").Stdout, job.ID, awkward)
		wantText(t, howdah(t, 0, "job", "logs", job.ID).Stdout, "_m_000002_", "_r_000002_", fmt.Sprintf("note is %q", awkward), `db.password is "hunter2"`,
			awkward+` holds "local"`, `job.xml holds "remote"`, `plain holds "in place"`, `unpacked/inner.txt holds "zipped"`)
		wantText(t, howdah(t, 0, "job", "logs", job.ID, "--master").Stdout, "MRAppMaster")
		wantText(t, howdah(t, 1, "job", "status", "job_1_0001").Stderr, "job_1_0001", "knows it")
	})
}

func TestClusterSortThroughDiskAndCodec(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	var text strings.Builder
	for i := range 120_000 {
		fmt.Fprintf(&text, "%x-%d\t%s\n", random.Uint32(), i, strings.Repeat("v", random.IntN(80)))
	}
	dir, localDir := hdfsDir(t), t.TempDir()
	localInput := put(t, filepath.Join(localDir, "in"), text.String())
	const hadoopText = "org.apache.hadoop.io.Text"
	want := javaOutput(t, localInput, "sort", "-r", "2", "-outKey", hadoopText, "-outValue", hadoopText,
		"-inFormat", "org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat", "-outFormat", "org.apache.hadoop.mapreduce.lib.output.TextOutputFormat")

	job := howdah(t, 0, "run", "identity", "--input-format", "kv", "-i", put(t, dir+"/in", text.String()), "-o", dir+"/out", "-r", "2", "--json",
		"-D", "mapreduce.input.fileinputformat.split.maxsize=2000000", "-D", "mapreduce.task.io.sort.mb=1", "-D", "mapreduce.task.io.sort.factor=2",
		"-D", "mapreduce.map.output.compress=true", "-D", "mapreduce.map.output.compress.codec=org.apache.hadoop.io.compress.SnappyCodec",
		"-D", "mapreduce.reduce.shuffle.input.buffer.percent=0.0004", "-D", "howdah.shuffle.read.local=false",
		"-D", "mapreduce.application.framework.path="+put(t, dir+"/framework.zip", zipped(t, "site.jar", zipped(t, "empty", "")))+"#framework",
		"-D", "mapreduce.application.classpath=$PWD/framework/*,$HADOOP_CONF_DIR,$HADOOP_COMMON_HOME/share/hadoop/common/*").Report(t)
	wantText(t, howdah(t, 0, "job", "logs", job.ID, "--master").Stdout, "/framework/site.jar")
	wantOutput(t, dir+"/out", want)
	if job.Counter("SHUFFLED_MAPS") != 8 || job.Counter("FAILED_SHUFFLE") != 0 {
		t.Errorf("got %+v", job)
	}
	howdah(t, 0, "run", "identity", "--local", "--input-format", "kv", "-i", localInput, "-o", localDir+"/out", "-r", "2")
	wantOutput(t, localDir+"/out", want)
}

// cachedBinaries describes the files in the binary cache, by name.
func cachedBinaries(t *testing.T, name string) (files []formats.FileInfo) {
	t.Helper()
	entries, err := harness.FS.List(t.Context(), stagingArea(t)+"/howdah-cache")
	must(t, err)
	for _, entry := range entries {
		if file, err := harness.FS.Stat(t.Context(), entry.Path+"/"+name); err == nil {
			files = append(files, file)
		}
	}
	return files
}

func TestClusterSmallJobsAndTheBinaryCache(t *testing.T) {
	dir := hdfsDir(t)
	input := put(t, dir+"/in", "b a\nb\n")

	id := strings.TrimSpace(howdah(t, 0, "run", probe(), "-i", input, "-o", dir+"/map-only", "-r", "0", "--detach").Stdout)
	hosts, jobs := cachedBinaries(t, "howdah"), cachedBinaries(t, "job")
	if job := howdah(t, 0, "job", "wait", id, "--json").Report(t); job.ID != id || job.Counter("MAP_OUTPUT_RECORDS") != 3 {
		t.Errorf("got %+v", job)
	}
	wantOutput(t, dir+"/map-only", map[string]string{"_SUCCESS": "", "part-m-00000": "b\t1\na\t1\nb\t1\n"})

	// Of the two binaries, only the one that others could now have written is uploaded again.
	probeInfo, err := os.Stat(probe())
	must(t, err)
	jobs = slices.DeleteFunc(jobs, func(file formats.FileInfo) bool { return file.Size != probeInfo.Size() })
	exposed := slices.MaxFunc(jobs, func(a, b formats.FileInfo) int { return a.ModTime.Compare(b.ModTime) })
	harness.Hadoop.Run(t, "hdfs", "-chmod", "777", exposed.Path, stagingArea(t))
	howdah(t, 0, "run", probe(), "-i", input, "-i", put(t, dir+"/empty", ""), "-o", dir+"/sparse", "-r", "3")
	wantOutput(t, dir+"/sparse", map[string]string{"_SUCCESS": "", "part-r-00000": "b\t2\n", "part-r-00001": "", "part-r-00002": "a\t1\n"})
	if now := cachedBinaries(t, "howdah"); !slices.Equal(now, hosts) || slices.Contains(cachedBinaries(t, "job"), exposed) {
		t.Errorf("the hosts were %v and are %v; the exposed job was %v", hosts, now, exposed)
	}
	wantText(t, harness.Hadoop.Run(t, "hdfs", "-stat", "%a", stagingArea(t), exposed.Path), "700\n600\n")

	must(t, harness.FS.MkdirAll(t.Context(), dir+"/nothing"))
	shared := t.TempDir() + "/out" // as on a disk that every node mounts
	howdah(t, 0, "run", probe(), "-i", dir+"/nothing", "-o", "file://"+shared, "-r", "1")
	wantOutput(t, shared, map[string]string{"_SUCCESS": "", "part-r-00000": ""})
}
