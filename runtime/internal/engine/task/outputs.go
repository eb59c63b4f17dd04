package task

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/engine/sorter"
	"github.com/howdah/howdah/runtime/internal/table/tableout"
	"github.com/howdah/howdah/runtime/storage"
)

const (
	// maxOpenFiles is how many files a task writes as their records come.
	maxOpenFiles = 16
	// deferredMemory is the sort buffer for the records of all further files.
	deferredMemory = 64 << 20
)

// outputs writes a task's files. The records of those past the first few are sorted by file, and
// written one file after another at the end. So any number of files can interleave.
type outputs struct {
	ctx  context.Context
	host *host
	// files is indexed as the plugin numbers its sinks.
	files []*outputFile
	names map[string]int
	// budget is shared by the files that are tables.
	budget tableout.Budget

	buffer          sorter.Buffer
	deferred        *sorter.Sorter
	payload, record []byte
}

type outputFile struct {
	protocol.Sink
	// name is the path below the output folder.
	name   string
	file   io.WriteCloser
	writer formats.RecordWriter
	// bulk is writer again, if it is one.
	bulk bulkWriter
}

// A bulkWriter is a RecordWriter that can save its caller a call for each record.
type bulkWriter interface {
	// WriteRecords takes any number of the records for target that start a batch from the plugin,
	// and returns the rest. It leaves errors to Write.
	WriteRecords(batch []byte, target byte) (rest []byte)
}

func (h *host) newOutputs(ctx context.Context) *outputs {
	return &outputs{ctx: ctx, host: h, names: map[string]int{}}
}

func (o *outputs) add(sink protocol.Sink) (err error) {
	if sink.Folder, err = protocol.CleanFolder(sink.Folder); err != nil {
		return Permanent(err)
	}
	name, err := o.host.step.fileName(sink, PartStem(o.host.Settings, o.host.ID.Task.IsMap), o.host.ID.Task)
	if err != nil {
		return Permanent(err)
	}
	// A file has one pair of encodings, so records with another go to a file beside it.
	o.names[name]++
	if o.names[name] > 1 {
		name = fmt.Sprintf("%s-%d", name, o.names[name]-1)
	}
	f := &outputFile{Sink: sink, name: name + o.host.step.Writers[sink.Output].Extension}
	o.files = append(o.files, f)
	if len(o.files) > maxOpenFiles {
		return nil
	}
	return o.open(f)
}

func (o *outputs) open(f *outputFile) (err error) {
	h := o.host
	if f.file, err = h.createCounted(o.ctx, f.name); err != nil {
		return err
	}
	format := h.step.Writers[f.Output].OutputFormat
	if table, ok := format.(tableout.Format); ok {
		table.Folder, table.Budget = f.Folder, &o.budget
		format = table
	}
	f.writer, err = format.Create(f.file, h.step.Describe(f.Sink))
	f.bulk, _ = f.writer.(bulkWriter)
	return o.describe(f, err)
}

func (o *outputs) describe(f *outputFile, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("writing %s: %w", storage.Join(o.host.outputDir, f.name), err)
}

func (o *outputs) write(index int, key, value []byte) error {
	f := o.files[index]
	if f.writer == nil {
		return o.postpone(index, key, value)
	}
	if err := f.writer.Write(key, value); err != nil {
		return o.describe(f, err)
	}
	return nil
}

func (o *outputs) postpone(index int, key, value []byte) (err error) {
	if o.deferred == nil {
		options := o.host.options.Sort
		options.BufferSize = min(options.BufferSize, deferredMemory)
		if o.deferred, err = sorter.New(&o.buffer, 1, options); err != nil {
			return err
		}
	}
	var number [4]byte
	binary.BigEndian.PutUint32(number[:], uint32(index))
	o.payload = frame.Append(o.payload[:0], key, value)
	o.record = frame.Append(o.record[:0], number[:], o.payload)
	return o.deferred.Add(0, o.record, number[:])
}

// close finishes every file. After an error, call abandon.
func (o *outputs) close() error {
	for _, f := range o.files[:min(len(o.files), maxOpenFiles)] {
		if err := o.finish(f); err != nil {
			return err
		}
	}
	if o.deferred == nil {
		return o.finishEmpty()
	}
	spills, err := o.deferred.Finish()
	o.buffer.Release()
	if err != nil {
		return err
	}
	merger, err := sorter.Merge(o.ctx, sorter.Partition(spills, 0), o.host.options.Sort)
	if err != nil {
		return err
	}
	defer merger.Close()
	if err := o.writeDeferred(merger); err != nil {
		return err
	}
	for _, spill := range spills {
		if err := os.Remove(spill.Path); err != nil {
			return err
		}
	}
	return o.finishEmpty()
}

func (o *outputs) writeDeferred(merger *sorter.Merger) error {
	for more := merger.Next(); more; {
		index := binary.BigEndian.Uint32(merger.Key)
		err := errors.Join(context.Cause(o.ctx), o.open(o.files[index]))
		for ; err == nil && more && binary.BigEndian.Uint32(merger.Key) == index; more = merger.Next() {
			_, payload, _ := frame.Cut(merger.Record)
			key, value, _ := frame.Cut(payload)
			err = o.write(int(index), key, value)
		}
		if err == nil {
			err = o.finish(o.files[index])
		}
		if err != nil {
			return err
		}
	}
	return merger.Err()
}

// finishEmpty makes the files that were announced late and given no record.
func (o *outputs) finishEmpty() error {
	for _, f := range o.files {
		if f.name == "" {
			continue
		}
		if err := o.open(f); err != nil {
			return err
		}
		if err := o.finish(f); err != nil {
			return err
		}
	}
	return nil
}

// finish closes the file, and empties f to show it.
func (o *outputs) finish(f *outputFile) error {
	err := o.describe(f, errors.Join(f.writer.Close(), f.file.Close()))
	*f = outputFile{}
	return err
}

// abandon releases what is open. The attempt's folder is about to be deleted.
func (o *outputs) abandon() {
	o.buffer.Release()
	for _, f := range o.files {
		if f.file != nil {
			_ = f.file.Close()
		}
	}
}
