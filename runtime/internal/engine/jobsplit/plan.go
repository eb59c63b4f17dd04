package jobsplit

import (
	"cmp"
	"slices"
)

// openCost is what starting on a split is worth, in bytes of input.
const openCost = 4 << 10

// Plan makes the map tasks for splits that are in input order, and sorts them longest first.
//
// Consecutive splits share a task while they add up to no more than packTo bytes, or less if that
// would leave some of the given number of workers idle in the last wave. With packTo 0, each split is a task.
func Plan(splits []Split, packTo int64, workers int) []Map {
	var total, totalLength int64
	for _, split := range splits {
		total, totalLength = total+split.Length+openCost, totalLength+split.Length
	}
	waves := max(0, totalLength-1)/int64(workers)/max(1, packTo) + 1
	share := total/int64(workers)/waves + 1
	var maps []Map
	var length, weight int64
	for i, split := range splits {
		// A split joins the task if at least half of it fits the share, which keeps tasks even.
		if i == 0 || packTo == 0 || length+split.Length > packTo || weight+(split.Length+openCost)/2 > share {
			maps, length, weight = append(maps, Map{Rank: len(maps), Splits: splits[i:i]}), 0, 0
		}
		last := &maps[len(maps)-1]
		last.Splits = last.Splits[:len(last.Splits)+1]
		length, weight = length+split.Length, weight+split.Length+openCost
	}
	slices.SortStableFunc(maps, func(a, b Map) int { return cmp.Compare(b.Length(), a.Length()) })
	return maps
}
