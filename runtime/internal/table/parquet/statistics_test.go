package parquet

import (
	"fmt"
	"math"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table"
)

func describeStatistics(s column.Statistics) string {
	text := func(v *column.Value) string {
		switch {
		case v == nil:
			return "?"
		case v.Bytes != nil:
			return fmt.Sprintf("%q", v.Bytes)
		case v.Float != 0:
			return fmt.Sprint(v.Float)
		}
		return fmt.Sprint(v.Int)
	}
	if s.AllNull {
		return "null"
	}
	return text(s.Min) + " " + text(s.Max)
}

func TestWhichStatisticsAreTrusted(t *testing.T) {
	annotated := func(p physical, a annotation) element {
		return element{name: "a", isLeaf: true, occurs: optional, physical: p, annotation: a, precision: 5}
	}
	number, real, text := annotated(physicalInt32, annotation{}), annotated(physicalDouble, annotation{}), annotated(physicalBytes, annotation{logical: logicalString})
	unsigned, decimal := annotated(physicalInt32, annotation{logical: logicalInt, bits: 32, unsigned: true}), annotated(physicalBytes, annotation{logical: logicalDecimal})
	low, high, a, z := littleEndian[int32](-1), littleEndian[int32](5), []byte("a"), []byte("z")
	const java, unknown = "parquet-mr version 1.10.0 (build 031a)", "? ?"
	for i, c := range []struct {
		leaf   element
		writer string
		order  uint8
		statistics
		want string
	}{
		{number, "", 0, statistics{signedMin: low, signedMax: high}, "-1 5"},
		{number, "", 0, statistics{min: low, max: high}, "-1 5"},
		{number, java, 3, statistics{min: low, max: high}, unknown},
		{number, java, 1, statistics{min: high, max: low}, unknown},
		{number, java, 1, statistics{min: low, max: high[:3]}, unknown},
		{number, java, 1, statistics{}, unknown},
		{number, java, 1, statistics{nulls: 9}, unknown},
		{number, java, 1, statistics{nulls: 10}, "null"},
		{number, java, 1, statistics{nulls: 10, min: low, max: high}, "-1 5"},
		{unsigned, java, 1, statistics{signedMin: high, signedMax: high}, unknown},
		{unsigned, java, 1, statistics{min: high, max: low}, "5 4294967295"},
		{real, java, 2, statistics{min: littleEndian(1.5), max: littleEndian(2.5)}, "1.5 2.5"},
		{real, java, 1, statistics{min: littleEndian(1.5), max: littleEndian(math.NaN())}, unknown},
		{real, java, 1, statistics{min: littleEndian(math.NaN()), max: littleEndian(1.5)}, unknown},
		{text, java, 1, statistics{min: a, max: z, exactMax: true}, `"a" "z"`},
		{text, java, 1, statistics{min: a, max: []byte("yz\xff")}, `"a" "y{"`},
		{text, java, 1, statistics{min: a, max: []byte("\xff")}, `"a" ?`},
		{text, java, 1, statistics{min: a, max: z, truncated: true}, unknown},
		{text, java, 1, statistics{signedMin: a, signedMax: z}, unknown},
		{text, java, 0, statistics{min: a, max: z}, unknown},
		{text, "", 1, statistics{min: a, max: z}, unknown},
		{text, "parquet-mr version 1.9.0", 1, statistics{min: a, max: z}, unknown},
		{text, "parquet-cpp version 1.2.0", 1, statistics{min: a, max: z}, unknown},
		{decimal, java, 1, statistics{min: low, max: z}, "-1 122"},
		{decimal, "parquet-cpp version 1.5.1-SNAPSHOT", 1, statistics{min: a, max: z}, unknown},
		{decimal, "parquet-cpp-arrow version 4.0.0", 1, statistics{min: a, max: z}, "97 122"},
		{annotated(physicalInt96, annotation{}), java, 1, statistics{min: make([]byte, 12), max: make([]byte, 12)}, unknown},
	} {
		f := &footer{schema: []element{{children: 1}, c.leaf}, writer: parseWriter([]byte(c.writer)), orders: []uint8{c.order}}
		root, _, err := readSchema(f)
		if got := describeStatistics(f.trusted(must(root, err).leaf, &chunk{values: 10, statistics: c.statistics})); got != c.want {
			t.Errorf("case %d: got %s, want %s", i, got, c.want)
		}
	}
}

func TestExcludedGroupsAreNotRead(t *testing.T) {
	file := noise(20_000, formats.Settings{"parquet.block.size": "100000"})
	request, first, last := selecting("a", "b"), int64(-1), int64(0)
	request.Excludes = func(s []column.Statistics) bool { return s[0].Max.Int < 9000 || s[0].Min.Int > 9000 }
	r := must(file.scan(request, func(_ *column.Type, b *table.Batch) {
		if last = b.Rows.Children[0].Ints[b.Rows.Len-1]; first < 0 {
			first = b.FirstRow
		}
	}))
	if first > 9000 || last < 9000 || last-first > 4000 || file.bytes > len(file.data)/5 || r.SkippedBytes() < file.Size()*4/5 {
		t.Errorf("got rows %d to %d; of %d bytes, read %d and skipped %d", first, last, file.Size(), file.bytes, r.SkippedBytes())
	}
}
