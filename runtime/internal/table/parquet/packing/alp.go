package packing

import (
	"encoding/binary"
	"errors"
	"math"
)

var errALP = errors.New("the ALP values are damaged, or of an unknown variant")

// ALP decodes floats that were scaled to whole numbers.
//
//	page:   | 0 | 0 | log2 of a vector's length | count (4) | offset of each vector (4) | vectors |
//	vector: | exponent | factor | exceptions (2) | least | width | packed | their places (2) | their values |
func (p Page) ALP() ([]byte, error) {
	const headerSize = 7
	if len(p.Data) < headerSize || p.Data[0] != 0 || p.Data[1] != 0 || p.Data[2] > 15 {
		return nil, errALP
	}
	length, count, data := 1<<p.Data[2], int(binary.LittleEndian.Uint32(p.Data[3:])), p.Data[headerSize:]
	vectors := (count + length - 1) / length
	if count > p.Most || 4*vectors > len(data) {
		return nil, errALP
	}
	plain, err := p.Room(count * p.Width)
	for i := 0; err == nil && i < vectors; i++ {
		offset := min(int(binary.LittleEndian.Uint32(data[4*i:])), len(data))
		err = decodeVector(plain[i*length*p.Width:], data[offset:], min(length, count-i*length), p.Width)
	}
	return plain, err
}

func decodeVector(plain, data []byte, count, size int) error {
	const maxExponent = 18
	if len(data) < 5+size {
		return errALP
	}
	exponent, factor, exceptions := int(data[0]), int(data[1]), int(binary.LittleEndian.Uint16(data[2:]))
	least, width := bitsAt(data, 32, 8*uint(size)), int(data[4+size])
	data, packedSize := data[5+size:], (count*width+7)/8
	if max(exponent, factor) > maxExponent || width > 8*size || packedSize+exceptions*(2+size) > len(data) {
		return errALP
	}
	up, down := math.Pow10(factor), math.Pow10(-exponent)
	for i := range count {
		if whole := least + bitsAt(data, uint(i*width), uint(width)); size == 4 {
			put(plain, i, size, uint64(math.Float32bits(float32(int32(whole))*float32(up)*float32(down))))
		} else {
			put(plain, i, size, math.Float64bits(float64(int64(whole))*up*down))
		}
	}
	places, values := data[packedSize:], data[packedSize+2*exceptions:]
	for i := range exceptions {
		place := int(binary.LittleEndian.Uint16(places[2*i:]))
		if place >= count {
			return errALP
		}
		copy(plain[place*size:], values[i*size:][:size])
	}
	return nil
}
