package csv

// blockBytes is how much text one mask covers.
const blockBytes = 64

// A markSet holds the bytes that can end a cell, a row or a quotation. It may repeat one.
type markSet [5]byte

// findPortably sets a bit for each byte of text that is in the set.
func (set *markSet) findPortably(masks []uint64, text []byte) {
	var isMark [256]uint8
	for _, c := range set {
		isMark[c] = 1
	}
	for block := range masks {
		var mask uint64
		for i, c := range text[block*blockBytes : min(len(text), (block+1)*blockBytes)] {
			mask |= uint64(isMark[c]) << (i % blockBytes)
		}
		masks[block] = mask
	}
}
