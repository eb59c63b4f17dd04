package local

import (
	"testing"

	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/config/setting"
)

func TestMemoryIsSharedAmongTheCores(t *testing.T) {
	for _, c := range []struct {
		machineMB, workers, heldMB int64
		sortMB, combineMB          string
	}{
		{0, 2, 0, "", ""},
		{24 << 10, 1, 896, "", ""},
		{2048, 2, 512, "", ""},
		{2047, 2, 511, "255", "127"},
		{256 << 10, 64, 28 << 10, "", ""},
		{16 << 10, 64, 4096, "64", "32"},
		{512, 64, 128, "8", "4"},
	} {
		plain, stated := conf.New(), conf.New()
		stated.Set(setting.SortMB.Key, "900")
		fitBuffers(plain, c.machineMB, c.workers)
		fitBuffers(stated, c.machineMB, c.workers)
		got, held := plain.Settings(), defaultMemoryMB(c.machineMB, c.workers)
		if held != c.heldMB || got[setting.SortMB.Key] != c.sortMB || got[setting.CombineMB.Key] != c.combineMB {
			t.Errorf("%+v: got %d and %v", c, held, got)
		}
		if kept := stated.Settings()[setting.SortMB.Key]; kept != "900" {
			t.Errorf("%+v: a stated buffer became %s", c, kept)
		}
	}
}
