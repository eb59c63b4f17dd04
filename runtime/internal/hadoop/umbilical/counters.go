package umbilical

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/howdah/howdah/runtime/internal/hadoop/counters"
	"github.com/howdah/howdah/serde/writable"
)

// Built-in counters travel as their places in these lists, and an unknown place ends the connection.
var (
	taskCounters = []string{
		"MAP_INPUT_RECORDS", "MAP_OUTPUT_RECORDS", "MAP_SKIPPED_RECORDS", "MAP_OUTPUT_BYTES",
		"MAP_OUTPUT_MATERIALIZED_BYTES", "SPLIT_RAW_BYTES", "COMBINE_INPUT_RECORDS", "COMBINE_OUTPUT_RECORDS",
		"REDUCE_INPUT_GROUPS", "REDUCE_SHUFFLE_BYTES", "REDUCE_INPUT_RECORDS", "REDUCE_OUTPUT_RECORDS",
		"REDUCE_SKIPPED_GROUPS", "REDUCE_SKIPPED_RECORDS", "SPILLED_RECORDS", "SHUFFLED_MAPS", "FAILED_SHUFFLE",
		"MERGED_MAP_OUTPUTS", "GC_TIME_MILLIS", "CPU_MILLISECONDS", "PHYSICAL_MEMORY_BYTES",
		"VIRTUAL_MEMORY_BYTES", "COMMITTED_HEAP_BYTES",
	}
	fileSystemCounters = []string{"BYTES_READ", "BYTES_WRITTEN", "READ_OPS", "LARGE_READ_OPS", "WRITE_OPS"}
)

const (
	countersVersion, builtInGroups          = 1, 2
	frameworkGroupType, fileSystemGroupType = 0, 1
	taskGroupID                             = 0
)

func isBuiltIn(group string) bool {
	return group == counters.TaskGroup || group == counters.FileSystemGroup || group == counters.JobGroup
}

// CountNamed returns how many counters and groups of a set count against Hadoop's limits.
func CountNamed(set counters.Set) (names, groups int) {
	for group, values := range set {
		if !isBuiltIn(group) {
			names, groups = names+len(values), groups+1
		}
	}
	return names, groups
}

func appendCount(dst []byte, n int) []byte { return writable.AppendVLong(dst, int64(n)) }

func appendCounters(dst []byte, set counters.Set) []byte {
	schemes := map[string]bool{}
	for name := range set[counters.FileSystemGroup] {
		scheme, _, _ := strings.Cut(name, "_")
		schemes[scheme] = true
	}
	dst = appendCount(append(dst, countersVersion, builtInGroups, fileSystemGroupType), len(schemes))
	for _, scheme := range slices.Sorted(maps.Keys(schemes)) {
		dst = append(appendInt32(dst, len(scheme)), scheme...)
		dst = appendNumbered(dst, fileSystemCounters, scheme+"_", set[counters.FileSystemGroup])
	}
	dst = appendNumbered(append(dst, frameworkGroupType, taskGroupID), taskCounters, "", set[counters.TaskGroup])

	groups := slices.DeleteFunc(slices.Sorted(maps.Keys(set)), isBuiltIn)
	dst = appendCount(dst, len(groups))
	for _, group := range groups {
		dst = appendCount(writable.AppendText(writable.AppendText(dst, group), displayName(group)), len(set[group]))
		for _, name := range slices.Sorted(maps.Keys(set[group])) {
			dst = writable.AppendVLong(appendBool(writable.AppendText(dst, name), false), set[group][name])
		}
	}
	return dst
}

func displayName(group string) string {
	switch group {
	case counters.InputGroup:
		return "File Input Format Counters"
	case counters.OutputGroup:
		return "File Output Format Counters"
	}
	return group
}

func appendNumbered(dst []byte, names []string, prefix string, values map[string]int64) []byte {
	var pairs []byte
	count := 0
	for place, name := range names {
		if value, ok := values[prefix+name]; ok {
			pairs = writable.AppendVLong(appendCount(pairs, place), value)
			count++
		}
	}
	return append(appendCount(dst, count), pairs...)
}

// readCounters passes over the built-in counters that it has no name for.
func readCounters(d *writable.Decoder) counters.Set {
	set := counters.Set{}
	repeat := func(read func()) {
		for n := d.VInt(); n > 0 && d.Err() == nil; n-- {
			read()
		}
	}
	readNumbered := func(group, prefix string, names []string) {
		repeat(func() {
			if place, value := int(d.VInt()), d.VLong(); 0 <= place && place < len(names) {
				set.Add(group, prefix+names[place], value)
			}
		})
	}
	if version := d.VInt(); version != countersVersion {
		d.Fail(fmt.Errorf("counters of version %d", version))
	}
	repeat(func() {
		switch {
		case d.VInt() == fileSystemGroupType:
			repeat(func() {
				readNumbered(counters.FileSystemGroup, string(d.Bytes(int(d.Int32())))+"_", fileSystemCounters)
			})
		case d.VInt() == taskGroupID:
			readNumbered(counters.TaskGroup, "", taskCounters)
		default:
			readNumbered(counters.JobGroup, "", nil)
		}
	})
	repeat(func() {
		group := d.Text()
		d.Text()
		repeat(func() {
			name := d.Text()
			if hasDisplayName := d.Bool(); hasDisplayName {
				d.Text()
			}
			set.Add(group, name, d.VLong())
		})
	})
	return set
}
