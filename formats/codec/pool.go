package codec

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"
)

// A source is compressed input that can be read a byte at a time, and peeked at.
type source interface {
	io.Reader
	io.ByteScanner
}

// A decoder is the reusable state of a decompressor. It is only ever reset to a source that holds
// at least one byte.
type decoder interface {
	io.Reader
	reset(src source) error
}

// An encoder is the reusable state of a compressor.
type encoder interface {
	io.WriteCloser
	Reset(w io.Writer)
}

// A pooledCodec is a [Codec] that reuses its decoders and encoders, which cost far more to make
// than a small stream does to process.
type pooledCodec struct {
	name, class, suffix string
	newDecoder          func() (decoder, error)
	newEncoder          func() (encoder, error)
	// shortcut, if set, does the work of Decompress, but leaves all that is odd or faulty to the decoder.
	shortcut func(dst, src []byte, limit int) (out []byte, ok bool)

	readStates, writeStates sync.Pool
}

func (c *pooledCodec) Name() string   { return c.name }
func (c *pooledCodec) Class() string  { return classPrefix + c.class }
func (c *pooledCodec) Suffix() string { return c.suffix }

const readBufferSize = 64 << 10

type readState struct {
	decoder decoder
	buffer  *bufio.Reader
	memory  bytes.Reader
	// pending is the source until the first Read starts the decoder on it.
	pending source
	err     error
}

func (c *pooledCodec) takeReadState() (*readState, error) {
	if state, ok := c.readStates.Get().(*readState); ok {
		return state, nil
	}
	decoder, err := c.newDecoder()
	return &readState{decoder: decoder}, err
}

func (c *pooledCodec) releaseReadState(state *readState) {
	if state.buffer != nil {
		state.buffer.Reset(nil)
	}
	state.memory.Reset(nil)
	state.pending, state.err = nil, nil
	c.readStates.Put(state)
}

func (s *readState) Read(p []byte) (n int, err error) {
	if s.pending != nil {
		s.err = peek(s.pending)
		if s.err == nil {
			s.err = noEOF(s.decoder.reset(s.pending))
		}
		s.pending = nil
	}
	if s.err == nil && len(p) > 0 {
		n, s.err = s.decoder.Read(p)
	}
	return n, s.err
}

// peek returns io.EOF if src is used up, and nil if it holds another byte.
func peek(src source) error {
	if _, err := src.ReadByte(); err != nil {
		return err
	}
	return src.UnreadByte()
}

// noEOF is for places where a stream must not end.
func noEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (c *pooledCodec) NewReader(r io.Reader) (io.ReadCloser, error) {
	state, err := c.takeReadState()
	if err != nil {
		return nil, err
	}
	src, ok := r.(source)
	if !ok {
		if state.buffer == nil {
			state.buffer = bufio.NewReaderSize(nil, readBufferSize)
		}
		state.buffer.Reset(r)
		src = state.buffer
	}
	state.pending = src
	return &reader{c, state}, nil
}

// A reader lends out a readState until Close.
type reader struct {
	codec *pooledCodec
	state *readState
}

func (r *reader) Read(p []byte) (int, error) {
	if r.state == nil {
		return 0, fs.ErrClosed
	}
	return r.state.Read(p)
}

func (r *reader) Close() error {
	if r.state != nil {
		r.codec.releaseReadState(r.state)
		r.state = nil
	}
	return nil
}

func (c *pooledCodec) Decompress(dst, src []byte, limit int) ([]byte, error) {
	if c.shortcut != nil {
		if out, ok := c.shortcut(dst, src, limit); ok {
			return out, nil
		}
	}
	state, err := c.takeReadState()
	if err != nil {
		return dst, err
	}
	defer c.releaseReadState(state)
	state.memory.Reset(src)
	state.pending = &state.memory
	for out := dst; ; {
		// One byte past the limit is enough to tell that the content is too large.
		allowed := max(0, limit-(len(out)-len(dst)))
		if len(out) == cap(out) {
			out = slices.Grow(out, min(allowed, max(len(out), 2*len(src)))+1)
		}
		room := out[len(out):cap(out)]
		n, err := state.Read(room[:min(len(room)-1, allowed)+1])
		out = out[:len(out)+n]
		switch {
		case n > allowed:
			return dst, fmt.Errorf("%w: over %d bytes", ErrTooLarge, limit)
		case err == io.EOF: //nolint:errorlint // A wrapped io.EOF is a failure.
			return out, nil
		case err != nil:
			return dst, fmt.Errorf("damaged %s data: %w", c.name, err)
		}
	}
}

type writeState struct {
	encoder encoder
	memory  appender
}

type appender []byte

func (a *appender) Write(p []byte) (int, error) {
	*a = append(*a, p...)
	return len(p), nil
}

func (c *pooledCodec) takeWriteState() (*writeState, error) {
	if state, ok := c.writeStates.Get().(*writeState); ok {
		return state, nil
	}
	encoder, err := c.newEncoder()
	return &writeState{encoder: encoder}, err
}

func (c *pooledCodec) NewWriter(w io.Writer) (io.WriteCloser, error) {
	state, err := c.takeWriteState()
	if err != nil {
		return nil, err
	}
	state.encoder.Reset(w)
	return &writer{c, state}, nil
}

// A writer lends out a writeState until Close.
type writer struct {
	codec *pooledCodec
	state *writeState
}

func (w *writer) Write(p []byte) (int, error) {
	if w.state == nil {
		return 0, fs.ErrClosed
	}
	return w.state.encoder.Write(p)
}

func (w *writer) Close() error {
	if w.state == nil {
		return nil
	}
	err := w.state.encoder.Close()
	w.codec.writeStates.Put(w.state)
	w.state = nil
	return err
}

func (c *pooledCodec) Compress(dst, src []byte) ([]byte, error) {
	state, err := c.takeWriteState()
	if err != nil {
		return dst, err
	}
	state.memory = dst
	state.encoder.Reset(&state.memory)
	if _, err := state.encoder.Write(src); err != nil {
		return dst, err
	}
	if err := state.encoder.Close(); err != nil {
		return dst, err
	}
	dst, state.memory = state.memory, nil
	c.writeStates.Put(state)
	return dst, nil
}
