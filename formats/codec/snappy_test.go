package codec

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"testing"
)

func TestSnappysShortcutChangesNoResult(t *testing.T) {
	fast, slow := must(ByName("snappy")), &pooledCodec{name: "snappy", newDecoder: newSnappyDecoder}
	plain := bytes.Repeat(noise(40), 10)
	block := must(fast.Compress(nil, plain))
	twoChunks := slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(2*len(plain))), block[4:], block[4:])
	stored := slices.Concat(block, make([]byte, 4), twoChunks)
	if got, ok := appendSnappy(nil, stored, 3*len(plain)); !ok || !bytes.Equal(got, bytes.Repeat(plain, 3)) {
		t.Fatalf("the shortcut gave %d bytes, %v", len(got), ok)
	}
	agree := func(stored []byte, limit int) {
		got, want := fmt.Sprint(fast.Decompress([]byte("x"), stored, limit)), fmt.Sprint(slow.Decompress([]byte("x"), stored, limit))
		if got != want {
			t.Fatalf("%x within %d bytes: got %s, want %s", stored, limit, got, want)
		}
	}
	agree(stored, 3*len(plain)-1)
	for i := range stored {
		agree(stored[:i], 1<<20)
		for _, flip := range []byte{1, 0x10, 0x80} {
			damaged := bytes.Clone(stored)
			damaged[i] ^= flip
			agree(damaged, 1<<20)
		}
	}
}
