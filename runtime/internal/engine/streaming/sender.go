package streaming

import (
	"sync"

	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/internal/data/vint"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/serde/writable"
)

// A sender fills batches for the host, from one goroutine at a time.
type sender struct {
	out    *channel.Sender
	batch  []byte
	report *report
	// records is the tally for the counter of that name.
	counter string
	records int64
	// mutex lets another goroutine send reports between batches.
	mutex sync.Mutex
}

// added sends the batch if its latest record has filled it.
func (s *sender) added(batch []byte) error {
	s.batch = batch
	if s.records++; len(batch) < channel.BatchSize {
		return nil
	}
	return s.flush()
}

func (s *sender) flush() (err error) {
	s.report.count(s.counter, &s.records)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	err, s.batch = s.out.Send(s.batch), nil
	if err == nil {
		s.batch, err = s.out.Buffer()
	}
	return err
}

func (s *sender) sendReport() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if mark := s.report.news(); mark != nil {
		return s.out.SendParts(mark)
	}
	return nil
}

// A partFile is the [collector] of a task that writes the job's output.
type partFile struct {
	*sender
	sink             protocol.Sink
	hasValue, isOpen bool
}

func newPartFile(s *sender, sink protocol.Sink, lazy bool) *partFile {
	f := &partFile{sender: s, sink: sink, hasValue: sink.Value.Class != writable.NullClass}
	if !lazy {
		f.open()
	}
	return f
}

func (f *partFile) open() { f.batch, f.isOpen = f.sink.Append(f.batch), true }

func (f *partFile) collect(key, value []byte) error {
	if !f.isOpen {
		f.open()
	}
	if f.hasValue && (len(key)+1)|(len(value)+1) < frame.ShortLimit {
		batch := append(append(f.batch, 0, byte(len(key)+1), byte(len(value)+1), byte(len(key))), key...)
		return f.added(append(append(batch, byte(len(value))), value...))
	}
	var room [2][9]byte
	keyLength, valueLength := vint.Append(room[0][:0], int64(len(key))), vint.Append(room[1][:0], int64(len(value)))
	if !f.hasValue {
		valueLength, value = nil, nil
	}
	batch := frame.AppendHeader(append(f.batch, 0), len(keyLength)+len(key), len(valueLength)+len(value))
	return f.added(append(append(append(append(batch, keyLength...), key...), valueLength...), value...))
}
