package table_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/sdk/internal/table"
)

// Joining is not commutative, so the model also checks the order of merges.
func join(a, b string) string { return a + b }

func adder[V any](tab *table.Table[V]) func(string, V) {
	return func(key string, value V) {
		if tab.Add(key, value) {
			tab.Step()
			tab.Grow(1 << 30)
		}
	}
}

func randomKey(random *rand.Rand) string {
	lengths := []int{0, 1, 7, 8, 9, 14, 15, 16, 17, 40, 5000}
	key := make([]byte, lengths[random.IntN(len(lengths))])
	for i := max(0, len(key)-5); i < len(key); i++ {
		key[i] = "\x00a\xff\x10"[random.IntN(4)]
	}
	return string(key)
}

func TestAgreesWithAMap(t *testing.T) {
	for _, ordered := range []bool{false, true} {
		for _, batchSize := range []int{1, 5, table.BatchSize} {
			random := rand.New(rand.NewPCG(1, uint64(batchSize)))
			var beats uint64
			tab := table.New(join, table.Options{Ordered: ordered, Batch: batchSize, Beats: &beats})
			add := adder(tab)
			for round := range 2 {
				want, arrival := map[string]string{}, []string(nil)
				for i := range 20_000 {
					key, value := randomKey(random), fmt.Sprint(i%10)
					if _, seen := want[key]; !seen {
						arrival = append(arrival, key)
					}
					want[key] += value
					add(key, value)
				}
				tab.Step()
				tab.Step()
				got, yielded := map[string]string{}, []string(nil)
				for key, value := range tab.All() {
					key = strings.Clone(key)
					got[key], yielded = *value, append(yielded, key)
				}
				if !maps.Equal(got, want) || len(yielded) != len(want) || tab.Len() != len(want) {
					t.Fatalf("ordered %v, batch %d, round %d: %d keys differ from the model's %d", ordered, batchSize, round, len(yielded), len(want))
				}
				if ordered && !slices.Equal(yielded, arrival) {
					t.Fatalf("batch %d: keys are not in order of arrival", batchSize)
				}
				tab.Clear()
			}
			if beats != 40_000 {
				t.Errorf("counted %d additions, want 40000", beats)
			}
		}
	}
}

func TestBytesAfterAKeyDoNotMatter(t *testing.T) {
	padded := [16]byte([]byte("\xffbcdefghijklmnop"))
	for n := range table.LongestShort + 1 {
		if cut, made := table.CutShort(&padded, n), table.MakeShort(string(padded[:n])); cut != made {
			t.Errorf("%d bytes are cut as %x, and made as %x", n, cut, made)
		}
	}
}

func BenchmarkAdd(b *testing.B) {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 1)), 1.1, 2, 1_000_000)
	keys := make([]string, 1<<21)
	for i := range keys {
		keys[i] = fmt.Sprint("w", zipf.Uint64())
	}
	add := adder(table.New(func(a, b int64) int64 { return a + b }, table.Options{Batch: table.BatchSize, Beats: new(uint64)}))
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		add(keys[i%len(keys)], 1)
	}
}

func TestFingerprintSeesEveryByte(t *testing.T) {
	seen := map[uint64]bool{}
	for size := range 40 {
		for changed := -1; changed < size; changed++ {
			key := make([]byte, size)
			if changed >= 0 {
				key[changed] = 1
			}
			fingerprint := table.Fingerprint(string(key))
			if seen[fingerprint] {
				t.Errorf("byte %d of %d makes no difference", changed, size)
			}
			seen[fingerprint] = true
		}
	}
}
