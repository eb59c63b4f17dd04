package json

import (
	"bytes"
	"io"

	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table/textin"
)

// A framing is the way in which a file sets its rows apart.
type framing uint8

const (
	lines    framing = iota // One on each line. Only such a file is split, and read on after bad syntax.
	sequence                // One after another, over any number of lines.
	array
)

func framingOf(head *textin.Window) framing {
	l := lexer{text: head.Text}
	if l.peek() == '[' {
		return array
	}
	start := l.at
	err := l.skip(0)
	spansLines, end := bytes.IndexByte(l.text[start:l.at], '\n') >= 0, l.at
	if err != nil {
		if spansLines && (l.mayBeCut() && !head.AtEnd || len(bytes.TrimSpace(bytes.SplitN(l.text[start:], []byte("\n"), 2)[0])) == 1) {
			return sequence
		}
		return lines
	}
	if spansLines || l.peek() == '{' && bytes.IndexByte(l.text[end:l.at], '\n') < 0 {
		return sequence
	}
	return lines
}

// mayBeCut reports whether the lexer has stopped so near the end that more text could change its verdict.
func (l *lexer) mayBeCut() bool { return len(l.text)-l.at < len("-Infinity") }

// rows finds the rows that start between two offsets.
type rows struct {
	file       textin.File
	isVerbatim bool
	framing    framing
	start, end int64
	// isMidLine says that start is the last byte of the split before.
	isMidLine bool
	maxBytes  int
	decode    textin.Converter

	window *textin.Window
	latest []byte
	// isOpen says that the array's bracket has been passed.
	isOpen bool
}

func (r *rows) Decode(v *column.Vector) error { return r.decode(v, r.latest) }

func (r *rows) Close() error { return r.window.Close() }

func (r *rows) Next() (text []byte, offset int64, err error) {
	if r.window == nil {
		w, err := r.file.Open(r.start, r.isVerbatim)
		if err != nil {
			return nil, 0, err
		}
		r.window = w
	}
	if r.framing == lines {
		r.latest, offset, err = r.nextLine()
	} else {
		r.latest, offset, err = r.nextValue()
	}
	if err == nil && len(r.latest) > r.maxBytes {
		err = r.file.Fault(offset, textin.TooLong(r.maxBytes))
	}
	return r.latest, offset, err
}

func (r *rows) extend() error {
	if len(r.window.Text) > r.maxBytes {
		return r.file.Fault(r.window.Offset, textin.TooLong(r.maxBytes))
	}
	return r.window.Extend()
}

func (r *rows) nextLine() ([]byte, int64, error) {
	for w := r.window; w.Offset < r.end && (len(w.Text) > 0 || !w.AtEnd); {
		size := bytes.IndexByte(w.Text, '\n') + 1
		if size == 0 && !w.AtEnd {
			if r.isMidLine {
				w.Advance(len(w.Text))
			}
			if err := r.extend(); err != nil {
				return nil, 0, err
			}
			continue
		} else if size == 0 {
			size = len(w.Text)
		}
		line, offset, isOwn := bytes.TrimSpace(w.Text[:size]), w.Offset, !r.isMidLine
		if w.Advance(size); isOwn && len(line) > 0 {
			return line, offset, nil
		}
		r.isMidLine = false
	}
	return nil, 0, io.EOF
}

func (r *rows) nextValue() ([]byte, int64, error) {
	for w := r.window; ; {
		l := lexer{text: w.Text}
		start, more, err := r.passValue(&l)
		switch {
		case l.mayBeCut() && !w.AtEnd:
			if err := r.extend(); err != nil {
				return nil, 0, err
			}
		case err != nil:
			return nil, 0, r.file.Fault(w.Offset+int64(l.at), textin.Syntax(err.Error()))
		case !more:
			return nil, 0, io.EOF
		default:
			offset := w.Offset + int64(start)
			w.Advance(l.at)
			r.isOpen = true
			return l.text[start:l.at], offset, nil
		}
	}
}

// passValue passes the next row and what leads to it, or else the end of the file.
func (r *rows) passValue(l *lexer) (start int, more bool, err error) {
	switch first := l.peek(); {
	case r.framing == sequence:
		more = l.at < len(l.text)
	case r.isOpen:
		more, err = l.another(']')
	case first == '[':
		more = l.enter(']')
	default:
		err = l.want("[")
	}
	if l.peek(); more {
		start = l.at
		return start, true, l.skip(0)
	}
	if err == nil && l.at < len(l.text) {
		err = l.want("the end of the file")
	}
	return 0, false, err
}
