package plan

import (
	"context"
	"sync"

	"github.com/howdah/howdah/runtime/internal/engine/catalog"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/store/commit"
	"github.com/howdah/howdah/runtime/internal/store/scheme"
)

// What follows spares a short job on S3 some of its waits, each of which is tens of milliseconds.

// checkWhileClaiming does both for a new output in a bucket. Its claim is hidden, so all that it
// could do to an input is make it exist: see checkInputsExist.
func (p *Plan) checkWhileClaiming(ctx context.Context) error {
	var claiming sync.WaitGroup
	var claimErr error
	target := commit.Target{FS: p.FS, Path: p.Output, Mode: p.Mode, Staged: true}
	claiming.Go(func() { p.destination, claimErr = scheme.Prepare(ctx, p.Settings, target) })
	err := p.check(ctx)
	if claiming.Wait(); err != nil {
		return err
	}
	return claimErr
}

// joinSplits makes one of a map's neighbouring splits of an object, so that reading ahead does not
// stop at the end of each. It does the same for a file with a footer, which each split would parse anew.
func (s *step) joinSplits(splits []jobsplit.Split) (joined []jobsplit.Split) {
	for _, split := range splits {
		last := len(joined) - 1
		gains := split.Version != "" || split.Format == catalog.Parquet || split.Format == catalog.ORC
		if last >= 0 && split.MayJoin && gains && split.Limit == 0 && !s.isStreaming() &&
			split.Path == joined[last].Path && split.Input == joined[last].Input && split.Start == joined[last].Start+joined[last].Length {
			joined[last].Length += split.Length
		} else {
			joined = append(joined, split)
		}
	}
	return joined
}
