package survey

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/howdah/howdah/formats"
)

// slowTable has a folder /t of partitions, each with one file. Each listing takes a second.
type slowTable struct {
	formats.FileSystem
	partitions int
	lists      atomic.Int64
}

func (s *slowTable) Stat(_ context.Context, path string) (formats.FileInfo, error) {
	return formats.FileInfo{Path: path, IsDir: true}, nil
}

func (s *slowTable) List(_ context.Context, dir string) (children []formats.FileInfo, _ error) {
	s.lists.Add(1)
	time.Sleep(time.Second)
	if dir != "/t" {
		return []formats.FileInfo{{Path: dir + "/file", ModTime: time.Now()}}, nil
	}
	for i := range s.partitions {
		children = append(children, formats.FileInfo{Path: fmt.Sprintf("/t/day=%03d", i), IsDir: true})
	}
	return children, nil
}

func TestFoldersAreListedTogetherAndOnce(t *testing.T) {
	for partitions, rounds := range map[int]int{1: 2, listsAhead + 1: 2, listsAhead + 2: 3, 10 * listsAhead: 11} {
		synctest.Test(t, func(t *testing.T) {
			table, start := &slowTable{partitions: partitions}, time.Now()
			files, err := formats.List(t.Context(), newAheadLister(table), nil, []string{"/t"})
			if err != nil || len(files) != partitions || files[partitions-1].Path != fmt.Sprintf("/t/day=%03d/file", partitions-1) {
				t.Fatal(files, err)
			}
			if took := int(time.Since(start).Seconds()); took != rounds || table.lists.Load() != int64(partitions+1) {
				t.Errorf("%d partitions took %d listings in %d rounds, want %d rounds", partitions, table.lists.Load(), took, rounds)
			}
		})
	}
}
