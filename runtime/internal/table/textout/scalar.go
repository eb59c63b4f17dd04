package textout

import (
	"bytes"
	"encoding/base64"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/howdah/howdah/internal/data/column"
)

// An Appender appends the text of value i of a vector.
type Appender func(dst []byte, v *column.Vector, i int) []byte

// Scalar returns the bare text of values that are not null, or nil if they have parts.
func Scalar(t *column.Type) Appender {
	switch t.Kind {
	case column.Bool:
		return func(dst []byte, v *column.Vector, i int) []byte { return strconv.AppendBool(dst, v.Ints[i] != 0) }
	case column.Int:
		if t.Unsigned {
			return func(dst []byte, v *column.Vector, i int) []byte {
				return strconv.AppendUint(dst, uint64(v.Ints[i]), 10)
			}
		}
		return func(dst []byte, v *column.Vector, i int) []byte { return strconv.AppendInt(dst, v.Ints[i], 10) }
	case column.Float:
		return func(dst []byte, v *column.Vector, i int) []byte { return appendFloat(dst, v.Floats[i], t.Bits) }
	case column.String:
		return func(dst []byte, v *column.Vector, i int) []byte { return append(dst, v.BytesAt(i)...) }
	case column.Bytes:
		return func(dst []byte, v *column.Vector, i int) []byte {
			return base64.StdEncoding.AppendEncode(dst, v.BytesAt(i))
		}
	case column.Decimal:
		return func(dst []byte, v *column.Vector, i int) []byte { return appendDecimal(dst, t, v, i) }
	case column.Date:
		return func(dst []byte, v *column.Vector, i int) []byte {
			return time.Unix(v.Ints[i]*column.SecondsPerDay, 0).UTC().AppendFormat(dst, time.DateOnly)
		}
	case column.TimeOfDay:
		return func(dst []byte, v *column.Vector, i int) []byte { return appendClock(dst, time.Duration(v.Ints[i])) }
	case column.Timestamp:
		return func(dst []byte, v *column.Vector, i int) []byte {
			return time.Unix(v.Ints[i], int64(v.Nanos[i])).UTC().AppendFormat(dst, time.RFC3339Nano)
		}
	}
	return nil
}

// appendFloat gives whole numbers a point, so that a reader which guesses types sees a float.
func appendFloat(dst []byte, f float64, bits int) []byte {
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case math.IsNaN(f), size >= 1e21, size < 1e-6 && size != 0:
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	}
	start := len(dst)
	if dst = strconv.AppendFloat(dst, f, 'f', -1, bits); bytes.IndexByte(dst[start:], '.') < 0 {
		dst = append(dst, ".0"...)
	}
	return dst
}

func appendDecimal(dst []byte, t *column.Type, v *column.Vector, i int) []byte {
	start := len(dst)
	if !t.HasBytes() {
		dst = strconv.AppendInt(dst, v.Ints[i], 10)
	} else if short, fits := column.ShortDecimal(v.BytesAt(i)); fits {
		dst = strconv.AppendInt(dst, short, 10)
	} else {
		dst = column.LongDecimal(v.BytesAt(i)).Append(dst, 10)
	}
	if t.Scale == 0 {
		return dst
	}
	if dst[start] == '-' {
		start++
	}
	for len(dst)-start <= t.Scale {
		dst = slices.Insert(dst, start, '0')
	}
	point := len(dst) - t.Scale
	dst = slices.Insert(dst, point, '.')
	if t.Precision == 38 && t.Scale == 18 { // The type of decimals that were given none.
		return dst[:max(point+2, len(bytes.TrimRight(dst, "0")))]
	}
	return dst
}

// appendClock lets the hours go on past 23, and below 0, for a duration that is no time of day.
func appendClock(dst []byte, d time.Duration) []byte {
	hours, rest := d/time.Hour, (d % time.Hour).Abs()
	if d < 0 {
		dst, hours = append(dst, '-'), -hours
	}
	if hours < 10 {
		dst = append(dst, '0')
	}
	return time.Time{}.Add(rest).AppendFormat(strconv.AppendInt(dst, int64(hours), 10), ":04:05.999999999")
}
