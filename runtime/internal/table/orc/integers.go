package orc

import (
	"bytes"
	"encoding/binary"
	"slices"
)

const (
	minRun = 3
	maxRun = 512
	// maxRunBytes is more than any run takes.
	maxRunBytes = maxRun*8 + 512
	// runRoom lets a run be unpacked eight values at a time from any place in it.
	runRoom = maxRun + 8
)

// widths are the numbers of bits that version 2 packs values in, by their codes.
var widths = [32]uint{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64}

// An integerDecoder reads either version of the run-length encoding of integers.
type integerDecoder struct {
	stream             *stream
	signed, isVersion2 bool
	// spare is what the last read left of its last run, which is in last.
	spare []int64
	last  *[runRoom]int64
}

func (d *integerDecoder) read(dst []int64) {
	for {
		used := copy(dst, d.spare)
		if dst, d.spare = dst[used:], d.spare[used:]; len(dst) == 0 {
			return
		}
		for len(dst) >= runRoom {
			count := d.run((*[runRoom]int64)(dst))
			if count == 0 {
				return
			}
			dst = dst[count:]
		}
		if d.refill(); len(d.spare) == 0 {
			return
		}
	}
}

func (d *integerDecoder) refill() {
	if d.last == nil {
		d.last = new([runRoom]int64)
	}
	d.spare = d.last[:d.run(d.last)]
}

// skipSame passes over up to limit values while they are the given small one, and returns how many.
// The decoder must be signed.
func (d *integerDecoder) skipSame(value int64, limit int) (count int) {
	fullRun := []byte{0xc1, 0xff, byte(2 * value), 0}
	for count < limit {
		if len(d.spare) == 0 && d.isVersion2 && limit-count >= maxRun && bytes.HasPrefix(d.stream.data, fullRun) {
			d.stream.data, count = d.stream.data[len(fullRun):], count+maxRun
			continue
		}
		if len(d.spare) == 0 {
			d.refill()
		}
		same := 0
		for _, next := range d.spare[:min(len(d.spare), limit-count)] {
			if next != value {
				break
			}
			same++
		}
		if same == 0 {
			break
		}
		d.spare, count = d.spare[same:], count+same
	}
	return count
}

// run decodes one run and returns its length, which is 0 after a failure.
func (d *integerDecoder) run(dst *[runRoom]int64) int {
	s := d.stream
	if len(s.data) < maxRunBytes {
		if s.need(maxRunBytes); len(s.data) < 2 {
			s.failAsShort()
			return 0
		}
	}
	// Each kind of run returns its values and bytes, or no values if it is malformed or cut.
	var count, size int
	switch data := s.data; {
	case !d.isVersion2:
		count, size = d.version1(dst, data)
	case data[0]>>6 == 0:
		count, size = d.shortRepeat(dst, data)
	case data[0]>>6 == 1:
		count, size = d.direct(dst, data)
	case data[0]>>6 == 2:
		count, size = patchedBase(dst, data)
	default:
		count, size = d.delta(dst, data)
	}
	if count == 0 || size > len(s.data) {
		s.failf("a run of integers is cut short or malformed")
		return 0
	}
	s.data = s.data[size:]
	return count
}

func unzigzag(value uint64) int64 { return int64(value>>1) ^ -int64(value&1) }

func (d *integerDecoder) withSign(value uint64) int64 {
	if d.signed {
		return unzigzag(value)
	}
	return int64(value)
}

// word returns the 8 bytes at an offset that may lie in the slack after a stream's data.
func word(data []byte, offset uint) uint64 { return binary.BigEndian.Uint64(data[offset : offset+8]) }

func progression(dst []int64, value, step int64) {
	for i := range dst {
		dst[i] = value
		value += step
	}
}

func (d *integerDecoder) version1(dst *[runRoom]int64, data []byte) (count, size int) {
	header := int(int8(data[0]))
	if header >= 0 {
		base, baseSize := binary.Uvarint(data[2:])
		if baseSize <= 0 {
			return 0, 0
		}
		progression(dst[:header+minRun], d.withSign(base), int64(int8(data[1])))
		return header + minRun, 2 + baseSize
	}
	size = 1
	for i := range -header {
		value, valueSize := binary.Uvarint(data[size:])
		if valueSize <= 0 {
			return 0, 0
		}
		dst[i], size = d.withSign(value), size+valueSize
	}
	return -header, size
}

func (d *integerDecoder) shortRepeat(dst *[runRoom]int64, data []byte) (count, size int) {
	valueSize := uint(data[0]>>3&7) + 1
	v := d.withSign(word(data, 1) >> ((64 - 8*valueSize) & 63))
	// Writing the longest run is faster than a loop whose end cannot be predicted.
	dst[0], dst[1], dst[2], dst[3], dst[4], dst[5], dst[6], dst[7], dst[8], dst[9] = v, v, v, v, v, v, v, v, v, v
	return int(data[0]&7) + minRun, 1 + int(valueSize)
}

func runHeader(data []byte) (count int, width uint) {
	return int(data[0]&1)<<8 + int(data[1]) + 1, widths[data[0]>>1&31]
}

func packedSize(count int, width uint) int { return (count*int(width) + 7) >> 3 }

func (d *integerDecoder) direct(dst *[runRoom]int64, data []byte) (count, size int) {
	count, width := runHeader(data)
	if size = 2 + packedSize(count, width); size > len(data) {
		return 0, 0
	}
	unpack(dst[:count], data[2:], width)
	if d.signed {
		for i, value := range dst[:count] {
			dst[i] = unzigzag(uint64(value))
		}
	}
	return count, size
}

// patchedBase decodes offsets from a base, the high bits of a few of which follow as patches.
func patchedBase(dst *[runRoom]int64, data []byte) (count, size int) {
	const headerSize = 4
	if len(data) < headerSize {
		return 0, 0
	}
	count, width := runHeader(data)
	baseSize, patchWidth := int(data[2]>>5)+1, widths[data[2]&31]
	gapWidth, patchCount := uint(data[3]>>5)+1, int(data[3]&31)
	code, _ := slices.BinarySearch(widths[:], gapWidth+patchWidth)
	if code == len(widths) {
		return 0, 0
	}
	patchesAt := headerSize + baseSize + packedSize(count, width)
	if size = patchesAt + packedSize(patchCount, widths[code]); size > len(data) {
		return 0, 0
	}
	unpack(dst[:count], data[headerSize+baseSize:], width)
	var patches [32]int64
	unpack(patches[:patchCount], data[patchesAt:], widths[code])
	at := uint64(0)
	for _, patch := range patches[:patchCount] {
		if at += uint64(patch) >> patchWidth; at >= uint64(count) {
			return 0, 0
		}
		dst[at] |= patch & (1<<patchWidth - 1) << width
	}
	// The base has a sign bit and a magnitude.
	base := int64(word(data, headerSize) << 1 >> (65 - 8*baseSize))
	if data[headerSize] >= 0x80 {
		base = -base
	}
	for i := range dst[:count] {
		dst[i] += base
	}
	return count, size
}

// delta decodes a first value and steps, which are all the same or all have the first one's sign.
func (d *integerDecoder) delta(dst *[runRoom]int64, data []byte) (count, size int) {
	count, width := runHeader(data)
	base, baseSize := binary.Uvarint(data[2:])
	if baseSize <= 0 {
		return 0, 0
	}
	step, stepSize := binary.Varint(data[2+baseSize:])
	if stepSize <= 0 {
		return 0, 0
	}
	value, stepsAt := d.withSign(base), 2+baseSize+stepSize
	if width == widths[0] {
		progression(dst[:count], value, step)
		return count, stepsAt
	}
	if size = stepsAt + packedSize(count-2, width); count < 2 || size > len(data) {
		return 0, 0
	}
	dst[0], dst[1] = value, value+step
	rest, sign := dst[2:count], step>>63|1
	unpack(rest, data[stepsAt:], width)
	value += step
	for i, magnitude := range rest {
		value += sign * magnitude
		rest[i] = value
	}
	return count, size
}

// unpack reads values of width bits, highest bit first. It may write up to the next multiple of 8
// values, and read into the slack after data.
func unpack(dst []int64, data []byte, width uint) {
	mask := uint64(1)<<width - 1
	switch bit := uint(0); {
	case width <= 8:
		for i := 0; i < len(dst); i, bit = i+8, bit+8*width {
			out, w := (*[8]int64)(dst[i:i+8]), word(data, bit>>3)>>((64-8*width)&63)
			out[7], w = int64(w&mask), w>>(width&63)
			out[6], w = int64(w&mask), w>>(width&63)
			out[5], w = int64(w&mask), w>>(width&63)
			out[4], w = int64(w&mask), w>>(width&63)
			out[3], w = int64(w&mask), w>>(width&63)
			out[2], w = int64(w&mask), w>>(width&63)
			out[1], out[0] = int64(w&mask), int64(w>>(width&63))
		}
	case width <= 16:
		for i := 0; i < len(dst); i, bit = i+4, bit+4*width {
			out, w := (*[4]int64)(dst[i:i+4]), word(data, bit>>3)<<(bit&7)>>((64-4*width)&63)
			out[3], w = int64(w&mask), w>>(width&63)
			out[2], w = int64(w&mask), w>>(width&63)
			out[1], out[0] = int64(w&mask), int64(w>>(width&63))
		}
	default:
		for i := range dst {
			dst[i] = int64(word(data, bit>>3) << (bit & 7) >> ((64 - width) & 63))
			bit += width
		}
	}
}
