package formatstest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	avrofile "github.com/howdah/howdah/formats/avro"
	"github.com/howdah/howdah/formats/sequencefile"
	"github.com/howdah/howdah/runtime/job"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

var outputFormats = []string{"text", "sequencefile", "avro"}

// A conversion is one input with what it prints as, once copied to each format.
type conversion struct {
	input string
	want  map[string]string
}

func conversions(t *testing.T) map[string]conversion {
	str, long := serde.Encoding{Class: serde.AvroClass, Schema: `"string"`}, serde.Encoding{Class: serde.AvroClass, Schema: `"long"`}
	item := serde.Encoding{Class: serde.AvroClass, Schema: `{"type":"record","name":"Item","fields":[{"name":"n","type":["null","int"]}]}`}
	null := serde.Encoding{Class: writable.NullClass}
	const pairs = `{"key":"é","value":1}` + "\n" + `{"key":"a","value":2}` + "\n"
	return map[string]conversion{
		"text": {fileOf(t, "in", []byte("é\t1\r\n\nz")), map[string]string{
			"text": "é\t1\n\nz\n", "sequencefile": "0\té\t1\n6\t\n7\tz\n",
			"avro": `{"key":0,"value":"é\t1"}` + "\n" + `{"key":6,"value":""}` + "\n" + `{"key":7,"value":"z"}` + "\n",
		}},
		"sequencefile": {
			fileOf(t, "in", written(sequencefile.Output{}, textEncoding, serde.Encoding{Class: writable.VIntClass}, asText("é"), []byte{1}, asText("a"), []byte{2})),
			map[string]string{"text": "é\t1\na\t2\n", "sequencefile": "é\t1\na\t2\n", "avro": pairs},
		},
		"avro-pairs": {
			fileOf(t, "in", written(avrofile.Output{}, str, long, []byte("\x04é"), []byte{2}, []byte("\x02a"), []byte{4})),
			map[string]string{"text": "\"é\"\t1\n\"a\"\t2\n", "sequencefile": "é\t1\na\t2\n", "avro": pairs},
		},
		"avro": {fileOf(t, "in", written(avrofile.Output{}, null, item, nil, []byte{2, 6}, nil, []byte{0})), map[string]string{
			"text": "{\"n\":{\"int\":3}}\n{\"n\":null}\n", "sequencefile": "(null)\t{\"n\": 3}\n(null)\t{\"n\": null}\n", "avro": "{\"n\":{\"int\":3}}\n{\"n\":null}\n",
		}},
	}
}

func TestIdentityConvertsBetweenAllFormatsAndCodecs(t *testing.T) {
	for from, c := range conversions(t) {
		for _, to := range outputFormats {
			for _, codec := range codecs {
				if to == "avro" && codec == "lz4" {
					refused(t, job.Spec{Inputs: []string{c.input}, OutputFormat: to, Compress: codec}, "lz4", "snappy")
					continue
				}
				name := fmt.Sprintf("%s to %s with %s", from, to, codec)
				spec := job.Spec{Inputs: []string{c.input}, OutputFormat: to, Compress: codec}
				wantSame(t, name, cat(t, run(t, spec).output), c.want[to])
				spec.Reducers = new(2)
				reduced := run(t, spec)
				wantSame(t, name+" and reducers", sortedLines(cat(t, reduced.output)), sortedLines(c.want[to]))
				if len(reduced.parts()) != 2 {
					t.Errorf("%s: two reducers wrote %q", name, reduced.parts())
				}
			}
		}
	}
}

func TestIdentitySortsByKeyAndKeepsInputOrderWithin(t *testing.T) {
	input := fileOf(t, "in", []byte("b\t2\na\t9\nb\t1\n"))
	wantSame(t, "pairs", cat(t, run(t, job.Spec{Inputs: []string{input}, InputFormat: "kv", Reducers: new(1)}).output), "a\t9\nb\t2\nb\t1\n")
	wantSame(t, "lines", cat(t, run(t, job.Spec{Inputs: []string{input, input}, Reducers: new(1)}).output), strings.Repeat("b\t2\na\t9\nb\t1\n", 2))
}

func TestIdentityKeepsKeyFieldsThatTheOrderIgnores(t *testing.T) {
	key := serde.Encoding{Class: serde.AvroClass, Schema: `{"type":"record","name":"K","fields":[{"name":"n","type":"int","order":"ignore"}]}`}
	input := fileOf(t, "in", written(sequencefile.Output{}, key, textEncoding, []byte{2}, asText("a"), []byte{4}, asText("b")))
	wantSame(t, "the copy", cat(t, run(t, job.Spec{Inputs: []string{input}, Reducers: new(1)}).output), "{\"n\":1}\ta\n{\"n\":2}\tb\n")
}

func TestIdentityKeepsTheHeaderOfAFileWithNoRecords(t *testing.T) {
	for _, c := range []struct{ input, format, header string }{
		{"avro/header-only.avro", "avro", `"name":"Order"`},
		{"avro/header-only.avro", "sequencefile", `"name":"Order"`},
		{"sequencefile/header-only.seq", "sequencefile", writable.TextClass},
		{"sequencefile/header-only.seq", "avro", `"name":"KeyValuePair"`},
		{"sequencefile/header-only.seq", "text", ""},
	} {
		for reducers := range 2 {
			o := run(t, job.Spec{Inputs: []string{samples + c.input}, OutputFormat: c.format, Reducers: &reducers})
			if parts := o.parts(); len(parts) != 1 || !bytes.Contains(must(os.ReadFile(parts[0])), []byte(c.header)) || cat(t, o.output) != "" {
				t.Errorf("%s to %s with %d reducers wrote %q", c.input, c.format, reducers, parts)
			}
		}
	}
}

func TestIdentityCopiesClassesThatItCannotDecode(t *testing.T) {
	input := fileOf(t, "points", pointsFile())
	copied := run(t, job.Spec{Inputs: []string{input}, OutputFormat: "sequencefile", Compress: "snappy"})
	printed, err := tryCat(t, job.Spec{Inputs: []string{copied.output}, Program: thisBinary(), JobName: "points"})
	wantSame(t, "the copy", must(printed, err), "(2, 1)\tb\n(-3, 4)\ta\n(2, 1)\tc\n")

	refused(t, job.Spec{Inputs: []string{input}}, input, "com.example.Point", "text")
	refused(t, job.Spec{Inputs: []string{input}, OutputFormat: "avro"}, "com.example.Point", "cannot hold")
	refused(t, job.Spec{Inputs: []string{input}, OutputFormat: "sequencefile", Reducers: new(1)}, "com.example.Point", "-r 0")
}

func TestMapOutputIsCompressedWithEveryCodec(t *testing.T) {
	var want string
	var plainBytes int64
	for _, codec := range codecs {
		o := run(t, job.Spec{Inputs: []string{samples + "sequencefile/none.seq"}, Reducers: new(2), Settings: map[string]string{
			"mapreduce.map.output.compress": fmt.Sprint(codec != "none"), "mapreduce.map.output.compress.codec": codec,
		}})
		stored := o.Counters["org.apache.hadoop.mapreduce.TaskCounter"]["MAP_OUTPUT_MATERIALIZED_BYTES"]
		if codec == "none" {
			want, plainBytes = cat(t, o.output), stored
			wantSame(t, "the records", sortedLines(want), sortedLines(cat(t, samples+"sequencefile/none.seq")))
		} else if wantSame(t, codec, cat(t, o.output), want); stored > plainBytes*2/3 {
			t.Errorf("%s stored %d bytes of %d", codec, stored, plainBytes)
		}
	}
}

func TestLZOIsRefusedByName(t *testing.T) {
	const class = "com.hadoop.compression.lzo.LzoCodec"
	lines := []string{fileOf(t, "in", []byte("line\n"))}
	for _, format := range outputFormats {
		refused(t, job.Spec{Inputs: lines, OutputFormat: format, Compress: "lzo"}, `"lzo"`, "snappy")
	}
	shuffling := func(codec string) job.Spec {
		return job.Spec{Inputs: lines, Reducers: new(1), Settings: map[string]string{"mapreduce.map.output.compress": "true", "mapreduce.map.output.compress.codec": codec}}
	}
	refused(t, shuffling("lzo"), `"lzo"`, "mapreduce.map.output.compress.codec")
	wantSame(t, "the output under a site's codec for map output", cat(t, run(t, shuffling(class)).parts()...), "line\n")
	refused(t, job.Spec{Inputs: []string{fileOf(t, "in.lzo", []byte("\x89LZO"))}}, "in.lzo", "LZO")

	file := bytes.Replace(sample("sequencefile/block-lz4.seq"), asText("org.apache.hadoop.io.compress.Lz4Codec"), asText(class), 1)
	refused(t, job.Spec{Inputs: []string{fileOf(t, "in.seq", file)}}, "in.seq", class)
}

func TestADamagedFileFailsTheJob(t *testing.T) {
	for _, name := range []string{"text/lines.txt.gz", "sequencefile/block-snappy.seq", "avro/order-snappy.avro"} {
		whole := sample(name)
		input := fileOf(t, filepath.Base(name), whole[:len(whole)-30])
		o := try(t, job.Spec{Inputs: []string{input}})
		wantError(t, o.err, input+" at offset ")
		if _, err := os.Stat(filepath.Join(o.output, "_SUCCESS")); err == nil {
			t.Errorf("%s left a _SUCCESS", name)
		}
	}
}
