package jobtest_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/howdah/howdah/sdk"
	"github.com/howdah/howdah/sdk/jobtest"
)

func wantReport(t *testing.T, report, want string) {
	t.Helper()
	if !strings.Contains(report, want) || want == "" && report != "" {
		t.Errorf("got %q, want %q", report, want)
	}
}

func average[N float32 | float64](a, b N) N { return (a + b) / 2 }

func TestCheckRegroupsMerges(t *testing.T) {
	subtract := func(a, b float64) float64 { return a - b }
	for name, c := range map[string]struct {
		merge       func(a, b float64) float64
		lines, want string
	}{
		"average":           {average[float64], "a 1,a 2,a 6", "(a+b)+c:\n  lost:   \"a\\t3.75\"\n  gained: \"a\\t2.5\""},
		"average of two":    {average[float64], "a 1,a 2", "emitted twice"},
		"tiny":              {average[float64], "a 1e-14,a 2e-14,a 6e-14", "a+(b+c)"},
		"tiny beside large": {average[float64], "a 1e-14,a 2e-14,a 6e-14,b 1000", "output changes"},
		"subtract":          {subtract, "a 1,a 2,a 6", "a+(b+c)"},
		"subtract two":      {subtract, "a 5,a 3", "emitted twice"},
		"distance":          {func(a, b float64) float64 { return math.Abs(a - b) }, "a 1,a 2,a 6", "a+(b+c)"},
		"large terms":       {add[float64], "a 1e9,a -1e9,a 0.1", ""},
		"tiny terms":        {add[float64], "a 1e-21,a 2e-21,a -3e-21", ""},
		"first":             {func(a, _ float64) float64 { return a }, "a 1,a 2,a 6", ""},
	} {
		t.Run(name, func(t *testing.T) {
			wantReport(t, reportOn(t, sdk.Collect(readings[float64]().Merge(c.merge)), jobtest.Lines(strings.Split(c.lines, ",")...)), c.want)
		})
	}
	wantReport(t, reportOn(t, sdk.Collect(readings[float32]().Merge(average)), jobtest.Lines("a 1e-6", "a 2e-6", "a 6e-6")), "a+(b+c)")
}

const ownProcess = "when each task has a process of its own"

var (
	lengths = map[string]int64{}
	heading string
)

func noteLength(task *sdk.Task[string, int64], _ sdk.Ignored, word string) error {
	lengths[word] = int64(len(word))
	task.Emit(word, 1)
	return nil
}

func recallLength(task *sdk.Task[string, int64], word string, _ *sdk.Values[int64]) error {
	task.Emit(word, lengths[word])
	return nil
}

func underHeading(task *sdk.Task[string, string], _ sdk.Ignored, line string) error {
	if strings.HasPrefix(line, "#") {
		heading = line
	} else {
		task.Emit(heading, line)
	}
	return nil
}

func TestCheckFindsStateThatTasksShare(t *testing.T) {
	jobtest.Check(t, wordCount(), jobtest.Lines("a"))
	t.Run("from mapper (a|b) to/reducer", func(t *testing.T) {
		t.Parallel()
		wantReport(t, reportOn(t, sdk.Reduce(sdk.Map(noteLength), recallLength), jobtest.Lines("pear", "fig")), ownProcess)
	})
	for _, input := range []jobtest.Input{jobtest.Lines("#a", "b", "c"), jobtest.Values("#a", "b")} {
		t.Run("between splits", func(t *testing.T) {
			t.Chdir(t.TempDir())
			wantReport(t, reportOn(t, jobtest.Mapper(underHeading), input), ownProcess)
		})
	}
	t.Run("in a later call, as a failure", func(t *testing.T) {
		for _, c := range []struct {
			relies bool
			want   string
		}{{false, ""}, {true, "the job fails " + ownProcess}} {
			var last *string
			job := sdk.Reduce(sdk.Map(func(task *sdk.Task[string, string], _ sdk.Ignored, line string) error {
				last = &line
				task.Emit(line, "")
				return nil
			}), func(task *sdk.Task[string, string], key string, _ *sdk.Values[string]) error {
				if c.relies {
					task.Emit(key, *last)
				}
				return nil
			})
			wantReport(t, reportOn(t, job, jobtest.Lines("a")), c.want)
		}
	})
}

var units = sync.OnceValue(func() map[string]int64 { return map[string]int64{"dozen": 12, "score": 20} })

func scaled(factor int64) *sdk.Job[string, int64] {
	return sdk.Reduce(sdk.Map(func(task *sdk.Task[string, int64], _ sdk.Ignored, word string) error {
		task.Emit(word, factor*units()[word])
		return nil
	}), total)
}

func TestCheckAllowsWhatIsOnlyRead(t *testing.T) {
	l := &listener{T: t}
	jobtest.Check(l, scaled(2), jobtest.Lines("dozen", "score", "dozen"))
	equal(t, l.report+l.log, "")
}

// setByAnEarlierTest is false in a process that runs only one subtest.
var setByAnEarlierTest bool

func TestCheckBlamesNoJobForItsTest(t *testing.T) {
	t.Run("earlier", func(*testing.T) { setByAnEarlierTest = true })
	for name, factor := range map[string]func(*testing.T) int64{
		"another job in each process": func(*testing.T) int64 { return int64(os.Getpid()) },
		"never reached again": func(t *testing.T) int64 {
			if !setByAnEarlierTest {
				t.Skip()
			}
			return 1
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := &listener{T: t}
			jobtest.Check(l, scaled(factor(t)), jobtest.Lines("dozen"))
			equal(t, l.report, "")
			wantReport(t, l.log, "has not tried the tasks in separate processes")
		})
	}
}

func TestCheckStartsFewProcessesForALongTable(t *testing.T) {
	l := &listener{T: t}
	for i := range int64(6) {
		jobtest.Check(l, jobtest.Mapper(tokenize), jobtest.Values(fmt.Sprint(i)))
	}
	equal(t, l.report, "")
	equal(t, strings.Count(l.log, "only for the first 4"), 2)
}
