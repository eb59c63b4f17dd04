//go:build cluster

package clustertest

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/test/clustertest/harness"
)

// TestClusterFormats runs three jobs on HDFS, each with compressed map output: from a job's own input
// format to Avro, from that to SequenceFiles, and from a SequenceFile to a job's own output format.
func TestClusterFormats(t *testing.T) {
	fixedLength, jsonLines, dir := harness.Binary("fixedlength"), harness.Binary("jsonlines"), hdfsDir(t)
	const stations, readings = 500, 40_000
	var input []byte
	for i := range readings {
		input = binary.BigEndian.AppendUint32(fmt.Appendf(input, "s%-7d", i%stations), uint32(i))
	}
	put(t, dir+"/readings/all", string(input))
	wantLines := func(text, format string) {
		t.Helper()
		var want []string
		for station := range stations {
			want = append(want, fmt.Sprintf(format, station, readings-stations+station))
		}
		if slices.Sort(want); !slices.Equal(slices.Sorted(strings.Lines(text)), want) {
			t.Fatalf("want %d lines such as %q, got:\n%.500s", stations, want[0], text)
		}
	}
	compressed := func(codec string, args ...string) []string {
		return append(args, "--yarn", "--json", "-D", "mapreduce.map.output.compress=true", "-D", "mapreduce.map.output.compress.codec="+codec)
	}

	job := howdah(t, 0, compressed("lz4", "run", fixedLength, "-i", dir+"/readings", "-o", dir+"/avro", "--output-format", "avro", "--compress", "snappy",
		"-D", fmt.Sprint("mapreduce.input.fileinputformat.split.maxsize=", len(input)/2+5))...).Report(t)
	if maps, records := job.Counter("TOTAL_LAUNCHED_MAPS"), job.Counter("MAP_INPUT_RECORDS"); maps < 2 || records != readings {
		t.Errorf("%d maps read %d records", maps, records)
	}
	wantLines(howdah(t, 0, "cat", dir+"/avro").Stdout, `{"key":"s%d","value":%d}`+"\n")
	if printed := howdah(t, 0, "cat", "--job", fixedLength, dir+"/readings").Stdout; strings.Count(printed, "\n") != readings {
		t.Errorf("cat printed the readings as:\n%.500s", printed)
	}

	howdah(t, 0, compressed("zstd", "run", "identity", "-i", dir+"/avro", "-o", dir+"/seq", "-r", "2", "--output-format", "sequencefile", "--compress", "gzip")...)
	wantLines(howdah(t, 0, "cat", dir+"/seq/part-r-0000[01]").Stdout, "s%d\t%d\n")

	put(t, dir+"/words/000000_0", read(t, absolute(t, "../../../testdata/samples/sequencefile/metadata.seq")))
	local := filepath.Join(t.TempDir(), "json")
	howdah(t, 0, "run", jsonLines, "--local", "-i", dir+"/words", "-o", local)
	howdah(t, 0, compressed("snappy", "run", jsonLines, "-i", dir+"/words", "-o", dir+"/json")...)
	want := outputOf(t, local)
	wantText(t, want["part-r-00000.jsonl"], `{"key":"the","value":{"times":`)
	wantOutput(t, dir+"/json", want)
}

func absolute(t *testing.T, path string) string {
	t.Helper()
	path, err := filepath.Abs(path)
	must(t, err)
	return path
}
