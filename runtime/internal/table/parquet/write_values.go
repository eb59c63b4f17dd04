package parquet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"
	"unicode/utf8"

	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table/parquet/thrift"
)

// maxBound is the longest value that goes into statistics.
const maxBound = 1024

// plainValue returns value i as PLAIN has it, but without a length, and with a byte for a boolean.
func (c *chunkWriter) plainValue(v *column.Vector, i int) ([]byte, error) {
	var n int64
	switch t := c.typ; t.Kind {
	case column.String, column.Bytes:
		return v.BytesAt(i), nil
	case column.Float:
		if n = int64(math.Float64bits(v.Floats[i])); c.physical == physicalFloat {
			n = int64(math.Float32bits(float32(v.Floats[i])))
		}
	case column.Timestamp:
		return c.plainTimestamp(v.Ints[i], int64(v.Nanos[i]))
	case column.TimeOfDay:
		if n = v.Ints[i] / t.Unit.Nanoseconds(); v.Ints[i] < 0 || v.Ints[i] >= int64(24*time.Hour) {
			return nil, fmt.Errorf("%v is no time of day, and Parquet has no durations: write it as an int64", time.Duration(v.Ints[i]))
		}
	default:
		if c.physical == physicalFixed {
			return c.plainDecimal(v.BytesAt(i))
		}
		n = v.Ints[i]
	}
	c.value = binary.LittleEndian.AppendUint64(c.value[:0], uint64(n))
	return c.value[:c.width], nil
}

func (c *chunkWriter) plainTimestamp(seconds, nanos int64) ([]byte, error) {
	if c.physical == physicalInt96 {
		days := column.FloorDivide(seconds, column.SecondsPerDay)
		c.value = binary.LittleEndian.AppendUint64(c.value[:0], uint64((seconds-days*column.SecondsPerDay)*nanosPerSecond+nanos))
		c.value = binary.LittleEndian.AppendUint32(c.value, uint32(days+julianDayOf1970))
		return c.value, nil
	}
	step := c.typ.Unit.Nanoseconds()
	count := seconds*(nanosPerSecond/step) + nanos/step
	if back, _ := splitTime(count, step); back != seconds {
		return nil, fmt.Errorf("%v is out of range for a %s", time.Unix(seconds, nanos).UTC(), c.typ)
	}
	c.value = binary.LittleEndian.AppendUint64(c.value[:0], uint64(count))
	return c.value, nil
}

// plainDecimal makes two's complement longer or shorter.
func (c *chunkWriter) plainDecimal(b []byte) ([]byte, error) {
	var sign byte
	if len(b) > 0 {
		sign = byte(int8(b[0]) >> 7)
	}
	for ; len(b) > c.width; b = b[1:] {
		if b[0] != sign || byte(int8(b[1])>>7) != sign {
			return nil, fmt.Errorf("a value has too many digits for a %s", c.typ)
		}
	}
	for c.value = c.value[:0]; len(c.value)+len(b) < c.width; {
		c.value = append(c.value, sign)
	}
	c.value = append(c.value, b...)
	return c.value, nil
}

// bounds gathers the statistics of a chunk, as plain values.
type bounds struct {
	min, max []byte
	// unknown is set after a long value, or a NaN, which some readers take for the greatest number.
	unknown bool
	nulls   int64
}

// observe need see each value only once.
func (c *chunkWriter) observe(value []byte) error {
	b := &c.bounds
	switch {
	case c.typ.Kind == column.String && !utf8.Valid(value):
		return fmt.Errorf("%.60q %w", value, errNotText)
	case b.unknown:
	case len(value) > maxBound, c.physical == physicalInt96, c.typ.Kind == column.Float && math.IsNaN(floatOf(value)):
		b.unknown = true
	case b.min == nil:
		b.min, b.max = append([]byte{}, value...), append([]byte{}, value...)
	case c.compare(value, b.max) > 0:
		b.max = append(b.max[:0], value...)
	case c.compare(value, b.min) < 0:
		b.min = append(b.min[:0], value...)
	}
	return nil
}

var errNotText = errors.New("is not UTF-8, for which other readers would refuse the file: use a []byte, or strings.ToValidUTF8")

func floatOf(plain []byte) float64 {
	if len(plain) == 4 {
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(plain)))
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(plain))
}

func (c *chunkWriter) compare(a, b []byte) int {
	var x, y uint64
	switch c.physical {
	case physicalFloat, physicalDouble:
		return cmp.Compare(floatOf(a), floatOf(b))
	case physicalInt32:
		x, y = uint64(binary.LittleEndian.Uint32(a))<<32, uint64(binary.LittleEndian.Uint32(b))<<32
	case physicalInt64:
		x, y = binary.LittleEndian.Uint64(a), binary.LittleEndian.Uint64(b)
	default:
		if c.logical == logicalDecimal && a[0] != b[0] {
			return cmp.Compare(int8(a[0]), int8(b[0]))
		}
		return bytes.Compare(a, b)
	}
	if c.unsigned {
		return cmp.Compare(x, y)
	}
	return cmp.Compare(int64(x), int64(y))
}

func (c *chunkWriter) encodeStatistics(e *thrift.Encoder) {
	b := &c.bounds
	e.Int64(3, b.nulls)
	if b.unknown || b.min == nil {
		return
	}
	if c.typ.Kind == column.Float { // A zero stands for both zeros.
		if floatOf(b.min) == 0 {
			b.min[len(b.min)-1] = 0x80
		}
		if floatOf(b.max) == 0 {
			clear(b.max)
		}
	}
	e.String(5, string(b.max))
	e.String(6, string(b.min))
	e.Bool(7, true)
	e.Bool(8, true)
}
