package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table/parquet/packing"
)

const (
	nanosPerSecond  = 1_000_000_000
	julianDayOf1970 = 2440588
)

// extend lengthens a slice by n, and returns the new part, whose content is arbitrary.
func extend[T any](s *[]T, n int) []T {
	start := len(*s)
	*s = slices.Grow(*s, n)[:start+n]
	return (*s)[start:]
}

// appendPlain converts n PLAIN values to the leaf's type, and returns the data that follows them.
// It does not change v.Len.
func (l *leaf) appendPlain(v *column.Vector, data []byte, n int) (rest []byte, err error) {
	if l.width == 0 {
		return l.appendSized(v, data, n)
	}
	if n > len(data)/l.width {
		return nil, packing.ErrShort
	}
	data, rest = data[:n*l.width], data[n*l.width:]
	switch {
	case l.typ.Kind == column.Float:
		decodeFloats(extend(&v.Floats, n), data, l.width)
	case l.typ.Kind == column.Timestamp:
		err = l.decodeTimestamps(extend(&v.Ints, n), extend(&v.Nanos, n), data)
	case l.physical != physicalFixed:
		l.decodeInts(extend(&v.Ints, n), data)
	default:
		for ; len(data) > 0 && err == nil; data = data[l.width:] {
			err = l.appendBytes(v, data[:l.width])
		}
	}
	return rest, err
}

func (l *leaf) appendSized(v *column.Vector, data []byte, n int) (rest []byte, err error) {
	if n > len(data)/4 {
		return nil, packing.ErrShort
	}
	if l.typ.Kind == column.Decimal {
		for ; n > 0 && err == nil; n-- {
			var value []byte
			if value, data, err = packing.CutSized(data); err == nil {
				err = l.appendBytes(v, value)
			}
		}
		return data, err
	}
	offsets, bytes := extend(&v.Offsets, n), v.Data
	for i := range offsets {
		if len(data) < 4 {
			return nil, packing.ErrShort
		}
		end := 4 + int(binary.LittleEndian.Uint32(data))
		if end > len(data) {
			return nil, packing.ErrShort
		}
		bytes, data = append(bytes, data[4:end]...), data[end:]
		offsets[i] = uint32(len(bytes))
	}
	v.Data = bytes
	return data, nil
}

func (l *leaf) appendBytes(v *column.Vector, b []byte) error {
	switch {
	case !l.typ.HasBytes():
		unscaled, fits := column.ShortDecimal(b)
		if !fits {
			return fmt.Errorf("a value has too many digits for a %s", l.typ)
		}
		v.Ints = append(v.Ints, unscaled)
		return nil
	case l.logical == logicalUUID && l.typ.Kind == column.String:
		v.Data = fmt.Appendf(v.Data, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
	default:
		v.Data = append(v.Data, b...)
	}
	v.Offsets = append(v.Offsets, uint32(len(v.Data)))
	return nil
}

func (l *leaf) decodeInts(dst []int64, data []byte) {
	switch l.physical {
	case physicalBool:
		for i, b := range data {
			dst[i] = int64(b)
		}
	case physicalInt64:
		for i := 0; i < len(dst) && len(data) >= 8; i, data = i+1, data[8:] {
			dst[i] = int64(binary.LittleEndian.Uint64(data))
		}
	default:
		mask := int64(-1)
		if l.typ.Unsigned {
			mask = math.MaxUint32
		}
		for i := 0; i < len(dst) && len(data) >= 4; i, data = i+1, data[4:] {
			dst[i] = int64(int32(binary.LittleEndian.Uint32(data))) & mask
		}
	}
	switch {
	case l.typ.Kind == column.TimeOfDay:
		for i := range dst {
			dst[i] *= l.typ.Unit.Nanoseconds()
		}
	case l.typ.Kind == column.Date && l.isHybrid():
		for i, days := range dst {
			dst[i] = column.RebaseDays(days)
		}
	}
}

// isHybrid reports whether the leaf's days are counted in the old calendar.
func (l *leaf) isHybrid() bool {
	switch {
	case l.physical == physicalInt96:
		return l.calendar.oldInt96
	case l.typ.Kind == column.Timestamp:
		return l.calendar.oldInstants && !l.typ.Local
	}
	return l.typ.Kind == column.Date && l.calendar.oldDates
}

func decodeFloats(dst []float64, data []byte, width int) {
	switch width {
	case 8:
		for i := 0; i < len(dst) && len(data) >= 8; i, data = i+1, data[8:] {
			dst[i] = math.Float64frombits(binary.LittleEndian.Uint64(data))
		}
	case 4:
		for i := 0; i < len(dst) && len(data) >= 4; i, data = i+1, data[4:] {
			dst[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(data)))
		}
	default:
		for i := range dst {
			dst[i] = halfFloat(binary.LittleEndian.Uint16(data[2*i:]))
		}
	}
}

func halfFloat(half uint16) float64 {
	sign, exponent, fraction := 1-2*float64(half>>15), int(half>>10&31), float64(half&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

func (l *leaf) decodeTimestamps(seconds []int64, nanos []int32, data []byte) error {
	switch l.physical {
	case physicalInt96:
		const microsPerDay = column.SecondsPerDay * 1_000_000
		for i := range seconds {
			ofDay, day := int64(binary.LittleEndian.Uint64(data[12*i:])), int32(binary.LittleEndian.Uint32(data[12*i+8:]))
			// Spark's microseconds wrap around as it writes the remotest years, and so must these.
			whole := column.FloorDivide(ofDay, 1000)
			seconds[i], nanos[i] = splitTime((int64(day)-julianDayOf1970)*microsPerDay+whole, 1000)
			nanos[i] += int32(ofDay - whole*1000)
		}
	case physicalInt64:
		l.decodeInts(seconds, data)
		// With a constant in each loop, the divisions become multiplications.
		switch l.typ.Unit {
		case column.Millis:
			for i, count := range seconds {
				seconds[i], nanos[i] = splitTime(count, 1_000_000)
			}
		case column.Micros:
			for i, count := range seconds {
				seconds[i], nanos[i] = splitTime(count, 1000)
			}
		default:
			for i, count := range seconds {
				seconds[i], nanos[i] = splitTime(count, 1)
			}
		}
	default:
		step := l.typ.Unit.Nanoseconds()
		for i := range seconds {
			// Adding 2^63 seconds makes the count of 96 bits positive.
			perSecond := uint64(nanosPerSecond / step)
			high := uint64(int32(binary.LittleEndian.Uint32(data[12*i+8:]))) + perSecond/2
			if high >= perSecond {
				return errors.New("a timestamp is out of range")
			}
			whole, part := bits.Div64(high, binary.LittleEndian.Uint64(data[12*i:]), perSecond)
			seconds[i], nanos[i] = int64(whole-1<<63), int32(int64(part)*step)
		}
	}
	if l.isHybrid() {
		for i := range seconds {
			seconds[i] = column.RebaseSeconds(seconds[i], l.calendar.zone)
		}
	}
	return nil
}

// splitTime turns a count of units, each of step nanoseconds, into seconds and nanoseconds.
func splitTime(count, step int64) (seconds int64, nanos int32) {
	seconds = column.FloorDivide(count, nanosPerSecond/step)
	return seconds, int32((count - seconds*(nanosPerSecond/step)) * step)
}
