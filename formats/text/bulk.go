package text

import (
	"bytes"
	"encoding/binary"

	"github.com/howdah/howdah/internal/data/frame"
)

// The task host calls AppendRecords before each NextKeyValue, and WriteRecords before each Write.
// They take the ordinary lines in one loop, as the short records of package frame.

// longestOrdinary is the longest line whose every size takes one byte.
const longestOrdinary = maxOneByteLength - 1

// ordinaryText returns the unread bytes in which each LF ends a line of this split's, and no limit,
// CR or byte order mark can matter to a line of up to longestOrdinary bytes.
func (r *lineReader) ordinaryText() []byte {
	const ample = 2 * longestOrdinary
	position := r.position(r.head)
	if r.stop != nil || len(r.delimiter) > 0 || position == 0 || r.cr < r.head || r.skipLength < ample || r.maxRecord < ample {
		return nil
	}
	return r.buf[r.head:][:max(0, min(int64(r.cr-r.head), r.source.end-position))]
}

// passOrdinary moves past that many bytes of whole lines, of which the last starts at the given one.
func (r *lineReader) passOrdinary(size, last int) {
	if size > 0 {
		r.offset = r.keyOf(r.head + last)
		r.pass(r.head+size-1, r.head+size)
	}
}

func (r *offsetReader) AppendRecords(batch []byte, size int) (_ []byte, records int) {
	text, offset := r.ordinaryText(), uint64(r.keyOf(r.head))
	var at, last int
	for len(batch) < size {
		length := bytes.IndexByte(text[at:min(at+longestOrdinary+1, len(text))], '\n')
		if length < 0 {
			break
		}
		batch = binary.BigEndian.AppendUint64(frame.AppendShortHeader(batch, len(r.key), length+1), offset+uint64(at))
		batch = append(append(batch, byte(length)), text[at:at+length]...)
		at, last, records = at+length+1, at, records+1
	}
	r.passOrdinary(at, last)
	return batch, records
}

func (r *keyValueReader) AppendRecords(batch []byte, size int) (_ []byte, records int) {
	text := r.ordinaryText()
	var at, last int
	for len(batch) < size {
		length := bytes.IndexByte(text[at:min(at+longestOrdinary+1, len(text))], '\n')
		if length < 0 {
			break
		}
		line := text[at : at+length]
		if keySize := bytes.IndexByte(line, r.separator); keySize < 0 {
			batch = append(append(append(frame.AppendShortHeader(batch, length+1, 1), byte(length)), line...), 0)
		} else {
			// The value's length takes the separator's place.
			batch = append(append(frame.AppendShortHeader(batch, keySize+1, length-keySize), byte(keySize)), line...)
			batch[len(batch)-length+keySize] = byte(length - keySize - 1)
		}
		at, last, records = at+length+1, at, records+1
	}
	r.passOrdinary(at, last)
	return batch, records
}

func (w *lineWriter) WriteRecords(batch []byte, target byte) (rest []byte) {
	if len(w.separator) != 1 || w.err != nil {
		return batch
	}
	buf := w.buf
	for {
		to, keySize, valueSize, short := frame.Short(batch)
		size := keySize + valueSize
		if !short || to != int(target) || keySize < 1 || valueSize < 1 || size > len(batch)-frame.ShortPrefix || size >= cap(buf)-len(buf) {
			break
		}
		texts := batch[frame.ShortPrefix:][:size]
		if int(texts[0]) != keySize-1 || int(texts[keySize]) != valueSize-1 {
			break
		}
		// The separator takes the place of the value's length.
		buf, batch = append(frame.AppendWhole(buf, texts[1:]), '\n'), batch[frame.ShortPrefix+size:]
		buf[len(buf)-valueSize-1] = w.separator[0]
	}
	w.buf = buf
	return batch
}
