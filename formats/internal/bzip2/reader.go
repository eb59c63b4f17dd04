// Package bzip2 decompresses bzip2 a block at a time. Unlike the libraries, it can start in the
// middle of a file, says where each block lies, and reads the randomised blocks that Hadoop writes.
//
// Only a stream's start is aligned to a byte. Sizes are in bits:
//
//	file:   | stream | stream | ...
//	stream: | "BZh" | level (8) | block | block | ... | 0x177245385090 | CRC of CRCs (32) | padding |
//	block:  | 0x314159265359 | CRC (32) | randomised (1) | origin (24) | alphabet | tables | symbols |
package bzip2

import (
	"errors"
	"io"
	"math/bits"
)

const (
	streamMagic = 'B'<<16 | 'Z'<<8 | 'h'
	blockMagic  = 0x314159265359
	endMagic    = 0x177245385090
	magicBits   = 48

	// FirstBlockOffset is where a stream's first block starts.
	FirstBlockOffset = 4

	// maxFalseMagics bounds the work of Find in damaged data. By chance, a false magic turns up
	// once in 32 TiB.
	maxFalseMagics = 16
)

// A Reader decompresses a file. It hands out no byte of a block before the whole block has matched
// its checksum. Call Reset or Find first.
type Reader struct {
	in     bitReader
	block  blockDecoder
	unread []byte
	offset int64
	err    error

	inStream bool
	// streamCRC is of use only if the stream was read from its start.
	streamCRC uint32
	fromStart bool
}

// Reset starts to read a file from its first byte.
func (r *Reader) Reset(src io.Reader) { r.reset(src, 0) }

func (r *Reader) reset(src io.Reader, offset int64) {
	r.in.reset(src, offset)
	r.unread, r.offset, r.err, r.inStream, r.fromStart = nil, offset, nil, false, false
}

// Find starts to read at the first block that begins at or after offset, where src stands. If none
// begins before limit, Read returns io.EOF.
//
// A magic that no sound block follows is taken for chance and passed over. So damage is reported
// only by a Reader that comes upon it from the block before, and whoever reads part of a file must
// read on into the first block of the next part.
func (r *Reader) Find(src io.Reader, offset, limit int64) {
	r.reset(src, offset)
	for range maxFalseMagics {
		if !r.skipToMagic(limit) {
			r.err = r.in.err
			if r.err == nil || r.in.position()/8 >= limit {
				r.err = io.EOF
			}
			return
		}
		start := r.in.position()
		r.in.hold = true
		r.offset = start / 8
		r.in.read(magicBits)
		r.err = r.explain(r.readBlock())
		r.in.hold = false
		if r.err == nil {
			r.inStream = true
			return
		}
		r.in.seek(start + 1)
	}
}

func (r *Reader) skipToMagic(limit int64) bool {
	for ; r.in.position()/8 < limit && !r.in.overrun(); r.in.skip(1) {
		if r.in.peek(magicBits) == blockMagic {
			return true
		}
	}
	return false
}

// Offset returns the file offset of the byte that holds the first bit of the latest block read, or
// of whatever was found damaged.
func (r *Reader) Offset() int64 { return r.offset }

// Read returns bytes of one block only.
func (r *Reader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 && r.err == nil {
		r.offset = r.in.position() / 8
		r.err = r.explain(r.advance())
	}
	if r.err != nil {
		return 0, r.err
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// explain replaces the outcome of reading made-up bits with the reason that the real ones ran out.
func (r *Reader) explain(err error) error {
	switch {
	case !r.in.overrun():
		return err
	case r.in.err == io.EOF: //nolint:errorlint // A wrapped io.EOF is a failure.
		return io.ErrUnexpectedEOF
	default:
		return r.in.err
	}
}

// advance reads a stream's start, a block, or a stream's end.
func (r *Reader) advance() error {
	if !r.inStream {
		if r.in.atEnd() {
			return r.in.err
		}
		if magic, level := r.in.read(24), r.in.read(8); magic != streamMagic || level < '1' || level > '9' {
			return errors.New("no bzip2 stream starts here")
		}
		r.inStream, r.fromStart, r.streamCRC = true, true, 0
		return nil
	}
	switch r.in.read(magicBits) {
	case blockMagic:
		return r.readBlock()
	case endMagic:
		if crc := uint32(r.in.read(32)); r.fromStart && crc != r.streamCRC {
			return errors.New("a stream does not match its checksum")
		}
		r.in.read(uint(-r.in.position() & 7))
		r.inStream = false
		return nil
	default:
		return errors.New("no block starts here")
	}
}

func (r *Reader) readBlock() error {
	if err := r.block.decode(&r.in); err != nil {
		return err
	}
	r.unread = r.block.plain
	r.streamCRC = bits.RotateLeft32(r.streamCRC, 1) ^ r.block.crc
	return nil
}
