package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table"
)

// fixtures hold the rows of rows.json, as pyarrow writes them in different ways.
func fixtures() []string { return must(filepath.Glob("testdata/*.parquet")) }

func fixtureRows() string { return string(must(os.ReadFile("testdata/rows.json"))) }

func TestEncodingsAndCodecs(t *testing.T) {
	for _, path := range fixtures() {
		if got, err := load(path).lines(table.Request{}); err != nil || got != fixtureRows() {
			t.Errorf("%s: got %s, %v", path, got, err)
		}
	}
}

func TestEachRowIsInOneSplit(t *testing.T) {
	file := load("testdata/none-groups.parquet")
	for _, size := range []int64{97, 1000, file.Size() / 3, file.Size()} {
		var lines []byte
		for start := int64(0); start < file.Size(); start += size {
			must(0, drain(must(file.open(start, size, table.Request{})), func(row *column.Type, b *table.Batch) {
				if before := int64(bytes.Count(lines, []byte("\n"))); b.FirstRow != before {
					t.Errorf("the row after %d others has the number %d", before, b.FirstRow)
				}
				lines = appendLines(lines, row, b.Rows)
			}))
		}
		if string(lines) != fixtureRows() {
			t.Errorf("splits of %d bytes gave %s", size, lines)
		}
	}
}

func TestEmptyFiles(t *testing.T) {
	for _, file := range []*memoryFile{{}, must(write(rowOf(longType), 0, nil, nil)), must(write(rowOf(), 0, nil, nil))} {
		if got, err := file.lines(selecting()); got != "" || err != nil {
			t.Errorf("a file of %d bytes gave %q, %v", file.Size(), got, err)
		}
	}
}

func noise(rows int, settings formats.Settings) *memoryFile {
	random := rand.New(rand.NewPCG(1, 2))
	return must(write(rowOf(longType, longType, longType, longType), rows, settings, func(columns []*column.Vector, i int) {
		columns[0].AppendInt(int64(i))
		for _, v := range columns[1:] {
			v.AppendInt(random.Int64())
		}
	}))
}

func TestOnlySelectedChunksAreRead(t *testing.T) {
	file := noise(20_000, formats.Settings{"parquet.block.size": "200000"})
	groups := file.groups()
	for _, c := range []struct {
		names []string
		runs  int
	}{{nil, 0}, {[]string{"b"}, 1}, {[]string{"b", "c"}, 1}, {[]string{"a", "c", "d"}, 2}} {
		var selected, all int64
		for _, g := range groups {
			for i, chunk := range g.chunks {
				if all += chunk.size; slices.Contains(c.names, string(rune('a'+i))) {
					selected += chunk.size
				}
			}
		}
		r, rows := must(file.open(0, file.Size(), selecting(c.names...))), 0
		file.reads, file.bytes = 0, 0
		must(0, drain(r, func(_ *column.Type, b *table.Batch) { rows += b.Rows.Len }))
		if rows != 20_000 || len(groups) < 3 || file.reads != c.runs*len(groups) || int64(file.bytes) != selected || r.SkippedBytes() != all-selected {
			t.Errorf("%v: %d rows from %d groups, in %d reads of %d bytes; skipped %d of %d", c.names, rows, len(groups), file.reads, file.bytes, r.SkippedBytes(), all)
		}
	}
}

func TestNestedSelection(t *testing.T) {
	named := func(kind column.Kind, names []string, types ...*column.Type) *column.Type {
		t := rowOf(types...)
		for i, name := range names {
			t.Fields[i].Name = name
		}
		t.Kind = kind
		return t
	}
	for _, kept := range [][]string{{"at"}, nil} {
		items := named(column.List, nil, named(column.Struct, kept, make([]*column.Type, len(kept))...))
		request := wanting(named(column.Struct, []string{"index"}, named(column.Map, nil, nil, items)))
		got := must(load("testdata/snappy.parquet").lines(request))
		want := regexpReplace(fixtureRows(), `(?m)^.*("index":)`, "{$1", `"n":[^,]*,`, "")
		if kept == nil {
			want = regexpReplace(want, `"at":[^}]*`, "")
		}
		if got != want {
			t.Errorf("with %v, got\n%swant\n%s", kept, got, want)
		}
	}
}

func allocated(run func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestLargeRowGroupIsReadInParts(t *testing.T) {
	const rows, size = 5000, 20_000
	value := make([]byte, size)
	blobs := &column.Type{Kind: column.Bytes}
	pages := make([]draftPage, rows/50)
	for i := range pages {
		pages[i] = draftPage{dataPage, encodingPlain, 50, bytes.Repeat(append(littleEndian[int32](size), value...), 50)}
	}
	file := draft{schema: []element{leafElement("a", required, physicalBytes)}, rows: rows, columns: [][]draftPage{pages}, codec: "none"}.file()
	seen := 0
	used := allocated(func() {
		must(file.scan(wanting(rowOf(blobs)), func(_ *column.Type, b *table.Batch) {
			if seen += b.Rows.Len; len(b.Rows.Children[0].Data) > table.BatchBytes+size {
				t.Errorf("a batch has %d rows", b.Rows.Len)
			}
		}))
	})
	most := uint64(3 * readAheadBytes / 2)
	if testing.Short() { // As under the race detector, where slices.Grow allocates twice.
		most *= 2
	}
	if seen != rows || file.largestRead > readAheadBytes || file.reads > 6 || used > most {
		t.Errorf("%d rows took %d bytes, and %d reads of up to %d", seen, used, file.reads, file.largestRead)
	}
}

// Pages and headers may be longer than a column's share of what is read ahead.
func TestEveryReadAhead(t *testing.T) {
	for _, readAhead := range []int64{1, 7, 30, 200} {
		r := must(load("testdata/lz4-fallback.parquet").open(0, 1<<20, table.Request{})).(*reader)
		must(0, r.nextGroup())
		for _, c := range r.columns {
			c.window, c.readAhead = nil, readAhead
		}
		var lines []byte
		if err := drain(r, func(row *column.Type, b *table.Batch) { lines = appendLines(lines, row, b.Rows) }); err != nil || string(lines) != fixtureRows() {
			t.Errorf("reading %d bytes ahead: %v", readAhead, err)
		}
	}
}

func TestBatchesDoNotAllocate(t *testing.T) {
	r := must(must(write(rowOf(longType, textType, &column.Type{Kind: column.Float, Bits: 64, Nullable: true}), 200_000, nil, func(c []*column.Vector, i int) {
		c[0].AppendInt(int64(i))
		c[1].AppendBytes(fmt.Append(nil, i%10))
		if c[2].AppendFloat(float64(i % 100)); i%9 == 0 {
			c[2].Truncate(c[2].Len - 1)
			c[2].AppendNull(&column.Type{Kind: column.Float})
		}
	})).open(0, 1<<30, table.Request{}))
	dictionary := must(r.Next()).Rows.Children[1].Dictionary
	perBatch := testing.AllocsPerRun(40, func() {
		if must(r.Next()).Rows.Children[1].Dictionary != dictionary {
			t.Error("the dictionary has changed")
		}
	})
	if perBatch > 0 || dictionary.Len != 10 {
		t.Errorf("%v allocations for each batch, and %d entries", perBatch, dictionary.Len)
	}
}

func TestLayoutsOfListsAndMaps(t *testing.T) {
	list, mapped := groupElement("a", required, 1, logicalList), groupElement("a", required, 1, logicalMap)
	x, y := leafElement("x", required, physicalInt32), leafElement("y", required, physicalInt32)
	entry := func(name string, children int64) element { return groupElement(name, repeated, children, 0) }
	for _, c := range []struct {
		schema []element
		want   string
	}{
		{[]element{leafElement("a", repeated, physicalInt32)}, "list<int32>"},
		{[]element{entry("a", 1), x}, "list<struct<x: int32>>"},
		{[]element{list, leafElement("x", repeated, physicalInt32)}, "list<int32>"},
		{[]element{list, entry("list", 1), x}, "list<int32>"},
		{[]element{list, entry("bag", 1), x}, "list<int32>"},
		{[]element{list, entry("list", 2), x, y}, "list<struct<x: int32, y: int32>>"},
		{[]element{list, entry("array", 1), x}, "list<struct<x: int32>>"},
		{[]element{list, entry("a_tuple", 1), x}, "list<struct<x: int32>>"},
		{[]element{list, groupElement("array", repeated, 1, logicalList), leafElement("array", repeated, physicalInt32)}, "list<list<int32>>"},
		{[]element{list, entry("list", 1), leafElement("x", repeated, physicalInt32)}, "list<struct<x: list<int32>>>"},
		{[]element{list, x}, "struct<x: int32>"},
		{[]element{mapped, groupElement("map", repeated, 2, logicalMap), x, y}, "map<int32, int32>"},
		{[]element{mapped, entry("key_value", 1), x}, "list<int32>"},
		{[]element{groupElement("a", required, 2, 0), groupElement("none", optional, 0, 0), x}, "struct<x: int32>"},
	} {
		if got := must(draft{schema: c.schema}.file().open(0, 0, table.Request{})).Type().Fields[0].Type.String(); got != c.want {
			t.Errorf("%+v: got %s, want %s", c.schema, got, c.want)
		}
	}
}

func sized(values ...string) (data []byte) {
	for _, value := range values {
		data = append(binary.LittleEndian.AppendUint32(data, uint32(len(value))), value...)
	}
	return data
}

func TestRowsAcrossPagesAndEncodings(t *testing.T) {
	words := leafElement("a", repeated, physicalBytes)
	words.logical = logicalString
	file := draft{schema: []element{words}, rows: 4, columns: [][]draftPage{{
		{dictionaryPage, encodingPlain, 2, sized("x", "y")},
		levelled("001", "011", encodingDictionary, []byte{1, 3, 1}),
		{dataPage, encodingPlain, 0, nil},
		levelled("1", "1", encodingPlain, sized("p")),
		levelled("10", "11", encodingOldDictionary, []byte{0, 4}),
		levelled("0", "0", encodingDictionary, nil),
	}}}.file()
	if got, err := file.lines(table.Request{}); err != nil || got != `{"a":[]}`+"\n"+`{"a":["y","x","p","x"]}`+"\n"+`{"a":["x"]}`+"\n"+`{"a":[]}`+"\n" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestLongRows(t *testing.T) {
	const items = 100_000
	list := &column.Type{Kind: column.List, Fields: []column.Field{{Name: "element", Type: longType}}}
	file := must(write(rowOf(list), 3, nil, func(c []*column.Vector, _ int) {
		for i := range items {
			c[0].Children[0].AppendInt(int64(i))
		}
		c[0].EndItems()
	}))
	file.settings = formats.Settings{"howdah.record.max.bytes": "800000"}
	if got, err := file.lines(table.Request{}); err != nil || strings.Count(got, ",99999]") != 3 || strings.Count(got, ",") != 3*(items-1) {
		t.Errorf("got %.100s, %v", got, err)
	}
	file.settings["howdah.record.max.bytes"] = "600000"
	_, err := file.lines(table.Request{})
	wantDamage(t, err, "a row has over 600000 bytes: raise howdah.record.max.bytes")
}

func TestTimesAndCalendars(t *testing.T) {
	// Java's calendar calls this day 1000-01-01, and the first one 0001-01-03.
	day, first := int32(time.Date(1000, 1, 6, 0, 0, 0, 0, time.UTC).Unix()/86400), int32(time.Time{}.Unix()/86400)
	date, instant := leafElement("a", required, physicalInt32), leafElement("a", required, physicalInt64)
	date.logical, instant.annotation = logicalDate, annotation{logical: logicalTimestamp, unit: unitMillis}
	local, int96, wide := instant, leafElement("a", required, physicalInt96), instant
	local.local, wide.physical, wide.length, wide.unit = true, physicalFixed, 12, unitNanos
	days, millis := littleEndian(day), littleEndian(int64(day)*86_400_000)
	julian := func(day int32, nanos int64) []byte {
		return append(littleEndian(nanos), littleEndian(day+julianDayOf1970)...)
	}
	spark := func(version string, keys ...string) []string {
		pairs := []string{"org.apache.spark.version", version}
		for _, key := range keys {
			pairs = append(pairs, "org.apache.spark."+key, "")
		}
		return pairs
	}
	for _, c := range []struct {
		leaf  element
		value []byte
		pairs []string
		want  string
	}{
		{int96, julian(first, 0), nil, "0001-01-01T00:00:00Z"},
		{int96, julian(2932896, 86_400e9-1), nil, "9999-12-31T23:59:59.999999999Z"},
		{wide, bytes.Repeat([]byte{0xff}, 12), nil, "1969-12-31T23:59:59.999999999Z"},
		{wide, append(make([]byte, 8), 1, 0, 0, 0), nil, "2554-07-21T23:34:33.709551616Z"},
		{date, days, nil, "1000-01-06"},
		{date, days, spark("2.4.8"), "1000-01-01"},
		{date, days, spark("3.0.0"), "1000-01-06"},
		{date, days, spark("10.0.0", "legacyINT96"), "1000-01-06"},
		{date, days, spark("4.0.0", "legacyDateTime"), "1000-01-01"},
		{date, days, []string{"writer.date.proleptic", "false"}, "1000-01-01"},
		{date, days, []string{"writer.date.proleptic", "true"}, "1000-01-06"},
		{instant, millis, spark("3.5.0", "legacyDateTime"), "1000-01-01T00:00:00Z"},
		{local, millis, spark("3.5.0", "legacyDateTime"), "1000-01-06T00:00:00Z"},
		{int96, julian(day, 0), spark("3.0.3"), "1000-01-01T00:00:00Z"},
		{int96, julian(day, 0), spark("3.1.0", "legacyDateTime"), "1000-01-06T00:00:00Z"},
		{int96, julian(first-2, 0), spark("3.1.0", "legacyINT96"), "0001-01-01T00:00:00Z"},
	} {
		file := draft{schema: []element{c.leaf}, rows: 1, columns: [][]draftPage{{{dataPage, encodingPlain, 1, c.value}}}, pairs: c.pairs}.file()
		if got, err := file.lines(table.Request{}); err != nil || got != `{"a":"`+c.want+"\"}\n" {
			t.Errorf("%x with %q: got %s, %v; want %s", c.value, c.pairs, got, err, c.want)
		}
	}
}

func TestFramingsOfLZ4(t *testing.T) {
	block := func(text string) string { return fmt.Sprintf("\x00\x00\x00%c%c%s", len(text)+1, len(text)<<4, text) }
	for _, stored := range []string{
		"\x60abcdef", "\x00\x00\x00\x06" + block("abcdef"), "\x00\x00\x00\x06" + block("ab") + block("cdef"),
		"\x00\x00\x00\x02" + block("ab") + "\x00\x00\x00\x04" + block("cdef"),
	} {
		if got, err := decompress(codecLZ4, nil, []byte(stored), 6); err != nil || string(got) != "abcdef" {
			t.Errorf("%q: got %q, %v", stored, got, err)
		}
	}
}
