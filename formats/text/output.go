package text

import (
	"errors"
	"io"
	"io/fs"
	"sync"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/formats/codec"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/serde/writable"
)

const writeBufferSize = 256 << 10

var writeBuffers = sync.Pool{New: func() any { return new([writeBufferSize]byte) }}

// Output writes each record as a line: the key, a tab, the value and LF. A NullWritable is left out
// along with the tab, and two of them make no line. The setting
// mapreduce.output.textoutputformat.separator replaces the tab, and [codec.ForOutput] picks the codec.
type Output struct{}

// Layout asks for records as text, and gives the codec's suffix.
func (Output) Layout(settings formats.Settings) (formats.Layout, error) {
	c, err := codec.ForOutput(settings)
	if c == nil {
		return formats.Layout{Text: true}, err
	}
	return formats.Layout{Text: true, Extension: c.Suffix()}, nil
}

// Create starts a file on w.
func (Output) Create(w io.Writer, out formats.Output) (formats.RecordWriter, error) {
	c, err := codec.ForOutput(out.Settings)
	if err != nil {
		return nil, err
	}
	lines := &lineWriter{w: w, hasKey: out.Key.Class != writable.NullClass, hasValue: out.Value.Class != writable.NullClass}
	if lines.hasKey && lines.hasValue {
		lines.separator = []byte(setting.TextSeparator.Exact(out.Settings))
	}
	if c != nil {
		if lines.compressor, err = c.NewWriter(w); err != nil {
			return nil, err
		}
		lines.w = lines.compressor
	}
	lines.buf = writeBuffers.Get().(*[writeBufferSize]byte)[:0]
	return lines, nil
}

type lineWriter struct {
	w                io.Writer
	compressor       io.WriteCloser
	hasKey, hasValue bool
	separator        []byte
	// buf never outgrows its pooled array.
	buf []byte
	err error
}

var errNotText = errors.New("text output was given a key or value that is not a Text")

// textBytes returns the content of a serialized Text, or nothing for a half that is left out.
func textBytes(text []byte, present bool) (content []byte, ok bool) {
	if !present {
		return nil, true
	}
	length, size := writable.VLong(text)
	return text[size:], size > 0 && length == int64(len(text)-size)
}

func (w *lineWriter) Write(key, value []byte) error {
	key, keyOK := textBytes(key, w.hasKey)
	value, valueOK := textBytes(value, w.hasValue)
	switch {
	case w.err != nil || !w.hasKey && !w.hasValue:
	case !keyOK || !valueOK:
		return errNotText
	case len(key)+len(w.separator)+len(value) < cap(w.buf)-len(w.buf):
		buf := append(w.buf, key...)
		if len(w.separator) == 1 {
			buf = append(buf, w.separator[0])
		} else {
			buf = append(buf, w.separator...)
		}
		w.buf = append(append(buf, value...), '\n')
	default:
		for _, part := range [...][]byte{key, w.separator, value, {'\n'}} {
			w.spill(part)
		}
	}
	return w.err
}

// spill adds bytes that may not fit the buffer, writing it out whenever it is full.
func (w *lineWriter) spill(part []byte) {
	for len(part) > 0 && w.err == nil {
		n := min(len(part), cap(w.buf)-len(w.buf))
		w.buf, part = append(w.buf, part[:n]...), part[n:]
		if len(w.buf) == cap(w.buf) {
			w.flush()
		}
	}
}

func (w *lineWriter) flush() {
	if w.err == nil && len(w.buf) > 0 {
		_, w.err = w.w.Write(w.buf)
	}
	w.buf = w.buf[:0]
}

func (w *lineWriter) Close() error {
	if w.buf == nil {
		return nil
	}
	w.flush()
	err := w.err
	if w.compressor != nil {
		if closeErr := w.compressor.Close(); err == nil {
			err = closeErr
		}
	}
	writeBuffers.Put((*[writeBufferSize]byte)(w.buf[:writeBufferSize]))
	w.buf, w.err = nil, fs.ErrClosed
	return err
}
