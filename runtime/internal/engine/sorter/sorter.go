// Package sorter sorts records by partition and key bytes, in bounded memory.
//
// Every sort and merge here is stable, which is what lets a key's values reach the reducer in
// input order whatever the size of the buffer.
package sorter

import (
	"fmt"
	"strings"
	"sync"
	"unsafe"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/formats/codec"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/aesctr"
	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/internal/machine/garbage"
	"github.com/howdah/howdah/internal/machine/prefetch"
	"github.com/howdah/howdah/runtime/internal/engine/ifile"
)

// Options are the settings that sorting and merging share.
type Options struct {
	BufferSize int
	// Factor is the most segments that one merge reads at once.
	Factor int
	// Codec compresses what goes to disk. It may be nil.
	Codec codec.Codec
	// Key, if set, encrypts what goes to disk. Whoever reads that needs the same.
	Key *aesctr.Cipher
	// Memory, if set, takes spills for as long as it has room, unless they are to be compressed.
	Memory *ifile.Memory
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

const entrySize = int(unsafe.Sizeof(entry{}))

// A Sorter gathers records, and spills them in sorted runs when its buffer is full.
//
// Records fill the buffer from the bottom and their entries from the top, so that any mix of sizes
// uses all of it. The gap that is kept between them is the sort's spare space.
type Sorter struct {
	// Spilled counts the records written in sorted runs.
	Spilled int64

	options Options
	memory  []byte
	// entries is memory again. Those in use are entries[first:], newest first.
	entries     []entry
	first, used int
	// counts holds the number of records in each partition.
	counts []uint32
	spills []ifile.File
}

// New returns a sorter that works in buffer until Finish.
func New(buffer *Buffer, partitions int, options Options) (*Sorter, error) {
	memory, err := buffer.reserve(options.BufferSize)
	if err != nil {
		return nil, err
	}
	entries := unsafe.Slice((*entry)(unsafe.Pointer(&memory[0])), len(memory)/entrySize)
	return &Sorter{options: options, memory: memory, entries: entries, first: len(entries), counts: make([]uint32, partitions)}, nil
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
	room := len(s.memory) - s.used - 2*entrySize*(len(entries)-first)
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
	return len(record) < garbage.Huge && s.used+len(record)+2*entrySize*(len(s.entries)-s.first+1) <= len(s.memory) && !s.hasEnoughForMemory()
}

// memoryRun is the number of records at which a run for a Memory ends.
const memoryRun = 700_000

// hasEnoughForMemory ends a run early if it will cost no I/O, so that most of the buffer is never
// touched. Runs stay long enough for a full Memory to take up only half of one merge.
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
	if s.used > 0 || len(s.spills) == 0 {
		if err := s.spill(); err != nil {
			return nil, err
		}
	}
	return s.spills, nil
}

// group orders the entries by partition, and leaves in counts where each ends. added is then spare.
func (s *Sorter) group() (grouped, added []entry) {
	added = s.entries[s.first:]
	grouped = s.entries[s.first-len(added) : s.first]
	ends := s.counts
	var total uint32
	for partition, count := range ends {
		ends[partition], total = total, total+count
	}
	for i := len(added) - 1; i >= 0; i-- {
		at := &ends[added[i].tag]
		grouped[*at] = added[i]
		*at++
	}
	return grouped, added
}

func (s *Sorter) empty() {
	s.first, s.used = len(s.entries), 0
	clear(s.counts)
}

func (s *Sorter) spill() error {
	grouped, added := s.group()
	ends := s.counts
	radix := radixSort{records: s.memory}
	var start uint32
	err := s.writeSpill(s.options.Memory, s.used, func(w *ifile.Writer, partition int) {
		entries := grouped[start:ends[partition]]
		radix.sort(entries, added[:len(entries)], 0)
		s.write(w, entries, s.used/max(1, len(added)))
		start = ends[partition]
	})
	s.Spilled += int64(len(added))
	s.empty()
	return err
}

func (s *Sorter) writeSpill(memory *ifile.Memory, size int, writePartition func(w *ifile.Writer, partition int)) (err error) {
	var w *ifile.Writer
	if memory != nil && s.options.Codec == nil {
		w = memory.Create(size, len(s.counts))
	}
	if w == nil {
		if w, err = ifile.Create(s.options.NewPath(), s.options.filter()); err != nil {
			return err
		}
	}
	w.Wrote = s.options.Advance
	for partition := 0; partition < len(s.counts) && w.Err() == nil; partition++ {
		writePartition(w, partition)
		w.EndSegment()
	}
	file, err := w.Close()
	s.spills = append(s.spills, file)
	return err
}

// write copies out the records in sorted order. Nearly each is a cache miss, so the next few are
// fetched while these are copied.
func (s *Sorter) write(w *ifile.Writer, entries []entry, averageSize int) {
	const cacheLine = 64
	var ahead prefetch.Batch
	base := uintptr(unsafe.Pointer(&s.memory[0]))
	for len(entries) > 0 && w.Err() == nil {
		some := entries[:min(len(ahead), len(entries))]
		entries = entries[len(some):]
		for i := range min(len(ahead), len(entries)) {
			ahead[i] = base + uintptr(entries[i].offset)
		}
		ahead.Load(uintptr(min(averageSize, cacheLine)))
		if averageSize > cacheLine {
			for i := range ahead {
				ahead[i] += uintptr(min(averageSize, 2*cacheLine))
			}
			ahead.Load(uintptr(min(max(averageSize-2*cacheLine, 0), cacheLine)))
		}
		for i := range some {
			record := s.memory[some[i].offset:]
			keySize, valueSize, start := frame.Header(record)
			w.Append(record[:start+keySize+valueSize])
		}
	}
}
