package avro

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/serde"
)

const everyShape = `{"type":"record","name":"R","fields":[
	{"name":"ratio","type":"float"},{"name":"small","type":"int"},{"name":"large","type":"long"},{"name":"text","type":"string"},
	{"name":"size","type":{"type":"enum","name":"Size","symbols":["S","M","L"]}},
	{"name":"place","type":{"type":"record","name":"P","fields":[
		{"name":"code","type":{"type":"fixed","name":"F","size":2}},{"name":"street","type":["string","null"]},{"name":"height","type":"double"}]}},
	{"name":"other","type":["null","P"]},{"name":"flag","type":"boolean"},{"name":"either","type":["null","int","string"]},
	{"name":"day","type":{"type":"int","logicalType":"date"}},{"name":"counts","type":{"type":"array","items":"int"}},
	{"name":"tags","type":{"type":"array","items":"string"}},{"name":"weights","type":{"type":"map","values":"float"}},
	{"name":"nothing","type":{"type":"array","items":"null"}},{"name":"last","type":["null","long"]}]}`

// everyShapeDatums have no null where a Go type below lacks room for one, except for the last.
func everyShapeDatums() [][]byte {
	long := func(n int64) string { return string(datum.AppendLong(nil, n)) }
	text := func(size int) string { return long(int64(size)) + strings.Repeat("x", size) }
	place := "DE\x00" + text(3) + "12345678"
	return [][]byte{
		[]byte("1234\x02\x04\x00\x00" + place + "\x02" + place + "\x01\x00\x06\x00\x00\x00\x00\x02\x02"),
		[]byte("1234" + long(math.MaxInt32) + long(1<<20) + text(63) + "\x04" + place + "\x02" + place + "\x00\x02\x08" + long(-20_000) +
			"\x04\x02" + long(1<<27) + "\x00" + "\x04" + text(1) + text(2) + "\x00" + "\x02\x02k1234\x00" + "\x00\x02" + long(1<<55)),
		[]byte("1234" + long(math.MinInt32) + long(1<<56) + text(64) + "\x00" + place + "\x02" + place + "\x01\x04\x00\x00\x00" +
			"\x02" + text(64) + "\x02\x00\x00" + "\x00\x00\x02" + long(math.MinInt64)),
		[]byte("1234\x00" + long(math.MaxInt64) + "\x00\x02" + "DE\x0212345678" + "\x00\x00\x00\x00\x01\x02\x02\x00\x00\x00\x04\x00\x00"),
	}
}

type fewSizes string

func (fewSizes) AvroSchema() string { return `{"type":"enum","name":"Size","symbols":["L","S"]}` }

func TestProgramsAgreeWithPlans(t *testing.T) {
	type place struct {
		Code   [2]byte
		Street string
		Height float64
	}
	checkPrograms[struct {
		Ratio        float32
		Small        int32
		Large        int64
		Text         string
		Size         fewSizes
		Place, Other place
		Flag         bool
		Last         int
	}](t)
	checkPrograms[struct {
		Small   float64
		Large   uint64
		Text    []byte
		Place   struct{ Street *string }
		Other   *place
		Either  any
		Day     time.Time
		Counts  []int64
		Weights map[string]float32
		Nothing []*int
	}](t)
	checkPrograms[struct {
		Size   string
		Absent int64 `avro:",default=7"`
		Kept   int   `avro:"-"`
	}](t)
	checkPrograms[*struct{ Small int32 }](t)
}

func checkPrograms[T any](t *testing.T) {
	t.Helper()
	made, err := Serialization{}.Codec(serde.Type{Go: reflect.TypeFor[T](), Encoding: serde.Encoding{Class: serde.AvroClass, Schema: everyShape}})
	if err != nil {
		t.Fatal(err)
	}
	c := made.(*typedCodec)
	byPlan := func(src []byte) (value T, err error) {
		r := datum.Reader{Framed: true}
		r.Reset(src)
		c.decode(&r, unsafe.Pointer(&value))
		return value, r.Finish()
	}
	same := func(a, b T) bool {
		return reflect.DeepEqual(a, b) || fmt.Sprint(a) == fmt.Sprint(b) || strings.Contains(fmt.Sprint(b), "NaN")
	}
	var framed, unframed T // What they hold from earlier datums must not show.
	check := func(src []byte) (hurried bool) {
		want, wantErr := byPlan(src)
		if err := c.Decode(src, &framed); fmt.Sprint(err) != fmt.Sprint(wantErr) || err == nil && !same(framed, want) {
			t.Fatalf("%q: got %v, %v; want %v, %v", src, framed, err, want, wantErr)
		}
		count, rest := c.DecodeMany(src, unsafe.Pointer(&unframed), 1)
		if count == 0 {
			return false
		}
		var r datum.Reader
		r.Reset(src)
		want, wantErr = byPlan(c.writer.skipper.Take(&r))
		if r.Err() != nil || wantErr != nil || r.Offset() != len(src)-len(rest) || !same(unframed, want) {
			t.Fatalf("%q: got %v and %d bytes more; want %v after %d bytes, %v, %v", src, unframed, len(rest), want, r.Offset(), r.Err(), wantErr)
		}
		return true
	}
	datums := everyShapeDatums()
	for i, src := range datums {
		if hurried := check(src); !hurried && i < len(datums)-1 {
			t.Errorf("%T gave up at datum %d", framed, i)
		}
		for at := range src {
			check(src[:at:at])
			for _, b := range []byte{0, 1, 2, 3, 4, 6, 0x10, 0x7e, 0x7f, 0x80, 0x82, 0xff} {
				check(slices.Concat(src[:at], []byte{b}, src[at+1:]))
				check(slices.Concat(src[:at], []byte{b}, src[at:], datums[0]))
			}
		}
	}
}

func TestDecodingManyAllocatesNothing(t *testing.T) {
	type row struct {
		Text  string
		Place struct{ Code [2]byte }
	}
	c, err := Serialization{}.Codec(serde.Type{Go: reflect.TypeFor[row](), Encoding: serde.Encoding{Class: serde.AvroClass, Schema: everyShape}})
	if err != nil {
		t.Fatal(err)
	}
	src, rows := slices.Concat(everyShapeDatums()[:3]...), make([]row, 3)
	allocations := testing.AllocsPerRun(10, func() {
		if count, rest := c.(datum.Decoder).DecodeMany(src, unsafe.Pointer(&rows[0]), len(rows)); count != 3 || len(rest) > 0 {
			t.Fatalf("got %d rows, and %d bytes more", count, len(rest))
		}
	})
	if allocations > 0 || len(rows[2].Text) != 64 {
		t.Errorf("got %v after %v allocations", rows, allocations)
	}
}
