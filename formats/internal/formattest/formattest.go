// Package formattest helps to test formats: it has a file system in memory, and reads files split
// by split.
package formattest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
)

// Files is a [formats.FileSystem] that maps qualified paths to contents. A folder exists if a path
// lies under it, or if it is a key that ends in a slash.
type Files map[string][]byte

// Stat implements [formats.FileSystem].
func (f Files) Stat(_ context.Context, path string) (formats.FileInfo, error) {
	if data, ok := f[path]; ok && !strings.HasSuffix(path, "/") {
		return formats.FileInfo{Path: path, Size: int64(len(data))}, nil
	}
	for name := range f {
		if strings.HasPrefix(name, strings.TrimSuffix(path, "/")+"/") {
			return formats.FileInfo{Path: path, IsDir: true}, nil
		}
	}
	return formats.FileInfo{}, &fs.PathError{Op: "stat", Path: path, Err: fs.ErrNotExist}
}

// List implements [formats.FileSystem].
func (f Files) List(ctx context.Context, dir string) ([]formats.FileInfo, error) {
	if _, err := f.Stat(ctx, dir); err != nil {
		return nil, err
	}
	prefix := strings.TrimSuffix(dir, "/") + "/"
	children := map[string]formats.FileInfo{}
	for path, data := range f {
		if below, ok := strings.CutPrefix(path, prefix); ok && below != "" {
			name, _, isDir := strings.Cut(below, "/")
			child := formats.FileInfo{Path: prefix + name, IsDir: isDir}
			if !isDir {
				child.Size = int64(len(data))
			}
			children[name] = child
		}
	}
	return slices.SortedFunc(maps.Values(children), func(a, b formats.FileInfo) int {
		return strings.Compare(a.Path, b.Path)
	}), nil
}

// Blocks implements [formats.FileSystem]. Like local files, these have none.
func (Files) Blocks(context.Context, formats.FileInfo) ([]formats.Block, error) { return nil, nil }

// Open implements [formats.FileSystem].
func (f Files) Open(_ context.Context, path string, offset int64) (io.ReadCloser, error) {
	data, ok := f[path]
	if !ok {
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	return io.NopCloser(bytes.NewReader(data[min(offset, int64(len(data))):])), nil
}

// Filtered is a file system whose readers pass through Filter, such as iotest.OneByteReader.
type Filtered struct {
	formats.FileSystem
	Filter func(io.Reader) io.Reader
}

// Open implements [formats.FileSystem].
func (f Filtered) Open(ctx context.Context, path string, offset int64) (io.ReadCloser, error) {
	r, err := f.FileSystem.Open(ctx, path, offset)
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{f.Filter(r), r}, nil
}

// A Record is a serialized key and value, and the reader's Offset for them.
type Record struct {
	Key, Value string
	Offset     int64
}

// ReadSplit returns the records of one split, up to the first error.
func ReadSplit(ctx context.Context, format formats.InputFormat, in formats.Input, split formats.Split) ([]Record, error) {
	reader, err := format.Open(ctx, in, split)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	var records []Record
	for {
		key, value, err := reader.NextKeyValue()
		if err == io.EOF { //nolint:errorlint // The contract is io.EOF itself.
			return records, nil
		}
		if err != nil {
			return records, err
		}
		records = append(records, Record{string(key), string(value), reader.Offset()})
	}
}

// ReadSplits returns the records of several splits, up to the first error.
func ReadSplits(ctx context.Context, format formats.InputFormat, in formats.Input, splits []formats.Split) ([]Record, error) {
	var all []Record
	for _, split := range splits {
		records, err := ReadSplit(ctx, format, in, split)
		all = append(all, records...)
		if err != nil {
			return all, err
		}
	}
	return all, nil
}

// ReadFile returns the records of every split that the format cuts from a file.
func ReadFile(ctx context.Context, format formats.InputFormat, in formats.Input, path string) ([]Record, error) {
	file, err := in.FS.Stat(ctx, path)
	if err != nil {
		return nil, err
	}
	splits, err := format.Splits(ctx, in, file)
	if err != nil {
		return nil, err
	}
	return ReadSplits(ctx, format, in, splits)
}

// SplitsAt cuts a file of the given size at rising offsets, whatever a format's minimum may be.
func SplitsAt(path string, size int64, cuts ...int64) []formats.Split {
	var splits []formats.Split
	var start int64
	for _, end := range slices.Concat(cuts, []int64{size}) {
		splits = append(splits, formats.Split{Path: path, Start: start, Length: end - start, FileSize: size})
		start = end
	}
	return splits
}

// SplitEvery returns settings that ask for splits of the given size.
func SplitEvery(size int64) formats.Settings {
	return formats.Settings{"mapreduce.input.fileinputformat.split.maxsize": strconv.FormatInt(size, 10)}
}

// Sample returns a file of testdata/samples, such as "text/lines.txt".
func Sample(t testing.TB, name string) []byte {
	t.Helper()
	_, self, _, _ := runtime.Caller(0)
	data, err := os.ReadFile(filepath.Join(filepath.Dir(self), "../../../testdata/samples", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// A ManifestRow says what Hadoop reads from a sample: how many records, and the SHA-256 of their lines.
type ManifestRow struct {
	Name    string
	Records int
	SHA256  string
}

// Manifest returns the rows for one folder of testdata/samples, such as "text".
func Manifest(t testing.TB, folder string) []ManifestRow {
	t.Helper()
	var rows []ManifestRow
	for line := range strings.Lines(string(Sample(t, "MANIFEST.tsv"))) {
		if fields := strings.Split(line, "\t"); strings.HasPrefix(line, folder+"/") {
			row := ManifestRow{Name: fields[0]}
			if _, err := fmt.Sscan(strings.Join(fields[2:], " "), &row.Records, &row.SHA256); err != nil {
				t.Fatalf("manifest row %q: %v", line, err)
			}
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 {
		t.Fatalf("the manifest has no rows for %s", folder)
	}
	return rows
}
