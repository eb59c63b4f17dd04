package jobtest

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"sync"
)

// magnitudes are those of the largest decimal numbers that the mappers have emitted. The rounding of
// a sum is relative to its terms and not to itself: 0.1 + 0.2 - 0.3 gives 6e-17 or 3e-17.
type magnitudes struct {
	mutex   sync.Mutex
	overall float64
	// byKey is nil for a chain, where a key's numbers may stem from any other's.
	byKey map[string]float64
}

func (m *magnitudes) note(key, value any) {
	const deepest = 16 // Pointers may form a cycle.
	size := largestIn(reflect.ValueOf(value), deepest)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.overall = max(m.overall, size)
	if m.byKey != nil && size > 0 {
		text := fmt.Sprint(key)
		m.byKey[text] = max(m.byKey[text], size)
	}
}

// behind returns the magnitude of the numbers that may have gone into an output key's record.
func (m *magnitudes) behind(key string) float64 {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if size, found := m.byKey[key]; found {
		return size
	}
	return m.overall
}

func largestIn(value reflect.Value, depth int) (largest float64) {
	visit := func(inner reflect.Value) {
		if depth > 0 {
			largest = max(largest, largestIn(inner, depth-1))
		}
	}
	switch value.Kind() {
	case reflect.Float32, reflect.Float64:
		if size := math.Abs(value.Float()); size <= math.MaxFloat64 {
			largest = size
		}
	case reflect.String:
		for _, text := range numeral.FindAllString(value.String(), -1) {
			if n, err := strconv.ParseFloat(text, 64); err == nil && strings.ContainsAny(text, decimalMarks) {
				visit(reflect.ValueOf(n))
			}
		}
	case reflect.Pointer, reflect.Interface:
		visit(value.Elem())
	case reflect.Struct:
		for _, field := range value.Fields() {
			visit(field)
		}
	case reflect.Slice, reflect.Array, reflect.Map:
		for _, item := range value.Seq2() {
			visit(item)
		}
	}
	return largest
}
