package sorter

import (
	"iter"

	"github.com/howdah/howdah/internal/data/frame"
)

// Fits reports whether Add would take the record without a spill.
func (s *Sorter) Fits(record []byte) bool { return s.takes(record) }

// Drain empties the buffer without a spill. It gives take the sorted records of each partition that has any.
func (s *Sorter) Drain(take func(partition int, records iter.Seq[[]byte]) error) error {
	grouped, spare := s.group()
	defer s.empty()
	radix := radixSort{records: s.memory}
	var start uint32
	for partition, end := range s.counts {
		entries := grouped[start:end]
		if start = end; len(entries) == 0 {
			continue
		}
		radix.sort(entries, spare[:len(entries)], 0)
		err := take(partition, func(yield func([]byte) bool) {
			for _, e := range entries {
				record := s.memory[e.offset:]
				if keySize, valueSize, header := frame.Header(record); !yield(record[:header+keySize+valueSize]) {
					return
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
