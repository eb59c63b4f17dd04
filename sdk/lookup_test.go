package sdk_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/howdah/howdah/sdk"
	"github.com/howdah/howdah/sdk/jobtest"
)

func TestLookupGivesEveryMapAllOfAnEarlierOutput(t *testing.T) {
	counted := sdk.Collect(sdk.Map(tokenize).From("books").Merge(add)).Reducers(3)
	frequency := func(task *sdk.Task[string, int64], counts *sdk.Index[string, int64], word string) error {
		count, _ := counts.Get(word)
		task.Emit(word, count)
		return nil
	}
	books, asked := jobtest.Lines("a b a", "c a").Named("books"), jobtest.Lines("c", "x", "a")
	lookup := sdk.Lookup(counted, frequency)
	prints(t, jobtest.Check(t, sdk.MapOnly(lookup.Concurrent(2)), books, asked).Output, "[{c 1} {x 0} {a 3}]")
	prints(t, jobtest.Run(t, sdk.Collect(lookup.TotalOrder()).Reducers(2), books, asked).Output, "[{a 3} {c 1} {x 0}]")
	twice := sdk.Collect(sdk.Union(lookup, lookup.From("more"), sdk.Map(tokenize)))
	prints(t, jobtest.Run(t, twice, books, jobtest.Lines("a"), jobtest.Lines("b").Named("more")).Output, "[{a 3} {a 1} {b 1}]")

	unmerged := sdk.Lookup(sdk.MapOnly(sdk.Map(tokenize).From("books")), frequency)
	wantError(t, failure(sdk.MapOnly(unmerged), books, asked, jobtest.SkipBadRecords(9)), "has the key a twice")
}

// lookupOf makes a job that looks up as many copies of value as its input's line says.
func lookupOf[V any](value V) *sdk.Mapped[string, int64] {
	table := sdk.MapOnly(sdk.Map(func(task *sdk.Task[int64, V], _ sdk.Ignored, line string) error {
		count, err := strconv.Atoi(line)
		for key := range count {
			task.Emit(int64(key), value)
		}
		return err
	}))
	return sdk.Lookup(table, func(task *sdk.Task[string, int64], found *sdk.Index[int64, V], _ string) error {
		var keys int64
		for range found.All() {
			keys++
		}
		task.Emit("keys", keys)
		return nil
	})
}

func TestLookupRefusesWhatDoesNotFit(t *testing.T) {
	type nested struct {
		Text    *string
		Numbers []int64
		Tags    map[string]string
	}
	text, limit := strings.Repeat("x", 10_000), jobtest.Setting("howdah.lookup.max.mb", "1")
	for name, c := range map[string]struct {
		lookup  *sdk.Mapped[string, int64]
		fitting int
	}{
		"numbers":          {lookupOf(int64(1)), 1 << 20 / 30},
		"strings":          {lookupOf(text), 104},
		"what is nested":   {lookupOf(nested{&text, make([]int64, 1024), map[string]string{"a": text}}), 34},
		"two in each task": {sdk.Union(lookupOf(text), lookupOf(text)), 52},
	} {
		t.Run(name, func(t *testing.T) {
			job := sdk.Collect(c.lookup)
			lines := func(count int) jobtest.Input { return jobtest.Lines(strconv.Itoa(count)) }
			oneTask := jobtest.Setting("howdah.pack.min.tasks", "1")
			if got := jobtest.Run(t, job, lines(c.fitting), limit, oneTask).Output; got[0].Value != int64(c.fitting) {
				t.Errorf("got %v, want %d keys", got, c.fitting)
			}
			err := failure(job, lines(c.fitting+1), limit, oneTask, jobtest.SkipBadRecords(9))
			wantError(t, err, "does not fit in the 1 MiB of howdah.lookup.max.mb", "use sdk.Join")
		})
	}
}
