// Package diamond is a job for tests whose steps part and meet again, with named outputs on the way:
//
//	              / 2. totals by first byte \
//	1. word count                             4. both totals for each byte
//	              \ 3. totals by last byte  /
package diamond

import (
	"fmt"
	"slices"
	"strings"

	"github.com/howdah/howdah/sdk"
)

var (
	// Words gets each word's count from the reducers of step 1.
	Words = sdk.NewOutput[string, int64]("words")
	// Ends gets "first WORD" and "last WORD", with the word's count, from the mappers of steps 2 and 3.
	Ends = sdk.NewOutput[string, int64]("ends")
)

// A Hook is called before each record of a mapper and each key of a reducer. Steps count from 1.
type Hook func(c *sdk.Context, step int, isMap bool) error

type task = sdk.Task[string, int64]

// Job reads lines of ASCII text.
func Job(hook Hook) *sdk.Job[string, string] {
	sum := func(step int) func(*task, string, *sdk.Values[int64]) error {
		return func(t *task, key string, counts *sdk.Values[int64]) error {
			err := hook(t.Context, step, false)
			total := add(counts)
			if t.Emit(key, total); step == 1 {
				Words.Emit(t, key, total)
			}
			return err
		}
	}
	counts := sdk.Reduce(sdk.Map(func(t *task, _ sdk.Ignored, line string) error {
		for word := range strings.FieldsSeq(line) {
			t.Emit(word, 1)
		}
		return hook(t.Context, 1, true)
	}), sum(1))
	branch := func(step int, end string) *sdk.Mapped[string, int64] {
		totals := sdk.Reduce(sdk.Then(counts, func(t *task, word string, count int64) error {
			t.Emit(byteAt(end, word), count)
			Ends.Emit(t, end+" "+word, count)
			return hook(t.Context, step, true)
		}), sum(step))
		return sdk.Then(totals, func(t *task, key string, total int64) error {
			t.Emit(key, total)
			return hook(t.Context, 4, true)
		})
	}
	return sdk.Join(branch(2, "first"), branch(3, "last"), func(t *sdk.Task[string, string], key string, first, last *sdk.Values[int64]) error {
		t.Emit(key, fmt.Sprint(add(first), " ", add(last)))
		return hook(t.Context, 4, false)
	}).Uses(Words, Ends)
}

func add(values *sdk.Values[int64]) (total int64) {
	for n := range values.All() {
		total += n
	}
	return total
}

func byteAt(end, word string) string {
	if end == "first" {
		return word[:1]
	}
	return word[len(word)-1:]
}

// Want returns the sorted lines that the job writes as text, by what its files' names have before
// their first "-": part, words or ends.
func Want(text string) map[string][]string {
	counts, totals := map[string]int{}, map[string][2]int{}
	for word := range strings.FieldsSeq(text) {
		counts[word]++
	}
	want := map[string][]string{}
	for word, count := range counts {
		want["words"] = append(want["words"], fmt.Sprint(word, "\t", count))
		for i, end := range []string{"first", "last"} {
			want["ends"] = append(want["ends"], fmt.Sprint(end, " ", word, "\t", count))
			total := totals[byteAt(end, word)]
			total[i] += count
			totals[byteAt(end, word)] = total
		}
	}
	for key, total := range totals {
		want["part"] = append(want["part"], fmt.Sprint(key, "\t", total[0], " ", total[1]))
	}
	for _, lines := range want {
		slices.Sort(lines)
	}
	return want
}
