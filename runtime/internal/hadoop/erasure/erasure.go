// Package erasure has the layout and the codes of HDFS's striped files.
//
// A file is cut into block groups. A group's bytes are dealt out, a cell at a time, to its data
// blocks. Each round is a stripe, and adds a cell to every parity block. Under RS-3-2:
//
//	block      0  1  2    3  4
//	stripe 0   0  1  2    p  q
//	stripe 1   3  4       p  q
//
// Cells that are short or absent count as zeros, and a parity cell is as long as its stripe's first.
// Any Data of a stripe's cells give the rest.
package erasure

import (
	"errors"
	"fmt"

	"github.com/klauspost/reedsolomon"

	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
)

// A Policy says how a file is striped.
type Policy struct {
	Name, codec  string
	Data, Parity int
	CellBytes    int64
}

const codecRS, codecLegacy, codecXOR = "rs", "rs-legacy", "xor"

// The NameNode gives only the numbers of these.
var builtIn = map[int]Policy{
	1: {"RS-6-3-1024k", codecRS, 6, 3, 1 << 20},
	2: {"RS-3-2-1024k", codecRS, 3, 2, 1 << 20},
	3: {"RS-LEGACY-6-3-1024k", codecLegacy, 6, 3, 1 << 20},
	4: {"XOR-2-1-1024k", codecXOR, 2, 1, 1 << 20},
	5: {"RS-10-4-1024k", codecRS, 10, 4, 1 << 20},
}

const (
	maxBlocks    = 16 // A block's index in its group takes four bits of its ID.
	cellUnit     = 1024
	maxCellBytes = 64 << 20
)

// PolicyOf returns the policy that the NameNode described: one of Hadoop's, or a site's own with one of Hadoop's codecs.
func PolicyOf(coding hdfsrpc.Coding) (Policy, error) {
	if coding.Schema == nil {
		p, ok := builtIn[coding.ID]
		if !ok {
			return p, fmt.Errorf("its erasure coding policy, number %d, is unknown: %w", coding.ID, errors.ErrUnsupported)
		}
		return p, nil
	}
	p := Policy{coding.Name, coding.Schema.Codec, coding.Schema.Data, coding.Schema.Parity, coding.CellBytes}
	known := p.codec == codecRS || p.codec == codecLegacy || p.codec == codecXOR && p.Parity == 1
	if !known || p.Data < 1 || p.Parity < 1 || p.Blocks() > maxBlocks || p.CellBytes <= 0 || p.CellBytes%cellUnit != 0 || p.CellBytes > maxCellBytes {
		return p, fmt.Errorf("its erasure coding policy %s (codec %q, %d+%d cells of %d bytes) is not supported, so copy it to a folder with one of Hadoop's own: %w",
			p.Name, p.codec, p.Data, p.Parity, p.CellBytes, errors.ErrUnsupported)
	}
	return p, nil
}

// Blocks returns how many blocks a group has.
func (p Policy) Blocks() int { return p.Data + p.Parity }

// StripeBytes returns how much of a file a stripe holds.
func (p Policy) StripeBytes() int64 { return int64(p.Data) * p.CellBytes }

// Locate returns which data block has the byte at an offset in its group, and where.
func (p Policy) Locate(offset int64) (index int, inBlock int64) {
	return int(offset % p.StripeBytes() / p.CellBytes), offset/p.StripeBytes()*p.CellBytes + offset%p.CellBytes
}

// BlockBytes returns the length of one block of a group that holds groupBytes of a file.
func (p Policy) BlockBytes(groupBytes int64, index int) int64 {
	if index >= p.Data {
		index = 0
	}
	inLastStripe := groupBytes%p.StripeBytes() - int64(index)*p.CellBytes
	return groupBytes/p.StripeBytes()*p.CellBytes + min(max(inLastStripe, 0), p.CellBytes)
}

// NewCoder returns a coder whose parity is Hadoop's.
func (p Policy) NewCoder() (reedsolomon.Encoder, error) {
	matrix := reedsolomon.WithCauchyMatrix()
	switch p.codec {
	case codecXOR:
		matrix = reedsolomon.WithFastOneParityMatrix()
	case codecLegacy:
		matrix = reedsolomon.WithCustomMatrix(legacyMatrix(p.Data, p.Parity))
	}
	return reedsolomon.New(p.Data, p.Parity, matrix, reedsolomon.WithMaxGoroutines(1))
}

// legacyMatrix returns the parity rows of a cyclic code. Data cell j is the coefficient of x^(parity+j),
// and the parity is the remainder after division by (x+1)(x+2)(x+4)…, with a factor for each parity cell.
func legacyMatrix(data, parity int) [][]byte {
	generator := make([]byte, parity+1) // From the constant term up.
	generator[0] = 1
	for i, root := 0, byte(1); i < parity; i, root = i+1, multiply(root, 2) {
		for power := parity; power > 0; power-- {
			generator[power] = generator[power-1] ^ multiply(generator[power], root)
		}
		generator[0] = multiply(generator[0], root)
	}
	rows := make([][]byte, parity)
	remainder := make([]byte, parity) // Of x^(parity-1) at first, and of the next power after each round.
	remainder[parity-1] = 1
	for range data {
		carry := remainder[parity-1]
		remainder = append([]byte{0}, remainder[:parity-1]...)
		for power := range remainder {
			remainder[power] ^= multiply(carry, generator[power])
			rows[power] = append(rows[power], remainder[power])
		}
	}
	return rows
}

// multiply works in the field that Hadoop and the library share, that of x⁸+x⁴+x³+x²+1.
func multiply(a, b byte) (product byte) {
	for ; b != 0; b >>= 1 {
		product ^= a * (b & 1)
		a = a<<1 ^ 0x1d*(a>>7)
	}
	return product
}
