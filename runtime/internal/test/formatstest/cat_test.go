package formatstest

import (
	"errors"
	"io"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/formats/sequencefile"
	"github.com/howdah/howdah/runtime/job"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

func TestCatMatchesTheManifest(t *testing.T) { checkManifest(t, samples) }

func TestCatDoesNotDependOnSplits(t *testing.T) {
	inputs := []string{samples + "{text/lines.txt,sequencefile/none.seq,avro/order-snappy.avro}"}
	printed := must(tryCat(t, job.Spec{Inputs: inputs, Settings: map[string]string{splitSizeKey: "9973"}}))
	wantSame(t, "the text", printed, cat(t, inputs...))
}

func TestCatReplacesBadUTF8OnlyWhereJavaDoes(t *testing.T) {
	const bad = "a\xff b\xe2\x82 c\xed\xa0\x80"
	wantSame(t, "text", cat(t, fileOf(t, "lines", []byte(bad))), bad+"\n")
	wantSame(t, "a SequenceFile", cat(t, fileOf(t, "rows", hiveFile(bad))), "\ta\ufffd b\ufffd c\ufffd\n")
}

func TestCatPrintsTheRecordsBeforeDamage(t *testing.T) {
	for _, name := range []string{"text/lines.txt.gz", "sequencefile/none.seq", "sequencefile/block-lz4.seq", "avro/order-deflate.avro"} {
		whole := sample(name)
		cut := fileOf(t, filepath.Base(name), whole[:len(whole)/2])
		printed, err := tryCat(t, job.Spec{Inputs: []string{samples + name, cut}})
		intact := cat(t, samples+name)
		rest, _ := strings.CutPrefix(printed, intact)
		if len(rest) < len(intact)/4 || !strings.HasPrefix(intact, rest) || !strings.HasSuffix(rest, "\n") {
			t.Errorf("%s: printed %d bytes of the first half of %d", name, len(rest), len(intact))
		}
		if damage, ok := errors.AsType[*formats.DataError](err); !ok || damage.Path != cut || damage.Offset == 0 {
			t.Errorf("%s: got the error %v", name, err)
		}
	}
}

func TestCatStopsAtARecordThatItCannotDecode(t *testing.T) {
	file := written(sequencefile.Output{}, textEncoding, serde.Encoding{Class: writable.IntClass},
		asText("good"), []byte{0, 0, 0, 1}, asText("short"), []byte{0, 1}, asText("unseen"), []byte{0, 0, 0, 3})
	printed, err := tryCat(t, job.Spec{Inputs: []string{fileOf(t, "ints", file)}})
	wantSame(t, "the text", printed, "good\t1\n")
	wantError(t, err, "ints at offset ", "IntWritable")
}

func TestCatIgnoresTheSitesSettingsForWriting(t *testing.T) {
	const lzo = "com.hadoop.compression.lzo.LzoCodec"
	printed, err := tryCat(t, job.Spec{Inputs: []string{fileOf(t, "pairs", []byte("a=b\nc\n"))}, InputFormat: "kv", Settings: map[string]string{
		"mapreduce.input.keyvaluelinerecordreader.key.value.separator": "=",

		"mapreduce.map.output.compress": "true", "mapreduce.map.output.compress.codec": lzo,
		"mapreduce.output.fileoutputformat.compress": "true", "mapreduce.output.fileoutputformat.compress.codec": lzo,
	}})
	wantSame(t, "the text", must(printed, err), "a\tb\nc\t\n")
}

type closedPipe struct{ writes int }

func (p *closedPipe) Write([]byte) (int, error) {
	p.writes++
	return 0, syscall.EPIPE
}

func TestCatStopsWhenItCannotWrite(t *testing.T) {
	var pipe closedPipe
	err := job.Print(t.Context(), nil, job.Spec{Inputs: []string{samples + "text/lines.txt*"}}, &pipe)
	if !errors.Is(err, syscall.EPIPE) || pipe.writes != 1 {
		t.Errorf("got %v after %d writes", err, pipe.writes)
	}
}

func TestContainersAreNeverReadAsLines(t *testing.T) {
	for content, want := range map[string]string{
		string(hiveFile("row")):                 "--input-format sequencefile",
		string(sample("avro/header-only.avro")): "--input-format avro",
		"PAR1\x15\x04\x15\x10\x00\x00PAR1":      "--input-format parquet",
		"ORC\x0a\x06\x12\x04\x08\x03ORC\x17":    "--input-format orc",
		"RCF\x01\x00":                           "RCFile",
	} {
		path := fileOf(t, "000000_0", []byte(content))
		for _, format := range []string{"text", "kv"} {
			refused(t, job.Spec{Inputs: []string{path}, InputFormat: format}, path, want)
		}
	}
	for _, lines := range []string{"SEQ\n", "SEQUENCE\t1\n", "Object\n", "PAR1 and PAR1\n", "ORC\nGOBLIN\nORC\n"} {
		wantSame(t, "the text", cat(t, fileOf(t, "000000_0", []byte(lines))), lines)
	}
}

func BenchmarkCat(b *testing.B) {
	for _, name := range []string{"text/lines.txt", "sequencefile/block-snappy.seq", "avro/order-snappy.avro"} {
		b.Run("file="+filepath.Base(name), func(b *testing.B) {
			const copies = 50
			spec := job.Spec{}
			for range copies {
				spec.Inputs = append(spec.Inputs, samples+name)
			}
			b.SetBytes(copies * int64(len(sample(name))))
			for b.Loop() {
				must(0, job.Print(b.Context(), nil, spec, io.Discard))
			}
		})
	}
}
