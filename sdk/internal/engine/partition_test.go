package engine

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestTextPartitionIsJavasAtEveryLength(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 20_000 {
		text, want := make([]byte, round%70), int32(1)
		for i := range text {
			text[i] = []byte{byte(random.Uint32()), 0, 0x7f, 0x80, 0xff}[max(0, round/70%8-3)]
			want = 31*want + int32(int8(text[i]))
		}
		if got := textPartition(string(text), newDivisor(math.MaxInt32)); got != int(want&math.MaxInt32)%math.MaxInt32 {
			t.Fatalf("%q: got %d, want %d", text, got, want&math.MaxInt32)
		}
	}
}
