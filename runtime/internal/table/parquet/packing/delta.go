package packing

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// maxBlock is far more values than any writer puts in a block of deltas.
const maxBlock = 1 << 20

// deltas reads DELTA_BINARY_PACKED.
//
//	header: | values in a block | miniblocks in a block | count | first value |
//	block:  | least delta | a width for each miniblock | miniblock | miniblock | ...
type deltas struct {
	count, miniblocks int
	miniblockValues   uint
	value             uint64

	data, widths, packed []byte
	least                uint64
	width, index         uint
}

// newDeltas checks that data holds all the values that it claims, and returns what follows them.
func newDeltas(data []byte, most int) (d deltas, rest []byte, err error) {
	var header [4]uint64
	for i := range header {
		value, n := binary.Uvarint(data)
		if n <= 0 {
			return d, nil, ErrShort
		}
		header[i], data = value, data[n:]
	}
	block, miniblocks, count, first := header[0], header[1], header[2], header[3]
	if block == 0 || block > maxBlock || miniblocks == 0 || block%miniblocks != 0 || block/miniblocks%8 != 0 || count > uint64(most) {
		return d, nil, fmt.Errorf("%d deltas in blocks of %d, each in %d parts, cannot be right", count, block, miniblocks)
	}
	d = deltas{count: int(count), miniblocks: int(miniblocks), miniblockValues: uint(block / miniblocks), value: first>>1 ^ -(first & 1), data: data}
	d.index = d.miniblockValues
	scout := d
	for left := d.count - 1; left > 0; left -= int(d.miniblockValues) {
		if !scout.nextMiniblock() || min(uint(left), d.miniblockValues)*scout.width > 8*uint(len(scout.packed)) {
			return d, nil, errors.New("the deltas end too soon, or are too wide")
		}
	}
	return d, scout.data, nil
}

func (d *deltas) nextMiniblock() bool {
	if len(d.widths) == 0 {
		least, n := binary.Varint(d.data)
		if n <= 0 || d.miniblocks > len(d.data)-n {
			return false
		}
		d.least, d.widths, d.data = uint64(least), d.data[n:n+d.miniblocks], d.data[n+d.miniblocks:]
	}
	d.width, d.widths, d.index, d.packed = uint(d.widths[0]), d.widths[1:], 0, d.data
	d.data = d.data[min(d.miniblockValues/8*d.width, uint(len(d.data))):]
	return d.width <= 64
}

// next returns the next of the count values. The one that it then looks ahead to may not exist.
func (d *deltas) next() uint64 {
	value := d.value
	if d.index == d.miniblockValues {
		d.nextMiniblock()
	}
	d.value += d.least + bitsAt(d.packed, d.index*d.width, d.width)
	d.index++
	return value
}

// Deltas decodes DELTA_BINARY_PACKED.
func (p Page) Deltas() ([]byte, error) {
	d, _, err := newDeltas(p.Data, p.Most)
	if err != nil {
		return nil, err
	}
	plain, err := p.Room(d.count * p.Width)
	for i := range len(plain) / p.Width {
		put(plain, i, p.Width, d.next())
	}
	return plain, err
}

// DeltaLengths decodes DELTA_LENGTH_BYTE_ARRAY: all lengths as deltas, then all bytes.
func (p Page) DeltaLengths() ([]byte, error) { return p.strings(deltas{}, p.Data, new([]byte)) }

// DeltaStrings decodes DELTA_BYTE_ARRAY: how much each value shares with the one before, then the
// remainders as DELTA_LENGTH_BYTE_ARRAY. It keeps the last value in previous, to which the next
// page refers if parquet-mr wrote it before version 1.8.
func (p Page) DeltaStrings(previous *[]byte) ([]byte, error) {
	prefixes, rest, err := newDeltas(p.Data, p.Most)
	if err != nil {
		return nil, err
	}
	return p.strings(prefixes, rest, previous)
}

// strings joins prefixes to remainders. The zero deltas gives prefixes of 0.
func (p Page) strings(prefixes deltas, data []byte, previous *[]byte) ([]byte, error) {
	lengths, data, err := newDeltas(data, p.Most)
	if err != nil {
		return nil, err
	}
	if prefixes.miniblocks > 0 && prefixes.count != lengths.count {
		return nil, fmt.Errorf("there are %d prefixes for %d strings", prefixes.count, lengths.count)
	}
	if _, err := p.Room(lengths.count * max(p.Width, 4)); err != nil {
		return nil, err
	}
	size, err := p.measure(prefixes, lengths, len(data), len(*previous))
	if err != nil {
		return nil, err
	}
	plain, err := p.Room(size)
	if err != nil {
		return nil, err
	}
	plain, last := plain[:0], *previous
	for range lengths.count {
		shared, own := uint32(prefixes.next()), uint32(lengths.next())
		if p.Width == 0 {
			plain = binary.LittleEndian.AppendUint32(plain, shared+own)
		}
		plain, data = append(append(plain, last[:shared]...), data[:own]...), data[own:]
		last = plain[len(plain)-int(shared+own):]
	}
	*previous = append((*previous)[:0], last...)
	return plain, nil
}

// measure checks the lengths, and returns the size of the result.
func (p Page) measure(prefixes, lengths deltas, available, last int) (size int, err error) {
	for range lengths.count {
		shared, own := int(uint32(prefixes.next())), int(uint32(lengths.next()))
		if shared > last || own > available || p.Width > 0 && shared+own != p.Width {
			return 0, fmt.Errorf("a string cannot have a prefix of %d bytes and %d more", shared, own)
		}
		last, available, size = shared+own, available-own, size+shared+own
	}
	if p.Width == 0 {
		size += 4 * lengths.count
	}
	return size, nil
}
