// Package textout writes rows as CSV and as JSON lines. Both spell values alike: decimals and large
// integers with all their digits, timestamps as RFC 3339 in UTC, and bytes in Base64.
package textout

import (
	"io"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/formats/codec"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table"
)

const bufferSize = 64 << 10

func extension(plain string, settings formats.Settings) (string, error) {
	c, err := codec.ForOutput(settings)
	if c != nil {
		plain += c.Suffix()
	}
	return plain, err
}

// A writer writes a line for each row.
type writer struct {
	w io.Writer
	// compressor is w again, if there is one.
	compressor io.WriteCloser
	line       Appender
	buffer     []byte
}

func newWriter(w io.Writer, settings formats.Settings, header []byte, line Appender) (table.Writer, error) {
	c, err := codec.ForOutput(settings)
	if err != nil {
		return nil, err
	}
	file := &writer{w: w, line: line, buffer: header}
	if c != nil {
		file.compressor, err = c.NewWriter(w)
		file.w = file.compressor
	}
	return file, err
}

func (w *writer) Write(rows *column.Vector) error {
	for i := range rows.Len {
		if w.buffer = append(w.line(w.buffer, rows, i), '\n'); len(w.buffer) >= bufferSize {
			if err := w.Flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) Buffered() int { return len(w.buffer) }

func (w *writer) Flush() error {
	_, err := w.w.Write(w.buffer)
	if w.buffer = w.buffer[:0]; cap(w.buffer) > 4*bufferSize {
		w.buffer = nil
	}
	return err
}

func (w *writer) Close() error {
	if err := w.Flush(); err != nil || w.compressor == nil {
		return err
	}
	return w.compressor.Close()
}
