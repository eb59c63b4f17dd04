package javatext

import (
	"bytes"
	"math"
	"strconv"
)

// AppendFloat spells f as Java's toString has since JDK 19.
func AppendFloat(dst []byte, f float64, bitSize int) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size == 0 || 1e-3 <= size && size < 1e7:
		dst = strconv.AppendFloat(dst, f, 'f', -1, bitSize)
		if f == math.Trunc(f) {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	var buffer [32]byte
	text := strconv.AppendFloat(buffer[:0], f, 'E', -1, bitSize)
	if bytes.IndexByte(text, '.') < 0 {
		// Java prints two digits at least, and the nearest two: 4.9E-324, not 5.0E-324.
		text = strconv.AppendFloat(buffer[:0], f, 'E', 1, bitSize)
	}
	exponent := bytes.IndexByte(text, 'E') + 1
	dst = append(dst, text[:exponent]...)
	if text[exponent] == '-' {
		dst = append(dst, '-')
	}
	return append(dst, bytes.TrimLeft(text[exponent+1:], "0")...)
}
