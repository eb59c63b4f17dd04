package bzip2

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math/bits"
	"slices"
)

const (
	maxBlockBytes = 900_000
	maxTables     = 6
	// groupSymbols is how many symbols in a row use one Huffman table.
	groupSymbols = 50
)

var errBlockTooLong = errors.New("a block is longer than the format allows")

// A blockDecoder undoes the stages of a block in turn: Huffman codes, move-to-front with runs of
// zeros, the Burrows-Wheeler transform, randomisation, and runs of equal bytes.
type blockDecoder struct {
	tables    [maxTables]huffmanTable
	selectors []byte
	// packed is the block between the stages, and links the inverse of the transform.
	packed []byte
	links  []uint32
	// plain is the result: at most 46 MB, when the block is nothing but runs.
	plain   []byte
	crc     uint32
	scratch [4096]byte
}

// decode reads the block whose magic was just read.
func (d *blockDecoder) decode(in *bitReader) error {
	d.crc = uint32(in.read(32))
	randomised := in.read(1) == 1
	origin := int(in.read(24))
	var alphabet [256]byte
	size := readAlphabet(in, &alphabet)
	if size == 0 {
		return errors.New("a block uses no bytes")
	}
	if err := d.readTables(in, size+2); err != nil {
		return err
	}
	if err := d.readSymbols(in, &alphabet, size+1); err != nil {
		return err
	}
	if origin >= len(d.packed) {
		return errors.New("a block's origin lies outside it")
	}
	d.untransform(origin)
	if randomised {
		derandomise(d.packed)
	}
	d.plain = expandRuns(d.plain[:0], d.packed)
	if d.checksum() != d.crc {
		return errors.New("a block does not match its checksum")
	}
	return nil
}

// readAlphabet lists the bytes that a block uses, and returns their number.
func readAlphabet(in *bitReader, alphabet *[256]byte) (size int) {
	rows := in.read(16)
	for row := range 16 {
		if rows&(0x8000>>row) == 0 {
			continue
		}
		columns := in.read(16)
		for column := range 16 {
			if columns&(0x8000>>column) != 0 {
				alphabet[size] = byte(16*row + column)
				size++
			}
		}
	}
	return size
}

func (d *blockDecoder) readTables(in *bitReader, symbolCount int) error {
	tableCount := int(in.read(3))
	if tableCount < 2 || tableCount > maxTables {
		return errors.New("a block has an invalid number of Huffman tables")
	}
	recent := [256]byte{0, 1, 2, 3, 4, 5}
	d.selectors = d.selectors[:0]
	for range in.read(15) {
		rank := 0
		for in.read(1) == 1 {
			rank++
			if rank == tableCount {
				return errors.New("a block selects a Huffman table that it lacks")
			}
		}
		d.selectors = append(d.selectors, moveToFront(&recent, byte(rank)))
	}
	for i := range tableCount {
		if err := d.tables[i].read(in, symbolCount); err != nil {
			return err
		}
	}
	return nil
}

func moveToFront(list *[256]byte, rank byte) byte {
	item := list[rank]
	copy(list[1:], list[:rank])
	list[0] = item
	return item
}

// readSymbols fills packed. Symbols 0 and 1 are the digits, worth 1 and 2, of a binary count of
// repeats of the front byte. Any other below last moves a byte to the front.
func (d *blockDecoder) readSymbols(in *bitReader, recent *[256]byte, last int) error {
	packed := d.packed[:0]
	repeats, digit := 0, 0
	for _, selector := range d.selectors {
		table := &d.tables[selector]
		for range groupSymbols {
			entry := table.short[in.peek(shortBits)%(1<<shortBits)]
			symbol := int(entry >> 5)
			if entry != 0 {
				in.skip(uint(entry & 31))
			} else if symbol = table.decodeLong(in); symbol < 0 {
				return errors.New("a block holds an invalid Huffman code")
			}
			if symbol < 2 {
				repeats += (symbol + 1) << digit
				if len(packed)+repeats > maxBlockBytes {
					return errBlockTooLong
				}
				digit++
				continue
			}
			for digit = 0; repeats > 0; repeats-- {
				packed = append(packed, recent[0])
			}
			if symbol == last {
				d.packed = packed
				return nil
			}
			if len(packed) == maxBlockBytes {
				return errBlockTooLong
			}
			packed = append(packed, moveToFront(recent, byte(symbol-1)))
		}
	}
	return errors.New("a block has no end")
}

// untransform inverts the Burrows-Wheeler transform of packed. Each link holds a byte of the sorted
// column below the index of the link that follows it, so that a step costs one cache miss.
func (d *blockDecoder) untransform(origin int) {
	packed := d.packed
	var slots [256]uint32
	for _, b := range packed {
		slots[b]++
	}
	var total uint32
	for b, count := range slots {
		slots[b], total = total, total+count
	}
	d.links = slices.Grow(d.links[:0], len(packed))[:len(packed)]
	links := d.links
	for i, b := range packed {
		links[slots[b]] = uint32(i)<<8 | uint32(b)
		slots[b]++
	}
	link := uint32(origin) << 8
	for i := range packed {
		link = links[link>>8]
		packed[i] = byte(link)
	}
}

// expandRuns appends src, in which four equal bytes are followed by a count of further ones.
func expandRuns(dst, src []byte) []byte {
	copied := 0
	for i := 0; i+4 < len(src); i++ {
		if four := binary.LittleEndian.Uint32(src[i:]); four == bits.RotateLeft32(four, 8) {
			dst = append(dst, src[copied:i+4]...)
			for range src[i+4] {
				dst = append(dst, byte(four))
			}
			i += 4
			copied = i + 1
		}
	}
	return append(dst, src[copied:]...)
}

// checksum is the CRC of plain. Bzip2's is the usual CRC-32 with every bit order reversed, and
// reversing the bytes first lets the processor's own instructions do the work.
func (d *blockDecoder) checksum() uint32 {
	var crc uint32
	for chunk := range slices.Chunk(d.plain, len(d.scratch)) {
		reversed := d.scratch[:len(chunk)]
		for i, b := range chunk {
			reversed[i] = bits.Reverse8(b)
		}
		crc = crc32.Update(crc, crc32.IEEETable, reversed)
	}
	return bits.Reverse32(crc)
}
