package avro

import (
	"cmp"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/schema"
)

// trustedBytes is how much memory a block's count may claim before its items have been read.
const trustedBytes = 4 << 10

// A sliceHeader is the layout of every slice.
type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// collection decodes arrays and maps. An empty slice is nil, and so costs no allocation.
func (c *decodeCompiler) collection(w, want *schema.Node, t reflect.Type) (decodeFunc, error) {
	if !isCollection(w, t) {
		return nil, cannotRead(w, t)
	}
	if want != nil {
		want = want.Items
	}
	item, err := c.compile(w.Items, want, t.Elem())
	switch {
	case t == reflect.TypeFor[map[string]string]() && w.Items.Kind == schema.String:
		return commonMapDecoder((*datum.Reader).Text), err
	case t == reflect.TypeFor[map[string]int64]() && w.Items.Kind == schema.Long:
		return commonMapDecoder((*datum.Reader).Long), err
	case t == reflect.TypeFor[map[string]float64]() && w.Items.Kind == schema.Double:
		return commonMapDecoder((*datum.Reader).Double), err
	case t.Kind() == reflect.Slice:
		return sliceDecoder(t, item, w.Items.Empty), err
	case t.Kind() == reflect.Array:
		return arrayDecoder(t, item, w.Items.Empty), err
	default:
		return mapDecoder(t, item), err
	}
}

func sliceDecoder(t reflect.Type, item decodeFunc, empty bool) decodeFunc {
	size := int(t.Elem().Size())
	trusted := max(1, trustedBytes/max(1, size))
	return func(r *datum.Reader, p unsafe.Pointer) {
		slice := (*sliceHeader)(p)
		*slice = sliceHeader{}
		if !r.Enter() {
			return
		}
		for count := r.Count(empty); count > 0; count = r.Count(empty) {
			for ; count > 0 && r.Err() == nil; count-- {
				if slice.len == slice.cap {
					reflect.NewAt(t, p).Elem().Grow(min(count, max(trusted, slice.len)))
				}
				item(r, unsafe.Add(slice.data, slice.len*size))
				slice.len++
			}
		}
		r.Leave()
	}
}

func arrayDecoder(t reflect.Type, item decodeFunc, empty bool) decodeFunc {
	size, length := int(t.Elem().Size()), t.Len()
	misfit := fmt.Errorf("the array does not have the %d items of Go type %s", length, t)
	return func(r *datum.Reader, p unsafe.Pointer) {
		seen := 0
		r.Items(empty, func(index int) {
			if seen++; index >= length {
				r.Fail(misfit)
				return
			}
			item(r, unsafe.Add(p, index*size))
		})
		if seen != length {
			r.Fail(misfit)
		}
	}
}

// mapDecoder gives an empty map rather than nil, since user code may add to it.
func mapDecoder(t reflect.Type, item decodeFunc) decodeFunc {
	return func(r *datum.Reader, p unsafe.Pointer) {
		entries := reflect.MakeMap(t)
		var key, value reflect.Value
		r.Items(false, func(index int) {
			if index == 0 {
				key, value = reflect.New(t.Key()).Elem(), reflect.New(t.Elem())
			}
			key.SetString(r.Text())
			item(r, value.UnsafePointer())
			entries.SetMapIndex(key, value.Elem())
		})
		*(*unsafe.Pointer)(p) = entries.UnsafePointer()
	}
}

// entries decodes a map whose keys are not strings.
func (c *decodeCompiler) entries(w *schema.Node, t reflect.Type) (decodeFunc, error) {
	if !holdsOnlyValues(t.Key()) {
		return nil, cannotRead(w, t)
	}
	decodeKey, keyErr := c.compile(w.Items.Fields[0].Type, nil, t.Key())
	decodeValue, valueErr := c.compile(w.Items.Fields[1].Type, nil, t.Elem())
	return func(r *datum.Reader, p unsafe.Pointer) {
		entries, key, value := reflect.MakeMap(t), reflect.New(t.Key()), reflect.New(t.Elem())
		r.Items(w.Items.Empty, func(int) {
			decodeKey(r, key.UnsafePointer())
			decodeValue(r, value.UnsafePointer())
			entries.SetMapIndex(key.Elem(), value.Elem())
		})
		*(*unsafe.Pointer)(p) = entries.UnsafePointer()
	}, cmp.Or(inField("key", keyErr), inField("value", valueErr))
}

// holdsOnlyValues reports whether keys of type t can be looked up, as a pointer that was just made cannot.
func holdsOnlyValues(t reflect.Type) bool {
	return t.Kind() != reflect.Pointer && t.Kind() != reflect.Interface
}

// commonMapDecoder is mapDecoder without reflection.
func commonMapDecoder[V any](read func(*datum.Reader) V) decodeFunc {
	return func(r *datum.Reader, p unsafe.Pointer) {
		entries := map[string]V{}
		r.Items(false, func(int) {
			key := r.Text()
			entries[key] = read(r)
		})
		*(*map[string]V)(p) = entries
	}
}
