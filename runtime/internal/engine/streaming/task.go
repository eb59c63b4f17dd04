package streaming

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
)

const (
	reportInterval = 200 * time.Millisecond
	// workingStage tells the host that no one record is to blame, since a program reads ahead.
	workingStage = channel.StageMapConcurrent
)

// A collector takes records, and keeps neither slice.
type collector interface {
	collect(key, value []byte) error
}

// A stage is a collector that passes records on to another.
type stage interface {
	collector
	// finish returns once all have been passed on.
	finish() error
	// abort ends the stage if need be, and frees what it holds.
	abort()
}

type copier struct{ collector }

func (copier) finish() error { return nil }
func (copier) abort()        {}

type discarder struct{}

func (discarder) collect(_, _ []byte) error { return nil }

// A task is one map or reduce in progress.
type task struct {
	*service
	*options
	ctx     context.Context
	request protocol.TaskRequest
	report  report
	sender  sender

	// These three are only for a task that has a program.
	folder    folder
	reaper    *reaper
	variables []string
	// isMute drops the counters of a reducer that has no input.
	isMute bool
}

func (s *service) run(ctx context.Context, request protocol.TaskRequest) (err error) {
	t := &task{service: s, ctx: ctx, request: request, report: report{totals: map[string]*int64{}}}
	if t.options, err = readOptions(request.Setup.Settings); err != nil {
		return permanent(err)
	}
	s.link.Cursor.Stage = workingStage
	t.sender = sender{out: s.link.Out, report: &t.report}
	if t.sender.batch, err = s.link.Out.Buffer(); err != nil {
		return err
	}
	work := t.runReduce
	if request.IsMap {
		work = t.runMap
	}
	if err := t.reporting(work); err != nil {
		return err
	}
	if err := errors.Join(t.sender.flush(), t.sender.sendReport()); err != nil {
		return err
	}
	return s.link.Out.End()
}

// reporting does the work while it keeps the host informed, and then removes all that programs have left.
func (t *task) reporting(work func() error) error {
	var reporter sync.WaitGroup
	stop := make(chan struct{})
	reporter.Go(func() {
		for ticks := time.Tick(reportInterval); ; {
			select {
			case <-ticks:
				_ = t.sender.sendReport() // The work finds the link closed too.
			case <-stop:
				return
			}
		}
	})
	defer reporter.Wait()
	defer close(stop)
	err := work()
	if t.reaper != nil {
		t.reaper.reap()
		t.folder.remove()
	}
	return err
}

// prepare makes ready for programs, if any of the roles has one.
func (t *task) prepare(split protocol.Split, roles ...role) (err error) {
	for _, r := range roles {
		if r.command != "" && t.reaper == nil && err == nil {
			if t.folder, err = newFolder(t.request.WorkDir); err == nil {
				t.reaper, err = startReaper()
			}
		}
	}
	if t.reaper != nil {
		t.variables = t.environment(split)
	}
	return err
}

// beat shows the host that a program is alive.
func (t *task) beat() { atomic.AddUint64(&t.link.Cursor.Beats, 1) }

func (t *task) start(r role, next collector, combines bool) (stage, error) {
	switch {
	case r.command != "":
		return t.startProgram(r, next)
	case r.aggregates:
		return &aggregator{next: next, combines: combines}, nil
	}
	return copier{next}, nil
}

// nextBatch returns nil at the end.
func (t *task) nextBatch() ([]byte, error) {
	batch, err := t.link.In.Next()
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	return batch, err
}

func (t *task) runMap() error {
	t.sender.counter = "MAP_OUTPUT_RECORDS"
	shuffle := &shuffler{&t.sender, t.newLayout()}
	switch {
	case t.reducers == 0:
		return t.mapSplits(newPartFile(&t.sender, t.sink(), t.lazy))
	case t.combiner.copies():
		return t.mapSplits(shuffle)
	}
	t.sender.counter = "COMBINE_OUTPUT_RECORDS"
	combining, err := t.startCombiner(shuffle)
	if err != nil {
		return err
	}
	defer combining.buffer.Release()
	if err := t.mapSplits(combining); err != nil {
		return err
	}
	return combining.drain()
}

func (t *task) mapSplits(next collector) error {
	batch, err := t.nextBatch()
	for err == nil && batch != nil {
		batch, err = t.mapSplit(batch, next)
	}
	return err
}

// mapSplit runs a mapper over the split whose mark starts the batch. It returns the batch from the
// next such mark on, or nil.
func (t *task) mapSplit(batch []byte, next collector) ([]byte, error) {
	_, size, start := frame.Header(batch)
	split, err := protocol.ParseSplit(bytes.Clone(batch[start:][:size]))
	if batch = batch[start+size:]; err != nil {
		return nil, err
	}
	t.link.Cursor.Split++
	reading, err := t.newReading(split, t.request.Setup.TextOutputs[""])
	if err != nil {
		return nil, permanent(err)
	}
	r := t.mapper
	r.input = reading.form
	if !r.input.key {
		r.input.separator = nil
	}
	if err := t.prepare(split, t.mapper, t.combiner); err != nil {
		return nil, err
	}
	mapper, err := t.start(r, next, false)
	if err != nil {
		return nil, err
	}
	defer mapper.abort()
	var typed *typedShuffler
	if shuffle, sorts := next.(*shuffler); sorts && reading.keys != nil {
		typed = &typedShuffler{shuffler: shuffle, codec: reading.keys, decoded: reading.keys.New()}
	}
	for {
		if len(batch) == 0 {
			if batch, err = t.nextBatch(); err != nil {
				return nil, err
			} else if batch == nil {
				return nil, mapper.finish()
			}
		}
		keySize, valueSize, start := frame.Header(batch)
		if keySize < 0 {
			return batch, mapper.finish()
		}
		middle, end := start+keySize, start+keySize+valueSize
		key, value, err := reading.spell(batch[start:middle], batch[middle:end])
		switch {
		case err != nil:
			err = permanent(err)
		case typed != nil:
			err = typed.collect(batch[start:middle], key, value)
		default:
			err = mapper.collect(key, value)
		}
		if batch = batch[end:]; err != nil {
			return nil, err
		}
	}
}

func (t *task) runReduce() error {
	t.sender.counter = "REDUCE_OUTPUT_RECORDS"
	var output collector = newPartFile(&t.sender, t.sink(), t.lazy)
	batch, err := t.nextBatch()
	if err := errors.Join(err, t.prepare(protocol.Split{}, t.reducer)); err != nil {
		return err
	}
	if batch == nil {
		// Hadoop runs the reducer of an empty partition, but heeds only its exit status.
		output, t.isMute = discarder{}, true
	}
	reducer, err := t.start(t.reducer, output, false)
	if err != nil {
		return err
	}
	defer reducer.abort()
	var null, previous []byte
	if t.hasNullValues() {
		null = []byte("(null)")
	}
	layout, isFirst := t.newLayout(), true
	for {
		var records, groups int64
		// The last key of a batch is copied, since the next one takes its place.
		last := previous
		for rest := batch; len(rest) > 0; records++ {
			var key, value []byte
			if key, value, rest = layout.cutRecord(rest); null != nil {
				value = null
			}
			if isFirst || !bytes.Equal(key, last) {
				groups, last, isFirst = groups+1, key, false
			}
			if err := reducer.collect(key, value); err != nil {
				return err
			}
		}
		previous = append(previous[:0], last...)
		t.report.count("REDUCE_INPUT_RECORDS", &records)
		t.report.count("REDUCE_INPUT_GROUPS", &groups)
		if batch == nil {
			return reducer.finish()
		}
		if batch, err = t.nextBatch(); err != nil {
			return err
		}
	}
}
