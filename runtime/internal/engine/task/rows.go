package task

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/hadoop/counters"
	"github.com/howdah/howdah/runtime/internal/table"
)

// feedColumns sends a table's rows as columns. Its batches hold nothing else, so that the plugin
// can read them where they lie.
func (h *host) feedColumns(ctx context.Context, out *channel.Sender, batch []byte, reader *table.Records, at protocol.Position) (_ []byte, err error) {
	if batch, err = sendBatch(ctx, out, batch); err != nil {
		return nil, err
	}
	var counted uint64
	var skipped int64
	for ended := false; !ended; {
		var count int
		batch, count, err = reader.AppendColumns(batch)
		at.Record += uint64(count)
		ended = err == io.EOF //nolint:errorlint // A wrapped io.EOF is a failure.
		if err != nil && !ended {
			if err := h.skipRow(err, at); err != nil {
				return nil, NamingFile(h.splits[at.Split-1].Path, err)
			}
		}
		if len(batch) < channel.BatchSize && !ended {
			continue
		}
		h.status.count("MAP_INPUT_RECORDS", int64(at.Record-counted))
		h.status.skip(reader.SkippedBytes() - skipped)
		counted, skipped = at.Record, reader.SkippedBytes()
		if batch, err = sendBatch(ctx, out, batch); err != nil {
			return nil, err
		}
	}
	return batch, nil
}

// skip counts bytes of input that need not be read, and takes them for progress.
func (t *tracker) skip(n int64) {
	t.change(func() {
		t.host.Add(counters.InputGroup, "BYTES_SKIPPED", n)
		t.done += n
	})
}

// A badRow did not parse, and so never became a record. It comes after the one at its position.
type badRow struct {
	protocol.Position
	saved savedRecord
}

// skipRow returns nil if err is that of a row that did not parse, and that may be skipped.
func (h *host) skipRow(err error, after protocol.Position) error {
	bad, isBad := errors.AsType[*table.BadRow](err)
	switch {
	case !isBad:
		return err
	case h.options.MaxBadRecords == 0:
		return unparsed(bad.Path, bad.Offset, bad.Err.Error(), string(bad.Text), "; --skip-bad-records passes over such rows")
	}
	row := badRow{after, savedRecord{File: bad.Path, Offset: bad.Offset, Error: bad.Err.Error(), Record: string(bad.Text)}}
	h.bad.rows = append(h.bad.rows, row)
	count := h.bad.count.Add(1)
	if count > h.options.MaxBadRecords {
		return row.overLimit(h.options.MaxBadRecords)
	}
	return nil
}

func (r badRow) overLimit(limit int64) error {
	return unparsed(r.saved.File, r.saved.Offset, r.saved.Error, r.saved.Record, overLimitNote(limit))
}

func unparsed(path string, offset int64, fault, text, note string) error {
	return &formats.DataError{Path: path, Offset: offset, Err: fmt.Errorf("%s%s\n  record: %s", fault, note, excerpt(text))}
}

// nextRecord passes over the rows that did not parse, which have no position.
func nextRecord(reader formats.RecordReader) (key, value []byte, err error) {
	for {
		key, value, err = reader.NextKeyValue()
		if _, isBad := errors.AsType[*table.BadRow](err); !isBad {
			return key, value, err
		}
	}
}
