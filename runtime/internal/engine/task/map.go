package task

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/engine/sorter"
	"github.com/howdah/howdah/runtime/internal/table"
	"github.com/howdah/howdah/serde"
)

func (h *host) runMap(ctx context.Context) (err error) {
	var recordSize int
	if h.splits, recordSize, err = jobsplit.Read(ctx, h.FS, h.SplitFile, h.SplitOffset); err != nil {
		return err
	}
	damaged, err := h.dropDamaged(ctx)
	if err != nil {
		return err
	}
	var sorted *sorter.Sorter
	closeSorter := func() {
		if sorted != nil {
			sorted.Close()
		}
	}
	defer closeSorter()
	result, err := h.mapSplits(ctx, func(x *exchange) (err error) {
		x.outputs = h.newOutputs(ctx)
		x.partitions = h.step.Setup.Reducers
		if x.partitions > 0 {
			options := h.options.Sort
			options.Memory, options.Overlap = h.SpillMemory, h.HasSpareCore
			sorted, err = sorter.New(&h.Worker.buffer, x.partitions, options)
			x.collect, x.collectMany, x.stopCollecting = sorted.Add, sorted.AddBatch, closeSorter
		}
		return err
	})
	if err != nil {
		return err
	}
	h.status.count("SPLIT_RAW_BYTES", int64(recordSize))
	if err := errors.Join(h.saveBadRecords(ctx), h.saveDamaged(ctx, damaged), h.saveProfiles(ctx, result)); err != nil || sorted == nil {
		return err
	}

	h.status.begin(PhaseSort, mapShare, 1, 1)
	spills, err := sorted.Finish()
	if err != nil {
		return err
	}
	h.status.count("SPILLED_RECORDS", sorted.Spilled)
	for _, spill := range spills {
		h.status.count("MAP_OUTPUT_MATERIALIZED_BYTES", spill.Size())
	}
	return h.Shuffle.Publish(ctx, spills, h.options.Sort)
}

// mapShare is the part of a map's progress that comes before its last sort, as in Hadoop.
const mapShare = 2.0 / 3

// mapSplits passes every split through the plugin. If a record kills the plugin and may be
// skipped, it starts again, with a new call to prepare.
func (h *host) mapSplits(ctx context.Context, prepare func(*exchange) error) (protocol.TaskResult, error) {
	for {
		if err := h.connect(ctx); err != nil {
			return protocol.TaskResult{}, err
		}
		x := exchange{request: h.request(), feed: h.feedSplits}
		if err := prepare(&x); err != nil {
			return protocol.TaskResult{}, err
		}
		share := float32(1)
		if x.partitions > 0 {
			share = mapShare
		}
		h.status.begin(PhaseMap, 0, share, jobsplit.Map{Splits: h.splits}.Length())
		result, err := h.run(ctx, x)
		if err == nil {
			return result, nil
		}
		if err = h.bad.survive(err, h.options.MaxBadRecords); err != nil {
			return result, h.explain(ctx, err)
		}
		if err := h.discardOutput(ctx); err != nil {
			return result, err
		}
	}
}

func (h *host) openSplit(ctx context.Context, fs formats.FileSystem, split jobsplit.Split) (formats.RecordReader, error) {
	input := h.step.Inputs[split.Input]
	return h.step.Catalog.Open(ctx, formats.Input{FS: fs, Settings: h.Settings, Wants: input.Wants}, split, table.Query{Rows: input.Rows})
}

// feedSplits is the loop that drives nextKeyValue into map.
func (h *host) feedSplits(ctx context.Context, out *channel.Sender) error {
	batch, err := out.Buffer()
	if err != nil {
		return err
	}
	ahead := warmer{files: h.FS, splits: h.splits}
	for i, split := range h.splits {
		ahead.reach(ctx, i)
		if batch, err = h.feedSplit(ctx, out, batch, split, uint32(i+1)); err != nil {
			return err
		}
	}
	return out.Send(batch)
}

func (h *host) feedSplit(ctx context.Context, out *channel.Sender, batch []byte, split jobsplit.Split, number uint32) ([]byte, error) {
	reader, err := h.openSplit(ctx, countedFS{h.FS, h.status}, split)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	mark := protocol.Split{Input: split.Input, Path: split.Path, Start: split.Start, Length: split.Length}
	mark.Key, mark.Value = reader.Encodings()
	batch = mark.Append(batch)
	rows, isTable := reader.(*table.Records)
	if isTable && split.Limit == 0 && h.step.Inputs[split.Input].Rows.TakesColumns {
		return h.feedColumns(ctx, out, batch, rows, protocol.Position{Split: number})
	}

	limit := split.Limit
	if limit == 0 {
		limit = math.MaxInt64
	}
	bulk, _ := reader.(bulkReader)
	var blocks blockReader
	if split.Limit == 0 && h.step.Inputs[split.Input].Rows.TakesDatums {
		blocks, _ = reader.(blockReader)
	}
	var records, counted int64
	for ; ; records++ {
		if bulk != nil && split.Limit == 0 {
			var appended int
			batch, appended = bulk.AppendRecords(batch, channel.BatchSize)
			records += int64(appended)
		}
		if blocks != nil {
			var fed int
			if batch, fed, err = feedDatums(ctx, out, batch, blocks); err != nil {
				return nil, err
			}
			if records += int64(fed); fed > 0 {
				h.status.count("MAP_INPUT_RECORDS", records-counted)
				counted = records
			}
		}
		if len(batch) >= channel.BatchSize {
			h.status.count("MAP_INPUT_RECORDS", records-counted)
			counted = records
			if batch, err = sendBatch(ctx, out, batch); err != nil {
				return nil, err
			}
		}
		if records == limit {
			break
		}
		key, value, err := reader.NextKeyValue()
		if err == io.EOF { //nolint:errorlint // A wrapped io.EOF is a failure.
			break
		}
		if err == nil && len(key)+len(value) > h.options.MaxRecordBytes+recordFraming {
			err = &formats.DataError{Path: split.Path, Offset: reader.Offset(), Err: fmt.Errorf(
				"a record of %d bytes is over the limit of %d; raise howdah.record.max.bytes", len(key)+len(value), h.options.MaxRecordBytes)}
		}
		if err == nil && len(key)+len(value) < channel.BatchSize {
			batch = frame.Append(batch, key, value)
		} else if err == nil {
			if batch, err = sendLarge(ctx, out, frame.AppendHeader(batch, len(key), len(value)), key, value); err != nil {
				return nil, err
			}
		} else if err = h.skipRow(err, protocol.Position{Split: number, Record: uint64(records)}); err == nil {
			records--
		} else if _, isDamage := errors.AsType[*formats.DataError](err); isDamage && blocks != nil {
			return nil, h.firstDamage(ctx, number, err)
		} else {
			return nil, NamingFile(split.Path, err)
		}
	}
	if isTable {
		h.status.skip(rows.SkippedBytes())
	}
	h.status.count("MAP_INPUT_RECORDS", records-counted)
	return batch, nil
}

// A bulkReader is a RecordReader that can save its caller a call for each record.
type bulkReader interface {
	// AppendRecords appends any number of the next records, as [frame.Append] would, and
	// stops once the batch has the given size. It leaves ends and errors to NextKeyValue.
	AppendRecords(batch []byte, size int) ([]byte, int)
}

// recordFraming allows for the offset and lengths that serializing adds to a line.
const recordFraming = 32

// NamingFile adds the path to a reader's error, unless that has one.
func NamingFile(path string, err error) error {
	if _, named := errors.AsType[*formats.DataError](err); named {
		return err
	}
	return fmt.Errorf("reading %s: %w", path, err)
}

func sendBatch(ctx context.Context, out *channel.Sender, batch []byte) ([]byte, error) {
	if err := errors.Join(context.Cause(ctx), out.Send(batch)); err != nil {
		return nil, err
	}
	return out.Buffer()
}

// sendLarge is sendBatch for a batch that ends in a record too large to be worth copying.
func sendLarge(ctx context.Context, out *channel.Sender, parts ...[]byte) ([]byte, error) {
	if err := errors.Join(context.Cause(ctx), out.SendParts(parts...)); err != nil {
		return nil, err
	}
	return out.Buffer()
}

// An inputRecord is a record that was read again, to be shown or saved.
type inputRecord struct {
	path, format string
	// row is the number of a table's row, or 0.
	offset, row                int64
	key, value                 []byte
	keyEncoding, valueEncoding serde.Encoding
}

// reread finds records by their positions, which must be in order. Reading twice on failure spares
// every record of every job from carrying its offset.
func (h *host) reread(ctx context.Context, positions []protocol.Position, found func(int, inputRecord) error) error {
	if err := h.connect(ctx); err != nil {
		return err
	}
	for i := 0; i < len(positions); {
		number := positions[i].Split
		split := h.splits[number-1]
		reader, err := h.openSplit(ctx, h.FS, split)
		if err != nil {
			return err
		}
		record := inputRecord{path: split.Path, format: split.Format}
		record.keyEncoding, record.valueEncoding = reader.Encodings()
		for read := uint64(1); err == nil && i < len(positions) && positions[i].Split == number; read++ {
			h.status.advance()
			record.key, record.value, err = nextRecord(reader)
			if err == nil && read == positions[i].Record {
				record.offset = reader.Offset()
				if rows, isTable := reader.(*table.Records); isTable {
					record.row = rows.Row()
				}
				err = found(i, record)
				i++
			}
		}
		if err := errors.Join(err, reader.Close()); err != nil {
			return NamingFile(split.Path, err)
		}
	}
	return nil
}
