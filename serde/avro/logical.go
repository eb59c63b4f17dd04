package avro

import (
	"fmt"
	"math/big"
	"math/bits"
	"reflect"
	"strings"
	"time"
	"unsafe"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/internal/data/decimal"
)

// logicalGoType returns the Go type of n's logical type, or nil.
func logicalGoType(n *schema.Node) reflect.Type {
	switch n.Logical() {
	case "":
		return nil
	case "decimal":
		return ratType
	case "time-millis", "time-micros":
		return durationType
	default:
		return timeType
	}
}

func unitOf(logical string) time.Duration {
	switch {
	case strings.HasSuffix(logical, "millis"):
		return time.Millisecond
	case strings.HasSuffix(logical, "micros"):
		return time.Microsecond
	default:
		return time.Nanosecond
	}
}

// logicalDecoder reads w into the Go type of meaning's logical type. Times come out in UTC.
func logicalDecoder(w, meaning *schema.Node) decodeFunc {
	unit := unitOf(meaning.Logical())
	perSecond := int64(time.Second / unit)
	switch meaning.Logical() {
	case "decimal":
		return decimalDecoder(w, meaning)
	case "time-millis", "time-micros":
		return func(r *datum.Reader, p unsafe.Pointer) { *(*time.Duration)(p) = time.Duration(r.Long()) * unit }
	case schema.WideTimestamp:
		return func(r *datum.Reader, p unsafe.Pointer) {
			seconds, nanos := r.WideTimestamp()
			*(*time.Time)(p) = time.Unix(seconds, int64(nanos)).UTC()
		}
	case "date":
		return func(r *datum.Reader, p unsafe.Pointer) {
			*(*time.Time)(p) = time.Unix(int64(r.Int())*column.SecondsPerDay, 0).UTC()
		}
	default:
		return func(r *datum.Reader, p unsafe.Pointer) {
			n := r.Long()
			*(*time.Time)(p) = time.Unix(n/perSecond, n%perSecond*int64(unit)).UTC()
		}
	}
}

func decimalDecoder(w, meaning *schema.Node) decodeFunc {
	_, scale := meaning.Decimal()
	divisor := decimal.PowerOfTen(scale)
	return func(r *datum.Reader, p unsafe.Pointer) {
		b, value := r.Binary(w), (*big.Rat)(p)
		*value = big.Rat{} // A copy of the last value may share its digits.
		if 0 < len(b) && len(b) <= 8 && divisor.IsInt64() {
			setSmallDecimal(value, b, divisor.Int64())
			return
		}
		var unscaled, wrap big.Int
		unscaled.SetBytes(b)
		if len(b) > 0 && b[0] >= 0x80 {
			unscaled.Sub(&unscaled, wrap.SetBit(&wrap, 8*len(b), 1))
		}
		value.SetFrac(&unscaled, divisor)
	}
}

// setSmallDecimal spares SetFrac's search for common factors, which can only be twos and fives.
func setSmallDecimal(value *big.Rat, unscaled []byte, divisor int64) {
	n := int64(int8(unscaled[0]))
	for _, b := range unscaled[1:] {
		n = n<<8 | int64(b)
	}
	twos := bits.TrailingZeros64(uint64(n | divisor))
	n, divisor = n>>twos, divisor>>twos
	for n%5 == 0 && divisor%5 == 0 {
		n, divisor = n/5, divisor/5
	}
	value.SetInt64(n).Denom().SetInt64(divisor)
}

// logicalEncoder writes the Go type of n's logical type. What is finer than the unit is dropped.
func logicalEncoder(n *schema.Node) encodeFunc {
	logical := n.Logical()
	unit := unitOf(logical)
	if logical == "decimal" {
		return decimalEncoder(n)
	}
	if logicalGoType(n) == durationType {
		return func(e *encodeState, dst []byte, p unsafe.Pointer) []byte {
			d := *(*time.Duration)(p)
			if n.Kind == schema.Int && d/unit != time.Duration(int32(d/unit)) {
				return e.fail(dst, fmt.Errorf("%v does not fit Avro %s", d, n))
			}
			return datum.AppendLong(dst, int64(d/unit))
		}
	}
	perSecond, date := int64(time.Second/unit), logical == "date"
	const nearSeconds = 1 << 33 // So many fit in any unit.
	wallClock := date || strings.HasPrefix(logical, "local-")
	return func(e *encodeState, dst []byte, p unsafe.Pointer) []byte {
		t := (*time.Time)(p)
		seconds := t.Unix()
		if wallClock && t.Location() != time.UTC {
			_, offset := t.Zone()
			seconds += int64(offset)
		}
		number := column.FloorDivide(seconds, column.SecondsPerDay)
		fits := number == int64(int32(number))
		if !date {
			number = seconds*perSecond + int64(uint32(t.Nanosecond())/uint32(unit))
			fits = -nearSeconds < seconds && seconds < nearSeconds || column.FloorDivide(number, perSecond) == seconds
		}
		if !fits {
			return e.fail(dst, fmt.Errorf("%v does not fit Avro %s", *t, n))
		}
		return datum.AppendLong(dst, number)
	}
}

func decimalEncoder(n *schema.Node) encodeFunc {
	precision, scale := n.Decimal()
	factor, limit := decimal.PowerOfTen(scale), decimal.PowerOfTen(precision)
	return func(e *encodeState, dst []byte, p unsafe.Pointer) []byte {
		value, unscaled := (*big.Rat)(p), &e.unscaled
		unscaled.QuoRem(e.product.Mul(value.Num(), factor), value.Denom(), &e.remainder)
		if e.remainder.Sign() != 0 {
			return e.fail(dst, fmt.Errorf("the decimal %s needs more than its scale of %d: round it first", value.RatString(), scale))
		}
		if unscaled.CmpAbs(limit) >= 0 {
			return e.fail(dst, fmt.Errorf("the decimal %s has more digits than its precision of %d", value.FloatString(scale), precision))
		}
		negative := unscaled.Sign() < 0
		if negative {
			unscaled.Not(unscaled) // Two's complement is these bytes, inverted.
		}
		size := n.Size
		if n.Kind == schema.Bytes {
			size = unscaled.BitLen()/8 + 1
			dst = datum.AppendLong(dst, int64(size))
		}
		dst = append(dst, make([]byte, size)...)
		digits := unscaled.FillBytes(dst[len(dst)-size:])
		if negative {
			invert(digits)
		}
		return dst
	}
}
