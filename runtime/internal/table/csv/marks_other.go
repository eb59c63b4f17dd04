//go:build !amd64

package csv

func (set *markSet) find(masks []uint64, text []byte) { set.findPortably(masks, text) }
