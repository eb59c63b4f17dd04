package plan

import (
	"context"
	"slices"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/engine/survey"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
	"github.com/howdah/howdah/runtime/internal/schedule/local"
	"github.com/howdah/howdah/runtime/internal/schedule/yarn"
)

// clusterOf runs so many maps at once.
type clusterOf struct {
	yarn.Executor
	maps int
}

func (c clusterOf) Capacity(context.Context, formats.Settings) (eval.Capacity, error) {
	return eval.Capacity{Maps: c.maps}, nil
}

func TestOnlyMapsThatCombineTakeSeveralBlocks(t *testing.T) {
	const block, blocks = 1 << 20, 8
	file := survey.File{FileInfo: formats.FileInfo{BlockSize: block}, Splits: slices.Repeat([]jobsplit.Split{{Split: formats.Split{Length: block}}}, blocks)}
	for name, c := range map[string]struct {
		executor          eval.Executor
		combiner, maxSize string
		reducers, want    int
	}{
		"combining":             {&local.Executor{}, "add", "", 1, 2},
		"no combiner":           {&local.Executor{}, "", "", 1, blocks},
		"no reducers":           {&local.Executor{}, "add", "", 0, blocks},
		"a small cluster":       {clusterOf{maps: 4}, "add", "", 1, 4},
		"a tiny cluster":        {clusterOf{maps: 1}, "add", "", 1, 2},
		"a large cluster":       {clusterOf{maps: 1000}, "add", "", 1, blocks},
		"a cluster that sorts":  {yarn.Executor{}, "", "", 1, blocks},
		"a stated size on YARN": {yarn.Executor{}, "add", "1048576", 1, blocks},
		"a stated split size":   {&local.Executor{}, "add", "1048576", 1, blocks},
	} {
		s := step{Step: protocol.Step{Inputs: []protocol.Input{{Combiner: c.combiner}}}, conf: conf.New(), reducers: c.reducers, files: [][]survey.File{{file}}}
		s.conf.Set("howdah.pack.min.tasks", "2")
		s.conf.Set("mapreduce.input.fileinputformat.split.maxsize", c.maxSize)
		if maps, err := s.planMaps(t.Context(), c.executor); err != nil || len(maps) != c.want {
			t.Errorf("%s: got %d maps and %v, want %d", name, len(maps), err, c.want)
		}
	}
}
