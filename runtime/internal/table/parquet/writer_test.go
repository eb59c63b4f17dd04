package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table"
)

func (m *memoryFile) rowType() *column.Type { return must(m.open(0, 0, table.Request{})).Type() }

// copy has our writer write the rows again.
func (m *memoryFile) copy(settings formats.Settings) *memoryFile {
	var file bytes.Buffer
	w := must(Output{}.Create(&file, m.rowType(), settings))
	must(m.scan(table.Request{}, func(_ *column.Type, b *table.Batch) { must(0, w.Write(b.Rows)) }))
	must(0, w.Close())
	return &memoryFile{data: file.Bytes()}
}

func TestCopiesKeepTypesAndRows(t *testing.T) {
	codecs := []string{"", "zstd", "gzip", "lz4", "none"}
	for i, path := range append(fixtures(), sharedSamples()...) {
		file := load(path)
		want, err := file.lines(table.Request{})
		if err != nil {
			continue
		}
		copied := file.copy(formats.Settings{"parquet.compression": codecs[i%len(codecs)], "parquet.block.size": "10000"})
		if got, err := copied.lines(table.Request{}); err != nil || got != want || !reflect.DeepEqual(copied.rowType(), file.rowType()) {
			t.Errorf("%s: %v; got %s from %s", path, err, copied.rowType(), file.rowType())
		}
	}
}

func TestChoiceOfCodec(t *testing.T) {
	const on, hadoop, own = "mapreduce.output.fileoutputformat.compress", "mapreduce.output.fileoutputformat.compress.codec", "parquet.compression"
	for _, c := range []struct {
		formats.Settings
		want int
	}{
		{nil, codecSnappy},
		{formats.Settings{on: "false", hadoop: "gzip"}, codecSnappy},
		{formats.Settings{on: "true"}, codecSnappy},
		{formats.Settings{on: "true", hadoop: "org.apache.hadoop.io.compress.ZStandardCodec"}, codecZstd},
		{formats.Settings{on: "true", hadoop: "gzip", own: "UNCOMPRESSED"}, codecNone},
	} {
		if got := must(chooseCompressor(c.Settings)).codec; got != c.want {
			t.Errorf("%v: got codec %d", c.Settings, got)
		}
	}
	if _, err := (Output{}).Extension(formats.Settings{own: "bzip2"}); err == nil || !strings.Contains(err.Error(), "want snappy, zstd") {
		t.Errorf("bzip2: %v", err)
	}
}

// pageKinds has a letter for each run of pages in the first chunk: Dictionary, Codes or Plain.
func (m *memoryFile) pageKinds() string {
	chunk := m.groups()[0].chunks[0]
	c, kinds := chunkReader{pageReader: pageReader{shared: &shared{file: source{File: m}, allowed: 1 << 30}}}, []byte{}
	for c.start(&chunk, chunk.offset+chunk.size, 100); c.offset < c.end; {
		must(c.next())
		kinds = append(kinds, map[[2]int64]byte{{dictionaryPage, 0}: 'D', {dataPage, encodingDictionary}: 'C', {dataPage, 0}: 'P'}[[2]int64{c.header.kind, c.header.encoding}])
		if !c.header.hasChecksum {
			return "no checksum"
		}
	}
	return string(slices.Compact(kinds))
}

func TestDictionaryAndFallback(t *testing.T) {
	for _, c := range []struct {
		rows, repeats int
		want          string
	}{{32_000, 3, "DC"}, {33_000, 3, "DCP"}, {3000, 1, "P"}, {1, 1, "P"}} {
		value := func(i int) string { return fmt.Sprintf("%0100d", i/c.repeats) }
		file := must(write(rowOf(textType), c.rows, nil, func(v []*column.Vector, i int) { v[0].AppendBytes([]byte(value(i))) }))
		must(file.scan(table.Request{}, func(_ *column.Type, b *table.Batch) {
			for i := range b.Rows.Len {
				if got := string(b.Rows.Children[0].BytesAt(i)); got != value(int(b.FirstRow)+i) {
					t.Fatalf("row %d is %s", int(b.FirstRow)+i, got)
				}
			}
		}))
		if got := file.pageKinds(); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestDictionaryIsGivenUpEarly(t *testing.T) {
	for period, want := range map[int]string{maxUnique - 1: "DC", maxUnique: "P"} {
		file := must(write(rowOf(longType), 10_000, nil, func(v []*column.Vector, i int) { v[0].AppendInt(int64(i % period)) }))
		if got := file.pageKinds(); got != want {
			t.Errorf("values that repeat after %d: got %s", period, got)
		}
	}
}

func TestWrittenStatistics(t *testing.T) {
	ints := func(values ...int64) *column.Vector { return &column.Vector{Len: len(values), Ints: values} }
	floats := func(values ...float64) *column.Vector { return &column.Vector{Len: len(values), Floats: values} }
	texts := func(values ...string) *column.Vector {
		v := column.NewVector(textType)
		for _, value := range values {
			v.AppendBytes([]byte(value))
		}
		return v
	}
	long := strings.Repeat("x", maxBound)
	for _, c := range []struct {
		column.Type
		values *column.Vector
		want   string
	}{
		{column.Type{Kind: column.Int, Bits: 8}, ints(3, -7, 5), "-7 5"},
		{column.Type{Kind: column.Int, Bits: 32, Unsigned: true}, ints(3, 1<<31, 5), "3 2147483648"},
		{column.Type{Kind: column.Int, Bits: 64, Unsigned: true}, ints(-1, 5), "5 -1"},
		{column.Type{Kind: column.Int, Bits: 64, Nullable: true}, &column.Vector{Len: 1, Ints: []int64{4}, Nulls: []bool{true}}, "null"},
		{column.Type{Kind: column.Bool}, ints(1, 0), "0 1"},
		{column.Type{Kind: column.Float, Bits: 32}, floats(-1.5, -2.5, 4), "-2.5 4"},
		{column.Type{Kind: column.Float, Bits: 64}, floats(1, math.NaN(), 4), "? ?"},
		{*textType, texts("é", "b", "z"), `"b" "é"`},
		{*textType, texts("a", long), `"a" "` + long + `"`},
		{*textType, texts("a", long+"x"), "? ?"},
		{column.Type{Kind: column.Decimal, Precision: 19}, texts("\x01", "\xff", "\x00\x80"), fmt.Sprintf("%q %q", strings.Repeat("\xff", 9), strings.Repeat("\x00", 8)+"\x80")},
		{column.Type{Kind: column.Timestamp, Unit: column.Nanos}, &column.Vector{Len: 1, Ints: []int64{1 << 34}, Nanos: []int32{0}}, "out of range"},
		{column.Type{Kind: column.Decimal, Precision: 19}, texts("\x00" + strings.Repeat("\xff", 9)), "too many digits"},
		{column.Type{Kind: column.TimeOfDay}, ints(-1000), "no time of day"},
		{*textType, texts("caf\xe9"), `column "a": "caf\xe9" is not UTF-8`},
	} {
		var file bytes.Buffer
		w := must(Output{}.Create(&file, rowOf(&c.Type), nil))
		if err := errors.Join(w.Write(&column.Vector{Len: c.values.Len, Children: []*column.Vector{c.values}}), w.Close()); err != nil {
			if !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: got %v, want %s", &c.Type, err, c.want)
			}
			continue
		}
		var got string
		must((&memoryFile{data: file.Bytes()}).lines(table.Request{Excludes: func(s []column.Statistics) bool {
			got = describeStatistics(s[0])
			return true
		}}))
		if got != c.want {
			t.Errorf("%s: got %s, want %s", &c.Type, got, c.want)
		}
	}
}

func TestUnionsAndEmptyStructs(t *testing.T) {
	union := rowOf(longType, textType)
	union.Kind = column.Union
	file := must(write(rowOf(union, rowOf()), 1, nil, func(c []*column.Vector, _ int) {
		c[0].Children[0].AppendNull(longType)
		c[0].Children[1].AppendBytes([]byte("x"))
		c[0].EndValue()
		c[1].EndValue()
	}))
	if got := must(file.lines(table.Request{})); got != `{"a":{"a":null,"b":"x"},"b":null}`+"\n" {
		t.Errorf("got %s", got)
	}
}

func TestFlushGivesMemoryBack(t *testing.T) {
	w := must(Output{}.Create(io.Discard, rowOf(longType, longType, longType, longType), nil))
	must(noise(50_000, nil).scan(table.Request{}, func(_ *column.Type, b *table.Batch) { must(0, w.Write(b.Rows)) }))
	if before := w.Buffered(); before < 50_000*3*8 || w.Flush() != nil || w.Buffered() != 0 {
		t.Errorf("held %d bytes, and then %d", before, w.Buffered())
	}
}
