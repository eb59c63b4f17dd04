package task

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/store"
)

type slowStore struct{ store.FileSystem }

func (slowStore) Warm(context.Context, store.Expected) { time.Sleep(time.Second) }

func TestSmallFilesAreFetchedTogether(t *testing.T) {
	for _, c := range []struct {
		files, waits int
		size         int64
	}{{1, 0, 1}, {splitsAhead + 1, 1, 1}, {splitsAhead + 2, 2, 1}, {5, 2, splitBytesAhead / 2}, {5, 4, splitBytesAhead}} {
		synctest.Test(t, func(t *testing.T) {
			w, start := warmer{files: slowStore{}, splits: slices.Repeat([]jobsplit.Split{{Split: formats.Split{Length: c.size}}}, c.files)}, time.Now()
			for i := range c.files {
				w.reach(t.Context(), i)
			}
			if waits := int(time.Since(start).Seconds()); waits != c.waits {
				t.Errorf("%d files of %d bytes took %d waits, want %d", c.files, c.size, waits, c.waits)
			}
		})
	}
}
