package sdk_test

import (
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/howdah/howdah/sdk"
	"github.com/howdah/howdah/sdk/jobtest"
	"github.com/howdah/howdah/serde/avro"
)

var (
	typedFormats = []string{"avro", "parquet"}
	rowFormats   = []string{"avro", "parquet", "csv", "json"}
)

// writeRows puts a file of rows in a folder, and returns its path.
func writeRows[Row any](t *testing.T, format, folder string, rows ...Row) string {
	t.Helper()
	copying := sdk.MapOnly(sdk.Identity[struct{}, Row]()).OutputFormat(format).Set("parquet.block.size", "8192")
	parts, _ := filepath.Glob(filepath.Join(jobtest.Write(t, copying, jobtest.Values(rows...)), "part-*"))
	earlier, _ := os.ReadDir(folder)
	path := filepath.Join(folder, fmt.Sprint(len(earlier), filepath.Base(parts[0])))
	must(t, os.MkdirAll(folder, 0o700))
	must(t, os.Rename(parts[0], path))
	return path
}

// rowTexts is a job that prints each row, through its pointers.
func rowTexts[Row any](bounds ...sdk.Bound) *sdk.Job[struct{}, string] {
	return sdk.MapOnly(sdk.Map(func(task *sdk.Task[struct{}, string], _ sdk.Ignored, row Row) error {
		text := fmt.Sprint(row)
		if _, prints := any(row).(fmt.Stringer); !prints {
			text = ""
			for _, field := range reflect.ValueOf(row).Fields() {
				if _, prints := field.Interface().(fmt.Stringer); !prints && field.Kind() == reflect.Pointer && !field.IsNil() {
					field = field.Elem()
				}
				text += fmt.Sprint(field, "|")
			}
		}
		task.Emit(struct{}{}, strings.TrimSuffix(text, "|"))
		return nil
	}).Where(bounds...))
}

func wantRows(t *testing.T, job *sdk.Job[struct{}, string], want []string, options ...jobtest.Option) *jobtest.Result[struct{}, string] {
	t.Helper()
	result := jobtest.Run(t, job, options...)
	var got []string
	for _, pair := range result.Output {
		got = append(got, pair.Value)
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("got %q, want %q", got, want)
	}
	return result
}

func wantRefusal[K, V any](t *testing.T, job *sdk.Job[K, V], path string, parts ...string) {
	t.Helper()
	_, err := jobtest.Try(job, jobtest.Files(path))
	wantError(t, err, parts...)
}

func TestEachPartIsReadByItsOwnSchema(t *testing.T) {
	type early struct {
		ID   int32  `avro:"trip_id"`
		City string `avro:"city"`
	}
	type late struct {
		Tip  float64 `avro:"tip"`
		Via  string  `avro:"via"`
		City string  `avro:"town"`
		ID   int64   `avro:"trip_id"`
	}
	type trip struct {
		TripID int64
		City   string `avro:"city,alias=town"`
		Tip    *float64
		Via    string `avro:",default=street"`
	}
	for _, format := range rowFormats {
		dir := t.TempDir()
		writeRows(t, format, dir, early{1, "Oslo"})
		writeRows(t, format, dir, late{2.5, "app", "Rome", 1 << 40})
		writeRows[late](t, format, dir)
		writeFile(t, filepath.Join(dir, "zero."+format), "")
		wantRows(t, rowTexts[trip](), []string{"1|Oslo|<nil>|street", "1099511627776|Rome|2.5|app"}, jobtest.Files(dir))
		wantRows(t, rowTexts[trip](sdk.Equal("via", "street")), []string{"1|Oslo|<nil>|street"}, jobtest.Files(dir))
		wantRows(t, rowTexts[trip](sdk.AtLeast("tip", 0)), []string{"1099511627776|Rome|2.5|app"}, jobtest.Files(dir))
	}
}

func TestARowOfNullsComesBack(t *testing.T) {
	type row struct {
		Name *string
		Age  *int64
		City *string
	}
	for _, format := range rowFormats {
		wantRows(t, rowTexts[row](), []string{"<nil>|<nil>|<nil>"}, jobtest.Files(writeRows(t, format, t.TempDir(), row{})))
	}
}

func TestFaultsNameFileRowColumnAndRemedy(t *testing.T) {
	type stored struct {
		ID  int64
		Tip *float64
	}
	rows := make([]stored, 700)
	for i := range rows {
		rows[i] = stored{int64(i + 1), new(float64)}
	}
	rows[600].Tip = nil
	path := writeRows(t, "parquet", t.TempDir(), rows...)
	plain := rowTexts[struct {
		ID  int64
		Tip float64
	}](sdk.Above("id", 599), sdk.Below("id", 603))
	wantRefusal(t, plain, path, path, "row 601", `column "Tip"`, "use a pointer")
	wantRefusal(t, rowTexts[struct{ ID string }](), path, path+" does not fit the mapper", `column "ID"`, "use int64")
	wantRefusal(t, rowTexts[struct{ Fare float64 }](), path, path+" does not fit the mapper", `field "Fare" (it has "ID", "Tip")`, "make it a pointer")
	wantRefusal(t, rowTexts[stored](sdk.Equal("tpi", 1)), path, path, `no column for the bound on "tpi"`)
	wantRefusal(t, rowTexts[stored](sdk.Equal("id", "one")), path, path, `the bound on "id" does not fit its int64 column`)
	wantRefusal(t, rowTexts[string](sdk.Equal("id", 1)), "doc.go", "doc.go", "not rows")

	result := wantRows(t, plain, []string{"600|0", "602|0"}, jobtest.Files(path), jobtest.SkipBadRecords(1))
	if bad := result.BadRecords; len(bad) != 1 || !strings.Contains(bad[0].Record, "601") {
		t.Errorf("the bad records are %+v", bad)
	}
}

func TestBoundsSkipWhatTheyCanAndChangeNoResult(t *testing.T) {
	type sale struct {
		ID    int64
		Day   time.Time `avro:",logical=date"`
		Shop  string
		Price sdk.Decimal `avro:",precision=9,scale=2"`
	}
	sales := make([]sale, 9000)
	for i := range sales {
		sales[i] = sale{int64(i), time.Date(2000, 1, 1+i, 0, 0, 0, 0, time.UTC), fmt.Sprint("shop", i%3), sdk.NewDecimal(int64(i), 2)}
	}
	since := sdk.NewParam("since", "1900-01-01", "the first day")
	job := rowTexts[struct{ ID int }](sdk.AtLeast("day", since), sdk.AtMost("price", 0.09), sdk.Equal("shop", "shop0", "shop2"))
	for _, format := range rowFormats {
		path, read := writeRows(t, format, t.TempDir(), sales...), map[string]map[string]int64{}
		for _, skip := range []string{"true", "false"} {
			result := wantRows(t, job, []string{"5", "6", "8", "9"}, jobtest.Files(path), jobtest.Param(since, "2000-01-06"), jobtest.Setting("howdah.bounds.skip", skip))
			read[skip] = result.Counters["org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter"]
		}
		if format == "parquet" && read["true"]["BYTES_SKIPPED"] <= read["false"]["BYTES_SKIPPED"] {
			t.Errorf("with and without skipping: %v", read)
		}
	}
	wantRows(t, rowTexts[struct{ ID int }](sdk.Below("day", sales[2].Day)), []string{"0", "1"}, jobtest.Values(sales[:5]...))
}

func TestBoundsOnTimesMindTheFractionOfASecond(t *testing.T) {
	type event struct {
		ID int
		At time.Time
	}
	var events []event
	for i := range 7 {
		events = append(events, event{i, time.Unix(0, 0).Add(time.Duration(i) * 500 * time.Millisecond)})
	}
	for _, format := range rowFormats {
		path := jobtest.Files(writeRows(t, format, t.TempDir(), events...))
		wantRows(t, rowTexts[struct{ ID int }](sdk.AtLeast("at", events[1].At), sdk.AtMost("at", events[4].At)), []string{"1", "2", "3", "4"}, path)
		wantRows(t, rowTexts[struct{ ID int }](sdk.Above("at", events[2].At), sdk.Below("at", events[6].At)), []string{"3", "4", "5"}, path)
		wantRows(t, rowTexts[struct{ ID int }](sdk.Equal("at", events[2].At)), []string{"2"}, path)
	}
	spelled := filepath.Join(t.TempDir(), "days.csv")
	must(t, os.WriteFile(spelled, []byte("id;day\n1;31.12.2025\n2;01.02.2026\n"), 0o600))
	wantRows(t, rowTexts[struct{ ID int }](sdk.AtLeast("day", "2026-01-01")), []string{"2"}, jobtest.Files(spelled))
}

type numbered struct{ N int64 }

func TestFoldersAreColumns(t *testing.T) {
	type typed struct {
		N    int64
		City *string
		At   time.Time
		Zip  int
	}
	for _, format := range rowFormats {
		dir := t.TempDir()
		writeRows(t, format, dir+"/city=a%2Fb+c/at=2026-01-01 10%3A00%3A00/zip=01234", numbered{1})
		writeRows(t, format, dir+"/city=__HIVE_DEFAULT_PARTITION__/at=2026-01-02/zip=9", numbered{2})
		all := jobtest.Files(dir)
		wantRows(t, rowTexts[typed](), []string{"1|a/b+c|2026-01-01 10:00:00 +0000 UTC|1234", "2|<nil>|2026-01-02 00:00:00 +0000 UTC|9"}, all)
		wantRows(t, rowTexts[struct{ Zip string }](), []string{"01234", "9"}, all)
		wantRows(t, rowTexts[struct{ Zip string }](), []string{"9"}, jobtest.Files(dir+"/*/*02/*/*"))
		wantRefusal(t, rowTexts[struct{ At int }](), dir, "the folder at=2026-01-02", `field "At"`)
		wantRefusal(t, rowTexts[struct{ City string }](), dir, "__HIVE_DEFAULT_PARTITION__", "use a pointer")
		for _, skip := range []string{"true", "false"} {
			option := jobtest.Setting("howdah.bounds.skip", skip)
			wantRows(t, rowTexts[numbered](sdk.Above("zip", 10)), []string{"1"}, all, option)
			wantRows(t, rowTexts[numbered](sdk.AtLeast("city", "")), []string{"1"}, all, option)
			wantRows(t, rowTexts[numbered](sdk.Equal("zip", 5)), nil, all, option)
			wantRows(t, rowTexts[numbered](sdk.Equal("zip", 9)), nil, jobtest.Files(dir+"/city=a*/*/*"), option)
		}
		// Listing this folder would fail.
		must(t, os.Symlink("nowhere", dir+"/city=a%2Fb+c/at=2026-01-01 10%3A00%3A00/zip=01234/broken"))
		wantRows(t, rowTexts[numbered](sdk.AtLeast("at", time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC))), []string{"2"}, all)
	}
}

func TestAWholeRowGainsTheFoldersBelowTheInputPath(t *testing.T) {
	for _, format := range typedFormats {
		dir := t.TempDir() + "/run=7"
		writeRows(t, format, dir+"/unit price=3/n=4", numbered{1})
		wantRows(t, rowTexts[avro.Record](), []string{`{"N": 1, "unit price": "3"}`}, jobtest.Files(dir))
		wantRows(t, rowTexts[avro.Record](sdk.Equal("unit price", 4)), nil, jobtest.Files(dir))
		wantRows(t, rowTexts[numbered](), []string{"1"}, jobtest.Files(dir))
	}
}

func TestMatchingByPosition(t *testing.T) {
	type hive struct {
		A int32  `avro:"_col0"`
		B string `avro:"_col1"`
		C bool   `avro:"_col2"`
	}
	type named struct {
		Dt   string
		ID   int64
		Name string
	}
	for _, format := range typedFormats {
		path := writeRows(t, format, t.TempDir()+"/dt=x", hive{1, "a", true}, hive{2, "b", true})
		wantRows(t, rowTexts[named](sdk.Above("id", 1)), []string{"x|2|b"}, jobtest.Files(path), jobtest.Setting("howdah.columns.by.position", "true"))
	}
	wantRefusal(t, rowTexts[named](), writeRows(t, "parquet", t.TempDir()+"/dt=x", hive{}), "set howdah.columns.by.position=true")
}

func TestFoundAvroFiles(t *testing.T) {
	const found = "../testdata/samples/found/"
	wantRows(t, rowTexts[struct{ Day time.Time }](sdk.Equal("day", "1000-01-01")), []string{"1000-01-01 00:00:00 +0000 UTC"}, jobtest.Files(found+"julian-dates.avro"))
	for name, why := range map[string]string{"decimal-quoted.avro": "precision is in quotes", "decimal-scale-over-precision.avro": "scale of 2 is over its precision of 1"} {
		wantRefusal(t, rowTexts[struct{ Price sdk.Decimal }](), found+name, why)
		wantRefusal(t, rowTexts[struct{ Price *big.Rat }](), found+name, why)
		wantRefusal(t, rowTexts[struct{ Price float64 }](), found+name, why)
		if result := jobtest.Run(t, rowTexts[struct{ Price []byte }](), jobtest.Files(found+name)); len(result.Output) == 0 {
			t.Errorf("%s has no rows of bytes", name)
		}
	}
}

func TestDecimalsAsKeysAndValues(t *testing.T) {
	sums := sdk.Collect(sdk.Map(func(task *sdk.Task[sdk.Decimal, sdk.Decimal], _ sdk.Ignored, line string) error {
		d, err := sdk.ParseDecimal(line)
		task.Emit(d, d)
		return err
	}).Merge(sdk.Decimal.Add))
	lines := jobtest.Lines("10", "1.50", "-2", "1.5", "0.1", "0.1", "0.1", "-100.25")
	text, err := os.ReadFile(filepath.Join(jobtest.Write(t, sums, lines), "part-r-00000"))
	if want := "-100.25\t-100.25\n-2\t-2\n0.1\t0.3\n1.50\t3.00\n10\t10\n"; string(text) != want || err != nil {
		t.Errorf("got %q and %v, want %q", text, err, want)
	}
	type priced struct {
		Free  sdk.Decimal
		Fixed *sdk.Decimal `avro:",precision=5,scale=2"`
	}
	price := sdk.NewDecimal(-15, 1)
	for _, format := range typedFormats {
		path := writeRows(t, format, t.TempDir(), priced{price, &price})
		wantRows(t, rowTexts[struct {
			Free  float64
			Fixed sdk.Decimal
		}](), []string{"-1.5|-1.50"}, jobtest.Files(path))
	}
}

func TestRowsThatDoNotParseAreBadRecordsLikeAnyOther(t *testing.T) {
	path := writeFile(t, filepath.Join(t.TempDir(), "n.csv"), "n\n1\nx\n-2\n3\ny\n")
	checking := sdk.MapOnly(sdk.Map(func(task *sdk.Task[struct{}, string], _ sdk.Ignored, row numbered) error {
		task.Emit(struct{}{}, fmt.Sprint(row.N))
		_ = make([]byte, row.N)
		return nil
	}))
	var bad []string
	for _, record := range wantRows(t, checking, []string{"1", "3"}, jobtest.Files(path), jobtest.SkipBadRecords(3)).BadRecords {
		bad = append(bad, fmt.Sprint(record.Offset, " ", record.Record))
	}
	prints(t, bad, `[4 x 6 {"N":-2} 11 y]`)
	wantError(t, failure(checking, jobtest.Files(path), jobtest.SkipBadRecords(2)), path, "more than the 2 bad records")
	wantRefusal(t, checking, path, path+" at offset 4", "--skip-bad-records")
}
