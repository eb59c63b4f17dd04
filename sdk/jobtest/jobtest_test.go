package jobtest_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/howdah/howdah/sdk"
	"github.com/howdah/howdah/sdk/jobtest"
	"github.com/howdah/howdah/serde/avro"
)

type count = jobtest.Pair[string, int64]

func tokenize(task *sdk.Task[string, int64], _ sdk.Ignored, line string) error {
	for word := range sdk.Words(line) {
		task.Emit(word, 1)
	}
	return nil
}

func add[N int64 | float32 | float64](a, b N) N { return a + b }

func total(task *sdk.Task[string, int64], word string, counts *sdk.Values[int64]) error {
	var sum int64
	for n := range counts.All() {
		sum += n
	}
	task.Counter("words", "distinct").Add(1)
	task.Emit(word, sum)
	return nil
}

func wordCount() *sdk.Job[string, int64] { return sdk.Reduce(sdk.Map(tokenize).Merge(add), total) }

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRun(t *testing.T) {
	file := filepath.Join(t.TempDir(), "words.txt")
	if err := os.WriteFile(file, []byte("c b\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	result := jobtest.Run(t, wordCount().OutputFormat("avro"), jobtest.Lines("a b", "b"), jobtest.Files(file), jobtest.Reducers(2))
	// Text.hashCode of one letter is 31 plus its code.
	equal(t, result.Partitions, [][]count{{{"a", 1}, {"c", 1}}, {{"b", 3}}})
	equal(t, result.Output, []count{{"a", 1}, {"c", 1}, {"b", 3}})
	equal(t, result.Counters["words"]["distinct"], 3)
}

func TestNoRecords(t *testing.T) {
	for _, input := range []jobtest.Input{jobtest.Lines(), jobtest.Values[string]()} {
		equal(t, jobtest.Check(t, wordCount(), input).Partitions, [][]count{nil})
	}
}

func TestMapperAndReducerAlone(t *testing.T) {
	equal(t, jobtest.Run(t, jobtest.Mapper(tokenize), jobtest.Values("b a", "b")).Output, []count{{"b", 1}, {"a", 1}, {"b", 1}})
	equal(t, jobtest.Run(t, jobtest.Reducer(total), jobtest.Records(count{"b", 2}, count{"a", 5}, count{"b", 3})).Output, []count{{"a", 5}, {"b", 5}})
}

func TestValuesGoWhereTheMapperWantsThem(t *testing.T) {
	job := jobtest.Mapper(func(task *sdk.Task[string, int64], key string, _ sdk.Ignored) error {
		return tokenize(task, sdk.Ignored{}, key)
	})
	equal(t, jobtest.Run(t, job, jobtest.Values("a")).Output, []count{{"a", 1}})
}

func TestGenericRecordsOfTwoSchemas(t *testing.T) {
	var records []avro.Record
	for _, field := range []string{"a", "b"} {
		schema, err := avro.ParseSchema(`{"type":"record","name":"R","fields":[{"name":"` + field + `","type":"int","default":7}]}`)
		if err != nil {
			t.Fatal(err)
		}
		record, err := avro.NewRecord(schema)
		if err != nil {
			t.Fatal(err)
		}
		records = append(records, record)
	}
	result := jobtest.Check(t, sdk.Collect(sdk.Identity[struct{}, avro.Record]()), jobtest.Values(records...))
	equal(t, fmt.Sprint(result.Output), `[{{} {"a": 7}} {{} {"b": 7}}]`)
}

var (
	shortest = sdk.NewParam("shortest", 1, "the fewest letters in a word")
	rejects  = sdk.NewOutput[int32, string]("rejects").Format("text")
)

func sift() *sdk.Job[string, struct{}] {
	return sdk.MapOnly(sdk.Map(func(task *sdk.Task[string, struct{}], _ sdk.Ignored, word string) error {
		banned, err := os.ReadFile(task.SideFile("banned"))
		switch {
		case word == "":
			return errors.New("no word")
		case len(word) < shortest.Get(task) || word == string(banned):
			rejects.Emit(task, int32(len(word)), word)
		default:
			task.EmitTo(word[:1], word, struct{}{})
		}
		return err
	}).From("words").InputFormat("avro")).Uses(shortest, rejects).LazyOutput()
}

func TestOptionsAndFurtherOutputs(t *testing.T) {
	options := []jobtest.Option{
		jobtest.Values("pear", "fig", "", "apple", "plum").Named("words"),
		jobtest.Param(shortest, 4), jobtest.SideText("banned", "plum"), jobtest.SkipBadRecords(1),
	}
	result := jobtest.Check(t, sift(), options...)
	equal(t, result.Folders, map[string][]jobtest.Pair[string, struct{}]{"a": {{Key: "apple"}}, "p": {{Key: "pear"}}})
	equal(t, jobtest.Named(result, rejects).Output, []jobtest.Pair[int32, string]{{3, "fig"}, {4, "plum"}})
	if bad := result.BadRecords; len(bad) != 1 || bad[0].Offset != 2 || bad[0].Error != "no word" {
		t.Errorf("bad records: %+v", bad)
	}

	text, err := os.ReadFile(filepath.Join(jobtest.Write(t, sift(), options...), "rejects-m-00000"))
	equal(t, err, nil)
	equal(t, string(text), "3\tfig\n4\tplum\n")
}

func TestTryReturnsErrors(t *testing.T) {
	for want, options := range map[string][]jobtest.Option{
		"the mapper failed: no word": {jobtest.Values("").Named("words"), jobtest.SideText("banned", "")},
		`no input named "wards"`:     {jobtest.Values("a").Named("wards")},
		"both files and Go values":   {jobtest.Values("a").Named("words"), jobtest.Lines("b").Named("words")},
		"does not fit the mapper":    {jobtest.Values(1.5).Named("words")},
		"no serialization accepts":   {jobtest.Values(make(chan int)).Named("words")},
	} {
		if _, err := jobtest.Try(sift(), options...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// A listener hears what Check reports.
type listener struct {
	*testing.T
	report, log string
}

func (l *listener) Log(args ...any) { l.log += fmt.Sprint(args...) }

func (l *listener) Error(args ...any) { l.report += fmt.Sprint(args...) }

func reportOn[K, V any](t *testing.T, job *sdk.Job[K, V], options ...jobtest.Option) string {
	t.Helper()
	l := &listener{T: t}
	jobtest.Check(l, job, options...)
	return l.report
}

func readings[N float32 | float64]() *sdk.Mapped[string, N] {
	return sdk.Map(func(task *sdk.Task[string, N], _ sdk.Ignored, line string) error {
		key, text, _ := strings.Cut(line, " ")
		n, err := strconv.ParseFloat(text, 64)
		task.Emit(key, N(n))
		return err
	})
}

func mean(out *sdk.Combiner[float64], _ string, values *sdk.Values[float64]) error {
	var sum, n float64
	for value := range values.All() {
		sum, n = sum+value, n+1
	}
	out.Emit(sum / n)
	return nil
}

// numbering gives each word its place in the split or partition.
type numbering struct{ seen int64 }

func (n *numbering) Map(task *sdk.Task[string, int64], _ sdk.Ignored, word string) error {
	n.seen++
	task.Emit(word, n.seen)
	return nil
}

func (n *numbering) Reduce(task *sdk.Task[string, int64], word string, _ *sdk.Values[int64]) error {
	return n.Map(task, sdk.Ignored{}, word)
}

func newNumbering() *numbering { return &numbering{} }

func TestCheckReportsChanges(t *testing.T) {
	averaging := sdk.Collect(readings[float64]().Combine(mean))
	filler := slices.Repeat([]string{"b 1"}, 40)
	var shared numbering
	for _, c := range []struct{ name, report, want string }{
		{"three values", reportOn(t, averaging, jobtest.Lines("a 1", "a 2", "a 6")), "combined 2 at a time:\n  lost:   \"a\\t3.0\"\n  gained: \"a\\t3.75\""},
		{"values far apart", reportOn(t, averaging, jobtest.Lines(slices.Concat([]string{"a 1"}, filler, []string{"a 2"}, filler, []string{"a 6"})...)), "at a time"},
		{"large values", reportOn(t, averaging, jobtest.Lines("a 1700000001", "a 1700000002", "a 1700000006")), "at a time"},
		{"large whole numbers", reportOn(t, sdk.Reduce(sdk.Identity[string, int64]().Merge(func(a, b int64) int64 { return a | b }), total),
			jobtest.Records(count{"a", 1<<60 + 1}, count{"a", 1})), "nothing is combined"},
		{"merge", reportOn(t, sdk.Reduce(sdk.Map(tokenize).Merge(func(a, _ int64) int64 { return a }), total), jobtest.Lines("a a")), "nothing is combined"},
		{"mapper on lines", reportOn(t, sdk.Collect(sdk.MapWith(newNumbering)), jobtest.Lines("a", "b")), "splits"},
		{"mapper on values", reportOn(t, sdk.MapOnly(sdk.MapWith(newNumbering)), jobtest.Values("a", "b")), "splits"},
		{"reducer", reportOn(t, sdk.ReduceWith(sdk.Map(tokenize), newNumbering), jobtest.Lines("a b")), "with -r 2"},
		{"shared state", reportOn(t, jobtest.Mapper(shared.Map), jobtest.Lines("a")), "only run again"},
		{"partitioner", reportOn(t, sdk.Collect(sdk.Map(tokenize).PartitionBy(func(string, int) int { return 2 })), jobtest.Lines("a")), "fails with -r 2"},
	} {
		if !strings.Contains(c.report, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, c.report, c.want)
		}
	}
}

func TestCheckRaisesNoFalseAlarm(t *testing.T) {
	var lines []string
	for i := range 20 {
		lines = append(lines, fmt.Sprintf("k%d %g", i%2, 1/float64(i+3)))
	}
	fractions := jobtest.Lines(append(lines, "z 0.1", "z 0.2", "z -0.3")...)
	jobtest.Check(t, sdk.Collect(readings[float64]().Merge(add)), fractions)
	jobtest.Check(t, sdk.Collect(readings[float32]().Merge(add)), fractions)
	// These sum to 1 or to 0.9999999999999999.
	tenths := jobtest.Lines(slices.Repeat([]string{"a 0.1"}, 10)...)
	jobtest.Check(t, sdk.Reduce(readings[float64]().Merge(add), func(task *sdk.Task[string, string], key string, values *sdk.Values[float64]) error {
		var sum float64
		for value := range values.All() {
			sum += value
		}
		task.Emit(key, fmt.Sprint(sum))
		return nil
	}), tenths)

	words := jobtest.Lines("b a", "c a")
	jobtest.Check(t, sdk.ReduceWith(sdk.Map(tokenize), newNumbering).Reducers(1), words)
	jobtest.Check(t, wordCount(), words, jobtest.Reducers(3))
	jobtest.Check(t, sdk.Reduce(sdk.Map(tokenize), total), words, jobtest.Reducers(0))
	jobtest.Check(t, jobtest.Mapper(func(task *sdk.Task[string, int64], offset int64, _ string) error {
		task.Emit(task.InputFile(), offset)
		return nil
	}), words)
}

func BenchmarkRun(b *testing.B) {
	for b.Loop() {
		jobtest.Run(b, wordCount(), jobtest.Lines("a b", "b"))
	}
}
