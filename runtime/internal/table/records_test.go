package table_test

import (
	"context"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/internal/data/columnar"
	"github.com/howdah/howdah/internal/data/decimal"
	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/table"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/avro"
)

// oneColumn is a file with the column "v", which it gives in so many equal batches.
type oneColumn struct {
	table.Input
	field   column.Field
	vector  *column.Vector
	batches int
}

func (c oneColumn) Open(context.Context, formats.Input, formats.Split, table.Request) (table.Reader, error) {
	return &c, nil
}

func (c *oneColumn) Type() *column.Type {
	return &column.Type{Kind: column.Struct, Fields: []column.Field{c.field}}
}
func (c *oneColumn) SkippedBytes() int64 { return 0 }
func (c *oneColumn) Close() error        { return nil }

func (c *oneColumn) Next() (*table.Batch, error) {
	if c.batches--; c.batches < 0 {
		return nil, io.EOF
	}
	v := *c.vector
	v.Nanos = slices.Clone(v.Nanos) // The caller may change them.
	return &table.Batch{Rows: &column.Vector{Len: v.Len, Children: []*column.Vector{&v}}}, nil
}

func fileOf(t column.Type, v column.Vector) oneColumn {
	return oneColumn{field: column.Field{Name: "v", Type: &t}, vector: &v, batches: 1}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func rules(encoding serde.Encoding) columnar.Rules {
	return must(avro.Serialization{}.Codec(serde.Type{Encoding: encoding})).(columnar.Rules)
}

func (c oneColumn) records(row reflect.Type, settings formats.Settings) (*table.Records, serde.Encoding) {
	format := table.Format{Input: c, Query: table.Query{Rows: protocol.Rows{Want: rules(serde.Encoding{}).WantedColumns(row)}}}
	reader := must(format.Open(context.Background(), formats.Input{Settings: settings}, formats.Split{Path: "/f", FileSize: 1}))
	_, encoding := reader.Encodings()
	return reader.(*table.Records), encoding
}

// show prints a struct's first field, through a pointer, or else why it could not be read.
func show(row any, err error) string {
	if err != nil {
		return err.Error()
	}
	value := reflect.ValueOf(row).Field(0)
	if value.Kind() == reflect.Pointer && !value.IsNil() {
		value = value.Elem()
	}
	return fmt.Sprint(value)
}

func asDatums[Row any](file oneColumn, settings formats.Settings) (shown []string) {
	reader, encoding := file.records(reflect.TypeFor[Row](), settings)
	codec, err := avro.Serialization{}.Codec(serde.Type{Go: reflect.TypeFor[Row](), Encoding: encoding})
	if err != nil {
		return []string{err.Error()}
	}
	for range file.vector.Len {
		var row Row
		_, value, err := reader.NextKeyValue()
		if err == nil {
			err = codec.Decode(value, &row)
		}
		shown = append(shown, show(row, err))
	}
	return shown
}

func asColumns[Row any](file oneColumn) (shown []string) {
	reader, encoding := file.records(reflect.TypeFor[Row](), nil)
	decoder, err := rules(encoding).ColumnDecoder(reflect.TypeFor[Row]())
	if err != nil {
		return []string{err.Error()}
	}
	mark, _, err := reader.AppendColumns(nil)
	_, _, start := frame.Header(must(mark, err))
	rows := make([]Row, decoder.Load(mark[start:]))
	faults := decoder.Decode(unsafe.Pointer(&rows[0]))
	clear(mark) // Nothing may point into it.
	for i, row := range rows {
		shown = append(shown, show(row, faults[i]))
	}
	return shown
}

func reads[T any](t *testing.T, file oneColumn, want ...string) {
	t.Helper()
	readsRow[struct{ V T }](t, file, want...)
}

func readsRow[Row any](t *testing.T, file oneColumn, want ...string) {
	t.Helper()
	for way, got := range map[string][]string{"datums": asDatums[Row](file, nil), "columns": asColumns[Row](file)} {
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s as %s:\n got %q\nwant %q", file.field.Type, way, got, want)
		}
	}
}

func ints(values ...int64) column.Vector { return column.Vector{Len: len(values), Ints: values} }

func texts(values ...string) column.Vector {
	v := column.NewVector(&column.Type{Kind: column.String})
	for _, value := range values {
		v.AppendBytes([]byte(value))
	}
	return *v
}

func lastIsNull(v column.Vector) column.Vector {
	v.Nulls = append(make([]bool, v.Len-1), true)
	return v
}

func TestNumbers(t *testing.T) {
	whole := fileOf(column.Type{Kind: column.Int, Bits: 32, Nullable: true}, lastIsNull(ints(-1, 300, math.MaxInt64)))
	const null = `column "v": a null cannot be read as Go type %s: use a pointer`
	reads[*int64](t, whole, "-1", "300", "<nil>")
	reads[*float64](t, whole, "-1", "300", "<nil>")
	reads[*float32](t, whole, "-1", "300", "<nil>")
	reads[*decimal.Decimal](t, whole, "-1", "300", "<nil>")
	reads[int](t, whole, "-1", "300", fmt.Sprintf(null, "int"))
	reads[*int8](t, whole, "-1", `column "v": 300 does not fit Go type int8: use a wider one`, "<nil>")
	reads[*uint16](t, whole, `column "v": -1 does not fit Go type uint16: use a wider one`, "300", "<nil>")
	reads[string](t, whole, `column "v": its type int32 cannot be read as Go type string: use int32`)
	reads[int32](t, fileOf(column.Type{Kind: column.Int, Bits: 64}, ints(1)), `column "v": its type int64 cannot be read as Go type int32: use int64`)
	reads[bool](t, fileOf(column.Type{Kind: column.Bool}, ints(0, 1)), "false", "true")
	reads[float64](t, fileOf(column.Type{Kind: column.Float, Bits: 32}, column.Vector{Len: 1, Floats: []float64{1.5}}), "1.5")

	unsigned := fileOf(column.Type{Kind: column.Int, Bits: 64, Unsigned: true}, ints(7, -1))
	reads[uint64](t, unsigned, "7", "18446744073709551615")
	reads[int64](t, unsigned, "7", `column "v": 18446744073709551615 does not fit Go type int64: use a wider one`)

	whole.field.Optional = true
	readsRow[struct {
		V int64 `avro:",default=9"`
	}](t, whole, "-1", "300", "9")
}

func TestDecimals(t *testing.T) {
	short := fileOf(column.Type{Kind: column.Decimal, Precision: 18, Scale: 2}, ints(-5, 1<<53+1))
	reads[decimal.Decimal](t, short, "-0.05", "90071992547409.93")
	reads[float64](t, short, "-0.05", fmt.Sprint(90071992547409.93))
	reads[int64](t, short, `column "v": its type decimal(18,2) cannot be read as Go type int64: use *big.Rat, sdk.Decimal or float64`)
	reads[int16](t, fileOf(column.Type{Kind: column.Decimal, Precision: 9}, ints(-5)), "-5")
	long := fileOf(column.Type{Kind: column.Decimal, Precision: 38, Scale: 1, Nullable: true}, lastIsNull(texts("\xff", "\x01"+strings.Repeat("\x00", 8), "")))
	reads[*decimal.Decimal](t, long, "-0.1", "1844674407370955161.6", "<nil>")
	reads[*float64](t, long, "-0.1", fmt.Sprint(1844674407370955161.6), "<nil>")
	reads[decimal.Decimal](t, fileOf(column.Type{Kind: column.String}, texts("1.50", "x")), "1.50", `column "v": "x" is not a number`)
}

func TestTimes(t *testing.T) {
	reads[time.Time](t, fileOf(column.Type{Kind: column.Date}, ints(-1)), "1969-12-31 00:00:00 +0000 UTC")
	reads[time.Duration](t, fileOf(column.Type{Kind: column.TimeOfDay, Unit: column.Millis}, ints(15e8)), "1.5s")
	reads[time.Duration](t, fileOf(column.Type{Kind: column.TimeOfDay, Unit: column.Nanos}, ints(15)), "15ns")
	reads[int64](t, fileOf(column.Type{Kind: column.Timestamp, Unit: column.Millis}, column.Vector{Len: 1, Ints: []int64{-1}, Nanos: []int32{5e8}}), "-500")

	wide := fileOf(column.Type{Kind: column.Timestamp, Unit: column.WideNanos}, column.Vector{Len: 2, Ints: []int64{-62135596800, 0}, Nanos: []int32{0, 1001}})
	reads[time.Time](t, wide, "0001-01-01 00:00:00 +0000 UTC", "1970-01-01 00:00:00.000001001 +0000 UTC")
	for _, c := range []struct{ unit, first, second string }{
		{"exact", "does not fit a timestamp in nanos: set howdah.row.timestamps", "1001"},
		{"nanos", "does not fit a timestamp in nanos", "1001"},
		{"micros", "-62135596800000000", "1}"},
		{"exact", "-62135596800000000", "2}"},
	} {
		if wide.vector.Nanos[1] = 1001; c.second == "2}" {
			wide.vector.Nanos[1] = 2000
		}
		reader, encoding := wide.records(reflect.TypeFor[avro.Record](), formats.Settings{"howdah.row.timestamps": c.unit})
		for _, want := range []string{c.first, c.second} {
			var row avro.Record
			_, value, err := reader.NextKeyValue()
			if err == nil {
				err = must(avro.Serialization{}.Codec(serde.Type{Encoding: encoding})).Decode(value, &row)
			}
			if got := fmt.Sprint(row, err); !strings.Contains(got, want) {
				t.Errorf("%s: got %s, want %s", c.unit, got, want)
			}
		}
	}
}

type size string

func (size) AvroSchema() string { return `{"type":"enum","name":"size","symbols":["S","L"]}` }

func TestStringsAndNestedTypes(t *testing.T) {
	text, whole := &column.Type{Kind: column.String, Nullable: true}, &column.Type{Kind: column.Int, Bits: 32, Nullable: true}
	entries, numbers := texts("S", "XL"), lastIsNull(ints(4, 0))
	coded := fileOf(*text, lastIsNull(column.Vector{Len: 3, Dictionary: &entries, Codes: []uint32{1, 0, 0}}))
	reads[*string](t, coded, "XL", "S", "<nil>")
	reads[[]byte](t, coded, "[88 76]", "[83]", "[]")
	reads[*size](t, coded, `column "v": enum size has no symbol "XL", and no default`, "S", "<nil>")
	reads[*string](t, fileOf(*text, lastIsNull(column.Vector{Len: 1, Dictionary: &column.Vector{}, Codes: []uint32{5}})), "<nil>")
	reads[[1]byte](t, fileOf(column.Type{Kind: column.Bytes, Size: 1}, texts("a")), "[97]")

	of := func(kind column.Kind, types ...*column.Type) column.Type {
		nested := column.Type{Kind: kind, Nullable: true}
		for i, part := range types {
			nested.Fields = append(nested.Fields, column.Field{Name: string(rune('a' + i)), Type: part})
		}
		return nested
	}
	items := func(children ...*column.Vector) column.Vector {
		return lastIsNull(column.Vector{Len: 2, Offsets: []uint32{0, 2, 2}, Children: children})
	}
	keys := ints(1, 2)
	reads[[]string](t, fileOf(of(column.List, text), items(&entries)), "[S XL]", "[]")
	reads[map[int64]string](t, fileOf(of(column.Map, whole, text), items(&keys, &entries)), "map[1:S 2:XL]", "map[]")
	reads[map[string]any](t, fileOf(of(column.Map, text, whole), items(&entries, &numbers)), "map[S:4 XL:<nil>]", "map[]")
	pair := fileOf(of(column.Struct, text, whole), column.Vector{Len: 2, Children: []*column.Vector{&entries, &numbers}})
	reads[struct{ B int }](t, pair, "{4}", `column "v.b": a null cannot be read as Go type int: use a pointer`)
	entries.Nulls = []bool{true, false}
	reads[any](t, fileOf(of(column.Union, text, whole), *pair.vector), "4", "XL")
}

func TestPiecesFitASlotAndSendADictionaryOnce(t *testing.T) {
	const rows = 3000
	entry := texts(strings.Repeat("x", 10_000))
	for name, v := range map[string]column.Vector{
		"plain": texts(strings.Fields(strings.Repeat(strings.Repeat("y", 300)+" ", rows))...),
		"coded": {Len: rows, Dictionary: &entry, Codes: make([]uint32, rows)},
	} {
		file := fileOf(column.Type{Kind: column.String}, v)
		file.batches = 2
		type row struct{ V string }
		reader, encoding := file.records(reflect.TypeFor[row](), nil)
		decoder, structs, mark := must(rules(encoding).ColumnDecoder(reflect.TypeFor[row]())), make([]row, rows), make([]byte, 0, 64<<10)
		var total, size int
		allocations := testing.AllocsPerRun(1, func() {
			reader, _ = file.records(reflect.TypeFor[row](), nil)
			for total, size = 0, 0; total < 2*rows; {
				piece, count, err := reader.AppendColumns(mark)
				_, _, start := frame.Header(piece)
				if err != nil || len(piece) > cap(mark) || decoder.Load(piece[start:]) != count || decoder.Decode(unsafe.Pointer(&structs[0])) != nil {
					t.Fatalf("%s: a piece of %d rows has %d bytes: %v", name, count, len(piece), err)
				}
				total, size = total+count, size+len(piece)
			}
		})
		if structs[0].V != string(v.BytesAt(0)) || allocations > rows/5 || name == "coded" && size > 8*rows+11_000 {
			t.Errorf("%s: %d rows took %d bytes and %v allocations", name, total, size, allocations)
		}
	}
}
