package avro_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/hamba/avro/v2/ocf"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/formats/avro"
	"github.com/howdah/howdah/formats/internal/formattest"
	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/serde"
	avroserde "github.com/howdah/howdah/serde/avro"
	"github.com/howdah/howdah/serde/writable"
)

const path = "/f.avro"

var (
	null   = serde.Encoding{Class: writable.NullClass}
	codecs = []string{"null", "deflate", "snappy", "bzip2", "xz", "zstandard"}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func encoding(schema string) serde.Encoding {
	return serde.Encoding{Class: serde.AvroClass, Schema: schema}
}

func input(file []byte) formats.Input { return formats.Input{FS: formattest.Files{path: file}} }

func read(in formats.Input, size int, cuts ...int64) ([]formattest.Record, error) {
	return formattest.ReadSplits(context.Background(), avro.Input{}, in, formattest.SplitsAt(path, int64(size), cuts...))
}

func encodings(file []byte, wants formats.Wants) (key, value serde.Encoding) {
	in := input(file)
	in.Wants = wants
	r := must(avro.Input{}.Open(context.Background(), in, formattest.SplitsAt(path, int64(len(file)))[0]))
	defer r.Close()
	return r.Encodings()
}

// cat returns the lines that Java prints for a file.
func cat(file []byte, settings formats.Settings) (lines []byte) {
	_, value := encodings(file, formats.Wants{})
	codec := must(avroserde.Serialization{}.Codec(serde.Type{Encoding: value}))
	in, record := input(file), codec.New()
	in.Settings = settings
	for _, r := range must(formattest.ReadFile(context.Background(), avro.Input{}, in, path)) {
		must(0, codec.Decode([]byte(r.Value), record))
		lines = append(must(codec.AppendText(lines, record)), '\n')
	}
	return lines
}

func write(settings formats.Settings, key, value serde.Encoding, records ...formattest.Record) []byte {
	var file bytes.Buffer
	w := must(avro.Output{}.Create(&file, formats.Output{Settings: settings, Key: key, Value: value}))
	for _, r := range records {
		must(0, w.Write([]byte(r.Key), []byte(r.Value)))
	}
	must(0, w.Close())
	return file.Bytes()
}

// smallFile has a dozen strings in several blocks.
func smallFile(codec string) []byte {
	var records []formattest.Record
	for i := range 12 {
		records = append(records, formattest.Record{Value: string(datum.AppendBytes(nil, strings.Repeat("ab", i)))})
	}
	return write(formats.Settings{"avro.output.codec": codec, "avro.mapred.sync.interval": "32"}, null, encoding(`"string"`), records...)
}

const marker = "0123456789abcdef"

// craft builds a file from metadata, given as keys and values, and the bytes that follow the header.
func craft(body string, metadata ...string) []byte {
	file := datum.AppendLong([]byte("Obj\x01"), int64(len(metadata)/2))
	for _, text := range metadata {
		file = datum.AppendBytes(file, text)
	}
	return append(file, "\x00"+marker+body...)
}

func long(n int64) string { return string(datum.AppendLong(nil, n)) }

func block(count int64, data string) string {
	return long(count) + long(int64(len(data))) + data + marker
}

func TestSamplesPrintAsInJava(t *testing.T) {
	rows := formattest.Manifest(t, "avro")
	if len(rows) == 0 {
		t.Fatal("no samples")
	}
	for _, row := range rows {
		for _, size := range []int64{1500, 1 << 20} {
			lines := cat(formattest.Sample(t, row.Name), formattest.SplitEvery(size))
			if sum := sha256.Sum256(lines); hex.EncodeToString(sum[:]) != row.SHA256 {
				t.Errorf("%s in splits of %d prints otherwise, starting %.400s", row.Name, size, lines)
			}
		}
	}
}

func TestEverySplitPoint(t *testing.T) {
	markerInMetadata := craft(block(1, "\x02")+block(0, "")+block(2, "\x04\x06"), "avro.sync", marker, "avro.schema", `"int"`)
	for _, file := range [][]byte{smallFile("null"), smallFile("snappy"), markerInMetadata} {
		whole := must(read(input(file), len(file)))
		slow := formats.Input{FS: formattest.Filtered{FileSystem: input(file).FS, Filter: iotest.OneByteReader}}
		for cut := int64(1); cut < int64(len(file)); cut++ {
			for _, in := range []formats.Input{input(file), slow} {
				if got := must(read(in, len(file), cut, min(cut+7, int64(len(file))))); len(got) < 3 || !slices.Equal(got, whole) {
					t.Fatalf("cut at %d: %v, want %v", cut, got, whole)
				}
			}
			// The first split has just the blocks whose markers start in it.
			first := must(formattest.ReadSplit(t.Context(), avro.Input{}, input(file), formattest.SplitsAt(path, int64(len(file)), cut)[0]))
			if want := slices.DeleteFunc(slices.Clone(whole), func(r formattest.Record) bool { return r.Offset-16 >= cut }); !slices.Equal(first, want) {
				t.Fatalf("the split that ends at %d has %v, want %v", cut, first, want)
			}
		}
	}
}

func TestMarkerAcrossTwoBuffers(t *testing.T) {
	file := craft(block(1, string(datum.AppendBytes(nil, make([]byte, 66000))))+block(1, "\x02x"), "avro.schema", `"bytes"`)
	second := must(read(input(file), len(file)))[1].Offset
	for cut := second - 64<<10 - 20; cut < second-64<<10+20; cut++ {
		if got := must(read(input(file), len(file), cut)); len(got) != 2 {
			t.Fatalf("cut at %d: %d records", cut, len(got))
		}
	}
}

func isDataError(err error) bool {
	damage, ok := errors.AsType[*formats.DataError](err)
	return ok && damage.Path == path
}

func TestEveryTruncation(t *testing.T) {
	for _, codec := range []string{"null", "deflate"} {
		file := smallFile(codec)
		for size := 1; size < len(file); size++ {
			// The format cannot tell a file that was cut between two blocks, unless it was listed whole.
			between := bytes.HasSuffix(file[:size], file[len(file)-16:])
			for _, cuts := range [][]int64{nil, {int64(size) / 2}, {int64(size) - 1}} {
				if _, err := read(input(file[:size]), size, cuts...); isDataError(err) == between {
					t.Fatalf("%s cut to %d and split at %v: %v", codec, size, cuts, err)
				}
			}
			if _, err := read(input(file[:size]), len(file)); !isDataError(err) {
				t.Fatalf("%s cut to %d after it was listed: %v", codec, size, err)
			}
		}
	}
}

func TestDamageNeverChangesTheCount(t *testing.T) {
	for _, codec := range codecs {
		file := smallFile(codec)
		whole := must(read(input(file), len(file)))
		last := whole[len(whole)-1].Offset
		for at := last - 16; at < int64(len(file)); at++ {
			damaged := slices.Clone(file)
			damaged[at] ^= 0x12
			if got, err := read(input(damaged), len(file), last-20); !isDataError(err) && (err != nil || len(got) != len(whole)) {
				t.Fatalf("%s damaged at %d: %d records and %v", codec, at, len(got), err)
			}
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	const linked = `{"type":"record","name":"L","fields":[{"name":"next","type":["null","L"]}]}`
	of := func(schema, codec, body string) []byte {
		return craft(body, "avro.schema", schema, "avro.codec", codec)
	}
	hugeDictionary := must(hex.DecodeString("fd377a585a000004e6d6b446" + "0200210128000000" + "e6a011b3" + "0000000000000000"))
	for want, file := range map[string][]byte{
		"at offset 0: it is not an Avro container": []byte("SEQ\x06 and more"),
		"has no schema":                               craft("", "a", "b"),
		"header is over the limit":                    []byte("Obj\x01\x02" + long(1<<40)),
		`type "x" is not defined`:                     of(`"x"`, "null", ""),
		`codec "lzo" is not supported`:                of(`"int"`, "lzo", ""),
		"at offset 56: the block is over the lim":     of(`"int"`, "null", long(1)+long(1<<40)),
		"1000016 bytes are needed, but it ends at 60": of(`"int"`, "null", long(1)+long(1e6)),
		"size is negative":                            of(`"int"`, "null", long(1)+long(-1)),
		"sync marker":                                 of(`"int"`, "null", "\x02\x02\x00"+strings.ToUpper(marker)),
		"damaged: a size is negative":                 []byte("Obj\x01a\x01avro.x\n"),
		"claims 9 datums in 1 bytes":                  of(`"int"`, "null", block(9, "\x00")),
		"more bytes than its datums":                  of(`"int"`, "null", block(1, "\x00\x00")),
		"datums that take no bytes":                   of(`"null"`, "null", block(1<<60, "")),
		"values that take no bytes":                   of(`{"type":"array","items":"null"}`, "null", block(1, long(1<<60)+"\x00")),
		"runs past its end":                           of(`{"type":"map","values":"int"}`, "null", block(1, long(1<<60)+"\x00")),
		"too large for its type":                      of(`"int"`, "null", block(1, long(1<<40))),
		"nests deeper":                                of(linked, "null", block(1, strings.Repeat("\x02", 20000)+"\x00")),
		"size that it claims":                         of(`"int"`, "snappy", block(1, "\xff\xff\xff\x7f\x00\x00\x00\x00")),
		"dictionary over the limit":                   of(`"int"`, "xz", block(1, string(hugeDictionary))),
		"howdah.record.max.bytes, which is 30000":     of(`"bytes"`, "null", block(1, string(datum.AppendBytes(nil, make([]byte, 30000))))),
	} {
		in := input(file)
		in.Settings = formats.Settings{"howdah.record.max.bytes": "30000"}
		if _, err := read(in, len(file)); !isDataError(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestBrokenConnectionIsNotDamage(t *testing.T) {
	file := smallFile("null")
	for size := range int64(len(file)) {
		fs := formattest.Filtered{FileSystem: input(file).FS, Filter: func(r io.Reader) io.Reader {
			return io.MultiReader(io.LimitReader(r, size), iotest.ErrReader(io.ErrUnexpectedEOF))
		}}
		if _, err := read(formats.Input{FS: fs}, len(file)); isDataError(err) || !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Fatalf("after %d bytes: %v", size, err)
		}
	}
}

func TestFilesWithoutASchemaHaveNoEncodings(t *testing.T) {
	for _, file := range [][]byte{{}, write(nil, null, serde.Encoding{})} {
		key, value := encodings(file, formats.Wants{Value: true})
		if records := must(read(input(file), len(file))); key.Class+value.Class != "" || len(records) > 0 {
			t.Errorf("%q has %v, %v, %v", file, key, value, records)
		}
	}
}

func TestWhereTheDatumGoes(t *testing.T) {
	kind := func(e serde.Encoding) string {
		for _, word := range []string{"NullWritable", "KeyValuePair", "Order", "string"} {
			if strings.Contains(e.Class+e.Schema, word) {
				return word
			}
		}
		return ""
	}
	for _, c := range []struct {
		file  string
		wants formats.Wants
		want  string
	}{
		{"key-value", formats.Wants{Key: true, Value: true}, "string Order"},
		{"key-value", formats.Wants{Key: true}, "KeyValuePair NullWritable"},
		{"key-value", formats.Wants{Value: true}, "NullWritable KeyValuePair"},
		{"order-null", formats.Wants{Key: true, Value: true}, "NullWritable Order"},
		{"order-null", formats.Wants{Key: true}, "Order NullWritable"},
	} {
		file := formattest.Sample(t, "avro/"+c.file+".avro")
		key, value := encodings(file, c.wants)
		if got := kind(key) + " " + kind(value); got != c.want {
			t.Errorf("%v: got %s", c, got)
		}
		in := input(file)
		in.Wants = c.wants
		copied := write(nil, key, value, must(read(in, len(file)))...)
		_, before := encodings(file, formats.Wants{})
		if _, after := encodings(copied, formats.Wants{}); after != before || !bytes.Equal(cat(copied, nil), cat(file, nil)) {
			t.Errorf("%v: the copy differs; its schema is %s", c, after.Schema)
		}
	}
}

func TestEveryCodecReadsBack(t *testing.T) {
	want := cat(smallFile("null"), nil)
	for _, codec := range codecs {
		file := smallFile(codec)
		if !bytes.Equal(cat(file, nil), want) || !bytes.Contains(file, []byte(codec)) {
			t.Errorf("%s reads back otherwise", codec)
		}
		if codec == "bzip2" || codec == "xz" {
			continue // hamba has neither.
		}
		var lines []byte
		for second := must(ocf.NewDecoder(bytes.NewReader(file))); second.HasNext(); {
			var text string
			must(0, second.Decode(&text))
			lines = fmt.Appendf(lines, "%q\n", text)
		}
		if !bytes.Equal(lines, want) {
			t.Errorf("hamba reads %s as %s", codec, lines)
		}
	}
}

func TestChoiceOfCodec(t *testing.T) {
	const on = "mapreduce.output.fileoutputformat.compress"
	for _, c := range []struct{ on, hadoop, avro, want string }{
		{"", "snappy", "", "null"},
		{"true", "", "", "deflate"},
		{"true", "gzip", "", "deflate"},
		{"true", " XZ ", "", "xz"},
		{"true", "zstd", "", "zstandard"},
		{"true", "org.apache.hadoop.io.compress.BZip2Codec", "", "bzip2"},
		{"true", "lz4", "snappy", "snappy"},
		{"", "", "zstandard", "zstandard"},
	} {
		file := write(formats.Settings{on: c.on, on + ".codec": c.hadoop, "avro.output.codec": c.avro}, null, null)
		if !bytes.Contains(file, datum.AppendBytes([]byte("avro.codec"), c.want)) {
			t.Errorf("%v: got %q", c, file)
		}
	}
	if _, err := (avro.Output{}).Layout(formats.Settings{on: "true", on + ".codec": "lz4"}); err == nil || !strings.Contains(err.Error(), `"lz4"`) {
		t.Errorf("lz4 gave %v", err)
	}
}

func TestWritablesBecomeDatums(t *testing.T) {
	for _, c := range []struct {
		value any
		want  string
	}{
		{new("é"), `"é"`}, {new([]byte{0, 'a'}), `"\u0000a"`}, {new(true), "true"}, {new(int8(65)), `"A"`}, {new(int16(-3)), "-3"},
		{new(int32(-70000)), "-70000"}, {new(int64(1 << 40)), "1099511627776"}, {new(float32(0.1)), "0.1"}, {new(1e21), "1.0E21"},
	} {
		codec := must(writable.Serialization{}.Codec(serde.Type{Go: reflect.TypeOf(c.value).Elem()}))
		half := string(must(codec.Append(nil, c.value)))
		file := write(nil, codec.Encoding(), codec.Encoding(), formattest.Record{Key: half, Value: half})
		if got := string(cat(file, nil)); got != fmt.Sprintf(`{"key":%s,"value":%[1]s}`+"\n", c.want) {
			t.Errorf("%s: got %s", codec.Encoding(), got)
		}
	}
}

func TestEncodingsThatCannotBeWritten(t *testing.T) {
	key := encoding(`{"type":"fixed","name":"F","size":1}`)
	for want, value := range map[string]serde.Encoding{
		`both named "F"`: encoding(`{"type":"fixed","name":"F","size":2}`),
		"MapWritable":    {Class: writable.MapClass},
	} {
		if _, err := (avro.Output{}).Create(io.Discard, formats.Output{Key: key, Value: value}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzContainer(f *testing.F) {
	for _, codec := range codecs {
		f.Add(smallFile(codec), uint16(100))
	}
	f.Add(formattest.Sample(f, "avro/tree.avro")[:1500], uint16(300))
	f.Fuzz(func(t *testing.T, file []byte, cut uint16) {
		for _, cuts := range [][]int64{nil, {min(int64(cut), int64(len(file)))}} {
			if _, err := read(input(file), len(file), cuts...); err != nil && !isDataError(err) {
				t.Fatal(err)
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	sample := formattest.Sample(b, "avro/order-null.avro")
	_, value := encodings(sample, formats.Wants{})
	records := slices.Repeat(must(read(input(sample), len(sample))), 100)
	for _, codec := range []string{"null", "snappy"} {
		file := write(formats.Settings{"avro.output.codec": codec}, null, value, records...)
		b.Run("codec="+codec, func(b *testing.B) {
			b.SetBytes(int64(len(file)))
			b.ReportAllocs()
			for b.Loop() {
				r := must(avro.Input{}.Open(b.Context(), input(file), formattest.SplitsAt(path, int64(len(file)))[0]))
				for range records {
					if _, _, err := r.NextKeyValue(); err != nil {
						b.Fatal(err)
					}
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(records)), "ns/record")
		})
	}
}
