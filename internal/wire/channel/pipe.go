// Package channel carries batches of records between a host and its plugin.
//
// Each direction is a ring of slots in shared memory, with a socket beside it. The sender fills a
// slot in place and announces it with a header; the receiver answers with one byte when the slot
// is free again. A batch too large for a slot follows its header on the socket instead. A peer
// that dies closes the socket, so nobody waits for ever.
//
//	header: u32 little-endian, the batch's size << 1 | 1 if it follows on the socket
//	A size of 0 ends one task's stream.
package channel

import (
	"encoding/binary"
	"errors"
	"io"
	"unsafe"

	"github.com/howdah/howdah/internal/machine/garbage"
)

const (
	// BatchSize is the size at which a batch should be sent.
	BatchSize = 256 << 10
	// slotSize leaves room for the record that takes a batch past BatchSize.
	slotSize = BatchSize + 64<<10
	slots    = 4
	ringSize = slots * slotSize
)

// ErrClosed reports that the other process, or this end of the link, has gone.
var ErrClosed = errors.New("the link between host and plugin is closed")

type ring struct {
	socket io.ReadWriter
	memory []byte
	next   int
}

func (r *ring) slot() []byte {
	start := r.next * slotSize
	return r.memory[start : start : start+slotSize]
}

// A Sender is the writing end of one direction. It serves one goroutine at a time.
type Sender struct {
	ring
	inFlight int
}

// Buffer waits for a free slot, and returns it empty. Append a batch to it and pass that to Send.
func (s *Sender) Buffer() ([]byte, error) {
	if s.inFlight == slots {
		var freed [slots]byte
		n, err := s.socket.Read(freed[:])
		if err != nil {
			return nil, ErrClosed
		}
		s.inFlight -= n
	}
	return s.slot(), nil
}

// Send passes on a batch, if it is not empty. The caller must not touch it afterwards.
func (s *Sender) Send(batch []byte) error {
	switch {
	case len(batch) == 0:
		return nil
	case unsafe.SliceData(batch) == unsafe.SliceData(s.slot()):
		s.next = (s.next + 1) % slots
		s.inFlight++
		return s.announce(uint32(len(batch)) << 1)
	}
	return s.SendParts(batch)
}

// SendParts sends a large batch without joining its parts. They must not all be empty.
func (s *Sender) SendParts(parts ...[]byte) error {
	var size int
	for _, part := range parts {
		size += len(part)
	}
	if err := s.announce(uint32(size)<<1 | 1); err != nil {
		return err
	}
	for _, part := range parts {
		if _, err := s.socket.Write(part); err != nil {
			return ErrClosed
		}
	}
	return nil
}

// End closes the current task's stream.
func (s *Sender) End() error { return s.announce(0) }

func (s *Sender) announce(header uint32) error {
	if _, err := s.socket.Write(binary.LittleEndian.AppendUint32(nil, header)); err != nil {
		return ErrClosed
	}
	return nil
}

// A Receiver is the reading end of one direction. It serves one goroutine at a time.
type Receiver struct {
	ring
	holdsSlot bool
	// large is for the batches that follow on the socket.
	large []byte
}

// Next waits for a batch, which is valid until the next call. It returns io.EOF at the end of the
// current task's stream.
func (r *Receiver) Next() ([]byte, error) {
	if err := r.release(); err != nil {
		return nil, err
	}
	var header [4]byte
	if _, err := io.ReadFull(r.socket, header[:]); err != nil {
		return nil, ErrClosed
	}
	word := binary.LittleEndian.Uint32(header[:])
	switch size := int(word >> 1); {
	case size == 0:
		r.large = nil
		return nil, io.EOF
	case word&1 == 0:
		r.holdsSlot = true
		return r.slot()[:size], nil
	default:
		if cap(r.large) < size {
			r.large = nil
			garbage.Collect(size)
			r.large = make([]byte, size, size+size/8)
		}
		batch := r.large[:size]
		if _, err := io.ReadFull(r.socket, batch); err != nil {
			return nil, ErrClosed
		}
		return batch, nil
	}
}

// NextOwned is like Next, but the batch is on the Go heap and is the caller's to keep.
func (r *Receiver) NextOwned() ([]byte, error) { return r.Own(r.Next()) }

// Own turns the result of Next into that of NextOwned.
func (r *Receiver) Own(batch []byte, err error) ([]byte, error) {
	if !r.holdsSlot {
		r.large = nil
		return batch, err
	}
	owned := append([]byte(nil), batch...)
	return owned, r.release()
}

func (r *Receiver) release() error {
	if !r.holdsSlot {
		return nil
	}
	r.holdsSlot = false
	r.next = (r.next + 1) % slots
	if _, err := r.socket.Write([]byte{0}); err != nil {
		return ErrClosed
	}
	return nil
}
