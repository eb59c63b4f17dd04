package formatstest

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/formats/sequencefile"
	"github.com/howdah/howdah/plugins"
	"github.com/howdah/howdah/runtime/job"
	"github.com/howdah/howdah/sdk"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

// TestMain lets this binary be a job's too.
func TestMain(m *testing.M) {
	if plugins.Hosted() {
		sdk.Serve(ownFormatsJob(), pointsJob())
	}
	os.Exit(m.Run())
}

const (
	samples      = "../../../../testdata/samples/"
	splitSizeKey = "mapreduce.input.fileinputformat.split.maxsize"
)

var (
	codecs = []string{"none", "gzip", "deflate", "bzip2", "snappy", "lz4", "zstd"}

	textEncoding  = serde.Encoding{Class: writable.TextClass}
	bytesEncoding = serde.Encoding{Class: writable.BytesClass}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func thisBinary() job.Program { return job.Binary(must(os.Executable())) }

func inProcess(j sdk.Runnable) job.Program { return job.InProcess(sdk.InProcess(j)) }

func sample(name string) []byte { return must(os.ReadFile(samples + name)) }

// folderOf returns a new folder with the given files in it.
func folderOf(t *testing.T, files map[string][]byte) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		must(0, os.MkdirAll(filepath.Dir(path), 0o700))
		must(0, os.WriteFile(path, content, 0o600))
	}
	return dir
}

func fileOf(t *testing.T, name string, content []byte) string {
	t.Helper()
	return filepath.Join(folderOf(t, map[string][]byte{name: content}), name)
}

// written returns a file that holds the given serialized keys and values, which alternate.
func written(format formats.OutputFormat, key, value serde.Encoding, halves ...[]byte) []byte {
	var file bytes.Buffer
	writer := must(format.Create(&file, formats.Output{Key: key, Value: value}))
	for pair := range slices.Chunk(halves, 2) {
		must(0, writer.Write(pair[0], pair[1]))
	}
	must(0, writer.Close())
	return file.Bytes()
}

func asText(s string) []byte { return writable.AppendText(nil, s) }

// hiveFile returns a table's rows as Hive stores them in a SequenceFile.
func hiveFile(rows ...string) []byte {
	var halves [][]byte
	for _, row := range rows {
		halves = append(halves, make([]byte, 4), asText(row))
	}
	return written(sequencefile.Output{}, bytesEncoding, textEncoding, halves...)
}

// A log is written from several goroutines.
type log struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (l *log) Write(p []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.text.Write(p)
}

// An outcome is how a job ended.
type outcome struct {
	job.Result
	output, log string
	err         error
}

// try runs a job into a new folder. Without a Program it is the identity.
func try(t *testing.T, spec job.Spec) outcome {
	t.Helper()
	if spec.Program.String() == "" {
		spec.Program = job.Identity()
	}
	var printed log
	spec.Output, spec.Runner, spec.Log = filepath.Join(t.TempDir(), "out"), job.Local, &printed
	result, err := job.New(nil, spec).WaitForCompletion(t.Context())
	return outcome{Result: result, output: spec.Output, log: printed.text.String(), err: err}
}

func run(t *testing.T, spec job.Spec) outcome {
	t.Helper()
	o := try(t, spec)
	if o.err != nil {
		t.Fatalf("%v\n%s", o.err, o.log)
	}
	return o
}

// refused checks that a job fails before any task starts, with a message that has all the parts.
func refused(t *testing.T, spec job.Spec, parts ...string) {
	t.Helper()
	o := try(t, spec)
	if wantError(t, o.err, parts...); o.ID != "" {
		t.Errorf("the job was started, as %s", o.ID)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("want %q in the error: %v", part, err)
		}
	}
}

func wantSame(t *testing.T, what, got, want string) {
	t.Helper()
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	if from := max(0, at-40); got != want {
		t.Errorf("%s differs at byte %d:\n got %.200q\nwant %.200q", what, at, got[from:], want[from:])
	}
}

func (o outcome) parts() []string { return must(filepath.Glob(filepath.Join(o.output, "part-*"))) }

func tryCat(t *testing.T, spec job.Spec) (string, error) {
	var printed strings.Builder
	err := job.Print(t.Context(), nil, spec, &printed)
	return printed.String(), err
}

func cat(t *testing.T, paths ...string) string {
	t.Helper()
	printed, err := tryCat(t, job.Spec{Inputs: paths})
	if err != nil {
		t.Fatal(err)
	}
	return printed
}

func sortedLines(text string) string { return strings.Join(slices.Sorted(strings.Lines(text)), "") }

// checkManifest compares what we print of each file in a sample set with what Hadoop printed.
func checkManifest(t *testing.T, dir string) {
	_, rows, _ := strings.Cut(string(must(os.ReadFile(filepath.Join(dir, "MANIFEST.tsv")))), "\n")
	if strings.Count(rows, "\n") < 50 {
		t.Errorf("the manifest has only these rows:\n%s", rows)
	}
	for row := range strings.Lines(rows) {
		fields := strings.Split(strings.TrimSpace(row), "\t")
		printed, err := tryCat(t, job.Spec{Inputs: []string{filepath.Join(dir, fields[0])}})
		switch got := fmt.Sprintf("%x", sha256.Sum256([]byte(printed))); {
		case fields[0] == "sequencefile/java-serialization.seq":
			wantError(t, err, "java.lang.String", "java.lang.Long")
		case fields[0] == "sequencefile/float-double-jdk.seq":
			// The row depends on the JDK that wrote it. These are the spellings since JDK 19.
			wantSame(t, fields[0], printed, "1.1754944E-38\t2.0E23\n2.1474836E9\t1.0E23\n1.2345679E17\t2.82879384806159E17\n")
		case err != nil || got != fields[3]:
			t.Errorf("%s: printed %d lines, with the error %v, but not Hadoop's %s records", fields[0], strings.Count(printed, "\n"), err, fields[2])
		}
	}
}
