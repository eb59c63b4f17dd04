package sorter_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/formats/codec"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/aesctr"
	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/internal/machine/garbage"
	"github.com/howdah/howdah/runtime/internal/engine/ifile"
	"github.com/howdah/howdah/runtime/internal/engine/sorter"
)

type record struct {
	partition  int
	key, value string
}

func newOptions(dir string, bufferSize, factor int) sorter.Options {
	files := 0
	return sorter.Options{BufferSize: bufferSize, Factor: factor, NewPath: func() string {
		files++
		return filepath.Join(dir, fmt.Sprint(files))
	}}
}

func spill(t testing.TB, records []record, partitions int, options sorter.Options) []ifile.File {
	t.Helper()
	var buffer sorter.Buffer
	defer buffer.Release()
	s, err := sorter.New(&buffer, partitions, options)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	var batch []byte
	var size, taken int
	for _, r := range records {
		batch, size = frame.Append(append(batch, byte(r.partition)), r.key, r.value), size+len(r.key)+len(r.value)
	}
	for {
		piece := batch[:min(len(batch), 256<<10)]
		left, some := s.AddBatch(piece)
		batch = batch[len(piece)-len(left):]
		if taken += some; len(batch) == 0 {
			break
		}
		key, value, rest := frame.Cut(batch[1:])
		if err := s.Add(int(batch[0]), batch[1:len(batch)-len(rest)], key); err != nil {
			t.Fatal(err)
		}
		batch, taken = rest, taken+len(key)+len(value)
	}
	if taken != size {
		t.Errorf("counted %d bytes of keys and values, want %d", taken, size)
	}
	spills, err := s.Finish()
	if err != nil {
		t.Fatal(err)
	}
	return spills
}

func merge(t *testing.T, files []ifile.File, options sorter.Options) (records []record) {
	t.Helper()
	for partition := range files[0].Segments {
		m, err := sorter.Merge(t.Context(), sorter.Partition(files, partition), options)
		if err != nil {
			t.Fatal(err)
		}
		for m.Next() {
			_, value, _ := frame.Cut(m.Record)
			records = append(records, record{partition, string(m.Key), string(value)})
			size := []int{0, 100, 0, 0, 20_000, 1 << 20, 0}[len(records)%7]
			batch := m.AppendRecords(make([]byte, 0, min(size, 200)), size)
			if len(batch) >= max(size, 1) {
				t.Fatalf("a batch below %d bytes has %d", size, len(batch))
			}
			for len(batch) > 0 {
				key, value, rest := frame.Cut(batch)
				records, batch = append(records, record{partition, string(key), string(value)}), rest
			}
		}
		m.Close()
		if m.Err() != nil {
			t.Fatal(m.Err())
		}
	}
	return records
}

func randomRecords(random *rand.Rand, count, partitions int) []record {
	alphabet := []string{"ab", "\x00\x01\xff", "\x00", "abcdefghijklmnopqrstuvwxyz"}[random.IntN(4)]
	shared := strings.Repeat("p", []int{0, 0, 6, 7, 14, 200}[random.IntN(6)])
	longest := []int{2, 9, 30}[random.IntN(3)]
	records := make([]record, count)
	for i := range records {
		key := []byte(shared)
		for range random.IntN(longest + 1) {
			key = append(key, alphabet[random.IntN(len(alphabet))])
		}
		records[i] = record{random.IntN(partitions), string(key), fmt.Sprint(i)}
		if random.IntN(3000) == 0 {
			records[i].value += strings.Repeat("v", 300<<10)
		}
	}
	return records
}

func TestSortIsStableWhateverTheBuffer(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		partitions := 1 + random.IntN(4)
		records := randomRecords(random, []int{0, 1, 25, 500, 12_000}[seed%5], partitions)
		dir := t.TempDir()
		options := newOptions(dir, []int{32 << 10, 200 << 10, 8 << 20}[random.IntN(3)], 2+random.IntN(12))
		options.Overlap = seed%2 == 0
		if seed%7 == 0 {
			options.Codec, _ = codec.ByName("snappy")
		}
		if seed%3 == 0 {
			options.Key = new(aesctr.Random())
		}
		spills := spill(t, records, partitions, options)
		slices.SortStableFunc(records, func(a, b record) int {
			return cmp.Or(a.partition-b.partition, strings.Compare(a.key, b.key))
		})
		if !slices.Equal(merge(t, spills, options), records) {
			t.Fatalf("seed %d: %d spills do not merge to the sorted records", seed, len(spills))
		}
		whole, err := sorter.MergeSpills(t.Context(), spills, filepath.Join(dir, "file.out"), options)
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(merge(t, []ifile.File{whole}, options), records) {
			t.Fatalf("seed %d: file.out does not hold the sorted records", seed)
		}
		if left, _ := os.ReadDir(dir); len(left) != 1 {
			t.Fatalf("seed %d: left %v, want only file.out", seed, left)
		}
	}
}

func TestAnOverlappedSpillLetsRecordsInAndStillFailsTheSort(t *testing.T) {
	proceed, missing := make(chan struct{}), filepath.Join(t.TempDir(), "missing", "spill")
	var buffer sorter.Buffer
	defer buffer.Release()
	s, err := sorter.New(&buffer, 1, sorter.Options{BufferSize: 32 << 10, Overlap: true, NewPath: func() string {
		<-proceed
		return missing
	}})
	if err != nil {
		t.Fatal(err)
	}
	record := frame.Append(nil, "k", strings.Repeat("v", 1000))
	for range 50 { // More than one buffer, and less than two.
		if err := s.Add(0, record, []byte("k")); err != nil {
			t.Fatal(err)
		}
	}
	close(proceed)
	if _, err := s.Finish(); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v, want the spill's error", err)
	}
}

func TestEncryptedFilesShowNoRecord(t *testing.T) {
	records := slices.Repeat([]record{{0, "secret key", "secret value"}}, 5000)
	for _, encrypted := range []bool{false, true} {
		read, err := sorter.ReadOptions(formats.Settings{setting.EncryptSpills.Key: fmt.Sprint(encrypted)})
		if err != nil {
			t.Fatal(err)
		}
		dir := t.TempDir()
		options := newOptions(dir, 32<<10, 2)
		options.Key = read.Key
		spills := spill(t, records, 2, options)
		merger, err := sorter.Merge(t.Context(), sorter.Partition(spills, 0), options)
		if err != nil {
			t.Fatal(err)
		}
		defer merger.Close()
		paths, _ := filepath.Glob(dir + "/*")
		if len(paths) <= len(spills) {
			t.Fatal("no pass of the merge left a file")
		}
		seen := map[string]bool{}
		for _, path := range paths {
			stored, err := os.ReadFile(path)
			if err != nil || bytes.Contains(stored, []byte("secret")) == encrypted || encrypted && seen[string(stored[16:48])] {
				t.Errorf("encrypted: %t, but %s starts with %.48q; error %v", encrypted, path, stored, err)
			}
			seen[string(stored[16:48])] = true // Equal records must not look equal.
		}
		options.Key = new(aesctr.Random())
		if _, err := sorter.MergeSpills(t.Context(), spills[:2], dir+"/out", options); !errors.Is(err, ifile.ErrCorrupt) {
			t.Errorf("with another key: %v", err)
		}
	}
}

func TestSpillsFillTheMemoryAndThenTheDisk(t *testing.T) {
	memory, err := ifile.NewMemory(24 << 20)
	if err != nil {
		t.Fatal(err)
	}
	defer memory.Close()
	// The segments are long enough for their pages to be given back while they are read.
	options := newOptions(t.TempDir(), 16<<20, 10)
	options.Memory = memory
	random, records := rand.New(rand.NewPCG(1, 1)), make([]record, 250_000)
	for i := range records {
		records[i] = record{i % 2, fmt.Sprint(random.IntN(100_000)), fmt.Sprintf("%0120d", i)}
	}
	records[7].value = strings.Repeat("v", 3<<20)
	spills := spill(t, records, 2, options)
	if len(spills) != 3 || spills[0].Path != "" || spills[1].Path == "" && spills[2].Path == "" {
		t.Errorf("of %d spills, want the first in memory and a later one on disk", len(spills))
	}
	slices.SortStableFunc(records, func(a, b record) int { return cmp.Or(a.partition-b.partition, strings.Compare(a.key, b.key)) })
	if !slices.Equal(merge(t, spills, options), records) {
		t.Error("the spills do not merge to the sorted records")
	}
}

func TestOnlySpillsOnDiskCountTowardTheFactor(t *testing.T) {
	for places, wantRewritten := range map[string]int64{"mmmmmm": 0, "dmmmdm": 0, "mdmdmd": 3, "ddmdd": 4, "dmdddmd": 10} {
		memory, err := ifile.NewMemory(1 << 20)
		if err != nil {
			t.Fatal(err)
		}
		defer memory.Close()
		options := newOptions(t.TempDir(), 1<<10, 2)
		var spills []ifile.File
		for i, place := range places {
			options.Memory = map[rune]*ifile.Memory{'m': memory}[place]
			spills = append(spills, spill(t, []record{{0, "k", fmt.Sprint(i)}}, 1, options)...)
		}
		m, err := sorter.Merge(t.Context(), sorter.Partition(spills, 0), options)
		if err != nil {
			t.Fatal(err)
		}
		var order []byte
		for m.Next() {
			order = append(order, m.Record[len(m.Record)-1])
		}
		if m.Close(); string(order) != "0123456"[:len(places)] || m.Rewritten != wantRewritten {
			t.Errorf("%s: merged to %s, with %d records written again; want %d", places, order, m.Rewritten, wantRewritten)
		}
	}
}

func TestARunEndsEarlyOnlyIfMemoryTakesItAndFewOthers(t *testing.T) {
	const run, more = 700_000, 800_000 // A run ends between batches.
	for _, c := range []struct{ records, memoryMB, factor, want int }{
		{run, 16, 100, 1}, {more, 16, 100, 2}, {more, 2, 100, 1}, {more, 16, 4, 1},
	} {
		memory, err := ifile.NewMemory(c.memoryMB << 20)
		if err != nil {
			t.Fatal(err)
		}
		options := newOptions(t.TempDir(), 64<<20, c.factor)
		options.Memory = memory
		records := slices.Repeat([]record{{0, "k", ""}}, c.records)
		spills := spill(t, records, 1, options)
		if len(spills) != c.want || !slices.Equal(merge(t, spills, options), records) {
			t.Errorf("%+v: got %d spills, or other records", c, len(spills))
		}
		memory.Close()
	}
}

func TestKeysThatSharePrefixesOfEveryLength(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	const stride, codedBytes = 128, 6000
	for _, around := range []int{20, stride, codedBytes} {
		for shared := around - 20; shared < around+20; shared++ {
			records := make([]record, 100)
			for i := range records {
				tail := strings.Repeat("\x00", random.IntN(3)*9) + "ab"[:random.IntN(3)]
				records[i] = record{0, strings.Repeat("\x00", shared) + tail, fmt.Sprint(i)}
			}
			want := slices.Clone(records)
			slices.SortStableFunc(want, func(a, b record) int { return strings.Compare(a.key, b.key) })
			for _, perSpill := range []int{len(records), 15} {
				options := newOptions(t.TempDir(), perSpill*(shared+64), 10)
				if !slices.Equal(merge(t, spill(t, records, 1, options), options), want) {
					t.Errorf("keys that share %d bytes are out of order, with %d in a spill", shared, perSpill)
				}
			}
		}
	}
}

func TestKeysThatDifferInAnyBits(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 1))
		// Each byte of the keys is the same in all, or varies in some bits.
		fixed, varying := make([]byte, 1+random.IntN(20)), make([]byte, 20)
		for i := range fixed {
			fixed[i], varying[i] = byte(random.Uint32()), byte(random.Uint32())&[]byte{0, 0, 1, 0x81, 0x1f, 0xff}[random.IntN(6)]
		}
		records := make([]record, []int{25, 300, 5000}[seed%3])
		for i := range records {
			key := slices.Clone(fixed[:len(fixed)-random.IntN(1+int(seed%2))])
			for j := range key {
				key[j] ^= varying[j] & byte(random.Uint32())
			}
			records[i] = record{0, string(key), fmt.Sprint(i)}
		}
		options := newOptions(t.TempDir(), 128<<10, 10)
		got := merge(t, spill(t, records, 1, options), options)
		slices.SortStableFunc(records, func(a, b record) int { return strings.Compare(a.key, b.key) })
		if !slices.Equal(got, records) {
			t.Fatalf("seed %d: keys like %x that vary in %x are out of order", seed, fixed, varying)
		}
	}
}

func TestAMergeOfDamagedSegmentsEndsInAnError(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 2))
		options := newOptions(t.TempDir(), 4<<10, 100)
		spills := spill(t, randomRecords(random, 300, 1), 1, options)
		content, _ := os.ReadFile(spills[0].Path)
		content[random.IntN(len(content))] ^= 1 << random.IntN(8)
		if err := os.WriteFile(spills[0].Path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		m, err := sorter.Merge(t.Context(), sorter.Partition(spills, 0), options)
		if err != nil {
			t.Fatal(err)
		}
		for m.Next() {
			m.AppendRecords(nil, 1000)
		}
		if m.Close(); !errors.Is(m.Err(), ifile.ErrCorrupt) {
			t.Fatalf("seed %d: got %v, want damage", seed, m.Err())
		}
	}
}

func TestAHugeRecordGoesStraightToDisk(t *testing.T) {
	memory, err := ifile.NewMemory(4 * garbage.Huge)
	if err != nil {
		t.Fatal(err)
	}
	defer memory.Close()
	options := newOptions(t.TempDir(), 4*garbage.Huge, 10)
	options.Memory, options.Overlap = memory, true
	huge := strings.Repeat("v", garbage.Huge)
	records := []record{{0, "k", huge[100:]}, {0, "k", huge}, {0, "k", "last"}}
	spills := spill(t, records, 1, options)
	if len(spills) != 3 || spills[0].Path != "" || spills[1].Path == "" {
		t.Errorf("of %d spills, want the first in memory and the second on disk", len(spills))
	}
	if !slices.Equal(merge(t, spills, options), records) {
		t.Error("the spills do not merge to the records in their order")
	}
}

func TestLongEqualKeys(t *testing.T) {
	long := strings.Repeat("k", 4<<20)
	records := []record{{0, long + "b", "1"}, {0, long, "2"}, {0, long + "a", "3"}, {0, long, "4"}}
	options := newOptions(t.TempDir(), 32<<20, 10)
	var order string
	for _, r := range merge(t, spill(t, records, 1, options), options) {
		order += r.value
	}
	if order != "2431" {
		t.Errorf("got the order %s, want 2431", order)
	}
}

func TestRecordsAroundTheSizeOfAReadBuffer(t *testing.T) {
	const buffer = 128 << 10
	var records []record
	for i, size := range []int{buffer - 9, buffer - 6, buffer - 5, buffer - 4, buffer, buffer + 1, 2*buffer - 5, 2 * buffer, 3 * buffer} {
		long := strings.Repeat("k", size)
		records = append(records, record{0, long + "l", fmt.Sprint(i)}, record{0, long, "1"}, record{0, long + "a", ""}, record{0, long, "2"}, record{0, "short key", long})
	}
	for _, name := range []string{"", "snappy"} {
		options := newOptions(t.TempDir(), 4*buffer, 10)
		if name != "" {
			options.Codec, _ = codec.ByName(name)
		}
		want := slices.Clone(records)
		slices.SortStableFunc(want, func(a, b record) int { return strings.Compare(a.key, b.key) })
		if !slices.Equal(merge(t, spill(t, records, 1, options), options), want) {
			t.Errorf("codec %q: the spills do not merge to the sorted records", name)
		}
	}
}

func TestAMergeHoldsOneLargeRecord(t *testing.T) {
	const size, count = 2 << 20, 20
	var records []record
	for i := range count {
		long := fmt.Sprint(i) + strings.Repeat("x", size)
		records = append(records, []record{{0, long, ""}, {0, "key", long}}[i%2])
	}
	options := newOptions(t.TempDir(), 1<<20, count)
	segments := sorter.Partition(spill(t, records, 1, options), 0)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	m, err := sorter.Merge(t.Context(), segments, options)
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	var merged int
	for m.Next() {
		merged++
	}
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; merged != count || allocated > 3*size {
		t.Errorf("merged %d records of %d bytes with %d bytes of memory: %v", merged, size, allocated, m.Err())
	}
}

func TestMergeStopsOnDamageOrCancellation(t *testing.T) {
	options := newOptions(t.TempDir(), 64<<10, 2)
	spills := spill(t, randomRecords(rand.New(rand.NewPCG(1, 1)), 20_000, 1), 1, options)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := sorter.Merge(cancelled, sorter.Partition(spills, 0), options); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled merge gave %v", err)
	}

	content, _ := os.ReadFile(spills[1].Path)
	content[bytes.IndexAny(content, "123456789")]--
	if err := os.WriteFile(spills[1].Path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := sorter.Merge(t.Context(), sorter.Partition(spills, 0), options)
	if !errors.Is(err, ifile.ErrCorrupt) || !strings.Contains(err.Error(), spills[1].Path) {
		t.Errorf("got %v, want damage in %s", err, spills[1].Path)
	}
}
