package streaming

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

// groupWorks reports whether any thread in a process group is running, or waits for a processor or a disk.
func groupWorks(group int) bool {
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
			state := stat[bytes.LastIndexByte(stat, ')')+1:]
			if bytes.HasPrefix(state, []byte(" R")) || bytes.HasPrefix(state, []byte(" D")) {
				return true
			}
		}
	}
	return false
}
