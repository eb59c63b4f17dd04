package streaming

import (
	"math"

	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/internal/data/vint"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

// A layout says how records are shuffled. The host sorts them by their keys' bytes, so if that is
// not the job's order, the real key moves into the value:
//
//	plain:   key      | value
//	wrapped: sort key | Text(key) value
type layout struct {
	wraps       bool
	reducers    uint32
	order       *keyFields
	partitioner *keyFields
	sortKey     []byte
}

func (o *options) newLayout() layout {
	return layout{
		wraps:    o.order != nil || o.keepsKeyClass() || o.sortsCombinedAsMapped(),
		reducers: uint32(o.reducers), order: o.order, partitioner: o.partitioner,
	}
}

func (l *layout) partitionOf(key []byte) int {
	switch {
	case l.reducers == 1:
		return 0
	case l.partitioner != nil:
		return l.partitionByHash(l.partitioner.hash(key))
	}
	return l.partitionByHash(writable.HashBytes(key))
}

func (l *layout) partitionByHash(hash int32) int { return int(uint32(hash&math.MaxInt32) % l.reducers) }

// appendRecord appends one that sorts where a record with the key sortBy would.
func (l *layout) appendRecord(dst, sortBy, key, value []byte) []byte {
	if !l.wraps {
		return frame.Append(dst, key, value)
	}
	if l.order != nil {
		l.sortKey = l.order.appendOrder(l.sortKey[:0], sortBy)
		sortBy = l.sortKey
	}
	var room [9]byte
	length := vint.Append(room[:0], int64(len(key)))
	dst = frame.AppendHeader(dst, len(sortBy), len(length)+len(key)+len(value))
	return append(append(append(append(dst, sortBy...), length...), key...), value...)
}

// cutRecord splits off the record that starts a batch.
func (l *layout) cutRecord(batch []byte) (key, value, rest []byte) {
	key, value, rest = frame.Cut(batch)
	if l.wraps {
		size, start := vint.Read(value)
		key, value = value[start:][:size], value[start+int(size):]
	}
	return key, value, rest
}

// A shuffler is the [collector] of a map with reducers.
type shuffler struct {
	*sender
	layout
}

func (s *shuffler) collect(key, value []byte) error {
	return s.send(s.partitionOf(key), key, key, value)
}

func (s *shuffler) send(partition int, sortBy, key, value []byte) error {
	return s.added(s.appendRecord(vint.Append(s.batch, int64(partition)), sortBy, key, value))
}

// A typedShuffler serves the identity mapper, whose keys sort and hash as their class has it.
type typedShuffler struct {
	*shuffler
	codec serde.KeyCodec
	// decoded is what the codec's New gave.
	decoded any
}

func (s *typedShuffler) collect(serializedKey, key, value []byte) error {
	if err := s.codec.Decode(serializedKey, s.decoded); err != nil {
		return permanent(err)
	}
	hash, err := s.codec.Hash(s.decoded)
	if err == nil {
		s.sortKey, err = s.codec.AppendOrder(s.sortKey[:0], s.decoded)
	}
	if err != nil {
		return permanent(err)
	}
	if s.partitioner != nil {
		hash = s.partitioner.hash(key)
	}
	return s.send(s.partitionByHash(hash), s.sortKey, key, value)
}
