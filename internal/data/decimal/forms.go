package decimal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
)

// ErrTooLong is the fault of a number that a Decimal has no room for.
var ErrTooLong = errors.New("it has more than the 38 digits of a Decimal: use *big.Rat")

// Parse reads a number such as -12.50 or 1.2e3, and keeps the zeros that end it.
func Parse(text string) (Decimal, error) {
	digits, negative := strings.CutPrefix(text, "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	var unscaled int64
	count, point, end := 0, -1, 0
	for ; end < len(digits); end++ {
		if digit := digits[end] - '0'; digit <= 9 {
			unscaled, count = 10*unscaled+int64(digit), count+1
		} else if digits[end] == '.' && point < 0 {
			point = count
		} else {
			break
		}
	}
	scale, valid := 0, count > 0
	if point >= 0 {
		scale = count - point
	}
	if end < len(digits) {
		exponent, err := strconv.ParseInt(digits[end+1:], 10, 16)
		scale, valid = scale-int(exponent), valid && err == nil && digits[end]|0x20 == 'e'
	}
	if !valid {
		return Decimal{}, fmt.Errorf("%.50q is not a number", text)
	}
	d, fits := New(unscaled, scale), count <= 4*MaxDigits && -MaxDigits <= scale && scale <= MaxDigits
	if fits && (count >= len(powers) || scale < 0) {
		whole, _ := new(big.Int).SetString(strings.Replace(digits[:end], ".", "", 1), 10)
		d, fits = fromBig(whole.Mul(whole, PowerOfTen(max(0, -scale))), max(0, scale))
	}
	if !fits {
		return Decimal{}, fmt.Errorf("%.50s: %w", text, ErrTooLong)
	}
	if negative {
		d = d.Neg()
	}
	return d, nil
}

// String returns the digits, with as many after the point as d's scale.
func (d Decimal) String() string { return string(Append(nil, d)) }

// Append appends what String returns.
func Append(dst []byte, d Decimal) []byte {
	var room [MaxDigits + 2]byte
	unscaled, scale, short := Parts(d)
	digits := strconv.AppendInt(room[:0], unscaled, 10)
	if !short {
		digits = d.big().Append(nil, 10)
	}
	if d.high < 0 {
		dst, digits = append(dst, '-'), digits[1:]
	}
	whole := len(digits) - scale
	switch {
	case scale == 0:
		return append(dst, digits...)
	case whole > 0:
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	return append(append(append(dst, "0."...), strings.Repeat("0", -whole)...), digits...)
}

// FromBytes reads an unscaled value in big-endian two's complement.
func FromBytes(unscaled []byte, scale int) (Decimal, error) {
	unscaled = shortest(unscaled)
	if len(unscaled) > 16 || scale < 0 || scale > MaxDigits {
		return Decimal{}, ErrTooLong
	}
	d := Decimal{scale: scale}
	if len(unscaled) > 0 && unscaled[0] >= 0x80 {
		d = New(-1, scale)
	}
	for _, b := range unscaled {
		d.high, d.low = d.high<<8|int64(d.low>>56), d.low<<8|uint64(b)
	}
	return d, nil
}

// shortest drops the leading bytes that only repeat the sign.
func shortest(b []byte) []byte {
	for len(b) > 1 && b[0] == byte(int8(b[1])>>7) {
		b = b[1:]
	}
	return b
}

// AppendBytes appends what FromBytes reads, in as few bytes as it takes, and at least size.
func AppendBytes(dst []byte, d Decimal, size int) []byte {
	if n := int64(d.low); d.isShort() && size == 0 {
		size = bits.Len64(uint64(n^n>>63))/8 + 1
		return binary.BigEndian.AppendUint64(dst, d.low<<(64-8*size))[:len(dst)+size]
	}
	var all [16]byte
	binary.BigEndian.PutUint64(all[:], uint64(d.high))
	binary.BigEndian.PutUint64(all[8:], d.low)
	b := shortest(all[:])
	for ; size > len(b); size-- {
		dst = append(dst, byte(d.high>>63))
	}
	return append(dst, b...)
}

// AppendOrder appends bytes that compare as the numbers do, whatever their scales, and mark their
// own end. They decide partitions, so they may never change.
func AppendOrder(dst []byte, d Decimal) []byte {
	if d.low == 0 && d.high == 0 {
		return append(dst, 0x80)
	}
	start, scale := len(dst), d.scale
	d.scale = 0
	dst = Append(append(dst, 0), d)
	if d.high < 0 {
		dst = append(dst[:start+1], dst[start+2:]...)
	}
	dst[start] = byte(0xc0 + len(dst) - start - 1 - scale) // The place of the first digit.
	dst = append(bytes.TrimRight(dst, "0"), 0)
	for i := start; d.high < 0 && i < len(dst); i++ {
		dst[i] = ^dst[i]
	}
	return dst
}
