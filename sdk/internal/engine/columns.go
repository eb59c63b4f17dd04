package engine

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/howdah/howdah/internal/data/columnar"
	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/avro"
)

// ColumnRules returns Avro's rules for rows of the given encoding, which may be empty.
func ColumnRules(encoding serde.Encoding) columnar.Rules {
	return Must(avro.Serialization{}.Codec(serde.Type{Encoding: encoding})).(columnar.Rules)
}

// MapColumns passes each row of the current split to mapper, if the split comes as columns.
func MapColumns[T, K, V any](r *Run, task T, mapper func(T, K, V) error) {
	var (
		decoder columnar.Decoder
		key     K
		rows    []V
	)
	cursor := r.Cursor
	cursor.Stage = channel.StageMap
	for piece := r.nextPiece(); piece != nil; piece = r.nextPiece() {
		if decoder == nil {
			decoder = Must(ColumnRules(r.Split.Value).ColumnDecoder(reflect.TypeFor[V]()))
		}
		count := decoder.Load(piece)
		if count > cap(rows) {
			rows = make([]V, max(count, 2*cap(rows)))
		}
		rows = rows[:count]
		faults := decoder.Decode(unsafe.Pointer(&rows[0]))
		if r.Guarded || faults != nil {
			mapWithCare(r, faults, count, func(i int) error { return mapper(task, key, rows[i]) })
			continue
		}
		for i := range rows {
			cursor.Record++
			if err := mapper(task, key, rows[i]); err != nil {
				Fail(err)
			}
		}
	}
}

func mapWithCare(r *Run, faults map[int]error, count int, mapRow func(int) error) {
	for i := range count {
		try := func() {
			if faults[i] != nil {
				Abort(fmt.Errorf("cannot decode the row: %w", faults[i]))
			}
			Fail(mapRow(i))
		}
		if r.Cursor.Record++; r.Guarded {
			r.TryRecord(try)
		} else {
			try()
		}
	}
}

// nextPiece returns the next piece, which is valid until the next call, or nil at anything else.
func (r *Run) nextPiece() []byte {
	if r.read == len(r.in) && !r.receive() || !protocol.IsColumns(r.in[r.read:]) {
		return nil
	}
	_, size, start := frame.Header(r.in[r.read:])
	r.read += start + size
	return r.in[r.read-size : r.read]
}
