package snappy

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/golang/snappy"
)

// randomBlock has every kind, size and overlap of element, also those that no encoder here writes.
func randomBlock(random *rand.Rand, elements int) []byte {
	var body []byte
	size := 0
	for range elements {
		n, offset := 1+random.IntN(64), 1+random.IntN(max(1, min(size, 1<<random.IntN(17)-1)))
		switch kind := random.IntN(4); {
		case kind == 0 || size == 0:
			if width := random.IntN(8); n > 60 || width > 4 {
				width, n = 1+width%4, 1+random.IntN(256)
				body = append(append(body, byte(59+width)<<2, byte(n-1)), make([]byte, width-1)...)
			} else {
				body = append(body, byte(n-1)<<2)
			}
			for range n {
				body = append(body, byte(random.Uint32()))
			}
		case kind == 1:
			n, offset = 4+n%8, min(offset, 2047)
			body = append(body, byte(offset>>8<<5|(n-4)<<2|1), byte(offset))
		case kind == 2:
			body = binary.LittleEndian.AppendUint16(append(body, byte(n-1)<<2|2), uint16(offset))
		default:
			body = binary.LittleEndian.AppendUint32(append(body, byte(n-1)<<2|3), uint32(offset))
		}
		size += n
	}
	return append(binary.AppendUvarint(nil, uint64(size)), body...)
}

// agree reports whether the block is sound.
func agree(t *testing.T, block []byte) bool {
	t.Helper()
	size, err := DecodedLen(block)
	if err != nil || size > 1<<20 {
		return false
	}
	fence := bytes.Repeat([]byte{0xa5}, 256)
	room := append(append(bytes.Clone(fence), make([]byte, size)...), fence...)
	got := room[len(fence):][:size]
	want, wantErr := snappy.Decode(nil, block)
	switch err := Decode(got, block); {
	case (err == nil) != (wantErr == nil), err == nil && !bytes.Equal(got, want):
		t.Fatalf("the block %x gives %x, %v; want %x, %v", block, got, err, want, wantErr)
	case !bytes.HasPrefix(room, fence) || !bytes.HasSuffix(room, fence):
		t.Fatalf("the block %x was written outside its room", block)
	}
	return wantErr == nil
}

func TestDecodingAgreesWithTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 3000 {
		elements := round % 60
		if round%300 == 1 {
			elements = 4000
		}
		block := randomBlock(random, elements)
		if !agree(t, block) {
			t.Fatalf("the block %x is not sound", block)
		}
		agree(t, block[:random.IntN(len(block))])
		agree(t, append(block, 0, 0))
		for range 8 {
			damaged := bytes.Clone(block)
			damaged[random.IntN(len(block))] = byte(random.Uint32() >> (24 + random.IntN(9)))
			agree(t, damaged)
		}
	}
	if Decode(make([]byte, 2), []byte{1, 0, 'a'}) == nil {
		t.Error("a block filled room of another size")
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(randomBlock(rand.New(rand.NewPCG(5, 6)), 30))
	f.Fuzz(func(t *testing.T, block []byte) { agree(t, block) })
}
