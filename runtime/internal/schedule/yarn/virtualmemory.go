package yarn

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
)

// Address space in MB, with some to spare.
const (
	taskAddressSpace = 3072
	// Beside its heap and its space for classes, a master's JVM took from 1340 to 1610.
	masterOverhead, defaultClassSpace = 1792, 1024
)

// virtualMemoryKeys are the nodes' to set.
var virtualMemoryKeys = []setting.Name{setting.ChecksVirtualMB.Name, setting.EnforcesMB.Name, setting.VirtualRatio.Name}

// checkVirtualMemory advises on every container that the nodes would kill for its address space.
func checkVirtualMemory(settings formats.Settings, largestMB int64) error {
	read := setting.NewReader(settings)
	ratio := setting.VirtualRatio.From(read)
	if !setting.ChecksVirtualMB.From(read) || setting.EnforcesMB.From(read) {
		return read.Err()
	}
	task := func(int64) int64 { return taskAddressSpace }
	master := func(containerMB int64) int64 {
		return masterAddressSpace(masterCommand(settings, containerMB), containerMB)
	}
	var advice []string
	for _, container := range []struct {
		size  setting.Resource
		needs func(containerMB int64) int64
	}{{setting.MapMB, task}, {setting.ReduceMB, task}, {setting.MasterMB, master}} {
		passes := func(megabytes int64) bool { return ratio*float64(megabytes) >= float64(container.needs(megabytes)) }
		current := container.size.From(read)
		if passes(current) {
			continue
		}
		enough := max(setting.ContainerMB, current)
		for enough < largestMB && !passes(enough) {
			enough += max(512, enough/4) / 512 * 512
		}
		if enough = min(enough, largestMB); !passes(enough) {
			return doubt{fmt.Errorf("no container may be large enough for YARN's virtual-memory check: have %s raised on the nodes, or %s turned off",
				setting.VirtualRatio, setting.ChecksVirtualMB)}
		}
		advice = append(advice, fmt.Sprintf("%s to %d", container.size.InForce(settings), enough))
	}
	if len(advice) == 0 || read.Err() != nil {
		return read.Err()
	}
	return doubt{fmt.Errorf("containers may fail YARN's virtual-memory check (%s): raise %s", setting.ChecksVirtualMB, strings.Join(advice, ", and "))}
}

var (
	heapPattern       = regexp.MustCompile(`.*\s-Xmx(\d+)([kKmMgG]?)`)
	classSpacePattern = regexp.MustCompile(`.*\s-XX:CompressedClassSpaceSize=(\d+)([kKmMgG]?)`)
)

// masterAddressSpace estimates how many MB the JVM that command starts will reserve.
func masterAddressSpace(command string, containerMB int64) int64 {
	lastSize := func(option *regexp.Regexp, fallback int64) int64 {
		match := option.FindStringSubmatch(command)
		if match == nil {
			return fallback
		}
		n, _ := strconv.ParseFloat(match[1], 64)
		return int64(min(math.Ldexp(n, map[string]int{"": -20, "k": -10, "m": 0, "g": 10}[strings.ToLower(match[2])]), math.MaxInt32))
	}
	return lastSize(heapPattern, containerMB) + lastSize(classSpacePattern, defaultClassSpace) + masterOverhead
}
