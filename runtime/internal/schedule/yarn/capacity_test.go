package yarn

import (
	"slices"
	"testing"

	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/config/setting"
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
		if got := capacityOf(slices.Repeat(node, c.nodes), int64(c.reduceMB), int64(c.reduceMB), int64(c.masterMB)); got.Jobs != c.jobs || got.Maps != c.reduces || got.Reduces != c.reduces {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestASmallJobAsksForReducesBeforeItsLastMapsEnd(t *testing.T) {
	for maps, want := range map[int]string{0: "", 1: "", 2: "0.25", 3: "0.17", 9: "0.72", 10: ""} {
		c, site := conf.New(), conf.New()
		site.Set(setting.SlowStart.Key, "1")
		startReducesInTime(c, maps)
		startReducesInTime(site, maps)
		if got, kept := c.Settings()[setting.SlowStart.Key], site.Settings()[setting.SlowStart.Key]; got != want || kept != "1" {
			t.Errorf("%d maps: got %q, want %q; the site's 1 became %s", maps, got, want, kept)
		}
	}
}
