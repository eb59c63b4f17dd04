package json

import (
	"encoding/binary"
	"math/bits"
)

const ones, highs = 0x0101010101010101, 0x8080808080808080

// A pattern compares a short text a word at a time. Its size is 0 if the text is too long.
type pattern struct {
	size         int
	words, masks [patternBytes / 8]uint64
}

const patternBytes = 32

func newPattern(text []byte) (p pattern) {
	if len(text) > patternBytes {
		return p
	}
	var padded [patternBytes]byte
	p.size = copy(padded[:], text)
	for i := range p.words {
		p.words[i], p.masks[i] = binary.LittleEndian.Uint64(padded[8*i:]), 1<<(8*max(0, p.size-8*i))-1
	}
	return p
}

func (p *pattern) starts(text *[patternBytes]byte) bool {
	return (binary.LittleEndian.Uint64(text[0:])^p.words[0])&p.masks[0]|(binary.LittleEndian.Uint64(text[8:])^p.words[1])&p.masks[1]|
		(binary.LittleEndian.Uint64(text[16:])^p.words[2])&p.masks[2]|(binary.LittleEndian.Uint64(text[24:])^p.words[3])&p.masks[3] == 0
}

// passUnwanted passes the members after m for as long as they come as they last did, have no field,
// and hold a plain string or number. It returns the last of them, and where its value ends.
func passUnwanted(text []byte, at int, m *member) (*member, int) {
	for m.next != nil && m.next.field < 0 && m.pattern.size > 0 && len(text)-at > patternBytes+1 && m.pattern.starts((*[patternBytes]byte)(text[at:])) {
		i := at + m.pattern.size
		if text[i] == ' ' {
			i++
		}
		if text[i] == '"' {
			if i = stringStop(text, i+1); i == len(text) || text[i] != '"' {
				break
			}
			m, at = m.next, i+1
			continue
		}
		end := digitsEnd(text, i)
		if end > i && end < len(text) && text[end] == '.' {
			i = end + 1
			end = digitsEnd(text, i)
		}
		if end == i || end == len(text) || text[end]|0x20 == 'e' {
			break
		}
		m, at = m.next, end
	}
	return m, at
}

// stringStop finds the next quote, backslash or control character. Like digitsEnd, it gives up with
// the end of the text once that is less than a word away.
func stringStop(text []byte, i int) int {
	for ; i+8 <= len(text); i += 8 {
		if stops := stringStops(binary.LittleEndian.Uint64(text[i:])); stops != 0 {
			return i + bits.TrailingZeros64(stops)>>3
		}
	}
	return len(text)
}

// stringStops sets the top bit of the first such byte, and maybe of later ones.
func stringStops(word uint64) uint64 {
	return ((word ^ ones*'"' - ones) | (word ^ ones*'\\' - ones) | (word - ones*' ')) &^ word & highs
}

func digitsEnd(text []byte, i int) int {
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i:]) ^ ones*'0'
		if others := (word + ones*(0x80-10) | word) & highs; others != 0 {
			return i + bits.TrailingZeros64(others)>>3
		}
	}
	return len(text)
}
