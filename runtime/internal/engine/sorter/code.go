package sorter

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// A code says how a key differs from one that is no greater: Conner's offset-value coding. Of two
// keys coded against the same one, that with the lower code comes first, and the other's code then
// holds against it too. So a prefix that keys share is read once, not in every match.
//
// A key is cut into pieces. Its code is that of the first piece that differs:
//
//	| 12 bits: places, less the piece's place | 48: the piece | 4: the bytes from there on, up to pieceContinues |
type code uint64

const (
	pieceBytes     = 6
	pieceContinues = pieceBytes + 1
	// places is how many pieces count. Keys that agree in them all, and go on, are compared whole.
	places     = 1000
	codedBytes = places * pieceBytes
	placeShift = 52

	sameKey code = 0
	// sameStart is for keys that agree in every piece, and go on.
	sameStart code = pieceContinues
	// Codes from exhausted up stand for a source that has no more keys.
	exhausted code = (places + 1) << placeShift
)

// codeAt returns the code of a piece that the key reaches.
func codeAt(key []byte, place int) code {
	rest := key[place*pieceBytes:]
	size := min(len(rest), pieceContinues)
	if cap(rest) < 8 {
		rest = append(make([]byte, 0, 8), rest...)
	}
	piece := binary.BigEndian.Uint64(rest[:8]) &^ (math.MaxUint64 >> (8 * size & 63)) >> 16
	return code(places-place)<<placeShift | code(piece)<<4 | code(size)
}

func (c code) place() int { return places - int(c>>placeShift) }

func (c code) endsKey() bool { return c&0xf != pieceContinues }

// codeAfter returns a key's code against the one before it.
func codeAfter(key, previous []byte) code {
	switch place, differ := firstDifference(key, previous, 0); {
	case differ:
		return codeAt(key, place)
	case place == places:
		return sameStart
	}
	return sameKey
}

// firstDifference returns the first place, from the given one on, at which the keys' codes differ.
// If there is none, the place is places if both keys go on after their last pieces, and otherwise 0.
func firstDifference(a, b []byte, from int) (place int, differ bool) {
	shorter := min(len(a), len(b))
	end := min(shorter, codedBytes)
	start := min(from*pieceBytes, end)
	switch same := start + sharedPrefix(a[start:end], b[start:end]); {
	case same < end:
		return same / pieceBytes, true
	case shorter > codedBytes:
		return places, false
	case len(a) == len(b):
		return 0, false
	}
	return max(0, shorter-1) / pieceBytes, true // The shorter one ends in that piece.
}

// sharedPrefix returns for how many bytes a and b, which is as long, agree.
func sharedPrefix(a, b []byte) (same int) {
	const stride = 128
	for ; same+stride <= len(a) && string(a[same:same+stride]) == string(b[same:same+stride]); same += stride {
	}
	for ; same+8 <= len(a); same += 8 {
		if differing := binary.LittleEndian.Uint64(a[same:]) ^ binary.LittleEndian.Uint64(b[same:]); differing != 0 {
			return same + bits.TrailingZeros64(differing)/8
		}
	}
	if last := len(a) - 8; last >= 0 {
		return last + bits.TrailingZeros64(binary.LittleEndian.Uint64(a[last:])^binary.LittleEndian.Uint64(b[last:]))/8
	}
	for same < len(a) && a[same] == b[same] {
		same++
	}
	return same
}
