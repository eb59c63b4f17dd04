package sdk

import (
	"fmt"
	"math/big"

	"github.com/howdah/howdah/internal/data/decimal"
)

// A Decimal is an exact number of up to 38 digits, such as a price. It is a small value that needs
// no allocation, and its zero value is 0. It reads decimal and integer columns, and can be a key, a
// value or output. A method whose result would have more digits panics.
type Decimal decimal.Decimal

// NewDecimal returns unscaled / 10^scale: NewDecimal(1250, 2) is 12.50. The scale is from 0 to 38.
func NewDecimal(unscaled int64, scale int) Decimal {
	if uint(scale) > decimal.MaxDigits {
		panic(fmt.Errorf("a decimal cannot have the scale %d", scale))
	}
	return Decimal(decimal.New(unscaled, scale))
}

// ParseDecimal reads a number such as -12.50 or 1.2e3.
func ParseDecimal(text string) (Decimal, error) {
	d, err := decimal.Parse(text)
	return Decimal(d), err
}

// Add returns d + e, with the larger of their scales.
func (d Decimal) Add(e Decimal) Decimal { return Decimal(decimal.Decimal(d).Add(decimal.Decimal(e))) }

// Sub returns d - e, with the larger of their scales.
func (d Decimal) Sub(e Decimal) Decimal { return Decimal(decimal.Decimal(d).Sub(decimal.Decimal(e))) }

// Mul returns d × e, with the sum of their scales. Beyond 18 digits, zeros after the point may be dropped.
func (d Decimal) Mul(e Decimal) Decimal { return Decimal(decimal.Decimal(d).Mul(decimal.Decimal(e))) }

// Div returns d / e, rounded as by [Decimal.Round]. It panics if e is zero.
func (d Decimal) Div(e Decimal, scale int) Decimal {
	return Decimal(decimal.Decimal(d).Div(decimal.Decimal(e), scale))
}

// Round returns d with scale digits after the point. A half goes away from zero, as in SQL.
func (d Decimal) Round(scale int) Decimal { return Decimal(decimal.Decimal(d).Round(scale)) }

// Cmp returns -1, 0 or 1 as d is below, equal to or above e. Unlike ==, it takes 1.5 and 1.50 as equal.
func (d Decimal) Cmp(e Decimal) int { return decimal.Decimal(d).Cmp(decimal.Decimal(e)) }

// Float64 returns the nearest float64.
func (d Decimal) Float64() float64 { return decimal.Decimal(d).Float64() }

// Rat returns d as a new fraction.
func (d Decimal) Rat() *big.Rat { return decimal.Decimal(d).Rat() }

// String returns the digits, with as many after the point as d's scale.
func (d Decimal) String() string { return decimal.Decimal(d).String() }

// MarshalText returns the same digits.
func (d Decimal) MarshalText() ([]byte, error) { return decimal.Append(nil, decimal.Decimal(d)), nil }

// UnmarshalText is [ParseDecimal].
func (d *Decimal) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDecimal(string(text))
	return err
}
