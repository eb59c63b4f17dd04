package textin

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table"
)

// Rows is a text format's part of a [Reader].
type Rows interface {
	// Next returns the split's next row and its offset, or io.EOF itself after the last.
	Next() (text []byte, offset int64, err error)
	// Decode appends that row to a Struct. An error makes it a bad record, and no more.
	Decode(v *column.Vector) error
	Close() error
}

// A Reader is the [table.Reader] of a text format.
type Reader struct {
	File
	IsVerbatim bool
	// LineEnd is the byte by which lines are counted.
	LineEnd byte
	Row     *column.Type
	Rows    Rows

	batch table.Batch
	err   error
	// counted follows behind to count lines, which only a fault needs.
	counted *Window
	lines   int64
}

// Type is the Struct that each batch has.
func (r *Reader) Type() *column.Type { return r.Row }

// SkippedBytes is 0, since all of a text file is read.
func (r *Reader) SkippedBytes() int64 { return 0 }

// Close ends the reading.
func (r *Reader) Close() error { return errors.Join(r.Rows.Close(), r.counted.Close()) }

// Next returns the next rows.
func (r *Reader) Next() (*table.Batch, error) {
	b := &r.batch
	if b.Rows == nil {
		b.Rows, b.FirstRow = column.NewVector(r.Row), -1
	}
	b.Rows.Reset()
	b.RowOffsets, b.Faults = b.RowOffsets[:0], b.Faults[:0]
	for size := 0; r.err == nil && b.Rows.Len < table.BatchRows && size < table.BatchBytes; {
		text, offset, err := r.Rows.Next()
		if err != nil {
			if damage, ok := errors.AsType[*formats.DataError](err); ok && errors.As(err, new(Syntax)) {
				damage.Err = r.atLine(damage.Offset, damage.Err)
			}
			r.err = err
			break
		}
		row := b.Rows.Len
		if err := r.Rows.Decode(b.Rows); err != nil {
			b.Rows.Truncate(row)
			b.Rows.AppendNull(r.Row)
			b.Faults = append(b.Faults, table.Fault{Row: row, Text: bytes.Clone(text), Err: r.atLine(offset, err)})
		}
		b.RowOffsets, size = append(b.RowOffsets, offset), size+len(text)
	}
	if b.Rows.Len == 0 {
		return nil, r.err
	}
	return b, nil
}

// Syntax is damage in the text itself, after which no row can be found. Its line is worth giving.
type Syntax string

func (s Syntax) Error() string { return string(s) }

// TooLong returns the error for a row that is over the limit on a record.
func TooLong(limit int) error {
	return Syntax(fmt.Sprintf("the row is over the limit of %d bytes; raise %s", limit, setting.MaxRecordBytes))
}

// countedBytes is how far into a file lines are counted. Beyond it, the offset alone is quicker.
const countedBytes = 1 << 30

// atLine adds a line's number to an error. Offsets must not go down from call to call.
func (r *Reader) atLine(offset int64, err error) error {
	if offset > countedBytes {
		return err
	}
	if r.counted == nil {
		w, openErr := r.Open(0, r.IsVerbatim)
		if openErr != nil {
			return err
		}
		r.counted = w
	}
	for w := r.counted; w.Offset < offset; {
		if len(w.Text) == 0 && (w.AtEnd || w.Extend() != nil && len(w.Text) == 0) {
			return err
		}
		passed := w.Text[:min(int64(len(w.Text)), offset-w.Offset)]
		r.lines += int64(bytes.Count(passed, []byte{r.LineEnd}))
		w.Advance(len(passed))
	}
	return fmt.Errorf("line %d: %w", r.lines+1, err)
}
