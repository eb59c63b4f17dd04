package engine

import (
	"fmt"
	"maps"
	"reflect"
	"strings"
	"testing"
	"unsafe"

	"github.com/howdah/howdah/sdk/internal/table"
)

var manySymbols = func() (symbols []string) {
	for i := range 5000 {
		symbols = append(symbols, fmt.Sprint(strings.Repeat("S", 1+i%15), i))
	}
	return symbols
}()

type enumKey struct {
	Symbol string
	Code   [7]byte
}

func (enumKey) AvroSchema() string {
	return `{"type":"record","name":"K","fields":[{"name":"code","type":{"type":"fixed","name":"F","size":7}},
		{"name":"symbol","type":{"type":"enum","name":"E","symbols":["` + strings.Join(manySymbols, `","`) + `"]}}]}`
}

type fixedText struct{ Code string }

func (fixedText) AvroSchema() string {
	return `{"type":"record","name":"K","fields":[{"name":"code","type":{"type":"fixed","name":"F","size":2}}]}`
}

func TestKeysWithEnumsAndArraysMerge(t *testing.T) {
	r, got, want := newTestRun(64), map[enumKey]int{}, map[enumKey]int{}
	if packingOf(reflect.TypeFor[enumKey](), writer[enumKey](r, "").Codec) == nil {
		t.Fatal("the key is not packed")
	}
	emit, flush := combineInto(r, ValuePlan[enumKey, int]{Merge: add}, func(key enumKey, n int) { got[key] += n })
	for i := range 3 * len(manySymbols) {
		key := enumKey{Symbol: manySymbols[i/2%len(manySymbols)]}
		key.Code[i/2%7] = byte(i / 4)
		emit(key, i)
		want[key] += i
	}
	if flush(); !maps.Equal(got, want) {
		t.Errorf("got %d keys, want %d and the same sums", len(got), len(want))
	}
}

func TestAMergeRefusesAKeyWhileItsRecordIsInHand(t *testing.T) {
	for _, symbol := range []string{"", "S1", strings.Repeat("S", 20)} {
		emit, _ := combineInto(newTestRun(1), ValuePlan[enumKey, int]{Merge: add}, func(enumKey, int) {})
		if failure := Guard(func() { emit(enumKey{Symbol: symbol}, 1) }); failure == nil || !strings.Contains(failure.Message, "has no symbol") {
			t.Errorf("%q: got %v", symbol, failure)
		}
	}
	emit, _ := combineInto(newTestRun(1), ValuePlan[fixedText, int]{Merge: add}, func(fixedText, int) {})
	if failure := Guard(func() { emit(fixedText{"abc"}, 1) }); failure == nil || !strings.Contains(failure.Message, "holds 2 bytes") {
		t.Errorf("got %v", failure)
	}
}

func TestShortOfIsMakeShortAnywhereInAPage(t *testing.T) {
	memory := []byte(strings.Repeat("abcdefg\xff", 1024))
	for start := range len(memory) - table.LongestShort {
		for size := range table.LongestShort + 1 {
			if text := unsafe.String(&memory[start], size); shortOf(text) != table.MakeShort(text) {
				t.Fatalf("%q became %x", text, shortOf(text))
			}
		}
	}
}
