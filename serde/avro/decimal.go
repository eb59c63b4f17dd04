package avro

import (
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"strconv"
	"unsafe"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/internal/data/decimal"
)

// isDecimal reports whether t is sdk.Decimal, or is defined as one.
func isDecimal(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.ConvertibleTo(decimalType)
}

// isExact reports whether n was derived from a Decimal, and so sorts and prints as a number.
func isExact(n *schema.Node) bool {
	return len(n.Attributes) > 0 && n.Text(schema.OwnType) == schema.OwnDecimal
}

func exactEncoder(n *schema.Node) encodeFunc {
	if n.IsBigDecimal() {
		return func(_ *encodeState, dst []byte, p unsafe.Pointer) []byte {
			return datum.AppendBigDecimal(dst, *(*decimal.Decimal)(p))
		}
	}
	precision, scale := n.Decimal()
	return func(e *encodeState, dst []byte, p unsafe.Pointer) []byte {
		d, err := decimal.Fit(*(*decimal.Decimal)(p), precision, scale)
		switch {
		case err != nil:
			return e.fail(dst, err)
		case n.Kind == schema.Fixed:
			return decimal.AppendBytes(dst, d, n.Size)
		}
		return datum.AppendDecimal(dst, d)
	}
}

// readsAsDecimal reports whether w comes into t by way of a Decimal. A string may hold its digits,
// as a text format or a folder's name gives them.
func readsAsDecimal(w, want *schema.Node, t reflect.Type) bool {
	exact := isDecimal(t) || t == ratType
	switch {
	case w.Logical() == "decimal" || w.IsBigDecimal():
		whole := integerPlans[t.Kind()].decode != nil && t != durationType && datum.ScaleOf(w) == 0
		return exact || whole || t.Kind() == reflect.Float64
	case w.Logical() != "":
		return false
	case want != nil && want.Logical() == "decimal" && promotes(w, want) && w.Kind != schema.String:
		return isDecimal(t) // Its tag says what the bytes are.
	}
	return exact && (w.Kind == schema.Int || w.Kind == schema.Long || w.Kind == schema.String)
}

func decimalReader(w, want *schema.Node) func(*datum.Reader) decimal.Decimal {
	switch w.Kind {
	case schema.Int, schema.Long:
		return func(r *datum.Reader) decimal.Decimal { return decimal.New(r.Long(), 0) }
	case schema.String:
		return func(r *datum.Reader) decimal.Decimal {
			d, err := decimal.Parse(r.Text())
			if err != nil {
				r.Fail(err)
			}
			return d
		}
	}
	scale := datum.ScaleOf(w)
	if w.Logical() == "" && !w.IsBigDecimal() {
		scale = datum.ScaleOf(want)
	}
	return func(r *datum.Reader) decimal.Decimal { return r.Decimal(w, scale) }
}

func numberFromDecimal(w, want *schema.Node, t reflect.Type) decodeFunc {
	read := decimalReader(w, want)
	switch precision, _ := w.Decimal(); {
	case isDecimal(t):
		return func(r *datum.Reader, p unsafe.Pointer) { *(*decimal.Decimal)(p) = read(r) }
	case t == ratType && w.Kind == schema.String:
		return decodeLongDigits
	case t == ratType:
		return func(r *datum.Reader, p unsafe.Pointer) { *(*big.Rat)(p) = *read(r).Rat() }
	case t.Kind() == reflect.Float64 && precision > decimal.MaxDigits:
		decodeRat := decimalDecoder(w, w)
		return func(r *datum.Reader, p unsafe.Pointer) {
			var exact big.Rat
			decodeRat(r, unsafe.Pointer(&exact))
			*(*float64)(p), _ = exact.Float64()
		}
	case t.Kind() == reflect.Float64:
		return func(r *datum.Reader, p unsafe.Pointer) { *(*float64)(p) = read(r).Float64() }
	}
	return func(r *datum.Reader, p unsafe.Pointer) {
		if d := read(r); !setInteger(reflect.NewAt(t, p).Elem(), d) {
			r.Fail(tooLarge(d, t))
		}
	}
}

// setInteger reports whether the whole number d fits.
func setInteger(target reflect.Value, d decimal.Decimal) bool {
	n, _, short := decimal.Parts(d)
	if target.CanInt() {
		target.SetInt(n)
		return short && !target.OverflowInt(n)
	}
	target.SetUint(uint64(n))
	return d == decimal.Unsigned(uint64(n)) && !target.OverflowUint(uint64(n))
}

func tooLarge[N any](n N, t reflect.Type) error {
	return fmt.Errorf("%v does not fit Go type %s: use a wider one", n, t)
}

// decodeLongDigits reads a string into a big.Rat, which takes more digits than a Decimal.
func decodeLongDigits(r *datum.Reader, p unsafe.Pointer) {
	text, value := r.Text(), (*big.Rat)(p)
	*value = big.Rat{}
	if _, err := decimal.Parse(text); err != nil && !errors.Is(err, decimal.ErrTooLong) {
		r.Fail(err)
	} else if len(text) > schema.MaxPrecision {
		r.Fail(errors.New("the decimal has over " + strconv.Itoa(schema.MaxPrecision) + " digits"))
	} else {
		value.SetString(text)
	}
}
