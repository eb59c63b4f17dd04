package task

import (
	"context"

	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/runtime/internal/engine/ifile"
	"github.com/howdah/howdah/runtime/internal/engine/sorter"
)

// As in Hadoop, fetching, merging and reducing each make a third of a reduce's progress.
const third = 1.0 / 3

func (h *host) runReduce(ctx context.Context) error {
	h.Worker.buffer.Release()
	if err := h.connect(ctx); err != nil {
		return err
	}
	segments, size, err := h.fetch(ctx)
	if err != nil {
		return err
	}

	h.status.begin(PhaseSort, third, 2*third, 1)
	merger, err := sorter.Merge(ctx, segments, h.options.Sort)
	if err != nil {
		return err
	}
	defer merger.Close()
	h.status.count("MERGED_MAP_OUTPUTS", int64(h.Maps))
	h.status.count("SPILLED_RECORDS", merger.Rewritten)

	h.status.begin(PhaseReduce, 2*third, 1, size)
	result, err := h.run(ctx, exchange{request: h.request(), outputs: h.newOutputs(ctx), feed: func(ctx context.Context, out *channel.Sender) error {
		return h.feedMerged(ctx, out, merger)
	}})
	if err != nil {
		return h.explain(ctx, err)
	}
	return h.saveProfiles(ctx, result)
}

// fetch returns this partition's segments in input order, and the size of their records.
func (h *host) fetch(ctx context.Context) (segments []ifile.Segment, size int64, err error) {
	order, err := mapsInInputOrder(h.Settings, h.Maps)
	if err != nil {
		return nil, 0, err
	}
	h.status.begin(PhaseShuffle, 0, third, int64(h.Maps))
	var failures int
	fetched, err := h.Shuffle.Fetch(ctx, func(done, failed int) {
		h.status.reach(int64(done))
		failures = failed
	})
	if err != nil {
		return nil, 0, err
	}
	var stored int64
	for _, number := range order {
		for _, segment := range fetched[number] {
			segments, size, stored = append(segments, segment), size+segment.RawLength, stored+segment.StoredLength
		}
	}
	h.status.count("SHUFFLED_MAPS", int64(h.Maps))
	h.status.count("FAILED_SHUFFLE", int64(failures))
	h.status.count("REDUCE_SHUFFLE_BYTES", stored)
	return segments, size, nil
}

// feedMerged sends the records as they are stored. The plugin finds where each group ends.
func (h *host) feedMerged(ctx context.Context, out *channel.Sender, merger *sorter.Merger) error {
	batch, err := out.Buffer()
	var sent int64
	for err == nil {
		if batch = merger.AppendRecords(batch, channel.BatchSize); !merger.Next() {
			break
		}
		if size := len(batch) + len(merger.Record); size >= channel.BatchSize {
			sent += int64(size)
			h.status.reach(sent)
		}
		if len(merger.Record) >= channel.BatchSize {
			batch, err = sendLarge(ctx, out, batch, merger.Record)
		} else if batch = append(batch, merger.Record...); len(batch) >= channel.BatchSize {
			batch, err = sendBatch(ctx, out, batch)
		}
	}
	if err == nil {
		err = merger.Err()
	}
	if err != nil {
		return err
	}
	return out.Send(batch)
}
