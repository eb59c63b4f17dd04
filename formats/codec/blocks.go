package codec

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
)

const (
	// javaChunkBytes is the buffer that a chunk must fit in Java, both stored and plain, by default.
	javaChunkBytes = 256 << 10
	// maxChunkBytes bounds a chunk that we read, both stored and plain.
	maxChunkBytes = 64 << 20
)

// A chunkDecoder is what Snappy and LZ4 each bring to a blockReader.
type chunkDecoder interface {
	// decode decompresses a chunk of at most limit plain bytes, reusing the memory of buffer.
	decode(buffer, chunk []byte, limit int) ([]byte, error)
	// frames returns a reader for the compression's own stream format if magic, the stream's first
	// four bytes, announces it, and otherwise nil.
	frames(magic []byte, rest source) io.Reader
}

// A blockReader reads Hadoop's block framing.
type blockReader struct {
	chunks chunkDecoder
	src    source
	frames io.Reader
	// owed is how many plain bytes the current block's remaining chunks must hold.
	owed                  int
	size                  [4]byte
	stored, plain, unread []byte
}

func (r *blockReader) reset(src source) (err error) {
	r.src, r.unread = src, nil
	if _, err := io.ReadFull(src, r.size[:]); err != nil {
		return err
	}
	r.frames = r.chunks.frames(r.size[:], src)
	if r.frames == nil {
		r.owed, err = r.parseSize("block", math.MaxInt32)
	}
	return err
}

// rejoin puts a stream's magic back in front of the rest.
func rejoin(magic []byte, rest io.Reader) io.Reader {
	return io.MultiReader(bytes.NewReader(magic), rest)
}

func (r *blockReader) parseSize(what string, limit uint32) (int, error) {
	size := binary.BigEndian.Uint32(r.size[:])
	if size > limit {
		return 0, fmt.Errorf("a %s claims %d bytes, over the limit of %d", what, size, limit)
	}
	return int(size), nil
}

func (r *blockReader) readSize(what string, limit uint32) (int, error) {
	if _, err := io.ReadFull(r.src, r.size[:]); err != nil {
		return 0, err
	}
	return r.parseSize(what, limit)
}

func (r *blockReader) Read(p []byte) (n int, err error) {
	if r.frames != nil {
		return r.frames.Read(p)
	}
	for len(r.unread) == 0 && err == nil {
		if r.owed == 0 {
			// Java stops at an empty block, and so drops whatever file was joined on after it.
			r.owed, err = r.readSize("block", math.MaxInt32)
		} else {
			err = noEOF(r.readChunk())
		}
	}
	n = copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, err
}

func (r *blockReader) readChunk() error {
	size, err := r.readSize("chunk", maxChunkBytes)
	if err != nil {
		return err
	}
	// The buffer grows as bytes arrive, not by what the chunk claims.
	for r.stored = r.stored[:0]; len(r.stored) < size; {
		have := len(r.stored)
		step := min(size-have, max(have, javaChunkBytes))
		r.stored = slices.Grow(r.stored, step)[:have+step]
		if _, err := io.ReadFull(r.src, r.stored[have:]); err != nil {
			return err
		}
	}
	plain, err := r.chunks.decode(r.plain, r.stored, min(r.owed, maxChunkBytes))
	if err != nil {
		return err
	}
	r.plain, r.unread = plain, plain
	r.owed -= len(plain)
	return nil
}

// A blockWriter writes Hadoop's block framing, with one chunk in each block.
type blockWriter struct {
	// chunkBytes is the most input that, even if incompressible, still fits javaChunkBytes stored.
	chunkBytes int
	bound      func(plainBytes int) int
	// encode compresses into dst, which is as long as bound asks, and returns the size.
	encode func(dst, plain []byte) (int, error)

	w              io.Writer
	pending, block []byte
	started        bool
	err            error
}

func (w *blockWriter) Reset(to io.Writer) {
	w.w, w.pending, w.started, w.err = to, w.pending[:0], false, nil
}

func (w *blockWriter) Write(p []byte) (int, error) {
	rest := p
	for len(rest) > 0 && w.err == nil {
		n := min(len(rest), w.chunkBytes-len(w.pending))
		if n == w.chunkBytes {
			w.err = w.writeBlock(rest[:n])
		} else {
			w.pending = append(w.pending, rest[:n]...)
		}
		if len(w.pending) == w.chunkBytes {
			w.err, w.pending = w.writeBlock(w.pending), w.pending[:0]
		}
		rest = rest[n:]
	}
	return len(p) - len(rest), w.err
}

func (w *blockWriter) writeBlock(plain []byte) error {
	w.started = true
	room := 8 + w.bound(len(plain))
	w.block = slices.Grow(w.block[:0], room)[:room]
	binary.BigEndian.PutUint32(w.block, uint32(len(plain)))
	end := 4 // An empty block has no chunk.
	if len(plain) > 0 {
		stored, err := w.encode(w.block[8:], plain)
		if err != nil {
			return err
		}
		binary.BigEndian.PutUint32(w.block[4:], uint32(stored))
		end = 8 + stored
	}
	_, err := w.w.Write(w.block[:end])
	return err
}

func (w *blockWriter) Close() error {
	if w.err == nil && (len(w.pending) > 0 || !w.started) {
		w.err = w.writeBlock(w.pending)
	}
	return w.err
}
