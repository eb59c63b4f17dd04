package yarn

import (
	"slices"
	"testing"

	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
)

func TestCapacityLeavesRoomForMasters(t *testing.T) {
	node := []yarnrpc.Node{{Capacity: yarnrpc.Resource{MemoryMB: 7000}}}
	for _, c := range []struct {
		nodes, reduceMB, masterMB, jobs, reduces int
	}{
		{0, 2048, 2048, 1, 1},
		{1, 2048, 2048, 1, 2},
		{2, 2048, 2048, 3, 5},
		{2, 1024, 4096, 1, 11},
		{2, 8192, 1024, 1, 1},
	} {
		if got := capacityOf(slices.Repeat(node, c.nodes), int64(c.reduceMB), int64(c.masterMB)); got.Jobs != c.jobs || got.Reduces != c.reduces {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}
