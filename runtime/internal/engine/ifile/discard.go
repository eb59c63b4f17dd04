package ifile

import (
	"io"
	"os"
)

// A discarder frees the part of a file that has been read. The output then takes the spills' place
// in the page cache and on the disk, and what was never written back need not be.
type discarder struct {
	io.Reader
	file *os.File
	// The bytes from offset kept to offset read are still to be freed.
	kept, read int64
}

const discardBytes = 4 << 20

func (d *discarder) Read(p []byte) (int, error) {
	n, err := d.Reader.Read(p)
	if d.read += int64(n); d.read-d.kept >= discardBytes {
		end := d.read / discardBytes * discardBytes
		punchHole(d.file, d.kept, end-d.kept)
		d.kept = end
	}
	return n, err
}
