package erasure

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
)

// The parity is what the raw encoders of Hadoop 3.4.2 gave for these cells.
func TestParityIsHadoops(t *testing.T) {
	for id, want := range map[int]string{
		1: "4b4bbfcf37a03aef9cd01f2f", 2: "77d03d2fa94665ec", 3: "a6399fd37e96943694fb3729", 4: "9c946cbc", 5: "e5118d4cd344962bd3523ef055e6edd5",
	} {
		policy := builtIn[id]
		cells := make([][]byte, policy.Blocks())
		for i := range 4 * policy.Blocks() {
			cells[i/4] = append(cells[i/4], byte((i+1)*37))
		}
		coder, err := policy.NewCoder()
		if err == nil {
			err = coder.Encode(cells)
		}
		if got := fmt.Sprintf("%x", slices.Concat(cells[policy.Data:]...)); err != nil || got != want {
			t.Errorf("%s gives %s, %v; want %s", policy.Name, got, err, want)
		}
	}
}

func TestBlocksHoldWhatIsDealtToThem(t *testing.T) {
	policy := Policy{Data: 3, Parity: 2, CellBytes: 4}
	dealt := make([]int64, policy.Data)
	for offset := range 3 * policy.StripeBytes() {
		index, inBlock := policy.Locate(offset)
		if index != int(offset/4%3) || inBlock != dealt[index] {
			t.Fatalf("byte %d is at %d in block %d", offset, inBlock, index)
		}
		dealt[index]++
		for index, want := range append(slices.Clone(dealt), dealt[0], dealt[0]) {
			if got := policy.BlockBytes(offset+1, index); got != want {
				t.Errorf("of %d bytes, block %d has %d, want %d", offset+1, index, got, want)
			}
		}
	}
}

func TestLimitsOfASitesPolicy(t *testing.T) {
	for policy, valid := range map[Policy]bool{
		{"", "rs", 12, 4, 1024}: true, {"", "rs", 13, 4, 1024}: false, {"", "rs", 0, 1, 1024}: false, {"", "rs", 1, 0, 1024}: false,
		{"", "rs", 3, 2, 0}: false, {"", "rs", 3, 2, 1000}: false, {"", "rs", 3, 2, maxCellBytes}: true, {"", "rs", 3, 2, maxCellBytes + 1024}: false,
		{"", "xor", 4, 1, 1024}: true, {"", "xor", 4, 2, 1024}: false, {"", "hhxor", 6, 3, 1024}: false,
	} {
		got, err := PolicyOf(hdfsrpc.Coding{Schema: &hdfsrpc.Schema{Codec: policy.codec, Data: policy.Data, Parity: policy.Parity}, CellBytes: policy.CellBytes})
		if valid && (err != nil || got != policy) || !valid && !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%+v gives %+v, %v", policy, got, err)
		}
	}
}
