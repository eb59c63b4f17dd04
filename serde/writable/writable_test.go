package writable_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"os"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

var factory = serde.NewFactory(nil, writable.Serialization{})

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func codecFor(goType reflect.Type, class string) serde.KeyCodec {
	return must(factory.Codec(serde.Type{Go: goType, Encoding: serde.Encoding{Class: class}})).(serde.KeyCodec)
}

func pointerTo(value any) any {
	p := reflect.New(reflect.TypeOf(value))
	p.Elem().Set(reflect.ValueOf(value))
	return p.Interface()
}

func encode(value any) ([]byte, error) {
	return codecFor(reflect.TypeOf(value), "").Append(nil, pointerTo(value))
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error is %v, want one with %q", err, want)
	}
}

func hadoopRows() (rows [][]string) {
	for line := range strings.Lines(string(must(os.ReadFile("testdata/hadoop.tsv")))) {
		rows = append(rows, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
	}
	return rows[1:]
}

func TestMatchesHadoop(t *testing.T) {
	var orderBefore []byte
	for _, row := range hadoopRows() {
		c := codecFor(nil, "org.apache.hadoop.io."+row[0])
		value := c.New()
		if err := c.Decode(must(hex.DecodeString(row[1])), value); err != nil {
			t.Fatal(err)
		}
		got := []string{row[0], row[1], hex.EncodeToString(must(c.Append(nil, value))), "", "", string(must(c.AppendText(nil, value)))}
		if got[2] == row[1] {
			got[2] = ""
		}
		if row[3] != "" {
			got[3] = fmt.Sprint(must(c.Hash(value)))
		}
		order := must(c.AppendOrder(nil, value))
		if row[4] != "" {
			got[4] = fmt.Sprint(bytes.Compare(order, orderBefore))
		}
		orderBefore = order
		if row[5] = must(strconv.Unquote(row[5])); !reflect.DeepEqual(got, row) {
			t.Errorf("got  %q\nwant %q", got, row)
		}
	}
}

type (
	word    string
	count   int
	blob    []byte
	nothing struct{}
)

// point has a Java order and hash. tag has only the required methods.
type point struct {
	X    int32
	Name string
}

func (point) JavaClass() string { return "com.example.Point" }
func (p point) AppendFields(dst []byte) ([]byte, error) {
	return writable.AppendText(binary.BigEndian.AppendUint32(dst, uint32(p.X)), p.Name), nil
}
func (p *point) ReadFields(d *writable.Decoder) { p.X, p.Name = d.Int32(), d.Text() }
func (p point) AppendOrder(dst []byte) []byte   { return writable.AppendOrderedInt(dst, int64(p.X)) }
func (p point) HashCode() int32                 { return 163 * p.X }
func (p point) String() string                  { return fmt.Sprint(p.Name, "@", p.X) }

type tag string

func (tag) JavaClass() string                         { return "com.example.Tag" }
func (g tag) AppendFields(dst []byte) ([]byte, error) { return writable.AppendUTF(dst, string(g)) }
func (g *tag) ReadFields(d *writable.Decoder)         { *g = tag(d.UTF()) }

type words struct{ writable.ArrayWritable[string] }

func (words) JavaClass() string { return "com.example.Words" }

type tree struct{ writable.ArrayWritable[tree] }

var samples = []struct {
	value            any
	class, hex, text string
}{
	{word("é\xff"), writable.TextClass, "03c3a9ff", "é\xff"},
	{count(-2), writable.LongClass, "fffffffffffffffe", "-2"},
	{7, writable.LongClass, "0000000000000007", "7"},
	{blob{1, 0xab}, writable.BytesClass, "0000000201ab", "01 ab"},
	{nothing{}, writable.NullClass, "", "(null)"},
	{writable.VIntWritable(300), writable.VIntClass, "8e012c", "300"},
	{2e23, writable.DoubleClass, "44c52d02c7e14af6", "2.0E23"},
	{float32(1.17549435e-38), writable.FloatClass, "00800000", "1.1754944E-38"},
	{point{-1, "a"}, "com.example.Point", "ffffffff0161", "a@-1"},
	{tag("\x00é🐘"), "com.example.Tag", "000ac080c3a9eda0bdedb098", "\x00é🐘"},
	{words{[]string{"a", ""}}, "com.example.Words", "00000002016100", "ArrayWritable [valueClass=class org.apache.hadoop.io.Text, values=[a, ]]"},
	{writable.ArrayWritable[point]{{1, "a"}}, writable.ArrayClass, "00000001000000010161", "ArrayWritable [valueClass=class com.example.Point, values=[a@1]]"},
	{writable.TwoDArrayWritable[int8]{{1, 2}, {3}}, writable.TwoDArrayClass, "000000020000000200000001010203", "[[1, 2], [3]]"},
	{writable.MapWritable{{Key: "a", Value: writable.SortedMapWritable{{Key: true, Value: struct{}{}}}}}, writable.MapClass, "00000000018c01618b0000000001820189", "{a={true=(null)}}"},
}

func TestGoTypes(t *testing.T) {
	for _, s := range samples {
		c := codecFor(reflect.TypeOf(s.value), "")
		data, text := must(c.Append(nil, pointerTo(s.value))), must(c.AppendText(nil, pointerTo(s.value)))
		if c.Encoding().Class != s.class || hex.EncodeToString(data) != s.hex || string(text) != s.text {
			t.Errorf("%#v is a %s, %x, %q; want %s, %s, %q", s.value, c.Encoding(), data, text, s.class, s.hex, s.text)
		}
		back := c.New()
		for size := range len(data) {
			if c.Decode(data[:size], back) == nil {
				t.Errorf("%#v was read from its first %d bytes", s.value, size)
			}
		}
		wantError(t, c.Decode(append(data, 0), back), "left over")
		if err := c.Decode(data, back); err != nil || !reflect.DeepEqual(back, pointerTo(s.value)) {
			t.Errorf("%#v came back as %#v, %v", s.value, back, err)
		}
	}
}

func TestEveryNaNIsJavas(t *testing.T) {
	for value, want := range map[any]string{-math.NaN(): "7ff8000000000000", math.Float32frombits(0xffc00001): "7fc00000"} {
		if got := hex.EncodeToString(must(encode(value))); got != want {
			t.Errorf("a %T NaN is written as %s, want %s", value, got, want)
		}
	}
}

func TestLosslessReadings(t *testing.T) {
	for _, c := range []struct{ written, read any }{
		{int8(-3), int16(-3)}, {int32(-3), count(-3)}, {writable.VIntWritable(-300), int32(-300)},
		{writable.VLongWritable(1 << 40), int64(1 << 40)}, {int32(5), writable.VLongWritable(5)},
		{float32(0.5), 0.5}, {[]byte("ab"), word("ab")}, {"ab", blob("ab")},
	} {
		reader := codecFor(reflect.TypeOf(c.read), codecFor(reflect.TypeOf(c.written), "").Encoding().Class)
		got := reader.New()
		if err := reader.Decode(must(encode(c.written)), got); err != nil || !reflect.DeepEqual(got, pointerTo(c.read)) {
			t.Errorf("%#v as %T: %v, %v", c.written, c.read, got, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		value       any
		class, want string
	}{
		{int32(0), writable.LongClass, "LongWritable as Go type int32: the types do not fit: use Go type int64"},
		{float32(0), writable.DoubleClass, "use Go type float64"},
		{"", writable.IntClass, "use Go type int32"},
		{nothing{}, writable.TextClass, "use Go type string"},
		{point{}, writable.TextClass, "use Go type string"},
		{"", writable.MapClass, "use Go type writable.MapWritable"},
		{"", writable.ArrayClass, "generic type"},
		{&point{}, "", "not a pointer"},
		{nil, writable.ArrayClass, "do not name the class of its elements"},
		{writable.ArrayWritable[uint16]{}, "", "cannot hold Go type uint16"},
		{point{}, "com.example.Other", "no serialization accepts"},
		{nil, "com.example.Point", "no serialization accepts"},
		{struct{ A int }{}, "", "no serialization accepts"},
		{complex64(0), "", "no serialization accepts"},
		{int64(0), writable.UnsignedLongClass, "use Go type uint64"},
		{level(0), "", "no serialization accepts"},
	} {
		_, err := factory.Codec(serde.Type{Go: reflect.TypeOf(c.value), Encoding: serde.Encoding{Class: c.class}})
		wantError(t, err, c.want)
	}
}

func TestOwnWritablesAsKeys(t *testing.T) {
	points, tags := codecFor(reflect.TypeFor[point](), ""), codecFor(reflect.TypeFor[tag](), "")
	less := func(c serde.KeyCodec, a, b any) bool {
		return bytes.Compare(must(c.AppendOrder(nil, pointerTo(a))), must(c.AppendOrder(nil, pointerTo(b)))) < 0
	}
	if !less(points, point{X: -1}, point{X: 1}) || must(points.Hash(&point{X: 2})) != 326 {
		t.Error("point's own order and hash were not used")
	}
	if !less(tags, tag("z"), tag("aa")) || must(tags.Hash(pointerTo(tag("a")))) != writable.HashBytes("\x00\x01a") {
		t.Error("tag does not sort and hash by its bytes")
	}
}

func TestDecodedValuesShareNothingMutable(t *testing.T) {
	src := must(encode([]byte("ab")))
	var b []byte
	err := codecFor(nil, writable.BytesClass).Decode(src, &b)
	if clear(src); err != nil || string(b) != "ab" {
		t.Errorf("bytes are %q, %v", b, err)
	}
	c := codecFor(nil, writable.MapClass)
	var m, kept writable.MapWritable
	for i := range 2 {
		kept = m
		if err := c.Decode(must(encode(writable.MapWritable{{Key: 1, Value: i}})), &m); err != nil {
			t.Fatal(err)
		}
	}
	if value, _ := kept.Get(1); value != int64(0) {
		t.Errorf("the kept map became %v", kept)
	}
}

func TestLimitsAndBadMaps(t *testing.T) {
	decode := func(value any, data string) error {
		c := codecFor(reflect.TypeOf(value), "")
		return c.Decode(must(hex.DecodeString(data)), c.New())
	}
	wantError(t, decode(writable.MapWritable{}, strings.Repeat("00000000018987", 10000)), "nest more than 100")
	wantError(t, decode(tree{}, strings.Repeat("00000001", 10000)), "nest more than 100")
	wantError(t, decode(writable.MapWritable{}, "007fffffff8989"), "a count of 2147483647")
	wantError(t, decode(words{}, "ffffffff"), "a count of -1")
	wantError(t, decode(writable.MapWritable{}, "00000000018905"), "class id 5")
	wantError(t, decode(writable.MapWritable{}, hex.EncodeToString(must(encode(writable.MapWritable{{Key: "a", Value: point{}}})))), "com.example.Point")

	circle := writable.MapWritable{{Key: "self"}}
	circle[0].Value = circle
	for want, value := range map[string]any{
		"nest more than 100":        circle,
		"cannot hold Go type <nil>": writable.MapWritable{{Key: "a"}},
		"key cannot have Go type":   writable.MapWritable{{Key: uint(1), Value: 1}},
		"keys of both":              writable.SortedMapWritable{{Key: 1, Value: 1}, {Key: "a", Value: 1}},
		"writeUTF's limit":          tag(strings.Repeat("é", 40000)),
	} {
		_, err := encode(value)
		wantError(t, err, want)
	}
}

func exercise(c serde.KeyCodec, value any, buffer []byte) {
	data := must(c.Append(buffer, value))
	must(c.AppendOrder(data, value))
	must(c.Hash(value))
	if err := c.Decode(data, value); err != nil {
		panic(err)
	}
}

func TestNoAllocationPerRecord(t *testing.T) {
	for _, v := range []any{"text", word("text"), 1 << 40, count(999), 1e300, true, nothing{}, writable.MD5Hash{}, point{999, "name"}} {
		c, value, buffer := codecFor(reflect.TypeOf(v), ""), pointerTo(v), make([]byte, 0, 100)
		_, isOwn := v.(point)
		allocations := testing.AllocsPerRun(10, func() {
			if exercise(c, value, buffer); !isOwn {
				must(c.AppendText(buffer[50:50], value))
			}
		})
		if allocations > 0 {
			t.Errorf("%T: %v allocations", v, allocations)
		}
	}
}

func BenchmarkCodec(b *testing.B) {
	for _, v := range []any{"a short key", word("a short key"), int64(1), point{1, "name"}} {
		b.Run(fmt.Sprintf("type=%T", v), func(b *testing.B) {
			c, value, buffer := codecFor(reflect.TypeOf(v), ""), pointerTo(v), make([]byte, 0, 100)
			for b.Loop() {
				exercise(c, value, buffer)
			}
		})
	}
}

// FuzzDecode checks that whatever can be read and written comes back the same.
func FuzzDecode(f *testing.F) {
	codecs := []serde.KeyCodec{codecFor(reflect.TypeFor[tree](), ""), codecFor(nil, writable.SortedMapClass)}
	for _, s := range samples {
		codecs = append(codecs, codecFor(reflect.TypeOf(s.value), ""))
		f.Add(must(hex.DecodeString(s.hex)))
	}
	for _, row := range hadoopRows() {
		if strings.Contains(row[0], "Map") {
			f.Add(must(hex.DecodeString(row[1])))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, c := range codecs {
			value := c.New()
			if c.Decode(data, value) != nil {
				continue
			}
			written, err := c.Append(nil, value)
			if err != nil {
				continue // Such as a sorted map whose keys differ in class.
			}
			must(c.AppendText(nil, value))
			if err := c.Decode(written, value); err != nil {
				t.Fatalf("%T: cannot read back %x: %v", value, written, err)
			}
			if again := must(c.Append(nil, value)); len(again) != len(written) {
				t.Fatalf("%T: %x became %x", value, written, again)
			}
		}
	})
}
