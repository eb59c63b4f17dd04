package sdk

import (
	"fmt"

	"github.com/howdah/howdah/internal/data/decimal"
)

// A Decimal is an exact number of up to 38 digits, such as a price. It is a small value that needs
// no allocation, and its zero value is 0. It reads decimal and integer columns, and can be a key, a
// value or output. Compare with Cmp, since == tells 1.5 from 1.50. Its methods are
//
//	Add(e), Sub(e), Mul(e), Neg() Decimal   exact; they panic if the result has too many digits
//	Div(e, scale), Round(scale) Decimal     with scale digits after the point; a half goes away from 0
//	Cmp(e) int
//	Float64() float64, Rat() *big.Rat, String() string
type Decimal = decimal.Decimal

// NewDecimal returns unscaled / 10^scale: NewDecimal(1250, 2) is 12.50. The scale is from 0 to 38.
func NewDecimal(unscaled int64, scale int) Decimal {
	if uint(scale) > decimal.MaxDigits {
		panic(fmt.Errorf("a decimal cannot have the scale %d", scale))
	}
	return decimal.New(unscaled, scale)
}

// ParseDecimal reads a number such as -12.50 or 1.2e3.
func ParseDecimal(text string) (Decimal, error) { return decimal.Parse(text) }
