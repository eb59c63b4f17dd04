package engine

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

// Values whose encoding varies, such as generic Avro records, cross the shuffle behind the
// fingerprint of their encoding. Before its first use, a map sends every partition a definition: a
// record with an empty sort key, so that it arrives before whatever needs it.

// definitionMark stands in a definition where other records have the size of their group.
const definitionMark = -1

type fingerprinter struct {
	last        serde.Encoding
	lastPrint   uint64
	byEncodings map[serde.Encoding]uint64
}

func (f *fingerprinter) of(encoding serde.Encoding) uint64 {
	if f.byEncodings != nil && encoding == f.last {
		return f.lastPrint
	}
	fingerprint, known := f.byEncodings[encoding]
	if !known {
		sum := sha256.Sum256(appendEncoding(nil, encoding))
		fingerprint = binary.BigEndian.Uint64(sum[:])
		if f.byEncodings == nil {
			f.byEncodings = map[serde.Encoding]uint64{}
		}
		f.byEncodings[encoding] = fingerprint
	}
	f.last, f.lastPrint = encoding, fingerprint
	return fingerprint
}

func appendEncoding(dst []byte, encoding serde.Encoding) []byte {
	return writable.AppendText(writable.AppendText(dst, encoding.Class), encoding.Schema)
}

// dictionary knows the encodings that a task has sent or been sent.
type dictionary struct {
	fingerprinter
	encodings map[uint64]serde.Encoding
	unsent    []serde.Encoding
}

func (d *dictionary) learn(encoding serde.Encoding) (fingerprint uint64, isNew bool) {
	before := len(d.byEncodings)
	fingerprint = d.of(encoding)
	if isNew = len(d.byEncodings) > before; isNew {
		if d.encodings == nil {
			d.encodings = map[uint64]serde.Encoding{}
		}
		d.encodings[fingerprint] = encoding
	}
	return fingerprint, isNew
}

// sendDefinitions must be called between records, before one that may use a new encoding.
func (r *Run) sendDefinitions() {
	for _, encoding := range r.dictionary.unsent {
		for partition := 0; partition < r.Request.Setup.Reducers && !r.Request.Sampling; partition++ {
			out, start := r.begin(partition)
			r.finish(appendEncoding(frame.AppendHeader(out, definitionMark, 0), encoding), start, start)
		}
	}
	r.dictionary.unsent = nil
}

func (r *Run) receiveDefinition(definition []byte) {
	d := writable.NewDecoder(definition)
	r.dictionary.learn(Must(serde.Encoding{Class: d.Text(), Schema: d.Text()}, d.Err()))
}

// shuffled returns a coder for the shuffle, whose bytes say which encoding they have if that varies.
func shuffled[T any](r *Run, role string) *Coder[T] {
	coder := writer[T](r, role)
	if coder.varying == nil {
		return coder
	}
	tagged := *coder
	tagged.Append = func(dst []byte, value T) []byte {
		encoding := coder.EncodingOf(value)
		fingerprint, isNew := r.dictionary.learn(encoding)
		if isNew {
			r.dictionary.unsent = append(r.dictionary.unsent, encoding)
		}
		return coder.Append(binary.BigEndian.AppendUint64(dst, fingerprint), value)
	}
	readers := map[uint64]*Coder[T]{}
	tagged.Decode = func(src []byte) T {
		fingerprint := binary.BigEndian.Uint64(src)
		reader := readers[fingerprint]
		if reader == nil {
			reader = Must(NewCoder[T](r.Factory, r.dictionary.encodings[fingerprint]))
			readers[fingerprint] = reader
		}
		return reader.Decode(src[8:])
	}
	return &tagged
}
