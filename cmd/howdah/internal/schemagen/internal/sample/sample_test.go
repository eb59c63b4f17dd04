package sample

import (
	"bytes"
	"math/big"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	hamba "github.com/hamba/avro/v2"
	"github.com/hamba/avro/v2/ocf"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/avro"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func codecFor[T any](writer string) serde.Codec {
	t := serde.Type{Go: reflect.TypeFor[T]()}
	if writer != "" {
		t.Encoding = serde.Encoding{Class: serde.AvroClass, Schema: writer}
	}
	return must(avro.Serialization{}.Codec(t))
}

// datumsOf returns the schema and the datums, as Java wrote them, of an uncompressed sample.
func datumsOf(name string) (text string, datums [][]byte) {
	file := must(os.ReadFile("../../../../../../testdata/samples/avro/" + name))
	var header ocf.Header
	must(0, hamba.Unmarshal(ocf.HeaderSchema, file, &header))
	text = string(header.Meta["avro.schema"])
	skipper := new(datum.Skippers).For(must(schema.Parse(text)))
	blocks := bytes.Split(file, header.Sync[:])
	for _, block := range blocks[1 : len(blocks)-1] {
		var r datum.Reader
		r.Reset(block)
		for count, _ := r.Long(), r.Long(); count > 0; count-- {
			datums = append(datums, skipper.Take(&r))
		}
	}
	return text, datums
}

func roundTrip[T any](t *testing.T, name string, records int) {
	writer, datums := datumsOf(name)
	in, out := codecFor[T](writer), codecFor[T]("")
	if len(datums) != records || in.Encoding() != out.Encoding() {
		t.Fatalf("%d records of %s, written as %s", len(datums), in.Encoding().Schema, out.Encoding().Schema)
	}
	var value T
	for _, src := range datums {
		must(0, in.Decode(src, &value))
		if again := must(out.Append(nil, &value)); !bytes.Equal(again, src) {
			t.Fatalf("%+v is %x in Java and %x here", value, src, again)
		}
	}
}

func TestJavasDatumsComeBackByteForByte(t *testing.T) {
	roundTrip[Order](t, "order-null.avro", 1200)
	roundTrip[Tree](t, "tree.avro", 200)
}

func TestEveryKind(t *testing.T) {
	inner := Everything{Day: time.Unix(0, 0).UTC(), Price: big.NewRat(1, 2), Size: SizeSmall2, Tree: map[string]*Tree{}, X数据: []byte{}}
	value := Everything{
		UserID: -1, UserID2: 1 << 60, AvroSchema2: 1.5, X数据: []byte{0xff}, Day: time.Date(1969, 12, 30, 0, 0, 0, 0, time.UTC),
		Clock: time.Hour, At: new(time.Unix(-1, 1).UTC()), Price: big.NewRat(-12345, 10000), Size: SizeXLarge,
		Tree: map[string]*Tree{"b": nil, "a": {Label: "leaf"}},
	}
	codec := codecFor[Everything]("")
	var got Everything
	for want, choice := range map[string]EverythingChoice{
		`"choice":null`:                               {},
		`"choice":{"long":2}`:                         {Long: new(int64(2))},
		`"choice":{"kinds.Price":`:                    {Price: big.NewRat(3, 1)},
		`"choice":{"kinds.Everything":{`:              {Everything: &inner},
		`"choice":{"array":[{"int":1},{"string":""}]`: {Array: &[]EverythingChoiceArray{{Int: new(int32(1))}, {String: new("")}}},
	} {
		value.Choice = choice
		must(0, codec.Decode(must(codec.Append(nil, &value)), &got))
		if text := string(must(codec.AppendText(nil, &got))); !reflect.DeepEqual(got, value) || !strings.Contains(text, want) {
			t.Errorf("%+v came back as %s", value, text)
		}
	}
	value.Choice = EverythingChoice{Long: new(int64(1)), Double: new(1.0)}
	if _, err := codec.Append(nil, &value); err == nil || !strings.Contains(err.Error(), "more than one") {
		t.Errorf("two branches at once gave %v", err)
	}
}

func TestGeneratedTypesInsidePlainOnes(t *testing.T) {
	type tagged struct {
		Money
		Other  *Money
		Status Status
	}
	codec := codecFor[tagged]("")
	value := tagged{Money: Money{"EUR", big.NewRat(1, 100)}, Status: StatusPaid}
	const want = `{"Money":{"currency":"EUR","amount":"\u0001"},"Other":null,"Status":"PAID"}`
	if got := must(codec.AppendText(nil, &value)); string(got) != want {
		t.Errorf("got %s", got)
	}
	must(hamba.ParseWithCache(codec.Encoding().Schema, "", &hamba.SchemaCache{}))
}

func benchmarkDecode[T any](b *testing.B) {
	writer, datums := datumsOf("order-null.avro")
	codec, value := codecFor[T](writer), new(T)
	b.SetBytes(int64(len(bytes.Join(datums, nil)) / len(datums)))
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if err := codec.Decode(datums[i%len(datums)], value); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	b.Run("type=generated", benchmarkDecode[Order])
	b.Run("type=generic", benchmarkDecode[avro.Record])
	b.Run("type=projection", benchmarkDecode[struct {
		Quantity int32
		Status   string
		Billing  struct{ Country string }
	}])
}
