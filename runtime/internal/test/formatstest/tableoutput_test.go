package formatstest

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/howdah/howdah/runtime/job"
	"github.com/howdah/howdah/sdk"
)

type seller struct {
	Name string `avro:"name"`
	Rank *int32 `avro:"rank"`
}

type writtenSale struct {
	ID     int64            `avro:"id"`
	Region string           `avro:"region"`
	At     time.Time        `avro:"at"`
	Price  sdk.Decimal      `avro:"price,precision=9,scale=2"`
	Total  sdk.Decimal      `avro:"total"`
	Share  float64          `avro:"share"`
	Paid   bool             `avro:"paid"`
	Note   *string          `avro:"note"`
	Raw    []byte           `avro:"raw"`
	Tags   []string         `avro:"tags"`
	Counts map[string]int64 `avro:"counts"`
	Seller seller           `avro:"seller"`
}

var oddSales = sdk.NewOutput[string, int64]("odd")

// salesJob files a sale for each number under its region, and fails on any other line.
func salesJob(regions int) job.Program {
	byRegion := func(task *sdk.Task[string, int64], _ sdk.Ignored, line string) error {
		n, err := strconv.ParseInt(line, 10, 64)
		if err == nil {
			task.Emit(fmt.Sprint("r/", n%int64(regions)), n)
		}
		return err
	}
	file := func(task *sdk.Task[struct{}, writtenSale], region string, numbers *sdk.Values[int64]) error {
		for n := range numbers.All() {
			sale := writtenSale{
				ID: 1<<60 + n, Region: region, At: time.Unix(1767225600+n, 5000), Price: sdk.NewDecimal(-n, 2), Total: sdk.NewDecimal(n, 1),
				Share: float64(n), Paid: true, Raw: []byte{0xff}, Tags: []string{"a", "b"}, Counts: map[string]int64{"k": n}, Seller: seller{Name: "Zoë"},
			}
			if n%3 == 1 {
				sale.Note = new("one,\n\"two\"")
			}
			if n%2 == 1 {
				oddSales.Emit(task, region, n)
			}
			task.EmitTo(sdk.Folder("region", region), struct{}{}, sale)
		}
		return nil
	}
	return inProcess(sdk.Reduce(sdk.Map(byRegion), file).Uses(oddSales))
}

func runSales(t *testing.T, format, codec string, count, regions, reducers int) outcome {
	lines := []byte("bad\n")
	for n := range count {
		lines = fmt.Appendln(lines, n)
	}
	return run(t, job.Spec{
		Program: salesJob(regions), Inputs: []string{fileOf(t, "numbers", lines)}, OutputFormat: format, Compress: codec, Reducers: &reducers, SkipBadRecords: 1,
	})
}

func (o outcome) files() (names []string) {
	must(0, fs.WalkDir(os.DirFS(o.output), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	}))
	return names
}

func (o outcome) text(name string) string {
	return string(must(os.ReadFile(filepath.Join(o.output, name))))
}

func TestOnlyATablesOwnFilesAreVisible(t *testing.T) {
	for format, want := range map[string]string{
		"parquet": "",
		"json": `{"id":1152921504606846977,"at":"2026-01-01T00:00:01.000005Z","price":-0.01,"total":0.1,"share":1.0,"paid":true,` +
			`"note":"one,\n\"two\"","raw":"/w==","tags":["a","b"],"counts":{"k":1},"seller":{"name":"Zoë","rank":null}}` + "\n",
		"csv": "id,at,price,total,share,paid,note,raw,tags,counts,seller\n1152921504606846977,2026-01-01T00:00:01.000005Z,-0.01,0.1,1.0,true," +
			"\"one,\n" + `""two""",/w==,"[""a"",""b""]","{""k"":1}","{""name"":""Zoë"",""rank"":null}"` + "\n",
	} {
		o := runSales(t, format, "", 2, 2, 1)
		wantSame(t, "the files", strings.Join(o.files(), " "), strings.ReplaceAll(
			"_SUCCESS _bad_records/step1-m-00000.jsonl _outputs/odd/odd-r-00000.X region=r%2F0/part-r-00000.X region=r%2F1/part-r-00000.X", "X", format))
		if want != "" {
			wantSame(t, format, o.text("region=r%2F1/part-r-00000."+format), want)
		}
		if format == "json" {
			wantSame(t, "the named output", o.text("_outputs/odd/odd-r-00000.json"), `{"key":"r/1","value":1}`+"\n")
		}
	}
}

func TestATableWithoutFoldersKeepsItsEmptyParts(t *testing.T) {
	o := runSales(t, "csv", "gzip", 0, 1, 2)
	if parts := o.parts(); len(parts) != 2 || !strings.HasSuffix(parts[1], "-00001.csv.gz") {
		t.Errorf("got %v", parts)
	}
}

func TestATableWithMoreFoldersThanOpenFiles(t *testing.T) {
	o := runSales(t, "parquet", "zstd", 400, 40, 1)
	again := run(t, job.Spec{Inputs: []string{o.output + "/region=*"}, OutputFormat: "json"})
	var rows string
	for _, part := range again.parts() {
		rows += again.text(filepath.Base(part))
	}
	if len(o.files()) != 43 || strings.Count(rows, "\n") != 400 || !strings.Contains(rows, `"counts":{"k":399}`) {
		t.Errorf("got %d files, and %.300s", len(o.files()), rows)
	}
}

func TestAJobsOwnFormatWinsOverATables(t *testing.T) {
	own := sdk.Collect(sdk.Identity[int64, string]()).RegisterOutputFormat("json", bracketedLines{})
	o := run(t, job.Spec{Program: inProcess(own), Inputs: []string{fileOf(t, "lines", []byte("a\n"))}, OutputFormat: "json"})
	if got := string(must(os.ReadFile(o.parts()[0]))); !strings.HasPrefix(got, "[") {
		t.Errorf("got %q", got)
	}
}

func TestJudgeTableOutput(t *testing.T) {
	if os.Getenv("HOWDAH_TEST_LONG") == "" {
		t.Skip("runs DuckDB, pyarrow and Spark; set HOWDAH_TEST_LONG=1")
	}
	args := []string{"-B", "testdata/read_tables.py"}
	for way := range slices.Chunk([]string{"csv", "", "json", "gzip", "parquet", "", "parquet", "zstd"}, 2) {
		args = append(args, way[0], runSales(t, way[0], way[1], 60_000, 2, 3).output)
	}
	if out, err := exec.CommandContext(t.Context(), "python3", args...).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
