package streaming

import (
	"crypto/rand"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// reaperScript waits for the end of its input, each line of which lists the process groups that are
// running. Then it kills those, and on Linux every process with the mark $1 in its environment.
const reaperScript = `trap '' HUP INT TERM
while read -r line; do groups=$line; done
[ -z "$groups" ] || kill -s KILL -- $groups
for round in 1 2 3; do
  marked=$(grep -lsF "$1" /proc/[0-9]*/environ)
  [ -n "$marked" ] || break
  for path in $marked; do path=${path#/proc/}; kill -s KILL "${path%/*}"; done
done`

// A reaper ends all that a task's programs have started, even if this process is killed. So it is a
// process itself, outside the group to which a NodeManager or a terminal sends signals.
type reaper struct {
	// mark is the variable by which it finds the processes that have left their program's group.
	mark     string
	process  *exec.Cmd
	lifeline io.WriteCloser

	mutex  sync.Mutex
	groups []string
}

func startReaper() (r *reaper, err error) {
	r = &reaper{mark: "HOWDAH_TASK_MARK=" + rand.Text()}
	r.process = exec.Command("/bin/sh", "-c", reaperScript, "howdah-reaper", r.mark)
	r.process.Dir, r.process.SysProcAttr = "/", &syscall.SysProcAttr{Setpgid: true}
	if r.lifeline, err = r.process.StdinPipe(); err == nil {
		err = r.process.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("starting the process that cleans up after the task: %w", err)
	}
	return r, nil
}

// watch adds a program's process group, until the function that it returns is called.
func (r *reaper) watch(leader int) (forget func()) {
	group := strconv.Itoa(-leader)
	change := func(edit func([]string) []string) {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.groups = edit(r.groups)
		fmt.Fprintln(r.lifeline, strings.Join(r.groups, " "))
	}
	change(func(groups []string) []string { return append(groups, group) })
	return func() {
		change(func(groups []string) []string {
			return slices.DeleteFunc(groups, func(other string) bool { return other == group })
		})
	}
}

// reap returns once the processes have been killed.
func (r *reaper) reap() {
	_ = r.lifeline.Close()
	_ = r.process.Wait() // Its status is that of a kill, whose target may have ended by itself.
}
