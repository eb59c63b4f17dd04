package codec

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/golang/snappy"
	"github.com/pierrec/lz4/v4"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/formats/internal/formattest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func noise(size int) []byte {
	data := make([]byte, size)
	must(rand.NewChaCha8([32]byte{}).Read(data))
	return data
}

func forEachCodec(t *testing.T, test func(t *testing.T, c Codec)) {
	for _, c := range codecs {
		t.Run(c.Name(), func(t *testing.T) { test(t, c) })
	}
}

// writeAll writes data in pieces, and closes w.
func writeAll(w io.WriteCloser, data []byte, piece int) {
	for chunk := range slices.Chunk(data, piece) {
		must(w.Write(chunk))
	}
	must(0, w.Close())
}

func TestRoundTrip(t *testing.T) {
	text := formattest.Sample(t, "text/lines.txt")
	forEachCodec(t, func(t *testing.T, c Codec) {
		for _, plain := range [][]byte{nil, {0}, text[:300_000], noise(lz4ChunkBytes), make([]byte, 2*snappyChunkBytes), nil} {
			stored := must(c.Compress([]byte("head"), plain))
			r := must(c.NewReader(iotest.HalfReader(bytes.NewReader(stored[4:]))))
			if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, plain) || string(stored[:4]) != "head" {
				t.Errorf("Compress of %d bytes: read %d, %v", len(plain), len(got), err)
			}
			r.Close()

			var stream bytes.Buffer
			writeAll(must(c.NewWriter(&stream)), plain, 70_001)
			if got, err := c.Decompress([]byte("head"), stream.Bytes(), len(plain)); err != nil || string(got) != "head"+string(plain) {
				t.Errorf("a stream of %d bytes: Decompress gave %d, %v", len(plain), len(got), err)
			}
		}
	})
}

func TestJoinedStreamsAreAllRead(t *testing.T) {
	forEachCodec(t, func(t *testing.T, c Codec) {
		var stored []byte
		for _, piece := range []string{"", "one", "", "two", ""} {
			stored = must(c.Compress(stored, []byte(piece)))
		}
		if got, err := c.Decompress(nil, stored, math.MaxInt); err != nil || string(got) != "onetwo" {
			t.Errorf("got %q, %v", got, err)
		}
		if got, err := c.Decompress(nil, nil, 0); err != nil || len(got) > 0 {
			t.Errorf("zero bytes: got %q, %v", got, err)
		}
		for _, junk := range []string{"\n", "not compressed"} {
			if _, err := c.Decompress(nil, append(stored, junk...), 100); err == nil {
				t.Errorf("%q after the last stream went unnoticed", junk)
			}
		}
	})
}

func TestDecompressKeepsToItsLimit(t *testing.T) {
	forEachCodec(t, func(t *testing.T, c Codec) {
		stored := must(c.Compress(nil, make([]byte, 5000)))
		for _, dst := range [][]byte{nil, make([]byte, 3, 10_000)} {
			for _, limit := range []int{0, 4999} {
				if got, err := c.Decompress(dst, stored, limit); !errors.Is(err, ErrTooLarge) || len(got) != len(dst) {
					t.Errorf("limit %d: got %d bytes, %v", limit, len(got), err)
				}
			}
		}
	})
}

func checkCutsAreErrors(t *testing.T, c Codec, stored []byte, from int) {
	for size := from; size < len(stored); size++ {
		if _, err := c.Decompress(nil, stored[:size], 1000); err == nil || errors.Is(err, io.EOF) {
			t.Errorf("cut to %d of %d bytes: got %v", size, len(stored), err)
		}
	}
}

func TestCutStreamIsAnError(t *testing.T) {
	forEachCodec(t, func(t *testing.T, c Codec) {
		first := must(c.Compress(nil, []byte("first")))
		checkCutsAreErrors(t, c, first, 1)
		checkCutsAreErrors(t, c, must(c.Compress(first, bytes.Repeat([]byte("second"), 20))), len(first)+1)
	})
}

func TestOwnFramesOfSnappyAndLZ4AreRead(t *testing.T) {
	text := formattest.Sample(t, "text/lines.txt")
	var snappyFrames, lz4Frames bytes.Buffer
	for half := range slices.Chunk(text, len(text)/2) {
		writeAll(snappy.NewBufferedWriter(&snappyFrames), half, 1000)
		writeAll(lz4.NewWriter(&lz4Frames), half, 1000)
	}
	for name, stored := range map[string][]byte{"snappy": snappyFrames.Bytes(), "lz4": lz4Frames.Bytes()} {
		c := must(ByName(name))
		if got, err := c.Decompress(nil, stored, len(text)); err != nil || !bytes.Equal(got, text) {
			t.Errorf("%s: got %d bytes, %v", name, len(got), err)
		}
		checkCutsAreErrors(t, c, stored[:40], 11)
	}
	c, stored := must(ByName("lz4")), must(hex.DecodeString(helloFromLZ4Program))
	if got, err := c.Decompress(nil, stored, 100); err != nil || string(got) != "hello\n" {
		t.Errorf("the lz4 program: got %q, %v", got, err)
	}
	checkCutsAreErrors(t, c, stored, 1)
}

const helloFromLZ4Program = "04224d186440a70600008068656c6c6f0a00000000f95b6b94"

func TestBlockFramingIsHadoops(t *testing.T) {
	for plain, want := range map[string]string{"hello\n": "0000000600000008061468656c6c6f0a", "": "00000000"} {
		if got := hex.EncodeToString(must(must(ByName("snappy")).Compress(nil, []byte(plain)))); got != want {
			t.Errorf("%q: got %s, want %s", plain, got, want)
		}
	}
}

func TestIncompressibleChunksFitJavasBuffer(t *testing.T) {
	for _, name := range []string{"snappy", "lz4"} {
		for stored := must(must(ByName(name)).Compress(nil, noise(1<<20))); len(stored) > 0; {
			plain, chunk := bigEndian(stored), bigEndian(stored[4:])
			if plain == 0 || plain > 262144 || chunk > 262144 {
				t.Fatalf("%s: a block of %d bytes, stored in %d", name, plain, chunk)
			}
			stored = stored[8+chunk:]
		}
	}
}

func bigEndian(b []byte) int { return int(binary.BigEndian.Uint32(b)) }

func TestChunksFromALargerJavaBufferAreRead(t *testing.T) {
	plain := bytes.Repeat(noise(1000), 3000)
	for _, name := range []string{"snappy", "lz4"} {
		c := must(ByName(name)).(*pooledCodec)
		var stored bytes.Buffer
		w := must(c.newEncoder()).(*blockWriter)
		w.chunkBytes = 2 << 20
		w.Reset(&stored)
		writeAll(w, plain, len(plain))
		if got, err := c.Decompress(nil, stored.Bytes(), len(plain)); err != nil || !bytes.Equal(got, plain) {
			t.Errorf("%s: got %d bytes, %v", name, len(got), err)
		}
	}
}

func TestClaimedSizesAreNotAllocated(t *testing.T) {
	for _, claim := range []string{
		"7fffffff 7fffffff 00", "7fffffff 03ffffff 00", "7fffffff 00000005 ffffff1f00", "80000000", "00000002 00000008 061468656c6c6f0a",
	} {
		for _, name := range []string{"snappy", "lz4"} {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := must(ByName(name)).Decompress(nil, must(hex.DecodeString(strings.ReplaceAll(claim, " ", ""))), math.MaxInt)
			runtime.ReadMemStats(&after)
			if used := after.TotalAlloc - before.TotalAlloc; err == nil || used > 1<<20 {
				t.Errorf("%s of %s: got %v after allocating %d bytes", name, claim, err, used)
			}
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	forEachCodec(t, func(t *testing.T, c Codec) {
		var group sync.WaitGroup
		for worker := range 4 {
			group.Go(func() {
				for i := range 20 {
					plain := bytes.Repeat([]byte{byte(worker), byte(i)}, 100)
					if got, err := c.Decompress(nil, must(c.Compress(nil, plain)), 200); err != nil || !bytes.Equal(got, plain) {
						t.Errorf("got %x, %v", got, err)
					}
				}
			})
		}
		group.Wait()
	})
}

func TestClosedStreamsLetGoOfPooledState(t *testing.T) {
	r, w := must(codecs[0].NewReader(strings.NewReader(""))), must(codecs[0].NewWriter(io.Discard))
	must(0, errors.Join(r.Close(), r.Close(), w.Close(), w.Close()))
	_, readErr := r.Read(make([]byte, 1))
	_, writeErr := w.Write([]byte("a"))
	if !errors.Is(readErr, fs.ErrClosed) || !errors.Is(writeErr, fs.ErrClosed) {
		t.Errorf("got %v and %v", readErr, writeErr)
	}
}

// outcome describes the result of a look-up.
func outcome(c Codec, err error) string {
	switch {
	case err != nil:
		return err.Error()
	case c == nil:
		return "none"
	default:
		return c.Class()
	}
}

func TestLookUp(t *testing.T) {
	const on = "mapreduce.output.fileoutputformat.compress"
	for _, c := range []struct{ got, want string }{
		{outcome(ByName("gzip")), "org.apache.hadoop.io.compress.GzipCodec"},
		{outcome(ByName("org.apache.hadoop.io.compress.DefaultCodec")), ".DefaultCodec"},
		{outcome(ByName("org.apache.hadoop.io.compress.DeflateCodec")), ".DefaultCodec"},
		{outcome(ByName(" ZStandardCodec ")), ".ZStandardCodec"},
		{outcome(ByName("BZ2")), ".BZip2Codec"},
		{outcome(ByName("com.hadoop.compression.lzo.LzoCodec")), `"com.hadoop.compression.lzo.LzoCodec" is not supported`},
		{outcome(ByName("com.example.GzipCodec")), "is not supported"},
		{outcome(BySuffix("/a.b/c.txt.snappy")), ".SnappyCodec"},
		{outcome(BySuffix("/C.LZ4")), ".Lz4Codec"},
		{outcome(BySuffix("/a.gz/part")), "none"},
		{outcome(BySuffix("/a.lzo_deflate")), "/a.lzo_deflate is compressed with LZO"},
		{outcome(ForOutput(formats.Settings{on + ".codec": "lzo"})), "none"},
		{outcome(ForOutput(formats.Settings{on: "true"})), ".DefaultCodec"},
		{outcome(ForOutput(formats.Settings{on: "yes"})), "none"},
		{outcome(ForOutput(formats.Settings{on: "true", on + ".codec": "lzo"})), "setting " + on + ".codec"},
	} {
		if !strings.Contains(c.got, c.want) {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

// FuzzDecompress checks that any bytes give the same outcome from memory as from a slow stream, and
// survive a round trip.
func FuzzDecompress(f *testing.F) {
	for i, c := range codecs {
		f.Add(must(c.Compress(must(c.Compress(nil, []byte("hello hello hello hello"))), []byte("again"))), uint8(i))
		f.Add(must(hex.DecodeString(helloFromLZ4Program)), uint8(i))
		f.Add([]byte(snappyFrameMagic+"sNaPpY"), uint8(i))
	}
	f.Fuzz(func(t *testing.T, data []byte, which uint8) {
		const limit = 1 << 20
		c := codecs[int(which)%len(codecs)]
		whole, err := c.Decompress(nil, data, limit)
		r := must(c.NewReader(iotest.OneByteReader(bytes.NewReader(data))))
		defer r.Close()
		streamed, streamErr := io.ReadAll(io.LimitReader(r, limit+1))
		if (err == nil) != (streamErr == nil && len(streamed) <= limit) || err == nil && !bytes.Equal(whole, streamed) {
			t.Fatalf("%s: %d bytes, %v from memory; %d, %v from a stream", c.Name(), len(whole), err, len(streamed), streamErr)
		}
		if got, err := c.Decompress(nil, must(c.Compress(nil, data)), len(data)); err != nil || !bytes.Equal(got, data) {
			t.Fatalf("%s: round trip gave %x, %v", c.Name(), got, err)
		}
	})
}

func BenchmarkCodecs(b *testing.B) {
	text := formattest.Sample(b, "text/lines.txt")
	for _, c := range codecs {
		for _, size := range []int{100, len(text)} {
			plain, stored := bytes.Clone(text[:size]), must(c.Compress(nil, text[:size]))
			run := func(name string, step func()) {
				b.Run(fmt.Sprintf("codec=%s/size=%d/op=%s", c.Name(), size, name), func(b *testing.B) {
					b.SetBytes(int64(size))
					b.ReportAllocs()
					for b.Loop() {
						step()
					}
				})
			}
			run("compress", func() { stored = must(c.Compress(stored[:0], plain)) })
			run("decompress", func() { plain = must(c.Decompress(plain[:0], stored, size)) })
		}
	}
}
