package avro

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/schema"
)

func scalarEncoder(n *schema.Node, t reflect.Type) (encodeFunc, error) {
	isNumber := schema.Int <= n.Kind && n.Kind <= schema.Double
	isReal := n.Kind == schema.Float || n.Kind == schema.Double
	isText := n.Kind == schema.String || n.Kind == schema.Bytes || n.Kind == schema.Fixed
	switch kind := t.Kind(); {
	case n.Kind == schema.Null && isUnit(t):
		return constant(nil), nil
	case n.Kind == schema.Boolean && kind == reflect.Bool:
		return func(_ *encodeState, dst []byte, p unsafe.Pointer) []byte { return datum.AppendBool(dst, *(*bool)(p)) }, nil
	case isNumber && integerPlans[kind].encode != nil:
		return integerPlans[kind].encode(n), nil
	case isReal && kind == reflect.Float32:
		return realEncoder[float32](n), nil
	case isReal && kind == reflect.Float64:
		return realEncoder[float64](n), nil
	case n.Kind == schema.Enum && kind == reflect.String:
		return enumEncoder(n), nil
	case isText && kind == reflect.String && n.Logical() != "decimal":
		return textEncoder[string](n), nil
	case isText && kind == reflect.Slice && isBytes(t):
		return textEncoder[[]byte](n), nil
	case n.Kind == schema.Fixed && kind == reflect.Array && isBytes(t) && t.Len() == n.Size:
		return func(_ *encodeState, dst []byte, p unsafe.Pointer) []byte {
			return append(dst, unsafe.Slice((*byte)(p), n.Size)...)
		}, nil
	default:
		return nil, cannotWrite(n, t)
	}
}

func integerEncoder[T integer](n *schema.Node) encodeFunc {
	if n.Kind == schema.Float || n.Kind == schema.Double {
		return realEncoder[T](n)
	}
	narrow := n.Kind == schema.Int
	return func(e *encodeState, dst []byte, p unsafe.Pointer) []byte {
		value := *(*T)(p)
		long := int64(value)
		if (value < 0) != (long < 0) || narrow && long != int64(int32(long)) {
			return e.fail(dst, fmt.Errorf("%d does not fit an Avro %s", value, n))
		}
		return datum.AppendLong(dst, long)
	}
}

func realEncoder[T integer | float32 | float64](n *schema.Node) encodeFunc {
	if n.Kind == schema.Float {
		return func(_ *encodeState, dst []byte, p unsafe.Pointer) []byte {
			return datum.AppendFloat(dst, float32(*(*T)(p)))
		}
	}
	return func(_ *encodeState, dst []byte, p unsafe.Pointer) []byte {
		return datum.AppendDouble(dst, float64(*(*T)(p)))
	}
}

func textEncoder[T string | []byte](n *schema.Node) encodeFunc {
	if n.Kind != schema.Fixed {
		return func(_ *encodeState, dst []byte, p unsafe.Pointer) []byte { return datum.AppendBytes(dst, *(*T)(p)) }
	}
	return func(e *encodeState, dst []byte, p unsafe.Pointer) []byte {
		value := *(*T)(p)
		if len(value) != n.Size {
			return e.fail(dst, fmt.Errorf("%s holds %d bytes, not %d", n, n.Size, len(value)))
		}
		return append(dst, value...)
	}
}

func enumEncoder(n *schema.Node) encodeFunc {
	const faster = 8 // Up to so many symbols, a search beats a map.
	indexes, first := indexSymbols(n), n.Symbols[:min(len(n.Symbols), faster)]
	return func(e *encodeState, dst []byte, p unsafe.Pointer) []byte {
		if index := slices.Index(first, *(*string)(p)); index >= 0 {
			return append(dst, byte(2*index))
		}
		index, ok := indexes[*(*string)(p)]
		if !ok {
			return e.fail(dst, fmt.Errorf("%s has no symbol %q", n, *(*string)(p)))
		}
		return datum.AppendLong(dst, index)
	}
}

// collection writes an array or map as one block, as Java does.
func (c *encodeCompiler) collection(n *schema.Node, t reflect.Type) (encodeFunc, error) {
	if !isCollection(n, t) {
		return nil, cannotWrite(n, t)
	}
	item, err := c.compile(n.Items, t.Elem())
	if t.Kind() == reflect.Map {
		return mapEncoder(t, item), err
	}
	size, length := int(t.Elem().Size()), -1
	if t.Kind() == reflect.Array {
		length = t.Len()
	}
	return func(e *encodeState, dst []byte, p unsafe.Pointer) []byte {
		items := sliceHeader{data: p, len: length}
		if length < 0 {
			items = *(*sliceHeader)(p)
		}
		if e.enter() && items.len > 0 {
			dst = datum.AppendLong(dst, int64(items.len))
		}
		for i := 0; i < items.len && e.err == nil; i++ {
			dst = item(e, dst, unsafe.Add(items.data, i*size))
		}
		e.depth--
		return append(dst, 0)
	}, err
}

// mapEncoder writes entries in the order of their keys, so that equal maps give equal bytes.
func mapEncoder(t reflect.Type, item encodeFunc) encodeFunc {
	type entry struct {
		key        string
		start, end int
	}
	return func(e *encodeState, dst []byte, p unsafe.Pointer) []byte {
		m := reflect.NewAt(t, p).Elem()
		if m.Len() == 0 {
			return append(dst, 0)
		}
		dst = datum.AppendLong(dst, int64(m.Len()))
		e.enter()
		key, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem())
		entries, start := make([]entry, 0, 16), len(dst)
		for iter := m.MapRange(); e.err == nil && iter.Next(); {
			key.SetIterKey(iter)
			value.Elem().SetIterValue(iter)
			from := len(dst)
			dst = item(e, datum.AppendBytes(dst, key.String()), value.UnsafePointer())
			entries = append(entries, entry{key.String(), from, len(dst)})
		}
		e.depth--
		slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.key, b.key) })
		end := len(dst)
		for _, entry := range entries {
			dst = append(dst, dst[entry.start:entry.end]...)
		}
		return append(append(dst[:start], dst[end:]...), 0)
	}
}
