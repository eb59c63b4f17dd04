package orc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table"
)

func TestEveryTypeAndCodec(t *testing.T) {
	want := gzippedLines(t, "testdata/types.json.gz")
	for _, codec := range []string{"none", "zlib", "snappy", "lz4", "zstd"} {
		t.Run(codec, func(t *testing.T) { expectRows(t, fixture(t, "types-"+codec).rows(t, table.Request{}), want) })
	}
}

// Spark wrote these in Los Angeles, in the hybrid calendar, and with decimals of varying scales.
func TestJavaFilesGiveWhatTheirWriterShowed(t *testing.T) {
	var want []string
	for i, time := range []string{
		"0001-01-01T00:00:00", "1000-03-01T01:02:03.5", "1850-06-01T12:00:00", "1969-12-31T12:00:00.25", "2021-03-14T01:59:59",
		"2021-03-14T03:00:00", "9999-12-31T23:59:59.999999",
	} {
		want = append(want, fmt.Sprintf(`{"day":"%s","at":"%sZ","ntz":"%[2]sZ","price":%.3f}`, time[:10], time, float64(i)*1.25-5))
	}
	expectRows(t, fixture(t, "java-lzo").rows(t, table.Request{}), want)
}

func TestBrotli(t *testing.T) {
	plain := func(data []byte) []byte { return chunk(data, true) }
	file := crafted{
		types: []message{typeMessage(stringKind)}, rows: 1, postscript: message{}.number(2, brotliCompression), wrap: plain,
		streams: []craftedStream{{streamID{0, dataStream}, chunk([]byte("\x0b\x02\x80hello\x03"), false)}, {streamID{0, lengthStream}, plain(repeated(5, 1))}},
	}.file()
	expectRows(t, file.rows(t, table.Request{}), []string{`{"value":"hello"}`})
}

func TestUnusualFiles(t *testing.T) {
	expectRows(t, fixture(t, "no-struct").rows(t, table.Request{}), []string{`{"value":[1,2]}`, `{"value":null}`, `{"value":[]}`})
	expectRows(t, fileOf(nil).rows(t, selecting(column.Field{Name: "any"})), nil)
	expectRows(t, fixture(t, "arrow-before-1970").rows(t, table.Request{}), []string{
		`{"at":"1969-12-31T23:59:59.999999999Z"}`, `{"at":"1969-12-31T23:59:59.5Z"}`, `{"at":"1969-12-31T23:59:58.5Z"}`, `{"at":"1969-12-31T23:59:57.999999999Z"}`,
	})
	var old []string
	for n := range 400 {
		old = append(old, fmt.Sprintf(`{"n":%d,"s":"%d"}`, n/4*(1-n/50%2*2), n%7))
	}
	expectRows(t, fixture(t, "version11").rows(t, table.Request{}), old)
}

func TestZones(t *testing.T) {
	const midsummer = startOf2015 + 180*column.SecondsPerDay
	for name, want := range map[string]int64{"PST": -7 * 3600, "US/Pacific": -7 * 3600, "GMT+05:30": 19800, "GMT-03:00": -10800, "Europe/Dublin": 3600} {
		if z := loadZone(name, true); z == nil || z.offsetAt(midsummer) != want {
			t.Errorf("%s is not %d seconds ahead", name, want)
		}
	}
	for _, name := range []string{"Local", "Mars/Olympus", "../../etc/passwd"} {
		if loadZone(name, true) != nil {
			t.Errorf("%s is taken for a zone", name)
		}
	}
}

func TestSplitsHoldEachRowOnce(t *testing.T) {
	file := fixture(t, "ordered")
	want := file.rows(t, table.Request{})
	for _, size := range []int64{1, 100, 700, file.Size() / 2} {
		var got []string
		for start := int64(0); start < file.Size(); start += size {
			_, err := file.scanSplit(start, size, table.Request{}, func(typ *column.Type, batch *table.Batch) bool {
				if batch.FirstRow != int64(len(got)) {
					t.Errorf("row %d has the number %d", len(got), batch.FirstRow)
				}
				return collect(&got)(typ, batch)
			})
			if err != nil {
				t.Fatal(err)
			}
		}
		expectRows(t, got, want)
	}
}

func TestSplitsAreEqual(t *testing.T) {
	for size, want := range map[int64][]int64{0: {0}, 110: {110}, 111: {56, 55}, 200: {100, 100}, 240: {80, 80, 80}} {
		splits, err := Input{}.Splits(t.Context(), formats.Input{FS: fileOf(nil)}, formats.FileInfo{Size: size, BlockSize: 100})
		if err != nil || !slices.EqualFunc(splits, want, func(s formats.Split, length int64) bool { return s.Length == length }) {
			t.Errorf("%d bytes: got %v, %v", size, splits, err)
		}
	}
}

func TestOnlySelectedStreamsAreRead(t *testing.T) {
	within := func(fields ...column.Field) *column.Type { return &column.Type{Kind: column.Struct, Fields: fields} }
	request := selecting(column.Field{Name: "inner", Type: within(column.Field{Name: "deep", Type: within(column.Field{Name: "y"})})})
	all, part := fixture(t, "types-none"), fixture(t, "types-none")
	var want, got []string
	for _, row := range all.rows(t, table.Request{}) {
		switch _, inner, _ := strings.Cut(row, `"inner":`); {
		case strings.HasPrefix(inner, "null"):
			want = append(want, `{"inner":null}`)
		case strings.Contains(inner, `"deep":null`):
			want = append(want, `{"inner":{"deep":null}}`)
		default:
			want = append(want, `{"inner":{`+inner[strings.Index(inner, `"deep"`):strings.Index(inner, `,"z"`)]+"}}}")
		}
	}
	skipped, err := part.scan(request, collect(&got))
	expectRows(t, got, want)
	if saved := int64(sum(all.reads) - sum(part.reads)); err != nil || skipped != saved || saved < all.Size()*3/4 {
		t.Errorf("%d bytes fewer were read and %d skipped, of %d: %v", saved, skipped, all.Size(), err)
	}
	if stripes := len(readTail(&source{file: fixture(t, "types-none")}).stripes); len(all.reads) != 1+2*stripes {
		t.Errorf("%d reads for %d stripes", len(all.reads), stripes)
	}
	if rows := all.rows(t, selecting()); len(rows) != len(want) || rows[0] != "{}" {
		t.Errorf("no columns give %d rows", len(rows))
	}
}

func sum(sizes []int) (total int) {
	for _, size := range sizes {
		total += size
	}
	return total
}

func TestLargeStripesAndValuesComeInPieces(t *testing.T) {
	const rows, size = 100, 400_000
	var stored []byte
	for n := range rows {
		for piece := range slices.Chunk(bytes.Repeat([]byte{byte(n)}, size), 70_001) {
			stored = append(stored, chunk(piece, true)...)
		}
	}
	plain := func(data []byte) []byte { return chunk(data, true) }
	file := crafted{
		types: []message{typeMessage(listKind, 1), typeMessage(binaryKind)}, rows: rows, postscript: message{}.number(2, zlibCompression), wrap: plain,
		streams: []craftedStream{
			{streamID{0, lengthStream}, plain(repeated(1, rows))}, {streamID{1, dataStream}, stored}, {streamID{1, lengthStream}, plain(repeated(size, rows))},
		},
	}.file()
	next := 0
	_, err := file.scan(table.Request{}, func(_ *column.Type, batch *table.Batch) bool {
		items := batch.Rows.Children[0].Children[0]
		for i := range items.Len {
			if len(items.Data) > table.BatchBytes || bytes.Count(items.BytesAt(i), []byte{byte(next)}) != size {
				t.Errorf("row %d is wrong, or in a batch of %d bytes", next, len(items.Data))
			}
			next++
		}
		return true
	})
	if err != nil || next != rows || len(file.reads) > 8 || slices.Max(file.reads) > readAheadBytes+windowBytes {
		t.Errorf("%d rows in reads of %v: %v", next, file.reads, err)
	}
}

func TestBatchesAllocateNothing(t *testing.T) {
	const rows = 100 * table.BatchRows
	file := crafted{
		types: []message{typeMessage(decimalKind).number(5, 9)}, rows: rows,
		streams: []craftedStream{{streamID{0, dataStream}, make([]byte, rows)}, {streamID{0, secondaryStream}, repeated(0, rows)}},
	}.file()
	r, err := Input{}.Open(t.Context(), formats.Input{FS: file}, formats.Split{Length: file.Size(), FileSize: file.Size()}, table.Request{})
	if err != nil {
		t.Fatal(err)
	}
	if allocations := testing.AllocsPerRun(90, func() { _, err = r.Next() }); allocations > 0 || err != nil {
		t.Errorf("%v allocations for each batch, %v", allocations, err)
	}
}

func TestStorageFailuresAreNotDamage(t *testing.T) {
	sound := fixture(t, "types-zlib")
	sound.rows(t, table.Request{})
	for read := range sound.reads {
		file := fixture(t, "types-zlib")
		file.failingRead = read + 1
		if err := file.failure(); !errors.Is(err, errStorage) || errors.As(err, new(*formats.DataError)) {
			t.Errorf("read %d: %v", read+1, err)
		}
	}
}

// BenchmarkQuery1 decodes the columns of TPC-H's first query from the lineitem file that $LINEITEM names.
func BenchmarkQuery1(b *testing.B) {
	if os.Getenv("LINEITEM") == "" {
		b.Skip("set LINEITEM")
	}
	var fields []column.Field
	for name := range strings.FieldsSeq("quantity extendedprice discount tax returnflag linestatus shipdate") {
		fields = append(fields, column.Field{Name: "l_" + name})
	}
	file, rows := fileOf(contentOf(b, os.Getenv("LINEITEM"))), 0
	for b.Loop() {
		if _, err := file.scan(selecting(fields...), func(_ *column.Type, batch *table.Batch) bool { rows += batch.Rows.Len; return true }); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(rows), "ns/row")
}
