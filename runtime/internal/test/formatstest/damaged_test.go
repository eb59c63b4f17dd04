package formatstest

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats/codec"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/job"
)

func compressed(name string, plain []byte) []byte {
	return must(must(codec.ByName(name)).Compress(nil, plain))
}

func TestAContainerMayBeCompressedAsAWhole(t *testing.T) {
	for _, name := range []string{"avro/order-deflate.avro", "avro/header-only.avro", "sequencefile/none.seq", "sequencefile/block-snappy.seq"} {
		want := cat(t, samples+name)
		for file, content := range map[string][]byte{
			"f": compressed("zstd", sample(name)), "f.deflate": compressed("deflate", sample(name)), "f.snappy": sample(name),
		} {
			got, err := tryCat(t, job.Spec{Inputs: []string{fileOf(t, file, content)}, Settings: map[string]string{splitSizeKey: "1000"}})
			wantSame(t, name+" as "+file, got, want)
			must(0, err)
		}
		for _, cut := range [][]byte{compressed("gzip", sample(name)[:len(sample(name))-1]), compressed("gzip", sample(name))[:60]} {
			_, err := tryCat(t, job.Spec{Inputs: []string{fileOf(t, "f.gz", cut)}})
			wantError(t, err, "f.gz at offset", "cut short")
		}
	}
}

func TestADamagedFileIsSkippedWholeAtEverySplitSize(t *testing.T) {
	lines := bytes.Repeat([]byte("never seen\n"), 50_000)
	wrongSum := compressed("gzip", lines)
	wrongSum[len(wrongSum)-5]++
	blocks, orders := sample("text/lines.txt.bz2"), sample("avro/order-null.avro")
	damaged := map[string][]byte{"0.gz": wrongSum, "1.gz": []byte("not gzip"), "2.bz2": blocks[:len(blocks)-9], "3.avro": orders[:30]}
	dir := folderOf(t, damaged)
	must(0, os.WriteFile(filepath.Join(dir, "4.gz"), compressed("gzip", []byte("a\n")), 0o600))
	must(0, os.WriteFile(filepath.Join(dir, "5"), []byte(strings.Repeat("b\n", 2000)), 0o600))
	want := "a\n" + strings.Repeat("b\n", 2000)

	refused(t, job.Spec{Inputs: []string{dir}}, "1.gz")
	for size, wantSplits := range map[string]int{"1000": 9, "100000000": 6} {
		settings := map[string]string{setting.SkipDamaged.Key: "true", setting.IdentityDropsKeys.Key: "true", splitSizeKey: size}
		spec := job.Spec{Inputs: []string{dir}, Settings: settings, Log: new(log)}
		wantSame(t, "cat", must(tryCat(t, spec)), want)
		if splits := must(job.Splits(t.Context(), nil, spec, true)); len(splits) != wantSplits {
			t.Errorf("got %d splits of %s bytes, want %d", len(splits), size, wantSplits)
		}
		for reducers := range 2 {
			spec.Reducers = &reducers
			o := run(t, spec)
			wantSame(t, "the output", sortedLines(cat(t, o.output)), want)
			listed := cat(t, filepath.Join(o.output, "_bad_records"))
			for name := range damaged {
				if strings.Count(o.log, name) != 1 || strings.Count(listed, name) != 1 {
					t.Errorf("%s is not named once in each of\n%s\n%s", name, o.log, listed)
				}
			}
			if got := o.Counters["Input"]["DAMAGED_FILES"]; got != int64(len(damaged)) {
				t.Errorf("counted %d", got)
			}
		}
		spec.Sample = 1
		wantSame(t, "a sample", cat(t, run(t, spec).output), "a\n")
	}
}
