package avro

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/schema"
)

func scalarDecoder(w, want *schema.Node, t reflect.Type) (decodeFunc, error) {
	var decode decodeFunc
	switch w.Kind {
	case schema.Boolean:
		if t.Kind() == reflect.Bool {
			decode = func(r *datum.Reader, p unsafe.Pointer) { *(*bool)(p) = r.Bool() }
		}
	case schema.Int, schema.Long, schema.Float, schema.Double:
		if kind, ok := primitiveKinds[t.Kind()]; ok && promotes(w, &schema.Node{Kind: kind}) {
			decode = numberDecoder(w.Kind, t)
		}
	case schema.Bytes, schema.String, schema.Fixed:
		decode = bytesDecoder(w, want, t)
	case schema.Enum:
		if t.Kind() == reflect.String {
			decode = enumDecoder(w, want)
		}
	}
	if decode == nil || want != nil && want.Kind == schema.Enum && w.Kind != schema.Enum {
		return nil, cannotRead(w, t)
	}
	return decode, nil
}

type integer interface {
	int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64
}

// integerPlans are the plans for each of Go's kinds of integer.
var integerPlans = map[reflect.Kind]struct {
	decode decodeFunc
	kernel kernel
	encode func(*schema.Node) encodeFunc
}{
	reflect.Int:    {decodeInteger[int], fillIntegers[int], integerEncoder[int]},
	reflect.Int8:   {decodeInteger[int8], fillIntegers[int8], integerEncoder[int8]},
	reflect.Int16:  {decodeInteger[int16], fillIntegers[int16], integerEncoder[int16]},
	reflect.Int32:  {decodeInteger[int32], fillIntegers[int32], integerEncoder[int32]},
	reflect.Int64:  {decodeInt64, fillIntegers[int64], integerEncoder[int64]},
	reflect.Uint:   {decodeInteger[uint], fillIntegers[uint], integerEncoder[uint]},
	reflect.Uint8:  {decodeInteger[uint8], fillIntegers[uint8], integerEncoder[uint8]},
	reflect.Uint16: {decodeInteger[uint16], fillIntegers[uint16], integerEncoder[uint16]},
	reflect.Uint32: {decodeInteger[uint32], fillIntegers[uint32], integerEncoder[uint32]},
	reflect.Uint64: {decodeInteger[uint64], fillIntegers[uint64], integerEncoder[uint64]},
}

func decodeInt64(r *datum.Reader, p unsafe.Pointer) { *(*int64)(p) = r.Long() }

func decodeInteger[T integer](r *datum.Reader, p unsafe.Pointer) {
	n := r.Long()
	value := T(n)
	if int64(value) != n || (value < 0) != (n < 0) {
		r.Fail(tooLarge(n, reflect.TypeFor[T]()))
	}
	*(*T)(p) = value
}

func numberDecoder(w schema.Kind, t reflect.Type) decodeFunc {
	switch t.Kind() {
	case reflect.Float32:
		return floatDecoder[float32](w)
	case reflect.Float64:
		return floatDecoder[float64](w)
	default:
		return integerPlans[t.Kind()].decode
	}
}

func floatDecoder[T float32 | float64](w schema.Kind) decodeFunc {
	switch w {
	case schema.Float:
		return func(r *datum.Reader, p unsafe.Pointer) { *(*T)(p) = T(r.Float()) }
	case schema.Double:
		return func(r *datum.Reader, p unsafe.Pointer) { *(*T)(p) = T(r.Double()) }
	default:
		return func(r *datum.Reader, p unsafe.Pointer) { *(*T)(p) = T(r.Long()) }
	}
}

func bytesDecoder(w, want *schema.Node, t reflect.Type) decodeFunc {
	switch {
	case t.Kind() == reflect.String && w.Logical() == "decimal" && want == nil:
		return nil // The digits are binary, which nobody who asks for a string expects.
	case t.Kind() == reflect.String && w.Kind == schema.Fixed:
		return func(r *datum.Reader, p unsafe.Pointer) { *(*string)(p) = datum.View(r.Fixed(w.Size)) }
	case t.Kind() == reflect.String:
		return func(r *datum.Reader, p unsafe.Pointer) { *(*string)(p) = r.Text() }
	case isBytes(t) && t.Kind() == reflect.Slice:
		return func(r *datum.Reader, p unsafe.Pointer) { *(*[]byte)(p) = bytes.Clone(r.Binary(w)) }
	case isBytes(t) && w.Kind == schema.Fixed && w.Size == t.Len():
		return func(r *datum.Reader, p unsafe.Pointer) { copy(unsafe.Slice((*byte)(p), w.Size), r.Fixed(w.Size)) }
	default:
		return nil
	}
}

// resolveSymbols returns what each of the writer's symbols is read as, or "" if it cannot be.
func resolveSymbols(w, want *schema.Node) []string {
	symbols := slices.Clone(w.Symbols)
	if want != nil && want.Kind == schema.Enum {
		known := indexSymbols(want)
		for i, symbol := range symbols {
			if _, ok := known[symbol]; !ok {
				symbols[i] = want.Text("default")
			}
		}
	}
	return symbols
}

func enumDecoder(w, want *schema.Node) decodeFunc {
	symbols := resolveSymbols(w, want)
	return func(r *datum.Reader, p unsafe.Pointer) {
		index := r.Index(len(symbols))
		if index < 0 {
			return
		}
		if symbols[index] == "" {
			r.Fail(fmt.Errorf("%s has no symbol %q, and no default", want, w.Symbols[index]))
		}
		*(*string)(p) = symbols[index]
	}
}

// symbolDecoder reads a string as an enum.
func symbolDecoder(want *schema.Node) decodeFunc {
	known := indexSymbols(want)
	return func(r *datum.Reader, p unsafe.Pointer) {
		symbol := r.Text()
		if _, ok := known[symbol]; !ok && want.Text("default") == "" {
			r.Fail(fmt.Errorf("%s has no symbol %q, and no default", want, symbol))
		} else if !ok {
			symbol = want.Text("default")
		}
		*(*string)(p) = symbol
	}
}

func indexSymbols(enum *schema.Node) map[string]int64 {
	indexes := make(map[string]int64, len(enum.Symbols))
	for i, symbol := range enum.Symbols {
		indexes[symbol] = int64(i)
	}
	return indexes
}
