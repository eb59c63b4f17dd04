//go:build !linux

package channel

import (
	"errors"
	"os"
)

// newSharedFile stands in for memfd with a private file that has no name.
func newSharedFile() (*os.File, error) {
	file, err := os.CreateTemp("", "howdah-memory")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
