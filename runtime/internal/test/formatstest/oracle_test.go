//go:build cluster

package formatstest

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	avrofile "github.com/howdah/howdah/formats/avro"
	"github.com/howdah/howdah/formats/sequencefile"
	"github.com/howdah/howdah/runtime/job"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

// oracle asks real Hadoop. Each call starts a JVM, so it should be given many files.
func oracle(t *testing.T, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "../../../../testdata/oracle/oracle", args...)
	command.Stderr = t.Output()
	printed, err := command.Output()
	if err != nil {
		t.Fatalf("oracle %s: %v", args[0], err)
	}
	return string(printed)
}

func TestOracleWritesAFreshSet(t *testing.T) {
	dir, seed := t.TempDir(), fmt.Sprint(rand.Int32())
	t.Log("the seed is", seed)
	oracle(t, "make", dir, seed, "0.3")
	checkManifest(t, dir)
}

func TestOracleSplitsAlike(t *testing.T) {
	// Hadoop cuts no SequenceFile finer than 100 KiB, so these are large.
	var sequenceFiles []string
	for _, compression := range []string{"NONE", "RECORD", "BLOCK"} {
		sequenceFiles = append(sequenceFiles, run(t, job.Spec{
			Inputs: []string{samples + "text/lines.txt"}, OutputFormat: "sequencefile", Compress: "snappy",
			Settings: map[string]string{"mapreduce.output.fileoutputformat.compress.type": compression, "io.seqfile.compress.blocksize": "30000"},
		}).output)
	}
	copyOf := func(name, format, codec string) string {
		return run(t, job.Spec{Inputs: []string{samples + name}, OutputFormat: format, Compress: codec}).output
	}
	root := must(filepath.Abs(samples))
	for format, c := range map[string]struct {
		inputs []string
		sizes  []int
	}{
		"text":         {[]string{root + "/text", copyOf("text/lines.txt", "text", "bzip2")}, []int{2503, 16384, 50021, 200000}},
		"sequencefile": {append(sequenceFiles, root+"/sequencefile/{none,record-*,block-*,header-only,avro-key-value}.seq"), []int{1, 131072, 300007}},
		"avro":         {[]string{root + "/avro", copyOf("avro/order-null.avro", "avro", "snappy")}, []int{251, 1024, 7001, 50000}},
	} {
		for _, size := range c.sizes {
			splits := must(job.Splits(t.Context(), nil, job.Spec{Inputs: c.inputs, InputFormat: format, Settings: map[string]string{splitSizeKey: fmt.Sprint(size)}}, true))
			slices.SortFunc(splits, func(a, b job.SplitInfo) int {
				return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Start, b.Start))
			})
			var ours strings.Builder
			for _, s := range splits {
				fmt.Fprintf(&ours, "%s\t%d\t%d\t%d\n", s.Path, s.Start, s.Length, s.Records)
			}
			theirs := oracle(t, slices.Concat([]string{"splits", fmt.Sprintf("-D%s=%d", splitSizeKey, size), format}, c.inputs)...)
			wantSame(t, fmt.Sprintf("%s in splits of %d", format, size), ours.String(), theirs)
			t.Logf("%s, %d bytes: %d splits", format, size, len(splits))
		}
	}
}

// wantHadoopToRead checks that Hadoop prints the files, in order, as the texts.
func wantHadoopToRead(t *testing.T, files, texts []string) {
	t.Helper()
	printed := oracle(t, append([]string{"cat"}, files...)...)
	for i, want := range texts {
		size := min(len(want), len(printed))
		if wantSame(t, files[i], printed[:size], want); t.Failed() {
			return
		}
		printed = printed[size:]
	}
	wantSame(t, "what follows the last file", printed, "")
}

func TestOracleReadsEveryFormatAndCodec(t *testing.T) {
	noise := make([]byte, 600_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	inputs := map[string]string{
		"lines":  fileOf(t, "lines", sample("text/lines.txt")[:30_000]),
		"empty":  fileOf(t, "empty", hiveFile()),
		"noise":  fileOf(t, "noise", []byte(strings.NewReplacer("\r", "r", "\xef", "e").Replace("x"+string(noise)))),
		"longs":  samples + "sequencefile/vlong.seq",
		"orders": samples + "avro/order-v2.avro",
		"pairs":  samples + "avro/key-value.avro",
	}
	var files, texts []string
	dir := t.TempDir()
	add := func(name string, spec job.Spec, want string) {
		part := run(t, spec).parts()[0]
		files, texts = append(files, filepath.Join(dir, name+"-"+filepath.Base(part))), append(texts, want)
		must(0, os.Rename(part, files[len(files)-1]))
	}
	for name, input := range inputs {
		for _, format := range outputFormats {
			spec := job.Spec{Inputs: []string{input}, OutputFormat: format}
			want := cat(t, run(t, spec).output)
			for _, spec.Compress = range codecs {
				// Avro has no LZ4, and only for Avro does Hadoop read zstd without its native library.
				if format == "avro" && spec.Compress == "lz4" || format != "avro" && spec.Compress == "zstd" {
					continue
				}
				add(name+"-"+format+"-"+spec.Compress, spec, want)
				if format == "sequencefile" && spec.Compress != "none" && (name == "empty" || name == "longs") {
					byRecord := spec
					byRecord.Settings = map[string]string{"mapreduce.output.fileoutputformat.compress.type": "RECORD"}
					add(name+"-record-"+spec.Compress, byRecord, want)
				}
			}
		}
	}
	add("xz", job.Spec{Inputs: []string{inputs["orders"]}, OutputFormat: "avro", Settings: map[string]string{"avro.output.codec": "xz"}}, cat(t, inputs["orders"]))
	wantHadoopToRead(t, files, texts)
	t.Log(len(files), "files")
}

func TestOraclePrintsAwkwardValuesAlike(t *testing.T) {
	// Every string of three of these bytes, which are the edges of UTF-8's ranges.
	const edges = "a\x00\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc2\xdf\xe0\xe1\xed\xef\xf0\xf1\xf4\xf5\xff"
	var texts, datums [][]byte
	for i := range len(edges) * len(edges) * len(edges) {
		three := string([]byte{edges[i%len(edges)], edges[i/len(edges)%len(edges)], edges[i/len(edges)/len(edges)]})
		texts, datums = append(texts, asText(three), asText(three+"\x80")), append(datums, []byte("\x06"+three), []byte("\x08"+three+"\x80"))
	}
	avro := func(schema string) serde.Encoding { return serde.Encoding{Class: serde.AvroClass, Schema: schema} }
	str, record := avro(`"string"`), avro(`{"type":"record","name":"R","fields":[{"name":"s","type":"string"}]}`)
	var files, printed []string
	for _, content := range [][]byte{
		written(sequencefile.Output{}, textEncoding, textEncoding, texts...),
		written(sequencefile.Output{}, str, record, datums...),
		written(avrofile.Output{}, str, record, datums...),
		written(sequencefile.Output{}, avro(`"double"`), serde.Encoding{Class: writable.BytesClass}, []byte("\x00\x00\x00\x00\x00\x00\xf8\x7f"), []byte("\x00\x00\x00\x02\x00\xff")),
		written(sequencefile.Output{}, avro(`{"type":"array","items":["null","string"]}`), avro(`{"type":"enum","name":"E","symbols":["A"]}`), []byte("\x04\x00\x02\x02\"\x00"), []byte{0}),
		written(sequencefile.Output{}, avro(`{"type":"map","values":"int"}`), avro(`{"type":"fixed","name":"F","size":2}`), []byte("\x02\x02k\x06\x00"), []byte{1, 255}),
	} {
		file := fileOf(t, "file", content)
		files, printed = append(files, file), append(printed, cat(t, file))
	}
	wantHadoopToRead(t, files, printed)
}

func TestOracleReadsAUsersOwnWritables(t *testing.T) {
	o := run(t, job.Spec{Program: inProcess(pointsJob()), Inputs: []string{fileOf(t, "in", pointsFile())}, Compress: "deflate"})
	jars := must(exec.CommandContext(t.Context(), "../../../../testdata/cluster/cluster", "jars").Output())
	java := "java"
	if home := os.Getenv("JAVA_HOME"); home != "" {
		java = filepath.Join(home, "bin", "java")
	}
	command := exec.CommandContext(t.Context(), java, "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1",
		"-cp", strings.TrimSpace(string(jars)), "testdata/com/example/PrintPoints.java", o.parts()[0])
	command.Stderr = t.Output()
	wantSame(t, "what Java read", string(must(command.Output())), "-3 4 [a]\n2 1 [b, c]\n")
}
