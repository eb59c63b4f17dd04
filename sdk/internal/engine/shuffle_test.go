package engine

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/howdah/howdah/internal/config/setting"
)

func TestDivisorAgreesWithDivision(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for n := uint32(1); n <= setting.MaxReducers; n++ {
		for _, hash := range []uint32{0, n - 1, n, math.MaxInt32, math.MaxInt32/n*n - 1, random.Uint32() >> 1} {
			if got := newDivisor(int(n)).remainder(hash); got != int(hash%n) {
				t.Fatalf("%d modulo %d gave %d", hash, n, got)
			}
		}
	}
}
