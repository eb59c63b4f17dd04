package ipc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

const (
	kindWritable, kindProtobuf = 1, 2
	contextCallID, saslCallID  = -3, -33
	statusSuccess, statusFatal = 0, 2

	maxFrameBytes = 128 << 20 // Hadoop's ipc.maximum.response.length.
)

// The states of a SASL message: {2 state, 3 token, 4 repeated offer}.
const (
	saslSuccess = iota
	saslNegotiate
	saslInitiate
	saslChallenge
	saslResponse
	saslWrap
)

var errNotHadoop = errors.New("the reply is not Hadoop RPC: is this the right port?")

func requestFrame(kind int64, callID int32, clientID []byte, retries int32, body []byte) []byte {
	header := pb.Builder{}.Int(1, kind).Int(2, 0).Sint(3, int64(callID)).Bytes(4, clientID).Sint(5, int64(retries))
	frame := append(pb.AppendDelimited(make([]byte, 4, 8+len(header)+len(body)), header), body...)
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	return frame
}

func saslMessage(state int64) pb.Builder { return pb.Builder{}.Int(2, state) }

func saslFrame(message pb.Builder) []byte {
	return requestFrame(kindProtobuf, saslCallID, nil, -1, pb.AppendDelimited(nil, message))
}

type response struct {
	callID int32
	body   []byte
	err    *RemoteError
}

func readResponse(r io.Reader) (response, error) {
	var prefix [4]byte
	if _, err := io.ReadFull(r, prefix[:]); err != nil {
		return response{}, readFailure(err)
	}
	size := int64(binary.BigEndian.Uint32(prefix[:]))
	if size > maxFrameBytes {
		return response{}, errNotHadoop
	}
	// Memory grows with what arrives, not with what is claimed.
	frame := bytes.NewBuffer(make([]byte, 0, min(size, 64<<10)+bytes.MinRead))
	if _, err := io.CopyN(frame, r, size); err != nil {
		return response{}, readFailure(err)
	}
	header, body := pb.CutDelimited(frame.Bytes())
	reply := response{callID: int32(header.Uint(1)), body: body}
	if status := header.Int(2); status != statusSuccess {
		reply.err = &RemoteError{Class: header.String(4), Message: header.String(5), Detail: Detail(header.Int(6)), Fatal: status == statusFatal}
	}
	if !header.Has(1) || !header.Has(2) || header.Err() != nil {
		return response{}, errNotHadoop
	}
	return reply, nil
}

var errHungUp = errors.New("the server closed the connection")

func readFailure(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return linkError{errHungUp}
	}
	return linkError{err}
}

func readSASL(r io.Reader) (pb.Message, error) {
	reply, err := readResponse(r)
	switch {
	case err != nil:
		return pb.Message{}, err
	case reply.callID != saslCallID && reply.err == nil:
		return pb.Message{}, errors.New("the server sent a reply outside SASL")
	case reply.err != nil:
		return pb.Message{}, reply.err
	}
	message, _ := pb.CutDelimited(reply.body)
	if !message.Has(2) {
		return pb.Message{}, errNotHadoop
	}
	return message, message.Err()
}

// A wrappedStream carries a byte stream in SASL WRAP messages.
type wrappedStream struct {
	r       io.Reader
	w       io.Writer
	layer   security.Layer
	pending []byte
}

func (s *wrappedStream) Read(p []byte) (int, error) {
	for len(s.pending) == 0 {
		message, err := readSASL(s.r)
		if remote, ok := errors.AsType[*RemoteError](err); ok {
			// It is unsigned, so it must not pass for the outcome of a call.
			return 0, fmt.Errorf("an unprotected reply: %s", remote.Error())
		} else if err != nil {
			return 0, err
		}
		if message.Int(2) != saslWrap {
			return 0, errors.New("the server sent an unprotected reply")
		}
		if s.pending, err = s.layer.Unwrap(message.Bytes(3)); err != nil {
			return 0, err
		}
	}
	n := copy(p, s.pending)
	s.pending = s.pending[n:]
	return n, nil
}

func (s *wrappedStream) Write(p []byte) (int, error) {
	for chunk := range slices.Chunk(p, security.MaxWrapBytes) {
		token, err := s.layer.Wrap(chunk)
		if err == nil {
			_, err = s.w.Write(saslFrame(saslMessage(saslWrap).Bytes(3, token)))
		}
		if err != nil {
			return 0, err
		}
	}
	return len(p), nil
}
