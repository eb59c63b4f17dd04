package ifile

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/howdah/howdah/internal/data/frame"
)

func TestALastReadFreesItsOwnSegmentAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "spill")
	w, err := Create(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	record := frame.Append(nil, "key", strings.Repeat("v", 993))
	counts := []int{1, 3 * discardBytes / 1000, discardBytes/1000 - 1, discardBytes/1000 + 1, 1}
	for _, count := range counts {
		for range count {
			w.Append(record)
		}
		w.EndSegment()
	}
	file, err := w.Close()
	if err != nil {
		t.Fatal(err)
	}
	read := func(number int, last bool) (zeros int) {
		segment := file.Segments[number]
		segment.LastRead = last
		r, err := Open(segment, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		count := 0
		for r.Next() && bytes.Equal(r.Record, record) {
			count++
		}
		if count != counts[number] || r.Err() != nil {
			t.Fatalf("segment %d gave %d records of %d: %v", number, count, counts[number], r.Err())
		}
		stored, _ := os.ReadFile(path)
		return bytes.Count(stored, []byte{0})
	}
	if zeros := read(1, false); zeros > 100 {
		t.Errorf("an ordinary read freed %d bytes", zeros)
	}
	read(3, true)
	zeros := read(1, true)
	for _, number := range []int{2, 0, 4} {
		read(number, true)
	}
	probe, _ := os.OpenFile(path, os.O_RDWR, 0)
	defer func() { _ = probe.Close() }()
	hasHoles := unix.Fallocate(int(probe.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, 0, 1) == nil
	if hasHoles && zeros < 2*discardBytes {
		t.Errorf("only %d bytes were freed", zeros)
	}
}
