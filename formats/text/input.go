// Package text reads and writes lines, as Hadoop's TextInputFormat, KeyValueTextInputFormat and
// TextOutputFormat do. A file's first bytes, or else its suffix, choose its codec.
//
//	| UTF-8 byte order mark? | line | ending | line | ending | ... | line | ending? |
//
// An ending is LF, CR or CRLF, or else the delimiter that textinputformat.record.delimiter gives.
// The first line belongs to the first split. Every other belongs to the split that holds the ending
// before it: the first byte of a delimiter, or the LF of a CRLF. In bzip2, a split holds the
// content of the blocks that start in it.
package text

import (
	"bytes"
	"context"
	"encoding/binary"
	"unicode/utf8"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/content"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

// Input reads each line as a Text, under its offset as a LongWritable. In a compressed file the
// offset is, as in Hadoop, the split's start plus the decompressed bytes before the line in the split.
//
// Lines of mapreduce.input.linerecordreader.line.maxlength bytes or more, ending included, are
// skipped. A file with the byte order mark of UTF-16 or UTF-32, or in the encoding that
// howdah.input.encoding names, is turned into UTF-8, whose bytes the offsets then count.
type Input struct{}

// Splits cuts plain and .bz2 files in UTF-8 by size, and leaves others whole.
func (Input) Splits(ctx context.Context, in formats.Input, file formats.FileInfo) ([]formats.Split, error) {
	return content.CutText(ctx, in, file, func(r *content.Reader) bool { return canCut(file.Path, r) })
}

// Open starts to read a split.
func (Input) Open(ctx context.Context, in formats.Input, split formats.Split) (formats.RecordReader, error) {
	r := new(offsetReader)
	if err := r.open(ctx, in, split, readBufferSize); err != nil {
		return nil, err
	}
	return r, nil
}

type offsetReader struct {
	lineReader
	key [8]byte
}

func (*offsetReader) Encodings() (key, value serde.Encoding) {
	return serde.Encoding{Class: writable.LongClass}, serde.Encoding{Class: writable.TextClass}
}

func (r *offsetReader) NextKeyValue() (key, value []byte, err error) {
	start, end, err := r.next()
	if err != nil {
		return nil, nil, err
	}
	binary.BigEndian.PutUint64(r.key[:], uint64(r.offset))
	value = asText(r.buf, start, end)
	if len(r.key)+len(value) > r.maxRecord {
		return nil, nil, r.refuse()
	}
	return r.key[:], value, nil
}

// asText makes a Text of buf[start:end] where it lies, by writing its length over the bytes before.
func asText(buf []byte, start, end int) []byte {
	if size := end - start; size <= maxOneByteLength {
		buf[start-1] = byte(size)
		return buf[start-1 : end : end]
	}
	return asLongText(buf, start, end)
}

func asLongText(buf []byte, start, end int) []byte {
	var room [maxLengthBytes]byte
	length := writable.AppendVLong(room[:0], int64(end-start))
	start -= len(length)
	copy(buf[start:], length)
	return buf[start:end:end]
}

// KeyValueInput reads each line as two Texts: what stands before the first tab, and what follows
// it. A line without a tab is all key. In other ways it is like [Input].
//
// The first character of mapreduce.input.keyvaluelinerecordreader.key.value.separator replaces the
// tab. As in Hadoop, it stands for one byte, its Latin-1 code.
type KeyValueInput struct{}

// Splits cuts a file as [Input] does.
func (KeyValueInput) Splits(ctx context.Context, in formats.Input, file formats.FileInfo) ([]formats.Split, error) {
	return Input{}.Splits(ctx, in, file)
}

// Open starts to read a split.
func (KeyValueInput) Open(ctx context.Context, in formats.Input, split formats.Split) (formats.RecordReader, error) {
	r := &keyValueReader{separator: '\t'}
	if separator := setting.KeySeparator.Exact(in.Settings); separator != "" {
		first, _ := utf8.DecodeRuneInString(separator)
		if first > 0xff {
			return nil, setting.KeySeparator.Refuse(in.Settings, "one ASCII or Latin-1 character")
		}
		r.separator = byte(first)
	}
	if err := r.open(ctx, in, split, readBufferSize); err != nil {
		return nil, err
	}
	return r, nil
}

type keyValueReader struct {
	lineReader
	separator byte
	emptyText [1]byte
}

func (*keyValueReader) Encodings() (key, value serde.Encoding) {
	return serde.Encoding{Class: writable.TextClass}, serde.Encoding{Class: writable.TextClass}
}

func (r *keyValueReader) NextKeyValue() (key, value []byte, err error) {
	start, end, err := r.next()
	if err != nil {
		return nil, nil, err
	}
	if size := bytes.IndexByte(r.buf[start:end], r.separator); size < 0 {
		key, value = asText(r.buf, start, end), r.emptyText[:]
	} else {
		valueStart := start + size + 1
		if end-valueStart > maxOneByteLength {
			// The value's length needs more room than the separator leaves, so the key makes way.
			copy(r.buf[start-maxLengthBytes:], r.buf[start:start+size])
			start -= maxLengthBytes
		}
		key, value = asText(r.buf, start, start+size), asText(r.buf, valueStart, end)
	}
	if len(key)+len(value) > r.maxRecord {
		return nil, nil, r.refuse()
	}
	return key, value, nil
}
