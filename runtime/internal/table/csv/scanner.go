package csv

import (
	"bytes"
	"math/bits"
	"slices"
)

// A dialect is the syntax of one file.
//
// CR and LF each end a row, so CRLF leaves an empty one, and those are passed over. A quote opens a
// quotation only at the start of a cell, spaces aside: elsewhere it is text.
type dialect struct {
	separator byte
	// hasQuotes is off if a quote is always text. Within a quotation, two stand for one, and if
	// hasBackslashes is set, a backslash makes text of the next byte.
	hasQuotes, hasBackslashes bool
	// maxQuoted is the size of the longest quotation.
	maxQuoted int
}

func (d dialect) marks() markSet {
	set := markSet{d.separator, '\n', '\r', '\n', '\n'}
	if d.hasQuotes {
		set[3] = '"'
	}
	if d.hasBackslashes {
		set[4] = '\\'
	}
	return set
}

// A scanner cuts text into rows and cells.
type scanner struct {
	dialect
	text  []byte
	masks []uint64

	// Cell i of the latest row lies between edges[i] and edges[i+1], both left out.
	edges []int
	// hasStrayText says that in this row something follows a closing quote.
	hasStrayText bool
	// openQuote is where the quotation starts that kept the row from ending, or else -1.
	openQuote int
	unquoted  []byte
}

func (s *scanner) reset(text []byte) {
	blocks, set := (len(text)+blockBytes-1)/blockBytes, s.marks()
	s.text, s.masks = text, slices.Grow(s.masks[:0], blocks)[:blocks]
	set.find(s.masks, text)
}

// scan cuts the row that begins at start, and returns the place of its line break, or the length
// of the text if it has none there.
func (s *scanner) scan(start int) (end int) {
	text, masks, edges, separator := s.text, s.masks, append(s.edges[:0], start-1), s.separator
	s.hasStrayText, s.openQuote = false, -1
	for end = start; end < len(text); {
		block := end / blockBytes
		mask := masks[block] >> (end % blockBytes) << (end % blockBytes)
		for ; mask != 0; mask &= mask - 1 {
			if end = block*blockBytes + bits.TrailingZeros64(mask); text[end] != separator {
				break
			}
			edges = append(edges, end)
		}
		if mask == 0 {
			end = min(len(text), (block+1)*blockBytes)
		} else if c := text[end]; c == '\n' || c == '\r' {
			break
		} else if c == '"' && isSpaces(text[edges[len(edges)-1]+1:end]) {
			end = s.passQuotation(end)
		} else {
			end++
		}
	}
	s.edges = append(edges, end)
	return end
}

func isSpaces(text []byte) bool {
	for i := len(text) - 1; i >= 0; i-- {
		if text[i] != ' ' {
			return false
		}
	}
	return true
}

// nextMark returns the place of the first mark from at on, or the length of the text.
func (s *scanner) nextMark(at int) int {
	for ; at < len(s.text); at = (at/blockBytes + 1) * blockBytes {
		if mask := s.masks[at/blockBytes] >> (at % blockBytes); mask != 0 {
			return at + bits.TrailingZeros64(mask)
		}
	}
	return len(s.text)
}

// passQuotation returns the place after the closing quote.
func (s *scanner) passQuotation(open int) int {
	text := s.text
	for at := s.nextMark(open + 1); at < len(text) && at-open <= s.maxQuoted; at = s.nextMark(at + 1) {
		switch c := text[at]; {
		case c == '\\' || c == '"' && at+1 < len(text) && text[at+1] == '"':
			at++
		case c == '"':
			after := at + 1
			for after < len(text) && text[after] == ' ' {
				after++
			}
			s.hasStrayText = s.hasStrayText || after < len(text) && text[after] != s.separator && text[after] != '\n' && text[after] != '\r'
			return at + 1
		}
	}
	s.openQuote = open
	return len(text)
}

func (s *scanner) cells() int { return len(s.edges) - 1 }

// cell returns the value of a cell, valid until the next call.
func (s *scanner) cell(i int) (value []byte, isQuoted bool) {
	raw := s.text[s.edges[i]+1 : s.edges[i+1]]
	if len(raw) < 2 || raw[0] != '"' && raw[0] != ' ' || !s.hasQuotes {
		return raw, false
	}
	return s.unquote(raw)
}

func (s *scanner) unquote(raw []byte) (value []byte, isQuoted bool) {
	bare := bytes.Trim(raw, " ")
	if len(bare) < 2 || bare[0] != '"' || bare[len(bare)-1] != '"' {
		return raw, false
	}
	value = bare[1 : len(bare)-1]
	if bytes.IndexByte(value, '"') < 0 && !s.hasBackslashes {
		return value, true
	}
	s.unquoted = s.unquoted[:0]
	for i := 0; i < len(value); i++ {
		if c := value[i]; i+1 < len(value) && (c == '"' || c == '\\' && s.hasBackslashes && (value[i+1] == '"' || value[i+1] == '\\')) {
			i++
		}
		s.unquoted = append(s.unquoted, value[i])
	}
	return s.unquoted, true
}

// isBlank reports whether the cells from first on hold nothing but spaces.
func (s *scanner) isBlank(first int) bool {
	for i := first; i < s.cells(); i++ {
		if len(bytes.TrimSpace(s.text[s.edges[i]+1:s.edges[i+1]])) > 0 {
			return false
		}
	}
	return true
}
