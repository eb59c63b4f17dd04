package engine

import (
	"errors"
	"strings"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

var (
	textEncoding = serde.Encoding{Class: writable.TextClass}
	nullEncoding = serde.Encoding{Class: writable.NullClass}
)

// A Sink writes one of the job's outputs, which has a file for each folder and pair of encodings.
type Sink[K, V any] struct {
	// Emit writes to the output folder itself.
	Emit func(K, V)

	run     *Run
	name    string
	text    bool
	key     *Coder[K]
	value   *Coder[V]
	holder  holder[K, V]
	records *int64
	targets map[protocol.Sink]*target[K, V]
	folders map[string]func(K, V)
}

type target[K, V any] struct {
	number      int
	appendKey   func([]byte, K) []byte
	appendValue func([]byte, V) []byte
}

// NewSink returns the sink of a named output or, for an empty name, of the main one.
func NewSink[K, V any](r *Run, name string) *Sink[K, V] {
	role := "the output " + name + "'s"
	s := &Sink[K, V]{run: r, name: name, text: r.Request.Setup.TextOutputs[name], records: new(int64)}
	switch {
	case name != "":
	case r.Request.IsMap:
		role, s.records = "the output", r.taskCounter("MAP_OUTPUT_RECORDS")
	default:
		role, s.records = "the output", r.taskCounter("REDUCE_OUTPUT_RECORDS")
	}
	s.key, s.value = writer[K](r, role+" key"), writer[V](r, role+" value")
	s.targets, s.folders = map[protocol.Sink]*target[K, V]{}, map[string]func(K, V){}
	s.holder = newHolder[K, V](r)
	s.Emit = s.emitter("")
	return s
}

// EmitTo writes to a folder below the output folder.
func (s *Sink[K, V]) EmitTo(folder string, key K, value V) {
	var emit func(K, V)
	running := s.run.through(s.run.state, func() {
		emit = s.folders[folder]
		if emit == nil {
			folder = strings.Clone(folder) // Do not pin the batch that it may be cut from.
			emit = s.emitter(Must(protocol.CleanFolder(folder)))
			s.folders[folder] = emit
		}
	})
	if !running {
		s.run.refuseLateEmit()
	} else if emit != nil {
		emit(key, value)
	}
}

func (s *Sink[K, V]) emitter(folder string) func(K, V) {
	r := s.run
	if r.Request.Sampling {
		return func(K, V) {}
	}
	var (
		to                         *target[K, V]
		keyEncoding, valueEncoding serde.Encoding
	)
	varies := s.key.varying != nil || s.value.varying != nil
	bothText := s.key.isText && s.value.isText
	short := &shortcut{run: r, records: s.records, lengthSize: 1, target: -1, printsNumbers: s.text}
	return s.holder.hold(withShortcut(short, s.key, s.value, gated(r, r.output, func(key K, value V) {
		if to == nil || varies {
			if k, v := s.key.EncodingOf(key), s.value.EncodingOf(value); to == nil || k != keyEncoding || v != valueEncoding {
				to, keyEncoding, valueEncoding = s.open(s.describe(folder, k, v)), k, v
				short.target = to.number
			}
		}
		*s.records++
		if bothText {
			r.writeStrings(to.number, asString(key), false, asString(value))
			return
		}
		out, start := r.begin(to.number)
		out = to.appendKey(out, key)
		middle := len(out)
		out = to.appendValue(out, value)
		r.checkSize(len(out) - start)
		r.finish(out, start, middle)
	})))
}

func (s *Sink[K, V]) describe(folder string, key, value serde.Encoding) protocol.Sink {
	if s.text && key != nullEncoding {
		key = textEncoding
	}
	if s.text && value != nullEncoding {
		value = textEncoding
	}
	return protocol.Sink{Output: s.name, Folder: folder, Key: key, Value: value}
}

func (s *Sink[K, V]) open(file protocol.Sink) *target[K, V] {
	if to := s.targets[file]; to != nil {
		return to
	}
	r := s.run
	if !r.Request.Setup.IsLastStep && (file.Output != "" || file.Folder != "") {
		r.Break(errors.New("this howdah lets only the last step of a job write to named outputs or folders; use a newer one"))
	}
	to := &target[K, V]{number: r.sinks, appendKey: s.key.Append, appendValue: s.value.Append}
	if r.Request.IsMap {
		to.number += r.Request.Setup.Reducers
	}
	if s.text && file.Key != nullEncoding {
		to.appendKey = s.key.AppendAsText
	}
	if s.text && file.Value != nullEncoding {
		to.appendValue = s.value.AppendAsText
	}
	r.sinks++
	r.out = file.Append(r.out)
	s.targets[file] = to
	return to
}

// Describe returns the output's encodings, or false if only its records can tell.
func (s *Sink[K, V]) Describe() (protocol.Sink, bool) {
	key, value := s.key.Codec.Encoding(), s.value.Codec.Encoding()
	known := s.key.varying == nil && s.value.varying == nil
	if k, v := protocol.ExpectedEncodings(s.run.Request.Setup.Settings); !known && k.Class != "" {
		key, value, known = k, v, true
	}
	return s.describe("", key, value), known || s.text
}

// Close leaves an empty part file if nothing was written to one, as Hadoop does.
func (s *Sink[K, V]) Close() { s.run.through(s.run.output, s.openIfUnused) }

func (s *Sink[K, V]) openIfUnused() {
	for file := range s.targets {
		if file.Folder == "" {
			return
		}
	}
	lazy := Must(setting.LazyOutput.Get(s.run.Request.Setup.Settings))
	if file, known := s.Describe(); known && !lazy {
		s.open(file)
	}
}
