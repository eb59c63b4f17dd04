package task

import (
	"context"

	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/store"
)

// A map fetches the start of at most so many coming splits, and of so many bytes of them.
const splitsAhead, splitBytesAhead = 16, 2 << 20

// A warmer keeps a map with many small files from waiting for its store at each.
type warmer struct {
	files  store.FileSystem
	splits []jobsplit.Split
	// warmed has a channel for each split so far, which is closed when its start is at hand. It is nil if there is no need.
	warmed []chan struct{}
}

// reach returns once a split, the one after the last, is worth opening.
func (w *warmer) reach(ctx context.Context, index int) {
	var ahead int64
	for i := index; i < min(len(w.splits), index+splitsAhead) && ahead < splitBytesAhead; i++ {
		split := w.splits[i]
		if ahead += split.Length; i < len(w.warmed) {
			continue
		}
		var done chan struct{}
		if slow, ok := store.Behind(w.files, split.Path).(store.Warmer); ok && i > 0 && split.Start == 0 {
			done = make(chan struct{})
			go func() {
				defer close(done)
				slow.Warm(ctx, store.Expected{Path: split.Path, Version: split.Version, Size: split.FileSize})
			}()
		}
		w.warmed = append(w.warmed, done)
	}
	if w.warmed[index] != nil {
		<-w.warmed[index]
	}
}
