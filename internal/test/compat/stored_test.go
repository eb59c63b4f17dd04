package compat

import (
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/howdah/howdah/sdk"
	"github.com/howdah/howdah/sdk/jobtest"
)

var store = flag.String("store", "", "write the files of this `release` under testdata/stored")

// A sale stands for a user's type, whose schema Howdah derives. It must never change.
type sale struct {
	Item   string    `avro:"item"`
	Day    time.Time `avro:"day,logical=date"`
	Cents  int64
	Weight float64
	Note   *string
	Tags   []string
	Stock  map[string]int32
}

var sales = []jobtest.Pair[string, sale]{
	{Key: "north", Value: sale{"tea", time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC), -1 << 40, 0.25, new("naïve"), []string{"a", ""}, map[string]int32{"x": 7}}},
	{Key: "südost", Value: sale{"", time.Date(1969, 12, 31, 0, 0, 0, 0, time.UTC), 0, -3e300, nil, []string{"b"}, map[string]int32{"": -1}}},
}

func TestStoredFilesOpenWhole(t *testing.T) {
	if *store != "" {
		storeFiles(t, filepath.Join("testdata/stored", *store))
	}
	files, err := filepath.Glob("testdata/stored/*/*")
	if err != nil || len(files) == 0 {
		t.Fatal("found no stored files: ", err)
	}
	for _, file := range files {
		t.Run(file, func(t *testing.T) {
			if got := jobtest.Run(t, sdk.MapOnly(sdk.Identity[string, sale]()), jobtest.Files(file)).Output; !reflect.DeepEqual(got, sales) {
				t.Errorf("got %+v, want %+v", got, sales)
			}
		})
	}
}

func storeFiles(t *testing.T, dir string) {
	if err := os.Mkdir(dir, 0o777); err != nil { // What a release wrote is never written again.
		t.Fatal(err)
	}
	const compress = "mapreduce.output.fileoutputformat.compress"
	write := func(format, codec, layout string) {
		job := sdk.MapOnly(sdk.Identity[string, sale]()).OutputFormat(format)
		if codec != "none" {
			job = job.Set(compress, "true").Set(compress+".codec", codec).Set(compress+".type", layout)
		}
		parts, _ := filepath.Glob(jobtest.Write(t, job, jobtest.Records(sales...)) + "/part-*")
		if len(parts) != 1 {
			t.Fatalf("got the parts %q, want one", parts)
		}
		if err := os.WriteFile(filepath.Join(dir, layout+"-"+codec+"."+format), readFile(t, parts[0]), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for _, codec := range []string{"none", "deflate", "bzip2", "snappy", "zstd"} {
		write("avro", codec, "block")
		write("sequencefile", codec, "record")
	}
	for _, codec := range []string{"gzip", "lz4"} {
		write("sequencefile", codec, "block")
	}
}

func readFile(t *testing.T, path string) []byte {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}
