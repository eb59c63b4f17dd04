package table

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"unsafe"
)

// LongestShort is the length up to which a key is a [Short].
const LongestShort = 15

// A Short is a key in two little-endian words, with its length plus one in the top byte.
type Short struct{ Low, High uint64 }

// MakeShort takes a key of up to [LongestShort] bytes.
func MakeShort(key string) Short {
	b, n := bytesOf(key), uint(len(key))
	short := Short{High: uint64(n+1) << 56}
	switch {
	case n >= 8:
		short.Low = binary.LittleEndian.Uint64(b)
		short.High |= binary.LittleEndian.Uint64(b[n-8:]) >> (8 * (16 - n))
	case n >= 4:
		short.Low = uint64(binary.LittleEndian.Uint32(b)) | uint64(binary.LittleEndian.Uint32(b[n-4:]))<<(8*(n-4))
	case n > 0:
		short.Low = uint64(b[0]) | uint64(b[n/2])<<(8*(n/2)) | uint64(b[n-1])<<(8*(n-1))
	}
	return short
}

// CutShort is [MakeShort] of the first n bytes of padded. It is faster, as it has no branch to mispredict.
func CutShort(padded *[16]byte, n int) Short {
	mask := &masks[n&15]
	return Short{binary.LittleEndian.Uint64(padded[:]) & mask[0], binary.LittleEndian.Uint64(padded[8:])&mask[1] | mask[2]}
}

// masks keeps the first n bytes of two little-endian words, and then gives the top byte for n.
var masks = func() (m [16][4]uint64) {
	for n := range m {
		m[n] = [4]uint64{1<<(8*min(n, 8)) - 1, 1<<(8*max(n-8, 0)) - 1, uint64(n+1) << 56}
	}
	return m
}()

func shortText(buffer *[16]byte, low, high uint64) string {
	binary.LittleEndian.PutUint64(buffer[:8], low)
	binary.LittleEndian.PutUint64(buffer[8:], high)
	return unsafe.String(&buffer[0], int(buffer[15])-1)
}

func bytesOf(key string) []byte { return unsafe.Slice(unsafe.StringData(key), len(key)) }

// spread is an odd multiplier that moves a hash's entropy into its top bits.
const spread = 0x9e3779b97f4a7c15

// Mix hashes two words.
func Mix(a, b uint64) uint64 {
	upper, lower := bits.Mul64(a, b)
	return (upper ^ lower) * spread
}

func word(b []byte) uint64 { return binary.LittleEndian.Uint64(b) }

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Fingerprint is a hash whose top bits are the best. Unlike a table's own, it is the same in every run.
func Fingerprint(key string) uint64 {
	const lowSeed, highSeed = 0xa0761d6478bd642f, 0xe7037ed1a0b428db
	switch b, n := bytesOf(key), len(key); {
	case n < 8:
		short := MakeShort(key)
		return Mix(short.Low^lowSeed, short.High^highSeed)
	case n <= 32: // Four words cover it, whatever its length, so there is no branch to mispredict.
		step := (n - 6) / 3
		ends := Mix(word(b)^lowSeed, word(b[n-8:])^highSeed) + uint64(n)*spread
		return Mix(ends^word(b[step:]), word(b[n-8-step:])^lowSeed)
	default:
		return uint64(crc32.Checksum(b, castagnoli)) * spread
	}
}

func appendKey(arena []byte, key string) []byte {
	return append(binary.LittleEndian.AppendUint32(arena, uint32(len(key))), key...)
}

func keyAt(arena []byte, high uint64) string {
	entry := arena[high&^(longKey|inBatch):]
	key := entry[4:][:binary.LittleEndian.Uint32(entry)]
	return unsafe.String(unsafe.SliceData(key), len(key))
}
