package remote

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/internal/wire/userstack"
)

// Serve answers the host's calls on one of the link's format sockets, until the link closes.
func Serve(link *channel.Link, socket io.ReadWriter, stage channel.Stage, catalog protocol.Catalog) {
	s := &server{
		conversation: newConversation(socket), catalog: catalog,
		readers: map[int]formats.RecordReader{}, writers: map[int]*openWriter{},
	}
	s.mayAsk.Lock()
	defer s.mayAsk.Unlock()
	for {
		var call protocol.FormatCall
		if s.decoder.Decode(&call) != nil {
			return
		}
		link.Turn.Lock()
		interrupted := link.Cursor.Stage
		link.Cursor.Stage = stage
		var reply protocol.FormatReply
		s.mayAsk.Unlock()
		reply.Error = protocol.NewError(s.serve(call, &reply))
		s.mayAsk.Lock()
		link.Cursor.Stage = interrupted
		link.Turn.Unlock()
		if s.encoder.Encode(reply) != nil {
			return
		}
	}
}

type server struct {
	conversation
	// mayAsk is free only while the host waits for a reply, which is when it answers questions. So a
	// format may read files from goroutines of its own, as some decompressors do.
	mayAsk  sync.Mutex
	catalog protocol.Catalog
	readers map[int]formats.RecordReader
	writers map[int]*openWriter
}

type openWriter struct {
	formats.RecordWriter
	written bytes.Buffer
}

func (s *server) serve(call protocol.FormatCall, reply *protocol.FormatReply) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v\n\n%s", value, userstack.Current())
		}
	}()
	ctx := context.Background()
	in := formats.Input{FS: hostFiles{s}, Settings: call.Settings, Wants: call.Wants}
	reader, isReader := s.readers[call.Handle]
	switch {
	case call.Op == protocol.OpSplits:
		reply.Splits, err = s.catalog.InputFormat(call.Job, call.Format).Splits(ctx, in, call.File)
	case call.Op == protocol.OpOpen:
		if reader, err = s.catalog.InputFormat(call.Job, call.Format).Open(ctx, in, call.Split); err == nil {
			s.readers[call.Handle] = reader
			reply.Key, reply.Value = reader.Encodings()
		}
	case call.Op == protocol.OpRead:
		err = readBatch(reader, reply)
	case call.Op == protocol.OpClose && isReader:
		delete(s.readers, call.Handle)
		err = reader.Close()
	case call.Op == protocol.OpLayout:
		reply.Layout, err = s.catalog.OutputFormat(call.Job, call.Format).Layout(call.Settings)
	default:
		err = s.write(call, reply)
	}
	return err
}

func readBatch(reader formats.RecordReader, reply *protocol.FormatReply) error {
	for len(reply.Records) < channel.BatchSize {
		key, value, err := reader.NextKeyValue()
		reply.End = err == io.EOF //nolint:errorlint // A wrapped io.EOF is a failure.
		if reply.End {
			return nil
		}
		if err != nil {
			return err
		}
		reply.Records = frame.Append(reply.Records, key, value)
		reply.Offsets = append(reply.Offsets, reader.Offset())
	}
	return nil
}

func (s *server) write(call protocol.FormatCall, reply *protocol.FormatReply) (err error) {
	if call.Op == protocol.OpCreate {
		w := &openWriter{}
		w.RecordWriter, err = s.catalog.OutputFormat(call.Job, call.Format).Create(&w.written, formats.Output{
			Settings: call.Settings, Key: call.Key, Value: call.Value, Factory: s.catalog.Factory(call.Job, call.Settings),
		})
		if err != nil {
			return err
		}
		s.writers[call.Handle] = w
	}
	w := s.writers[call.Handle]
	for records := call.Records; len(records) > 0 && err == nil; {
		var key, value []byte
		key, value, records = frame.Cut(records)
		err = w.Write(key, value)
	}
	if call.Op == protocol.OpClose && err == nil {
		delete(s.writers, call.Handle)
		err = w.Close()
	}
	reply.Written = w.written.Next(w.written.Len())
	return err
}

// hostFiles is the host's file system.
type hostFiles struct{ *server }

func (h hostFiles) ask(question protocol.FileQuestion) (answer protocol.FileAnswer, err error) {
	h.mayAsk.Lock()
	defer h.mayAsk.Unlock()
	if err = h.encoder.Encode(protocol.FormatReply{Ask: &question}); err == nil {
		err = h.decoder.Decode(&answer)
	}
	if err != nil {
		return answer, err
	}
	return answer, answer.Error.Err()
}

func (h hostFiles) Stat(_ context.Context, path string) (formats.FileInfo, error) {
	answer, err := h.ask(protocol.FileQuestion{Op: protocol.OpStat, File: formats.FileInfo{Path: path}})
	if err != nil {
		return formats.FileInfo{}, err
	}
	return answer.Files[0], nil
}

func (h hostFiles) List(_ context.Context, dir string) ([]formats.FileInfo, error) {
	answer, err := h.ask(protocol.FileQuestion{Op: protocol.OpList, File: formats.FileInfo{Path: dir}})
	return answer.Files, err
}

func (h hostFiles) Blocks(_ context.Context, file formats.FileInfo) ([]formats.Block, error) {
	answer, err := h.ask(protocol.FileQuestion{Op: protocol.OpBlocks, File: file})
	return answer.Blocks, err
}

func (h hostFiles) Open(_ context.Context, path string, offset int64) (io.ReadCloser, error) {
	answer, err := h.ask(protocol.FileQuestion{Op: protocol.OpOpen, File: formats.FileInfo{Path: path}, Offset: offset})
	if err != nil {
		return nil, err
	}
	return &hostFile{host: h, handle: answer.Handle}, nil
}

type hostFile struct {
	host   hostFiles
	handle int
	unread []byte
}

func (f *hostFile) Read(p []byte) (int, error) {
	if len(f.unread) == 0 {
		answer, err := f.host.ask(protocol.FileQuestion{Op: protocol.OpRead, Handle: f.handle})
		if err != nil {
			return 0, err
		}
		f.unread = answer.Data
		if len(f.unread) == 0 {
			return 0, io.EOF
		}
	}
	n := copy(p, f.unread)
	f.unread = f.unread[n:]
	return n, nil
}

func (f *hostFile) Close() error {
	_, err := f.host.ask(protocol.FileQuestion{Op: protocol.OpClose, Handle: f.handle})
	return err
}
