package engine

import (
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/howdah/howdah/serde"
)

// A detacher replaces all that a value points to by copies, and returns about how large they are.
type detacher func(value unsafe.Pointer) (size int)

// newDetacher copies plain data directly. Other values go through their serialization, so that a
// merge function sees in them just what a reducer would.
func newDetacher[T any](coder *Coder[T]) func(*T) int {
	t := reflect.TypeFor[T]()
	if coder.Codec.Encoding().Class == serde.AvroClass || t.PkgPath() == "" {
		if detach := detacherOf(t, nil); detach != nil {
			return func(value *T) int { return detach(unsafe.Pointer(value)) }
		}
	}
	return func(value *T) int {
		serialized := coder.Append(nil, *value)
		*value = coder.Decode(serialized)
		return 64 + 4*len(serialized)
	}
}

// detacherOf returns nil unless t is made of numbers, strings, slices, maps and structs, and is not
// one of those that it lies within.
func detacherOf(t reflect.Type, within []reflect.Type) detacher {
	switch kind := t.Kind(); {
	case isFlat(t):
		return func(unsafe.Pointer) int { return 0 }
	case slices.Contains(within, t):
		return nil
	case kind == reflect.String:
		return func(p unsafe.Pointer) int {
			text := (*string)(p)
			*text = strings.Clone(*text)
			return len(*text) + 8
		}
	case kind == reflect.Struct:
		return structDetacher(t, append(within, t))
	case kind != reflect.Slice && kind != reflect.Map || kind == reflect.Map && t.Key().Kind() != reflect.String:
		return nil
	}
	item := detacherOf(t.Elem(), append(within, t))
	switch {
	case item == nil:
		return nil
	case t.Kind() == reflect.Slice:
		return sliceDetacher(t, item)
	case t.ConvertibleTo(reflect.TypeFor[map[string]int64]()):
		return detachNumbers[int64]
	case t.ConvertibleTo(reflect.TypeFor[map[string]int]()):
		return detachNumbers[int]
	case t.ConvertibleTo(reflect.TypeFor[map[string]float64]()):
		return detachNumbers[float64]
	}
	return mapDetacher(t, item)
}

func structDetacher(t reflect.Type, within []reflect.Type) detacher {
	var (
		offsets []uintptr
		fields  []detacher
	)
	for field := range t.Fields() {
		detach := detacherOf(field.Type, within)
		if detach == nil || isLeftOut(field) {
			return nil
		}
		if !isFlat(field.Type) {
			offsets, fields = append(offsets, field.Offset), append(fields, detach)
		}
	}
	return func(p unsafe.Pointer) (size int) {
		for i, detach := range fields {
			size += detach(unsafe.Add(p, offsets[i]))
		}
		return size
	}
}

func sliceDetacher(t reflect.Type, item detacher) detacher {
	itemSize, flat, old := int(t.Elem().Size()), isFlat(t.Elem()), reflect.New(t).Elem()
	return func(p unsafe.Pointer) int {
		slice := reflect.NewAt(t, p).Elem()
		length := slice.Len()
		old.Set(slice)
		slice.SetZero()
		slice.Grow(length)
		slice.SetLen(length)
		reflect.Copy(slice, old)
		size := 2 * length * itemSize // Merging will append to it.
		for i := 0; i < length && !flat; i++ {
			size += item(unsafe.Add(slice.UnsafePointer(), i*itemSize))
		}
		return size
	}
}

// mapSize allows for the eight slots that the smallest map has, and for empty ones in the others.
func mapSize(entries int, itemSize uintptr) int { return 64 + max(8, 2*entries)*(17+int(itemSize)) }

// mapDetacher never leaves a nil map, which a merge function could not add to.
func mapDetacher(t reflect.Type, detachItem detacher) detacher {
	key, item := reflect.New(t.Key()).Elem(), reflect.New(t.Elem())
	return func(p unsafe.Pointer) int {
		old := reflect.NewAt(t, p).Elem()
		fresh, size := reflect.MakeMapWithSize(t, old.Len()), mapSize(old.Len(), t.Elem().Size())
		for entries := old.MapRange(); entries.Next(); {
			key.SetIterKey(entries)
			key.SetString(strings.Clone(key.String()))
			item.Elem().SetIterValue(entries)
			size += key.Len() + detachItem(item.UnsafePointer())
			fresh.SetMapIndex(key, item.Elem())
		}
		old.Set(fresh)
		return size
	}
}

// detachNumbers is mapDetacher without reflection, for the commonest maps.
func detachNumbers[N int | int64 | float64](p unsafe.Pointer) int {
	old := *(*map[string]N)(p)
	fresh, size := make(map[string]N, len(old)), mapSize(len(old), unsafe.Sizeof(N(0)))
	for key, n := range old {
		fresh[strings.Clone(key)] = n
		size += len(key)
	}
	*(*map[string]N)(p) = fresh
	return size
}
