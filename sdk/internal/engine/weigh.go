package engine

import (
	"reflect"
	"time"
)

// Weigher returns a function that estimates the memory of a key and its value, with all that
// they point to. Unlike the size of the heap, that is the same in every run.
func Weigher[K, V any]() func(key K, value V) int {
	keyType, valueType := reflect.TypeFor[K](), reflect.TypeFor[V]()
	slot := int(reflect.TypeFor[struct {
		key   K
		value V
	}]().Size())
	if ownsNothing(keyType) && ownsNothing(valueType) {
		return func(K, V) int { return slot }
	}
	heldKey, heldValue := new(K), new(V)
	keyView, valueView := reflect.ValueOf(heldKey).Elem(), reflect.ValueOf(heldValue).Elem()
	return func(key K, value V) int {
		*heldKey, *heldValue = key, value
		return slot + weigh(keyView, 0) + weigh(valueView, 0)
	}
}

var timeType = reflect.TypeFor[time.Time]()

// ownsNothing is isFlat, but lets times share their zones.
func ownsNothing(t reflect.Type) bool {
	if t.Kind() != reflect.Struct || t == timeType {
		return t == timeType || isFlat(t)
	}
	for i := range t.NumField() {
		if !ownsNothing(t.Field(i).Type) {
			return false
		}
	}
	return true
}

// weigh returns the size of what v points to. It follows few pointers in a row, which may form a cycle.
func weigh(v reflect.Value, pointers int) (size int) {
	const mostPointers = 8
	switch v.Kind() {
	case reflect.String:
		return v.Len()
	case reflect.Pointer, reflect.Interface:
		if !v.IsNil() && pointers < mostPointers {
			return int(v.Elem().Type().Size()) + weigh(v.Elem(), pointers+1)
		}
	case reflect.Struct:
		for i := 0; i < v.NumField() && v.Type() != timeType; i++ {
			size += weigh(v.Field(i), pointers)
		}
	case reflect.Slice:
		size = v.Cap() * int(v.Type().Elem().Size())
		fallthrough
	case reflect.Array:
		if v.Type().Elem().Kind() > reflect.Complex128 {
			for i := range v.Len() {
				size += weigh(v.Index(i), pointers)
			}
		}
	case reflect.Map:
		size = mapSize(v.Len(), v.Type().Elem().Size())
		for entries := v.MapRange(); entries.Next(); {
			size += weigh(entries.Key(), pointers) + weigh(entries.Value(), pointers)
		}
	}
	return size
}
