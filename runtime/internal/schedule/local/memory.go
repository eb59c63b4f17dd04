package local

import (
	"strconv"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/config/setting"
)

// machineMB returns the memory of the machine or container, or 0 if that is unknown.
func machineMB() int64 {
	limit, _ := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
	return int64(limit >> 20)
}

// defaultMemoryMB keeps a sort on two cores, with both buffers full, within 1.5 GiB. It grows with
// the cores, which share one disk, but leaves most of the machine to the tasks.
func defaultMemoryMB(machineMB, workers int64) int64 {
	return min(setting.LocalMemoryMB.Default*max(2, workers)/2, machineMB/4)
}

// fitBuffers lowers the default buffers where all the workers' would take over three eighths of the machine.
func fitBuffers(c *conf.Configuration, machineMB, workers int64) {
	const leastMB = 8
	if sortMB := max(leastMB, machineMB/workers/4); machineMB > 0 && sortMB < setting.SortMB.Default {
		c.SetDefault(setting.SortMB.Key, strconv.FormatInt(sortMB, 10))
		c.SetDefault(setting.CombineMB.Key, strconv.FormatInt(sortMB/2, 10))
	}
}
