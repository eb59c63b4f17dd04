// Package table joins the formats whose records are rows to the rest of the host. Each format lies
// in a package below this one, and only translates between its files and package column.
package table

import (
	"context"
	"io"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/column"
)

// A batch has at most BatchRows rows, and ends early once it holds about BatchBytes.
const (
	BatchRows  = 4096
	BatchBytes = 1 << 20
)

// An Input is a format that reads rows. It may be called from several goroutines at once.
type Input interface {
	// Splits cuts one file, in order of offset. Together the splits hold each row once.
	Splits(ctx context.Context, in formats.Input, file formats.FileInfo) ([]formats.Split, error)
	// Open starts to read a split. It reads no more than it takes to know the columns.
	Open(ctx context.Context, in formats.Input, split formats.Split, request Request) (Reader, error)
}

// A Request says what the caller needs of a file.
type Request struct {
	// Want is the mapper's struct, or nil for whole rows. A format whose files have no types parses
	// its text as these types.
	Want *column.Type
	// ByPosition says that such a file has no header, and that its columns are Want's, in order.
	ByPosition bool
	// Select returns the part of a file's row type to read: the same tree, without the fields of
	// structs that are not needed. It is nil if all are. It may leave a struct with no fields.
	Select func(file *column.Type) (*column.Type, error)
	// Excludes reports that no row is needed from a stretch of the file with these statistics of
	// the selected top-level fields, in their order. It is nil if every row is needed.
	Excludes func(statistics []column.Statistics) bool
}

// A Reader reads the rows of one split, in order.
type Reader interface {
	// Type is the Struct that each batch has: the selected columns, under the file's names, or
	// in a format without types under the wanted ones.
	Type() *column.Type
	// Next returns one or more rows, valid until the next call, or io.EOF itself after the last.
	// Damaged input is a [*formats.DataError], never an early io.EOF.
	Next() (*Batch, error)
	// SkippedBytes returns how much of the split has so far been passed over without being read:
	// columns that were not selected, and stretches that were excluded.
	SkippedBytes() int64
	Close() error
}

// A Batch holds consecutive rows.
type Batch struct {
	Rows *column.Vector
	// FirstRow is the number in the file of the first row, from 0, or -1 if it is not known.
	FirstRow int64
	// Offset is where the row group or stripe starts. A text format gives each row's in RowOffsets.
	Offset     int64
	RowOffsets []int64
	// Faults lists, in order, the rows that did not parse. Each has a place in Rows, with any values.
	Faults []Fault
}

// A Fault is a row of a text format that did not parse: a bad record, and no damage to the file.
type Fault struct {
	// Row is its index in the batch, and Text the row as the file has it.
	Row  int
	Text []byte
	Err  error
}

// An Output is a format that writes rows.
type Output interface {
	// Extension checks the settings, and returns what ends each file's name.
	Extension(settings formats.Settings) (string, error)
	// Create starts a file on w. It fails if the format cannot hold the type, which is a Struct.
	Create(w io.Writer, row *column.Type, settings formats.Settings) (Writer, error)
}

// A Writer writes the rows of one file.
type Writer interface {
	// Write adds rows, and keeps nothing of the vector.
	Write(rows *column.Vector) error
	// Buffered returns the memory that Flush would give back.
	Buffered() int
	Flush() error
	// Close finishes the file. It does not close the underlying writer.
	Close() error
}
