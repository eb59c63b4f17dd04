package plan

import (
	"testing"

	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/engine/survey"
	"github.com/howdah/howdah/runtime/internal/schedule/local"
)

func TestALargerLookupIsFilledByFewerMaps(t *testing.T) {
	const block = 128 << 20
	for lookupBytes, want := range map[int64]int{0: 16, 2 << 20: 16, 4 << 20: 8, 16 << 20: 2, 1 << 30: 2} {
		var small, large survey.File
		small.Size, small.Splits, large.BlockSize = lookupBytes, make([]jobsplit.Split, 1), block
		for range 16 {
			split := jobsplit.Split{Input: 1}
			split.Length = block
			large.Splits = append(large.Splits, split)
		}
		s := step{Step: protocol.Step{Inputs: []protocol.Input{{Preloaded: true}, {}}}, conf: conf.New(), reducers: 1, files: [][]survey.File{{small}, {large}}}
		s.conf.Set(setting.LocalMaps.Key, "2")
		if maps, err := s.planMaps(t.Context(), &local.Executor{}); err != nil || len(maps) != want {
			t.Errorf("a lookup of %d bytes gives %d maps, %v; want %d", lookupBytes, len(maps), err, want)
		}
	}
}
