package task

import (
	"context"
	"errors"
	"math"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/machine/garbage"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
)

// A blockReader is a RecordReader that can give many Avro values without walking them.
type blockReader interface {
	// NextDatums returns any number of the next values, in at most size bytes. It leaves ends and
	// errors to NextKeyValue.
	NextDatums(size int) (datums []byte, count int)
}

// feedDatums passes on what the reader gives, and returns how many records that was.
func feedDatums(ctx context.Context, out *channel.Sender, batch []byte, reader blockReader) (_ []byte, count int, err error) {
	datums, count := reader.NextDatums(garbage.Huge)
	switch {
	case count == 0:
		return batch, 0, nil
	case len(datums) >= channel.BatchSize:
		batch, err = sendLarge(ctx, out, protocol.BeginDatums(batch, count, len(datums)), datums)
		return batch, count, err
	case len(batch)+len(datums)+protocol.DatumsHeader > cap(batch):
		batch, err = sendBatch(ctx, out, batch)
	}
	return append(protocol.BeginDatums(batch, count, len(datums)), datums...), count, err
}

// firstDamage reads a split again record by record, and returns the first fault in its data, or
// else cause. So the report is the same whether host or plugin noticed first.
func (h *host) firstDamage(ctx context.Context, split uint32, cause error) error {
	err := h.reread(ctx, []protocol.Position{{Split: split, Record: math.MaxUint64}}, nil)
	if damage, ok := errors.AsType[*formats.DataError](err); ok {
		return damage
	}
	return cause
}
