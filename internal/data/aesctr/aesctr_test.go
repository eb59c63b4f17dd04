package aesctr

import (
	"bytes"
	"crypto/cipher"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// The vector is F.5.1 of NIST SP 800-38A.
func TestKnownAnswer(t *testing.T) {
	c := must(New(must(hex.DecodeString("2b7e151628aed2a6abf7158809cf4f3c")), must(hex.DecodeString("f0f1f2f3f4f5f6f7f8f9fafbfcfdfeff"))))
	second := must(hex.DecodeString("ae2d8a571e03ac9c9eb76fac45af8e51"))
	c.At(16).XORKeyStream(second, second)
	if got := hex.EncodeToString(second); got != "9806f66b7970fdff8617187bb9fffdff" {
		t.Errorf("the second block is %s", got)
	}
}

func TestEveryOffsetAcrossACarry(t *testing.T) {
	plain := []byte(strings.Repeat("plain text", 10))
	for _, iv := range []string{"0000000000000007fffffffffffffffe", "fffffffffffffffffffffffffffffffe"} {
		c := Random().WithIV([IVSize]byte(must(hex.DecodeString(iv))))
		stored := make([]byte, len(plain))
		cipher.NewCTR(c.block, c.iv[:]).XORKeyStream(stored, plain)
		for offset := range len(plain) + 1 {
			if err := iotest.TestReader(c.Reader(bytes.NewReader(stored[offset:]), int64(offset)), plain[offset:]); err != nil {
				t.Fatalf("IV %s, offset %d: %v", iv, offset, err)
			}
		}
	}
}

func TestSpool(t *testing.T) {
	dir := t.TempDir()
	spool := must(NewSpool(dir))
	defer spool.Close()
	var plain []byte
	for _, size := range []int{1, 0, 17, writeBytes - 1, writeBytes, writeBytes + 1, 3} {
		piece := bytes.Repeat([]byte("secret"), size)[:size]
		offset := len(plain)
		plain = append(plain, piece...)
		if n := must(spool.Write(piece)); n != size || !bytes.Equal(must(io.ReadAll(spool.Section(int64(offset), int64(size)))), plain[offset:]) {
			t.Fatalf("a piece of %d bytes does not come back", size)
		}
	}
	stored := must(io.ReadAll(io.NewSectionReader(spool.file, 0, 1<<30)))
	if len(stored) != len(plain) || bytes.Contains(stored, []byte("secret")) || len(must(os.ReadDir(dir))) > 0 {
		t.Error("the spool is readable, or has a name")
	}
}

func TestFailures(t *testing.T) {
	for _, sizes := range [][2]int{{15, 16}, {16, 15}} {
		if _, err := New(make([]byte, sizes[0]), make([]byte, sizes[1])); err == nil {
			t.Errorf("a key and IV of the sizes %d are accepted", sizes)
		}
	}
	reader, closed := io.Pipe()
	_ = reader.Close()
	if n, err := Random().Writer(closed).Write([]byte("text")); n != 0 || !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("wrote %d bytes, error %v", n, err)
	}
}
