package ipc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/runtime/internal/hadoop/rpcwire"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

const maxFrameBytes = 128 << 20 // Hadoop's ipc.maximum.response.length.

var errNotHadoop = errors.New("the reply is not Hadoop RPC: is this the right port?")

// setupFrame encodes what is sent outside any call.
func setupFrame(callID int32, clientID, message []byte) []byte {
	return rpcwire.Frame(rpcwire.Request{Kind: rpcwire.KindProtobuf, CallID: callID, ClientID: clientID, Retries: -1}, pb.Delimit(message))
}

func saslFrame(message rpcwire.SASL) []byte {
	return setupFrame(rpcwire.SASLCallID, nil, pb.Marshal(message))
}

// absent marks a required field before decoding.
const absent = -1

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
	header := rpcwire.Response{CallID: absent, Status: absent}
	body, err := pb.CutInto(frame.Bytes(), &header)
	if err != nil || header.CallID == absent || header.Status == absent {
		return response{}, errNotHadoop
	}
	reply := response{callID: int32(header.CallID), body: body}
	if header.Status != rpcwire.StatusSuccess {
		reply.err = &RemoteError{Class: header.Class, Message: header.Message, Detail: Detail(header.Detail), Fatal: header.Status == rpcwire.StatusFatal}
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

func readSASL(r io.Reader) (rpcwire.SASL, error) {
	message := rpcwire.SASL{State: absent}
	reply, err := readResponse(r)
	switch {
	case err != nil:
		return message, err
	case reply.callID != rpcwire.SASLCallID && reply.err == nil:
		return message, errors.New("the server sent a reply outside SASL")
	case reply.err != nil:
		return message, reply.err
	}
	if _, err := pb.CutInto(reply.body, &message); err != nil || message.State == absent {
		return message, errNotHadoop
	}
	return message, nil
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
		if message.State != rpcwire.SASLWrap {
			return 0, errors.New("the server sent an unprotected reply")
		}
		if s.pending, err = s.layer.Unwrap(message.Token); err != nil {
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
			_, err = s.w.Write(saslFrame(rpcwire.SASL{State: rpcwire.SASLWrap, Token: token}))
		}
		if err != nil {
			return 0, err
		}
	}
	return len(p), nil
}
