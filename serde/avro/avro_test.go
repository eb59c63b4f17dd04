package avro_test

import (
	"bytes"
	"math"
	"math/big"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	hamba "github.com/hamba/avro/v2"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/avro"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %s", err, want)
	}
}

// quoted lets tests write JSON with single quotes.
func quoted(text string) string { return strings.ReplaceAll(text, "'", `"`) }

func record(fields string) string { return `{'type':'record','name':'R','fields':[` + fields + `]}` }

// newCodec makes a codec for T alone if writer is empty.
func newCodec[T any](writer string) (serde.KeyCodec, error) {
	t := serde.Type{Go: reflect.TypeFor[T]()}
	if writer != "" {
		t.Encoding = serde.Encoding{Class: serde.AvroClass, Schema: quoted(writer)}
	}
	codec, err := avro.Serialization{}.Codec(t)
	if err != nil {
		return nil, err
	}
	return codec.(serde.KeyCodec), nil
}

func decode[T any](writer, src string) (value T, err error) {
	codec, err := newCodec[T](writer)
	if err == nil {
		err = codec.Decode([]byte(src), &value)
	}
	return value, err
}

func encode[T any](value T) (string, error) {
	codec, err := newCodec[T]("")
	if err != nil {
		return "", err
	}
	encoded, err := codec.Append(nil, &value)
	return string(encoded), err
}

func failure[T any](_ T, err error) error { return err }

func long(n int64) string { return string(datum.AppendLong(nil, n)) }

func text(s string) string { return string(datum.AppendBytes(nil, s)) }

func reads[T any](t *testing.T, writer, src string, want T) {
	t.Helper()
	if got, err := decode[T](writer, src); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, %v; want %+v", writer, got, err, want)
	}
}

type inner struct {
	Code [2]byte
	Next *inner
}

type plain struct {
	Name   string `avro:"name,alias=title,order=descending"`
	Count  int
	Small  int16
	Ratio  float32
	Flag   bool
	Raw    []byte
	At     time.Time
	Maybe  *float64
	Tags   []string
	Scores map[string]int64
	Inner  inner
	Via    string `avro:"via,default=web, mostly"`
}

func samplePlain() plain {
	return plain{
		"né", -1 << 40, -7, 0.5, true, []byte{0, 1}, time.UnixMicro(-1).UTC(), new(2.5), []string{"a", ""},
		map[string]int64{"z": 1, "a": 2, "m": 3}, inner{[2]byte{1, 2}, &inner{}}, "shop",
	}
}

func TestPlainStructAgreesWithHamba(t *testing.T) {
	value, codec := samplePlain(), must(newCodec[plain](""))
	schema, encoded := codec.Encoding().Schema, must(encode(value))
	for _, want := range []string{`"aliases":["title"]`, `"order":"descending"`, `"default":"web, mostly"`, `"timestamp-micros"`} {
		if !strings.Contains(schema, want) {
			t.Errorf("%s lacks %s", schema, want)
		}
	}
	second := must(hamba.ParseWithCache(schema, "", &hamba.SchemaCache{}))
	var theirs plain
	if must(0, hamba.Unmarshal(second, []byte(encoded), &theirs)); !reflect.DeepEqual(theirs.Inner, value.Inner) || theirs.Count != value.Count {
		t.Errorf("hamba reads %+v", theirs)
	}
	var generic any
	must(0, hamba.Unmarshal(second, []byte(encoded), &generic))
	// hamba writes blocks with their sizes, which Java does not.
	reads(t, schema, string(must(hamba.Marshal(second, generic))), value)
	if !strings.Contains(encoded, text("a")+long(2)+text("m")+long(3)+text("z")) {
		t.Errorf("the map's keys are not in order: %q", encoded)
	}
	for size := range len(encoded) {
		wantError(t, failure(decode[plain](schema, encoded[:size])), "Avro datum")
	}
	wantError(t, failure(decode[plain](schema, encoded+"x")), "1 bytes follow")
}

func TestDecodeLeavesEarlierValuesAlone(t *testing.T) {
	codec, src := must(newCodec[plain]("")), []byte(must(encode(samplePlain())))
	var value plain
	must(0, codec.Decode(src, &value))
	kept, other := value, plain{Raw: []byte{9}, Maybe: new(1.0), Tags: []string{"b"}, Scores: map[string]int64{"q": 1}, At: time.Unix(0, 0).UTC()}
	must(0, codec.Decode([]byte(must(encode(other))), &value))
	if !reflect.DeepEqual(kept, samplePlain()) || !reflect.DeepEqual(value, other) {
		t.Errorf("kept %+v, then got %+v", kept, value)
	}
	if kept.Raw[0]++; string(src) != must(encode(samplePlain())) {
		t.Error("a byte slice points into the source")
	}
}

func TestNumbersAndStringsDoNotAllocate(t *testing.T) {
	type key struct {
		region string
		day    time.Time
		n      int32
	}
	codec, value, buffer := must(newCodec[key]("")), &key{"north", time.Unix(5, 0), 3}, make([]byte, 0, 200)
	if allocations := testing.AllocsPerRun(10, func() {
		must(0, codec.Decode(must(codec.Append(buffer, value)), value))
		must(codec.AppendOrder(buffer[100:100], value))
		must(codec.AppendText(buffer[100:100], value))
		must(codec.Hash(value))
	}); allocations > 0 || value.region != "north" {
		t.Errorf("%v allocations for %v", allocations, value)
	}
}

func TestPlainFieldsMatchAsUsersExpect(t *testing.T) {
	type common struct{ OrderID int64 }
	type order struct {
		common
		Buyer   string `avro:"buyer,alias=customer"`
		Channel string `avro:"channel,default=web"`
		Limit   *int64 `avro:",default=9007199254740993"`
		Note    *string
		Cache   int `avro:"-"`
	}
	writer := record(`{'name':'skipped','type':{'type':'array','items':'string'}},{'name':'customer','type':'string'},
		{'name':'order_id','type':'int'},{'name':'last','type':'double'}`)
	src := long(1) + text("x") + long(0) + text("Ann") + long(7) + "12345678"
	got := order{Cache: 1, Note: new("old")}
	must(0, must(newCodec[order](writer)).Decode([]byte(src), &got))
	if want := (order{common{7}, "Ann", "web", new(int64(9007199254740993)), nil, 0}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	type nested struct {
		Part common `avro:"part,default={\"OrderID\":5}"`
	}
	reads(t, record(""), "", nested{common{5}})
	reads(t, record(`{'name':'part','type':{'type':'record','name':'P','fields':[{'name':'order_id','type':'int'}]}}`), long(6), nested{common{6}})
	wantError(t, failure(newCodec[struct{ Total int }](writer)), `field "Total" has no default, and the data's record R lacks it (it has "skipped", `)
	wantError(t, failure(newCodec[struct{ Customer int }](writer)), `field "customer": an Avro string cannot be read as Go type int`)
	wantError(t, failure(newCodec[struct{ AB int }](record(`{'name':'a_b','type':'int'},{'name':'ab','type':'int'}`))), `could be "a_b" or "ab"`)
}

func TestUnwantedLastFieldsAreSkippedAtEveryDepth(t *testing.T) {
	type part struct{ A int64 }
	const inner = `{'type':'record','name':'P','fields':[{'name':'a','type':'long'},{'name':'b','type':'string'}]}`
	one, two := long(1)+text("x"), long(2)+text("y")
	reads(t, inner, one, part{1})
	reads(t, `{'type':'array','items':`+inner+`}`, long(2)+one+two+long(0), []part{{1}, {2}})
	reads(t, `{'type':'array','items':`+inner+`}`, long(2)+one+two+long(0), [2]part{{1}, {2}})
	reads(t, `{'type':'map','values':`+inner+`}`, long(2)+text("k")+one+text("l")+two+long(0), map[string]part{"k": {1}, "l": {2}})
	reads(t, record(`{'name':'p','type':`+inner+`},{'name':'q','type':'P'}`), one+two, struct{ P, Q part }{part{1}, part{2}})
}

func TestPromotionsAndUnions(t *testing.T) {
	const enum = `{'type':'enum','name':'E','symbols':['A','B']}`
	reads(t, `'int'`, long(-3), int64(-3))
	reads(t, `'long'`, long(3), float32(3))
	reads(t, `'float'`, string(datum.AppendFloat(nil, 0.5)), 0.5)
	reads(t, `'string'`, text("a"), []byte("a"))
	reads(t, `'bytes'`, text("a"), "a")
	reads(t, enum, long(1), "B")
	reads(t, `['int','long']`, long(0)+long(4), int64(4))
	reads(t, `['null','string']`, long(1)+text("a"), "a")
	reads(t, `['null','string']`, long(0), (*string)(nil))
	reads(t, `['null',{'type':'array','items':'int'}]`, long(0), []int(nil))
	reads(t, `'string'`, text("a"), new("a"))
	reads(t, `['string','long']`, long(1)+long(4), 4)
	reads(t, `['string','long']`, long(1)+long(4), any(int64(4)))
	reads(t, `{'type':'array','items':'int'}`, long(1)+long(5)+long(-1)+long(1)+long(6)+long(0), [2]int{5, 6})
	wantError(t, failure(decode[int](`['string','long']`, long(0)+text("a"))), "string cannot be read")
	wantError(t, failure(decode[string](`['null','string']`, long(0))), "use a pointer")
	wantError(t, failure(newCodec[*int](`['null','string']`)), "string cannot be read")
	wantError(t, failure(newCodec[int32](`'long'`)), "long cannot be read")
	wantError(t, failure(newCodec[float32](`'double'`)), "double cannot be read")
	wantError(t, failure(decode[uint8](`'int'`, long(256))), "256 does not fit")
	wantError(t, failure(decode[uint64](`'long'`, long(-1))), "-1 does not fit")
	wantError(t, failure(decode[string](enum, long(2))), "its schema lacks")
}

type versionTwo struct {
	Buyer  string   `avro:"buyer"`
	Colour string   `avro:"colour"`
	Size   string   `avro:"size"`
	Sizes  []string `avro:"sizes"`
}

func (versionTwo) AvroSchema() string {
	return quoted(record(`{'name':'buyer','aliases':['customer'],'type':'string'},
		{'name':'colour','type':{'type':'enum','name':'C','symbols':['RED','OTHER'],'default':'OTHER'}},
		{'name':'size','type':{'type':'enum','name':'S','symbols':['S','L']}},
		{'name':'sizes','type':{'type':'array','items':'S'},'default':['L']}`))
}

func TestDeclaredSchemaResolves(t *testing.T) {
	writer := record(`{'name':'size','type':{'type':'enum','name':'S','symbols':['L','M']}},
		{'name':'colour','type':{'type':'enum','name':'C','symbols':['BLUE']}},{'name':'customer','type':'string'}`)
	reads(t, writer, long(0)+long(0)+text("Ann"), versionTwo{"Ann", "OTHER", "L", []string{"L"}})
	wantError(t, failure(decode[versionTwo](writer, long(1)+long(0)+text(""))), `field "size": enum S has no symbol "M"`)
	wantError(t, failure(encode(versionTwo{})), `field "colour": enum C has no symbol ""`)
}

func TestTwoFilesUseOneNameDifferently(t *testing.T) {
	type value struct{ A, B int }
	reads(t, record(`{'name':'a','type':'int'},{'name':'b','type':'int'}`), long(1)+long(2), value{1, 2})
	reads(t, record(`{'name':'b','type':'int'},{'name':'a','type':'long'}`), long(1)+long(2), value{2, 1})
}

func TestTimesInAnyZone(t *testing.T) {
	type times struct {
		Instant *time.Time    `avro:",logical=timestamp-millis"`
		Wall    time.Time     `avro:",logical=local-timestamp-nanos"`
		Day     time.Time     `avro:",logical=date"`
		Clock   time.Duration `avro:",logical=time-millis"`
	}
	at := time.Date(1969, 12, 31, 23, 30, 0, 1_500_000, time.FixedZone("west", -5*3600))
	encoded := must(encode(times{&at, at, at, time.Minute}))
	if encoded != long(1)+long(16_200_001)+long(-1800e9+1_500_000)+long(-1)+long(60_000) {
		t.Errorf("got %q", encoded)
	}
	reads(t, "", encoded, times{
		new(at.Truncate(time.Millisecond).UTC()), time.Date(1969, 12, 31, 23, 30, 0, 1_500_000, time.UTC),
		time.Date(1969, 12, 31, 0, 0, 0, 0, time.UTC), time.Minute,
	})
	reads(t, "", must(encode(time.Time{})), time.Time{})
	wantError(t, failure(encode(times{})), `field "Wall": 0001-01-01 00:00:00 +0000 UTC does not fit`)
	wantError(t, failure(newCodec[time.Time](`'long'`)), "cannot be read")
}

func TestDecimals(t *testing.T) {
	type prices struct {
		Cents *big.Rat `avro:",precision=20,scale=2"`
		Fine  big.Rat  `avro:",precision=5,scale=4"`
	}
	rat := func(text string) *big.Rat { r, _ := new(big.Rat).SetString(text); return r }
	for number, unscaled := range map[string]string{
		"0": "\x00", "-1": "\x9c", "0.5": "\x32", "1.27": "\x7f", "1.28": "\x00\x80", "-1.28": "\x80", "-1.29": "\xff\x7f",
		"92233720368547758.08": "\x00\x80\x00\x00\x00\x00\x00\x00\x00", "-92233720368547758.09": "\xff\x7f\xff\xff\xff\xff\xff\xff\xff",
	} {
		encoded := must(encode(prices{rat(number), *rat("0.0001")}))
		if got := must(decode[prices]("", encoded)); encoded != long(1)+text(unscaled)+text("\x01") ||
			got.Cents.String() != rat(number).String() || got.Fine.Cmp(rat("0.0001")) != 0 {
			t.Errorf("%s is %q, and comes back as %v", number, encoded, got)
		}
	}
	reads(t, `{'type':'fixed','name':'D','size':2,'logicalType':'decimal','precision':4,'scale':1}`, "\xff\xfb", rat("-0.5"))
	wantError(t, failure(encode(prices{Fine: *rat("10")})), "more digits than its precision of 5")
	wantError(t, failure(encode(prices{Cents: rat("1/3")})), "needs more than its scale of 2")
	wantError(t, failure(newCodec[string](`{'type':'bytes','logicalType':'decimal','precision':4}`)), "use *big.Rat")
}

func TestWhatCannotBeWritten(t *testing.T) {
	type loop []loop
	cycle := &inner{}
	cycle.Next = cycle
	for want, err := range map[string]error{
		`field "F": the Go type func() has no`: failure(encode(struct{ F func() }{})),
		"maps are strings":                     failure(encode(map[int]int{})),
		"private to its package":               failure(encode(netip.Addr{})),
		"needs a tag":                          failure(encode(struct{ D *big.Rat }{})),
		"only as a whole key or value":         failure(encode([]avro.Record{})),
		"contains itself":                      failure(encode(loop{})),
		"does not fit an Avro long":            failure(encode([]uint64{math.MaxUint64})),
		"nests deeper":                         failure(encode(cycle)),
		`unknown option "omitempty"`: failure(encode(struct {
			A int `avro:"a,omitempty"`
		}{})),
	} {
		wantError(t, err, want)
	}
}

func TestAccept(t *testing.T) {
	for value, want := range map[any]bool{
		new(plain): true, new(time.Time): true, new([]string): true, new(avro.Record): true, new(map[string]int): true,
		new(string): false, new([]byte): false, new(int64): false, new(struct{}): false,
	} {
		goType := reflect.TypeOf(value).Elem()
		accepts := func(class string) bool {
			return avro.Serialization{}.Accept(serde.Type{Go: goType, Encoding: serde.Encoding{Class: class}})
		}
		if accepts("") != want || !accepts(serde.AvroClass) || accepts("org.apache.hadoop.io.Text") {
			t.Errorf("wrong for %s", goType)
		}
	}
}

func TestText(t *testing.T) {
	for _, c := range []struct{ schema, src, json, java string }{
		{`'string'`, text("a\"\t\x01\x7f€🐘"), `"a\"\t\u0001` + "\x7f" + `€\uD83D\uDC18"`, "a\"\t\x01\x7f€🐘"},
		{record(`{'name':'s','type':'string'}`), text("€🐘\xe2\x82.\xed\xa0\x80\xff"), `{"s":"€\uD83D\uDC18�.��"}`, `{"s": "\u20AC🐘�.��"}`},
		{record(`{'name':'f','type':['null',{'type':'fixed','name':'a.F','size':2}]}`), long(1) + "\xff\n", `{"f":{"a.F":"ÿ\n"}}`, `{"f": [-1, 10]}`},
		{`{'type':'map','values':'float'}`, long(1) + text("k") + "\x00\x00\x80\xff\x00", `{"k":"-Infinity"}`, `{k=-Infinity}`},
		{`{'type':'array','items':'null'}`, long(2) + long(0), `[null,null]`, `[null, null]`},
	} {
		codec, value := must(newCodec[avro.Record](c.schema)), must(decode[avro.Record](c.schema, c.src))
		if got := string(must(codec.AppendText(nil, &value))); got != c.json || value.String() != c.java {
			t.Errorf("%s: got %s and %s", c.schema, got, value)
		}
	}
}

func TestRecord(t *testing.T) {
	schema := must(avro.ParseSchema(quoted(record(`{'name':'id','type':'int'},{'name':'via','type':'string','default':'web'},
		{'name':'n','type':['int','long','null']},{'name':'at','type':{'type':'long','logicalType':'timestamp-millis'}},
		{'name':'next','type':['R','null']},{'name':'m','type':{'type':'map','values':{'type':'array','items':'double'}}}`))))
	r := must(avro.NewRecord(schema))
	original := r
	values := map[string]any{
		"id": int32(300), "n": int64(1), "at": time.UnixMilli(5).UTC(), "next": original, "m": map[string]any{"k": []any{1.5}},
	}
	for name, value := range values {
		must(0, r.Set(name, value))
	}
	wantError(t, r.Set("id", 1<<40), `field "id": 1099511627776 does not fit`)
	wantError(t, r.Set("via", nil), "nil")
	wantError(t, r.Set("via", 1), "cannot be written")
	wantError(t, r.Set("next", must(avro.NewRecord(must(avro.ParseSchema(quoted(record(""))))))), "differs")
	wantError(t, failure(r.Get("ID")), `record R has no field "ID" (it has "id", `)
	wantError(t, failure(avro.Record{}.Get("id")), "no schema")
	for name, want := range values {
		if got := must(r.Get(name)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
	if got := original.String(); got != `{"id": 0, "via": "web", "n": null, "at": 0, "next": null, "m": {}}` || must(avro.Field[int](r, "id")) != 300 {
		t.Errorf("the original is %s", got)
	}
	out := must(newCodec[avro.Record]("")).(serde.VaryingCodec)
	if got := must(decode[avro.Record](out.EncodingOf(&r).Schema, string(must(out.Append(nil, &r))))); got != r.Clone() || out.Encoding().Class != "" {
		t.Errorf("it came back as %v", got)
	}
}

// FuzzDatum checks that whatever the skipper passes can be printed, decoded and written again.
func FuzzDatum(f *testing.F) {
	f.Add(must(newCodec[plain]("")).Encoding().Schema, []byte(must(encode(samplePlain()))))
	f.Add(versionTwo{}.AvroSchema(), []byte(text("a")+long(1)+long(1)+long(0)))
	f.Add(`{"type":"array","items":["null",{"type":"bytes","logicalType":"decimal","precision":4}]}`, []byte("\x02\x02\x02\x01\x00"))
	f.Fuzz(func(t *testing.T, schema string, src []byte) {
		_, _ = decode[plain](schema, string(src))
		_, _ = decode[versionTwo](schema, string(src))
		_, dynamicErr := decode[any](schema, string(src))
		value, err := decode[avro.Record](schema, string(src))
		if err != nil {
			return
		}
		codec := must(newCodec[avro.Record](schema))
		_, textErr := codec.AppendText(nil, &value)
		for _, err := range []error{dynamicErr, textErr} {
			if err != nil && !strings.Contains(err.Error(), "limit") {
				t.Fatal(err)
			}
		}
		if !bytes.Equal(must(codec.Append(nil, &value)), src) {
			t.Fatal("the datum changed")
		}
		_, _ = codec.Hash(&value)
		for _, name := range value.Schema().Fields() {
			if field, err := value.Get(name); err == nil && value.Set(name, field) == nil {
				must(decode[avro.Record](schema, string(must(codec.Append(nil, &value)))))
			}
		}
	})
}
