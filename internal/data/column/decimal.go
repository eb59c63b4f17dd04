package column

import "math/big"

// ShortDecimal reads big-endian two's complement of any length, if it fits in 64 bits.
func ShortDecimal(b []byte) (unscaled int64, fits bool) {
	if len(b) > 0 {
		unscaled = int64(int8(b[0])) >> 8
	}
	for _, next := range b {
		if unscaled<<8>>8 != unscaled {
			return 0, false
		}
		unscaled = unscaled<<8 | int64(next)
	}
	return unscaled, true
}

// LongDecimal reads big-endian two's complement.
func LongDecimal(b []byte) *big.Int {
	n := new(big.Int).SetBytes(b)
	if len(b) > 0 && b[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), 8*uint(len(b))))
	}
	return n
}
