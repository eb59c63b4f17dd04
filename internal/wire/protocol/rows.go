package protocol

import (
	"encoding/binary"

	"github.com/howdah/howdah/internal/data/column"
)

// Rows says what a mapper needs of a table. A job that was built before there were any says nothing,
// and gets whole rows as Avro datums.
type Rows struct {
	// NeedsRows says that the mapper takes a struct or a generic row, and could not take a line.
	NeedsRows bool
	// Want is the mapper's struct, or nil for whole rows.
	Want *column.Type
	// TakesColumns lets the host send batches that hold nothing but [MarkColumns].
	TakesColumns bool
	// TakesDatums lets the host send [MarkDatums] among the records.
	TakesDatums bool
	Bounds      []column.Bound
}

// columnsHeader starts a [MarkColumns], whose size is a vint of four bytes, so that it can be filled in.
var columnsHeader = []byte{MarkColumns & 0xff, -116 & 0xff, 0, 0, 0, 0}

// BeginColumns starts the mark. Append a piece, as package columnar makes one, and call [FinishColumns].
func BeginColumns(batch []byte) []byte { return append(batch, columnsHeader...) }

// FinishColumns ends the mark that was begun at start.
func FinishColumns(batch []byte, start int) []byte {
	binary.BigEndian.PutUint32(batch[start+2:], uint32(len(batch)-start-len(columnsHeader)))
	return batch
}

// IsColumns reports whether an item, or so a whole batch, is a [MarkColumns].
func IsColumns(item []byte) bool { return len(item) > 0 && item[0] == columnsHeader[0] }
