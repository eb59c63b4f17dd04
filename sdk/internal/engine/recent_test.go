package engine

import (
	"runtime"
	"strconv"
	"strings"
	"testing"
	"unsafe"
	"weak"
)

// A span is the first and last of some consecutive values.
type span struct{ First, Last int }

func TestRecentKeysKeepEachKeysValuesInOrder(t *testing.T) {
	type key struct {
		Name   string
		Number int
	}
	const records = 3 * recentPause
	for name, keyOf := range map[string]func(i int) key{
		"few":                 func(i int) key { return key{"a", i % 3} },
		"more than there fit": func(i int) key { return key{"a", i % (4 << recentBits)} },
		"runs":                func(i int) key { return key{"a", i / 3} },
		"strings that move":   func(i int) key { return key{strings.Clone("ab"[i%2:][:1]), i % 3} },
		"one start, two ends": func(i int) key { return key{"ab"[:i%3], 0} },
		"some too long":       func(i int) key { return key{strings.Repeat("a", i%2*20), i % 6} },
		"by turns":            func(i int) key { return key{"a", i % (3 + i/(4*recentWindow)%2*1000)} },
	} {
		r, emitted, seen := newTestRun(1), map[key]int{}, map[key]int{}
		join := func(a, b span) span {
			if a.Last+1 != b.First {
				t.Fatalf("%s: %v was merged with %v", name, a, b)
			}
			return span{a.First, b.Last}
		}
		emit, flush := combineInto(r, ValuePlan[key, span]{Merge: join}, func(k key, s span) { seen[k] = join(span{0, seen[k]}, s).Last })
		for i := range records {
			if i%5000 == 0 {
				r.in = make([]byte, 1)
			}
			k := keyOf(i)
			emitted[k]++
			emit(k, span{emitted[k], emitted[k]})
		}
		flush()
		for k, count := range emitted {
			if seen[k] != count {
				t.Fatalf("%s: of %d values of %v, %d came out", name, count, k, seen[k])
			}
		}
		if inputs := *r.taskCounter("COMBINE_INPUT_RECORDS"); name == "few" && inputs != records {
			t.Errorf("%d records were counted, want %d", inputs, records)
		}
	}
}

func TestRecentKeysLetGoOfWhatTheyEvict(t *testing.T) {
	type key struct{ Name string }
	emit, flush := combineInto(newTestRun(1), ValuePlan[key, int]{Merge: add}, func(key, int) {})
	defer flush()
	text := strings.Repeat("a", 1<<10)
	held := weak.Make(unsafe.StringData(text))
	emit(key{text[:3]}, 1)
	emit(key{text[:3]}, 1)
	for i := range 4 * recentWindow {
		emit(key{strconv.Itoa(i)}, 1)
	}
	if runtime.GC(); held.Value() != nil {
		t.Error("an evicted key still holds the text that it was cut from")
	}
}
