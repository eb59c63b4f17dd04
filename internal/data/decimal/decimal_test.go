package decimal_test

import (
	"bytes"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/data/decimal"
)

func parse(t *testing.T, text string) decimal.Decimal {
	t.Helper()
	d, err := decimal.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// samples lie on both sides of the ends of a float64's digits and of an int64.
func samples(t *testing.T) []decimal.Decimal {
	all := []decimal.Decimal{{}, decimal.New(math.MaxInt64, 0), decimal.New(math.MinInt64, 3), decimal.Unsigned(math.MaxUint64), decimal.New(1<<53+1, 2)}
	for _, text := range []string{"1.5", "1.50", "-1.5", "0.00", "10", "-10.0", "0.001", "-0.001", "186.000000000000000000", "-0.050000000000000000"} {
		all = append(all, parse(t, text))
	}
	random := rand.New(rand.NewPCG(1, 1))
	for digits := 1; digits <= decimal.MaxDigits; digits++ {
		text := make([]byte, digits)
		for i := range text {
			text[i] = byte('0' + random.IntN(10))
		}
		point := random.IntN(digits + 1)
		all = append(all, parse(t, []string{"", "-"}[digits%2]+string(text[:point])+"."+string(text[point:])))
	}
	return all
}

func try(operation func() decimal.Decimal) (d decimal.Decimal, fits bool) {
	defer func() { fits = recover() == nil }()
	return operation(), true
}

func TestArithmeticIsExactOrPanics(t *testing.T) {
	all := samples(t)
	for _, a := range all {
		for _, b := range all {
			x, y := a.Rat(), b.Rat()
			for name, c := range map[string]struct {
				operation func(decimal.Decimal) decimal.Decimal
				want      *big.Rat
			}{"+": {a.Add, new(big.Rat).Add(x, y)}, "-": {a.Sub, new(big.Rat).Sub(x, y)}, "*": {a.Mul, new(big.Rat).Mul(x, y)}} {
				got, fits := try(func() decimal.Decimal { return c.operation(b) })
				if fits && got.Rat().Cmp(c.want) != 0 || !fits && len(a.String())+len(b.String()) <= decimal.MaxDigits {
					t.Fatalf("%s %s %s is %s (fits: %v), want %s", a, name, b, got, fits, c.want)
				}
			}
			if order := bytes.Compare(decimal.AppendOrder(nil, a), decimal.AppendOrder(nil, b)); a.Cmp(b) != x.Cmp(y) || order != x.Cmp(y) {
				t.Fatalf("%s and %s compare as %d, and their bytes as %d", a, b, a.Cmp(b), order)
			}
		}
	}
	padded := parse(t, "100."+strings.Repeat("0", 36))
	if sum := padded.Add(padded).Add(padded); sum.Cmp(decimal.New(300, 0)) != 0 {
		t.Errorf("zeros at the end made the sum %s", sum)
	}
	largest := parse(t, strings.Repeat("9", decimal.MaxDigits))
	if sum, fits := try(func() decimal.Decimal { return largest.Add(largest) }); fits {
		t.Errorf("the sum wrapped round to %s", sum)
	}
}

func TestFormsRoundTrip(t *testing.T) {
	for _, d := range samples(t) {
		_, scale, _ := decimal.Parts(d)
		nearest, _ := d.Rat().Float64()
		if d.String() != d.Rat().FloatString(scale) || parse(t, d.String()) != d || d.Float64() != nearest {
			t.Errorf("%s prints as %s, and is the float %v", d.Rat(), d, d.Float64())
		}
		for _, size := range []int{0, 20} {
			if back, err := decimal.FromBytes(decimal.AppendBytes(nil, d, size), scale); back != d || err != nil {
				t.Errorf("%s came back as %s, %v", d, back, err)
			}
		}
	}
}

func TestRoundingAndFitting(t *testing.T) {
	wide := parse(t, "12345.500000000000000000")
	for want, got := range map[string]decimal.Decimal{
		"1.3": parse(t, "1.25").Round(1), "-1.3": parse(t, "-1.25").Round(1), "1.2": parse(t, "1.249").Round(1),
		"-0.667": parse(t, "2").Div(parse(t, "-3"), 3), "1200": parse(t, "1.2e3"), "0.012": parse(t, "+12E-3"),
		"152411370.25": wide.Mul(wide).Round(2),
	} {
		if got.String() != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for text, fits := range map[string]bool{"99.99": true, "-99.990": true, "100": false, "-100": false, "0.001": false} {
		if _, err := decimal.Fit(parse(t, text), 4, 2); (err == nil) != fits {
			t.Errorf("fitting %s gave %v", text, err)
		}
	}
	for _, text := range []string{"", "-", ".", "1.2.3", "1e", "1x", "--1", "1e39", "1e-39", strings.Repeat("9", 39)} {
		if d, err := decimal.Parse(text); err == nil {
			t.Errorf("%q was read as %s", text, d)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"-12.50", "+.5e3", "1e-38", "170141183460469231731687303715884105727", "0x1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := decimal.Parse(text); err == nil {
			if want, ok := new(big.Rat).SetString(text); !ok || want.Cmp(d.Rat()) != 0 {
				t.Errorf("%q was read as %s", text, d)
			}
		}
	})
}
