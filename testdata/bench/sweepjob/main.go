// Sweepjob makes up records of a given number and size, for ../sweep. Its one line of input starts it.
package main

import (
	"strconv"
	"strings"
	"time"

	"github.com/howdah/howdah/sdk"
)

var (
	records   = sdk.NewParam("records", 6_000_000, "how many records to emit")
	keys      = sdk.NewParam("keys", 1000, "how many keys they take turns with")
	keySize   = sdk.NewParam("key-size", 0, "bytes before each key's number")
	valueSize = sdk.NewParam("value-size", 8, "bytes in a string value")
)

type (
	flags struct{ Returned, Status string }
	order struct {
		ID       int64
		Day      time.Time
		Priority int32
	}
	sums struct {
		Quantity, Price, Discounted, Charge, Discount float64
		Count                                         int64
	}
	histogram = [4096]byte
	tally     = map[string]int64
)

func main() {
	one := func(int) int64 { return 1 }
	add := func(a, b int64) int64 { return a + b }
	row := func(i int) sums { return sums{Quantity: float64(i), Count: 1} }
	addSums := func(a, b sums) sums {
		return sums{a.Quantity + b.Quantity, a.Price + b.Price, a.Discounted + b.Discounted, a.Charge + b.Charge, a.Discount + b.Discount, a.Count + b.Count}
	}
	addTallies := func(a, b tally) tally {
		for name, n := range b {
			a[name] += n
		}
		return a
	}
	tallies := generate(word, func(i int) tally { return tally{"abc"[i%3:]: 1} })
	text := sdk.Map(func(task *sdk.Task[string, string], _ sdk.Ignored, _ string) error {
		value := strings.Repeat("v", valueSize.Get(task))
		return each(task, word, func(int) string { return value })
	})
	sdk.Serve(
		count("merge", generate(word, one).Merge(add)),
		count("plain", generate(word, one)),
		count("combine", generate(word, one).Combine(func(out *sdk.Combiner[int64], _ string, values *sdk.Values[int64]) error {
			var sum int64
			for n := range values.All() {
				sum += n
			}
			out.Emit(sum)
			return nil
		})),
		count("flags", generate(func(_ string, n int) flags { return flags{"ANR"[n%3:][:1], "FO"[n%2:][:1]} }, row).Merge(addSums)),
		count("orders", generate(orderKey, row).Merge(addSums)),
		count("orders-plain", generate(orderKey, row)),
		count("ids-plain", generate(func(_ string, n int) int64 { return int64(n) }, row)),
		count("arrays", generate(word, func(int) histogram { return histogram{1} }).Merge(func(a, b histogram) histogram {
			a[0] += b[0]
			return a
		})),
		count("maps", tallies.Merge(addTallies)),
		count("maps-plain", tallies),
		count("text", text),
	)
}

func word(prefix string, n int) string { return prefix + strconv.Itoa(n) }

func orderKey(_ string, n int) order {
	return order{int64(n), time.Unix(86400*int64(9000+n%2000), 0).UTC(), 0}
}

func generate[K, V any](key func(prefix string, n int) K, value func(int) V) *sdk.Mapped[K, V] {
	return sdk.Map(func(task *sdk.Task[K, V], _ sdk.Ignored, _ string) error { return each(task, key, value) })
}

func each[K, V any](task *sdk.Task[K, V], key func(prefix string, n int) K, value func(int) V) error {
	prefix, distinct, n := strings.Repeat("k", keySize.Get(task)), keys.Get(task), 0
	for i := range records.Get(task) {
		task.Emit(key(prefix, n), value(i))
		n++
		if n == distinct {
			n = 0
		}
	}
	return nil
}

// count reads every value, and writes next to nothing.
func count[K, V any](name string, mapped *sdk.Mapped[K, V]) *sdk.Job[string, int64] {
	return sdk.Reduce(mapped, func(_ *sdk.Task[string, int64], _ K, values *sdk.Values[V]) error {
		for range values.All() {
		}
		return nil
	}).Uses(records, keys, keySize, valueSize).Named(name)
}
