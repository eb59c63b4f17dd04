package remote

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/serde"
)

// A Format stands in the host for a job's own InputFormat or OutputFormat.
type Format struct {
	Client    *Client
	Job, Name string
}

// Splits implements [formats.InputFormat].
func (f Format) Splits(ctx context.Context, in formats.Input, file formats.FileInfo) ([]formats.Split, error) {
	reply, err := f.Client.call(ctx, in.FS, protocol.FormatCall{
		Op: protocol.OpSplits, Job: f.Job, Format: f.Name, Settings: in.Settings, Wants: in.Wants, File: file,
	})
	for _, split := range reply.Splits {
		if err == nil && (split.Path == "" || split.Start < 0 || split.Length < 0) {
			err = fmt.Errorf("it made a split with the path %q, start %d and length %d", split.Path, split.Start, split.Length)
		}
	}
	return reply.Splits, f.blame(err, "split "+file.Path)
}

// blame names the format in an error that does not already give its place in a file.
func (f Format) blame(err error, task string) error {
	if _, placed := errors.AsType[*formats.DataError](err); placed || err == nil {
		return err
	}
	return fmt.Errorf("the job's format %q failed to %s: %w", f.Name, task, err)
}

// Open implements [formats.InputFormat].
func (f Format) Open(ctx context.Context, in formats.Input, split formats.Split) (formats.RecordReader, error) {
	handle := f.Client.newHandle()
	reply, err := f.Client.call(ctx, in.FS, protocol.FormatCall{
		Op: protocol.OpOpen, Job: f.Job, Format: f.Name, Handle: handle, Settings: in.Settings, Wants: in.Wants, Split: split,
	})
	if err != nil {
		return nil, f.blame(err, "open "+split.Path)
	}
	call := func(op protocol.Op) (protocol.FormatReply, error) {
		return f.Client.call(ctx, in.FS, protocol.FormatCall{Op: op, Handle: handle})
	}
	return &reader{format: f, call: call, key: reply.Key, value: reply.Value, offset: split.Start}, nil
}

type reader struct {
	format     Format
	call       func(protocol.Op) (protocol.FormatReply, error)
	key, value serde.Encoding
	records    []byte
	offsets    []int64
	offset     int64
	err        error // What follows the records in hand.
}

func (r *reader) Encodings() (key, value serde.Encoding) { return r.key, r.value }
func (r *reader) Offset() int64                          { return r.offset }

func (r *reader) NextKeyValue() (key, value []byte, err error) {
	for len(r.offsets) == 0 {
		if r.err != nil {
			return nil, nil, r.err
		}
		reply, err := r.call(protocol.OpRead)
		if len(reply.Offsets) > 0 && (r.key.Class == "" || r.value.Class == "") {
			// A mapper would be given zero values for them.
			reply, err = protocol.FormatReply{}, errors.New("it has records, but its Encodings method leaves a class empty")
		}
		r.records, r.offsets = reply.Records, reply.Offsets
		if reply.End {
			r.err = io.EOF
		} else if err != nil {
			last := r.offset
			if len(r.offsets) > 0 {
				last = r.offsets[len(r.offsets)-1]
			}
			r.err = r.format.blame(err, fmt.Sprint("read on from offset ", last))
		}
	}
	r.offset, r.offsets = r.offsets[0], r.offsets[1:]
	key, value, r.records = frame.Cut(r.records)
	return key, value, nil
}

func (r *reader) Close() error {
	_, err := r.call(protocol.OpClose)
	return err
}

// Layout implements [formats.OutputFormat].
func (f Format) Layout(settings formats.Settings) (formats.Layout, error) {
	reply, err := f.Client.call(context.Background(), nil, protocol.FormatCall{
		Op: protocol.OpLayout, Job: f.Job, Format: f.Name, Settings: settings,
	})
	return reply.Layout, f.blame(err, "describe its files")
}

// Create implements [formats.OutputFormat].
func (f Format) Create(file io.Writer, out formats.Output) (formats.RecordWriter, error) {
	w := &writer{format: f, handle: f.Client.newHandle(), file: file}
	err := w.send(protocol.FormatCall{
		Op: protocol.OpCreate, Job: f.Job, Format: f.Name, Settings: out.Settings, Key: out.Key, Value: out.Value,
	})
	if err != nil {
		return nil, err
	}
	return w, nil
}

type writer struct {
	format  Format
	handle  int
	file    io.Writer
	records []byte
}

func (w *writer) Write(key, value []byte) error {
	w.records = frame.Append(w.records, key, value)
	if len(w.records) < channel.BatchSize {
		return nil
	}
	return w.send(protocol.FormatCall{Op: protocol.OpWrite})
}

func (w *writer) Close() error { return w.send(protocol.FormatCall{Op: protocol.OpClose}) }

func (w *writer) send(call protocol.FormatCall) error {
	call.Handle, call.Records, w.records = w.handle, w.records, w.records[:0]
	reply, err := w.format.Client.call(context.Background(), nil, call)
	if err != nil {
		return w.format.blame(err, "write a file")
	}
	if len(reply.Written) > 0 {
		_, err = w.file.Write(reply.Written)
	}
	return err
}
