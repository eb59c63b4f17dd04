//go:build !amd64

package snappy

import "github.com/golang/snappy"

func decode(dst, block []byte) error {
	_, err := snappy.Decode(dst, block)
	return err
}
