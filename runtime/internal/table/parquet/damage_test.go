package parquet

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table"
	"github.com/howdah/howdah/runtime/internal/table/parquet/thrift"
)

// withSizes replaces the header of the one page of a chunk.
func withSizes(size, storedSize int) func(*chunkWriter) {
	return func(c *chunkWriter) {
		d, e := thrift.NewDecoder(c.pages[0]), new(thrift.Encoder)
		new(pageHeader).decode(&d)
		stored := c.pages[0][d.Position():]
		e.Begin(thrift.Item)
		e.Int32(1, dataPage)
		e.Int32(2, size)
		e.Int32(3, len(stored)+storedSize)
		e.Begin(5)
		e.Int32(1, 2)
		e.End()
		e.End()
		c.pages[0] = append(e.Data, stored...)
		c.storedSize = int64(len(c.pages[0]))
	}
}

func TestFalseClaims(t *testing.T) {
	number, list := leafElement("a", required, physicalInt32), leafElement("a", repeated, physicalInt32)
	two := draftPage{dataPage, encodingPlain, 2, littleEndian[int32](1, 2)}
	dictionary := draftPage{dictionaryPage, encodingPlain, 2, two.data}
	of := func(leaf element, rows int64, pages ...draftPage) draft {
		return draft{schema: []element{leaf}, rows: rows, columns: [][]draftPage{pages}}
	}
	tampered := func(codec string, tamper func(*chunkWriter)) draft {
		d := of(number, 2, two)
		d.codec, d.tamper = codec, tamper
		return d
	}
	endless := draftPage{dataPage, encodingPlain, math.MaxInt32, slices.Concat(sized("\x02\x00\xfc\xff\xff\xff\x0f\x01"), sized("\xfe\xff\xff\xff\x0f\x01"))}
	decimal, fixed := number, leafElement("a", required, physicalFixed)
	decimal.logical, decimal.precision, decimal.scale = logicalDecimal, 5, math.MaxInt32
	deep := append(slices.Repeat([]element{groupElement("g", optional, 1, 0)}, maxDepth), number)
	pair := []element{groupElement("g", repeated, 2, 0), number, leafElement("b", required, physicalInt32)}
	nullKey := []element{groupElement("m", required, 1, logicalMap), groupElement("e", repeated, 2, 0), leafElement("k", optional, physicalInt32), number}
	for _, c := range []struct {
		draft
		want string
	}{
		{of(number, 1<<60, two), "2 values for 1152921504606846976 rows"},
		{of(number, -1, two), "claims -1 rows"},
		{of(number, 1, two), "more rows than its row group"},
		{of(list, 2, levelled("01", "11", encodingPlain, two.data)), "fewer rows than its row group"},
		{of(list, 1, levelled("10", "11", encodingPlain, two.data)), "levels are damaged"},
		{of(list, 1, levelled("01", "01", encodingPlain, two.data)), "levels are damaged"},
		{of(list, 1, endless), "values end too soon"},
		{of(number, 3, draftPage{dataPage, encodingPlain, 3, two.data}), "values end too soon"},
		{of(number, 2, draftPage{dataPage, 99, 2, two.data}), "encoding, number 99"},
		{of(number, 2, draftPage{dictionaryPage, encodingPlain, math.MaxInt32, two.data}, two), "values end too soon"},
		{of(number, 2, draftPage{dictionaryPage, encodingPlain, -5, two.data}, two), "missing or impossible"},
		{of(number, 2, dictionary, dictionary, two), "second dictionary"},
		{of(number, 2, dictionary, draftPage{dataPage, encodingDictionary, 2, []byte{2, 4, 2}}), "dictionary lacks"},
		{of(number, 2, dictionary, draftPage{dataPage, encodingDictionary, 2, []byte{33, 4, 0}}), "33 bits"},
		{of(number, 2, draftPage{dataPage, encodingDictionary, 2, []byte{1, 4, 0}}), "there is none"},
		{of(decimal, 2, two), "cannot be a decimal(5,2147483647)"},
		{of(fixed, 2, two), "cannot each have 0 bytes"},
		{of(leafElement("a", required, 8), 2, two), "physical type 8"},
		{draft{schema: deep}, "nested over 200 deep"},
		{draft{schema: []element{groupElement("g", required, math.MaxInt32, 0), number}}, "lacks some of its"},
		{draft{schema: []element{number, number}}, "belong to no group"},
		{draft{schema: pair, rows: 1, columns: [][]draftPage{{two}}}, "1 rows in 1 columns, and the schema has 2"},
		{draft{schema: pair, rows: 1, columns: [][]draftPage{{levelled("01", "11", 0, two.data)}, {levelled("0", "1", 0, two.data)}}}, `column "g.b": its levels do not agree`},
		{draft{schema: nullKey, rows: 1, columns: [][]draftPage{{levelled("01", "21", 0, two.data)}, {levelled("01", "11", 0, two.data)}}}, "null key"},
		{tampered("", func(c *chunkWriter) { c.storedSize = 1 << 40 }), "which the file does not have"},
		{tampered("", func(c *chunkWriter) { c.storedSize-- }), "remain of its column"},
		{tampered("", func(c *chunkWriter) { c.physical = physicalFloat }), "physical types 1 and 4"},
		{tampered("", func(c *chunkWriter) { c.pages[0][len(c.pages[0])-1]++ }), `at offset 4: column "a": the page's checksum`},
		{tampered("", withSizes(8, 1<<30)), "remain of its column"},
		{tampered("", withSizes(math.MaxInt32, 0)), "claims to expand to 2147483647 bytes"},
		{tampered("none", withSizes(200<<20, 0)), "stated size"},
		{tampered("snappy", withSizes(200<<20, 0)), "stated size"},
		{tampered("lz4", withSizes(9, 0)), "stated size"},
		{tampered("gzip", withSizes(200<<20, 0)), "stated size"},
		{tampered("gzip", withSizes(7, 0)), "too large"},
		{tampered("zstd", withSizes(200<<20, 0)), "stated size"},
		{tampered("zstd", withSizes(7, 0)), "stated size"},
	} {
		file := c.file()
		if used := allocated(func() {
			_, err := file.lines(table.Request{})
			wantDamage(t, err, c.want)
		}); used > 16<<20 {
			t.Errorf("%s: took %d bytes", c.want, used)
		}
	}
	_, err := of(number, 1<<60, two).file().lines(selecting())
	wantDamage(t, err, "but only 2 values")
}

func TestDamagedEnds(t *testing.T) {
	whole := load("testdata/snappy.parquet").data
	body := whole[: len(whole)-trailerSize : len(whole)-trailerSize]
	for want, data := range map[string][]byte{
		"only 4 bytes":            whole[:4],
		"is cut short":            whole[:len(whole)-1],
		"is encrypted":            append(body, "\x10\x00\x00\x00PARE"...),
		"encrypted, which is not": []byte("PAR1\x8c\x00\x00\x03\x00\x00\x00PAR1"),
		"claims 4294967295 bytes": append(body, "\xff\xff\xff\xffPAR1"...),
		"footer is damaged":       append(body, "\x00\x10\x00\x00PAR1"...),
		"lacks the schema":        []byte("PAR1\x00\x01\x00\x00\x00PAR1"),
		"has no name":             []byte("PAR1\x29\xfc\xff\xff\xff\xff\x07\x00\x08\x00\x00\x00PAR1"),
	} {
		_, err := (&memoryFile{data: data}).lines(table.Request{})
		wantDamage(t, err, want)
	}
	if err := checkCodec(codecLZO); err == nil {
		t.Error("LZO was accepted")
	}
}

func TestFailuresOfStorageAreNoDamage(t *testing.T) {
	for file := load("testdata/none-groups.parquet"); file.reads >= file.failAt; {
		file.reads, file.failAt = 0, file.failAt+1
		_, err := file.lines(selecting("i8", "grid"))
		if _, isDamage := errors.AsType[*formats.DataError](err); isDamage || errors.Is(err, errStorage) != (file.reads >= file.failAt) {
			t.Errorf("when read %d of %d fails: %v", file.failAt, file.reads, err)
		}
	}
}

// checkAnyBytes reads a file to its end or its damage, and renders every value that it is given.
func checkAnyBytes(t *testing.T, data []byte) {
	file := &memoryFile{data: data, settings: formats.Settings{"howdah.record.max.bytes": "100000"}}
	r, err := file.open(0, file.Size(), table.Request{Excludes: func([]column.Statistics) bool { return false }})
	for batches := 0; err == nil && batches < 50; batches++ {
		var batch *table.Batch
		if batch, err = r.Next(); err == nil {
			appendLines(nil, r.Type(), batch.Rows)
		}
	}
	if _, isDamage := errors.AsType[*formats.DataError](err); err != nil && !isDamage && !errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
}

func TestChangedBytes(t *testing.T) {
	data := load("testdata/none-groups.parquet").data
	for i := 0; i < len(data); i += 23 {
		changed := bytes.Clone(data)
		changed[i] ^= 1 << (i % 8)
		checkAnyBytes(t, changed)
	}
}

func FuzzRead(f *testing.F) {
	for _, path := range append(fixtures(), sharedSamples()...) {
		if data := load(path).data; len(data) < 20_000 {
			f.Add(data)
		}
	}
	f.Fuzz(checkAnyBytes)
}
