// Package remote lets the host use formats that live in the plugin, and serves them files.
package remote

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
)

// A conversation is one end of a format socket.
type conversation struct {
	encoder *gob.Encoder
	decoder *gob.Decoder
}

func newConversation(socket io.ReadWriter) conversation {
	return conversation{gob.NewEncoder(socket), gob.NewDecoder(socket)}
}

// A Client is the host's end of a format socket. It is safe for concurrent use.
type Client struct {
	mutex sync.Mutex
	conversation
	handles int
	files   map[int]io.ReadCloser
	data    bytes.Buffer
}

// NewClient returns a Client that talks on socket.
func NewClient(socket io.ReadWriter) *Client {
	return &Client{conversation: newConversation(socket), files: map[int]io.ReadCloser{}}
}

// Close closes the files that the plugin left open. Hang up the link first.
func (c *Client) Close() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, file := range c.files {
		_ = file.Close()
	}
	clear(c.files)
}

func (c *Client) newHandle() int {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.handles++
	return c.handles
}

// call makes one call, and meanwhile answers the plugin's questions from fs.
func (c *Client) call(ctx context.Context, fs formats.FileSystem, call protocol.FormatCall) (protocol.FormatReply, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	err := c.encoder.Encode(call)
	for err == nil {
		var reply protocol.FormatReply
		if err = c.decoder.Decode(&reply); err != nil {
			break
		}
		if reply.Ask == nil {
			return reply, reply.Error.Err()
		}
		answer, failure := c.answer(ctx, fs, *reply.Ask)
		answer.Error = protocol.NewError(failure)
		err = c.encoder.Encode(answer)
	}
	return protocol.FormatReply{}, errors.Join(channel.ErrClosed, err)
}

func (c *Client) answer(ctx context.Context, fs formats.FileSystem, q protocol.FileQuestion) (answer protocol.FileAnswer, err error) {
	file, isOpen := c.files[q.Handle]
	switch {
	case q.Op == protocol.OpStat:
		answer.Files = make([]formats.FileInfo, 1)
		answer.Files[0], err = fs.Stat(ctx, q.File.Path)
	case q.Op == protocol.OpList:
		answer.Files, err = fs.List(ctx, q.File.Path)
	case q.Op == protocol.OpBlocks:
		answer.Blocks, err = fs.Blocks(ctx, q.File)
	case q.Op == protocol.OpOpen:
		if file, err = fs.Open(ctx, q.File.Path, q.Offset); err == nil {
			c.handles++
			answer.Handle, c.files[c.handles] = c.handles, file
		}
	case q.Op == protocol.OpRead && isOpen:
		c.data.Reset()
		_, err = c.data.ReadFrom(io.LimitReader(file, channel.BatchSize))
		answer.Data = c.data.Bytes()
	case q.Op == protocol.OpClose && isOpen:
		delete(c.files, q.Handle)
		err = file.Close()
	default:
		err = fmt.Errorf("cannot %s a file that is not open", q.Op)
	}
	return answer, err
}
