package sdk

import (
	"math"
	"strconv"
	"testing"
)

func checkIndex[K comparable](t *testing.T, keyOf func(int) K) {
	t.Helper()
	for _, count := range []int{0, 1, 2, 3, 4, indexPage - 1, indexPage, indexPage + 1, 100_000} {
		var index Index[K, int]
		for i := range count {
			index.add(keyOf(i), i)
		}
		if repeated := index.seal(func() {}); repeated != nil {
			t.Fatalf("%v is said to come twice", *repeated)
		}
		passed := 0
		for i := range 2*count + 1 {
			if value, found := index.Get(keyOf(i)); found != (i < count) || found && value != i {
				t.Fatalf("of %d keys, number %d gives %d, %v", count, i, value, found)
			}
			if index.filter == nil {
				continue
			}
			if hash, word := index.hash(keyOf(i)); i >= count && filterBits(hash)&^index.filter[word] == 0 {
				passed++
			}
		}
		if count > 10*indexPage && passed > count/8 {
			t.Errorf("the filter of %d keys lets %d others through", count, passed)
		}
		listed := 0
		for key, value := range index.All() {
			if key != keyOf(listed) || value != listed {
				t.Fatalf("entry %d is %v, %d", listed, key, value)
			}
			listed++
		}
		if listed != count {
			t.Errorf("%d of %d entries are listed", listed, count)
		}
	}
}

func TestIndexFindsItsKeysAndNoOthers(t *testing.T) {
	type pair struct {
		small int8
		text  string
	}
	checkIndex(t, func(i int) int64 { return int64(i) - 2 })
	checkIndex(t, func(i int) uint64 { return uint64(i) << 44 })
	checkIndex(t, func(i int) int32 { return int32(i) })
	checkIndex(t, func(i int) int32 { return int32(i) * -1000 })
	checkIndex(t, func(i int) uint32 { return uint32(i) + math.MaxInt32 - 2 })
	checkIndex(t, func(i int) uint64 { return math.MaxUint64 - 3*uint64(i) })
	checkIndex(t, func(i int) int64 { return math.MaxInt64 - 2 + int64(i) })
	checkIndex(t, func(i int) int { return (i ^ 5) * 53 })
	checkIndex(t, func(i int) int { return (i ^ 5) * 54 })
	checkIndex(t, strconv.Itoa)
	checkIndex(t, func(i int) pair { return pair{int8(i), strconv.Itoa(i >> 8)} })
}

func TestIndexUsesABitmapOnlyForCloseIntegers(t *testing.T) {
	for step, wantsBitmap := range map[int]bool{1: true, 74: true, 75: false} {
		var index Index[int, int]
		for i := range 1000 {
			index.add(i*step, i)
		}
		if index.seal(func() {}); wantsBitmap != (index.slots == nil) {
			t.Errorf("keys that are %d apart have a bitmap: %v", step, !wantsBitmap)
		}
		for key := -70; key < 1001*step+70; key++ {
			value, found := index.Get(key)
			if found != (key >= 0 && key < 1000*step && key%step == 0) || found && value != key/step {
				t.Fatalf("of keys that are %d apart, %d gives %d, %v", step, key, value, found)
			}
		}
	}
}

func TestIndexNamesTheFirstIntegerThatComesTwice(t *testing.T) {
	var index Index[int8, bool]
	for _, key := range []int8{-1, 3, 7, 3, -1} {
		index.add(key, true)
	}
	if repeated := index.seal(func() {}); repeated == nil || *repeated != 3 {
		t.Errorf("got %v, want 3", repeated)
	}
}

func TestIndexComparesAsGoDoes(t *testing.T) {
	var index Index[float64, bool]
	if _, found := index.Get(0); found {
		t.Error("the zero Index holds a key")
	}
	index.add(0, true)
	index.add(math.Copysign(0, -1), true)
	if index.seal(func() {}) == nil {
		t.Error("0 and -0 are taken for two keys")
	}
}
