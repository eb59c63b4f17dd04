package parquet

import (
	"context"
	"iter"
	"os"
	"slices"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/internal/table"
)

// A slowFile notes the reads that are announced, and those that are made after that.
type slowFile struct {
	memoryFile
	announced, made []store.Range
}

func (s *slowFile) OpenFile(context.Context, string, int64) (formats.File, error) { return s, nil }
func (s *slowFile) Prefetch(reads iter.Seq[store.Range]) {
	s.announced, s.made = slices.Collect(reads), nil
}

func (s *slowFile) ReadAt(p []byte, offset int64) (int, error) {
	s.made = append(s.made, store.Range{Offset: offset, Length: int64(len(p))})
	return s.memoryFile.ReadAt(p, offset)
}

func TestJustTheComingReadsAreAnnounced(t *testing.T) {
	data, err := os.ReadFile("testdata/none-groups.parquet")
	if err != nil {
		t.Fatal(err)
	}
	size := int64(len(data))
	ends := func(file *column.Type) (*column.Type, error) {
		return &column.Type{Kind: column.Struct, Fields: []column.Field{file.Fields[0], file.Fields[len(file.Fields)-1]}}, nil
	}
	for name, c := range map[string]struct {
		start   int64
		request table.Request
		hasRows bool
	}{
		"all":                {0, table.Request{}, true},
		"a later split":      {size / 3, table.Request{}, true},
		"two columns":        {0, table.Request{Select: ends}, true},
		"no group is wanted": {0, table.Request{Excludes: func([]column.Statistics) bool { return true }}, false},
	} {
		file := &slowFile{memoryFile: memoryFile{data: data}}
		r, err := Input{}.Open(t.Context(), formats.Input{FS: file}, formats.Split{Start: c.start, Length: size - c.start, FileSize: size}, c.request)
		if err != nil || file.announced != nil {
			t.Fatalf("%s: opening announced %v: %v", name, file.announced, err)
		}
		if err := drain(r, func(*column.Type, *table.Batch) {}); err != nil || !slices.Equal(file.announced, file.made) || (len(file.made) > 0) != c.hasRows {
			t.Errorf("%s: announced %v, and read %v: %v", name, file.announced, file.made, err)
		}
	}
}
