package job

import (
	"slices"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
)

func TestOnlyLocalMapsThatCombineTakeSeveralBlocks(t *testing.T) {
	const block, blocks = 1 << 20, 8
	file := inputFile{FileInfo: formats.FileInfo{BlockSize: block}, splits: slices.Repeat([]jobsplit.Split{{Split: formats.Split{Length: block}}}, blocks)}
	for name, c := range map[string]struct {
		runner            Runner
		combiner, maxSize string
		reducers, want    int
	}{
		"combining":           {Local, "add", "", 1, 2},
		"no combiner":         {Local, "", "", 1, blocks},
		"no reducers":         {Local, "add", "", 0, blocks},
		"on YARN":             {YARN, "add", "", 1, blocks},
		"a stated split size": {Local, "add", "1048576", 1, blocks},
	} {
		s := step{Step: protocol.Step{Inputs: []protocol.Input{{Combiner: c.combiner}}}, conf: conf.New(), reducers: c.reducers, files: [][]inputFile{{file}}}
		s.conf.Set("howdah.pack.min.tasks", "2")
		s.conf.Set("mapreduce.input.fileinputformat.split.maxsize", c.maxSize)
		if maps, err := s.planMaps(c.runner); err != nil || len(maps) != c.want {
			t.Errorf("%s: got %d maps and %v, want %d", name, len(maps), err, c.want)
		}
	}
}
