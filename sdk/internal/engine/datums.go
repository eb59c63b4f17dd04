package engine

import (
	"errors"
	"unsafe"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
)

// A Source reads the keys and values of splits that share their encodings.
type Source[K, V any] struct {
	Key   func([]byte) K
	Value func([]byte) V
	// Datums is set if the values' codec is one.
	Datums datum.Decoder

	rows    []V
	skipper *datum.Skipper
}

// rowBytes is how much is decoded ahead of the mapper: little enough to stay in the nearest cache.
const rowBytes = 4 << 10

// mapDatums passes the values of a [protocol.MarkDatums] to mapper. Nobody has yet looked for where
// each ends, or whether it is sound.
func mapDatums[T, K, V any](r *Run, task T, s *Source[K, V], payload []byte, mapper func(T, K, V) error) {
	var key K
	if s.rows == nil {
		s.rows = make([]V, 1+rowBytes/(1+unsafe.Sizeof(s.rows[0])))
	}
	cursor := r.Cursor
	left, datums := protocol.ParseDatums(payload)
	for left > 0 {
		var count int
		if s.Datums != nil && !r.Guarded {
			count, datums = s.Datums.DecodeMany(datums, unsafe.Pointer(&s.rows[0]), min(left, len(s.rows)))
		}
		rows := s.rows[:count]
		for i := range rows {
			cursor.Record++
			if err := mapper(task, key, rows[i]); err != nil {
				Fail(err)
			}
		}
		if left -= count; left == 0 || count == len(s.rows) {
			continue
		}
		value := s.take(r, datums)
		left, datums = left-1, datums[len(value):]
		try := func() { Fail(mapper(task, key, s.Value(value))) }
		if cursor.Record++; r.Guarded {
			r.TryRecord(try)
		} else {
			try()
		}
	}
	if len(datums) > 0 {
		r.refuseDamage(errors.New("the block has more bytes than its datums take"))
	}
}

// take returns the first datum, checked as a host would.
func (s *Source[K, V]) take(r *Run, datums []byte) []byte {
	if s.skipper == nil {
		s.skipper = new(datum.Skippers).For(Must(schema.Parse(r.Split.Value.Schema)))
	}
	var reader datum.Reader
	reader.Reset(datums)
	value := s.skipper.Take(&reader)
	if err := reader.Err(); err != nil {
		r.refuseDamage(err)
	}
	return value
}

func (r *Run) refuseDamage(err error) {
	r.Cursor.Stage = channel.StageDamage
	r.Break(err)
}
