package csv

func (set *markSet) find(masks []uint64, text []byte) {
	whole := len(text) / blockBytes
	var repeated [len(set)][16]byte
	for i, c := range set {
		for j := range repeated[i] {
			repeated[i][j] = c
		}
	}
	findInBlocks(masks[:whole], text, &repeated)
	set.findPortably(masks[whole:], text[whole*blockBytes:])
}

//go:noescape
func findInBlocks(masks []uint64, text []byte, repeated *[5][16]byte)
