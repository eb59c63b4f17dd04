package streaming

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

// tendGroup reports whether any thread in a process group is running, or waits for a processor or a
// disk. If only sleep commands are left, it kills them: they print nothing, and nothing follows them.
func tendGroup(group int) (works bool) {
	var sleeps []int
	var hasOthers bool
	processes, _ := os.ReadDir("/proc") // Here and below, what cannot be read has ended.
	for _, process := range processes {
		pid, err := strconv.Atoi(process.Name())
		if err != nil {
			continue
		}
		if its, err := syscall.Getpgid(pid); err != nil || its != group {
			continue
		}
		threads, _ := filepath.Glob("/proc/" + process.Name() + "/task/*/stat")
		for _, thread := range threads {
			// The state follows the name, which is in parentheses and may hold any byte.
			stat, _ := os.ReadFile(thread)
			nameEnd := bytes.LastIndexByte(stat, ')') + 1
			switch state := stat[nameEnd:]; {
			case bytes.HasPrefix(state, []byte(" R")), bytes.HasPrefix(state, []byte(" D")):
				return true
			case bytes.HasPrefix(state, []byte(" Z")):
			case bytes.HasSuffix(stat[:nameEnd], []byte(" (sleep)")):
				sleeps = append(sleeps, pid)
			default:
				hasOthers = true
			}
		}
	}
	for i := 0; i < len(sleeps) && !hasOthers; i++ {
		_ = syscall.Kill(sleeps[i], syscall.SIGKILL)
	}
	return false
}
