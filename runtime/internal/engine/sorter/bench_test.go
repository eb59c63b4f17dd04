package sorter_test

import (
	"encoding/binary"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/runtime/internal/engine/ifile"
	"github.com/howdah/howdah/runtime/internal/engine/sorter"
)

// BenchmarkSort times the sorting of 12 runs in memory, and their merge, for each shape of key.
func BenchmarkSort(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	text := func(size int, first, last byte) string {
		letters := make([]byte, size)
		for i := range letters {
			letters[i] = first + byte(random.IntN(int(last-first)+1))
		}
		return string(letters)
	}
	id := func(ids uint64) string { return string(binary.BigEndian.AppendUint64(nil, random.Uint64N(ids))) }
	for _, shape := range []struct {
		name      string
		key       func() string
		valueSize int
	}{
		{"words", func() string { return text(8+random.IntN(16), 'a', 'z') }, 8},
		{"random", func() string { return text(10, '!', '~') }, 90},
		{"ids", func() string { return id(1 << 22) }, 24},
		{"repeats", func() string { return id(1000) }, 24},
		{"urls", func() string { return "https://example.com/" + text(1, 'a', 'e') + "/" + text(8, '0', '9') }, 24},
		{"shared-1k", func() string { return strings.Repeat("p", 1000) + text(10, '!', '~') }, 24},
		{"unshared-1k", func() string { return text(10, '!', '~') + strings.Repeat("p", 1000) }, 24},
	} {
		b.Run(shape.name, func(b *testing.B) {
			const runs, runBytes = 12, 16 << 20
			var batch []byte
			for len(batch) < runs*runBytes {
				batch = frame.Append(append(batch, byte(random.IntN(2))), shape.key(), strings.Repeat("v", shape.valueSize))
			}
			var sorting, merging time.Duration
			for b.Loop() {
				options := newOptions(b.TempDir(), 1<<30, 100)
				options.Memory, _ = ifile.NewMemory(2 * len(batch))
				start := time.Now()
				spills := sortRuns(b, batch, runBytes, options)
				sorted := time.Now()
				mergeRuns(b, spills, options)
				sorting, merging = sorting+sorted.Sub(start), merging+time.Since(sorted)
				options.Memory.Close()
			}
			b.ReportMetric(sorting.Seconds()*1000/float64(b.N), "sort-ms")
			b.ReportMetric(merging.Seconds()*1000/float64(b.N), "merge-ms")
		})
	}
}

func sortRuns(b *testing.B, batch []byte, runBytes int, options sorter.Options) (spills []ifile.File) {
	var buffer sorter.Buffer
	defer buffer.Release()
	for len(batch) > 0 {
		s, err := sorter.New(&buffer, 2, options)
		for left := max(0, len(batch)-runBytes); err == nil && len(batch) > left; {
			piece := batch[:min(len(batch), 256<<10)]
			rest, _ := s.AddBatch(piece)
			if batch = batch[len(piece)-len(rest):]; len(batch) > 0 {
				key, _, rest := frame.Cut(batch[1:])
				err, batch = s.Add(int(batch[0]), batch[1:len(batch)-len(rest)], key), rest
			}
		}
		if err != nil {
			b.Fatal(err)
		}
		files, err := s.Finish()
		if spills = append(spills, files...); err != nil {
			b.Fatal(err)
		}
	}
	return spills
}

func mergeRuns(b *testing.B, spills []ifile.File, options sorter.Options) {
	const size = 256 << 10
	batch := make([]byte, 0, 2*size)
	for partition := range 2 {
		m, err := sorter.Merge(b.Context(), sorter.Partition(spills, partition), options)
		if err != nil {
			b.Fatal(err)
		}
		for m.Next() {
			batch = m.AppendRecords(append(batch[:0], m.Record...), size)
		}
		m.Close()
	}
}
