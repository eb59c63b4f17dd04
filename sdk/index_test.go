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
	checkIndex(t, strconv.Itoa)
	checkIndex(t, func(i int) pair { return pair{int8(i), strconv.Itoa(i >> 8)} })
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
