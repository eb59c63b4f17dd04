package datanode

import (
	"bufio"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

const (
	saslGreeting    = "\xde\xad\xbe\xef"
	suiteAES        = 2
	firstUserPort   = 1024
	maxWrappedBytes = maxPacketBytes + 1<<20
)

var errStaleKey = errors.New("it does not know the NameNode's key for the wire")

// Keys holds the NameNode's current key for the wire.
type Keys struct {
	NameNode pb.Caller
	current  atomic.Pointer[hdfsrpc.WireKey]
}

func (k *Keys) get(ctx context.Context) (*hdfsrpc.WireKey, error) {
	if key := k.current.Load(); key != nil && time.Now().UnixMilli() < key.Expiry {
		return key, nil
	}
	reply, err := hdfsrpc.GetDataEncryptionKey.Call(ctx, k.NameNode, pb.Empty{})
	if err == nil && reply.Value == nil {
		return nil, errors.New("the NameNode encrypts transfers, but gave no key: it needs dfs.block.access.token.enable")
	}
	k.current.Store(reply.Value)
	return reply.Value, err
}

func (k *Keys) forget() { k.current.Store(nil) }

// loginFor returns nil if a connection starts without SASL.
func (c *Client) loginFor(ctx context.Context, op operation) (security.Mechanism, error) {
	switch {
	case c.Keys != nil:
		key, err := c.Keys.get(ctx)
		if err != nil {
			return nil, err
		}
		user := fmt.Sprintf("%d %s %s", int32(key.ID), key.Pool, base64.StdEncoding.EncodeToString(key.Nonce))
		return security.NewTransferDigest(user, key.Key, security.Privacy), nil
	case c.SASL == nil:
		return nil, nil
	case *c.SASL == security.Authentication && op.places[0].TransferPort < firstUserPort:
		return nil, nil // A privileged port stands in for a login, but protects nothing.
	}
	return security.NewTransferDigest(base64.StdEncoding.EncodeToString(op.token.Identifier), op.token.Password, *c.SASL), nil
}

// authenticate logs in, and puts the agreed protection under the connection.
func (c *conn) authenticate(login security.Mechanism) error {
	challenge, err := c.exchange(saslGreeting, hdfsrpc.Handshake{Payload: []byte{}})
	if err != nil {
		return err
	}
	response, err := login.Step(challenge.Payload)
	if err != nil {
		return err
	}
	// The DataNode takes up the offer of AES only under privacy, and if its site names the suite.
	proof, err := c.exchange("", hdfsrpc.Handshake{Payload: response, Ciphers: []hdfsrpc.Cipher{{Suite: suiteAES}}})
	if err != nil {
		return err
	}
	if _, err := login.Step(proof.Payload); err != nil {
		return err
	}
	layer, err := login.Finish()
	if err != nil || layer == nil {
		return err
	}
	if len(proof.Ciphers) > 0 {
		return c.encrypt(layer, proof.Ciphers[0])
	}
	stream := &wrappedStream{in: c.in, out: c.out, layer: layer}
	c.in, c.out = bufio.NewReader(stream), stream
	return nil
}

func (c *conn) exchange(prefix string, message hdfsrpc.Handshake) (reply hdfsrpc.Handshake, err error) {
	if _, err = c.out.Write(append([]byte(prefix), pb.Delimit(pb.Marshal(message))...)); err == nil {
		err = readMessage(c.in, &reply)
	}
	switch {
	case err != nil || reply.Status == hdfsrpc.HandshakeOK:
		return reply, err
	case reply.Status == hdfsrpc.HandshakeUnknownKey:
		return reply, errStaleKey
	}
	return reply, fmt.Errorf("it refused the login: %s", oneLine(reply.Message))
}

func (c *conn) encrypt(layer security.Layer, granted hdfsrpc.Cipher) error {
	open := func(wrappedKey, iv []byte) (cipher.Stream, error) {
		key, err := layer.Unwrap(wrappedKey)
		if err != nil {
			return nil, err
		}
		if granted.Suite != suiteAES || len(iv) != aes.BlockSize {
			return nil, errors.New("it granted a cipher other than AES")
		}
		block, err := aes.NewCipher(key)
		if err != nil {
			return nil, err
		}
		return cipher.NewCTR(block, iv), nil
	}
	sending, err := open(granted.InKey, granted.InIV)
	if err != nil {
		return err
	}
	receiving, err := open(granted.OutKey, granted.OutIV)
	if err != nil {
		return err
	}
	c.in, c.out = bufio.NewReader(cipher.StreamReader{S: receiving, R: c.in}), &cipherWriter{out: c.out, stream: sending}
	return nil
}

// A cipherWriter is a cipher.StreamWriter that does not allocate for each packet.
type cipherWriter struct {
	out    io.Writer
	stream cipher.Stream
	buffer []byte
}

func (w *cipherWriter) Write(p []byte) (int, error) {
	w.buffer = append(w.buffer[:0], p...)
	w.stream.XORKeyStream(w.buffer, w.buffer)
	return w.out.Write(w.buffer)
}

// A wrappedStream carries bytes in SASL tokens, each after its length in four bytes.
type wrappedStream struct {
	in             io.Reader
	out            io.Writer
	layer          security.Layer
	token, pending []byte
}

func (s *wrappedStream) Read(p []byte) (n int, err error) {
	for len(s.pending) == 0 {
		var size uint32
		if err := binary.Read(s.in, binary.BigEndian, &size); err != nil {
			return 0, err
		}
		if size > maxWrappedBytes {
			return 0, fmt.Errorf("it sent a SASL token of %d bytes", size)
		}
		s.token = slices.Grow(s.token[:0], int(size))[:size]
		if _, err := io.ReadFull(s.in, s.token); err != nil {
			return 0, err
		}
		if s.pending, err = s.layer.Unwrap(s.token); err != nil {
			return 0, err
		}
	}
	n = copy(p, s.pending)
	s.pending = s.pending[n:]
	return n, nil
}

func (s *wrappedStream) Write(p []byte) (int, error) {
	for chunk := range slices.Chunk(p, security.MaxWrapBytes) {
		token, err := s.layer.Wrap(chunk)
		if err == nil {
			_, err = s.out.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(token))), token...))
		}
		if err != nil {
			return 0, err
		}
	}
	return len(p), nil
}
