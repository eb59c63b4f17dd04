package text

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/formats/codec"
	"github.com/howdah/howdah/formats/internal/formattest"
	"github.com/howdah/howdah/internal/content"
)

const (
	delimiterKey = "textinputformat.record.delimiter"
	maxLengthKey = "mapreduce.input.linerecordreader.line.maxlength"
	maxRecordKey = "howdah.record.max.bytes"
	separatorKey = "mapreduce.input.keyvaluelinerecordreader.key.value.separator"
)

type line struct {
	offset int64
	text   string
}

// smallBuffer is Input with a read buffer of that size.
type smallBuffer int

func (smallBuffer) Splits(ctx context.Context, in formats.Input, file formats.FileInfo) ([]formats.Split, error) {
	return Input{}.Splits(ctx, in, file)
}

func (size smallBuffer) Open(ctx context.Context, in formats.Input, split formats.Split) (formats.RecordReader, error) {
	r := new(offsetReader)
	return r, r.open(ctx, in, split, int(size))
}

// readLines reads data as the file path, cut at the given offsets.
func readLines(t testing.TB, format formats.InputFormat, settings formats.Settings, path string, data []byte, cuts ...int64) ([]line, error) {
	in := formats.Input{FS: formattest.Files{path: data}, Settings: settings}
	records, err := formattest.ReadSplits(t.Context(), format, in, formattest.SplitsAt(path, int64(len(data)), cuts...))
	var lines []line
	for _, record := range records {
		if key := int64(binary.BigEndian.Uint64([]byte(record.Key))); key != record.Offset {
			t.Fatalf("key %d, but Offset %d", key, record.Offset)
		}
		lines = append(lines, line{record.Offset, textOf(t, record.Value)})
	}
	return lines, err
}

// compress makes one stream of each piece, in the codec of the path, and joins them.
func compress(t testing.TB, path string, pieces ...string) []byte {
	c, err := codec.BySuffix(path)
	if c == nil && err == nil {
		return []byte(strings.Join(pieces, ""))
	}
	var data []byte
	for i := 0; i < len(pieces) && err == nil; i++ {
		data, err = c.Compress(data, []byte(pieces[i]))
	}
	if err != nil {
		t.Fatal(err)
	}
	return data
}

var everyCodec = []string{"/f", "/f.gz", "/f.deflate", "/f.bz2", "/f.snappy", "/f.lz4", "/f.zst"}

func wantDataError(t testing.TB, err error, path, mention string) *formats.DataError {
	t.Helper()
	var damage *formats.DataError
	if !errors.As(err, &damage) || damage.Path != path || !strings.Contains(err.Error(), mention) {
		t.Fatalf("got %v, want a DataError for %s that mentions %q", err, path, mention)
	}
	return damage
}

func TestLinesAtEverySplitPoint(t *testing.T) {
	for _, c := range []struct {
		text, delimiter, maxLength string
		want                       []line
	}{
		{text: ""},
		{text: "\n", want: []line{{0, ""}}},
		{text: "1234567890\r\n12\r\n345", want: []line{{0, "1234567890"}, {12, "12"}, {16, "345"}}},
		{text: "123456789\r\r\n", want: []line{{0, "123456789"}, {10, ""}}},
		{text: "a\rb\n\rc\r", want: []line{{0, "a"}, {2, "b"}, {4, ""}, {5, "c"}}},
		{text: "\xff\x00\xc3\n", want: []line{{0, "\xff\x00\xc3"}}},
		{text: "abcd+efgh++ijk++mno", delimiter: "++", want: []line{{0, "abcd+efgh"}, {11, "ijk"}, {16, "mno"}}},
		{text: "a+++++b+", delimiter: "++", want: []line{{0, "a"}, {3, ""}, {5, "+b+"}}},
		{text: "ABABCD", delimiter: "ABC", want: []line{{0, "AB"}, {5, "D"}}},
		{text: "a\nb c ", delimiter: " ", want: []line{{0, "a\nb"}, {4, "c"}}},
		{text: utf8Mark + "a\n" + utf8Mark + "b", want: []line{{0, "a"}, {5, utf8Mark + "b"}}},
		{text: utf8Mark},
		{text: utf8Mark + "\r\n", want: []line{{0, ""}}},
		{text: "ab\nabc\nab\r\nabcdefghijklmno\nabc", maxLength: "4", want: []line{{0, "ab"}, {27, "abc"}}},
		{text: utf8Mark + "ab\nabcdefghijk", maxLength: "4", want: []line{{0, "ab"}}},
	} {
		settings := formats.Settings{delimiterKey: c.delimiter, maxLengthKey: c.maxLength}
		for _, size := range []smallBuffer{1, 2, 3, 5, 11, readBufferSize} {
			for cut := range int64(max(1, len(c.text))) {
				got, err := readLines(t, size, settings, "/f", []byte(c.text), cutAt(cut)...)
				if err != nil || !slices.Equal(got, c.want) {
					t.Fatalf("%q cut at %d, buffer of %d: got %#v, %v, want %#v", c.text, cut, size, got, err, c.want)
				}
			}
		}
		for _, path := range everyCodec {
			got, err := readLines(t, Input{}, settings, path, compress(t, path, c.text[:len(c.text)/2], c.text[len(c.text)/2:]))
			if err != nil || !slices.Equal(got, c.want) {
				t.Fatalf("%q as %s: got %#v, %v, want %#v", c.text, path, got, err, c.want)
			}
		}
	}
}

// cutAt is a list of one cut, or of none for offset 0.
func cutAt(offset int64) []int64 {
	if offset == 0 {
		return nil
	}
	return []int64{offset}
}

func TestEncodedTextGivesTheSameLinesAtEverySplitSize(t *testing.T) {
	want := []string{"é", "b"}
	for _, c := range []struct{ stored, encoding string }{
		{"\xff\xfe\xe9\x00\n\x00b\x00", ""}, {"\xfe\xff\x00\xe9\x00\n\x00b", "latin1"},
		{"\xff\xfe\x00\x00\xe9\x00\x00\x00\n\x00\x00\x00b\x00\x00\x00", ""}, {"\x00\x00\xfe\xff\x00\x00\x00\xe9\x00\x00\x00\n\x00\x00\x00b", ""},
		{"\xe9\x00\n\x00b\x00", "UTF-16LE"}, {"\xe9\nb", "latin1"}, {"é\nb", "utf8"}, {utf8Mark + "é\nb", "cp1252"},
	} {
		for _, path := range everyCodec {
			for _, size := range []int64{1, 3, 1000} {
				in := formats.Input{FS: formattest.Files{path: compress(t, path, c.stored)}, Settings: formattest.SplitEvery(size)}
				in.Settings["howdah.input.encoding"] = c.encoding
				records, err := formattest.ReadFile(t.Context(), Input{}, in, path)
				if err != nil || !slices.EqualFunc(records, want, func(r formattest.Record, text string) bool { return r.Value[1:] == text }) {
					t.Errorf("%q in %s, splits of %d: got %#v, %v", c.stored, path, size, records, err)
				}
			}
		}
	}
}

func TestMagicOverridesTheSuffix(t *testing.T) {
	for _, stored := range []string{"/f.gz", "/f.bz2", "/f.zst"} {
		for _, path := range append([]string{"/f.zip"}, everyCodec...) {
			for _, size := range []int64{1, 1000} {
				in := formats.Input{FS: formattest.Files{path: compress(t, stored, "a\n", "b\n")}, Settings: formattest.SplitEvery(size)}
				if records, err := formattest.ReadFile(t.Context(), Input{}, in, path); err != nil || len(records) != 2 || records[1].Value != "\x01b" {
					t.Errorf("%s named %s, splits of %d: got %#v, %v", stored, path, size, records, err)
				}
			}
		}
	}
}

func TestWhatCannotBeLinesIsRefused(t *testing.T) {
	zipped := compress(t, "/f.gz", "some\nlines\n")
	for words, c := range map[string]struct {
		stored   []byte
		encoding string
		cuts     []int64
	}{
		"/f is compressed with xz, which is not supported": {stored: []byte("\xfd7zXZ\x00\x00")},
		"compressed twice":                 {stored: compress(t, "/f.zst", string(zipped))},
		"since it is compressed with gzip": {stored: zipped, cuts: []int64{5}},
		"since it is not in UTF-8":         {stored: []byte("\xff\xfea\x00"), cuts: []int64{2}},
		`encoding is "klingon"`:            {stored: []byte("a"), encoding: "klingon"},
		`encoding is "iso-2022-kr"`:        {stored: []byte("a"), encoding: "iso-2022-kr"},
	} {
		in := formats.Input{FS: formattest.Files{"/f": c.stored}, Settings: formats.Settings{"howdah.input.encoding": c.encoding}}
		_, err := formattest.ReadSplits(t.Context(), Input{}, in, formattest.SplitsAt("/f", int64(len(c.stored)), c.cuts...))
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}

func TestKeyValueLines(t *testing.T) {
	type pair struct{ key, value string }
	check := func(separator, text string, want []pair) {
		t.Helper()
		in := formats.Input{FS: formattest.Files{"/f": []byte(text)}, Settings: formats.Settings{separatorKey: separator}}
		records, err := formattest.ReadFile(t.Context(), KeyValueInput{}, in, "/f")
		var got []pair
		for _, record := range records {
			got = append(got, pair{textOf(t, record.Key), textOf(t, record.Value)})
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%.40q: got %.20q, %v, want %.20q", text, got, err, want)
		}
	}
	check("", utf8Mark+"a\tb\tc\r\nall key\n\tv\nk\t\n\n", []pair{{"a", "b\tc"}, {"all key", ""}, {"", "v"}, {"k", ""}, {"", ""}})
	check(" ", "a\tb c", []pair{{"a\tb", "c"}})
	check("::", "a::b", []pair{{"a", ":b"}})
	check("þ", "a\xfeb", []pair{{"a", "b"}})

	// Both sides of each change in the size of a Text's length, and more than a buffer.
	sizes := []int{0, 127, 128, 255, 256, 65535, 65536, readBufferSize}
	for _, keySize := range sizes {
		for _, valueSize := range sizes {
			p := pair{strings.Repeat("k", keySize), strings.Repeat("v", valueSize)}
			check("", strings.Repeat(p.key+"\t"+p.value+"\n", 2), []pair{p, p})
		}
	}
}

func TestLongLinesAreDeliveredWhole(t *testing.T) {
	long := strings.Repeat("0123456789", 1<<19)
	want := []line{{0, "a"}, {2, long}, {int64(len(long) + 4), "b"}}
	got, err := readLines(t, Input{}, nil, "/f", []byte("a\n"+long+"\r\nb"), 1, 2, 1<<20, 2<<20)
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %d lines, %v", len(got), err)
	}
}

// endless is a line that never ends.
type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) {
	e.read += len(p)
	clear(p)
	return len(p), nil
}

func openEndless(t *testing.T, settings formats.Settings, split formats.Split) (formats.RecordReader, *endless) {
	source := new(endless)
	files := formattest.Filtered{FileSystem: formattest.Files{"/f": nil}, Filter: func(io.Reader) io.Reader { return source }}
	r, err := Input{}.Open(t.Context(), formats.Input{FS: files, Settings: settings}, split)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	return r, source
}

func TestRecordOverTheLimitIsRefusedAtOnce(t *testing.T) {
	r, source := openEndless(t, formats.Settings{maxRecordKey: "1000000"}, formats.Split{Path: "/f", Length: 1 << 40})
	_, _, err := r.NextKeyValue()
	_ = wantDataError(t, err, "/f", maxRecordKey)
	if source.read > 1000000+readBufferSize {
		t.Errorf("read %d bytes first", source.read)
	}
}

func TestSplitWithinALineReadsOnlyItself(t *testing.T) {
	r, source := openEndless(t, nil, formats.Split{Path: "/f", Start: 5, Length: 1 << 20, FileSize: 1 << 40})
	if _, _, err := r.NextKeyValue(); !content.IsEnd(err) || source.read > 1<<20+readBufferSize {
		t.Errorf("got %v after %d bytes", err, source.read)
	}
}

func TestSkippedLineTakesNoMemory(t *testing.T) {
	r, _ := openEndless(t, formats.Settings{maxLengthKey: "100"}, formats.Split{Path: "/f", Length: 64 << 20})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, _, err := r.NextKeyValue()
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; !content.IsEnd(err) || used > 1<<20 {
		t.Errorf("got %v after allocating %d bytes", err, used)
	}
}

func TestRecordLimitIsExact(t *testing.T) {
	fits := strings.Repeat("x", 20-8-1)
	for _, size := range []smallBuffer{1, 7, readBufferSize} {
		for _, maxLength := range []string{"", "100"} {
			for _, extra := range []int{1, 50} {
				settings := formats.Settings{maxRecordKey: "20", maxLengthKey: maxLength}
				got, err := readLines(t, size, settings, "/f", []byte(fits+"\n"+fits+strings.Repeat("x", extra)+"\n"))
				if damage := wantDataError(t, err, "/f", maxRecordKey); len(got) != 1 || damage.Offset != 12 {
					t.Errorf("got %v, %v", got, err)
				}
			}
		}
		settings := formats.Settings{maxRecordKey: "20", maxLengthKey: "100"}
		got, err := readLines(t, size, settings, "/f", []byte(strings.Repeat("x", 99)+"\na"))
		if err != nil || !slices.Equal(got, []line{{100, "a"}}) {
			t.Errorf("a line to skip that is also over the limit: got %v, %v", got, err)
		}
	}
	_, err := readLines(t, KeyValueInput{}, formats.Settings{maxRecordKey: "5"}, "/f", []byte("ab\tcd"))
	_ = wantDataError(t, err, "/f", maxRecordKey)
}

func TestFileThatChangedSinceItWasListed(t *testing.T) {
	for _, path := range everyCodec {
		listed := compress(t, path, "a\nb\n", "c\n")
		splits := formattest.SplitsAt(path, int64(len(listed)))

		shorter := compress(t, path, "a\nb\n")
		_, err := formattest.ReadSplits(t.Context(), Input{}, formats.Input{FS: formattest.Files{path: shorter}}, splits)
		if damage := wantDataError(t, err, path, "shorter now"); damage.Offset != int64(len(shorter)) {
			t.Errorf("%v: want offset %d", err, len(shorter))
		}

		longer := compress(t, path, "a\nb\n", "c\n", "d\n")
		records, err := formattest.ReadSplits(t.Context(), Input{}, formats.Input{FS: formattest.Files{path: longer}}, splits)
		if err != nil || len(records) != 3 {
			t.Errorf("%s, grown: got %v, %v", path, records, err)
		}
	}
}

func TestReadFailureIsNotDamage(t *testing.T) {
	for _, path := range everyCodec {
		data := compress(t, path, "one\ntwo\n", "three\n")
		for good := range int64(len(data)) {
			// This is what a broken connection gives, and also what a decompressor says of a cut file.
			files := formattest.Filtered{FileSystem: formattest.Files{path: data}, Filter: func(r io.Reader) io.Reader {
				return io.MultiReader(io.LimitReader(r, good), iotest.ErrReader(io.ErrUnexpectedEOF))
			}}
			_, err := formattest.ReadFile(t.Context(), Input{}, formats.Input{FS: files}, path)
			if !errors.Is(err, io.ErrUnexpectedEOF) || errors.As(err, new(*formats.DataError)) || !strings.Contains(err.Error(), path) {
				t.Fatalf("%s failing after %d bytes: got %v", path, good, err)
			}
		}
	}
}

func TestFailureThatWrapsEOFIsNoEnd(t *testing.T) {
	for _, path := range everyCodec {
		files := formattest.Filtered{FileSystem: formattest.Files{path: compress(t, path, "line")}, Filter: func(io.Reader) io.Reader {
			return iotest.ErrReader(fmt.Errorf("connection lost: %w", io.EOF))
		}}
		if _, err := formattest.ReadFile(t.Context(), Input{}, formats.Input{FS: files}, path); err == nil || errors.Is(err, io.EOF) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestCutFileIsDamage(t *testing.T) {
	for _, path := range everyCodec[1:] {
		data := compress(t, path, strings.Repeat("some words\n", 30))
		for size := 1; size < len(data); size++ {
			_, err := readLines(t, Input{}, nil, path, data[:size])
			if damage := wantDataError(t, err, path, "cut short"); damage.Offset > int64(size) {
				t.Fatalf("%v: the file has %d bytes", err, size)
			}
		}
	}
}

func TestCancelStopsReading(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := formattest.ReadFile(ctx, Input{}, formats.Input{FS: formattest.Files{"/f": []byte("a")}}, "/f")
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyPlainAndBzip2FilesSplit(t *testing.T) {
	files := formattest.Files{"/f.lzo": make([]byte, 30)}
	in := formats.Input{FS: files, Settings: formattest.SplitEvery(10)}
	got := map[string]int{}
	for _, path := range everyCodec {
		files[path] = compress(t, path, "the first of several lines\n", "and the second\n")
		splits, err := KeyValueInput{}.Splits(t.Context(), in, formats.FileInfo{Path: path, Size: 30})
		if err != nil {
			t.Fatal(err)
		}
		got[path] = len(splits)
	}
	want := map[string]int{"/f": 3, "/f.bz2": 3, "/f.gz": 1, "/f.deflate": 1, "/f.snappy": 1, "/f.lz4": 1, "/f.zst": 1}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if _, err := (Input{}).Splits(t.Context(), in, formats.FileInfo{Path: "/f.lzo", Size: 30}); err == nil || !strings.Contains(err.Error(), "LZO") {
		t.Errorf("LZO: got %v", err)
	}
	if _, err := readLines(t, Input{}, nil, "/f.gz", compress(t, "/f.gz", "a"), 5); err == nil || !strings.Contains(err.Error(), "in parts") {
		t.Errorf("part of a gzip file: got %v", err)
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for key, value := range map[string]string{maxLengthKey: "0", maxRecordKey: "big", separatorKey: "→"} {
		if _, err := readLines(t, KeyValueInput{}, formats.Settings{key: value}, "/f", nil); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%s=%s: got %v", key, value, err)
		}
	}
}

func TestReadingAllocatesNothing(t *testing.T) {
	data := bytes.Repeat([]byte("k\tv\nkey\t"+strings.Repeat("v", 200)+"\r\n"), 5000)
	for _, format := range []formats.InputFormat{Input{}, KeyValueInput{}} {
		r, err := format.Open(t.Context(), formats.Input{FS: formattest.Files{"/f": data}}, formattest.SplitsAt("/f", int64(len(data)))[0])
		if err != nil {
			t.Fatal(err)
		}
		allocations := testing.AllocsPerRun(2, func() {
			for range 3000 {
				_, _, err = r.NextKeyValue()
			}
		})
		if r.Close(); allocations > 0 || err != nil {
			t.Errorf("%T: %v allocations, %v", format, allocations, err)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	lf := bytes.Repeat(formattest.Sample(b, "text/lines.txt"), 8)
	run := func(name string, format formats.InputFormat, path string, data []byte, plainSize int) {
		b.Run(name, func(b *testing.B) {
			in := formats.Input{FS: formattest.Files{path: data}}
			b.SetBytes(int64(plainSize))
			b.ReportAllocs()
			for b.Loop() {
				r, err := format.Open(b.Context(), in, formats.Split{Path: path, Length: int64(len(data))})
				for err == nil {
					_, _, err = r.NextKeyValue()
				}
				if !content.IsEnd(err) {
					b.Fatal(err)
				}
				r.Close()
			}
		})
	}
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		data := bytes.ReplaceAll(lf, []byte("\n"), []byte(ending))
		run("ending="+strconv.Quote(ending), Input{}, "/f", data, len(data))
	}
	run("format=kv", KeyValueInput{}, "/f", lf, len(lf))
	run("size=100", Input{}, "/f", lf[:100], 100)
	for _, path := range everyCodec[1:] {
		once := lf[:len(lf)/8]
		run("suffix="+path[3:], Input{}, path, compress(b, path, string(once)), len(once))
	}
}
