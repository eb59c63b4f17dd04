package jobtest_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/howdah/howdah/internal/test/diamond"
	"github.com/howdah/howdah/sdk"
	"github.com/howdah/howdah/sdk/jobtest"
)

func sortedLines[V any](pairs []jobtest.Pair[string, V]) (lines []string) {
	for _, pair := range pairs {
		lines = append(lines, fmt.Sprint(pair.Key, "\t", pair.Value))
	}
	slices.Sort(lines)
	return lines
}

func TestAGraphWithNamedOutputsInTheMiddle(t *testing.T) {
	job := diamond.Job(func(c *sdk.Context, step int, isMap bool) error {
		if step == 1 && isMap {
			c.Counter("test", "lines").Add(1)
		}
		return nil
	})
	result := jobtest.Check(t, job, jobtest.Lines("ab ba ab", "abc cab"), jobtest.Reducers(2))
	want := diamond.Want("ab ba ab abc cab")
	for name, got := range map[string][]string{
		"part":  sortedLines(result.Output),
		"words": sortedLines(jobtest.Named(result, diamond.Words).Output),
		"ends":  sortedLines(jobtest.Named(result, diamond.Ends).Output),
	} {
		if !slices.Equal(got, want[name]) {
			t.Errorf("%s holds %q, want %q", name, got, want[name])
		}
	}
	if lines := result.Counters["test"]["lines"]; lines != 2 {
		t.Errorf("the first step mapped %d lines, want each of 2 once", lines)
	}
}
