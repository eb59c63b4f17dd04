package jobsplit

import (
	"cmp"
	"slices"
)

// openCost is what starting on a split is worth, in bytes of input.
const openCost = 4 << 10

// A Packing says how far consecutive splits share a task.
type Packing struct {
	// Bytes is the most that they may add up to. If it is 0, each split is a task.
	Bytes int64
	// NearBytes, if it is more, is the most for splits that one host has all of, or that name no host.
	NearBytes int64
	// Workers is how many tasks run at once. Tasks are kept smaller if some would be idle in the last wave.
	Workers int
}

// Plan makes the map tasks for splits that are in input order, and sorts them longest first.
func Plan(splits []Split, packing Packing) []Map {
	packTo, workers := max(packing.Bytes, packing.NearBytes), packing.Workers
	var total, totalLength int64
	for _, split := range splits {
		total, totalLength = total+split.Length+openCost, totalLength+split.Length
	}
	waves := max(0, totalLength-1)/int64(workers)/max(1, packTo) + 1
	share := total/int64(workers)/waves + 1
	var maps []Map
	var length, weight int64
	var hosts []string // Those that have all of the last task.
	for i, split := range splits {
		hosts = slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return !slices.Contains(split.Hosts, host) })
		limit := packing.Bytes
		if len(hosts) > 0 || len(split.Hosts) == 0 {
			limit = packTo
		}
		// A split joins the task if at least half of it fits the share. The next task makes up for
		// the difference, so that there are as many tasks as shares.
		if hasShare := weight+(split.Length+openCost)/2 > share; hasShare || i == 0 || packTo == 0 || length+split.Length > limit {
			maps, length, hosts = append(maps, Map{Rank: len(maps), Splits: splits[i:i]}), 0, split.Hosts
			if weight = min(share/2, weight-share); !hasShare {
				weight = 0
			}
		}
		last := &maps[len(maps)-1]
		last.Splits = last.Splits[:len(last.Splits)+1]
		length, weight = length+split.Length, weight+split.Length+openCost
		if length > packing.Bytes && len(hosts) > 0 {
			last.Splits[0].Hosts = hosts // A map runs near its first split.
		}
	}
	slices.SortStableFunc(maps, func(a, b Map) int { return cmp.Compare(b.Length(), a.Length()) })
	return maps
}
