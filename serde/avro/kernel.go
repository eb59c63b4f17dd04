package avro

import (
	"math"
	"reflect"
	"time"
	"unsafe"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/internal/data/decimal"
)

// A kernel stores all of a vector's values, and anything in the place of a null. It reports false
// if some value needs more care.
type kernel func(v *column.Vector, to targets) bool

// Targets are Go values that lie evenly spaced, such as one field of each struct in an array.
type targets struct {
	first  unsafe.Pointer
	stride uintptr
}

func at[T any](to targets, i int) *T { return (*T)(unsafe.Add(to.first, uintptr(i)*to.stride)) }

// newKernel returns nil if there is none. The rules must already have found that t reads the column.
func newKernel(from *column.Type, want *schema.Node, t reflect.Type) kernel {
	if want == nil {
		want, _ = declaredSchema(t)
	}
	if want != nil && len(want.NonNull()) == 1 {
		want = want.NonNull()[0]
	}
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return pointerKernel(newKernel(from, want, t.Elem()), t.Elem())
	case t == timeType && from.Kind == column.Date:
		return fillDates
	case t == timeType && from.Kind == column.Timestamp:
		return fillTimestamps
	case kind == reflect.Bool:
		return fillIntegers[uint8]
	case kind == reflect.String && from.Kind != column.Decimal && (want == nil || want.Kind != schema.Enum):
		return fillStrings
	case from.Kind == column.Float && kind == reflect.Float32:
		return fillFloats[float32]
	case from.Kind == column.Float && kind == reflect.Float64:
		return fillFloats[float64]
	case from.Kind == column.String && isDecimal(t):
		return decimalKernel(t, func(digits []byte) (decimal.Decimal, error) { return decimal.Parse(datum.View(digits)) })
	case from.Kind == column.Decimal && from.HasBytes():
		return decimalKernel(t, func(unscaled []byte) (decimal.Decimal, error) { return decimal.FromBytes(unscaled, from.Scale) })
	case from.Kind == column.Int && from.Unsigned && from.Bits == 64:
		if kind == reflect.Uint64 {
			return fillIntegers[int64]
		}
	case from.Kind == column.Int || from.Kind == column.Decimal:
		return scaledKernel(from.Scale, t)
	}
	return nil
}

// pointerKernel makes all the values that are pointed to with one allocation.
func pointerKernel(fill kernel, t reflect.Type) kernel {
	if fill == nil {
		return nil
	}
	slice, size := reflect.SliceOf(t), t.Size()
	return func(v *column.Vector, to targets) bool {
		values := targets{reflect.MakeSlice(slice, v.Len, v.Len).UnsafePointer(), size}
		for i := range v.Len {
			*at[*byte](to, i) = at[byte](values, i)
		}
		return fill(v, values)
	}
}

func fillDates(v *column.Vector, to targets) bool {
	for i, days := range v.Ints {
		*at[time.Time](to, i) = time.Unix(days*column.SecondsPerDay, 0).UTC()
	}
	return true
}

func fillTimestamps(v *column.Vector, to targets) bool {
	for i, seconds := range v.Ints {
		*at[time.Time](to, i) = time.Unix(seconds, int64(v.Nanos[i])).UTC()
	}
	return true
}

func fillStrings(v *column.Vector, to targets) bool {
	if v.Dictionary == nil {
		data := datum.View(v.Data)
		for i := range v.Len {
			*at[string](to, i) = data[v.Offsets[i]:v.Offsets[i+1]]
		}
		return true
	}
	data, offsets := datum.View(v.Dictionary.Data), v.Dictionary.Offsets
	if v.Dictionary.Len == 0 {
		return false
	}
	for i, code := range v.Codes {
		*at[string](to, i) = data[offsets[code]:offsets[code+1]]
	}
	return true
}

func fillFloats[T float32 | float64](v *column.Vector, to targets) bool {
	for i, f := range v.Floats {
		*at[T](to, i) = T(f)
	}
	return true
}

func fillIntegers[T integer](v *column.Vector, to targets) bool {
	for i, n := range v.Ints {
		value := T(n)
		if *at[T](to, i) = value; int64(value) != n || (value < 0) != (n < 0) {
			return false
		}
	}
	return true
}

// scaledKernel reads integers, or the decimals that they stand for.
func scaledKernel(scale int, t reflect.Type) kernel {
	divisor := math.Pow10(scale)
	switch {
	case isDecimal(t) && scale <= decimal.MaxDigits:
		return func(v *column.Vector, to targets) bool {
			for i, n := range v.Ints {
				*at[decimal.Decimal](to, i) = decimal.New(n, scale)
			}
			return true
		}
	case t.Kind() == reflect.Float64:
		return func(v *column.Vector, to targets) bool {
			for i, n := range v.Ints {
				if *at[float64](to, i) = float64(n) / divisor; !decimal.DividesExactly(n, scale) {
					*at[float64](to, i) = decimal.New(n, scale).Float64()
				}
			}
			return true
		}
	case t == durationType:
		return nil // Its tag may give the unit.
	}
	return integerPlans[t.Kind()].kernel
}

// decimalKernel reads decimals that are held as bytes.
func decimalKernel(t reflect.Type, read func([]byte) (decimal.Decimal, error)) kernel {
	exact := isDecimal(t)
	if !exact && t.Kind() != reflect.Float64 {
		return nil
	}
	return func(v *column.Vector, to targets) bool {
		for i := range v.Len {
			if v.IsNull(i) {
				continue
			}
			switch d, err := read(v.BytesAt(i)); {
			case err != nil:
				return false
			case exact:
				*at[decimal.Decimal](to, i) = d
			default:
				*at[float64](to, i) = d.Float64()
			}
		}
		return true
	}
}
