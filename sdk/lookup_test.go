package sdk_test

import (
	"testing"

	"github.com/howdah/howdah/sdk"
	"github.com/howdah/howdah/sdk/jobtest"
)

func TestLookupGivesEveryMapAllOfAnEarlierOutput(t *testing.T) {
	counted := sdk.Collect(sdk.Map(tokenize).From("books").Merge(add)).Reducers(3)
	frequency := func(task *sdk.Task[string, int64], counts map[string]int64, word string) error {
		task.Emit(word, counts[word])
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
