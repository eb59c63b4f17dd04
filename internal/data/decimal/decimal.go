// Package decimal is the exact number behind sdk.Decimal.
package decimal

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"math/bits"
)

// MaxDigits is how many digits always fit, and the most that may follow the point.
const MaxDigits = 38

// A Decimal is a whole number of 128 bits, and how many of its digits follow the point.
type Decimal struct {
	low   uint64
	high  int64
	scale int
}

// New returns unscaled / 10^scale, for a scale from 0 to MaxDigits.
func New(unscaled int64, scale int) Decimal { return Decimal{uint64(unscaled), unscaled >> 63, scale} }

// Unsigned returns a whole number.
func Unsigned(n uint64) Decimal { return Decimal{low: n} }

// Parts returns what [New] takes, and whether that is all of d.
func Parts(d Decimal) (unscaled int64, scale int, short bool) {
	return int64(d.low), d.scale, d.isShort()
}

// Add returns d + e, with the larger of their scales.
func (d Decimal) Add(e Decimal) Decimal {
	low, carry := bits.Add64(d.low, e.low, 0)
	high := d.high + e.high + int64(carry)
	if d.scale != e.scale || (d.high^high)&(e.high^high) < 0 {
		return d.addUnlike(e)
	}
	return Decimal{low, high, d.scale}
}

// Sub returns d - e, with the larger of their scales.
func (d Decimal) Sub(e Decimal) Decimal {
	// A whole number less a fraction, as in 1 - discount, would take three calls.
	if more := uint(e.scale - d.scale); more < uint(len(powers)) && d.isShort() && e.isShort() {
		high, low := bits.Mul64(d.low, powers[more])
		low, borrow := bits.Sub64(low, e.low, 0)
		return Decimal{low, int64(high-uint64(d.high)&powers[more]-borrow) - e.high, e.scale}
	}
	return d.Add(e.Neg())
}

// addUnlike is Add for different scales, or for a sum that is too large.
func (d Decimal) addUnlike(e Decimal) Decimal {
	if d.scale > e.scale {
		d, e = e, d
	}
	if more := uint(e.scale - d.scale); more < uint(len(powers)) && d.isShort() && e.isShort() {
		high, low := bits.Mul64(d.low, powers[more])
		low, carry := bits.Add64(low, e.low, 0)
		return Decimal{low, int64(high-uint64(d.high)&powers[more]+carry) + e.high, e.scale}
	}
	return d.addLong(e)
}

func (d Decimal) addLong(e Decimal) Decimal {
	if alike, ok := d.rescale(e.scale); ok {
		low, carry := bits.Add64(alike.low, e.low, 0)
		if high := alike.high + e.high + int64(carry); (alike.high^high)&(e.high^high) >= 0 {
			return Decimal{low, high, e.scale}
		}
	}
	if d.trim() == d && e.trim() == e {
		overflow(d, "+", e)
	}
	return d.trim().Add(e.trim())
}

// trim drops the zeros that end the fraction, of which a column of scale 18 has many.
func (d Decimal) trim() Decimal {
	if d.high < 0 {
		return d.Neg().trim().Neg()
	}
	for digits := 16; digits > 0; digits /= 2 {
		for digits <= d.scale && bits.TrailingZeros64(d.low) >= digits {
			low, rest := bits.Div64(uint64(d.high)%powers[digits], d.low, powers[digits])
			if rest != 0 {
				break
			}
			d = Decimal{low, d.high / int64(powers[digits]), d.scale - digits}
		}
	}
	return d
}

func (d Decimal) isShort() bool { return d.high == int64(d.low)>>63 }

// Neg returns -d.
func (d Decimal) Neg() Decimal {
	low, borrow := bits.Sub64(0, d.low, 0)
	high := -d.high - int64(borrow)
	if d.high&high < 0 {
		panic(ErrTooLong)
	}
	return Decimal{low, high, d.scale}
}

// Mul returns d × e, with the sum of their scales. If that is over 18, or a factor has more digits
// than that, the factors first lose the zeros that end their fractions.
func (d Decimal) Mul(e Decimal) Decimal {
	if d.isShort() && e.isShort() && d.scale+e.scale < len(powers) {
		return d.mulShort(e)
	}
	return d.mulLong(e)
}

func (d Decimal) mulShort(e Decimal) Decimal {
	high, low := bits.Mul64(d.low, e.low)
	return Decimal{low, int64(high - uint64(d.high)&e.low - uint64(e.high)&d.low), d.scale + e.scale}
}

func (d Decimal) mulLong(e Decimal) Decimal {
	if d, e = d.trim(), e.trim(); d.isShort() && e.isShort() && d.scale+e.scale <= MaxDigits {
		return d.mulShort(e)
	}
	product, ok := fromBig(new(big.Int).Mul(d.big(), e.big()), d.scale+e.scale)
	if !ok {
		overflow(d, "×", e)
	}
	return product
}

// Div returns d / e, rounded as by [Decimal.Round]. It panics if e is zero.
func (d Decimal) Div(e Decimal, scale int) Decimal {
	quotient, ok := round(new(big.Rat).Quo(d.Rat(), e.Rat()), scale)
	if !ok {
		overflow(d, "/", e)
	}
	return quotient
}

// Round returns d with that many digits after the point. A half goes away from zero, as in SQL.
func (d Decimal) Round(scale int) Decimal {
	rounded, ok := d.rescale(scale)
	if !ok {
		panic(fmt.Errorf("a decimal has no room for %s with %d digits after the point", d, scale))
	}
	return rounded
}

func (d Decimal) rescale(scale int) (Decimal, bool) {
	more := scale - d.scale
	switch {
	case more == 0:
		return d, true
	case more < 0 && d.trim().scale <= scale:
		return d.trim().rescale(scale)
	case more < 0 || more >= len(powers) || scale > MaxDigits || !d.isShort():
		return round(d.Rat(), scale)
	}
	high, low := bits.Mul64(d.low, powers[more])
	return Decimal{low, int64(high - uint64(d.high)&powers[more]), scale}, true
}

var powers = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// Fit returns d as a column of that precision and scale holds it. Nothing is rounded.
func Fit(d Decimal, precision, scale int) (Decimal, error) {
	fitted, ok := d.rescale(scale)
	if ok && scale < d.scale && fitted.Cmp(d) != 0 {
		return d, fmt.Errorf("the decimal %s needs more than its scale of %d: round it first", d, scale)
	}
	if unscaled, _, short := Parts(fitted); ok && short {
		ok = precision >= len(powers) || max(unscaled, -(unscaled+1)) < int64(powers[precision]) && unscaled != -int64(powers[precision])
	} else if ok {
		ok = fitted.big().CmpAbs(PowerOfTen(precision)) < 0
	}
	if !ok {
		return d, fmt.Errorf("the decimal %s has more digits than its precision of %d, with %d after the point", d, precision, scale)
	}
	return fitted, nil
}

// Cmp returns -1, 0 or 1 as d is below, equal to or above e. Unlike ==, it takes 1.5 and 1.50 as equal.
func (d Decimal) Cmp(e Decimal) int {
	if d.scale != e.scale {
		a, fitsA := d.rescale(max(d.scale, e.scale))
		b, fitsB := e.rescale(max(d.scale, e.scale))
		if !fitsA || !fitsB {
			return d.Rat().Cmp(e.Rat())
		}
		d, e = a, b
	}
	if d.high != e.high {
		return cmp.Compare(d.high, e.high)
	}
	return cmp.Compare(d.low, e.low)
}

// Float64 returns the nearest float64.
func (d Decimal) Float64() float64 {
	if unscaled, scale, short := Parts(d); short && DividesExactly(unscaled, scale) {
		return float64(unscaled) / math.Pow10(scale)
	}
	f, _ := d.Rat().Float64()
	return f
}

// DividesExactly reports whether unscaled and 10^scale are both exact as float64s, so that their
// quotient is the nearest one to the decimal.
func DividesExactly(unscaled int64, scale int) bool {
	return uint64(unscaled+1<<53) <= 1<<54 && scale <= 22
}

// Rat returns d as a new fraction.
func (d Decimal) Rat() *big.Rat { return new(big.Rat).SetFrac(d.big(), PowerOfTen(d.scale)) }

// PowerOfTen returns 10^exponent.
func PowerOfTen(exponent int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(exponent)), nil)
}

func (d Decimal) big() *big.Int {
	n := big.NewInt(d.high)
	return n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(d.low))
}

func fromBig(unscaled *big.Int, scale int) (Decimal, bool) {
	high := new(big.Int).Rsh(unscaled, 64)
	low := new(big.Int).And(unscaled, new(big.Int).SetUint64(math.MaxUint64))
	return Decimal{low.Uint64(), high.Int64(), scale}, high.IsInt64() && scale <= MaxDigits
}

func round(r *big.Rat, scale int) (Decimal, bool) {
	if scale < 0 || scale > MaxDigits {
		return Decimal{}, false
	}
	whole, rest := new(big.Int).QuoRem(new(big.Int).Mul(r.Num(), PowerOfTen(scale)), r.Denom(), new(big.Int))
	if rest.Lsh(rest, 1).CmpAbs(r.Denom()) >= 0 {
		whole.Add(whole, big.NewInt(int64(r.Sign())))
	}
	return fromBig(whole, scale)
}

func overflow(d Decimal, operator string, e Decimal) {
	panic(fmt.Errorf("%s %s %s has more than the %d digits of a decimal: round first, or use big.Rat", d, operator, e, MaxDigits))
}
