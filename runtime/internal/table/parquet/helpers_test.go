package parquet

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table"
	"github.com/howdah/howdah/runtime/internal/table/textout"
)

// A memoryFile is a file system of one file, which counts what is read.
type memoryFile struct {
	formats.FileSystem
	data     []byte
	settings formats.Settings
	// failAt is the number of the read that fails, from 1.
	failAt                    int
	reads, bytes, largestRead int
}

var errStorage = errors.New("the disk is on fire")

func (m *memoryFile) OpenFile(context.Context, string, int64) (formats.File, error) { return m, nil }
func (m *memoryFile) Size() int64                                                   { return int64(len(m.data)) }
func (m *memoryFile) Close() error                                                  { return nil }

func (m *memoryFile) ReadAt(p []byte, offset int64) (int, error) {
	if m.reads++; m.reads == m.failAt {
		return 0, errStorage
	}
	m.bytes, m.largestRead = m.bytes+len(p), max(m.largestRead, len(p))
	return bytes.NewReader(m.data).ReadAt(p, offset)
}

func (m *memoryFile) open(start, length int64, request table.Request) (table.Reader, error) {
	split := formats.Split{Path: "t.parquet", Start: start, Length: length, FileSize: m.Size()}
	return Input{}.Open(context.Background(), formats.Input{FS: m, Settings: m.settings}, split, request)
}

// scan calls each for every batch of the whole file.
func (m *memoryFile) scan(request table.Request, each func(*column.Type, *table.Batch)) (table.Reader, error) {
	r, err := m.open(0, m.Size(), request)
	if err != nil {
		return nil, err
	}
	return r, drain(r, each)
}

func drain(r table.Reader, each func(*column.Type, *table.Batch)) error {
	for {
		batch, err := r.Next()
		if err == io.EOF { //nolint:errorlint // The contract asks for io.EOF itself.
			return r.Close()
		}
		if err != nil {
			return err
		}
		each(r.Type(), batch)
	}
}

func appendLines(lines []byte, t *column.Type, rows *column.Vector) []byte {
	render := textout.AppendJSON(t)
	for i := range rows.Len {
		lines = append(render(lines, rows, i), '\n')
	}
	return lines
}

// lines returns the rows as JSON.
func (m *memoryFile) lines(request table.Request) (string, error) {
	var lines []byte
	_, err := m.scan(request, func(t *column.Type, b *table.Batch) { lines = appendLines(lines, t, b.Rows) })
	return string(lines), err
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func load(path string) *memoryFile { return &memoryFile{data: must(os.ReadFile(path))} }

// sharedSamples returns the files of apache/parquet-testing, if they lie beside the repository.
func sharedSamples() []string {
	return must(filepath.Glob("../../../../../shared/samples/parquet/*.parquet*"))
}

func samples(t testing.TB) []string {
	paths := sharedSamples()
	if len(paths) == 0 {
		t.Skip("there is no ../shared/samples/parquet")
	}
	return paths
}

func needJudges(t *testing.T) {
	t.Helper()
	if os.Getenv("HOWDAH_TEST_LONG") == "" {
		t.Skip("runs other projects' readers and writers; set HOWDAH_TEST_LONG=1")
	}
}

// judge runs a script of testdata, which needs pyarrow, duckdb, polars or pyspark.
func judge(t *testing.T, script string, args ...string) {
	t.Helper()
	needJudges(t)
	out, err := exec.CommandContext(t.Context(), "python3", append([]string{"-B", filepath.Join("testdata", script)}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// regexpReplace takes pairs of a pattern and its replacement.
func regexpReplace(text string, pairs ...string) string {
	for pair := range slices.Chunk(pairs, 2) {
		text = regexp.MustCompile(pair[0]).ReplaceAllString(text, pair[1])
	}
	return text
}

func wantDamage(t *testing.T, err error, want string) {
	t.Helper()
	if damage, ok := errors.AsType[*formats.DataError](err); !ok || damage.Path != "t.parquet" || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want a DataError with %q", err, want)
	}
}
