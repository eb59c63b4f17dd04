package datum

import (
	"encoding/binary"
	"math"
	"math/bits"
	"unsafe"
)

// A Program walks a value of the usual sort in one loop, and may store parts of it in a Go value on
// the way. It gives up at anything rare or faulty, which a [Reader] then passes or explains. It is
// safe for concurrent use.
type Program struct {
	// start is the size of what comes before the first instruction.
	start int
	code  []instruction
}

type opcode uint8

// Only the first two can do without a byte.
const (
	opEnd opcode = iota
	opCall
	opSkipLong
	opSkipInt
	opSkipBytes
	opSkipIndex
	opSkipOptional
	opSkipUnion
	opSkipRecord
	opSkipItems
	opSkipTexts
	opExpect
	opInt64
	opInt32
	opText
	opSymbol
	opBool
	opFloat
	opDouble
	opCopy
)

type instruction struct {
	op opcode
	// marker is the byte that opExpect wants, or that says that an optional value is absent.
	marker byte
	// after is the size of the fixed run that follows. An absent value is followed by one of absent
	// bytes instead, and by the instruction that is n further on.
	after, absent int
	// n is otherwise a number of symbols, a size, a number of bits or a depth.
	n      int
	offset uintptr

	inner    *Program
	branches []*Skipper
	symbols  []string
	call     func(*Reader, unsafe.Pointer)
}

// A Decoder is what Avro's codec for a Go type can do besides, without that being part of its API.
type Decoder interface {
	// DecodeMany fills an array of values from the unchecked datums that start src. It stops after
	// most of them, or before one that needs more care.
	DecodeMany(src []byte, values unsafe.Pointer, most int) (count int, rest []byte)
}

// hurriedNesting is how deep a program goes.
const hurriedNesting = 64

// Run fills a Go value from the datum that starts src, and returns the datum's size, or -1 if
// it gives up. It lends r to the functions that it calls, without renewing its limits.
func (p *Program) Run(r *Reader, src []byte, to unsafe.Pointer) int {
	return p.run(src, 0, to, r, hurriedNesting)
}

// run is tuned by its profile: it keeps its state in registers, and calls nothing on its usual paths.
func (p *Program) run(src []byte, at int, to unsafe.Pointer, r *Reader, depth int) int {
	if depth == 0 {
		return -1
	}
	at += p.start
	for in := &p.code[0]; ; in = in.plus(1) {
		var b byte
		if uint(at) < uint(len(src)) {
			b = src[at]
		} else if at != len(src) || in.op > opCall {
			return -1
		}
		switch in.op {
		case opEnd:
			return at
		case opCall:
			r.src, r.at, r.depth, r.err = src, at, in.n, nil
			if in.inner != nil && in.inner.run(src, at, nil, nil, depth-1) < 0 {
				return -1
			}
			if in.call(r, unsafe.Add(to, in.offset)); r.err != nil {
				return -1
			}
			at = r.at
		case opSkipLong, opSkipInt:
			size := varintSize(wordAt(src, at))
			if size >= in.n {
				n, wide := binary.Varint(src[at:])
				if size = wide; wide <= 0 || in.op == opSkipInt && n != int64(int32(n)) {
					return -1
				}
			}
			at += size
		case opSkipBytes:
			if isSmall(b) {
				at += 1 + int(b>>1)
			} else if _, at = bytesAt(src, at); at < 0 {
				return -1
			}
		case opSkipIndex:
			if isSmall(b) && int(b>>1) < in.n {
				at++
			} else if _, at = indexAt(src, at, in.n); at < 0 {
				return -1
			}
		case opSkipOptional:
			if b == in.marker {
				at, in = at+1+in.absent, in.plus(in.n-1)
				continue
			}
			if at++; b != in.marker^2 {
				return -1
			}
		case opSkipUnion:
			if !isSmall(b) || int(b>>1) >= len(in.branches) {
				return -1
			}
			if at = in.branches[b>>1].program.run(src, at+1, nil, nil, depth-1); at < 0 {
				return -1
			}
		case opSkipRecord:
			if at = in.inner.run(src, at, nil, nil, depth-1); at < 0 {
				return -1
			}
		case opSkipTexts:
			if end := passTexts(src, at, in.n); end >= 0 {
				at = end
				break
			}
			fallthrough
		case opSkipItems:
			if b == 0 {
				at++
			} else if at = in.inner.runItems(src, at, depth-1); at < 0 {
				return -1
			}
		case opExpect:
			if at++; b != in.marker {
				return -1
			}
		case opInt64, opInt32:
			word := wordAt(src, at)
			size := varintSize(word)
			zigzag := compact(word, size)
			if size > 8 {
				if zigzag, size = binary.Uvarint(src[at:]); size <= 0 {
					return -1
				}
			}
			if zigzag>>1>>(in.n&63) != 0 {
				return -1
			}
			at += size
			if n := int64(zigzag>>1) ^ -int64(zigzag&1); in.op == opInt64 {
				*field[int64](to, in) = n
			} else {
				*field[int32](to, in) = int32(n)
			}
		case opText:
			start := at + 1
			if at = start + int(b>>1); !isSmall(b) || at > len(src) {
				if start, at = bytesAt(src, start-1); at < 0 {
					return -1
				}
			}
			*field[string](to, in) = View(src[start:at])
		case opSymbol:
			index := int(b >> 1)
			if at++; !isSmall(b) || index >= len(in.symbols) {
				if index, at = indexAt(src, at-1, len(in.symbols)); at < 0 {
					return -1
				}
			}
			if *field[string](to, in) = in.symbols[index]; in.symbols[index] == "" {
				return -1
			}
		case opBool:
			*field[bool](to, in) = b == 1
		case opFloat:
			*field[float32](to, in) = math.Float32frombits(uint32(wordAt(src, at)))
		case opDouble:
			*field[float64](to, in) = math.Float64frombits(wordAt(src, at))
		case opCopy:
			if array := unsafe.Slice(field[byte](to, in), in.n); in.n > 4 || in.n > len(src)-at {
				copy(array, src[at:])
			} else {
				for i := range array {
					array[i] = src[at+i]
				}
			}
		}
		at += in.after
	}
}

func (in *instruction) plus(n int) *instruction {
	return (*instruction)(unsafe.Add(unsafe.Pointer(in), n*int(unsafe.Sizeof(*in))))
}

func field[T any](to unsafe.Pointer, in *instruction) *T { return (*T)(unsafe.Add(to, in.offset)) }

// isSmall reports whether b is a whole number from 0 to 63.
func isSmall(b byte) bool { return b&0x81 == 0 }

// wordAt returns eight bytes, with zeros for those past the end.
func wordAt(src []byte, at int) (word uint64) {
	if len(src)-at >= 8 {
		return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(src)), at))[:])
	}
	for i := len(src) - 1; i >= at; i-- {
		word = word<<8 | uint64(src[i])
	}
	return word
}

// varintSize returns the size of the varint that starts a word, or 9 if it goes on after that.
func varintSize(word uint64) int { return bits.TrailingZeros64(^word&0x8080808080808080)>>3 + 1 }

// compact joins the low seven bits of each of a word's first bytes.
func compact(word uint64, size int) uint64 {
	word &= 0x7f7f7f7f7f7f7f7f >> (uint(64-8*size) & 63)
	word = word&0x007f007f007f007f | word&0x7f007f007f007f00>>1
	word = word&0x00003fff00003fff | word&0x3fff00003fff0000>>2
	return word&0x000000000fffffff | word&0x0fffffff00000000>>4
}

// bytesAt, like indexAt and passTexts, gives an end of -1 for a fault.
//
//go:noinline
func bytesAt(src []byte, at int) (start, end int) {
	length, size := binary.Varint(src[at:])
	if start = at + size; size <= 0 || uint64(length) > uint64(len(src)-start) {
		return 0, -1
	}
	return start, start + int(length)
}

//go:noinline
func indexAt(src []byte, at, count int) (index, end int) {
	n, size := binary.Varint(src[at:])
	if size <= 0 || uint64(n) >= uint64(count) {
		return 0, -1
	}
	return int(n), at + size
}

// passTexts passes a short array or map whose items are each a short string and a fixed run.
func passTexts(src []byte, at, fixed int) (end int) {
	seen := src[at]
	count := seen >> 1
	for at += min(int(count), 1); count > 0 && uint(at) < uint(len(src)); count-- {
		seen |= src[at]
		at += 1 + int(src[at]>>1) + fixed
	}
	if uint(at) >= uint(len(src)) || seen&0x81|src[at] != 0 {
		return -1
	}
	return at + 1
}

// runItems passes an array or map, given the program of one item.
func (p *Program) runItems(src []byte, at, depth int) int {
	for at < len(src) {
		count, size := binary.Varint(src[at:])
		if size <= 0 || uint64(count) > uint64(len(src)) {
			break
		}
		if at += size; count == 0 {
			return at
		}
		for ; count > 0; count-- {
			next := p.run(src, at, nil, nil, depth)
			if next <= at { // Items that take no bytes have a limit of their own.
				return -1
			}
			at = next
		}
	}
	return -1
}
