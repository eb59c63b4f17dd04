package ifile_test

import (
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/runtime/internal/engine/ifile"
)

// Hadoop 3.4.2 writes these for an empty segment, and for the Text "a" with the IntWritable 1.
const hadoopsEmpty, hadoopsRecord = "ffffffff0000", "0204016100000001ffffe41cd640"

func count(data []byte, rawLength int64) (records int, err error) {
	r, err := ifile.Open(ifile.Segment{Data: append([]byte{}, data...), RawLength: rawLength, StoredLength: int64(len(data))}, nil)
	if err != nil {
		return 0, err
	}
	defer r.Close()
	for r.Next() {
		if r.Missing > 0 {
			if err := r.Complete(new([]byte)); err != nil {
				return records, err
			}
		}
		records++
	}
	return records, r.Err()
}

func TestWritesHadoopsBytes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file.out")
	w, err := ifile.Create(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	w.EndSegment()
	w.Append(frame.Append(nil, "\x01a", "\x00\x00\x00\x01"))
	w.EndSegment()
	file, err := w.Close()
	if err != nil {
		t.Fatal(err)
	}
	if content, _ := os.ReadFile(path); hex.EncodeToString(content) != hadoopsEmpty+hadoopsRecord {
		t.Errorf("wrote %x", content)
	}
	var index []int64
	for _, s := range file.Segments {
		index = append(index, s.Offset, s.RawLength, s.StoredLength)
	}
	if want := []int64{0, 2, 6, 6, 10, 14}; !slices.Equal(index, want) {
		t.Errorf("the index is %v, want %v", index, want)
	}
}

func TestEveryCutAndFlipIsFound(t *testing.T) {
	sound, _ := hex.DecodeString(hadoopsRecord)
	if records, err := count(sound, 10); records != 1 || err != nil {
		t.Fatalf("read %d records, %v", records, err)
	}
	for size := range len(sound) {
		if _, err := count(sound[:size], 10); !errors.Is(err, ifile.ErrCorrupt) {
			t.Errorf("cut to %d bytes: %v", size, err)
		}
	}
	for bit := range 8 * len(sound) {
		flipped := slices.Clone(sound)
		flipped[bit/8] ^= 1 << (bit % 8)
		if _, err := count(flipped, 10); !errors.Is(err, ifile.ErrCorrupt) {
			t.Errorf("bit %d flipped: %v", bit, err)
		}
	}
}

func FuzzReader(f *testing.F) {
	sound, _ := hex.DecodeString(hadoopsRecord)
	f.Add(sound, int64(10))
	f.Add([]byte("\x8c\x7f\xff\xff\xff\x00 claims 2 GiB"), int64(1<<40))
	f.Fuzz(func(t *testing.T, data []byte, rawLength int64) {
		if records, err := count(data, rawLength); err != nil && !errors.Is(err, ifile.ErrCorrupt) || 2*records > len(data) {
			t.Fatalf("read %d records from %d bytes, then %v", records, len(data), err)
		}
	})
}
