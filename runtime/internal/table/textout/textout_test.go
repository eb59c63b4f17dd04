package textout

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"
	"unicode"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table"
)

var text = &column.Type{Kind: column.String}

func texts(values ...string) *column.Vector {
	v := column.NewVector(text)
	for _, value := range values {
		v.AppendBytes([]byte(value))
	}
	return v
}

func ints(values ...int64) *column.Vector { return &column.Vector{Len: len(values), Ints: values} }

// write returns a file of one column.
func write(t *testing.T, format table.Output, settings formats.Settings, field column.Field, values *column.Vector) string {
	t.Helper()
	var file bytes.Buffer
	w, err := format.Create(&file, &column.Type{Kind: column.Struct, Fields: []column.Field{field}}, settings)
	if err == nil {
		err = errors.Join(w.Write(&column.Vector{Len: values.Len, Children: []*column.Vector{values}}), w.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestSpellings(t *testing.T) {
	number, nullable := &column.Type{Kind: column.Int, Bits: 64}, texts("", "x", "")
	nullable.Nulls = []bool{true, false, true}
	floats := &column.Vector{Len: 7, Floats: []float64{3, math.Copysign(0, -1), 1e21, 1e-7, math.NaN(), math.Inf(1), math.Inf(-1)}}
	for _, c := range []struct {
		column.Type
		values    *column.Vector
		json, csv string
	}{
		{column.Type{Kind: column.Int, Unsigned: true}, ints(-1), "18446744073709551615", ""},
		{column.Type{Kind: column.Float, Bits: 64}, floats, `3.0 -0.0 1e+21 1e-07 "NaN" "Infinity" "-Infinity"`, "3.0 -0.0 1e+21 1e-07 NaN Infinity -Infinity"},
		{column.Type{Kind: column.Float, Bits: 32}, &column.Vector{Len: 1, Floats: []float64{float64(float32(0.1))}}, "0.1", ""},
		{column.Type{Kind: column.Decimal, Precision: 9, Scale: 2}, ints(0, -5, 100), "0.00 -0.05 1.00", ""},
		{column.Type{Kind: column.Decimal, Precision: 38, Scale: 18}, texts("", "\xff\x00\x00\x00\x00\x00\x00\x00\x00\x00"), "0.0 -4722.366482869645213696", ""},
		{column.Type{Kind: column.Date}, ints(-719162), `"0001-01-01"`, "0001-01-01"},
		{column.Type{Kind: column.TimeOfDay}, ints(1000, -90_001e9), `"00:00:00.000001" "-25:00:01"`, "00:00:00.000001 -25:00:01"},
		{*text, nullable, `null "x" null`, `"" x ""`},
		{
			column.Type{Kind: column.Union, Fields: []column.Field{{Type: number}, {Type: text}}},
			&column.Vector{Len: 2, Children: []*column.Vector{{Ints: []int64{7, 0}, Nulls: []bool{false, true}}, nullable}}, `7 "x"`, "7 x",
		},
		{
			column.Type{Kind: column.Map, Fields: []column.Field{{Type: number}, {Type: text}}},
			&column.Vector{Len: 2, Offsets: []uint32{0, 2, 2}, Children: []*column.Vector{ints(1, 22), nullable}}, `{"1":null,"22":"x"} {}`, `"{""1"":null,""22"":""x""}" {}`,
		},
	} {
		field := column.Field{Name: "a", Type: &c.Type}
		if got, want := write(t, JSON{}, nil, field, c.values), `{"a":`+strings.ReplaceAll(c.json, " ", "}\n{\"a\":")+"}\n"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if got, want := write(t, CSV{}, nil, field, c.values), strings.ReplaceAll("a "+cmp.Or(c.csv, c.json)+" ", " ", "\n"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestFormulas(t *testing.T) {
	field, values := column.Field{Name: "=a", Type: text}, texts("=1+1", " @x", "-2", "\tx", "a=b", `+"q"`)
	on := formats.Settings{"howdah.csv.escape.formulas": "true"}
	if got, want := write(t, CSV{}, on, field, values), "\"'=a\"\n\"'=1+1\"\n\"' @x\"\n\"'-2\"\n\"'\tx\"\na=b\n\"'+\"\"q\"\"\"\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := write(t, CSV{}, nil, field, values); strings.Contains(got, "'") {
		t.Errorf("unasked, got %s", got)
	}
	if got := write(t, CSV{}, on, column.Field{Name: "n", Type: &column.Type{Kind: column.Int}}, ints(-2)); got != "n\n-2\n" {
		t.Errorf("a number became %q", got)
	}
}

func FuzzTextComesBack(f *testing.F) {
	for _, seed := range []string{"", `"`, `a"b,c`, " a\nb ", "\x1b[0m\x7f\u009b\u2028\\", "caf\xe9\ufffd", strings.Repeat("x", 5*bufferSize)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		field := column.Field{Name: "a", Type: text}
		var row struct{ A string }
		line := write(t, JSON{}, nil, field, texts(value))
		if err := json.Unmarshal([]byte(line), &row); err != nil || row.A != string([]rune(value)) || strings.IndexFunc(line, unicode.IsControl) != len(line)-1 {
			t.Errorf("%q became %s: %v", value, line, err)
		}
		rows, err := csv.NewReader(strings.NewReader(write(t, CSV{}, nil, field, texts(value, value)))).ReadAll()
		if err != nil || len(rows) != 3 || rows[2][0] != strings.ReplaceAll(value, "\r\n", "\n") {
			t.Errorf("%q became %q: %v", value, rows, err)
		}
	})
}
