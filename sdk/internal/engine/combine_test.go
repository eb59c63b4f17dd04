package engine

import (
	"math"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/sdk/internal/table"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/avro"
	"github.com/howdah/howdah/serde/writable"
)

func newTestRun(tableMB int) *Run {
	settings := formats.Settings{"howdah.combine.table.mb": strconv.Itoa(tableMB)}
	factory := serde.NewFactory(nil, writable.Serialization{}, avro.Serialization{})
	return NewRun(protocol.TaskRequest{Setup: protocol.Setup{Settings: settings}}, factory, nil)
}

// combineInto puts a side's combining in front of write.
func combineInto[K, V any](r *Run, plan ValuePlan[K, V], write func(K, V)) (emit func(K, V), flush func()) {
	return Side[K, V]{Values: plan}.Open(r).combining(func(*int64) func(K, V) { return write })
}

// written merges records whose keys are given by number, and returns how many records come out.
func written[V any](t *testing.T, tableMB, records int, key func(i int) int, one V, merge func(a, b V) V, count func(V) int) (out int) {
	t.Helper()
	var total int
	emit, flush := combineInto(newTestRun(tableMB), ValuePlan[int64, V]{Merge: merge}, func(_ int64, value V) { out, total = out+1, total+count(value) })
	for i := range records {
		emit(int64(key(i)), one)
	}
	flush()
	if total != records {
		t.Errorf("of %d records, %d came out", records, total)
	}
	return out
}

func add(a, b int) int { return a + b }

func itself(n int) int { return n }

func TestOneKeyMoreCostsLittleMore(t *testing.T) {
	const rounds = 10
	// A table of 1 MiB holds 20,480 keys, and the early verdict comes at 131,072.
	for _, c := range []struct{ tableMB, keys, most int }{
		{1, 20_000, 20_000}, {1, 21_000, 21_000 + rounds*600}, {1, 30_000, 30_000 * rounds / 2}, {1, 100_000, 100_000 * rounds},
		{128, 120_000, 120_000}, {128, 140_000, 4 * 140_000},
	} {
		if out := written(t, c.tableMB, rounds*c.keys, func(i int) int { return i % c.keys }, 1, add, itself); out > c.most {
			t.Errorf("%d keys in turn, with %d MiB: %d records came out, want at most %d", c.keys, c.tableMB, out, c.most)
		}
	}
}

func TestAFullTableMovesOnWithTheKeys(t *testing.T) {
	const keys = 100_000
	if out := written(t, 1, 5*keys, func(i int) int { return i / 5 }, 1, add, itself); out > keys+keys/4 {
		t.Errorf("%d keys in runs of five gave %d records", keys, out)
	}
	// Keys that never repeat are followed by ones that do.
	late := func(i int) int { return max(200_000-i, i%10) }
	if out := written(t, 128, 1_000_000, func(i int) int { return late(i) + i%5000*min(i/200_000, 1) }, 1, add, itself); out > 300_000 {
		t.Errorf("the table did not come back: %d records", out)
	}
}

func TestLargeValuesFillTheBudget(t *testing.T) {
	type large = [512]int
	merge := func(a, b large) large { return large{a[0] + b[0]} }
	// 8 MiB is room for 2,048 of them.
	for keys, most := range map[int]int{1800: 1800, 2200: 2200 + 5*400} {
		if out := written(t, 8, 5*keys, func(i int) int { return i % keys }, large{1}, merge, func(v large) int { return v[0] }); out > most {
			t.Errorf("%d keys gave %d records, want at most %d", keys, out, most)
		}
	}
}

func TestOnlyWhatMergingKeepsCountsAgainstTheBudget(t *testing.T) {
	type tally = map[string]int
	addTallies := func(a, b tally) tally {
		a["n"] += b["n"]
		return a
	}
	key := func(i int) int { return i % 100 }
	if out := written(t, 1, 50_000, key, tally{"n": 1}, addTallies, func(v tally) int { return v["n"] }); out != 100 {
		t.Errorf("100 small maps came out as %d", out)
	}
	join := func(a, b []int) []int { return append(a, b...) }
	if out := written(t, 1, 200_000, key, []int{1}, join, func(v []int) int { return len(v) }); out < 200 || out > 1000 {
		t.Errorf("100 lists of 1.6 MB in all came out as %d, with a budget of 1 MiB", out)
	}
}

func TestEachValueIsASignOfLife(t *testing.T) {
	r := newTestRun(1)
	var last uint64
	work := func() {
		if r.Cursor.Beats == last {
			t.Fatal("user code ran twice with no beat between")
		}
		last = r.Cursor.Beats
	}
	for _, plan := range []ValuePlan[string, int]{
		{Merge: func(a, _ int) int { work(); return a }},
		{Combine: func(_ func(int), next func() (int, bool)) func(string) {
			return func(string) {
				for ok := true; ok; _, ok = next() {
					work()
				}
			}
		}},
	} {
		emit, flush := combineInto(r, plan, func(string, int) {})
		for i := range 200 {
			emit(strconv.Itoa(i%3), 1)
		}
		flush()
	}
}

func TestPackedKeysComeBackWhole(t *testing.T) {
	type key struct {
		Name string
		N    int64
		At   time.Time
		Rest struct {
			Flag  bool
			Small int16
			Real  float32
		}
	}
	fields := packingOf(reflect.TypeFor[key](), writer[key](newTestRun(1), "").Codec)
	for _, size := range []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 14, 15, longString - 1, longString, 1000} {
		for _, n := range []int64{0, 1, 256, 1 << 55, -1, math.MinInt64} {
			for _, at := range []time.Time{time.Unix(0, 0).UTC(), time.Unix(1e9, 0).UTC(), time.Unix(-5, 7).In(time.FixedZone("", -3600))} {
				want, got := key{Name: strings.Repeat("\xff", size), N: n, At: at}, key{}
				want.Rest.Flag, want.Rest.Small, want.Rest.Real = n == 1, int16(n), float32(n%3)
				id := string(fields.pack(nil, unsafe.Pointer(&want)))
				if fields.unpack(id, unsafe.Pointer(&got)); !reflect.DeepEqual(got, want) {
					t.Fatalf("%v came back as %v", want, got)
				}
				if short, fits := fields.packShort(unsafe.Pointer(&want)); fits != (len(id) <= table.LongestShort) || fits && short != table.MakeShort(id) {
					t.Fatalf("%v is packed as %x, and in registers as %x, %v", want, id, short, fits)
				}
			}
		}
	}
}

func TestDetachedValuesShareNothing(t *testing.T) {
	type value struct {
		Lists  map[string][]string
		Counts map[string]int64
		Bytes  []byte
	}
	fresh := func() value { return value{map[string][]string{"a": {"b"}}, map[string]int64{"c": 1}, []byte("d")} }
	original := fresh()
	detached := original
	newDetacher(writer[value](newTestRun(1), ""))(&detached)
	original.Lists["a"][0], original.Lists["e"], original.Counts["c"], original.Bytes[0] = "x", nil, 2, 'x'
	if !reflect.DeepEqual(detached, fresh()) {
		t.Errorf("the copy changed to %v", detached)
	}
}

func TestAJournalKeepsOrderInBoundedMemory(t *testing.T) {
	r := newTestRun(1)
	r.Guarded, r.Request.WorkDir = true, t.TempDir()
	for _, records := range []int{3, 200_000, 5} {
		var delivered int
		emit := newHolder[string, int](r).hold(func(key string, n int) {
			if key != strconv.Itoa(delivered) || n != delivered {
				t.Fatalf("record %d is %s, %d", delivered, key, n)
			}
			delivered++
		})
		r.TryRecord(func() {
			for i := range records {
				emit(strconv.Itoa(i), i)
			}
			if held := cap(r.inPlace.records); delivered > 0 || held > 2*journalMemory {
				t.Errorf("during the call, %d records were delivered and %d bytes held", delivered, held)
			}
		})
		if delivered != records {
			t.Errorf("%d of %d records were delivered", delivered, records)
		}
	}
}

func TestStringsArePackedAlikeAtEveryPlace(t *testing.T) {
	type key struct{ First, Second string }
	fields := packingOf(reflect.TypeFor[key](), writer[key](newTestRun(1), "").Codec)
	const letters = "\xffbcdefghijklmnop"
	for sizes := range 17 * 17 {
		k := key{letters[:sizes/17], letters[:sizes%17]}
		id := string(fields.pack(nil, unsafe.Pointer(&k)))
		if short, fits := fields.packShort(unsafe.Pointer(&k)); fits != (len(id) <= table.LongestShort) || fits && short != table.MakeShort(id) {
			t.Fatalf("%q is packed as %x, and in registers as %x, %v", k, id, short, fits)
		}
	}
}
