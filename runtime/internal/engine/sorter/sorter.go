// Package sorter sorts records by partition and key bytes, in bounded memory.
//
// Every sort and merge here is stable, which is what lets a key's values reach the reducer in
// input order whatever the size of the buffer.
package sorter

import (
	"fmt"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/formats/codec"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/aesctr"
	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/internal/machine/garbage"
	"github.com/howdah/howdah/runtime/internal/engine/ifile"
)

// Options are the settings that sorting and merging share.
type Options struct {
	BufferSize int
	// Factor is the most segments that one merge reads at once, apart from those in Memory.
	Factor int
	// Codec compresses what goes to disk. It may be nil.
	Codec codec.Codec
	// Key, if set, encrypts what goes to disk. Whoever reads that needs the same.
	Key *aesctr.Cipher
	// Memory, if set, takes spills for as long as it has room, unless they are to be compressed.
	Memory *ifile.Memory
	// Overlap takes a second buffer, to fill while another core spills the first. It calls for [Sorter.Close].
	Overlap bool
	// NewPath names a new local file.
	NewPath func() string
	// Advance, if set, is called now and then while records go to disk, as a sign of life.
	Advance func()
}

// processKey serves the tasks that share a process. Those on a cluster get the job's in its place.
var processKey = sync.OnceValue(aesctr.Random)

// ReadOptions fills in BufferSize, Factor, Codec and Key.
func ReadOptions(settings formats.Settings) (Options, error) {
	read := setting.NewReader(settings)
	options := Options{BufferSize: int(setting.SortMB.From(read)) << 20, Factor: int(setting.SortFactor.From(read))}
	if setting.CompressSpills.From(read) {
		var err error
		name := setting.SpillCodec.Get(settings)
		options.Codec, err = codec.ByName(name)
		if isJavaClass := strings.Contains(name, "."); err != nil && isJavaClass {
			options.Codec, err = codec.ByName("lz4") // Sites name LZO, and only Howdah reads its map output.
		}
		if err != nil {
			read.Note(fmt.Errorf("setting %s: %w", setting.SpillCodec, err))
		}
	}
	if setting.EncryptSpills.From(read) {
		options.Key = new(processKey())
	}
	return options, read.Err()
}

func (o Options) filter() ifile.Filter {
	if o.Key == nil {
		return o.Codec
	}
	return ifile.Encrypt(o.Codec, *o.Key)
}

// A Sorter gathers records, and spills them in sorted runs when its buffer is full.
type Sorter struct {
	// Spilled counts the records written in sorted runs, once Finish has returned.
	Spilled int64

	options    Options
	partitions int
	run
	spills []ifile.File

	// Under [Options.Overlap], writing spills other while run fills.
	other       run
	otherBuffer Buffer
	writing     errgroup.Group
}

// New returns a sorter that works in buffer until Finish.
func New(buffer *Buffer, partitions int, options Options) (*Sorter, error) {
	filling, err := newRun(buffer, partitions, options.BufferSize)
	if err != nil {
		return nil, err
	}
	return &Sorter{options: options, partitions: partitions, run: filling}, nil
}

// Add copies in a whole record, of which key is part.
func (s *Sorter) Add(partition int, record, key []byte) error {
	if !s.takes(record) {
		return s.spillAndAdd(partition, record, key)
	}
	s.first--
	s.entries[s.first] = entry{prefix: keyPrefix(key), offset: uint32(s.used), tag: uint32(partition)}
	s.counts[partition]++
	s.used += copy(s.memory[s.used:], record)
	return nil
}

// AddBatch copies in the records that start a batch from the plugin, as far as they are small, whole
// and for a partition, and fit the buffer. It returns the rest, and the size of their keys and values.
func (s *Sorter) AddBatch(batch []byte) (rest []byte, taken int) {
	if s.hasEnoughForMemory() {
		return batch, 0
	}
	entries, first, counts := s.entries, s.first, s.counts
	room := s.capacity() - s.used - 2*entrySize*(len(entries)-first)
	at := 0
	for {
		partition, keySize, valueSize, short := frame.Short(batch[at:])
		end := at + frame.ShortPrefix + keySize + valueSize
		room -= 2 * entrySize
		if !short || partition >= len(counts) || end > min(len(batch), room) {
			break
		}
		first--
		key := batch[at+frame.ShortPrefix:][:keySize]
		entries[first] = entry{prefix: keyPrefix(key), offset: uint32(s.used + at + frame.ShortTarget), tag: uint32(partition)}
		counts[partition]++
		at = end
	}
	taken = at - frame.ShortPrefix*(s.first-first)
	s.first, s.used = first, s.used+copy(s.memory[s.used:], batch[:at])
	return batch[at:], taken
}

// takes leaves room for two entries a record. A huge one is not worth a copy in memory.
func (s *Sorter) takes(record []byte) bool {
	return len(record) < garbage.Huge && s.used+len(record)+2*entrySize*(len(s.entries)-s.first+1) <= s.capacity() && !s.hasEnoughForMemory()
}

// memoryRun is the number of records at which a run for a Memory ends.
const memoryRun = 700_000

// hasEnoughForMemory ends a run early if it will cost no I/O, so that most of the buffer is never
// touched. Runs stay long enough for a full Memory to hold only Factor/2, as a wider merge is slower.
func (s *Sorter) hasEnoughForMemory() bool {
	memory := s.options.Memory
	if len(s.entries)-s.first < memoryRun || memory == nil || s.options.Codec != nil {
		return false
	}
	return s.used*s.options.Factor >= 2*memory.Size() && s.used < memory.Free()
}

func (s *Sorter) spillAndAdd(partition int, record, key []byte) error {
	if s.used > 0 {
		if err := s.spill(); err != nil {
			return err
		}
	}
	if s.takes(record) {
		return s.Add(partition, record, key)
	}
	if err := s.await(); err != nil {
		return err
	}
	s.Spilled++
	memory := s.options.Memory
	if len(record) >= garbage.Huge {
		memory = nil
	}
	return s.writeSpill(memory, len(record), func(w *ifile.Writer, p int) {
		if p == partition {
			w.Append(record)
		}
	})
}

// Finish returns the spills, oldest first. There is at least one.
func (s *Sorter) Finish() ([]ifile.File, error) {
	defer s.Close()
	if err := s.await(); err != nil {
		return nil, err
	}
	if s.used > 0 || len(s.spills) == 0 {
		if err := s.writeRun(&s.run); err != nil {
			return nil, err
		}
	}
	return s.spills, nil
}

// spill returns as soon as there is an empty buffer.
func (s *Sorter) spill() (err error) {
	if !s.options.Overlap {
		return s.writeRun(&s.run)
	}
	if err = s.await(); err == nil && s.other.memory == nil {
		s.other, err = newRun(&s.otherBuffer, s.partitions, s.options.BufferSize)
	}
	if err == nil {
		s.run, s.other = s.other, s.run
		s.writing.Go(func() error { return s.writeRun(&s.other) })
	}
	return err
}

// await must come before any use of other, spills or Spilled.
func (s *Sorter) await() error { return s.writing.Wait() }

// Close waits for a spill that is under way. It may be repeated, and must come before the buffer is used again.
func (s *Sorter) Close() {
	_ = s.await() // Finish reports it.
	s.otherBuffer.Release()
}

func (s *Sorter) writeRun(r *run) error {
	grouped, added := r.group()
	radix := radixSort{records: r.memory}
	var start uint32
	err := s.writeSpill(s.options.Memory, r.used, func(w *ifile.Writer, partition int) {
		entries := grouped[start:r.counts[partition]]
		r.sortAndWrite(w, &radix, entries, added[:len(entries)], r.used/max(1, len(added)))
		start = r.counts[partition]
	})
	s.Spilled += int64(len(added))
	r.empty()
	return err
}

func (s *Sorter) writeSpill(memory *ifile.Memory, size int, writePartition func(w *ifile.Writer, partition int)) (err error) {
	var w *ifile.Writer
	if memory != nil && s.options.Codec == nil {
		w = memory.Create(size, s.partitions)
	}
	if w == nil {
		if w, err = ifile.Create(s.options.NewPath(), s.options.filter()); err != nil {
			return err
		}
	}
	w.Wrote = s.options.Advance
	for partition := 0; partition < s.partitions && w.Err() == nil; partition++ {
		writePartition(w, partition)
		w.EndSegment()
	}
	file, err := w.Close()
	s.spills = append(s.spills, file)
	return err
}
